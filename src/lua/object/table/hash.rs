//! The hash part. Entries stay in insertion order, so traversal does not depend on addresses.
//! A removed entry stays, with a nil value, until a rebuild.
//!
//! # Soundness
//!
//! A hash part is one heap object: a [`HashData`], then `capacity` entries, then as many buckets.
//! Its fields are private to this file, and generated code only compares a table's pointer to it
//! with null, so this file alone keeps these invariants:
//!
//! 1. The capacity is a power of two, never changes, and is what the object has room for.
//!    [`HashPart::new`] computes the size with checked arithmetic. `HashData` and [`Entry`] are
//!    multiples of eight bytes, so entries and buckets are aligned.
//! 2. The first `used` entries are initialized, and `used` is at most the capacity. Only `append`
//!    raises it: it asserts that there is room, writes the entry, and then counts it.
//! 3. Each bucket and each link is `END` or below `used`. `clear` fills the buckets with `END`, and
//!    `append` stores only the index that it is about to count, and links to the bucket's old content.
//! 4. An entry's tag and payload come from one value, whose object the table's `trace` keeps alive.
//!    Where it does not, the collector clears the value, or `bury` gives the key a tag that is no reference's.
//!
//! So a bucket, whose index is masked by the capacity, lies inside the object (1), `entries` covers
//! initialized memory (2), and a search may follow indices without a bounds check (3). No `&mut`
//! to an entry is ever made. A used entry changes only through its cells, and `append` writes past
//! the end of every slice that is still in use.
//!
//! A reference to an entry is valid until the table gains a key, which may `compact` the part. A rebuild
//! makes a new part and leaves the old one as it is, and only a collection frees it. Allocation never
//! collects, so it is enough that no caller keeps an entry across `add_hashed`, a poll or a collection.
//! The compiler cannot check that.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::{Table, short_string};
use crate::heap::{Gc, Heap, Kind, Object, OutOfMemory, Ref, Str, Tag, Value};

const END: u32 = u32::MAX;

#[repr(C)]
pub struct Entry {
    key_bits: u64,
    value_bits: Cell<u64>,
    /// `MISSING` once the collector has stopped keeping the key of a removed entry alive.
    key_tag: Cell<u8>,
    value_tag: Cell<u8>,
    next: u32,
}

impl Entry {
    #[inline(always)]
    pub fn key(&self) -> Value {
        // SAFETY: the parts are those of one value, or the tag is no reference's (4).
        unsafe { Value::from_parts(Tag::from_number(self.key_tag.get()), self.key_bits) }
    }

    #[inline(always)]
    pub fn value(&self) -> Value {
        // SAFETY: the parts are those of one value (4).
        unsafe { Value::from_parts(Tag::from_number(self.value_tag.get()), self.value_bits.get()) }
    }

    #[inline(always)]
    pub fn set_value(&self, value: Value) {
        self.value_tag.set(value.tag().number());
        self.value_bits.set(value.bits());
    }

    /// Removes the entry. Its key's address stays, so that a traversal can still go on from it.
    pub fn bury(&self) {
        self.set_value(Value::NIL);
        if self.key().tag().is_reference() {
            self.key_tag.set(Tag::MISSING.number());
        }
    }
}

/// Followed by `capacity` entries and as many buckets. The capacity is a power of two.
pub struct HashData {
    used: Cell<u32>,
    capacity: u32,
    /// No earlier entry is live, so emptying a table by `next` does not rescan what it has removed.
    first_live: Cell<u32>,
    /// See `border`. `END` stands for none.
    listed_items: Cell<u32>,
}

