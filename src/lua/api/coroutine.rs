//! Handles to coroutines.

use super::stack::Handle;
use super::{Call, FromLuaMulti, Function, IntoLuaMulti, Lua, Result};
use crate::lua::library;
use crate::lua::raw::Builtin;
use crate::vm::CoroutineStatus as Status;

/// A Lua coroutine.
///
/// ```
/// use trufa::{CoroutineStatus, Lua};
///
/// let lua = Lua::new();
/// let squares = lua.create_coroutine(&lua.load("for i = 1, 2 do coroutine.yield(i * i) end").into_function()?)?;
/// let next = || squares.resume::<Option<i64>>(());
/// assert_eq!([next()?, next()?, next()?], [Some(1), Some(4), None]);
/// assert_eq!(squares.status()?, CoroutineStatus::Dead);
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Coroutine(pub(super) Handle);

/// What `coroutine.status` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CoroutineStatus {
    /// It can be resumed.
    Suspended,
    /// It is the one running.
    Running,
    /// It waits for a coroutine that it resumed, or for its host.
    Normal,
    /// It has returned or failed.
    Dead,
}

impl Lua {
    /// A coroutine that calls the function when it is first resumed.
    pub fn create_coroutine(&self, function: &Function) -> Result<Coroutine> {
        let stack = self.stack()?;
        let function = stack.push(function)?;
        stack.with(|context| context.push_coroutine(function))?;
        Ok(Coroutine(stack.hold(function + 1)))
    }
}

impl Coroutine {
    /// Gives what it yields or returns.
    pub fn resume<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.0.stack_under(Builtin::Resume)?.call(arguments)
    }

    /// As [`Coroutine::resume`], awaiting `async` host functions on the way.
    pub fn resume_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Call<R> {
        Call::new(self.0.stack_under(Builtin::Resume), arguments)
    }

    /// Where it stands.
    pub fn status(&self) -> Result<CoroutineStatus> {
        let stack = self.0.stack()?;
        let coroutine: library::Coroutine = stack.at(stack.base).cast();
        Ok(match coroutine.status() {
            Status::Suspended => CoroutineStatus::Suspended,
            Status::Running => CoroutineStatus::Running,
            Status::Normal => CoroutineStatus::Normal,
            _ => CoroutineStatus::Dead,
        })
    }
}
