//! Which parts of a range are free.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// No two holes touch.
pub struct Holes {
    /// The end of each, by its start.
    ends: BTreeMap<usize, usize>,
    /// The length and the start of each.
    by_length: BTreeSet<(usize, usize)>,
}

impl Holes {
    pub fn new(whole: Range<usize>) -> Holes {
        let mut holes = Holes { ends: BTreeMap::new(), by_length: BTreeSet::new() };
        holes.insert(whole);
        holes
    }

    /// Takes the start of the smallest hole that is long enough.
    pub fn take(&mut self, length: usize) -> Option<Range<usize>> {
        let &(room, start) = self.by_length.range((length, 0)..).next()?;
        self.remove(start..start + room);
        if room > length {
            self.insert(start + length..start + room);
        }
        Some(start..start + length)
    }

    /// Takes back a piece, and gives the hole that it is now a part of.
    pub fn give_back(&mut self, piece: Range<usize>) -> Range<usize> {
        let mut hole = piece.clone();
        if let Some((&start, &end)) = self.ends.range(..piece.start).next_back()
            && end == piece.start
        {
            self.remove(start..end);
            hole.start = start;
        }
        if let Some(&end) = self.ends.get(&piece.end) {
            self.remove(piece.end..end);
            hole.end = end;
        }
        self.insert(hole.clone());
        hole
    }

    fn insert(&mut self, hole: Range<usize>) {
        self.ends.insert(hole.start, hole.end);
        self.by_length.insert((hole.len(), hole.start));
    }

    fn remove(&mut self, hole: Range<usize>) {
        self.ends.remove(&hole.start);
        self.by_length.remove(&(hole.len(), hole.start));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_hole_that_fits_is_taken() {
        let mut holes = Holes::new(100..200);
        let pieces = [30, 10, 20, 10].map(|length| holes.take(length).unwrap());
        assert_eq!(pieces, [100..130, 130..140, 140..160, 160..170]);
        holes.give_back(100..130);
        holes.give_back(140..160);
        assert_eq!(holes.take(31), None);
        assert_eq!(holes.take(15), Some(140..155));
        assert_eq!(holes.take(5), Some(155..160));
    }

    #[test]
    fn neighbours_merge() {
        let mut holes = Holes::new(0..40);
        let [first, second, third, fourth] = [10; 4].map(|length| holes.take(length).unwrap());
        assert_eq!(holes.give_back(first), 0..10);
        assert_eq!(holes.give_back(third), 20..30);
        assert_eq!(holes.give_back(second), 0..30);
        assert_eq!(holes.give_back(fourth), 0..40);
        assert_eq!(holes.take(40), Some(0..40));
    }
}
