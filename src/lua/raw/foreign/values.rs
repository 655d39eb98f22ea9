//! Reading the values on the stack, and pushing new ones.

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use super::{Index, Leave, Name, State};
use crate::heap::{Str, Tag, Value};
use crate::lua::lang::state::Type;
use crate::lua::lang::{error, operators};
use crate::lua::library::{self, Coroutine, text};
use crate::lua::object::userdata::{Block, Userdata};
use crate::lua::text::number::{self, Number};
use crate::lua::text::utf8;

/// As `malloc` gives.
const BLOCK_ALIGNMENT: usize = 16;

/// Reading. A zero follows the bytes of each string.
impl State {
    /// `lua_type`, or `None` for `LUA_TNONE`.
    #[inline(always)]
    pub fn type_of(self, index: Index) -> Option<Type> {
        self.value(index).map(|value| Type::of(value.tag()))
    }

    /// What messages call the value's type: its metatable's `__name`, if it has one.
    pub fn type_name<'a>(self, index: Index) -> &'a [u8] {
        error::type_name(&self.vm().language, self.at(index))
    }

    /// `lua_toboolean`.
    #[inline(always)]
    pub fn to_boolean(self, index: Index) -> bool {
        self.at(index).is_truthy()
    }

    /// The value, if it is an integer.
    #[inline(always)]
    pub fn as_integer(self, index: Index) -> Option<i64> {
        self.at(index).as_int()
    }

    /// The value, if it is a number.
    #[inline(always)]
    pub fn as_number(self, index: Index) -> Option<f64> {
        operators::as_float(self.at(index))
    }

    /// The value, if it is a string.
    #[inline(always)]
    pub fn as_string<'a>(self, index: Index) -> Option<&'a [u8]> {
        self.at(index).get::<Str>().map(|string| string.bytes())
    }

    /// `lua_tointegerx`.
    pub fn to_integer(self, index: Index) -> Option<i64> {
        operators::as_exact_int(operators::to_number(self.vm(), self.at(index))?)
    }

    /// `lua_tonumberx`.
    pub fn to_number(self, index: Index) -> Option<f64> {
        operators::as_float(operators::to_number(self.vm(), self.at(index))?)
    }

    /// `lua_tolstring`, which replaces a number by its text.
    pub fn to_string<'a>(self, index: Index) -> Result<Option<&'a [u8]>, Leave> {
        if self.type_of(index) == Some(Type::Number) {
            let text = self.or_raise(library::to_text(self.vm(), self.at(index)))?;
            self.put(index, text.into());
            self.poll_if_due()?;
        }
        Ok(self.as_string(index))
    }

    /// `lua_touserdata`. A value of a Rust host has no memory that C may use.
    #[inline(always)]
    pub fn to_userdata(self, index: Index) -> *mut c_void {
        let value = self.at(index);
        match value.get::<Userdata>() {
            Some(userdata) if userdata.block.get().address == 0 => self.expose_file(userdata),
            Some(userdata) => userdata.block.get().address as *mut c_void,
            None if value.tag() == Tag::LIGHT => value.bits() as *mut c_void,
            None => null_mut(),
        }
    }

    /// `lua_tothread`.
    pub fn to_thread(self, index: Index) -> Option<State> {
        let coroutine: Coroutine = self.at(index).get()?;
        Some(State::of(self.vm(), coroutine))
    }

    /// `lua_topointer`.
    pub fn to_pointer(self, index: Index) -> *const c_void {
        text::address_of(self.at(index)).unwrap_or(0) as *const c_void
    }
}

/// Pushing. What can give [`Leave`] may also collect garbage and run finalizers.
impl State {
    /// `lua_pushnil`.
    #[inline(always)]
    pub fn push_nil(self) {
        self.push(Value::NIL);
    }

    /// `lua_pushboolean`.
    #[inline(always)]
    pub fn push_boolean(self, value: bool) {
        self.push(Value::bool(value));
    }

    /// `lua_pushinteger`.
    #[inline(always)]
    pub fn push_integer(self, value: i64) {
        self.push(Value::int(value));
    }

    /// `lua_pushnumber`.
    #[inline(always)]
    pub fn push_number(self, value: f64) {
        self.push(Value::float(value));
    }

    /// `lua_pushlightuserdata`.
    #[inline(always)]
    pub fn push_pointer(self, pointer: *const c_void) {
        self.push(Value::plain(Tag::LIGHT, pointer as u64));
    }

    /// `lua_pushlstring`, which gives the engine's copy.
    #[inline(always)]
    pub fn push_string<'a>(self, bytes: &[u8]) -> Result<&'a [u8], Leave> {
        let string = self.or_raise(operators::string(self.vm(), bytes))?;
        self.push_new(string)?;
        Ok(string.bytes())
    }

    /// `lua_pushstring`, which gives the engine's copy.
    #[inline(always)]
    pub fn push_name<'a>(self, name: Name) -> Result<&'a [u8], Leave> {
        let string = self.or_raise(self.string_of(name))?;
        self.push_new(string)?;
        Ok(string.bytes())
    }

    /// Pushes a value's text, whatever its `__tostring`.
    pub fn push_text_of(self, index: Index) -> Result<(), Leave> {
        let text = self.or_raise(library::to_text(self.vm(), self.at(index)))?;
        self.push_new(text)
    }

    /// `lua_stringtonumber`, which says whether the text is a numeral.
    pub fn push_numeral(self, text: &[u8]) -> bool {
        match number::parse(text) {
            Some(Number::Int(int)) => self.push_integer(int),
            Some(Number::Float(float)) => self.push_number(float),
            None => return false,
        }
        true
    }

    /// `lua_pushthread`, which says whether it is the main one.
    pub fn push_thread(self) -> bool {
        self.push(self.coroutine());
        self.is_main()
    }

    /// `lua_newuserdatauv`.
    #[inline]
    pub fn new_userdata(self, size: usize, user_values: c_int) -> Result<*mut c_void, Leave> {
        // An object is aligned to half of that.
        let tail = size.saturating_add(BLOCK_ALIGNMENT / 2);
        let userdata = Userdata::new((), user_values.clamp(0, u16::MAX.into()) as usize);
        let userdata = self.or_raise(self.vm().heap.allocate_with_tail(userdata, tail))?;
        let address = userdata.tail::<u8>().expose_provenance().next_multiple_of(BLOCK_ALIGNMENT);
        userdata.block.set(Block { address, size });
        self.push_new(userdata)?;
        Ok(address as *mut c_void)
    }

    #[inline(always)]
    pub(super) fn push_new(self, object: impl Into<Value>) -> Result<(), Leave> {
        self.push(object);
        self.poll_if_due()
    }

    /// Appends what `%f` stands for in `lua_pushfstring`.
    pub fn write_number(out: &mut Vec<u8>, value: f64) {
        number::write_float(out, value, Default::default());
    }

    /// Likewise for `%U`.
    pub fn write_code_point(out: &mut Vec<u8>, code: u32) {
        utf8::encode(out, code);
    }
}
