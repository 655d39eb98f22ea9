//! Handles to coroutines.

use super::{Call, Coroutine, FromLuaMulti, Function, IntoLuaMulti, Lua, Result};
use crate::lua::raw::{Builtin, CoroutineStatus as Status};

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
        stack.with(|context| context.new_thread(function))?;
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
        Ok(match stack.with(|context| context.status(stack.base)) {
            Status::Suspended => CoroutineStatus::Suspended,
            Status::Running => CoroutineStatus::Running,
            Status::Normal => CoroutineStatus::Normal,
            _ => CoroutineStatus::Dead,
        })
    }
}
