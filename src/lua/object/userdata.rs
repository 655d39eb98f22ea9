//! Full userdata: a Rust value with a metatable, dropped when it is collected.

use std::any::Any;
use std::cell::Cell;
use std::mem::offset_of;

use super::numbers::View;
use super::table::Table;
use super::table::layout::METATABLES;
use crate::heap::{Gc, Kind, Object, Tag, Tracer, Value};
use crate::lua::object::USERDATA;
use crate::vm::{Address, Field};

/// Call `Heap::touch` after changing its user values.
pub struct Userdata {
    /// Set through `operators::set_metatable`.
    pub metatable: Cell<Option<Table>>,
    pub user_values: Box<[Cell<Value>]>,
    pub payload: Box<dyn Any + Send>,
    /// What the host says that the payload holds.
    pub outside_bytes: usize,
    pub numbers: View,
    pub block: Cell<Block>,
}

/// The memory that C code sees as the userdata. Its address is 0 if there is none.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(unix), allow(dead_code))]
pub struct Block {
    pub address: usize,
    pub size: usize,
}

impl Userdata {
    /// Null for none.
    pub const METATABLE: Field<Address> = Field::of_object(offset_of!(Userdata, metatable), METATABLES);

    pub fn new(payload: impl Any + Send, user_values: usize) -> Userdata {
        Userdata {
            metatable: None.into(),
            user_values: vec![Cell::new(Value::NIL); user_values].into(),
            payload: Box::new(payload),
            outside_bytes: 0,
            numbers: View::default(),
            block: Cell::default(),
        }
    }
}

impl Object for Userdata {
    const KIND: Kind = Kind::of_language(1);
    const TAG: Tag = USERDATA;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        tracer.optional(this.metatable.get());
        this.user_values.iter().for_each(|value| tracer.value(value.get()));
    }

    fn outside_bytes(&self) -> usize {
        self.outside_bytes
    }
}
