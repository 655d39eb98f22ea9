//! Table constructors. A site watches its first few tables, and makes room for the fields that
//! they went on to gain. Later tables may stay smaller, so a site that leaves much room looks again
//! whenever the heap has doubled, and then only takes room away.

use super::cache::{Action, Entry};
use super::variables::body_of;
use super::{Step, cache, index, lua};
use crate::attempt;
use crate::base::Compare;
use crate::heap::{Assumption, Gc, Header, Heap, Kind, Object, Shape, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::load::Body;
use crate::lua::lang::state::TABLE;
use crate::lua::lang::{Lua, Node, Vm, names};
use crate::lua::object::table::{Origin, Table, TableData, layout};
use crate::lua::syntax::{Instruction, StringId};
use crate::vm::{Arm, Helper, Machine, Miss, Slow};

pub const INLINE: Arm = Arm::new(0, "Inline");
pub const BULK: Arm = Arm::new(1, "Bulk");

const SAMPLES: u8 = 6;
const MAX_INLINE_SLOTS: u32 = 32;
const MAX_INLINE_ITEMS: u64 = 16;
/// This many unused slots take less memory than the table itself.
const MAX_UNREVIEWED_SLOTS: u32 = 3;
/// In a smaller heap, unused room costs less than compiling again would.
const FIRST_REVIEW_BYTES: usize = 32 << 20;

/// When the sites that leave much room look at their tables again.
pub struct Review {
    /// That the heap has not reached `due_bytes`.
    pub not_due: Gc<Assumption>,
    due_bytes: usize,
}

impl Review {
    pub fn new(heap: &mut Heap) -> Review {
        Review { not_due: heap.allocate(Assumption::default()), due_bytes: FIRST_REVIEW_BYTES }
    }

    /// Follows each collection.
    pub fn start_if_due(vm: &mut Vm) {
        let in_use = vm.heap.bytes_in_use();
        if in_use < vm.language.review.due_bytes {
            return;
        }
        let next = Review { due_bytes: in_use.saturating_mul(2), ..Review::new(&mut vm.heap) };
        let due = std::mem::replace(&mut vm.language.review, next);
        vm.break_assumption(due.not_due, || "the heap's size".into());
    }
}

#[inline(always)]
pub fn new_table<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    match node.caches.first() {
        Some(entry) if M::RECORDS || entry.sample.get().1 == 0 => {
            m.out_of_line(move |m| allocate(m, node, entry))
        }
        _ => m.respecialize(node, sample),
    }
}

fn allocate<M: Machine<Lua>>(m: &mut M, node: &Node, entry: &Entry) -> Step<M> {
    const RESERVE: Helper<Lua, 2> = Helper::define("reserve", layout::STORING, |cx, [table, items]| {
        // If this is refused, storing the items reports it.
        _ = Table(table.cast()).grow_array(cx.heap_mut(), items.bits() as usize);
        Value::NIL
    });
    let (Some(shape), Some(capacity)) = (entry.shape, entry.slot) else {
        unreachable!("a constructor's entry has both")
    };
    if entry.assumption.is_some_and(|not_due| m.assume(not_due).is_err()) {
        return m.respecialize(node, sample);
    }
    let inline_items = if node.data() <= MAX_INLINE_ITEMS { node.data() as i32 } else { 0 };
    let slots_end = layout::SIZE + capacity as i32 * Value::SIZE;
    let items_start = slots_end + Header::SIZE;
    let size = if inline_items > 0 { items_start + inline_items * Value::SIZE } else { slots_end };

    let table = m.allocate(TableData::KIND, size as usize);
    let zero = m.int(0);
    let nil = m.value(Value::NIL);
    let room = m.int(capacity.into());
    m.store_int(table, layout::SLOT_CAPACITY, room);
    m.store_int(table, layout::LENGTH, zero);
    let slots = inside(m, table, layout::SIZE);
    let array = if inline_items > 0 {
        let array = inside(m, table, items_start);
        let (kind, items) = (m.int(Kind::EMBEDDED.number().into()), m.int(inline_items.into()));
        m.store_int(array, layout::ARRAY_KIND, kind);
        m.store_int(array, layout::CAPACITY, items);
        for index in 0..inline_items {
            let item = inside(m, array, index * Value::SIZE);
            m.store(item, layout::ITEM, nil);
        }
        array
    } else {
        let empty = m.object(lua(m).tables.empty_array);
        inside(m, empty, Header::SIZE)
    };
    let shape_pointer = m.object(shape);
    let no_metatable = m.object(lua(m).tables.no_metatable);
    let none = m.pointer(None);
    m.store_pointer(table, layout::SHAPE, shape_pointer);
    m.store_pointer(table, layout::METATABLE, no_metatable);
    m.store_pointer(table, layout::SLOTS, slots);
    m.store_pointer(table, layout::ARRAY, array);
    m.store_pointer(table, layout::HASH, none);
    for slot in 0..shape.slot_count() {
        m.store(slots, layout::slot(slot), nil);
    }
    let table = m.box_pointer(TABLE, table);
    if node.data() > MAX_INLINE_ITEMS {
        let items = m.value(Value::int(node.data() as i64));
        m.helper(&RESERVE, [table, items]);
    }
    m.produce(node.a.slot(), table)
}

