//! The slots that the language leaves for the layers above it: the library and the embedder.
//!
//! Both keep state within an engine, and the language needs a few things of the library. Each layer
//! fills its slot by implementing [`Slot`] for it. That happens at compile time, so the state lies
//! inside [`Lua`](super::Lua) and is reached without a lookup, a cast or an indirect call. Its fields are
//! private to its layer, so the language sees only the traits here.

use super::{Function, Vm};
use crate::heap::Trace;
use crate::vm::Moment;

/// Says what a slot holds.
pub(in crate::lua) trait Slot {
    /// It starts as its default, and is a root for the collector.
    type State: Default + Trace;
}

/// Its state must implement [`Library`].
pub(in crate::lua) enum LibrarySlot {}
pub(in crate::lua) enum EmbedderSlot {}

pub(in crate::lua) type LibraryState = <LibrarySlot as Slot>::State;
pub(in crate::lua) type EmbedderState = <EmbedderSlot as Slot>::State;

/// What the language asks of its library.
pub(in crate::lua) trait Library {
    /// Makes the functions that the other methods give. It opens no library.
    fn initialize(vm: &mut Vm);

    /// The function that brings an error to the nearest protected call.
    fn unwinder(&self) -> Option<Function>;

    /// A function that should run now, between two nodes, such as the one that runs finalizers.
    fn pending_call(vm: &Vm) -> Option<Function>;

    /// Calls a debug hook: see [`Language::observer`](crate::vm::Language::observer).
    fn observer(vm: &mut Vm, moment: Moment) -> Option<usize>;

    /// The iterator over all of a table's entries. A `for` loop does its work without calling it.
    fn entry_iterator(&self) -> Option<Function>;

    /// Likewise, the iterator over the items from 1 to the first nil.
    fn item_iterator(&self) -> Option<Function>;
}
