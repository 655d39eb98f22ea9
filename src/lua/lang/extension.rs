//! The slots that the language leaves for the layers above it: the library and the embedder.
//!
//! Both keep state within an engine, and the language needs a few things of the library. Each layer
//! fills its slot by implementing [`Slot`] for it. That happens at compile time, so the state lies
//! inside [`Lua`] and is reached without a lookup, a cast or an indirect call. Its fields are
//! private to its layer, so the language sees only the traits here.

use super::nodes::{Entry, Step};
use super::{Function, Lua, Node, Vm};
use crate::heap::{Trace, Value};
use crate::vm::{Machine, Moment, Switch};

/// Says what a slot holds.
pub trait Slot {
    /// It starts as its default, and is a root for the collector.
    type State: Default + Trace;
}

/// Its state must implement [`Library`].
pub enum LibrarySlot {}
pub(in crate::lua) enum EmbedderSlot {}

pub type LibraryState = <LibrarySlot as Slot>::State;
pub type Intrinsic = <LibraryState as Library>::Intrinsic;
pub(in crate::lua) type EmbedderState = <EmbedderSlot as Slot>::State;

/// What the language asks of its library.
pub trait Library {
    /// Names the inline form of a library function, which a call node keeps in its cache.
    type Intrinsic: Copy + PartialEq + std::fmt::Debug;

    /// Makes the functions that the other methods give. It opens no library.
    fn initialize(vm: &mut Vm);

    /// The function that brings an error to the nearest protected call.
    fn unwinder(&self) -> Option<Function>;

    /// A function that should run now, between two nodes, such as the one that runs finalizers.
    fn pending_call(vm: &Vm) -> Option<Function>;

    /// Calls a debug hook: see [`Language::observer`](crate::vm::Language::observer).
    fn observer(vm: &mut Vm, moment: Moment) -> Option<usize>;

    /// See [`Language::quick_switch`](crate::vm::Language::quick_switch).
    fn quick_switch(vm: &Vm, function: Function, arguments: &[Value]) -> Option<Switch<Lua>>;

    /// The iterator over all of a table's entries. A `for` loop does its work without calling it.
    fn entry_iterator(&self) -> Option<Function>;

    /// Likewise, the iterator over the items from 1 to the first nil.
    fn item_iterator(&self) -> Option<Function>;

    /// Does the call of another of its iterators inline, with `count` results from a slot up, or misses.
    fn step_iterator<M: Machine<Lua>>(
        m: &mut M,
        iterator: M::Value,
        first: crate::vm::Slot,
        count: usize,
    ) -> Step<M>;

    /// The function's intrinsic, if it has one.
    fn intrinsic_of(function: Function) -> Option<Self::Intrinsic>;

    /// Completes the cache entry for a call whose arguments are on the stack, or refuses to have one.
    fn specialize_intrinsic(
        vm: &mut Vm,
        node: &Node,
        intrinsic: Self::Intrinsic,
        entry: Entry,
    ) -> Option<Entry>;

    /// Does a call of `count` arguments inline, or misses. It is given the first three, padded with nils.
    /// If their number varies, it is given only nils.
    fn run_intrinsic<M: Machine<Lua>>(
        m: &mut M,
        node: &Node,
        entry: &Entry,
        intrinsic: Self::Intrinsic,
        count: Option<usize>,
        arguments: [M::Value; 3],
    ) -> Step<M>;
}
