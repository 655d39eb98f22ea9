//! Setting an engine up.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use super::hosted::Hosted;
use super::{Error, Lua, MaybeSend, Result};
use crate::events::{Event, Listener};
use crate::host::{Host, default_host};
#[cfg(unix)]
use crate::lua::raw::foreign::Shim;
use crate::lua::raw::{Contained, Dialect, Engine, Permissions};
use crate::options::Options;

/// A library that an engine may have beside the basic functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Library {
    /// `package` and `require`, which searches files only if there is [`Library::Io`].
    Package,
    /// `coroutine`.
    Coroutine,
    /// `table`.
    Table,
    /// `io`, `dofile` and `loadfile`: files and commands.
    Io,
    /// `os`: clocks, files, commands and the environment. `os.exit` fails the call, and leaves the process alone.
    Os,
    /// `string`.
    String,
    /// `math`.
    Math,
    /// `utf8`.
    Utf8,
    /// `debug`.
    Debug,
}

impl Library {
    fn name(self) -> &'static str {
        ["package", "coroutine", "table", "io", "os", "string", "math", "utf8", "debug"][self as usize]
    }
}

/// The settings of a new engine.
///
/// ```
/// use std::time::Duration;
/// use trufa::{ErrorKind, Lua};
///
/// let lua = Lua::builder().sandbox().memory_limit(16 << 20).timeout(Duration::from_millis(50)).build()?;
/// let error = lua.load("while true do pcall(function() end) end").exec().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::TimedOut);
/// # Ok::<(), trufa::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    dialect: Dialect,
    libraries: Option<Vec<Library>>,
    is_sandboxed: bool,
    options: Options,
    memory_limit: Option<usize>,
    timeout: Option<Duration>,
    listener: Option<Listener>,
    host: Option<Box<dyn Host>>,
    #[cfg(unix)]
    shim: Option<&'static Shim>,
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
}

impl Default for Lua {
    fn default() -> Lua {
        Lua::new()
    }
}

impl Builder {
    /// Opens only these libraries. By default there are all but `debug`.
    pub fn libraries(self, libraries: impl IntoIterator<Item = Library>) -> Self {
        Builder { libraries: Some(libraries.into_iter().collect()), ..self }
    }

    /// Leaves scripts no files, processes, environment, `io`, `debug`, `os.exit` or binary chunks, whichever
    /// libraries are chosen. They can still `print`. It bounds neither time nor memory.
    pub fn sandbox(self) -> Self {
        Builder { is_sandboxed: true, ..self }
    }

    /// The runtime's options, such as thresholds and logs.
    pub fn options(self, options: Options) -> Self {
        Builder { options, ..self }
    }

    /// Past this many bytes, a script gets the error `not enough memory`. What a host's own values
    /// hold is not counted.
    pub fn memory_limit(self, bytes: usize) -> Self {
        Builder { memory_limit: Some(bytes), ..self }
    }

    /// Stops each call into Lua after this long. No `pcall`, handler or `__close` sees that.
    pub fn timeout(self, timeout: Duration) -> Self {
        Builder { timeout: Some(timeout), ..self }
    }

    /// The version of Lua. By default it is 5.4.
    ///
    /// ```
    /// let lua = trufa::Lua::builder().dialect(trufa::Dialect::Lua55).build()?;
    /// assert_eq!(lua.load("(function(...all) return all.n end)('a', 'b')").eval::<i64>()?, 2);
    /// # Ok::<(), trufa::Error>(())
    /// ```
    pub fn dialect(self, dialect: Dialect) -> Self {
        Builder { dialect, ..self }
    }

    /// Receives each event of the JIT. It cannot use the engine, and its panics are ignored.
    pub fn on_event(self, callback: impl FnMut(&Event) + MaybeSend + 'static) -> Self {
        let mut callback = Contained::new(Hosted::new(callback));
        let listener = move |event: &Event| {
            let callback = callback.get_mut().get_mut();
            _ = catch_unwind(AssertUnwindSafe(|| callback(event)));
        };
        Builder { listener: Some(Box::new(listener)), ..self }
    }

    /// Where files, clocks and output go. By default that is the process, or in a browser its console.
    /// The host cannot use the engine, and must not panic.
    pub fn host(self, host: impl Host + 'static) -> Self {
        Builder { host: Some(Box::new(host)), ..self }
    }

    /// Lets `require` load C modules, unless there is a sandbox. The argument comes from the `unsafe` function
    /// `trufa_c::shim`, as a script can then run any code in this process.
    #[cfg(unix)]
    pub fn c_modules(self, shim: &'static Shim) -> Self {
        Builder { shim: Some(shim), ..self }
    }

    /// Fails if the options name an events file that cannot be opened.
    pub fn build(self) -> Result<Lua> {
        let chosen = self.libraries.map(|all| all.into_iter().map(Library::name).collect::<Vec<_>>());
        let permissions = chosen.map_or(Ok(Permissions::without_debug()), |names| Permissions::of(&names));
        let mut permissions = permissions.map_err(Error::runtime)?;
        if self.is_sandboxed {
            permissions = permissions.confine();
            permissions.binary_chunks = false;
        }
        let host = self.host.unwrap_or_else(default_host);
        let mut engine = Engine::new(host, self.options);
        engine.set_dialect(self.dialect);
        #[cfg(unix)]
        if let Some(shim) = self.shim {
            engine.allow_c_modules(shim);
        }
        engine.open(permissions).map_err(Error::runtime)?;
        if let Some(listener) = self.listener {
            engine.set_listener(listener);
        }
        let lua = Lua::own(engine);
        lua.set_memory_limit(self.memory_limit)?;
        lua.set_timeout(self.timeout)?;
        Ok(lua)
    }
}
