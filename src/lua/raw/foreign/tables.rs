//! Tables, metatables and user values, without metamethods.

use std::ffi::c_int;

use super::{Index, Leave, Name, State};
use crate::heap::{Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators;
use crate::lua::lang::state::Type;
use crate::lua::library::debug::zero_based;
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;

/// Tables. A function that pushes a value gives its type.
impl State {
    #[inline(always)]
    fn table(self, index: Index) -> Table {
        Table::of(self.at(index)).expect("C code has passed a value that is no table where one is needed")
    }

    #[inline(always)]
    pub(super) fn push_found(self, value: Value) -> Type {
        self.push(value);
        Type::of(value.tag())
    }

    /// `lua_createtable`.
    #[inline]
    pub fn new_table(self, items: c_int) -> Result<(), Leave> {
        let table = Table::new(self.vm());
        if items > 0 {
            self.or_raise(table.grow_array(&mut self.vm().heap, items as usize))?;
        }
        self.push_new(table)
    }

    /// `lua_rawget`.
    #[inline]
    pub fn raw_get(self, table: Index) -> Type {
        let value = self.table(table).find(&self.vm().language.tables, self.at(-1));
        self.put(-1, value);
        Type::of(value.tag())
    }

    /// `lua_rawgeti`.
    #[inline(always)]
    pub fn raw_get_item(self, table: Index, position: i64) -> Type {
        self.push_found(self.table(table).item(position))
    }

    /// `lua_rawset`.
    #[inline]
    pub fn raw_set(self, table: Index) -> Result<(), Leave> {
        self.or_raise(self.table(table).set(self.vm(), self.at(-2), self.at(-1)))?;
        self.drop_values(2);
        Ok(())
    }

    /// `lua_rawseti`.
    #[inline(always)]
    pub fn raw_set_item(self, table: Index, position: i64) -> Result<(), Leave> {
        let table = self.table(table);
        self.or_raise(table.set_item(&mut self.vm().heap, position, self.take()))
    }

    /// `lua_rawlen`.
    #[inline]
    pub fn raw_length(self, index: Index) -> u64 {
        let value = self.at(index);
        if let Some(table) = Table::of(value) {
            return table.length() as u64;
        }
        if let Some(userdata) = value.get::<Userdata>() {
            // A file gets its block when it is first asked for.
            self.to_userdata(index);
            return userdata.block.get().size as u64;
        }
        value.get::<Str>().map_or(0, |string| string.bytes().len() as u64)
    }

    /// `lua_rawequal`.
    #[inline]
    pub fn raw_equal(self, a: Index, b: Index) -> bool {
        self.value(a).zip(self.value(b)).is_some_and(|(a, b)| operators::raw_equal(a, b))
    }

    /// `lua_next`.
    #[inline]
    pub fn next(self, table: Index) -> Result<bool, Leave> {
        let table = self.table(table);
        let key = self.take();
        let position =
            table.position_after(key).ok_or_else(|| self.raise(Error::runtime("invalid key to 'next'")))?;
        let vm = self.vm();
        let Some((key, value)) = table.next(&vm.heap, &mut vm.language.traversals, key, position) else {
            return Ok(false);
        };
        self.push(key);
        self.push(value);
        Ok(true)
    }

    /// `lua_getmetatable`.
    #[inline]
    pub fn get_metatable(self, index: Index) -> bool {
        let metatable = self.vm().language.metatable(self.at(index));
        metatable.map(|metatable| self.push(metatable)).is_some()
    }

    /// Whether the value's metatable is the one that the registry has under a name.
    #[inline]
    pub fn has_registered_metatable(self, index: Index, name: Name) -> bool {
        let Some(metatable) = self.vm().language.metatable(self.at(index)) else { return false };
        self.string_of(name)
            .is_ok_and(|key| self.field_of(self.vm().language.registry, key) == metatable.into())
    }

    /// `lua_setmetatable`.
    #[inline]
    pub fn set_metatable(self, index: Index) {
        let value = self.at(index);
        operators::set_metatable(self.vm(), value, Table::of(self.take()));
    }

    /// `lua_getiuservalue`, or `None` for `LUA_TNONE`.
    #[inline]
    pub fn get_user_value(self, index: Index, number: c_int) -> Option<Type> {
        let userdata = self.at(index).get::<Userdata>();
        let value =
            userdata.and_then(|userdata| Some(userdata.user_values.get(zero_based(number.into()))?.get()));
        self.push(value.unwrap_or_default());
        value.map(|value| Type::of(value.tag()))
    }

    /// `lua_setiuservalue`.
    #[inline]
    pub fn set_user_value(self, index: Index, number: c_int) -> bool {
        let userdata = self.at(index).get::<Userdata>();
        let value = self.take();
        userdata.is_some_and(|userdata| {
            self.vm().heap.barrier(userdata, value);
            userdata.user_values.get(zero_based(number.into())).map(|place| place.set(value)).is_some()
        })
    }
}
