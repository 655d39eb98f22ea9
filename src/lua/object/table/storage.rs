//! A table's memory: the object, and the buffers that it owns.
//!
//! A constructor puts the first slots, and a short array, inside the object. Each moves to a buffer
//! when it outgrows that.
//!
//! # Soundness
//!
//! A table reaches its values through two raw pointers, with these invariants:
//!
//! 1. `array` directly follows a header whose count is its capacity, and all of that is initialized:
//!    it is nil from the length on. The pointer is set to the empty array, to the buffer that
//!    `resize_array` has just filled, or by the constructor node to an array that it lays out
//!    inside the object. `packed` may also set it, to a buffer whose count is 0.
//! 2. The length is at most the capacity. `set_length` asserts that, and the nodes that store a
//!    length through [`layout`](super::layout) guard on the capacity first or have just made the array.
//! 3. `slots` points either to the object's tail, with room for the header's small count, or directly
//!    after the header of a buffer, with room for that header's count. After construction only
//!    `reserve_slots` and `release_slots` change it.
//! 4. There is an initialized slot for each key of the shape. Slots past those are uninitialized, and
//!    nothing reads them. Whoever gives a table more keys writes their slots before anything can read
//!    them: `fields.rs` calls `stage_slots` first, and the node that adds a field tests the capacity
//!    and stores both with no poll between.
//! 5. The buffers live as long as the table, since `trace_buffers` reports them and each change of a
//!    pointer is followed by `Heap::touch`.
//!
//! So `items` (1, 2), `array` (1) and `slots` (3, 4) cover initialized memory, and `header_before`
//! finds a header (1, 3). The slices are of cells and no `&mut` to a value is ever made, so they may
//! overlap. The raw writes go to fresh buffers, or to reserved room past the shape's slots.
//!
//! A slice is valid for as long as its buffer is. Growing leaves the old buffer as it is, so an old
//! slice is stale but not dangling until a collection. Allocation never collects, so it is enough that
//! no caller keeps a slice across a poll or a collection. The compiler cannot check that.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::hash::HashPart;
use super::slot_cache::SlotCache;
use super::{MAX_SHARED_KEYS, Table};
use crate::heap::{Gc, Header, Heap, Kind, Object, OutOfMemory, Shape, Str, Trace, Tracer, Value};

/// The header's count is the array's length, and its small count the slots' capacity, up to 255.
#[repr(C)]
pub struct TableData {
    pub(super) shape: Cell<Gc<Shape>>,
    /// Never null: [`Tables::no_metatable`] stands for none, which saves caches a test.
    pub(super) metatable: Cell<Table>,
    pub(super) slots: Cell<*mut Cell<Value>>,
    pub(super) array: Cell<*mut Cell<Value>>,
    pub(super) hash: Cell<Option<HashPart>>,
}

/// A run of values, as many as the header counts.
pub struct Values;

impl Object for Values {
    const KIND: Kind = Kind::BUFFER;
}

fn new_values(heap: &mut Heap, capacity: usize) -> Result<*mut Cell<Value>, OutOfMemory> {
    let count = u32::try_from(capacity).map_err(|_| OutOfMemory)?;
    let buffer =
        heap.allocate_with_tail(Values, capacity.checked_mul(size_of::<Value>()).ok_or(OutOfMemory)?)?;
    // SAFETY: the buffer has room for this many values.
    unsafe { buffer.header().set_count(count) };
    Ok(buffer.tail())
}

/// What all tables of an engine share.
pub struct Tables {
    pub root_shape: Gc<Shape>,
    /// The shape of the tables whose string keys are in the hash part.
    pub dictionary_shape: Gc<Shape>,
    pub no_metatable: Table,
    pub empty_array: Gc<Values>,
    /// `__mode`, whose value a table mirrors in its flags.
    pub(super) mode_key: Gc<Str>,
    pub slot_cache: SlotCache,
}

