//! References and pointers into an engine.
//!
//! The public API gives only references that borrow a [`Context`]. A collection needs the engine uniquely,
//! and the context is the only way to that, so none can happen while such a reference lasts.
//!
//! The Rust API's handles outlive any such borrow, and get opaque pointers. Those keep nothing alive, so
//! making one is safe and following it is not. Each `unsafe fn` passes its whole condition on to its
//! caller, and adds only these facts of the core:
//!
//! - Objects never move, and an engine in a box does not either.
//! - A string's bytes never change, so reading them needs no lock.
//! - [`Strings`] keeps the memory of every string that was alive when its engine ended.
#![allow(unsafe_code)]

use std::fmt;
use std::ptr::NonNull;

use super::{Context, Element, Engine};
use crate::heap::{Gc, Heap, Str, Value};
use crate::lua::lang::Vm;
use crate::lua::object::numbers::Numbers;
use crate::lua::object::userdata::Userdata;

/// A value that the collector does not see here. `==` is identity.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Unrooted(Value);

impl Unrooted {
    /// The bytes, if it is a string.
    ///
    /// # Safety
    /// The stack or a reference must keep the value alive for `'a`, in its engine or its [`Strings`].
    #[inline]
    pub unsafe fn bytes<'a>(self) -> Option<&'a [u8]> {
        Some(self.0.get::<Str>()?.bytes())
    }
}

impl fmt::Debug for Unrooted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0.bits())
    }
}

impl Context<'_> {
    /// Borrows an object that has just been reached from this engine's stack.
    #[inline]
    pub(super) fn borrow<T>(&self, object: Gc<T>) -> &T {
        // SAFETY: it is alive now, and nothing is collected while the context is borrowed.
        unsafe { object.borrow_unbounded() }
    }

    /// The items of a [numeric buffer](Context::new_buffer) that was made of `T`. They never move. `[-0, +0]`
    pub fn to_buffer<T: Element>(&mut self, index: usize) -> Option<&mut [T]> {
        let userdata = self.borrow(self.at(index).get::<Userdata>()?);
        let Numbers(items) = userdata.payload.downcast_ref::<Numbers<T>>()?;
        // SAFETY: a cell is laid out as its content. Only the engine has other ways to the items, and it
        // neither runs nor collects while the context is borrowed uniquely.
        Some(unsafe { std::slice::from_raw_parts_mut(items.as_ptr().cast_mut().cast(), items.len()) })
    }

    #[inline]
    pub(crate) fn to_unrooted(&self, index: usize) -> Unrooted {
        Unrooted(self.at(index))
    }

    /// # Safety
    /// The value must be this engine's, and the stack or a reference must have kept it alive.
    #[inline]
    pub(crate) unsafe fn push_unrooted(&mut self, value: Unrooted) {
        self.push(value.0);
    }
}

/// An engine, whether it is owned or borrowed.
#[derive(Clone, Copy)]
pub(crate) struct EnginePointer(NonNull<Vm>);

impl EnginePointer {
    pub fn owning(engine: Engine) -> Self {
        EnginePointer(NonNull::from(Box::leak(engine.0)))
    }

    #[inline]
    pub fn borrowing(context: &mut Context) -> Self {
        EnginePointer(NonNull::from(&mut *context.0))
    }

    /// # Safety
    /// For `'a` the engine must live, and be used only through the result.
    #[inline(always)]
    pub unsafe fn context<'a>(mut self) -> Context<'a> {
        // SAFETY: the caller's condition is that of a unique reference.
        Context(unsafe { self.0.as_mut() })
    }

    /// # Safety
    /// The pointer must come from [`EnginePointer::owning`], and no copy of it may be used again.
    pub unsafe fn into_engine(self) -> Engine {
        // SAFETY: it is the box that `owning` leaked, and nothing else refers to that.
        Engine(unsafe { Box::from_raw(self.0.as_ptr()) })
    }
}

/// What is left of an engine whose strings may still be read.
pub(crate) struct Strings {
    _heap: Box<Heap>,
}

impl Engine {
    /// Drops the engine, all but the memory of its strings.
    pub(crate) fn into_strings(self) -> Strings {
        Strings { _heap: Box::new(self.0.into_strings()) }
    }
}
