//! Slow paths that compiled code can call without leaving.
//!
//! # Soundness
//!
//! - A [`HelperContext`] is an engine under another name, which shows only a part of it. It is
//!   `repr(transparent)`, so a reference to one is a valid reference to the other.
//! - An entry makes its closure out of nothing. The closure has no bytes, is `Copy`, and has been made once.
//! - Both machines give an entry the parts of real values, and take a real value's parts from it.
//! - `call_by_pointer` finds its function in the registers. Compiled code has just put it there, from the
//!   same `Helper<L, N>` from which it took that entry.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut, Range};

use crate::abi::{MAX_HELPER_ARGUMENTS, MIN_HELPER_PAYLOADS};
use crate::base::Effects;
use crate::heap::{Heap, Tag, Value};
use crate::vm::{Language, Vm};

type Unconfined<L, const N: usize> = fn(&mut Vm<L>, [Value; N]) -> Value;

/// Takes a byte for each argument's tag, and then the payloads. Gives the result's payload, and leaves its tag in the
/// engine. Each takes few more than it needs, as V8 has registers for only three payloads.
enum Entry<L: Language> {
    Two(extern "C" fn(&mut Vm<L>, u32, u64, u64) -> u64),
    Three(extern "C" fn(&mut Vm<L>, u32, u64, u64, u64) -> u64),
    Four(extern "C" fn(&mut Vm<L>, u32, u64, u64, u64, u64) -> u64),
}

/// A plain Rust function of up to four values, with its effects.
///
/// It gets a [`HelperContext`], so it cannot see the frame, raise an error, call guest code, collect or
/// break an assumption. Where one of those is needed it returns [`Value::MISSING`], before its first effect.
pub struct Helper<L: Language, const N: usize> {
    pub(crate) name: &'static str,
    pub(crate) effects: Effects,
    entry: Entry<L>,
    /// A function that is known only as a pointer has no entry of its own.
    pub(crate) pointer: Option<Unconfined<L, N>>,
}

impl<L: Language, const N: usize> Helper<L, N> {
    /// `run` is a function's name, or a closure that captures nothing. The name appears in printed IR.
    pub const fn define<F>(name: &'static str, effects: Effects, run: F) -> Self
    where
        F: Fn(&mut HelperContext<L>, [Value; N]) -> Value + Copy,
    {
        Helper::unconfined(name, effects, move |vm: &mut Vm<L>, arguments| run(vm, arguments))
    }

    /// As [`Helper::define`], for a function that refuses with `None`.
    pub(crate) const fn refusing<F>(name: &'static str, effects: Effects, run: F) -> Self
    where
        F: Fn(&mut HelperContext<L>, [Value; N]) -> Option<Value> + Copy,
    {
        Helper::define(name, effects, move |cx, arguments| run(cx, arguments).unwrap_or(Value::MISSING))
    }

    /// As [`Helper::define`], for a function that is trusted to use no more than a [`HelperContext`] offers.
    #[deprecated(note = "its function can do what a helper must not: use `Helper::define`")]
    pub const fn new(name: &'static str, effects: Effects, run: Unconfined<L, N>) -> Self {
        Helper { pointer: Some(run), ..Helper::unconfined(name, effects, call_by_pointer) }
    }

    /// For the recorder's own helpers, which work on the stack.
    pub(crate) const fn unconfined<F>(name: &'static str, effects: Effects, _run: F) -> Self
    where
        F: Fn(&mut Vm<L>, [Value; N]) -> Value + Copy,
    {
        const { assert!(size_of::<F>() == 0, "a helper is a function's name, or a closure without captures") };
        assert!(N <= MAX_HELPER_ARGUMENTS);
        let entry = match N {
            ..=MIN_HELPER_PAYLOADS => Entry::Two(enter_with_two::<L, N, F>),
            3 => Entry::Three(enter_with_three::<L, N, F>),
            _ => Entry::Four(enter_with_four::<L, N, F>),
        };
        Helper { name, effects, entry, pointer: None }
    }

    /// What compiled code calls.
    pub(crate) fn address(&self) -> usize {
        match self.entry {
            Entry::Two(entry) => entry as usize,
            Entry::Three(entry) => entry as usize,
            Entry::Four(entry) => entry as usize,
        }
    }

    /// Calls it as compiled code does, so that the engine holds its body once.
    #[inline(always)]
    pub(crate) fn call(&self, vm: &mut Vm<L>, arguments: [Value; N]) -> Value {
        if let Some(run) = self.pointer {
            return run(vm, arguments);
        }
        // A build for size unrolls no loop, and would keep the arguments in memory for one.
        let argument = |index: usize| arguments.get(index).copied().unwrap_or(Value::NIL);
        let tag = |index: usize| (argument(index).tag().0 as u32) << (8 * index);
        let tags = tag(0) | tag(1) | tag(2) | tag(3);
        let [a, b, c, d] = [argument(0).bits(), argument(1).bits(), argument(2).bits(), argument(3).bits()];
        let bits = match self.entry {
            Entry::Two(entry) => entry(vm, tags, a, b),
            Entry::Three(entry) => entry(vm, tags, a, b, c),
            Entry::Four(entry) => entry(vm, tags, a, b, c, d),
        };
        // SAFETY: the entry has just taken these parts from one value.
        unsafe { Value::from_parts(Tag(vm.registers.helper_tag), bits) }
    }
}

macro_rules! entry {
    ($name:ident($($payload:ident),*)) => {
        #[inline(never)]
        extern "C" fn $name<L: Language, const N: usize, F>(vm: &mut Vm<L>, tags: u32, $($payload: u64),*) -> u64
        where
            F: Fn(&mut Vm<L>, [Value; N]) -> Value + Copy,
        {
            enter::<L, N, F>(vm, tags, &[$($payload),*])
        }
    };
}

entry!(enter_with_two(a, b));
entry!(enter_with_three(a, b, c));
entry!(enter_with_four(a, b, c, d));

#[inline(always)]
fn enter<L: Language, const N: usize, F>(vm: &mut Vm<L>, tags: u32, payloads: &[u64]) -> u64
where
    F: Fn(&mut Vm<L>, [Value; N]) -> Value + Copy,
{
    // SAFETY: `F` has no bytes, and a value of it has been seen.
    let run: F = unsafe { std::mem::zeroed() };
    let tag = |index: usize| Tag::from_number((tags >> (8 * index)) as u8);
    // SAFETY: the caller has taken these parts from one value.
    let argument =
        |index| unsafe { Value::from_parts(tag(index), payloads.get(index).copied().unwrap_or(0)) };
    let all = [argument(0), argument(1), argument(2), argument(3)];
    let arguments = *all.first_chunk().expect("a helper has at most four arguments");
    let result = run(vm, arguments);
    vm.registers.helper_tag = result.tag().0;
    result.bits()
}

fn call_by_pointer<L: Language, const N: usize>(vm: &mut Vm<L>, arguments: [Value; N]) -> Value {
    // SAFETY: compiled code has just stored the `pointer` of a `Helper<L, N>` there.
    let run: Unconfined<L, N> = unsafe { std::mem::transmute(vm.registers.helper_pointer) };
    run(vm, arguments)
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

    /// Leaves the work to another helper. One that calls nothing else needs no frame, which in Wasm is dear.
    #[inline(always)]
    pub(crate) fn pass_on<const N: usize>(&mut self, helper: &Helper<L, N>, arguments: [Value; N]) -> Value {
        helper.call(&mut self.0, arguments)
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
