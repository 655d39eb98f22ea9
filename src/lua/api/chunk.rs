//! Source text on its way to being run.

use super::stack::Stack;
use super::{Call, Error, ErrorKind, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, Table};
use crate::lua::raw::Bounds;

/// Source text, or what `string.dump` wrote. Like a saved file, it may start with a byte-order mark or `#!`.
///
/// ```
/// let lua = trufa::Lua::new();
/// let settings = lua.create_table()?;
/// lua.load("port = 8000 + 80").set_name("settings.lua").set_environment(&settings).exec()?;
/// assert_eq!(settings.get::<u16>("port")?, 8080);
/// assert!(!lua.globals().contains_key("port")?);
/// # Ok::<(), trufa::Error>(())
/// ```
#[must_use = "a chunk does nothing until it is run"]
pub struct Chunk<'lua, S> {
    lua: &'lua Lua,
    source: S,
    name: Option<String>,
    environment: Option<Table>,
}

impl Lua {
    /// Starts to load a chunk.
    pub fn load<S: AsRef<[u8]>>(&self, source: S) -> Chunk<'_, S> {
        Chunk { lua: self, source, name: None, environment: None }
    }
}

impl<'lua, S: AsRef<[u8]>> Chunk<'lua, S> {
    /// Names it in messages. Without a name they quote its first line.
    pub fn set_name(self, name: impl Into<String>) -> Self {
        let name = name.into();
        Chunk { name: Some(if name.starts_with(['@', '=']) { name } else { format!("@{name}") }), ..self }
    }

    /// Makes a table its only globals.
    pub fn set_environment(self, environment: &Table) -> Self {
        Chunk { environment: Some(environment.clone()), ..self }
    }

    /// Runs it.
    pub fn exec(self) -> Result<()> {
        self.call(())
    }

    /// Gives its value if it is an expression, and else runs it and gives what it returns.
    pub fn eval<R: FromLuaMulti>(self) -> Result<R> {
        self.as_expression()?.call(())
    }

    /// Runs it with these values as `...`.
    pub fn call<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.compile(self.source.as_ref())?.call(arguments)
    }

    /// [`Chunk::exec`] as a future.
    pub fn exec_async(self) -> Call<()> {
        self.call_async(())
    }

    /// [`Chunk::eval`] as a future.
    pub fn eval_async<R: FromLuaMulti>(self) -> Call<R> {
        Call::new(self.as_expression(), ())
    }

    /// [`Chunk::call`] as a future.
    pub fn call_async<R: FromLuaMulti>(self, arguments: impl IntoLuaMulti) -> Call<R> {
        Call::new(self.compile(self.source.as_ref()), arguments)
    }

    /// Its function, to be called any number of times.
    pub fn into_function(self) -> Result<Function> {
        let stack = self.compile_within(self.source.as_ref(), Bounds::default())?;
        Ok(Function(stack.hold(stack.base)))
    }

    fn as_expression(&self) -> Result<Stack<'lua>> {
        match self.compile(&[b"return ", self.source.as_ref()].concat()) {
            Err(error) if error.kind() == ErrorKind::Syntax => self.compile(self.source.as_ref()),
            compiled => compiled,
        }
    }

    /// Compiles for a call, whose time-out and interrupter hold for this too.
    fn compile(&self, source: &[u8]) -> Result<Stack<'lua>> {
        let bounds = self.lua.stack()?.bounds();
        self.compile_within(source, bounds)
    }

    /// A stack whose only value is the function.
    fn compile_within(&self, source: &[u8], bounds: Bounds) -> Result<Stack<'lua>> {
        let stack = self.lua.stack()?;
        let name = self.name.as_ref().map_or(self.source.as_ref(), String::as_bytes);
        let environment = self.environment.as_ref().map(|table| stack.push(table)).transpose()?;
        stack.with(|context| context.load(source, name, environment, bounds)).map_err(Error::of_failure)?;
        stack.with(|context| context.remove(stack.base..context.top() - 1));
        Ok(stack)
    }
}
