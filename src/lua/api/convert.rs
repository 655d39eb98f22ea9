//! Conversions of single values.
//!
//! Each trait has a hidden method that works on the stack, so that numbers and text need no handle.
//! The types here define the visible method by the hidden one, and an embedder's types the reverse.

use std::borrow::Cow;

use super::stack::Stack;
use super::{AnyUserData, Coroutine, Error, Function, Lua, LuaString, Result, Table, Value};
use crate::heap::{self, Str};
use crate::lua::lang::error::type_name;
use crate::lua::lang::operators::{as_exact_int, as_float, write_text};
use crate::lua::lang::state::Type;

/// A type that becomes a Lua value.
pub trait IntoLua: Sized {
    /// Converts it.
    fn into_lua(self, lua: &Lua) -> Result<Value>;

    #[doc(hidden)]
    fn push_onto(self, stack: &Stack) -> Result<()> {
        self.into_lua(stack.lua)?.push_onto(stack)
    }
}

/// A type that is made from a Lua value.
///
/// As in Lua's own library, a string that spells a number is taken for one, a number for its text, and
/// anything but nil and `false` for `true`. No conversion rounds an integer, or wraps it.
///
/// ```
/// use trufa::{FromLua, Lua, Result, Table, Value};
///
/// struct Point { x: f64, y: f64 }
///
/// impl FromLua for Point {
///     fn from_lua(value: Value, lua: &Lua) -> Result<Point> {
///         let table: Table = lua.convert(value)?;
///         Ok(Point { x: table.get("x")?, y: table.get("y")? })
///     }
/// }
///
/// let Point { x, y } = Lua::new().load("{x = 3, y = 4}").eval()?;
/// assert_eq!(x.hypot(y), 5.0);
/// # Ok::<(), trufa::Error>(())
/// ```
pub trait FromLua: Sized {
    /// Converts it.
    fn from_lua(value: Value, lua: &Lua) -> Result<Self>;

    #[doc(hidden)]
    fn read(stack: &Stack, index: usize) -> Result<Self> {
        Self::from_lua(Value::read(stack, index)?, stack.lua)
    }
}

/// Implements [`IntoLua`] by its hidden method.
macro_rules! into_lua {
    ($([$($generics:tt)*])? for $type:ty, |$value:ident, $stack:ident| $body:expr) => {
        impl<$($($generics)*)?> IntoLua for $type {
            fn into_lua(self, lua: &Lua) -> Result<Value> {
                lua.convert(self)
            }

            #[inline]
            fn push_onto(self, $stack: &Stack) -> Result<()> {
                let $value = self;
                $body
            }
        }
    };
}

/// Implements [`FromLua`] by its hidden method.
macro_rules! from_lua {
    ($([$($generics:tt)*])? for $type:ty, |$stack:ident, $index:ident| $body:expr) => {
        impl<$($($generics)*)?> FromLua for $type {
            fn from_lua(value: Value, lua: &Lua) -> Result<Self> {
                lua.convert(value)
            }

            #[inline]
            fn read($stack: &Stack, $index: usize) -> Result<Self> {
                $body
            }
        }
    };
}

pub(super) use {from_lua, into_lua};

