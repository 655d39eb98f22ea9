//! Functions and userdata that borrow from the caller's stack.
//!
//! The engine keeps only values that are `'static` and `Send`. What a scope lends is neither, so it goes in
//! behind a cell that the scope empties. These invariants make that sound:
//!
//! 1. **Every loan ends within `'env`.** `'env` is a parameter of [`Lua::scope`], so it outlasts that call, and
//!    it is invariant, so `body` cannot shorten it. `body` gets only `&Scope`, so it cannot leak the scope. A
//!    [`Loan`] is recorded before anything is lent, and ends in its destructor, so also in a panic.
//! 2. **Only this thread reaches what is lent.** The scope holds the engine's lock until its loans have ended,
//!    and the engine calls a closure or a method only under that lock. `Scope` is neither `Send` nor `Sync`.
//! 3. **No use is going on as a loan ends.** A use is a call that `body` has made, and `body` has returned. A
//!    call that waits for a future keeps no borrow meanwhile: the future is `'static`.
//!
//! Afterwards Lua may keep the function or userdata, on any thread. All that it holds is an empty cell,
//! which nothing else refers to, and using it is an error.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::rc::Rc;

use super::callback::{self, Outcome};
use super::hosted::Hosted;
use super::multi::Values;
use super::object::{Object, Place};
use super::{AnyUserData, Error, FromLuaMulti, Function, IntoLuaMulti, Lua, Result, UserData};

/// Makes values that borrow for `'env`. Lua may keep them, but after the scope using one is an error.
///
/// What it lends must outlive the scope:
///
/// ```compile_fail,E0373
/// trufa::Lua::new().scope(|scope| {
///     let total = 5;
///     scope.create_function(|_, ()| Ok(total))?;
///     Ok(())
/// }).unwrap();
/// ```
///
/// A value that is lent for changing is Lua's alone until then:
///
/// ```compile_fail,E0506
/// struct Score(i64);
/// impl trufa::UserData for Score {}
///
/// let mut score = Score(0);
/// trufa::Lua::new().scope(|scope| {
///     scope.create_userdata_ref_mut(&mut score)?;
///     score.0 = 1;
///     Ok(())
/// }).unwrap();
/// ```
///
/// The scope itself cannot escape, or go to another thread:
///
/// ```compile_fail
/// let lua = trufa::Lua::new();
/// let escaped = lua.scope(|scope| Ok(scope)).unwrap();
/// ```
///
/// ```compile_fail,E0277
/// trufa::Lua::new().scope(|scope| {
///     std::thread::scope(|threads| _ = threads.spawn(|| scope.create_function(|_, ()| Ok(()))));
///     Ok(())
/// }).unwrap();
/// ```
pub struct Scope<'env> {
    lua: Lua,
    loans: RefCell<Vec<Loan>>,
    env: PhantomData<&'env mut &'env ()>,
}

/// Ends when it is dropped, even if the end of another has panicked.
struct Loan(Box<dyn Fn()>);

impl Drop for Loan {
    fn drop(&mut self) {
        self.0();
    }
}

type Erased<'a> = Box<dyn Fn(&mut Values) -> Outcome + 'a>;

impl Lua {
    /// Runs `body` with a way to lend Lua its caller's values. They need not be `Send`. Meanwhile,
    /// other threads wait for the engine.
    ///
    /// ```
    /// let (lua, mut lines) = (trufa::Lua::new(), Vec::new());
    /// lua.scope(|scope| {
    ///     let log = scope.create_function_mut(|_, line: String| Ok(lines.push(line)))?;
    ///     lua.load("local log = ... log('one') log('two')").call::<()>(log)
    /// })?;
    /// assert_eq!(lines, ["one", "two"]);
    /// # Ok::<(), trufa::Error>(())
    /// ```
    pub fn scope<'env, R>(&self, body: impl FnOnce(&Scope<'env>) -> Result<R>) -> Result<R> {
        // Declared first, so dropped last.
        let _lock = self.stack()?;
        let scope = Scope { lua: self.borrowed(), loans: RefCell::default(), env: PhantomData };
        body(&scope)
    }
}

impl<'env> Scope<'env> {
    /// As [`Lua::create_function`].
    pub fn create_function<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        function: impl Fn(&Lua, A) -> Result<R> + 'env,
    ) -> Result<Function> {
        let body: Erased<'env> = Box::new(move |values| callback::call(values, &function));
        // SAFETY: only the lifetime changes, and the loan below drops the closure within `'env` (invariant 1).
        let body = unsafe { std::mem::transmute::<Erased<'env>, Erased<'static>>(body) };
        let lent = Rc::new(RefCell::new(Some(body)));
        let kept = lent.clone();
        self.loans.borrow_mut().push(Loan(Box::new(move || drop(kept.take()))));
        let call = move |values: &mut Values| match &*lent.borrow() {
            Some(body) => body(values),
            None => Err(Error::misuse("the host function is gone: its scope has ended").into()),
        };
        // SAFETY: the closure and the other `Rc` are gone before the lock is let go (invariant 2).
        self.lua.hosted_function(unsafe { Hosted::local(call) })
    }

    /// As [`Lua::create_function_mut`].
    pub fn create_function_mut<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        function: impl FnMut(&Lua, A) -> Result<R> + 'env,
    ) -> Result<Function> {
        let function = RefCell::new(function);
        self.create_function(move |lua, arguments| callback::exclusively(&function)?(lua, arguments))
    }

    /// A userdata that reads the value. Methods that would change it raise an error.
    pub fn create_userdata_ref<T: UserData>(&self, value: &'env T) -> Result<AnyUserData> {
        self.lend(Place::Shared(NonNull::from(value)))
    }

    /// A userdata that reads and changes the value.
    pub fn create_userdata_ref_mut<T: UserData>(&self, value: &'env mut T) -> Result<AnyUserData> {
        self.lend(Place::Exclusive(NonNull::from(value)))
    }

    fn lend<T: UserData>(&self, place: Place<T>) -> Result<AnyUserData> {
        let userdata = self.lua.userdata_of::<T>(None)?;
        let handle = userdata.0.clone();
        self.loans.borrow_mut().push(Loan(Box::new(move || {
            // This fails only if the engine has panicked, and then it stays out of use.
            _ = handle.stack().and_then(|stack| stack.with_object(stack.base, Object::<T>::end_loan));
        })));
        let stack = userdata.0.stack()?;
        // SAFETY: the loan above ends within `'env`, and under the scope's lock (invariants 1 and 2).
        stack.with_object(stack.base, |object| unsafe { object.start_loan(place) })?;
        Ok(userdata.clone())
    }
}
