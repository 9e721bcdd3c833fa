//! Telling whether a call changed a value whose fields are private.

use std::{arch::asm, mem::MaybeUninit, ptr, slice};

/// Calls `act`, and says whether any byte of `value` differs afterwards. What the value points to
/// does not count. Padding does, so an unchanged value may now and then seem changed.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn is_changed_by<T>(value: &mut T, act: impl FnOnce(&mut T)) -> bool {
    let mut copy = MaybeUninit::<T>::uninit();
    // SAFETY: both are valid for a `T`, and the copy is never used as one.
    unsafe { ptr::copy_nonoverlapping(value, copy.as_mut_ptr(), 1) };
    act(value);
    let [before, after] = [copy.as_mut_ptr(), ptr::from_mut(value)].map(|place| place.cast::<u8>());
    // SAFETY: both are ours alone. The compiler must take the assembly to have written to every
    // byte of them, so that not even their padding is uninitialised any more.
    unsafe {
        asm!("/* {} {} */", in(reg) before, in(reg) after, options(nostack, preserves_flags));
        slice::from_raw_parts(before, size_of::<T>())
            != slice::from_raw_parts(after, size_of::<T>())
    }
}