#[inline(always)]
fn inside<M: Machine<Lua>>(m: &mut M, object: M::Ptr, bytes: i32) -> M::Ptr {
    let bytes = m.int(bytes.into());
    m.offset(object, bytes)
}

/// The shape with the keys that the running constructor lays out.
fn first_shape(vm: &mut Vm) -> Gc<Shape> {
    let target = vm.frame().target();
    let at = vm.frame().node_index().expect("a node is running");
    let Instruction::NewTable { keys, .. } = body_of(&target).prototype.instructions.at(at) else {
        unreachable!("it is a constructor")
    };
    shape_with(vm, body_of(&target), &keys)
}

pub fn shape_with(vm: &mut Vm, body: &Body, keys: &[StringId]) -> Gc<Shape> {
    let strings = &body.chunk.strings;
    let root = vm.language.tables.root_shape;
    keys.iter().fold(root, |shape, &key| shape.successor(&mut vm.heap, strings[key as usize], None))
}

/// The site's entry before it has seen any table.
fn first_entry(shape: Gc<Shape>) -> Entry {
    Entry {
        shape: Some(shape),
        slot: Some(shape.slot_count()),
        sample: (None, SAMPLES).into(),
        ..Entry::new(Action::Construct { may_grow: true })
    }
}

fn sample(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    if node.caches.is_empty() {
        let shape = first_shape(vm);
        if cache::runs_once(vm, node) {
            construct(vm, node, shape, shape.slot_count())?;
            return Ok(Slow::Next);
        }
        vm.cache(node, first_entry(shape));
    }
    let entry = node.caches.first().expect("the entry was just made");
    let shape = entry.shape.expect("a constructor's entry has a shape");
    let old_capacity = entry.slot.expect("a constructor's entry has a capacity");
    let is_due = entry.assumption.is_some_and(|not_due| !not_due.holds());
    let may_grow = !is_due && entry.action == Action::Construct { may_grow: true };
    let (previous, left) = if is_due { (None, SAMPLES) } else { entry.sample.get() };
    let capacity = match previous.map(|table| table.shape().slot_count().min(MAX_INLINE_SLOTS)) {
        Some(reached) if may_grow => old_capacity.max(reached),
        Some(reached) => old_capacity.min(reached).max(shape.slot_count()),
        None => old_capacity,
    };
    if is_due || capacity != old_capacity {
        let is_roomy = capacity - shape.slot_count() > MAX_UNREVIEWED_SLOTS;
        let assumption = is_roomy.then_some(vm.language.review.not_due);
        let action = Action::Construct { may_grow };
        vm.uncache(node, |_| true);
        vm.cache(node, Entry { shape: Some(shape), slot: Some(capacity), assumption, ..Entry::new(action) });
    }
    let table = construct(vm, node, shape, capacity)?;
    node.caches.iter().for_each(|entry| entry.sample.set((Some(table), left.saturating_sub(1))));
    vm.heap.touch(vm.frame().target());
    Ok(Slow::Next)
}

