//! Text that shares its start with the text that it grew from, so that a copy, an append and a
//! hash cost the same however long it is.

use std::{
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

/// Texts are equal if their bytes are, however they were pieced together.
#[derive(Clone, Default)]
pub(super) struct Text(Option<Arc<Piece>>);

struct Piece {
    before: Text,
    /// Never empty.
    own: Box<str>,
    /// Of the whole text, as is `hash`.
    length: usize,
    hash: u64,
}

impl Text {
    pub fn len(&self) -> usize {
        self.summary().0
    }

    pub fn push(&mut self, more: &str) {
        if !more.is_empty() {
            let (length, hash) = self.summary();
            // As in FNV-1a, which takes a byte at a time and so is blind to where pieces end.
            let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            let (length, hash) = (length + more.len(), more.bytes().fold(hash, mix));
            let piece = Piece { before: std::mem::take(self), own: more.into(), length, hash };
            self.0 = Some(Arc::new(piece));
        }
    }

    pub fn whole(&self) -> String {
        let pieces: Vec<&str> = self.pieces_backwards().collect();
        let mut whole = String::with_capacity(self.len());
        whole.extend(pieces.into_iter().rev());
        whole
    }

    fn summary(&self) -> (usize, u64) {
        self.0.as_ref().map_or((0, 0), |last| (last.length, last.hash))
    }

    fn pieces_backwards(&self) -> impl Iterator<Item = &str> {
        std::iter::successors(self.0.as_deref(), |piece| piece.before.0.as_deref())
            .map(|piece| &*piece.own)
    }

    /// The length of the start that the two have in the same pieces.
    fn shared_length(&self, other: &Self) -> usize {
        let (mut ours, mut theirs) = (self, other);
        while let (Some(our_last), Some(their_last)) = (&ours.0, &theirs.0) {
            if Arc::ptr_eq(our_last, their_last) {
                return our_last.length;
            } else if our_last.length >= their_last.length {
                ours = &our_last.before;
            } else {
                theirs = &their_last.before;
            }
        }
        0
    }
}

impl PartialEq for Text {
    /// Hashes only tell texts apart. It takes the bytes to show that they are equal.
    fn eq(&self, other: &Self) -> bool {
        self.summary() == other.summary() && {
            let unshared = self.len() - self.shared_length(other);
            let [ours, theirs] = [self, other].map(|text| {
                text.pieces_backwards().flat_map(|piece| piece.bytes().rev()).take(unshared)
            });
            ours.eq(theirs)
        }
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.summary().hash(hasher);
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.whole().fmt(f)
    }
}

/// Dropping piece within piece would overflow the stack.
impl Drop for Piece {
    fn drop(&mut self) {
        while let Some(mut piece) = self.before.0.take().and_then(Arc::into_inner) {
            self.before = std::mem::take(&mut piece.before);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Arc, Text};

    fn text(start: &Text, pieces: &[&str]) -> Text {
        let mut text = start.clone();
        pieces.iter().for_each(|piece| text.push(piece));
        text
    }

    #[test]
    fn only_the_bytes_make_texts_equal() {
        let start = text(&Text::default(), &["a", "b"]);
        let whole = text(&start, &["c", "", "de"]);
        assert_eq!(whole.whole(), "abcde");
        assert_eq!(whole, text(&start, &["cd", "e"]));
        assert_eq!(whole, text(&Text::default(), &["abcde"]));

        let mut colliding = text(&start, &["x", "de"]);
        Arc::get_mut(colliding.0.as_mut().unwrap()).unwrap().hash = whole.summary().1;
        assert_ne!(whole, colliding);
    }
}
