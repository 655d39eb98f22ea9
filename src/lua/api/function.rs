//! Handles to functions, and functions made from closures.

use super::callback::{self, Body};
use super::hosted::Hosted;
use super::{Call, FromLuaMulti, Function, IntoLuaMulti, Lua, MaybeSend, Result};

impl Function {
    /// Calls it. An `async` host function beneath this call raises an error.
    ///
    /// ```
    /// let lua = trufa::Lua::new();
    /// let divide: trufa::Function = lua.load("function(a, b) return a // b, a % b end").eval()?;
    /// assert_eq!(divide.call::<(i64, i64)>((7, 2))?, (3, 1));
    /// # Ok::<(), trufa::Error>(())
    /// ```
    #[inline]
    pub fn call<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Result<R> {
        self.0.stack()?.call(arguments)
    }

    /// Calls it as a future, which awaits `async` host functions wherever Lua calls them.
    pub fn call_async<R: FromLuaMulti>(&self, arguments: impl IntoLuaMulti) -> Call<R> {
        Call::new(self.0.stack(), arguments)
    }
}

impl Lua {
    /// A function that calls a closure. The closure may use the engine, and call back into Lua.
    ///
    /// ```
    /// let lua = trufa::Lua::new();
    /// let repeat = lua.create_function(|_, (text, times): (String, Option<usize>)| {
    ///     Ok(text.repeat(times.unwrap_or(2)))
    /// })?;
    /// lua.globals().set("twice", repeat)?;
    /// assert_eq!(lua.load("twice('ab')").eval::<String>()?, "abab");
    /// # Ok::<(), trufa::Error>(())
    /// ```
    ///
    /// It may outlive its caller, so it cannot borrow. For that, see [`Lua::scope`].
    ///
    /// ```compile_fail,E0373
    /// let (lua, total) = (trufa::Lua::new(), 5);
    /// lua.create_function(|_, ()| Ok(total)).unwrap();
    /// ```
    ///
    /// And the engine may move to another thread, so it must be `Send`.
    ///
    /// ```compile_fail,E0277
    /// let (lua, total) = (trufa::Lua::new(), std::rc::Rc::new(5));
    /// lua.create_function(move |_, ()| Ok(*total)).unwrap();
    /// ```
    pub fn create_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        function: impl Fn(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) -> Result<Function> {
        self.function_of(move |values| callback::call(values, &function))
    }

    /// As [`Lua::create_function`]. If the closure is called again while it runs, that is an error.
    pub fn create_function_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        function: impl FnMut(&Lua, A) -> Result<R> + MaybeSend + 'static,
    ) -> Result<Function> {
        let function = std::cell::RefCell::new(function);
        self.create_function(move |lua, arguments| callback::exclusively(&function)?(lua, arguments))
    }

    /// A function that awaits a future. Under [`Function::call_async`] and its kin, Lua may call it
    /// anywhere: in a comparator, a `gsub` callback, a metamethod or a coroutine. Any executor will do.
    ///
    /// ```
    /// let lua = trufa::Lua::new();
    /// let rank = lua.create_async_function(|_, word: String| async move {
    ///     futures_lite::future::yield_now().await;
    ///     Ok(word.len())
    /// })?;
    /// lua.globals().set("rank", rank)?;
    /// let sort = lua.load("local words = ... table.sort(words, function(a, b) return rank(a) < rank(b) end)
    ///                      return words");
    /// let words: Vec<String> = futures_lite::future::block_on(sort.call_async(["three", "a", "of"]))?;
    /// assert_eq!(words, ["a", "of", "three"]);
    /// # Ok::<(), trufa::Error>(())
    /// ```
    pub fn create_async_function<A, R, F>(
        &self,
        function: impl Fn(Lua, A) -> F + MaybeSend + 'static,
    ) -> Result<Function>
    where
        A: FromLuaMulti,
        R: IntoLuaMulti,
        F: Future<Output = Result<R>> + MaybeSend + 'static,
    {
        self.function_of(move |values| callback::wait(values, |lua, arguments| Ok(function(lua, arguments))))
    }

    pub(super) fn function_of(&self, body: impl Body + MaybeSend) -> Result<Function> {
        self.hosted_function(Hosted::new(body))
    }
}
