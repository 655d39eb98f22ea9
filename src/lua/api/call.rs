//! Calls into Lua, and the way of errors through them.

use super::multi::Values;
use super::stack::Stack;
use super::{Error, ErrorKind, FromLua, FromLuaMulti, IntoLuaMulti, Result, Value};
use crate::lua::raw::{Bounds, Failure, Reply};

/// A script may catch any number of errors, and rarely raises one again that is not among the latest.
const MAX_REMEMBERED: usize = 8;

impl Stack<'_> {
    /// The bounds of a call that starts now.
    #[inline(always)]
    pub(super) fn bounds(&self) -> Bounds {
        let deadline = |timeout| self.with(|context| context.host().now()).saturating_add(timeout);
        let is_cancelled = self.lua.shared.signal.get().map(|signal| signal.watch().into_test());
        Bounds { deadline: self.lock.timeout.get().map(deadline), is_cancelled, pause: None }
    }

    /// Calls the first value with the others, and these.
    #[inline]
    pub(super) fn call<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        arguments.push_all(self)?;
        self.run()?;
        R::take(&mut Values::from(self, self.base))
    }

    fn run(&self) -> Result<()> {
        if !self.lock.raised.borrow().is_empty() {
            return self.run_apart();
        }
        let bounds = self.bounds();
        let result = self.with(
            #[inline(always)]
            |context| context.pcall(self.base, bounds),
        );
        if let Err(failure) = result {
            let raised = self.lock.raised.take();
            return Err(Error::of_run(self, *failure, &raised));
        }
        if !self.lock.raised.borrow().is_empty() {
            self.lock.raised.take();
        }
        Ok(())
    }

    /// For a call within another, whose errors are not its own.
    #[cold]
    fn run_apart(&self) -> Result<()> {
        let outer = self.lock.raised.take();
        let result = self.run();
        self.lock.raised.replace(outer);
        result
    }
}

impl Error {
    /// For a call whose error is on top of the stack, and whose callbacks have `raised` these.
    #[cold]
    pub(super) fn of_run(stack: &Stack, failure: Failure, raised: &[Error]) -> Error {
        if !failure.has_value {
            return Error::of_failure(failure);
        }
        let value = Value::read(stack, stack.top() - 1).ok();
        Error::of_failure(failure).with_value(value, raised)
    }

    /// Ends a callback with this error, which may be about one of its arguments.
    #[cold]
    pub(super) fn raise(self, stack: &Stack, argument: Option<usize>) -> Reply {
        let reply = match (self.value(), argument) {
            _ if self.kind() == ErrorKind::Memory => Reply::OutOfMemory,
            // Another engine's value cannot be raised here, but its message can.
            (Some(value), _) if stack.push(value).is_ok() => Reply::Raise,
            _ if stack.push(self.to_string()).is_err() => Reply::OutOfMemory,
            (_, Some(index)) if self.kind() == ErrorKind::Conversion => return Reply::Reject(index),
            _ => Reply::Fail,
        };
        let mut raised = stack.lock.raised.take();
        raised.drain(..raised.len().saturating_sub(MAX_REMEMBERED - 1));
        raised.push(self);
        stack.lock.raised.replace(raised);
        reply
    }
}
