//! What `require` finds.

use super::{Error, Function, IntoLua, Lua, MaybeSend, MultiValue, Result, Table, Value};

/// After `package.preload`, and before any files.
const POSITION: usize = 1;

impl Lua {
    /// Makes `require(name)` give this value.
    pub fn register_module(&self, name: &str, module: impl IntoLua) -> Result<()> {
        self.package("loaded")?.set(name, module)
    }

    /// Has `require` ask a closure for a module's source, before it searches files. `None` lets it search on.
    ///
    /// ```
    /// let lua = trufa::Lua::builder().sandbox().build()?;
    /// lua.add_module_loader(|name| Ok((name == "greeting").then_some("return 'hello'")))?;
    /// assert_eq!(lua.load("require 'greeting'").eval::<String>()?, "hello");
    /// # Ok::<(), trufa::Error>(())
    /// ```
    pub fn add_module_loader<S: AsRef<[u8]>>(
        &self,
        loader: impl Fn(&str) -> Result<Option<S>> + MaybeSend + 'static,
    ) -> Result<()> {
        self.add_searcher(self.create_function(move |lua, name: String| lua.found(&name, loader(&name)?))?)
    }

    /// As [`Lua::add_module_loader`], for a source that must be awaited. A synchronous call that gets
    /// as far as this loader fails.
    pub fn add_async_module_loader<S, F>(
        &self,
        loader: impl Fn(String) -> F + MaybeSend + 'static,
    ) -> Result<()>
    where
        S: AsRef<[u8]>,
        F: Future<Output = Result<Option<S>>> + MaybeSend + 'static,
    {
        self.add_searcher(self.create_async_function(move |lua, name: String| {
            let source = loader(name.clone());
            async move { lua.found(&name, source.await?) }
        })?)
    }

    /// What a searcher returns.
    fn found(&self, name: &str, source: Option<impl AsRef<[u8]>>) -> Result<MultiValue> {
        match source {
            Some(source) => {
                self.convert_multi((self.load(source).set_name(format!("@{name}")).into_function()?, name))
            }
            None => self.convert_multi(format!("no module '{name}' in the host")),
        }
    }

    fn add_searcher(&self, searcher: Function) -> Result<()> {
        let searchers = self.package("searchers")?;
        let mut all: Vec<Value> = self.convert(&searchers)?;
        all.insert(all.len().min(POSITION), Value::Function(searcher));
        (1_i64..).zip(all).try_for_each(|(index, searcher)| searchers.raw_set(index, searcher))
    }

    fn package(&self, field: &str) -> Result<Table> {
        let package: Option<Table> = self.try_globals()?.raw_get("package")?;
        package.ok_or_else(|| Error::misuse("modules need the package library"))?.raw_get(field)
    }
}
