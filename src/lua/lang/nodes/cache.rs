//! Inline cache entries, and the guards that they share.

use std::cell::Cell;

use crate::heap::{Assumption, Gc, Shape, Survivors, Tag, Tracer, Value};
use crate::lua::lang::extension::Intrinsic;
use crate::lua::lang::{Lua, Node, Vm};
use crate::lua::object::numbers::Format;
use crate::lua::object::table::{Table, TableData, layout};
use crate::vm::{Arm, Cache, Machine, Miss};

/// More than this many cases cost more to test than to look up.
const MAX_ENTRIES: usize = 6;

/// What a node does when an entry's guards hold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)]
pub enum Action {
    /// Reads or overwrites this slot of the receiver, which is not nil.
    Slot(u32),
    /// Reads or writes the receiver's slot, since a nil there means nothing to the metatable.
    SlotOrNil,
    /// Gives the entry's value.
    Constant,
    /// Reads this slot of the entry's value, a table further up the chain.
    Inherited(u32),
    /// Calls the entry's value, a metamethod of the receiver or left operand.
    Handler,
    /// Calls the entry's value, a metamethod of the right operand, if the left has this tag.
    RightHandler(Tag),
    /// Gives the entry's value for any string.
    StringMethod,
    /// Gives the entry's value for a userdata whose metatable has the entry's shape.
    UserdataMethod,
    /// Adds a slot, which takes the table to `next_shape`. A value of the entry's is fixed by it.
    Add { may_grow: bool },
    /// Makes a table of the entry's shape, with room for `slot` slots. Its samples raise that, or else lower it.
    Construct { may_grow: bool },
    /// Reads or writes an item of a numeric buffer in this format.
    Buffer(Format),
    /// Runs a library function inline, if the callee is the entry's value.
    Intrinsic(Intrinsic),
}

/// What a node remembers of one case. What a hit needs comes first.
#[repr(C)]
pub struct Entry {
    /// The receiver's.
    pub shape: Option<Gc<Shape>>,
    pub action: Action,
    /// The key's slot in the receiver, if it has one.
    pub slot: Option<u32>,
    /// The shape of the receiver's metatable, if that matters.
    pub metatable_shape: Option<Gc<Shape>>,
    pub next_shape: Option<Gc<Shape>>,
    /// That the watched tables involved are as they were.
    pub assumption: Option<Gc<Assumption>>,
    /// Weak.
    pub value: Value,
    /// A constructor's latest table, held weakly, and how many more it will look at.
    pub sample: Cell<(Option<Table>, u8)>,
}

impl Entry {
    pub fn new(action: Action) -> Entry {
        Entry {
            shape: None,
            action,
            slot: None,
            metatable_shape: None,
            next_shape: None,
            assumption: None,
            value: Value::MISSING,
            sample: Cell::default(),
        }
    }

    pub fn on_metatable(table: Table, action: Action) -> Entry {
        Entry { metatable_shape: Some(table.metatable_or_none().shape()), ..Entry::new(action) }
    }

    /// Whether both do the same, once the receiver's shape has been checked.
    fn acts_as(&self, other: &Entry) -> bool {
        (self.action, self.slot, self.value) == (other.action, other.slot, other.value)
            && (self.metatable_shape, self.next_shape) == (other.metatable_shape, other.next_shape)
            && self.assumption == other.assumption
    }

    /// Whether this entry makes the other one needless.
    fn supersedes(&self, old: &Entry) -> bool {
        let widens = match (old.action, self.action) {
            (Action::Slot(_), Action::SlotOrNil) => true,
            (Action::Add { .. }, Action::Add { .. }) => {
                old.metatable_shape == self.metatable_shape && old.next_shape == self.next_shape
            }
            _ => false,
        };
        widens && old.shape == self.shape
    }
}

impl Cache for Entry {
    fn trace(&self, tracer: &mut Tracer) {
        [self.shape, self.metatable_shape, self.next_shape]
            .into_iter()
            .for_each(|shape| tracer.optional(shape));
        tracer.optional(self.assumption);
    }

    fn survives(&self, survivors: &Survivors) -> bool {
        self.sample.update(|(table, left)| (table.filter(|&table| survivors.has(table)), left));
        survivors.has_value(self.value)
    }
}

/// Removes the entries whose assumption has broken.
pub fn forget_broken(vm: &mut Vm, node: &Node) {
    let before = node.caches.len();
    vm.uncache(node, |entry| entry.assumption.is_some_and(|assumption| !assumption.holds()));
    if node.caches.len() < before {
        node.count_broken_assumption();
    }
}

