//! `table.insert`, `table.remove` and `table.move`, which all copy a run of items.

use super::access::{Needs, check_list, is_raw, lacks, pop_length, table_without, with_length};
use crate::attempt;
use crate::heap::{Heap, OutOfMemory, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{COMMON, OTHER, conclude, give_nothing};
use crate::lua::lang::nodes::{self, index};
use crate::lua::lang::state::{Event, TABLE};
use crate::lua::lang::{HelperContext, Lua, NativeResult, Node, Vm, operators, work};
use crate::lua::library::arguments::{Arguments, VALUES_PER_UNIT};
use crate::lua::library::steps::{Step, get, get_then, return_nothing, return_top, set, set_then, settle};
use crate::lua::library::{Native, Outcome};
use crate::lua::object::table::{Table, layout};
use crate::vm::{Helper, Machine};

/// The slots of its own that a function has under a run's.
pub const OWN_SLOTS: usize = 5;
const SOURCE: usize = OWN_SLOTS;
const DESTINATION: usize = OWN_SLOTS + 1;
const FROM: usize = OWN_SLOTS + 2;
const TO: usize = OWN_SLOTS + 3;
const LEFT: usize = OWN_SLOTS + 4;
const STRIDE: usize = OWN_SLOTS + 5;
const SLOTS: usize = OWN_SLOTS + 6;

/// Items to copy. `from` and `to` are the lowest indices.
pub struct Run {
    pub source: Value,
    pub destination: Value,
    pub from: i64,
    pub to: i64,
    pub count: i64,
    pub backward: bool,
}

impl Run {
    /// Puts it in the frame for [`copy`], and goes on.
    pub fn start(self, vm: &mut Vm, then: Native) -> NativeResult {
        let (offset, stride) = if self.backward { (self.count.wrapping_sub(1), -1) } else { (0, 1) };
        vm.resize_frame(OWN_SLOTS);
        vm.push(self.source);
        vm.push(self.destination);
        for number in [self.from.wrapping_add(offset), self.to.wrapping_add(offset), self.count, stride] {
            vm.push(Value::int(number));
        }
        then(vm)
    }
}

/// Copies the run's next few items, if no metamethod could be called. The last item is left to [`copy`], as is
/// one for which memory is short.
fn copy_raw_batch(vm: &mut Vm) {
    const BATCH: usize = 64;
    let source = table_without(vm, vm.argument(SOURCE), Event::Index);
    let destination = table_without(vm, vm.argument(DESTINATION), Event::NewIndex);
    let Some((source, destination)) = source.zip(destination) else { return };
    let [mut from, mut to, mut left, stride] = [FROM, TO, LEFT, STRIDE].map(|slot| vm.kept_int(slot));
    let count = (left - 1).min(BATCH as i64);
    vm.heap.spend((count as usize / VALUES_PER_UNIT) as u32);
    for _ in 0..count {
        if destination.set_item(&mut vm.heap, to, source.item(from)).is_err() {
            break;
        }
        from = from.wrapping_add(stride);
        to = to.wrapping_add(stride);
        left -= 1;
    }
    vm.arguments_mut()[FROM..=LEFT].copy_from_slice(&[from, to, left].map(Value::int));
}

/// Goes on with the frame's run. `again` must come straight back here.
pub fn copy(vm: &mut Vm, again: Native) -> Step {
    let source = vm.argument(SOURCE);
    let destination = vm.argument(DESTINATION);
    let stride = vm.kept_int(STRIDE);
    while vm.kept_int(LEFT) > 0 {
        // Otherwise an `__index` has just left the item on top.
        if vm.count() == SLOTS {
            if vm.spend(1) {
                return Ok(Some(Outcome::Poll(again)));
            }
            copy_raw_batch(vm);
            wait!(get(vm, source, vm.argument(FROM), again));
        }
        let (from, to) = (vm.kept_int(FROM), vm.kept_int(TO));
        let item = vm.pop();
        let left = vm.kept_int(LEFT) - 1;
        vm.arguments_mut()[FROM..=LEFT]
            .copy_from_slice(&[from.wrapping_add(stride), to.wrapping_add(stride), left].map(Value::int));
        wait!(set(vm, destination, Value::int(to), item, again));
    }
    Ok(None)
}

/// The value, if it is a table that gains an item at its end without a metamethod.
#[inline(always)]
fn appendable(cx: &HelperContext, list: Value) -> Option<Table> {
    table_without(cx, list, Event::Length).filter(|&table| lacks(cx, table, Event::NewIndex))
}

/// Whether [`Table::items`] now holds the items from `first` to `last`, and no metamethod concerns them.
#[inline]
fn exposes(cx: &mut HelperContext, table: Table, first: i64, last: i64) -> bool {
    table.unpack(cx.heap_mut()).is_ok()
        && first >= 1
        && last as u64 <= table.items().len() as u64
        && is_raw(cx, table, first..=last)
}

#[inline]
fn can_shift_down(cx: &mut HelperContext, table: Table, length: i64, position: i64) -> bool {
    position <= length && exposes(cx, table, position, length)
}

/// `table.insert` without a position, for a table that is [`appendable`].
#[inline(always)]
fn push(heap: &mut Heap, table: Table, item: Value) -> Result<(), OutOfMemory> {
    table.set_item(heap, table.length().wrapping_add(1), item)
}

pub fn insert(vm: &mut Vm) -> NativeResult {
    if let &[list, item] = vm.arguments()
        && let Some(table) = appendable(vm, list)
    {
        vm.within_limit(|vm| push(&mut vm.heap, table, item))?;
        return Ok(Outcome::Return(0));
    }
    check_list(vm, 0, Needs::ALL)?;
    with_length(vm, insert_with_length)
}

#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_insert<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    list: M::Value,
    item: M::Value,
) -> nodes::Step<M> {
    const PUSH: Helper<Lua, 2> = Helper::define("push", layout::STORING, |cx, [list, item]| {
        let Some(table) = appendable(cx, list) else { return Value::MISSING };
        push(cx.heap_mut(), table, item).map_or(Value::MISSING, |()| Value::NIL)
    });
    attempt!(m, node, COMMON, {
        let table = m.expect_pointer(list, TABLE)?;
        let length = index::plain_length(m, table)?;
        index::append(m, table, length, item)?;
        conclude(m, node, 0)
    });
    m.specialization(node, OTHER, |m| give_nothing(m, node, &PUSH, [list, item]))
}