impl Tables {
    pub fn new(heap: &mut Heap) -> Tables {
        let empty_array = heap.allocate(Values);
        let root_shape = heap.root_shape();
        let dictionary_shape = heap.root_shape();
        let unique = heap.own_shape(Vec::new());
        // SAFETY: the table is written below, and nothing reads it or collects before that.
        let object = unsafe { heap.allocate_uninitialized(TableData::KIND, size_of::<TableData>()) };
        let object = object.expect("small objects are never refused");
        let no_metatable = Table(object.downcast().expect("the object was made as a table"));
        let mode_key = heap.intern(b"__mode");
        let tables = Tables {
            root_shape,
            dictionary_shape,
            no_metatable,
            empty_array,
            mode_key,
            slot_cache: SlotCache::new(),
        };
        let data = TableData {
            shape: unique.into(),
            slots: no_metatable.0.tail::<Cell<Value>>().into(),
            ..tables.blank()
        };
        // SAFETY: the object has room for a table after its header. It is its own metatable, so
        // it cannot be made in one step.
        unsafe { ((object.address() + Header::SIZE as usize) as *mut TableData).write(data) };
        tables
    }

    fn blank(&self) -> TableData {
        TableData {
            shape: self.root_shape.into(),
            metatable: self.no_metatable.into(),
            slots: std::ptr::null_mut::<Cell<Value>>().into(),
            array: self.empty_array.tail::<Cell<Value>>().into(),
            hash: None.into(),
        }
    }

    pub fn empty(&self, heap: &mut Heap) -> Table {
        let table = heap.allocate(self.blank());
        table.slots.set(table.tail());
        Table(table)
    }
}

impl Trace for Tables {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.object(self.root_shape);
        tracer.object(self.dictionary_shape);
        tracer.object(self.no_metatable);
        tracer.object(self.empty_array);
        tracer.object(self.mode_key);
    }
}

impl Table {
    #[inline(always)]
    pub fn shape(self) -> Gc<Shape> {
        self.0.shape.get()
    }

    /// The metatable, or the table that stands for none.
    #[inline(always)]
    pub fn metatable_or_none(self) -> Table {
        self.0.metatable.get()
    }

    #[inline(always)]
    pub(super) fn hash_part(self) -> Option<HashPart> {
        self.0.hash.get()
    }

    /// The values at the indices from 1 to the array's length; some may be nil. The slice is
    /// stale once the table grows. Whoever writes to it keeps the last value from being nil,
    /// calls `Heap::touch` for a value that the table did not hold, and `Heap::note_reordering` for one that it did.
    #[inline(always)]
    pub fn items<'a>(self) -> &'a [Cell<Value>] {
        // SAFETY: the length never exceeds the capacity. Old buffers stay until a collection.
        unsafe { std::slice::from_raw_parts(self.0.array.get(), self.0.header().count() as usize) }
    }

    /// The whole array, past its length too.
    #[inline(always)]
    pub(super) fn array<'a>(self) -> &'a [Cell<Value>] {
        // SAFETY: all of an array's capacity is initialized.
        unsafe { std::slice::from_raw_parts(self.0.array.get(), self.capacity()) }
    }

    #[inline(always)]
    pub fn capacity(self) -> usize {
        self.array_header().count() as usize
    }

    #[inline(always)]
    pub(super) fn array_header(&self) -> &Header {
        header_before(self.0.array.get())
    }

    #[inline(always)]
    pub(super) fn set_length(self, length: usize) {
        assert!(length <= self.capacity());
        // SAFETY: the length is within the capacity, all of which is initialized.
        unsafe { self.0.header().set_count(length as u32) };
    }

    #[inline(always)]
    pub(super) fn slots<'a>(self) -> &'a [Cell<Value>] {
        // SAFETY: a table has an initialized slot for each key of its shape.
        unsafe { std::slice::from_raw_parts(self.0.slots.get(), self.shape().slot_count() as usize) }
    }

    /// The slot that the table's shape has for some key.
    #[inline(always)]
    pub(super) fn slot<'a>(self, slot: u32) -> &'a Cell<Value> {
        debug_assert!(slot < self.shape().slot_count());
        // SAFETY: callers have the number from this shape, and the table has a slot for each key of it (4).
        unsafe { &*self.0.slots.get().add(slot as usize) }
    }