/// Most of a chunk's top level runs once, and an entry would only cost time and memory.
pub fn runs_once(vm: &Vm, node: &Node) -> bool {
    let is_main = vm.frame().body().is_some_and(|body| body.prototype.first_line == 0);
    is_main && vm.frame().target().is_first_run_of(node)
}

/// Adds the entry that `make` gives, or makes the node megamorphic if it has none or no room.
pub fn learn(vm: &mut Vm, node: &Node, make: impl FnOnce(&mut Vm) -> Option<Entry>) {
    if node.has(Arm::GENERIC) || runs_once(vm, node) {
        return;
    }
    forget_broken(vm, node);
    let has_room = node.caches.len() < MAX_ENTRIES && !node.has_churned();
    if !has_room {
        // The cases that came first are seldom the common ones, and each costs the others a test.
        vm.uncache(node, |entry| entry.shape.is_some() && entry.action != Action::Handler);
    }
    let entry = if has_room { make(vm) } else { None };
    match entry {
        Some(entry) => {
            vm.uncache(node, |old| entry.supersedes(old));
            vm.cache(node, entry);
        }
        None => vm.enable(node, Arm::GENERIC),
    }
}

/// Misses unless the table, whose shape has been loaded, has the entry's.
#[inline(always)]
pub fn expect_shape<M: Machine<Lua>>(
    m: &mut M,
    entry: &Entry,
    table: M::Ptr,
    shape: M::Ptr,
) -> Result<(), Miss> {
    // A table keeps a shape of its own until its assumptions break.
    if let Some(known) =
        m.known::<TableData>(table).map(|table| Table(table).shape()).filter(|shape| shape.is_own())
    {
        if entry.shape != Some(known) {
            return Err(Miss);
        }
        if entry.assumption.is_some_and(|assumption| m.assume(assumption).is_ok()) {
            return Ok(());
        }
    }
    let expected = m.pointer(entry.shape.map(Gc::erase));
    let same = m.same(shape, expected);
    m.guard(same)
}

/// As [`expect_shape`], for a node that tries all of its entries. Those that differ only in their shape share one piece
/// of compiled code: the first of them tests for all their shapes, and the others miss.
#[inline(always)]
pub fn expect_shape_or_alike<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    entry: &Entry,
    table: M::Ptr,
    shape: M::Ptr,
) -> Result<(), Miss> {
    if !M::RECORDS || m.known::<TableData>(table).is_some() {
        return expect_shape(m, entry, table, shape);
    }
    let mut has_any = None;
    for alike in node.caches.iter().filter(|other| other.shape.is_some() && other.acts_as(entry)) {
        if has_any.is_none() && !std::ptr::eq(alike, entry) {
            return Err(Miss);
        }
        let expected = m.pointer(alike.shape.map(Gc::erase));
        let has_this = m.same(shape, expected);
        has_any = Some(has_any.map_or(has_this, |has_earlier| m.or(has_earlier, has_this)));
    }
    m.guard(has_any.ok_or(Miss)?)
}

/// Misses unless what the entry assumes of the table's metatable, and beyond, still holds.
#[inline(always)]
pub fn expect_metatable<M: Machine<Lua>>(m: &mut M, entry: &Entry, table: M::Ptr) -> Result<(), Miss> {
    if let Some(expected) = entry.metatable_shape {
        let metatable = m.load_pointer(table, layout::METATABLE);
        let shape = m.load_pointer(metatable, layout::SHAPE);
        m.expect_object(shape, expected)?;
    }
    match entry.assumption {
        Some(assumption) => m.assume(assumption),
        None => Ok(()),
    }
}

/// Misses unless the table has no metatable.
#[inline(always)]
pub fn expect_plain<M: Machine<Lua>>(m: &mut M, table: M::Ptr) -> Result<(), Miss> {
    let metatable = m.load_pointer(table, layout::METATABLE);
    m.expect_object(metatable, m.vm().language.tables.no_metatable)
}

#[inline(always)]
pub fn load_slot<M: Machine<Lua>>(m: &mut M, table: M::Ptr, slot: u32) -> M::Value {
    let slots = m.load_pointer(table, layout::SLOTS);
    m.load(slots, layout::slot(slot))
}

#[inline(always)]
pub fn store_slot<M: Machine<Lua>>(m: &mut M, table: M::Ptr, slot: u32, value: M::Value) {
    let slots = m.load_pointer(table, layout::SLOTS);
    m.store(slots, layout::slot(slot), value);
    m.barrier(table, value);
}
