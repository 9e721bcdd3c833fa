//! The boxes of handled messages, kept for the next ones. A box that is freed and allocated again
//! costs a tenth of a small message's whole journey.

use std::{cell::RefCell, mem::MaybeUninit};

/// The size of the largest box that is kept.
const MOST_WORDS: usize = 8;
/// How many are kept of each size.
const MOST_BOXES: usize = 256;

type Empty = Box<[MaybeUninit<usize>]>;

thread_local! {
    /// By their size in words.
    static SPARE: [RefCell<Vec<Empty>>; MOST_WORDS + 1] =
        const { [const { RefCell::new(Vec::new()) }; _] };
}

/// The length of an [`Empty`] that has exactly the layout of `T`, if such are kept.
const fn words<T>() -> Option<usize> {
    let words = size_of::<T>() / size_of::<usize>();
    let fits = align_of::<T>() == align_of::<usize>() && words <= MOST_WORDS;
    if fits { Some(words) } else { None }
}

/// As `Box::new`.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn pack<T>(value: T) -> Box<T> {
    let take = |words: usize| SPARE.try_with(|spare| spare[words].borrow_mut().pop()).ok()?;
    let Some(empty) = words::<T>().and_then(take) else { return Box::new(value) };
    // SAFETY: it was allocated with the layout of `T`.
    let empty = unsafe { Box::from_raw(Box::into_raw(empty).cast::<MaybeUninit<T>>()) };
    Box::write(empty, value)
}

/// As `*full`.
#[inline(always)]
#[allow(unsafe_code, clippy::boxed_local)]
pub(crate) fn unpack<T>(full: Box<T>) -> T {
    let Some(words) = words::<T>() else { return *full };
    let full = Box::into_raw(full);
    let place = std::ptr::slice_from_raw_parts_mut(full.cast(), words);
    // SAFETY: the value is moved out once, and its box goes on as one of the same layout.
    let (value, empty): (T, Empty) = unsafe { (full.read(), Box::from_raw(place)) };
    _ = SPARE.try_with(|spare| {
        let mut spare = spare[words].borrow_mut();
        if spare.len() < MOST_BOXES {
            spare.push(empty);
        }
    });
    value
}

#[cfg(test)]
mod tests {
    use std::{ptr::from_ref, rc::Rc};

    use super::*;

    #[test]
    fn a_box_serves_the_next_value_of_its_layout_and_no_other() {
        let first = pack((1_usize, 2_usize));
        let address = from_ref(&*first).addr();
        assert_eq!(unpack(first), (1, 2));
        let (larger, looser) = (pack([3_usize; 3]), pack([4_u8; 2 * size_of::<usize>()]));
        assert!(from_ref(&*larger).addr() != address && from_ref(&*looser).addr() != address);
        let second = pack("text");
        assert_eq!((from_ref(&*second).addr(), *second), (address, "text"));
    }

    #[test]
    fn a_value_is_dropped_once() {
        let shared = Rc::new(());
        let boxes = Vec::from_iter((0..2 * MOST_BOXES).map(|_| pack(shared.clone())));
        let values = Vec::from_iter(boxes.into_iter().map(unpack));
        assert_eq!(Rc::strong_count(&shared), 1 + values.len());
        drop((values, pack(shared.clone())));
        assert_eq!(Rc::strong_count(&shared), 1);
        assert_eq!(SPARE.with(|spare| spare[1].borrow().len()), MOST_BOXES - 1);
    }
}
