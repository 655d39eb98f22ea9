//! Reading the values on the stack, and pushing simple ones.

use std::borrow::Cow;

use super::{Context, CoroutineStatus, Type};
use crate::heap::{OutOfMemory, Str, Tag, Value};
use crate::lua::lang::{error, operators};
use crate::lua::library::{self, Coroutine};
use crate::lua::object::TABLE;

/// A value on the stack, as [`Context::item`] shows it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Item<'a> {
    /// `nil`.
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// A float.
    Float(f64),
    /// A string's bytes.
    String(&'a [u8]),
    /// A table.
    Table,
    /// A function, of Lua or of the host.
    Function,
    /// A coroutine.
    Thread,
    /// A full or a light userdata.
    Userdata,
}

/// Reading. None of these changes the stack, and so each is `[-0, +0]`.
impl Context<'_> {
    /// `lua_type`.
    #[inline]
    pub fn type_of(&self, index: usize) -> Type {
        Type::of(self.at(index).tag())
    }

    /// `lua_isnil`.
    #[inline]
    pub fn is_nil(&self, index: usize) -> bool {
        self.at(index).is_nil()
    }

    /// What `luaL_typeerror` calls a value: its metatable's `__name`, or else its type.
    pub fn type_name(&self, index: usize) -> &[u8] {
        error::type_name(&self.0.language, self.at(index))
    }

    /// `lua_type` and the `lua_to*` for that type in one step. It converts nothing.
    #[inline]
    pub fn item(&self, index: usize) -> Item<'_> {
        let value = self.at(index);
        match value.tag() {
            Tag::NIL => Item::Nil,
            Tag::FALSE | Tag::TRUE => Item::Boolean(value.is_truthy()),
            Tag::INT => Item::Integer(value.bits() as i64),
            Tag::FLOAT => Item::Float(f64::from_bits(value.bits())),
            Tag::FUNCTION => Item::Function,
            Tag::COROUTINE => Item::Thread,
            TABLE => Item::Table,
            _ => value.get::<Str>().map_or(Item::Userdata, |string| Item::String(string.bytes())),
        }
    }

    /// `lua_toboolean`: whether it is neither nil nor `false`.
    #[inline]
    pub fn to_boolean(&self, index: usize) -> bool {
        self.at(index).is_truthy()
    }

    /// `lua_tointegerx`: an integer, a float that equals one, or a string that spells either.
    #[inline]
    pub fn to_integer(&self, index: usize) -> Option<i64> {
        let value = self.at(index);
        value.as_int().or_else(|| self.coerce_to_integer(value))
    }

    #[inline(never)]
    fn coerce_to_integer(&self, value: Value) -> Option<i64> {
        operators::as_exact_int(operators::to_number(self.0, value)?)
    }

    /// `lua_tonumberx`: a number, or a string that spells one.
    #[inline]
    pub fn to_number(&self, index: usize) -> Option<f64> {
        operators::as_float(operators::to_number(self.0, self.at(index))?)
    }

    /// `lua_tolstring`: a string's own bytes, or a number's text. A number stays one on the stack.
    ///
    /// The bytes cannot be kept past anything that might collect them:
    ///
    /// ```compile_fail,E0502
    /// fn keep(context: &mut trufa::lua::raw::Context) {
    ///     let bytes = context.to_string(0);
    ///     context.pop(1);
    ///     assert!(bytes.is_some());
    /// }
    /// ```
    #[inline]
    pub fn to_string(&self, index: usize) -> Option<Cow<'_, [u8]>> {
        let value = self.at(index);
        if let Some(string) = value.get::<Str>() {
            return Some(string.bytes().into());
        }
        let mut digits = Vec::new();
        let is_number = operators::write_text(&mut digits, value, self.0.language.dialect);
        is_number.then_some(digits.into())
    }

    /// `luaL_tolstring`, without calling `__tostring`: any value's text, such as `table: 0x5581e0a0`.
    pub fn describe(&mut self, index: usize) -> Result<Vec<u8>, OutOfMemory> {
        let value = self.at(index);
        Ok(library::to_text(self.0, value)?.bytes().to_vec())
    }

    /// `lua_topointer`: for a table, function, thread or userdata, a number that no other has while it lives.
    pub fn to_pointer(&self, index: usize) -> usize {
        self.at(index).bits() as usize
    }

    /// `lua_status`, told as `coroutine.status` tells it. The value must be a thread.
    pub fn status(&self, thread: usize) -> CoroutineStatus {
        let coroutine: Coroutine = self.at(thread).get().expect("the value is a thread");
        coroutine.status()
    }
}

/// Pushing. After [`OutOfMemory`] the value may or may not be there: go back to a known top.
impl Context<'_> {
    /// `lua_pushnil`. `[-0, +1]`
    #[inline]
    pub fn push_nil(&mut self) {
        self.push(Value::NIL);
    }

    /// `lua_pushboolean`. `[-0, +1]`
    #[inline]
    pub fn push_boolean(&mut self, value: bool) {
        self.push(Value::bool(value));
    }

    /// `lua_pushinteger`. `[-0, +1]`
    #[inline]
    pub fn push_integer(&mut self, value: i64) {
        self.push(Value::int(value));
    }

    /// `lua_pushnumber`: pushes a float. `[-0, +1]`
    #[inline]
    pub fn push_number(&mut self, value: f64) {
        self.push(Value::float(value));
    }

    /// `lua_pushlstring`. `[-0, +1]`
    pub fn push_string(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        let string = self.0.within_limit(|vm| library::new_string(vm, bytes))?;
        self.push_new(string)
    }

    /// `lua_newthread`: pushes a coroutine that will call the value at an index. `[-0, +1]`
    ///
    /// [`Builtin::Resume`](super::Builtin::Resume) resumes it.
    pub fn new_thread(&mut self, function: usize) -> Result<(), OutOfMemory> {
        let coroutine = self.0.new_coroutine(self.at(function));
        self.push_new(coroutine)
    }
}
