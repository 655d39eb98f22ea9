//! A userdata's Rust value, which it owns or borrows.
//!
//! Two kinds of reference are made here without the compiler's help.
//!
//! **Into a value on the stack**, for a closure that may use the engine, and so cannot be inside a borrow of
//! the context. The value stays alive because only the code that pushed it pops it, and that code is waiting
//! for the closure. This folder keeps that rule, and a host's code cannot break it: it can only push onto a
//! [`Stack`], or make a new one, which pops what lies above. Objects never move, nothing borrows a
//! userdata's value uniquely, and the stack's lock keeps the engine open and on this thread.
//!
//! **To a lent `T`, from a [`Place`].** These invariants hold:
//!
//! 1. A pointer is in a place only while the borrow that it was made from lasts. Only
//!    [`Object::start_loan`] puts one there, and its caller answers for that.
//! 2. A reference to a lent `T` exists only within `with` or `with_mut`, under the matching borrow of the cell.
//!    So references obey Rust's rules among themselves, and a loan cannot end beneath one.
//! 3. `Shared` never gives `&mut T`, and neither kind of loan can be taken.
#![allow(unsafe_code)]

use std::cell::{Ref, RefCell, RefMut};
use std::ptr::NonNull;

use super::hosted::Hosted;
use super::stack::Stack;
use super::{Error, MaybeSend, Result};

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

impl Stack<'_> {
    /// Lends the object at an index to `action`.
    #[inline(always)]
    pub(super) fn with_object<T: 'static, R>(
        &self,
        index: usize,
        action: impl FnOnce(&Object<T>) -> R,
    ) -> Result<R> {
        let hosted = self.with(|context| context.to_userdata::<Hosted<Object<T>>>(index).map(NonNull::from));
        let hosted = hosted.ok_or_else(|| self.wrong_type(index, name_of::<T>()))?;
        // SAFETY: the userdata stays on the stack until `action` returns, and its value is only ever shared.
        Ok(action(unsafe { hosted.as_ref() }.get()))
    }

    /// Lends the bytes at an index to `action`, if they are a string's.
    #[cfg(feature = "serde")]
    pub(super) fn with_bytes<R>(&self, index: usize, action: impl FnOnce(Option<&[u8]>) -> R) -> R {
        let value = self.with(|context| context.to_unrooted(index));
        // SAFETY: the string stays on the stack until `action` returns.
        action(unsafe { value.bytes() })
    }
}

#[cold]
fn refuse<T>(problem: &str) -> Error {
    Error::misuse(format_args!("the {} {problem}", name_of::<T>()))
}

const BORROWED: &str = "is in use by a method that has not returned";
const GONE: &str = "is gone: it was taken, or its scope has ended";

impl<T> Place<T> {
    fn not_owned(&self) -> Error {
        refuse::<T>(if matches!(self, Place::Gone) { GONE } else { "is only lent" })
    }
}

impl<T> Object<T> {
    /// Without a value, it is for [`Object::start_loan`].
    pub fn hosted(value: Option<T>) -> Hosted<Self>
    where
        T: MaybeSend,
    {
        let object = Object(value.map_or(Place::Gone, Place::Owned).into());
        // SAFETY: an owned `T` is `MaybeSend`, and whoever starts a loan ends it under the same lock.
        unsafe { Hosted::local(object) }
    }

    #[inline]
    pub fn with<R>(&self, action: impl FnOnce(&T) -> R) -> Result<R> {
        match &*self.0.try_borrow().map_err(|_| refuse::<T>(BORROWED))? {
            Place::Owned(value) => Ok(action(value)),
            // SAFETY: the lender's borrow lasts (invariant 1), and the cell rules out a `&mut T` (2).
            Place::Shared(value) | Place::Exclusive(value) => Ok(action(unsafe { value.as_ref() })),
            Place::Gone => Err(refuse::<T>(GONE)),
        }
    }

    #[inline]
    pub fn with_mut<R>(&self, action: impl FnOnce(&mut T) -> R) -> Result<R> {
        match &mut *self.0.try_borrow_mut().map_err(|_| refuse::<T>(BORROWED))? {
            Place::Owned(value) => Ok(action(value)),
            // SAFETY: the lender's borrow lasts and is unique (invariant 1), and so is the cell's (2).
            Place::Exclusive(value) => Ok(action(unsafe { value.as_mut() })),
            Place::Shared(_) => Err(refuse::<T>("is lent for reading only")),
            Place::Gone => Err(refuse::<T>(GONE)),
        }
    }

    pub fn borrow_owned(&self) -> Result<Ref<'_, T>> {
        let place = self.0.try_borrow().map_err(|_| refuse::<T>(BORROWED))?;
        let owned =
            Ref::filter_map(place, |place| if let Place::Owned(value) = place { Some(value) } else { None });
        owned.map_err(|place| place.not_owned())
    }

    pub fn borrow_owned_mut(&self) -> Result<RefMut<'_, T>> {
        let place = self.0.try_borrow_mut().map_err(|_| refuse::<T>(BORROWED))?;
        let owned =
            RefMut::filter_map(
                place,
                |place| if let Place::Owned(value) = place { Some(value) } else { None },
            );
        owned.map_err(|place| place.not_owned())
    }

    pub fn take(&self) -> Result<T> {
        let mut place = self.0.try_borrow_mut().map_err(|_| refuse::<T>(BORROWED))?;
        match std::mem::replace(&mut *place, Place::Gone) {
            Place::Owned(value) => Ok(value),
            other => {
                *place = other;
                Err(place.not_owned())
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