impl Stack<'_> {
    #[inline]
    fn push_plain(&self, value: heap::Value) -> Result<()> {
        self.with(|context| context.push(value));
        Ok(())
    }

    #[inline]
    pub(super) fn push_bytes(&self, bytes: &[u8]) -> Result<()> {
        Ok(self.with(|context| context.push_string(bytes))?)
    }

    #[cold]
    pub(super) fn wrong_type(&self, index: usize, expected: &str) -> Error {
        let found = self.with(|context| type_name(&context.0.language, context.at(index)));
        Error::conversion(format_args!("{expected} expected, got {}", String::from_utf8_lossy(found)))
    }

    #[inline]
    pub(super) fn expect(&self, index: usize, expected: Type) -> Result<usize> {
        let is_right = Type::of(self.at(index).tag()) == expected;
        if is_right { Ok(index) } else { Err(self.wrong_type(index, expected.name())) }
    }

    #[inline]
    fn number(&self, index: usize) -> Result<heap::Value> {
        self.with(|context| context.number_at(index)).ok_or_else(|| self.wrong_type(index, "number"))
    }

    #[inline(never)]
    fn coerce_to_integer(&self, index: usize) -> Result<i64> {
        as_exact_int(self.number(index)?)
            .ok_or_else(|| Error::conversion("number has no integer representation"))
    }

    /// The bytes of a string or a number, until the next operation on the stack.
    #[inline]
    fn text(&self, index: usize) -> Result<Cow<'_, [u8]>> {
        let (value, mut text) = (self.at(index), Vec::new());
        match value.get::<Str>() {
            Some(string) => Ok(string.bytes().into()),
            None if write_text(&mut text, value) => Ok(text.into()),
            None => Err(self.wrong_type(index, "string")),
        }
    }
}

#[cold]
fn out_of_range(number: impl std::fmt::Display, kind: &str) -> Error {
    Error::conversion(format_args!("{number} is out of range for {kind}"))
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        into_lua!(for $type, |value, stack| {
            let integer = i64::try_from(value).map_err(|_| out_of_range(value, "a Lua integer"))?;
            stack.push_plain(heap::Value::int(integer))
        });
        from_lua!(for $type, |stack, index| {
            let integer = stack.at(index).as_int().map_or_else(|| stack.coerce_to_integer(index), Ok)?;
            integer.try_into().map_err(|_| out_of_range(integer, stringify!($type)))
        });
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

into_lua!(for f64, |value, stack| stack.push_plain(heap::Value::float(value)));
from_lua!(for f64, |stack, index| as_float(stack.number(index)?).ok_or_else(|| stack.wrong_type(index, "number")));
into_lua!(for f32, |value, stack| f64::from(value).push_onto(stack));
from_lua!(for f32, |stack, index| Ok(f64::read(stack, index)? as f32));

into_lua!(for bool, |value, stack| stack.push_plain(heap::Value::bool(value)));
from_lua!(for bool, |stack, index| Ok(stack.at(index).is_truthy()));

into_lua!(for &str, |text, stack| stack.push_bytes(text.as_bytes()));
into_lua!(for &String, |text, stack| stack.push_bytes(text.as_bytes()));
into_lua!(for String, |text, stack| stack.push_bytes(text.as_bytes()));
into_lua!(for Cow<'_, str>, |text, stack| stack.push_bytes(text.as_bytes()));
from_lua!(for String, |stack, index| String::from_utf8(stack.text(index)?.into_owned()).map_err(|_| not_utf8()));
from_lua!(for LuaString, |stack, index| match stack.text(index)? {
    Cow::Borrowed(_) => Ok(LuaString(stack.hold(index))),
    Cow::Owned(digits) => stack.lua.create_string(digits),
});

pub(super) fn not_utf8() -> Error {
    Error::conversion("string is not UTF-8")
}

into_lua!([T: IntoLua] for Option<T>, |option, stack| match option {
    Some(value) => value.push_onto(stack),
    None => stack.push_plain(heap::Value::NIL),
});
from_lua!([T: FromLua] for Option<T>, |stack, index| {
    (!stack.at(index).is_nil()).then(|| T::read(stack, index)).transpose()
});

macro_rules! handles {
    ($($handle:ident $($type:ident)?,)*) => {$(
        into_lua!(for $handle, |value, stack| stack.push_handle(&value.0));
        into_lua!(for &$handle, |value, stack| stack.push_handle(&value.0));
        $(from_lua!(for $handle, |stack, index| Ok($handle(stack.hold(stack.expect(index, Type::$type)?))));)?
    )*};
}

handles!(Table Table, Function Function, Coroutine Thread, AnyUserData Userdata, LuaString,);
