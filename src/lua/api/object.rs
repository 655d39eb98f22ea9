//! A userdata's Rust value, which it owns or borrows.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::ptr::NonNull;

use super::shared::Hosted;
use super::stack::Stack;
use super::{AnyUserData, Error, Lua, Result, UserData};
use crate::lua::object::userdata::Userdata;

pub struct Object<T>(RefCell<Place<T>>);

pub enum Place<T> {
    Owned(T),
    /// Lent by a scope, which ends the loan.
    Shared(NonNull<T>),
    Exclusive(NonNull<T>),
    Gone,
}

/// A type's name without its path or parameters.
pub fn name_of<T>() -> &'static str {
    let name = std::any::type_name::<T>().split('<').next().unwrap_or_default();
    name.rsplit("::").next().unwrap_or_default()
}

impl Lua {
    /// Moves a value into Lua. It is dropped when it is collected, or with the engine.
    pub fn create_userdata<T: UserData>(&self, value: T) -> Result<AnyUserData> {
        self.userdata_of(Some(value))
    }

    /// Without a value, it is for [`Object::start_loan`].
    pub(super) fn userdata_of<T: UserData>(&self, value: Option<T>) -> Result<AnyUserData> {
        // SAFETY: an owned `T` is `Send`, and whoever lends one answers for that.
        let object = unsafe { Hosted::local(Object(value.map_or(Place::Gone, Place::Owned).into())) };
        let (stack, metatable) = (self.stack()?, self.metatable_of::<T>()?);
        stack.with(|context| context.push_object(object, metatable))?;
        Ok(AnyUserData(stack.hold(stack.base)))
    }
}

impl Stack<'_> {
    /// The value must stay on the stack while the result is used.
    #[inline]
    pub(super) fn object<T: UserData>(&self, index: usize) -> Result<&Object<T>> {
        let payload = self.at(index).get::<Userdata>().map(|userdata| &userdata.get().payload);
        let object = payload.and_then(|payload| payload.downcast_ref::<Hosted<Object<T>>>());
        object.map(Hosted::get).ok_or_else(|| self.wrong_type(index, name_of::<T>()))
    }
}

#[cold]
fn refuse<T>(problem: &str) -> Error {
    Error::misuse(format_args!("the {} {problem}", name_of::<T>()))
}

const BORROWED: &str = "is in use by a method that has not returned";
const GONE: &str = "is gone: it was taken, or its scope has ended";

impl<T> Object<T> {
    #[inline]
    pub fn with<R>(&self, action: impl FnOnce(&T) -> R) -> Result<R> {
        match &*self.0.try_borrow().map_err(|_| refuse::<T>(BORROWED))? {
            Place::Owned(value) => Ok(action(value)),
            // SAFETY: the loan has not ended, and cannot while this call, which its scope is waiting for, goes on.
            Place::Shared(value) | Place::Exclusive(value) => Ok(action(unsafe { value.as_ref() })),
            Place::Gone => Err(refuse::<T>(GONE)),
        }
    }

    #[inline]
    pub fn with_mut<R>(&self, action: impl FnOnce(&mut T) -> R) -> Result<R> {
        match &mut *self.0.try_borrow_mut().map_err(|_| refuse::<T>(BORROWED))? {
            Place::Owned(value) => Ok(action(value)),
            // SAFETY: as in `with`. The loan is exclusive, and the cell lets one use of it go on at a time.
            Place::Exclusive(value) => Ok(action(unsafe { value.as_mut() })),
            Place::Shared(_) => Err(refuse::<T>("is lent for reading only")),
            Place::Gone => Err(refuse::<T>(GONE)),
        }
    }

    pub fn take(&self) -> Result<T> {
        let mut place = self.0.try_borrow_mut().map_err(|_| refuse::<T>(BORROWED))?;
        match std::mem::replace(&mut *place, Place::Gone) {
            Place::Owned(value) => Ok(value),
            Place::Gone => Err(refuse::<T>(GONE)),
            loan => {
                *place = loan;
                Err(refuse::<T>("is only lent"))
            }
        }
    }

    /// # Safety
    /// The loan must end before the borrow that it stands for, and before the engine's lock is let go.
    pub unsafe fn start_loan(&self, place: Place<T>) {
        self.0.replace(place);
    }

    pub fn end_loan(&self) {
        self.0.replace(Place::Gone);
    }
}
