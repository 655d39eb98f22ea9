//! What happens between Lua's call and a host's closure.

use std::cell::{RefCell, RefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::hosted::Hosted;
use super::multi::Values;
use super::stack::Stack;
use super::{Error, FromLuaMulti, Function, IntoLuaMulti, Lua, MaybeSend, Result};
use crate::lua::raw::{Callback, Context, Reply};

/// How a host function fails.
pub enum Fault {
    /// In the conversion of the argument that was taken last.
    Argument(Error),
    Other(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Fault {
        Fault::Other(error)
    }
}

pub type Outcome = Result<Reply, Fault>;

/// A host function with its conversions.
pub trait Body: Fn(&mut Values) -> Outcome + 'static {}

impl<F: Fn(&mut Values) -> Outcome + 'static> Body for F {}

struct HostFunction<B> {
    lua: Lua,
    body: Hosted<B>,
}

impl<B: Body> Callback for HostFunction<B> {
    fn call(&self, context: &mut Context, first: usize) -> Reply {
        self.lua.shared.lend(context, |lock| {
            // The results must stay.
            let stack = Stack { lua: &self.lua, lock, base: usize::MAX };
            let mut values = Values::from(&stack, first);
            // Caught here, a panic keeps its message and its kind.
            match catch_unwind(AssertUnwindSafe(|| self.body.get()(&mut values))) {
                Ok(Ok(reply)) => reply,
                Ok(Err(Fault::Argument(error))) => error.raise(&stack, Some(values.next - 1 - first)),
                Ok(Err(Fault::Other(error))) => error.raise(&stack, None),
                Err(panic) => Error::panic(panic).raise(&stack, None),
            }
        })
    }
}

impl Lua {
    pub(super) fn hosted_function(&self, body: Hosted<impl Body>) -> Result<Function> {
        let stack = self.stack()?;
        let callback = Box::new(HostFunction { lua: self.borrowed(), body });
        stack.with(|context| context.push_function(callback))?;
        Ok(Function(stack.hold(stack.base)))
    }
}

/// Pushes the results of a host function.
#[inline]
pub fn give(stack: &Stack, results: impl IntoLuaMulti) -> Result<Reply> {
    let first = stack.top();
    results.push_all(stack)?;
    Ok(Reply::Return(stack.top() - first))
}

/// Calls a closure on the remaining arguments.
#[inline]
pub fn call<A: FromLuaMulti, R: IntoLuaMulti>(
    values: &mut Values,
    function: impl FnOnce(&Lua, A) -> Result<R>,
) -> Outcome {
    let arguments = A::take(values).map_err(Fault::Argument)?;
    Ok(give(values.stack, function(values.stack.lua, arguments)?)?)
}

/// Has the call wait for the future that a closure makes of the remaining arguments.
pub fn wait<A, R, F>(values: &mut Values, start: impl FnOnce(Lua, A) -> Result<F>) -> Outcome
where
    A: FromLuaMulti,
    R: IntoLuaMulti,
    F: Future<Output = Result<R>> + MaybeSend + 'static,
{
    let arguments = A::take(values).map_err(Fault::Argument)?;
    let stack = values.stack;
    if !stack.with(|context| context.can_await()) {
        return Err(
            Error::misuse("cannot await beneath a synchronous call: use call_async or its kin").into()
        );
    }
    let future = start(stack.lua.borrowed(), arguments)?;
    let lua = stack.lua.borrowed();
    stack.lock.pending.set(Some(Box::pin(async move { lua.convert_multi(future.await?) })));
    Ok(Reply::Await)
}

pub fn exclusively<F>(function: &RefCell<F>) -> Result<RefMut<'_, F>> {
    function
        .try_borrow_mut()
        .map_err(|_| Error::misuse("a mutable host function was called while it was running"))
}
