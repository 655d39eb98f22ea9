//! A run of values of a fixed length, from which a language makes its arrays and objects.
//!
//! # Soundness
//!
//! Only [`Heap::array`] and `Machine::new_array` make one, as its field is private. Both initialize as many
//! values as they write into the header's count, which no safe function changes afterwards.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::{Gc, Heap, Kind, Object, OutOfMemory, Tracer, Value};

/// Values follow it, and its header counts them. Machines reach them through
/// [`Machine::new_array`](crate::node::Machine::new_array) and its neighbours.
pub struct ValueArray(());

impl Object for ValueArray {
    const KIND: Kind = Kind::VALUE_ARRAY;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        let piece = tracer.piece(this, this.items().len());
        tracer.values(&this.items()[piece]);
    }
}

impl Gc<ValueArray> {
    /// Its values, for as long as the caller likes: that must end before it can die. Call
    /// [`Heap::barrier`] after a store.
    #[inline(always)]
    pub fn items<'a>(self) -> &'a [Cell<Value>] {
        // SAFETY: an array is made with as many initialized values as its header counts.
        unsafe { std::slice::from_raw_parts(self.tail(), self.header().count() as usize) }
    }
}

impl Heap {
    /// An array of this length that starts with these values. The rest is nil.
    pub fn array(
        &mut self,
        length: usize,
        first: impl IntoIterator<Item = Value>,
    ) -> Result<Gc<ValueArray>, OutOfMemory> {
        let count = u32::try_from(length).map_err(|_| OutOfMemory)?;
        let array = self
            .allocate_with_tail(ValueArray(()), length.checked_mul(size_of::<Value>()).ok_or(OutOfMemory)?)?;
        // SAFETY: the array has room for that many values, and zeros are nils.
        unsafe {
            array.tail::<Value>().write_bytes(0, length);
            array.header().set_count(count);
        }
        array.items().iter().zip(first).for_each(|(item, value)| item.set(value));
        Ok(array)
    }
}
