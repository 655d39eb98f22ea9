//! The host's own objects, as Lua values.

use std::any::Any;

use super::{Contained, Context};
use crate::heap::OutOfMemory;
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
        let metatable = Table::of(*self.state().references.get(metatable));
        let userdata = Userdata { outside_bytes, ..Userdata::new(Contained::new(value), 0) };
        let userdata = self.0.heap.allocate(userdata).into();
        operators::set_metatable(self.0, userdata, metatable);
        self.push_new(userdata)
    }

    /// `luaL_testudata`: the value of a userdata that was made from a `T`. `[-0, +0]`
    #[inline]
    pub fn to_userdata<T: Any>(&self, index: usize) -> Option<&T> {
        let userdata = self.borrow(self.at(index).get::<Userdata>()?);
        userdata.payload.downcast_ref().map(Contained::get)
    }
}
