//! An engine's memory and time.

use std::time::Duration;

use super::{Lua, Result};
use crate::lua::raw::Builtin;

impl Lua {
    /// The bytes in use, garbage that has not been collected included.
    pub fn memory_used(&self) -> Result<usize> {
        Ok(self.stack()?.with(|context| context.memory_used()))
    }

    /// Changes [`Builder::memory_limit`](super::Builder::memory_limit).
    pub fn set_memory_limit(&self, bytes: Option<usize>) -> Result<()> {
        self.stack()?.with(|context| context.set_memory_limit(bytes.unwrap_or(usize::MAX)));
        Ok(())
    }

    /// Changes [`Builder::timeout`](super::Builder::timeout), for the calls that start from now on.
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