/// Puts a new table in the node's slot.
fn construct(vm: &mut Vm, node: &Node, shape: Gc<Shape>, capacity: u32) -> Result<Table, Error> {
    let table = Table::with_shape(&mut vm.heap, &vm.language.tables, shape, capacity as usize);
    table.grow_array(&mut vm.heap, node.data() as usize)?;
    vm.set_slot(node.a.slot(), table.into());
    Ok(table)
}

/// The table has its constructor's shape, unless the `debug` library has handed it out.
#[inline(always)]
pub fn init_field<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    if m.assume(lua(m).constructors_unseen).is_err() {
        return m.interpret(node, init_field_by_key);
    }
    let (table, value) = (m.get(node.b.slot()), m.get(node.a.slot()));
    let table = m.as_pointer(table);
    cache::store_slot(m, table, node.c.number() as u32, value);
    m.next()
}

fn init_field_by_key(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let (prototype, at) = names::instruction_of(vm.frame()).expect("a node is running");
    let key = (0..at).rev().find_map(|at| match prototype.instructions.at(at) {
        Instruction::NewTable { result, keys, .. } if usize::from(result) == node.b.slot().index() => {
            Some(keys[node.c.number()])
        }
        _ => None,
    });
    let target = vm.frame().target();
    let key = body_of(&target).chunk.strings[key.expect("a constructor starts earlier") as usize];
    Table(vm.slot(node.b.slot()).cast()).store_field(vm, key, vm.slot(node.a.slot()), Origin::Source)?;
    Ok(Slow::Next)
}

#[inline(always)]
pub fn init_items<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    m.out_of_line(move |m| {
        let count = m.resolve(node, node.a.slot() + 1, node.b.count());
        if let Some(count @ 1..) = count.filter(|&count| node.data() + count as u64 <= MAX_INLINE_ITEMS) {
            attempt!(m, node, INLINE, store_inline(m, node, count));
        }
        attempt!(m, node, BULK, store_in_bulk(m, node));
        m.interpret(node, |_, _| Err(crate::heap::OutOfMemory.into()))
    })
}

fn store_inline<M: Machine<Lua>>(m: &mut M, node: &Node, count: usize) -> Step<M> {
    let (table, last) = (m.get(node.a.slot()), m.get(node.a.slot() + count));
    let table = m.as_pointer(table);
    let end = m.int(node.data() as i64 + count as i64);
    let array = m.load_pointer(table, layout::ARRAY);
    let length = m.load_int(table, layout::LENGTH);
    let capacity = m.load_int(array, layout::CAPACITY);
    m.require(Compare::BelowOrEqual, end, capacity)?;
    m.require(Compare::BelowOrEqual, length, end)?;
    m.reject(last, crate::heap::Tag::NIL)?;
    for offset in 0..count {
        let value = m.get(node.a.slot() + 1 + offset);
        let position = m.int(node.data() as i64 + offset as i64);
        let item = index::item_pointer(m, table, position);
        m.store(item, layout::ITEM, value);
        m.barrier(table, value);
    }
    m.store_int(table, layout::LENGTH, end);
    m.next()
}

fn store_in_bulk<M: Machine<Lua>>(m: &mut M, node: &Node) -> Result<M::Done, Miss> {
    const STORE: Helper<Lua, 4> =
        Helper::define("items", layout::STORING, |cx, [table, stored, first, count]| {
            let first = first.bits() as usize;
            let values =
                smallvec::SmallVec::<[Value; 16]>::from_slice(cx.span(first..first + count.bits() as usize));
            Table(table.cast())
                .set_items(cx.heap_mut(), stored.bits() as usize, &values)
                .map_or(Value::MISSING, |()| Value::NIL)
        });
    let (first, count) = m.spill(node.a.slot() + 1, node.b.count());
    let arguments =
        [m.get(node.a.slot()), m.value(Value::int(node.data() as i64)), m.box_int(first), m.box_int(count)];
    m.try_helper(&STORE, arguments)?;
    m.next()
}
