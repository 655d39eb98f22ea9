//! A string under construction, whose size a guest controls.

use std::cell::RefCell;

use super::arguments::Arguments;
use super::new_string;
use crate::base::bytes::append_bytes;
use crate::heap::{Kind, Object, OutOfMemory, Str, Value};
use crate::lua::dialect::Dialect;
use crate::lua::lang::{HelperContext, NativeResult, Vm, operators};

/// A larger allocation is not worth keeping for the next string.
const MAX_REUSED_BYTES: usize = 1 << 20;
/// What even a short buffer may grow by, while parked, before the heap learns of it.
const MAX_UNCOUNTED_BYTES: usize = 4 << 10;
/// Enough for any number in any format.
pub const MAX_NUMBER_BYTES: usize = 512;

/// Whoever writes to the bytes directly calls [`Buffer::reserve`] first.
pub struct Buffer(pub Vec<u8>, usize, Dialect);

/// A buffer's bytes while its function waits for guest code.
pub struct Parked {
    bytes: RefCell<Vec<u8>>,
    /// The heap measures an object when it is new. Past this length the bytes move to a new one.
    room: usize,
}

impl Object for Parked {
    const KIND: Kind = Kind::of_language(14);

    fn outside_bytes(&self) -> usize {
        self.bytes.borrow().len()
    }
}

impl Buffer {
    /// An empty buffer, in the memory of the last one.
    #[inline]
    pub fn new(cx: &mut HelperContext) -> Buffer {
        let (_, lua) = cx.parts_mut();
        let mut bytes = std::mem::take(&mut lua.buffer);
        bytes.clear();
        Buffer::of(cx, bytes)
    }

    /// A buffer that goes on from these bytes.
    #[inline]
    pub fn of(cx: &HelperContext, bytes: Vec<u8>) -> Buffer {
        Buffer(bytes, cx.heap().limit().min(Str::MAX_LENGTH), cx.language().dialect)
    }

    /// The length of the longest string that the engine could hold.
    #[inline]
    pub fn max_length(&self) -> usize {
        self.1
    }

    #[inline]
    pub fn reserve(&mut self, more: usize) -> Result<(), OutOfMemory> {
        let room = self.0.capacity().min(self.max_length()).saturating_sub(self.0.len());
        if more <= room { Ok(()) } else { self.grow(more) }
    }

    #[cold]
    fn grow(&mut self, more: usize) -> Result<(), OutOfMemory> {
        if self.0.len().saturating_add(more) > self.max_length() {
            return Err(OutOfMemory);
        }
        self.0.try_reserve(more).map_err(|_| OutOfMemory)
    }

    #[inline]
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        self.reserve(bytes.len())?;
        append_bytes(&mut self.0, bytes);
        Ok(())
    }

    pub fn append_all(&mut self, parts: &[&[u8]]) -> Result<(), OutOfMemory> {
        parts.iter().try_for_each(|part| self.append(part))
    }

    /// Appends a string or a number, and says whether the value is one.
    #[inline]
    pub fn append_text(&mut self, value: Value) -> Result<bool, OutOfMemory> {
        match value.get::<Str>() {
            Some(string) => self.append(string.bytes()).map(|()| true),
            None => {
                self.reserve(MAX_NUMBER_BYTES).map(|()| operators::write_text(&mut self.0, value, self.2))
            }
        }
    }

    /// Leaves the memory to the next buffer.
    #[inline]
    pub fn release(&mut self, cx: &mut HelperContext) {
        if self.0.capacity() <= MAX_REUSED_BYTES {
            let (_, lua) = cx.parts_mut();
            lua.buffer = std::mem::take(&mut self.0);
        }
    }

    #[inline(always)]
    pub fn finish(&mut self, cx: &mut HelperContext) -> Result<Value, OutOfMemory> {
        let string = new_string(cx, &self.0);
        self.release(cx);
        string
    }

    /// Returns the string.
    #[inline]
    pub fn give(mut self, vm: &mut Vm) -> NativeResult {
        let string = self.finish(vm)?;
        vm.give(string)
    }

    /// Keeps the bytes in a slot of the frame.
    #[inline(always)]
    pub fn park(self, vm: &mut Vm, slot: usize) {
        match vm.argument(slot).get::<Parked>() {
            Some(parked) if self.0.len() <= parked.room => *parked.bytes.borrow_mut() = self.0,
            _ => {
                let room = self.0.len() + self.0.len() / 8 + MAX_UNCOUNTED_BYTES;
                let parked = vm.heap.allocate(Parked { bytes: self.0.into(), room });
                vm.keep(slot, parked);
            }
        }
    }

    /// The buffer that was parked in a slot, or else a new one.
    #[inline(always)]
    pub fn unpark(vm: &mut Vm, slot: usize) -> Buffer {
        match vm.argument(slot).get::<Parked>() {
            Some(parked) => Buffer::of(vm, parked.bytes.take()),
            None => Buffer::new(vm),
        }
    }
}
