//! Rust values in Lua.

use super::convert::{from_lua, into_lua};
use super::stack::{Handle, Stack};
use super::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, MaybeSend, Members, Result, Value};

/// A Rust type whose values Lua can hold. Passing one moves it into the engine, and taking one as an
/// argument or a result clones it.
///
/// ```
/// use trufa::{Lua, Members, UserData};
///
/// #[derive(Clone)]
/// struct Counter(i64);
///
/// impl UserData for Counter {
///     fn register(members: &mut Members<Self>) {
///         members.add_field_getter("count", |_, this| Ok(this.0));
///         members.add_method_mut("add", |_, this, step: i64| Ok(this.0 += step));
///         members.add_meta_function("__add", |_, (a, b): (Counter, Counter)| Ok(Counter(a.0 + b.0)));
///     }
/// }
///
/// let lua = Lua::new();
/// let doubled: i64 = lua.load("local c = ... c:add(20) return (c + c).count").call(Counter(1))?;
/// assert_eq!(doubled, 42);
/// # Ok::<(), trufa::Error>(())
/// ```
pub trait UserData: MaybeSend + Sized + 'static {
    /// Says what Lua can do with one. Each engine asks once.
    fn register(_members: &mut Members<Self>) {}
}

into_lua!([T: UserData] for T, |value, stack| stack.lua.create_userdata(value)?.push_onto(stack));
from_lua!([T: UserData + Clone] for T, |stack, index| stack.object::<T>(index)?.with(T::clone));

/// A userdata of any type.
///
/// A reference to its value cannot leave the closure that gets it:
///
/// ```compile_fail
/// struct Name(String);
/// impl trufa::UserData for Name {}
///
/// let lua = trufa::Lua::new();
/// let name = lua.create_userdata(Name("text".into())).unwrap();
/// let text: &str = name.with(|name: &Name| name.0.as_str()).unwrap();
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct AnyUserData(pub(super) Handle);

impl AnyUserData {
    /// Whether it was made from a `T`.
    pub fn is<T: UserData>(&self) -> bool {
        self.0.stack().is_ok_and(|stack| stack.object::<T>(stack.base).is_ok())
    }

    /// Lends its value to a closure.
    pub fn with<T: UserData, R>(&self, action: impl FnOnce(&T) -> R) -> Result<R> {
        let stack = self.0.stack()?;
        stack.object(stack.base)?.with(action)
    }

    /// Lends its value to a closure, which may change it.
    pub fn with_mut<T: UserData, R>(&self, action: impl FnOnce(&mut T) -> R) -> Result<R> {
        let stack = self.0.stack()?;
        stack.object(stack.base)?.with_mut(action)
    }

    /// Moves its value out. From then on, its methods and fields raise errors.
    pub fn take<T: UserData>(&self) -> Result<T> {
        let stack = self.0.stack()?;
        stack.object(stack.base)?.take()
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