    /// Replaces the array by one of this capacity, keeping the values that fit.
    pub(super) fn resize_array(self, heap: &mut Heap, capacity: usize) -> Result<(), OutOfMemory> {
        let array = new_values(heap, capacity)?;
        let kept = self.items().len().min(capacity);
        // SAFETY: the new buffer has room for `capacity` values, and zeros are nils.
        unsafe {
            array.copy_from_nonoverlapping(self.0.array.get(), kept);
            array.add(kept).write_bytes(0, capacity - kept);
        }
        self.0.array.set(array);
        self.set_length(kept);
        heap.touch(self);
        Ok(())
    }

    fn has_inline_slots(self) -> bool {
        self.0.slots.get() == self.0.tail()
    }

    /// A table of a shared shape whose fields are all nil, with room for `capacity` slots inside it.
    pub fn with_shape(heap: &mut Heap, tables: &Tables, shape: Gc<Shape>, capacity: usize) -> Table {
        assert!(shape.slot_count() as usize <= capacity && capacity <= MAX_SHARED_KEYS as usize);
        let data = TableData { shape: shape.into(), ..tables.blank() };
        let table = heap
            .allocate_with_tail(data, capacity * size_of::<Value>())
            .expect("small objects are never refused");
        table.slots.set(table.tail());
        // SAFETY: the object has room for the slots, and zeros are nils.
        unsafe {
            table.header().set_small(capacity as u8);
            table.slots.get().write_bytes(0, capacity);
        }
        Table(table)
    }

    pub fn slot_capacity(self) -> usize {
        match self.has_inline_slots() {
            true => self.0.header().small().into(),
            false => header_before(self.0.slots.get()).count() as usize,
        }
    }

    /// Makes room for this many slots.
    pub fn reserve_slots(self, heap: &mut Heap, count: usize) -> Result<(), OutOfMemory> {
        let capacity = self.slot_capacity();
        if count > capacity {
            let capacity = count.max(2 * capacity).max(4);
            let slots = new_values(heap, capacity)?;
            // SAFETY: the new buffer is larger than the old one.
            unsafe { slots.copy_from_nonoverlapping(self.0.slots.get(), self.slots().len()) };
            self.0.slots.set(slots);
            // SAFETY: the new buffer has room for at least this many slots.
            unsafe { self.0.header().set_small(capacity.min(255) as u8) };
            heap.touch(self);
        }
        Ok(())
    }

    /// Lets go of the buffer of a table whose shape has no keys any more.
    pub(super) fn release_slots(self) {
        assert!(self.slots().is_empty());
        if !self.has_inline_slots() {
            self.0.slots.set(self.0.tail());
            // SAFETY: any tail has room for no slots.
            unsafe { self.0.header().set_small(0) };
        }
    }

    /// Writes values to the slots from `first` up, for `reshape` to give them keys.
    pub(super) fn stage_slots(
        self,
        heap: &mut Heap,
        first: usize,
        values: &[Value],
    ) -> Result<(), OutOfMemory> {
        self.reserve_slots(heap, first + values.len())?;
        // SAFETY: the room was just reserved.
        unsafe {
            self.0
                .slots
                .get()
                .add(first)
                .cast::<Value>()
                .copy_from_nonoverlapping(values.as_ptr(), values.len())
        };
        Ok(())
    }

    /// The shape's slots must all have been written.
    pub(super) fn reshape(self, heap: &mut Heap, shape: Gc<Shape>) {
        self.0.shape.set(shape);
        heap.touch(self);
    }

    pub(super) fn trace_buffers(self, tracer: &mut Tracer) {
        let slots = (!self.has_inline_slots()).then(|| self.0.slots.get());
        for values in slots.into_iter().chain([self.0.array.get()]) {
            tracer.buffer(header_before(values));
        }
        tracer.optional(self.hash_part());
    }
}

#[inline(always)]
fn header_before<'a>(values: *mut Cell<Value>) -> &'a Header {
    // SAFETY: arrays, and slots outside the table, directly follow a header.
    unsafe { &*values.cast::<Header>().sub(1) }
}