/// Whether the array holds the items up to `length`, and still will with one more. A sparse one would move
/// them to the hash part rather than grow.
#[inline]
fn can_shift_up(cx: &mut HelperContext, table: Table, length: i64, position: i64) -> bool {
    lacks(cx, table, Event::NewIndex)
        && exposes(cx, table, position, length)
        && ((length as usize) < table.capacity() || table.items().iter().all(|item| !item.get().is_nil()))
}

/// Inserts into an array that [`can_shift_up`]. With an item that is not nil, only the first step can fail.
#[inline]
fn shift_up(
    heap: &mut Heap,
    table: Table,
    length: i64,
    position: i64,
    item: Value,
) -> Result<(), OutOfMemory> {
    if position <= length {
        table.set_item(heap, length + 1, table.item(length))?;
        let items = &table.items()[position as usize - 1..length as usize];
        items.windows(2).rev().for_each(|pair| pair[1].set(pair[0].get()));
        heap.note_reordering(table);
        heap.spend((items.len() / VALUES_PER_UNIT) as u32);
    }
    table.set_item(heap, position, item)
}

/// `table.insert` with a position, where no metamethod matters.
pub const INSERT: Helper<Lua, 3> =
    Helper::refusing("insert", layout::STORING, |cx, [list, position, item]| {
        let table = table_without(cx, list, Event::Length)?;
        let length = table.length();
        let position = position.as_int()?;
        if !can_shift_up(cx, table, length, position)
            || !(1..=length + 1).contains(&position)
            || item.is_nil()
            || cx.must_stop()
        {
            return None;
        }
        shift_up(cx.heap_mut(), table, length, position, item).ok().map(|()| Value::NIL)
    });

fn insert_with_length(vm: &mut Vm) -> NativeResult {
    let length = pop_length(vm)?;
    let list = vm.argument(0);
    let end = length.wrapping_add(1);
    let position = match vm.count() {
        2 => return set_then(vm, list, Value::int(end), vm.argument(1), return_nothing),
        3 => vm.check_int(1)?,
        _ => return Err(Error::library("wrong number of arguments to 'insert'")),
    };
    if (position as u64).wrapping_sub(1) >= end as u64 {
        return Err(Error::argument(1, "position out of bounds"));
    }
    if let Some(table) = Table::of(list).filter(|&table| can_shift_up(vm, table, length, position)) {
        let item = vm.argument(2);
        shift_up(&mut vm.heap, table, length, position, item)?;
        return Ok(Outcome::Return(0));
    }
    vm.keep(1, Value::int(position));
    let count = end.saturating_sub(position);
    Run {
        source: list,
        destination: list,
        from: position,
        to: position.wrapping_add(1),
        count,
        backward: true,
    }
    .start(vm, make_room)
}

fn make_room(vm: &mut Vm) -> NativeResult {
    wait!(copy(vm, make_room));
    set_then(vm, vm.argument(0), vm.argument(1), vm.argument(2), return_nothing)
}

pub fn remove(vm: &mut Vm) -> NativeResult {
    check_list(vm, 0, Needs::ALL)?;
    with_length(vm, remove_with_length)
}

/// `table.remove` without a position, where no metamethod matters.
pub const POP: Helper<Lua, 1> = Helper::define("pop", layout::STORING, |cx, [list]| {
    let Some(table) = table_without(cx, list, Event::Length) else { return Value::MISSING };
    let length = table.length();
    let last = table.item(length);
    if last.is_nil() && !is_raw(cx, table, length..=length) {
        return Value::MISSING;
    }
    table.set_item(cx.heap_mut(), length, Value::NIL).map_or(Value::MISSING, |()| last)
});

