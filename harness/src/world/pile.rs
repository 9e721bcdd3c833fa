//! A stack of things that are due. They move between piles without being copied or allocated.

use std::mem::{ManuallyDrop, take};

use super::Parcel;

/// A parcel for a host, or with none a call to its timers.
#[derive(Default)]
pub(crate) struct Item {
    pub host: u32,
    pub parcel: Option<Parcel>,
    /// Nothing, outside a pile.
    below: Link,
}

/// Only the pile's own `drop` frees items, so that writing a link costs no call.
type Link = ManuallyDrop<Option<Box<Item>>>;

#[derive(Default)]
pub(crate) struct Pile(Link);

impl Pile {
    pub const EMPTY: Self = Self(ManuallyDrop::new(None));

    #[inline(always)]
    pub fn push(&mut self, mut item: Box<Item>) {
        item.below = take(&mut self.0);
        self.0 = Link::new(Some(item));
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Box<Item>> {
        let mut top = self.0.take()?;
        self.0 = take(&mut top.below);
        Some(top)
    }

    /// Puts one host's parcels in their order of arrival: by sender, and then by number.
    #[inline(always)]
    pub fn sort(&mut self) {
        if self.0.as_ref().is_some_and(|top| top.below.is_some()) {
            self.sort_several();
        }
    }

    /// Two are the usual case, and need no list.
    fn sort_several(&mut self) {
        let order = |item: &Item| item.parcel.as_ref().map(|parcel| (parcel.from, parcel.number));
        let (Some(mut first), Some(mut second)) = (self.pop(), self.pop()) else { return };
        if self.0.is_none() {
            if order(&second) < order(&first) {
                (first, second) = (second, first);
            }
            self.push(second);
            return self.push(first);
        }
        let mut items =
            Vec::from_iter([first, second].into_iter().chain(std::iter::from_fn(|| self.pop())));
        items.sort_by_key(|item| order(item));
        items.into_iter().rev().for_each(|item| self.push(item));
    }

    fn clear(&mut self) {
        while self.pop().is_some() {}
    }
}

/// One by one, since a tall pile would overflow the stack.
impl Drop for Pile {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.is_some() {
            self.clear();
        }
    }
}
