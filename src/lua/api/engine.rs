//! The engine's owner.

use std::sync::Arc;
use std::time::Duration;

use super::multi::Values;
use super::shared::Shared;
use super::{Builder, FromLua, FromLuaMulti, IntoLua, IntoLuaMulti, Result, Table};
use crate::lua::raw::{Builtin, Engine};

/// A Lua 5.4 engine.
///
/// ```
/// let lua = trufa::Lua::new();
/// lua.globals().set("width", 6)?;
/// assert_eq!(lua.load("width * 7").eval::<i64>()?, 42);
/// # Ok::<(), trufa::Error>(())
/// ```
///
/// An engine and its handles are `Send` and `Sync`, and threads that share one take turns. Clones
/// are the same engine. Dropping the last runs the finalizers; from then on, using a handle is an
/// error. The `Lua` that a callback gets, and its clones, do not keep the engine open.
#[derive(Clone)]
pub struct Lua {
    pub(super) shared: Arc<Shared>,
    _owner: Option<Arc<Owner>>,
}

struct Owner(Arc<Shared>);

impl Drop for Owner {
    fn drop(&mut self) {
        self.0.abandon();
    }
}

impl Default for Lua {
    fn default() -> Lua {
        Lua::new()
    }
}

impl std::fmt::Debug for Lua {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Lua({:p})", self.shared)
    }
}

impl Lua {
    /// An engine with every library but `debug`. Its scripts can reach files and run commands: for
    /// those that you do not trust, see [`Builder::sandbox`].
    pub fn new() -> Lua {
        Lua::builder().build().expect("the defaults name no file and set no limit")
    }

    /// Sets an engine up.
    pub fn builder() -> Builder {
        Builder::default()
    }

    pub(super) fn own(engine: Engine) -> Lua {
        let shared = Arc::new(Shared::new(engine));
        Lua { _owner: Some(Arc::new(Owner(shared.clone()))), shared }
    }

    /// The same engine, without keeping it open.
    pub(super) fn borrowed(&self) -> Lua {
        Lua { shared: self.shared.clone(), _owner: None }
    }

    #[inline]
    pub(super) fn is(&self, other: &Lua) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// The table of globals.
    ///
    /// # Panics
    /// If the engine has been dropped, or in a destructor or event callback that the engine is running.
    pub fn globals(&self) -> Table {
        self.try_globals().unwrap_or_else(|error| panic!("{error}"))
    }

    pub(super) fn try_globals(&self) -> Result<Table> {
        let stack = self.stack()?;
        stack.with(|context| context.push_builtin(Builtin::Globals));
        Ok(Table(stack.hold(stack.base)))
    }

    /// Converts a value to another type by way of Lua, such as to or from a [`Value`](super::Value).
    pub fn convert<T: FromLua>(&self, value: impl IntoLua) -> Result<T> {
        let stack = self.stack()?;
        T::read(&stack, stack.push(value)?)
    }

    /// As [`Lua::convert`], for lists of values such as tuples and [`MultiValue`](super::MultiValue).
    pub fn convert_multi<T: FromLuaMulti>(&self, values: impl IntoLuaMulti) -> Result<T> {
        let stack = self.stack()?;
        values.push_all(&stack)?;
        T::take(&mut Values::from(&stack, stack.base))
    }

    /// The bytes in use, garbage that has not been collected included.
    pub fn memory_used(&self) -> Result<usize> {
        Ok(self.stack()?.with(|context| context.memory_used()))
    }

    /// Changes [`Builder::memory_limit`].
    pub fn set_memory_limit(&self, bytes: Option<usize>) -> Result<()> {
        self.stack()?.with(|context| context.set_memory_limit(bytes.unwrap_or(usize::MAX)));
        Ok(())
    }

    /// Changes [`Builder::timeout`], for the calls that start from now on.
    pub fn set_timeout(&self, timeout: Option<Duration>) -> Result<()> {
        self.stack()?.lock.timeout.set(timeout);
        Ok(())
    }

    /// Collects all garbage, runs its finalizers and drops its userdata.
    pub fn collect_garbage(&self) -> Result<()> {
        let stack = self.stack()?;
        stack.with(|context| context.push_builtin(Builtin::Collect));
        stack.call(())
    }
}
