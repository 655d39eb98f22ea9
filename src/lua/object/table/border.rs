//! The length operator. A *border* is an index whose value is not nil and whose successor's is,
//! or 0 if the first value is nil.
//!
//! A table with holes has several, and the manual lets `#` give any. But programs lean on Lua 5.4.8's
//! choice for tables such as `{...}`, and that follows from how many items the constructor listed. So
//! where the usual border would be another, the table notes that number in its hash part until it
//! grows. Having a hash part keeps `#` off its fast path.

use super::Table;
use super::hash::HashPart;
use crate::heap::{Heap, OutOfMemory};

/// A flag in an array's header: its capacity comes from growth, and not from a constructor.
const GROWN: u8 = 1;

impl Table {
    /// A border: what `#` gives without a metamethod.
    #[inline]
    pub fn length(self) -> i64 {
        let length = self.items().len();
        let Some(part) = self.hash_part() else { return length as i64 };
        if let Some(packed) = self.packed() {
            return packed.length() as i64;
        }
        match part.listed_items() {
            Some(listed) => self.border_near(listed.into()),
            None if self.ends_in_nil() => self.border_between(0, length as i64),
            None if length == self.capacity() => self.border_from(length as i64),
            None => length as i64,
        }
    }

    /// Makes `#` give Lua's border for a constructor that has listed this many items.
    #[inline]
    pub(super) fn match_constructor_border(self, heap: &mut Heap, listed: usize) -> Result<(), OutOfMemory> {
        let ends_at_last_item = self.hash_part().is_none() && self.items().len() == listed;
        if ends_at_last_item { Ok(()) } else { self.match_border_among_holes(heap, listed) }
    }

    #[inline(never)]
    fn match_border_among_holes(self, heap: &mut Heap, listed: usize) -> Result<(), OutOfMemory> {
        self.set_listed_items(None);
        if self.length() == self.border_near(listed as i64) {
            return Ok(());
        }
        self.ensure_hash(heap)?;
        self.set_listed_items(Some(listed as u32));
        Ok(())
    }

    /// An item has been set to nil, which may have made a hole.
    #[inline]
    pub(super) fn match_border_after_removal(self, heap: &mut Heap) -> Result<(), OutOfMemory> {
        if self.has_grown() || self.hash_part().and_then(HashPart::listed_items).is_some() {
            return Ok(());
        }
        self.match_border_among_holes(heap, self.capacity())
    }

    #[inline(always)]
    pub(super) fn has_grown(self) -> bool {
        self.array_header().flags() & GROWN != 0
    }

    pub(super) fn forget_constructor_size(self) {
        self.array_header().set_flags(GROWN);
        self.set_listed_items(None);
    }

    fn set_listed_items(self, listed: Option<u32>) {
        if let Some(part) = self.hash_part() {
            part.set_listed_items(listed);
        }
    }

    /// The border that is found by starting at the last of `listed` items.
    fn border_near(self, listed: i64) -> i64 {
        if listed == 0 || self.has_item(listed) {
            self.border_from(listed)
        } else if self.has_item(listed - 1) && listed > 1 {
            listed - 1
        } else {
            self.border_between(0, listed)
        }
    }

    /// Doubles an index that is present, or 0, until it is absent.
    fn border_from(self, first: i64) -> i64 {
        if !self.has_item(first + 1) {
            return first;
        }
        let mut present = first.max(1);
        while present < i64::MAX {
            let double = present.saturating_mul(2);
            if !self.has_item(double) {
                return self.border_between(present, double);
            }
            present = double;
        }
        present
    }

    fn border_between(self, mut present: i64, mut absent: i64) -> i64 {
        while absent - present > 1 {
            let middle = present + (absent - present) / 2;
            if self.has_item(middle) {
                present = middle;
            } else {
                absent = middle;
            }
        }
        present
    }

    #[inline]
    fn has_item(self, index: i64) -> bool {
        !self.item(index).is_nil()
    }
}
