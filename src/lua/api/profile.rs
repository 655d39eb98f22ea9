//! Finding where a script's time goes.

use super::{Lua, Result};
use crate::events::TimeProfile;

impl Lua {
    /// Starts the profiler, unless it is on. Compiled code is dropped, and is soon compiled again.
    ///
    /// ```
    /// let lua = trufa::Lua::new();
    /// lua.start_profile()?;
    /// lua.load("local function spin() for _ = 1, 1e7 do end end spin()").call::<()>(())?;
    /// let profile = lua.stop_profile()?.expect("it was started");
    /// assert!(profile.folded().contains("spin"));
    /// # Ok::<(), trufa::Error>(())
    /// ```
    pub fn start_profile(&self) -> Result<()> {
        self.stack()?.with(|context| context.start_profile());
        Ok(())
    }

    /// Stops the profiler, and gives what it has found. `None` if it was not on.
    pub fn stop_profile(&self) -> Result<Option<TimeProfile>> {
        Ok(self.stack()?.with(|context| context.stop_profile()))
    }
}