impl Object for HashData {
    const KIND: Kind = Kind::BUFFER;
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct HashPart(Gc<HashData>);

impl From<HashPart> for Ref {
    fn from(part: HashPart) -> Ref {
        part.0.into()
    }
}

#[inline(always)]
fn hash(key: Value, capacity: u32) -> usize {
    if let Some(string) = short_string(key) {
        return string.short_hash_code() as usize;
    }
    if let Some(string) = key.get::<Str>() {
        return string.hash_code() as usize;
    }
    if key.tag().is_reference() {
        return scramble(key.bits()) as usize;
    }
    match key.as_float() {
        Some(number) => hash_float(number, capacity),
        None => hash_integer(key.bits(), capacity),
    }
}

/// Integers that are close get buckets that are close, so a queue or a backward loop walks through memory.
/// The bits above the capacity's scramble where each run of them starts.
#[inline(always)]
fn hash_integer(bits: u64, capacity: u32) -> usize {
    let run = bits >> capacity.trailing_zeros();
    let start = scramble(run ^ run >> 32);
    start.wrapping_add(bits) as usize
}

/// Floats with the same fraction form runs, as their whole parts would.
#[inline(never)]
fn hash_float(number: f64, capacity: u32) -> usize {
    let whole = number as i64;
    // Beyond the integers' range `whole` saturates, and the rest tells the numbers apart.
    let rest = number - whole as f64;
    hash_integer(whole as u64, capacity).wrapping_add(hash_integer(rest.to_bits(), capacity))
}

#[inline(always)]
fn scramble(bits: u64) -> u64 {
    bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32
}

impl HashPart {
    fn new(heap: &mut Heap, room: usize) -> Result<HashPart, OutOfMemory> {
        let capacity =
            u32::try_from(room).ok().and_then(u32::checked_next_power_of_two).ok_or(OutOfMemory)?;
        let bytes =
            (capacity as usize).checked_mul(size_of::<Entry>() + size_of::<u32>()).ok_or(OutOfMemory)?;
        let data = HashData { used: 0.into(), capacity, first_live: 0.into(), listed_items: END.into() };
        let part = HashPart(heap.allocate_with_tail(data, bytes)?);
        part.clear();
        Ok(part)
    }

    fn clear(self) {
        self.0.used.set(0);
        self.0.first_live.set(0);
        self.set_listed_items(None);
        // SAFETY: the buckets lie inside the object.
        unsafe { self.bucket(0).write_bytes(0xff, self.0.capacity as usize) };
    }

    /// Drops the removed entries, in place.
    fn compact(self) {
        let used = self.entries().len();
        self.clear();
        for index in 0..used {
            // SAFETY: the entry was in use, and `append` has written only earlier ones since.
            let entry = unsafe { self.0.tail::<Entry>().add(index).read() };
            if !entry.value().is_nil() {
                self.append(entry.key(), entry.value());
            }
        }
    }

    #[inline(always)]
    fn bucket(self, hash: usize) -> *mut u32 {
        let capacity = self.0.capacity as usize;
        self.0.tail::<Entry>().wrapping_add(capacity).cast::<u32>().wrapping_add(hash & (capacity - 1))
    }

    #[inline(always)]
    pub fn entries<'a>(self) -> &'a [Entry] {
        // SAFETY: the used entries are initialized (2). Old parts stay until a collection.
        unsafe { std::slice::from_raw_parts(self.0.tail(), self.0.used.get() as usize) }
    }

    #[inline(always)]
    fn search<'a>(self, key: Value, matches: impl Fn(&Entry) -> bool) -> Option<(usize, &'a Entry)> {
        // SAFETY: the bucket lies inside the object, and is initialized.
        let mut index = unsafe { self.bucket(hash(key, self.0.capacity)).read() };
        while index != END {
            // SAFETY: buckets and links name used entries (3).
            let entry = unsafe { self.entries().get_unchecked(index as usize) };
            if matches(entry) {
                return Some((index as usize, entry));
            }
            index = entry.next;
        }
        None
    }

