//! Integer keys, and when they move between the array and the hash part.

use super::Table;
use crate::heap::{Heap, OutOfMemory, Value};
use crate::lua::object::work;

const FIRST_CAPACITY: usize = 4;
const MAX_TRIMMED: usize = 64;

impl Table {
    #[inline(always)]
    pub fn item(self, index: i64) -> Value {
        let items = self.items();
        if (index as u64).wrapping_sub(1) < items.len() as u64 {
            return items[index as usize - 1].get();
        }
        match self.packed() {
            Some(packed) if index > 0 => {
                usize::try_from(index - 1).ok().and_then(|position| packed.get(position)).unwrap_or_default()
            }
            _ => self.hashed(Value::int(index)),
        }
    }

    /// If not, only the hash part can hold the index.
    #[inline(always)]
    pub(super) fn may_be_in_array(self, index: i64) -> bool {
        (index as u64).wrapping_sub(1) < self.capacity() as u64 || self.packed().is_some()
    }

    /// Sets the last item to nil, if it has this index and the one before it is then the border. Says whether it did.
    #[inline(always)]
    pub(super) fn remove_last(self, index: i64) -> bool {
        let Some((last, others)) = self.items().split_last() else { return false };
        let is_simple = index == self.items().len() as i64
            && self.hash_part().is_none()
            && self.has_grown()
            && others.last().is_none_or(|item| !item.get().is_nil());
        if is_simple {
            last.set(Value::NIL);
            self.set_length(others.len());
        }
        is_simple
    }

    #[inline]
    pub fn set_item(self, heap: &mut Heap, index: i64, value: Value) -> Result<(), OutOfMemory> {
        if (index as u64).wrapping_sub(1) >= self.capacity() as u64 {
            return self.set_item_beyond(heap, index, value);
        }
        let index = index as usize;
        let length = self.items().len();
        self.array()[index - 1].set(value);
        heap.barrier(self, value);
        if value.is_nil() {
            return self.note_removal(heap);
        }
        if index > length {
            self.set_length(index);
        }
        Ok(())
    }

    /// Keeps `#` right after an item has been set to nil.
    #[inline(never)]
    fn note_removal(self, heap: &mut Heap) -> Result<(), OutOfMemory> {
        self.trim_briefly(heap)?;
        self.match_border_after_removal(heap)
    }

    /// Shortens the length to the last value that is not nil.
    #[inline]
    pub(super) fn trim(self) {
        self.set_length(
            self.items().iter().rposition(|item| !item.get().is_nil()).map_or(0, |last| last + 1),
        );
    }

