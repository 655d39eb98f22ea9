//! The host's own objects, as Lua values.

use std::any::Any;
use std::cell::Cell;

use super::{Contained, Context};
use crate::heap::{Gc, OutOfMemory, Value};
use crate::lua::lang::operators;
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;

const MAX_OUTSIDE_BYTES: usize = usize::MAX >> if usize::BITS > 32 { 24 } else { 2 };

impl Context<'_> {
    /// `lua_newuserdatauv` and `luaL_setmetatable`: pushes a userdata that owns a value. `metatable` is
    /// a [reference](Context::new_ref) to a table, or to nil for none. `[-0, +1]`
    ///
    /// The value is dropped when the userdata is collected. A panic of its destructor is ignored.
    pub fn new_userdata<T: Any + Send>(&mut self, value: T, metatable: u32) -> Result<(), OutOfMemory> {
        self.new_sized_userdata(value, metatable, 0)
    }

    /// As [`Context::new_userdata`], for a value that holds this much memory elsewhere. That counts toward the next
    /// collection and the memory limit, until the userdata is collected. `[-0, +1]`
    pub fn new_sized_userdata<T: Any + Send>(
        &mut self,
        value: T,
        metatable: u32,
        outside_bytes: usize,
    ) -> Result<(), OutOfMemory> {
        // The heap adds these up, so a size that no real value has could overflow.
        if outside_bytes > MAX_OUTSIDE_BYTES {
            return Err(OutOfMemory);
        }
        let metatable = Table::of(self.state().references.get(metatable).value);
        let userdata = Userdata { outside_bytes, ..Userdata::new(Contained::new(value), 1) };
        let userdata = self.0.heap.allocate(userdata).into();
        operators::set_metatable(self.0, userdata, metatable);
        self.push_new(userdata)
    }

    /// `lua_getiuservalue`: pushes the one value that a userdata keeps for the host, at first nil. `[-0, +1]`
    pub fn get_user_value(&mut self, index: usize) {
        let userdata = self.userdata(index);
        self.push(userdata.user_values.first().map_or(Value::NIL, Cell::get));
    }

    /// `lua_setiuservalue`: pops that value. Says whether there was a place for it, which a file or a buffer
    /// lacks. `[-1, +0]`
    pub fn set_user_value(&mut self, index: usize) -> bool {
        let userdata = self.userdata(index);
        let value = self.at(self.first_of(1));
        self.pop(1);
        self.0.heap.touch(userdata);
        userdata.user_values.first().map(|place| place.set(value)).is_some()
    }

    fn userdata(&self, index: usize) -> Gc<Userdata> {
        self.at(index).get().expect("the value is a userdata")
    }

    /// `luaL_testudata`: the value of a userdata that was made from a `T`. `[-0, +0]`
    #[inline]
    pub fn to_userdata<T: Any>(&self, index: usize) -> Option<&T> {
        let userdata = self.borrow(self.at(index).get::<Userdata>()?);
        userdata.payload.downcast_ref().map(Contained::get)
    }
}
