//! Conversions of single values.
//!
//! Each trait has a hidden method that works on the stack, so that numbers and text need no handle.
//! The types here define the visible method by the hidden one, and an embedder's types the reverse.

use std::borrow::Cow;

use super::stack::Stack;
use super::{AnyUserData, Coroutine, Error, Function, Lua, LuaString, Result, Table, Value};
use crate::lua::raw::{Item, Type};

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

impl Lua {
    /// Converts a value to another type by way of Lua, such as to or from a [`Value`].
    pub fn convert<T: FromLua>(&self, value: impl IntoLua) -> Result<T> {
        let stack = self.stack()?;
        T::read(&stack, stack.push(value)?)
    }
}

impl Stack<'_> {
    /// Gives the value's index.
    #[inline]
    pub(super) fn push(&self, value: impl IntoLua) -> Result<usize> {
        let index = self.top();
        value.push_onto(self)?;
        Ok(index)
    }

    /// The value at an index, if it needs no handle.
    #[inline]
    pub(super) fn plain_value(&self, index: usize) -> Option<Value> {
        self.with(|context| match context.item(index) {
            Item::Nil => Some(Value::Nil),
            Item::Boolean(truth) => Some(Value::Boolean(truth)),
            Item::Integer(integer) => Some(Value::Integer(integer)),
            Item::Float(float) => Some(Value::Number(float)),
            _ => None,
        })
    }

    #[cold]
    fn not_an_integer(&self, index: usize) -> Error {
        match self.with(|context| context.to_number(index)) {
            Some(_) => Error::conversion("number has no integer representation"),
            None => self.wrong_type(index, "number"),
        }
    }

    /// A copy of a string, or a number's text.
    #[inline]
    fn text(&self, index: usize) -> Result<Vec<u8>> {
        let text = self.with(|context| context.to_string(index).map(Cow::into_owned));
        text.ok_or_else(|| self.wrong_type(index, "string"))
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
            stack.push_plain(|context| context.push_integer(integer))
        });
        from_lua!(for $type, |stack, index| {
            let integer = stack.with(|context| context.to_integer(index));
            let integer = integer.ok_or_else(|| stack.not_an_integer(index))?;
            integer.try_into().map_err(|_| out_of_range(integer, stringify!($type)))
        });
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

into_lua!(for f64, |value, stack| stack.push_plain(|context| context.push_number(value)));
from_lua!(for f64, |stack, index| {
    stack.with(|context| context.to_number(index)).ok_or_else(|| stack.wrong_type(index, "number"))
});
into_lua!(for f32, |value, stack| f64::from(value).push_onto(stack));
from_lua!(for f32, |stack, index| Ok(f64::read(stack, index)? as f32));

into_lua!(for bool, |value, stack| stack.push_plain(|context| context.push_boolean(value)));
from_lua!(for bool, |stack, index| Ok(stack.with(|context| context.to_boolean(index))));

into_lua!(for &str, |text, stack| stack.push_bytes(text.as_bytes()));
into_lua!(for &String, |text, stack| stack.push_bytes(text.as_bytes()));
into_lua!(for String, |text, stack| stack.push_bytes(text.as_bytes()));
into_lua!(for Cow<'_, str>, |text, stack| stack.push_bytes(text.as_bytes()));
from_lua!(for String, |stack, index| String::from_utf8(stack.text(index)?).map_err(|_| not_utf8()));
from_lua!(for LuaString, |stack, index| match stack.type_of(index) {
    Type::String => Ok(LuaString(stack.hold(index))),
    _ => LuaString::new(stack.lua, &stack.text(index)?),
});

impl LuaString {
    pub(super) fn new(lua: &Lua, bytes: &[u8]) -> Result<LuaString> {
        let stack = lua.stack()?;
        stack.push_bytes(bytes)?;
        Ok(LuaString(stack.hold(stack.base)))
    }
}

pub(super) fn not_utf8() -> Error {
    Error::conversion("string is not UTF-8")
}

into_lua!([T: IntoLua] for Option<T>, |option, stack| match option {
    Some(value) => value.push_onto(stack),
    None => stack.push_plain(|context| context.push_nil()),
});
from_lua!([T: FromLua] for Option<T>, |stack, index| {
    (!stack.is_nil(index)).then(|| T::read(stack, index)).transpose()
});

macro_rules! handles {
    ($($handle:ident $($type:ident)?,)*) => {$(
        into_lua!(for $handle, |value, stack| stack.push_handle(&value.0));
        into_lua!(for &$handle, |value, stack| stack.push_handle(&value.0));
        $(from_lua!(for $handle, |stack, index| Ok($handle(stack.hold(stack.expect(index, Type::$type)?))));)?
    )*};
}

handles!(Table Table, Function Function, Coroutine Thread, AnyUserData Userdata, LuaString,);

impl FromLua for Value {
    fn from_lua(value: Value, _: &Lua) -> Result<Value> {
        Ok(value)
    }

    fn read(stack: &Stack, index: usize) -> Result<Value> {
        Ok(stack.plain_value(index).unwrap_or_else(|| match stack.type_of(index) {
            Type::String => Value::String(LuaString(stack.hold(index))),
            Type::Table => Value::Table(Table(stack.hold(index))),
            Type::Function => Value::Function(Function(stack.hold(index))),
            Type::Thread => Value::Coroutine(Coroutine(stack.hold(index))),
            _ => Value::UserData(AnyUserData(stack.hold(index))),
        }))
    }
}

impl IntoLua for Value {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(self)
    }

    fn push_onto(self, stack: &Stack) -> Result<()> {
        (&self).push_onto(stack)
    }
}

impl IntoLua for &Value {
    fn into_lua(self, _: &Lua) -> Result<Value> {
        Ok(self.clone())
    }

    fn push_onto(self, stack: &Stack) -> Result<()> {
        match self {
            Value::Nil => stack.push_plain(|context| context.push_nil()),
            Value::Boolean(truth) => truth.push_onto(stack),
            Value::Integer(integer) => integer.push_onto(stack),
            Value::Number(float) => float.push_onto(stack),
            Value::String(LuaString(handle))
            | Value::Table(Table(handle))
            | Value::Function(Function(handle))
            | Value::Coroutine(Coroutine(handle))
            | Value::UserData(AnyUserData(handle)) => stack.push_handle(handle),
        }
    }
}