    /// Setting and clearing an item far out in an empty array must not scan it each time. An array
    /// that is left ending in nil gets a hash part, which keeps `#` off its fast path.
    #[inline]
    fn trim_briefly(self, heap: &mut Heap) -> Result<(), OutOfMemory> {
        let nils = self.items().iter().rev().take(MAX_TRIMMED).take_while(|item| item.get().is_nil()).count();
        self.set_length(self.items().len() - nils);
        match self.hash_part() {
            None if self.ends_in_nil() => return self.ensure_hash(heap),
            Some(part) if part.is_needless() && !self.ends_in_nil() => self.drop_hash(),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    pub(super) fn ends_in_nil(self) -> bool {
        self.items().last().is_some_and(|item| item.get().is_nil())
    }

    /// The hash part must have no live entries.
    pub(super) fn drop_hash(self) {
        self.0.hash.set(None);
        self.trim();
    }

    fn set_item_beyond(self, heap: &mut Heap, index: i64, value: Value) -> Result<(), OutOfMemory> {
        if let Some(packed) = self.packed().filter(|_| index > 0) {
            return self.set_packed(heap, packed, index, value);
        }
        let key = Value::int(index);
        let capacity = self.capacity();
        let appends = index as u64 == capacity as u64 + 1 && self.items().len() == capacity;
        if !appends || value.is_nil() || !self.hashed(key).is_nil() {
            return self.set_hashed(heap, key, value);
        }
        self.append_beyond(heap, index, value)
    }

    /// Stores a new item just past the end of a full array.
    #[inline(never)]
    fn append_beyond(self, heap: &mut Heap, index: i64, value: Value) -> Result<(), OutOfMemory> {
        let capacity = self.capacity();
        // A queue leaves nils behind it, and must not make the array grow for ever.
        let present = self.items().iter().filter(|item| !item.get().is_nil());
        if present.take(capacity / 2).count() == capacity / 2 {
            self.outgrow_array(heap, (2 * capacity).max(FIRST_CAPACITY))?;
        } else {
            let entries = (1..).map(Value::int).zip(self.items().iter().map(|item| item.get()));
            self.prepend_hashed(heap, entries, capacity / 8 + 1)?;
            self.resize_array(heap, 0)?;
        }
        self.set_item(heap, index, value)
    }

    /// Replaces an array that has become too small.
    fn outgrow_array(self, heap: &mut Heap, capacity: usize) -> Result<(), OutOfMemory> {
        self.grow_array(heap, capacity)?;
        self.forget_constructor_size();
        Ok(())
    }

    /// Makes the array hold the indices up to `capacity`, if it does not yet.
    pub fn grow_array(self, heap: &mut Heap, capacity: usize) -> Result<(), OutOfMemory> {
        self.unpack(heap)?;
        let old_capacity = self.capacity();
        if capacity <= old_capacity {
            return Ok(());
        }
        self.resize_array(heap, capacity)?;
        let Some(part) = self.hash_part() else { return Ok(()) };
        let mut take = |index: usize| match self.hash_entry(Value::int(index as i64)) {
            Some(entry) if !entry.value().is_nil() => {
                self.set_item(heap, index as i64, entry.value())?;
                entry.set_value(Value::NIL);
                Ok(())
            }
            _ => Ok(()),
        };
        // Whichever is shorter: the new indices, or the entries.
        if capacity - old_capacity < part.entries().len() {
            (old_capacity + 1..=capacity).try_for_each(take)?;
        } else {
            let indices = self.live_hashed().filter_map(|entry| entry.0.as_int());
            indices
                .filter(|index| (1..=capacity as i64).contains(index))
                .try_for_each(|index| take(index as usize))?;
        }
        if self.live_hashed().next().is_none() {
            self.drop_hash();
        }
        Ok(())
    }

    /// Ahead of a rebuild of the hash part, grows the array as far as it stays over half full.
    /// Says whether it now covers the index about to be added.
    pub(super) fn gather_items(self, heap: &mut Heap, added: i64) -> Result<bool, OutOfMemory> {
        // There are too few keys for an array to reach this one, as in a queue that has slid away.
        let most_keys = self.items().len() + self.hash_part().map_or(0, |part| part.entries().len()) + 1;
        if added.unsigned_abs() / 2 > most_keys as u64 {
            return Ok(false);
        }
        let mut by_magnitude = [0_usize; 31];
        let indices = self.live_hashed().filter_map(|entry| entry.0.as_int()).chain([added]);
        for index in indices.filter(|index| (1..=1 << 30).contains(index)) {
            by_magnitude[(index as u32).next_power_of_two().ilog2() as usize] += 1;
        }
        let capacity_for = |mut count: usize| {
            let mut capacity = 0;
            for (magnitude, &found) in by_magnitude.iter().enumerate() {
                count += found;
                if found > 0 && count > (1 << magnitude) / 2 {
                    capacity = 1 << magnitude;
                }
            }
            capacity
        };
        // Holes must not count, or keys that double would double the array each time.
        let capacity = match capacity_for(self.items().len()) {
            0 => 0,
            _ => {
                heap.spend(work::for_slots(self.items().len()));
                capacity_for(self.items().iter().filter(|item| !item.get().is_nil()).count())
            }
        };
        if capacity > self.capacity() {
            self.outgrow_array(heap, capacity)?;
        }
        Ok((1..=capacity as i64).contains(&added))
    }

    /// Stores the items of a constructor at the indices after `stored`, all in the array.
    pub fn set_items(self, heap: &mut Heap, stored: usize, values: &[Value]) -> Result<(), OutOfMemory> {
        let end = stored + values.len();
        self.grow_array(heap, end)?;
        self.array()[stored..end].iter().zip(values).for_each(|(item, &value)| item.set(value));
        self.set_length(end.max(self.items().len()));
        self.trim();
        heap.touch(self);
        self.match_constructor_border(heap, end)
    }
}