    #[inline(always)]
    fn find<'a>(self, key: Value) -> Option<(usize, &'a Entry)> {
        if key.tag() == Tag::LONG_STRING {
            return self.find_long_string(key);
        }
        self.search(key, |entry| entry.key() == key)
    }

    #[inline(never)]
    fn find_long_string<'a>(self, key: Value) -> Option<(usize, &'a Entry)> {
        let content = |value: Value| value.get::<Str>().map(|string| (string.hash_code(), string.bytes()));
        self.search(key, |entry| entry.key() == key || content(entry.key()) == content(key))
    }

    /// Also finds an entry that was removed during a traversal.
    pub fn position_of(self, key: Value) -> Option<usize> {
        let buried = Value::plain(Tag::MISSING, key.bits());
        self.find(key).or_else(|| self.search(key, |entry| entry.key() == buried)).map(|found| found.0)
    }

    #[inline]
    pub fn live_entry_from<'a>(self, position: usize) -> Option<(usize, &'a Entry)> {
        let entries = self.entries();
        let first_live = self.0.first_live.get() as usize;
        let found = (position.max(first_live)..entries.len()).find(|&index| !entries[index].value().is_nil());
        if position <= first_live {
            self.0.first_live.set(found.unwrap_or(entries.len()) as u32);
        }
        found.map(|index| (index, &entries[index]))
    }

    #[inline]
    pub(super) fn listed_items(self) -> Option<u32> {
        Some(self.0.listed_items.get()).filter(|&listed| listed != END)
    }

    pub(super) fn set_listed_items(self, listed: Option<u32>) {
        self.0.listed_items.set(listed.unwrap_or(END));
    }

    /// Whether it holds nothing at all.
    #[inline]
    pub(super) fn is_needless(self) -> bool {
        self.entries().is_empty() && self.listed_items().is_none()
    }

    fn is_full(self) -> bool {
        self.0.used.get() == self.0.capacity
    }

    #[inline(always)]
    fn append(self, key: Value, value: Value) {
        assert!(!self.is_full());
        let index = self.0.used.get();
        let bucket = self.bucket(hash(key, self.0.capacity));
        // SAFETY: there is room for the entry, and the bucket lies inside the object.
        unsafe {
            self.0.tail::<Entry>().add(index as usize).write(Entry {
                key_bits: key.bits(),
                value_bits: value.bits().into(),
                key_tag: key.tag().number().into(),
                value_tag: value.tag().number().into(),
                next: bucket.replace(index),
            });
        }
        self.0.used.set(index + 1);
    }
}

impl Table {
    #[inline(always)]
    pub(super) fn hash_entry<'a>(self, key: Value) -> Option<&'a Entry> {
        self.hash_part()?.find(key).map(|found| found.1)
    }

    #[inline(always)]
    pub(super) fn hashed(self, key: Value) -> Value {
        self.hash_entry(key).map_or(Value::NIL, Entry::value)
    }

    /// As `hash_entry`, but it finds a long string only if that very object is the key.
    #[inline(always)]
    fn identical_entry<'a>(self, key: Value) -> Option<&'a Entry> {
        self.hash_part()?.search(key, |entry| entry.key() == key).map(|found| found.1)
    }

    /// As `hashed`, for any key but a long string.
    #[inline(always)]
    pub(super) fn hashed_by_identity(self, key: Value) -> Value {
        self.identical_entry(key).map_or(Value::NIL, Entry::value)
    }

    /// As `hashed`, for an interned string, whose length need not be read to know its tag.
    #[inline(always)]
    pub(super) fn hashed_field(self, key: Gc<Str>) -> Value {
        self.hashed_by_identity(short_string_value(key))
    }

    /// See [`Table::overwrite_field`].
    #[inline(always)]
    pub(super) fn overwrite_hashed_field(self, heap: &mut Heap, key: Gc<Str>, value: Value) -> bool {
        self.overwrite_hashed(heap, short_string_value(key), value)
    }

    /// Replaces the value of any key but a long string, if it has one here. Says whether it did.
    #[inline(always)]
    pub(super) fn overwrite_hashed(self, heap: &mut Heap, key: Value, value: Value) -> bool {
        let Some(entry) = self.identical_entry(key).filter(|entry| !entry.value().is_nil()) else {
            return false;
        };
        entry.set_value(value);
        heap.barrier(self, value);
        true
    }

    /// Whether this very object is a key, so that finding it compares no contents.
    pub fn has_identical_key(self, key: Value) -> bool {
        self.identical_entry(key).is_some()
    }

