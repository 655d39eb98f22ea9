//! One operation's use of the engine: its lock, and its values, which the collector traces.

use super::handle::Handle;
use super::shared::Lock;
use super::{Error, Lua, Result};
use crate::lua::raw::{Builtin, Context, Type};

/// Indices count from the bottom. Dropping it pops what has been pushed since it was made.
///
/// A value is popped or replaced only by the code that pushed it, never by what that code calls.
pub struct Stack<'a> {
    pub(super) lua: &'a Lua,
    pub(super) lock: Lock<'a>,
    /// The index of the first value that it pushes.
    pub(super) base: usize,
}

impl Lua {
    #[inline(always)]
    pub(super) fn stack(&self) -> Result<Stack<'_>> {
        let lock = self.shared.lock()?;
        let base = lock.with(|context| context.top());
        Ok(Stack { lua: self, lock, base })
    }
}

impl Handle {
    /// A stack whose first value is this one.
    #[inline(always)]
    pub(super) fn stack(&self) -> Result<Stack<'_>> {
        let stack = self.lua().stack()?;
        stack.push_handle(self)?;
        Ok(stack)
    }

    /// A stack that starts with a call of a built-in function on this value.
    pub(super) fn stack_under(&self, builtin: Builtin) -> Result<Stack<'_>> {
        let stack = self.lua().stack()?;
        stack.with(|context| context.push_builtin(builtin));
        stack.push_handle(self)?;
        Ok(stack)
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
    pub(super) fn top(&self) -> usize {
        self.with(|context| context.top())
    }

    #[inline]
    pub(super) fn type_of(&self, index: usize) -> Type {
        self.with(|context| context.type_of(index))
    }

    #[inline]
    pub(super) fn is_nil(&self, index: usize) -> bool {
        self.with(|context| context.is_nil(index))
    }

    /// Gives the index back if its value is of this type.
    #[inline]
    pub(super) fn expect(&self, index: usize, expected: Type) -> Result<usize> {
        if self.type_of(index) == expected { Ok(index) } else { Err(self.wrong_type(index, expected.name())) }
    }

    #[cold]
    pub(super) fn wrong_type(&self, index: usize, expected: &str) -> Error {
        let found = self.with(|context| String::from_utf8_lossy(context.type_name(index)).into_owned());
        Error::conversion(format_args!("{expected} expected, got {found}"))
    }

    /// Pushes a value that takes no memory.
    #[inline]
    pub(super) fn push_plain(&self, push: impl FnOnce(&mut Context)) -> Result<()> {
        self.with(push);
        Ok(())
    }

    #[inline]
    pub(super) fn push_bytes(&self, bytes: &[u8]) -> Result<()> {
        Ok(self.with(|context| context.push_string(bytes))?)
    }

    #[inline(always)]
    pub(super) fn push_handle(&self, handle: &Handle) -> Result<()> {
        let was_pushed = handle.push_onto(&self.lock);
        if was_pushed { Ok(()) } else { Err(Error::misuse("the value belongs to another engine")) }
    }

    /// Gives the table's index.
    pub(super) fn push_table(&self) -> Result<usize> {
        let table = self.top();
        self.with(|context| context.new_table())?;
        Ok(table)
    }

    pub(super) fn hold(&self, index: usize) -> Handle {
        Handle::new(self.lua, &self.lock, index)
    }

    /// Pops a value and the key under it into a table, whatever its metatable. A field is a key that
    /// many tables may share.
    pub(super) fn set_entry(&self, table: usize, is_field: bool) -> Result<()> {
        let stored =
            self.with(|context| if is_field { context.raw_set_field(table) } else { context.raw_set(table) });
        stored.map_err(Error::of_store)
    }
}
