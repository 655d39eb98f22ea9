//! Any Lua value.

use super::stack::Stack;
use super::{AnyUserData, Coroutine, FromLua, Function, IntoLua, Lua, LuaString, Result, Table};
use crate::heap::{self, Str, Tag};
use crate::lua::lang::state::TABLE;

/// A Lua value. `==` is identity, except that strings compare by their bytes.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// `nil`.
    #[default]
    Nil,
    /// `true` or `false`.
    Boolean(bool),
    /// An integer.
    Integer(i64),
    /// A float.
    Number(f64),
    /// A string of bytes.
    String(LuaString),
    /// A table.
    Table(Table),
    /// A function, of Lua or of the host.
    Function(Function),
    /// A coroutine.
    Coroutine(Coroutine),
    /// A userdata.
    UserData(AnyUserData),
}

impl Value {
    /// What Lua's `type` gives.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Nil => "nil",
            Value::Boolean(_) => "boolean",
            Value::Integer(_) | Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Table(_) => "table",
            Value::Function(_) => "function",
            Value::Coroutine(_) => "thread",
            Value::UserData(_) => "userdata",
        }
    }

    /// Whether it is nil.
    pub fn is_nil(&self) -> bool {
        matches!(self, Value::Nil)
    }
}

impl FromLua for Value {
    fn from_lua(value: Value, _: &Lua) -> Result<Value> {
        Ok(value)
    }

    fn read(stack: &Stack, index: usize) -> Result<Value> {
        let value = stack.at(index);
        Ok(match value.tag() {
            Tag::NIL => Value::Nil,
            Tag::FALSE | Tag::TRUE => Value::Boolean(value.is_truthy()),
            Tag::INT => Value::Integer(value.bits() as i64),
            Tag::FLOAT => Value::Number(f64::from_bits(value.bits())),
            Tag::FUNCTION => Value::Function(Function(stack.hold(index))),
            Tag::COROUTINE => Value::Coroutine(Coroutine(stack.hold(index))),
            TABLE => Value::Table(Table(stack.hold(index))),
            _ if value.get::<Str>().is_some() => Value::String(LuaString(stack.hold(index))),
            _ => Value::UserData(AnyUserData(stack.hold(index))),
        })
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
        let plain = match *self {
            Value::Nil => heap::Value::NIL,
            Value::Boolean(truth) => heap::Value::bool(truth),
            Value::Integer(integer) => heap::Value::int(integer),
            Value::Number(float) => heap::Value::float(float),
            Value::String(LuaString(ref handle))
            | Value::Table(Table(ref handle))
            | Value::Function(Function(ref handle))
            | Value::Coroutine(Coroutine(ref handle))
            | Value::UserData(AnyUserData(ref handle)) => return stack.push_handle(handle),
        };
        stack.with(|context| context.push(plain));
        Ok(())
    }
}