    #[inline(always)]
    pub(super) fn set_hashed(self, heap: &mut Heap, key: Value, value: Value) -> Result<(), OutOfMemory> {
        if let Some(part) = self.hash_part()
            && let Some((index, entry)) = part.find(key)
        {
            part.0.first_live.update(|first| if value.is_nil() { first } else { first.min(index as u32) });
            entry.set_value(value);
            heap.barrier(self, value);
            return Ok(());
        }
        if value.is_nil() { Ok(()) } else { self.add_hashed(heap, key, value) }
    }

    /// The key must be absent.
    #[inline(always)]
    pub(super) fn add_hashed(self, heap: &mut Heap, key: Value, value: Value) -> Result<(), OutOfMemory> {
        let Some(part) = self.hash_part().filter(|part| !part.is_full()) else {
            return self.make_room_and_add(heap, key, value);
        };
        part.append(key, value);
        heap.barrier(self, key);
        heap.barrier(self, value);
        Ok(())
    }

    #[inline(never)]
    fn make_room_and_add(self, heap: &mut Heap, key: Value, value: Value) -> Result<(), OutOfMemory> {
        if let Some(index) = key.as_int()
            && self.gather_items(heap, index)?
        {
            return self.set_item(heap, index, value);
        }
        let count = self.live_hashed().count();
        // Spare room keeps a table that gains and loses keys in turn from being rebuilt each time.
        let room = count + count / 4 + 1;
        match self.hash_part() {
            // A part that is somewhat too large stays, or a count that wavers would replace it again and again.
            Some(part) if (room..=4 * room).contains(&(part.0.capacity as usize)) => part.compact(),
            _ => self.replace_hash(heap, std::iter::empty(), room)?,
        }
        self.hash_part().expect("there is room now").append(key, value);
        heap.touch(self);
        Ok(())
    }

    /// Gives the table a hash part, if it has none.
    pub(super) fn ensure_hash(self, heap: &mut Heap) -> Result<(), OutOfMemory> {
        match self.hash_part() {
            Some(_) => Ok(()),
            None => self.replace_hash(heap, std::iter::empty(), 0),
        }
    }

    /// Makes room in an empty table. A few entries are likely to be fields, which need no hash part.
    pub fn reserve_entries(self, heap: &mut Heap, count: usize) -> Result<(), OutOfMemory> {
        const LIKELY_FIELDS: usize = 32;
        if count <= LIKELY_FIELDS { Ok(()) } else { self.replace_hash(heap, std::iter::empty(), count) }
    }

    /// Puts entries ahead of those in the hash part, and leaves room for `more`. Nil values are left out.
    pub(super) fn prepend_hashed(
        self,
        heap: &mut Heap,
        entries: impl Iterator<Item = (Value, Value)> + Clone,
        more: usize,
    ) -> Result<(), OutOfMemory> {
        let entries = entries.filter(|entry| !entry.1.is_nil());
        let count = entries.clone().count() + self.live_hashed().count();
        self.replace_hash(heap, entries, count + more)
    }

    /// Replaces the hash part by one that holds `first` and then its live entries, which `room` must cover.
    fn replace_hash(
        self,
        heap: &mut Heap,
        first: impl Iterator<Item = (Value, Value)>,
        room: usize,
    ) -> Result<(), OutOfMemory> {
        let part = HashPart::new(heap, room.max(4))?;
        first.chain(self.live_hashed()).for_each(|(key, value)| part.append(key, value));
        self.0.hash.set(Some(part));
        heap.touch(self);
        Ok(())
    }

    pub(super) fn live_hashed(self) -> impl Iterator<Item = (Value, Value)> {
        let entries = self.hash_part().map_or(&[][..], HashPart::entries);
        entries.iter().map(|entry| (entry.key(), entry.value())).filter(|entry| !entry.1.is_nil())
    }
}

/// Unlike `into`, it does not read the string to find its tag.
#[inline(always)]
fn short_string_value(string: Gc<Str>) -> Value {
    // SAFETY: the payload is a string's address.
    unsafe { Value::from_parts(Tag::STRING, string.address() as u64) }
}
