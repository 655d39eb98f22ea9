//! Borrows of a userdata's value that last as long as a guard, and not only for a closure.
//!
//! A guard's lifetimes are erased, so it holds all that they stood for, and drops it after the borrow:
//!
//! 1. **A handle.** It keeps the userdata alive, which never moves, and the `Shared` that the lock is of.
//! 2. **The engine's lock.** The engine does not close while there is one, and no other thread reaches the
//!    value or its cell. A lock is neither `Send` nor `Sync`, and so no guard is.
//!
//! Only a value that the userdata owns is borrowed in this way, as a guard could outlast a scope's loan.
#![allow(unsafe_code)]

use std::cell::{Ref, RefMut};
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::Result;
use super::handle::Handle;
use super::object::Object;
use super::shared::{Lock, Shared};
use super::stack::Stack;

/// A shared borrow of a userdata's value, or of [application data](super::Lua::set_app_data). As a host function's
/// argument, it takes a userdata without cloning it:
///
/// ```
/// use trufa::{Lua, UserData, UserDataRef, UserDataRefMut};
///
/// struct Account(i64);
/// impl UserData for Account {}
///
/// let lua = Lua::new();
/// let match_to = lua.create_function(|_, (mut own, other): (UserDataRefMut<Account>, UserDataRef<Account>)| {
///     own.0 = other.0;
///     Ok(own.0)
/// })?;
/// assert_eq!(match_to.call::<i64>((Account(1), Account(5)))?, 5);
/// # Ok::<(), trufa::Error>(())
/// ```
///
/// A borrow that conflicts with another is an error. Other threads wait for the engine while one lasts.
pub struct UserDataRef<T: 'static> {
    value: Ref<'static, T>,
    _keeper: Keeper,
}

/// As [`UserDataRef`], for changing the value.
pub struct UserDataRefMut<T: 'static> {
    value: RefMut<'static, T>,
    _keeper: Keeper,
}

/// Fields are dropped in order.
struct Keeper {
    _lock: Lock<'static>,
    _handle: Handle,
}

impl Stack<'_> {
    /// The object must not be used after its keeper has been dropped.
    fn keep_object<T: 'static>(&self, index: usize) -> Result<(&'static Object<T>, Keeper)> {
        let object = self.with_object(index, |object: &Object<T>| NonNull::from(object))?;
        let handle = self.hold(index);
        let shared = NonNull::<Shared>::from(&*handle.lua().shared);
        // SAFETY: the handle keeps both alive (1), and the lock keeps the object's engine open (2).
        let (object, shared) = unsafe { (object.as_ref(), shared.as_ref()) };
        Ok((object, Keeper { _lock: shared.lock()?, _handle: handle }))
    }

    pub(super) fn borrow<T: 'static>(&self, index: usize) -> Result<UserDataRef<T>> {
        let (object, keeper) = self.keep_object(index)?;
        Ok(UserDataRef { value: object.borrow_owned()?, _keeper: keeper })
    }

    pub(super) fn borrow_mut<T: 'static>(&self, index: usize) -> Result<UserDataRefMut<T>> {
        let (object, keeper) = self.keep_object(index)?;
        Ok(UserDataRefMut { value: object.borrow_owned_mut()?, _keeper: keeper })
    }
}

impl<T> Deref for UserDataRef<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Deref for UserDataRefMut<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for UserDataRefMut<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}
