//! Traversing a table. Its entries have *positions*, which run through the array, the slots and the
//! hash part. Those after the array are the *keyed* entries.
//!
//! The manual forbids adding keys during a traversal, but libraries do it, and in Lua such a loop soon
//! ends. Here a new key comes last, so the loop would chase its own additions for ever. A traversal
//! therefore stops where the keyed entries ended when it reached them.

use super::{Table, normalized, short_string};
use crate::heap::{Heap, Tag, Value};
use crate::lua::object::work;

/// Where a `for` loop is in its table. Within the array this is the position. After that, the low half
/// counts the keyed entries passed, and the high half those that it will pass in all.
#[derive(Clone, Copy)]
pub struct Cursor(pub u64);

impl Table {
    /// The first entry at or after a position, with the position after it. Positions run through
    /// the array, the slots and the hash part, and only adding a key changes them.
    #[inline]
    pub fn entry_from(self, position: usize) -> Option<(usize, Value, Value)> {
        let items = self.items();
        if let Some(index) = (position..items.len()).find(|&index| !items[index].get().is_nil()) {
            return Some((index + 1, Value::int(index as i64 + 1), items[index].get()));
        }
        if let Some(value) = self.packed().and_then(|packed| packed.get(position)) {
            return Some((position + 1, Value::int(position as i64 + 1), value));
        }
        let (passed, key, value) = self.keyed_entry_from(position.saturating_sub(self.array_positions()))?;
        Some((self.array_positions() + passed, key, value))
    }

    /// As [`Table::entry_from`], with positions that count from the first keyed entry.
    #[inline(always)]
    fn keyed_entry_from(self, passed: usize) -> Option<(usize, Value, Value)> {
        let slots = self.slots();
        if let Some(slot) = (passed..slots.len()).find(|&slot| !slots[slot].get().is_nil()) {
            return Some((slot + 1, self.shape().key_of(slot as u32).into(), slots[slot].get()));
        }
        let (index, entry) = self.hash_part()?.live_entry_from(passed.saturating_sub(slots.len()))?;
        Some((slots.len() + index + 1, entry.key(), entry.value()))
    }

    /// The position after a key's entry, for `next`. Nil gives the first; `None` means no such key.
    pub fn position_after(self, key: Value) -> Option<usize> {
        let key = normalized(key);
        if key.is_nil() {
            return Some(0);
        }
        if key.tag() == Tag::INT && key.bits().wrapping_sub(1) < self.array_positions() as u64 {
            return Some(key.bits() as usize);
        }
        match short_string(key).and_then(|key| self.shape().slot_of(key)) {
            Some(slot) => Some(self.array_positions() + slot as usize + 1),
            None => {
                Some(self.array_positions() + self.slots().len() + self.hash_part()?.position_of(key)? + 1)
            }
        }
    }

    /// As [`Table::entry_from`], and counts the empty positions that it passes as work.
    #[inline]
    pub fn visit_from(self, heap: &Heap, position: usize) -> Option<(usize, Value, Value)> {
        let entry = self.entry_from(position);
        let end = entry.map_or_else(|| self.end_position(), |entry| entry.0);
        spend_on_gap(heap, end.saturating_sub(position));
        entry
    }

    /// The position after all entries.
    pub fn end_position(self) -> usize {
        self.array_positions() + self.keyed_count()
    }

    /// How many positions the array takes.
    #[inline]
    fn array_positions(self) -> usize {
        self.packed().map_or(self.capacity(), |packed| packed.capacity())
    }

    /// How many positions the keyed entries take.
    fn keyed_count(self) -> usize {
        self.slots().len() + self.hash_part().map_or(0, |part| part.entries().len())
    }

    /// The entry at or after a loop's cursor, with the cursor after it.
    #[inline]
    pub fn advance(self, heap: &Heap, cursor: Cursor) -> Option<(Cursor, Value, Value)> {
        let passed = cursor.0 as u32 as usize;
        let limit = (cursor.0 >> 32) as usize;
        if limit == 0 {
            return self.advance_from_array(heap, passed);
        }
        let Some((now_passed, key, value)) = self.keyed_entry_from(passed) else {
            spend_on_gap(heap, self.keyed_count().saturating_sub(passed));
            return None;
        };
        spend_on_gap(heap, now_passed - passed);
        (now_passed <= limit).then_some((Cursor((limit as u64) << 32 | now_passed as u64), key, value))
    }

    #[inline]
    fn advance_from_array(self, heap: &Heap, position: usize) -> Option<(Cursor, Value, Value)> {
        let (position, key, value) = self.visit_from(heap, position)?;
        let cursor = match position.saturating_sub(self.array_positions()) {
            0 => position as u64,
            passed => (self.keyed_count() as u64) << 32 | passed as u64,
        };
        Some((Cursor(cursor), key, value))
    }
}

/// Counts the passing of this many positions as work.
#[inline(always)]
fn spend_on_gap(heap: &Heap, positions: usize) {
    let units = work::for_slots(positions);
    if units > 0 {
        heap.spend(units);
    }
}

/// Calls of `next` have no cursor, so the latest traversals by such calls are remembered here.
#[derive(Default)]
pub struct Traversals([Traversal; 16]);

#[derive(Clone, Copy, Default)]
struct Traversal {
    /// Only compared, so that it keeps nothing alive.
    address: usize,
    /// The key that the latest call gave. A call that passes another starts a new traversal.
    key: Value,
    /// How many keyed entries there were at the first call, and at the latest.
    first_count: usize,
    latest_count: usize,
    /// How many calls have found new keys.
    additions: u8,
}

impl Table {
    /// What `next` gives for a key, whose entry lies before `position`.
    #[inline]
    pub fn next(
        self,
        heap: &Heap,
        traversals: &mut Traversals,
        key: Value,
        position: usize,
    ) -> Option<(Value, Value)> {
        let (next_position, next_key, value) = self.visit_from(heap, position)?;
        if position <= self.array_positions() {
            return Some((next_key, value));
        }
        let address = self.0.address();
        let count = self.keyed_count();
        let traversal = &mut traversals.0[(address >> 4 ^ address >> 8) % 16];
        if (traversal.address, traversal.key) != (address, key) {
            *traversal = Traversal { address, key, first_count: count, latest_count: count, additions: 0 };
        }
        if traversal.latest_count != count {
            traversal.latest_count = count;
            traversal.additions = traversal.additions.saturating_add(1);
        }
        // One addition proves nothing: a program may look at two keys, add one, and ask about the second.
        if traversal.additions > 1 && next_position - self.array_positions() > traversal.first_count {
            *traversal = Traversal::default();
            return None;
        }
        traversal.key = next_key;
        Some((next_key, value))
    }
}
