//! Rust values in Lua.

use super::convert::{from_lua, into_lua};
use super::object::Object;
use super::stack::Stack;
use super::{
    AnyUserData, Error, FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, UserData,
    UserDataRef, UserDataRefMut, Value,
};

impl Lua {
    /// Moves a value into Lua. It is dropped when it is collected, or with the engine.
    pub fn create_userdata<T: UserData>(&self, value: T) -> Result<AnyUserData> {
        self.userdata_of(Some(value))
    }

    /// Without a value, it is for a loan.
    pub(super) fn userdata_of<T: UserData>(&self, value: Option<T>) -> Result<AnyUserData> {
        let outside_bytes = value.as_ref().map_or(0, UserData::outside_bytes);
        let object = Object::hosted(value);
        let stack = self.stack()?;
        let metatable = self.metatable_of::<T>()?;
        stack.with(|context| context.new_sized_userdata(object, metatable, outside_bytes))?;
        Ok(AnyUserData(stack.hold(stack.base)))
    }
}

into_lua!([T: UserData] for T, |value, stack| stack.lua.create_userdata(value)?.push_onto(stack));
from_lua!([T: UserData + Clone] for T, |stack, index| stack.with_object(index, |object| object.with(T::clone))?);
from_lua!([T: UserData] for UserDataRef<T>, |stack, index| stack.borrow(index));
from_lua!([T: UserData] for UserDataRefMut<T>, |stack, index| stack.borrow_mut(index));

impl AnyUserData {
    /// Whether it was made from a `T`.
    pub fn is<T: UserData>(&self) -> bool {
        self.0.stack().is_ok_and(|stack| stack.with_object::<T, _>(stack.base, |_| ()).is_ok())
    }

    /// Lends its value to a closure.
    pub fn with<T: UserData, R>(&self, action: impl FnOnce(&T) -> R) -> Result<R> {
        let stack = self.0.stack()?;
        stack.with_object(stack.base, |object| object.with(action))?
    }

    /// Lends its value to a closure, which may change it.
    pub fn with_mut<T: UserData, R>(&self, action: impl FnOnce(&mut T) -> R) -> Result<R> {
        let stack = self.0.stack()?;
        stack.with_object(stack.base, |object| object.with_mut(action))?
    }

    /// Borrows its value, unless that is only lent by a scope.
    pub fn borrow<T: UserData>(&self) -> Result<UserDataRef<T>> {
        let stack = self.0.stack()?;
        stack.borrow(stack.base)
    }

    /// Borrows its value to change it, unless that is only lent by a scope.
    pub fn borrow_mut<T: UserData>(&self) -> Result<UserDataRefMut<T>> {
        let stack = self.0.stack()?;
        stack.borrow_mut(stack.base)
    }

    /// The Lua value that it keeps for the host, at first nil. For several, keep a table.
    pub fn user_value<V: FromLua>(&self) -> Result<V> {
        let stack = self.0.stack()?;
        stack.with(|context| context.get_user_value(stack.base));
        V::read(&stack, stack.base + 1)
    }

    /// Has it keep a Lua value. Unlike a handle in its Rust value, that may refer back to it, and is collected with it.
    pub fn set_user_value(&self, value: impl IntoLua) -> Result<()> {
        let stack = self.0.stack()?;
        stack.push(value)?;
        let has_place = stack.with(|context| context.set_user_value(stack.base));
        if has_place { Ok(()) } else { Err(Error::misuse("a file or a buffer has no user value")) }
    }

    /// Moves its value out. From then on, its methods and fields raise errors.
    pub fn take<T: UserData>(&self) -> Result<T> {
        let stack = self.0.stack()?;
        stack.with_object(stack.base, Object::take)?
    }

    /// `userdata[key]`.
    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.0.get(key)
    }

    /// `userdata[key] = value`.
    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.0.set(key, value)
    }

    /// `userdata:name(arguments)`.
    pub fn call_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        self.get::<Function>(name).map_err(|error| error.within(name))?.call((self, arguments))
    }
}
