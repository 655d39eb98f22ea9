//! Slow paths that compiled code can call without leaving.
//!
//! # Soundness
//!
//! A [`HelperContext`] is an engine under another name, which shows only a part of it. It is
//! `repr(transparent)`, so a reference to one is a valid reference to the other, and is passed in the
//! same way. That allows the two casts of references here, and calling a function of a context as a
//! function of an engine. So both machines call every helper alike, with no adapter between.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut, Range};

use crate::abi::MAX_HELPER_ARGUMENTS;
use crate::base::Effects;
use crate::heap::{Heap, Value};
use crate::vm::{Language, Vm};

type Unconfined<L, const N: usize> = fn(&mut Vm<L>, [Value; N]) -> Value;
type Confined<L, const N: usize> = fn(&mut HelperContext<L>, [Value; N]) -> Value;

/// A plain Rust function of up to four values, with its effects.
///
/// It gets a [`HelperContext`], so it cannot see the frame, raise an error, call guest code, collect or
/// break an assumption. Where one of those is needed it returns [`Value::MISSING`], before its first effect.
pub struct Helper<L: Language, const N: usize> {
    pub(crate) name: &'static str,
    pub(crate) effects: Effects,
    pub(crate) run: Unconfined<L, N>,
}

impl<L: Language, const N: usize> Helper<L, N> {
    /// The name appears in printed IR.
    pub const fn define(name: &'static str, effects: Effects, run: Confined<L, N>) -> Self {
        // SAFETY: the two types differ only in a reference to a transparent wrapper.
        let run = unsafe { std::mem::transmute::<Confined<L, N>, Unconfined<L, N>>(run) };
        Helper::unconfined(name, effects, run)
    }

    /// As [`Helper::define`], for a function that is trusted to use no more than a [`HelperContext`] offers.
    #[deprecated(note = "its function can do what a helper must not: use `Helper::define`")]
    pub const fn new(name: &'static str, effects: Effects, run: Unconfined<L, N>) -> Self {
        Helper::unconfined(name, effects, run)
    }

    /// For the recorder's own helpers, which work on the stack.
    pub(crate) const fn unconfined(name: &'static str, effects: Effects, run: Unconfined<L, N>) -> Self {
        assert!(N <= MAX_HELPER_ARGUMENTS);
        Helper { name, effects, run }
    }
}

/// The part of an engine that a [`Helper`] may use.
///
/// A [`Vm`] dereferences to it, so one function that takes a context serves helpers, slow paths and
/// native functions alike. There is no way back from a context to its engine:
///
/// ```compile_fail
/// # use trufa::node::{HelperContext, Language};
/// fn peek<L: Language>(cx: &mut HelperContext<L>) {
///     cx.frame();
/// }
/// ```
#[repr(transparent)]
pub struct HelperContext<L: Language>(Vm<L>);

impl<L: Language> HelperContext<L> {
    /// The objects.
    #[inline(always)]
    pub fn heap(&self) -> &Heap {
        &self.0.heap
    }

    /// The objects, for allocating and storing.
    #[inline(always)]
    pub fn heap_mut(&mut self) -> &mut Heap {
        &mut self.0.heap
    }

    /// The language's own state.
    #[inline(always)]
    pub fn language(&self) -> &L {
        &self.0.language
    }

    /// The heap and the language's state, both at once.
    #[inline(always)]
    pub fn parts_mut(&mut self) -> (&mut Heap, &mut L) {
        (&mut self.0.heap, &mut self.0.language)
    }

    /// Counts work, as [`Vm::spend`] does.
    #[inline(always)]
    pub fn spend(&self, units: u32) {
        self.0.heap.spend(units);
    }

    /// Whether the helper should give up and miss: see [`Vm::must_stop`].
    #[inline(always)]
    pub fn must_stop(&mut self) -> bool {
        self.0.must_stop()
    }

    /// The values that the node has put on the stack with [`Machine::spill`](super::Machine::spill).
    #[inline(always)]
    pub fn span(&self, positions: Range<usize>) -> &[Value] {
        self.0.span(positions)
    }
}

impl<L: Language> Deref for Vm<L> {
    type Target = HelperContext<L>;

    #[inline(always)]
    fn deref(&self) -> &HelperContext<L> {
        // SAFETY: a context is a transparent wrapper of an engine.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }
}

impl<L: Language> DerefMut for Vm<L> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut HelperContext<L> {
        // SAFETY: as for `deref`.
        unsafe { &mut *std::ptr::from_mut(self).cast() }
    }
}
