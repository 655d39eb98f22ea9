//! One operation's use of the engine: its values, which the collector traces, and its calls.

use std::sync::Arc;

use super::multi::Values;
use super::shared::{Litter, Lock};
use super::{Error, FromLuaMulti, IntoLua, IntoLuaMulti, Lua, Result};
use crate::heap;
use crate::lua::raw::{Builtin, Context, Status};
use crate::vm::Bounds;

/// Indices count from the bottom. Dropping it pops what has been pushed since it was made.
pub struct Stack<'a> {
    pub(super) lua: &'a Lua,
    pub(super) lock: Lock<'a>,
    /// The index of the first value that it pushes.
    pub(super) base: usize,
}

/// Keeps a value alive.
#[derive(Clone)]
pub struct Handle(Arc<Root>);

struct Root {
    lua: Lua,
    number: u32,
    /// Objects never move.
    value: heap::Value,
}

impl Drop for Root {
    fn drop(&mut self) {
        self.lua.shared.discard(Litter::Held(self.number));
    }
}

impl Handle {
    #[inline]
    pub fn lua(&self) -> &Lua {
        &self.0.lua
    }

    #[inline]
    pub fn value(&self) -> heap::Value {
        self.0.value
    }

    /// A stack whose first value is this one.
    #[inline(always)]
    pub fn stack(&self) -> Result<Stack<'_>> {
        let stack = self.lua().stack()?;
        stack.with(|context| context.push(self.value()));
        Ok(stack)
    }

    /// A stack that starts with a call of a built-in function on this value.
    pub fn stack_under(&self, builtin: Builtin) -> Result<Stack<'_>> {
        let stack = self.lua().stack()?;
        stack.with(|context| {
            context.push_builtin(builtin);
            context.push(self.value());
        });
        Ok(stack)
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Handle) -> bool {
        self.value() == other.value() && self.lua().is(other.lua())
    }
}

impl std::fmt::Debug for Handle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.value().bits())
    }
}

impl Lua {
    #[inline(always)]
    pub(super) fn stack(&self) -> Result<Stack<'_>> {
        let lock = self.shared.lock()?;
        Ok(Stack { lua: self, base: lock.with(|context| context.height()), lock })
    }
}

impl Drop for Stack<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lock.truncate(self.base);
    }
}

impl Stack<'_> {
    #[inline(always)]
    pub(super) fn with<T>(&self, action: impl FnOnce(&mut Context) -> T) -> T {
        self.lock.with(action)
    }

    #[inline]
    pub(super) fn height(&self) -> usize {
        self.with(|context| context.height())
    }

    #[inline]
    pub(super) fn at(&self, index: usize) -> heap::Value {
        self.with(|context| context.at(index))
    }

    /// Gives the value's index.
    #[inline]
    pub(super) fn push(&self, value: impl IntoLua) -> Result<usize> {
        let index = self.height();
        value.push_onto(self).map(|()| index)
    }

    #[inline]
    pub(super) fn push_handle(&self, handle: &Handle) -> Result<()> {
        if !handle.lua().is(self.lua) {
            return Err(Error::misuse("the value belongs to another engine"));
        }
        self.with(|context| context.push(handle.value()));
        Ok(())
    }

    pub(super) fn push_table(&self) -> Result<usize> {
        self.with(|context| Ok(context.push_table().map(|()| context.height() - 1)?))
    }

    pub(super) fn hold(&self, index: usize) -> Handle {
        let (number, value) = self.with(|context| (context.hold(index), context.at(index)));
        Handle(Arc::new(Root { lua: self.lua.borrowed(), number, value }))
    }

    /// Pops a value and the key under it into a table, whatever its metatable.
    pub(super) fn set_entry(&self, table: usize, is_field: bool) -> Result<()> {
        match self.at(self.height() - 2) {
            key if key.is_nil() => Err(Error::runtime("table index is nil")),
            key if key.as_float().is_some_and(f64::is_nan) => Err(Error::runtime("table index is NaN")),
            _ => Ok(self.with(|context| context.set_entry(table, is_field))?),
        }
    }

    /// Stores a key that many tables may share.
    pub(super) fn set_field(&self, table: usize, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.push(key)?;
        self.push(value)?;
        self.set_entry(table, true)
    }

    /// The bounds of a call that starts now.
    #[inline(always)]
    pub(super) fn bounds(&self) -> Bounds {
        let deadline = |timeout| self.with(|context| context.now()).saturating_add(timeout);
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
        let result = match self.with(
            #[inline(always)]
            |context| context.run(self.base, bounds),
        ) {
            Status::Failed(failure) => Err(Error::of_run(self, *failure, &self.lock.raised.take())),
            _ => Ok(()),
        };
        if !self.lock.raised.borrow().is_empty() {
            self.lock.raised.take();
        }
        result
    }

    /// For a call within another, whose errors are not its own.
    #[cold]
    fn run_apart(&self) -> Result<()> {
        let (outer, result) = (self.lock.raised.take(), self.run());
        self.lock.raised.replace(outer);
        result
    }
}