/// Moves the array's items after a position down, and gives the one that was there. The last is left double.
#[inline]
fn shift_down(heap: &mut Heap, table: Table, length: i64, position: i64) -> Value {
    let items = &table.items()[position as usize - 1..length as usize];
    let removed = items[0].get();
    items.windows(2).for_each(|pair| pair[0].set(pair[1].get()));
    heap.note_reordering(table);
    heap.spend((items.len() / VALUES_PER_UNIT) as u32);
    removed
}

/// `table.remove` with a position, where no metamethod matters.
pub const REMOVE: Helper<Lua, 2> = Helper::refusing("remove", layout::STORING, |cx, [list, position]| {
    let table = table_without(cx, list, Event::Length)?;
    let length = table.length();
    let position = position.as_int()?;
    if length == 0 && position == 1 {
        return is_raw(cx, table, 1..=1).then_some(Value::NIL);
    }
    if !can_shift_down(cx, table, length, position) || cx.must_stop() {
        return None;
    }
    let removed = shift_down(cx.heap_mut(), table, length, position);
    // It is too late to refuse. The item goes in any case, and what is left is still a border.
    _ = table.set_item(cx.heap_mut(), length, Value::NIL);
    Some(removed)
});

// The own slots of `remove`, after the list.
const POSITION: usize = 1;
const VACATED: usize = 2;
const REMOVED: usize = 3;

fn remove_with_length(vm: &mut Vm) -> NativeResult {
    let length = pop_length(vm)?;
    let list = vm.argument(0);
    let position = vm.optional_int(POSITION, length)?;
    if position != length && (position as u64).wrapping_sub(1) > length as u64 {
        return Err(Error::argument(POSITION, "position out of bounds"));
    }
    if let Some(table) = Table::of(list).filter(|&table| can_shift_down(vm, table, length, position)) {
        let removed = shift_down(&mut vm.heap, table, length, position);
        table.set_item(&mut vm.heap, length, Value::NIL)?;
        return vm.give(removed);
    }
    vm.resize_frame(POSITION);
    vm.push(Value::int(position));
    vm.push(Value::int(position.max(length)));
    get_then(vm, list, Value::int(position), |vm| {
        let list = vm.argument(0);
        let to = vm.kept_int(POSITION);
        let count = vm.kept_int(VACATED).saturating_sub(to);
        Run { source: list, destination: list, from: to.wrapping_add(1), to, count, backward: false }
            .start(vm, close_gap)
    })
}

fn close_gap(vm: &mut Vm) -> NativeResult {
    wait!(copy(vm, close_gap));
    vm.push(vm.argument(REMOVED));
    set_then(vm, vm.argument(0), vm.argument(VACATED), Value::NIL, return_top)
}

/// The index of the argument that `move` writes to.
fn destination_index(vm: &Vm) -> usize {
    if vm.argument(4).is_nil() { 0 } else { 4 }
}

pub fn move_items(vm: &mut Vm) -> NativeResult {
    let (first, last, to) = (vm.check_int(1)?, vm.check_int(2)?, vm.check_int(3)?);
    let (source, destination) =
        (check_list(vm, 0, Needs::READ)?, check_list(vm, destination_index(vm), Needs::WRITE)?);
    if last < first {
        return vm.give(destination);
    }
    let span = last.checked_sub(first).filter(|&span| span < i64::MAX);
    let span = span.ok_or_else(|| Error::argument(2, "too many elements to move"))?;
    to.checked_add(span).ok_or_else(|| Error::argument(3, "destination wrap around"))?;
    if to <= first || to > last {
        vm.push(Value::bool(false));
    } else {
        wait!(settle(vm, operators::equal(&vm.language, source, destination), move_in_order));
    }
    move_in_order(vm)
}

/// On top lies whether the destination overlaps the source's end.
fn move_in_order(vm: &mut Vm) -> NativeResult {
    let backward = vm.pop().is_truthy();
    let (source, destination) = (vm.argument(0), vm.argument(destination_index(vm)));
    let (from, last, to) = (vm.check_int(1)?, vm.check_int(2)?, vm.check_int(3)?);
    let count = last - from + 1;
    if let Some(destination) = table_without(vm, destination, Event::NewIndex)
        && let Some(source) = Table::of(source).filter(|&source| exposes(vm, source, from, last))
    {
        for step in 0..count {
            if (step as usize).is_multiple_of(VALUES_PER_UNIT) {
                work::proceed(vm, 1)?;
            }
            let offset = if backward { count - 1 - step } else { step };
            destination.set_item(&mut vm.heap, to + offset, source.item(from + offset))?;
        }
        return vm.give(destination);
    }
    Run { source, destination, from, to, count, backward }.start(vm, moving)
}

fn moving(vm: &mut Vm) -> NativeResult {
    wait!(copy(vm, moving));
    vm.give(vm.argument(DESTINATION))
}
