//! Hooks. A hooked coroutine is one that the runtime observes.

use super::subject;
use crate::abi::{self, CallMode};
use crate::heap::{OutOfMemory, Value};
use crate::lua::lang::state::Event;
use crate::lua::lang::{Lua, NativeResult, Vm, levels, names, operators};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::{Coroutine, Outcome, collector, foreign};
use crate::lua::object::table::Table;
use crate::lua::syntax::{Count, Instruction};
use crate::vm::{CoroutineStatus, Moment, Thread};

/// The registry's table of hook functions by coroutine, as in Lua 5.4.
const HOOKS: &str = "_HOOKKEY";

// The events, in the order of their calls at one moment.
pub const CALL: u32 = 1;
pub const COUNT: u32 = 2;
pub const LINE: u32 = 4;
pub const RETURN: u32 = 8;
/// In a mask: the hook is written in C, and not in that table.
pub const FOREIGN: u32 = 16;
const LETTERS: [(u8, u32); 3] = [(b'c', CALL), (b'r', RETURN), (b'l', LINE)];

/// A mask holds, in multiples of this, how many early nodes are left.
const EARLY_NODE: u32 = 1 << 8;
/// An estimate that is too high would stop a short script within its budget. So a lone count hook
/// makes do with estimates only after this many nodes.
const EARLY_NODES: u32 = 20_000;
/// An engine counts this many early nodes one by one. Then it counts too few, since a host that sets
/// a hook around each short call would never get past them.
const EXACT_NODES_PER_ENGINE: u32 = 200_000;
/// With a smaller count, estimates would save nothing.
const MIN_ESTIMATED_COUNT: u32 = 100;

// The frame of `run_hooks`.
const EVENTS: usize = 0;
const FIRST_TRANSFER: usize = 1;
const TRANSFERS: usize = 2;

fn hook_table(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let registry = vm.language.registry;
    if let Some(hooks) = Table::of(registry.named(vm, HOOKS)) {
        return Ok(hooks);
    }
    let (hooks, mode) = (Table::new(vm), vm.heap.intern(b"k"));
    hooks.set_named(vm, Event::Mode.key(), mode)?;
    operators::set_metatable(vm, hooks.into(), Some(hooks));
    registry.set_named(vm, HOOKS, hooks)?;
    Ok(hooks)
}

pub fn sethook(_: &mut Vm) -> NativeResult {
    Ok(Outcome::Inspect(usize::MAX, |vm| {
        let (coroutine, first) = subject(vm);
        let (mut mask, mut count) = (0, 0);
        if !vm.argument(first).is_nil() {
            let letters = vm.check_bytes(first + 1)?;
            vm.check_function(first)?;
            count = (vm.optional_int(first + 2, 0)? as i32).max(0) as u32;
            mask =
                LETTERS.iter().filter(|(letter, _)| letters.contains(letter)).map(|(_, event)| event).sum();
            mask |= if count > 0 { COUNT } else { 0 };
        }
        hook_table(vm)?.set(vm, coroutine.into(), if mask == 0 { Value::NIL } else { vm.argument(first) })?;
        observe(vm, coroutine, mask, count);
        Ok(Outcome::Return(0))
    }))
}

/// Has a coroutine's hook called for the events of a mask.
pub fn observe(vm: &mut Vm, coroutine: Coroutine, mask: u32, count: u32) {
    let early_nodes = if mask & COUNT != 0 { EARLY_NODES * EARLY_NODE } else { 0 };
    let observation = (mask != 0).then_some([mask | early_nodes, count, count]);
    vm.with_thread(coroutine, |thread| thread.set_observation(observation));
}

/// The mask and the count that [`observe`] was given.
pub fn settings(vm: &mut Vm, coroutine: Coroutine) -> (u32, u32) {
    let [mask, count, _] = vm.with_thread(coroutine, |thread| thread.observation()).unwrap_or_default();
    (mask % EARLY_NODE, count)
}

/// As in Lua 5.4, a new coroutine inherits a hook that is written in C.
#[inline]
pub fn pass_on(vm: &mut Vm, coroutine: Coroutine) {
    if let Some(foreign) = foreign::layer(vm) {
        foreign.pass_hook_to(vm, coroutine);
    }
}

pub fn gethook(vm: &mut Vm) -> NativeResult {
    let coroutine = subject(vm).0;
    let (mask, count) = settings(vm, coroutine);
    let hook = match mask {
        // A coroutine that has returned has lost its observation, but keeps its hook.
        0 if coroutine.status() != CoroutineStatus::Finished => Value::NIL,
        _ if mask & FOREIGN != 0 => vm.heap.intern(b"external hook").into(),
        _ => hook_table(vm)?.get(coroutine.into()),
    };
    if hook.is_nil() {
        return vm.give(Value::NIL);
    }
    let letters: Vec<u8> =
        LETTERS.iter().filter(|(_, event)| mask & event != 0).map(|(letter, _)| *letter).collect();
    let letters = vm.heap.intern(&letters);
    vm.give_all([hook, letters.into(), Value::int(count.into())])
}

/// If a hook is due, pushes the call of `run_hooks` and gives its position.
pub fn observer(vm: &mut Vm, moment: Moment) -> Option<usize> {
    let [mask, count, left] = vm.thread().observation()?;
    if collector::is_finalizing(vm) || levels::is_hidden(&vm.frame().target()) {
        return None;
    }
    let base = vm.frame().base();
    let target = vm.frame().target();
    let place = target.body().map(|body| &body.prototype).zip(vm.frame().node_index());
    let mut end = vm.top();
    let (mut events, mut transfers) = (0, 0..0);
    match (moment, place) {
        (Moment::Exit(results), _) => (events, transfers) = (RETURN, end - results..end),
        (Moment::Entry, None) => (events, transfers) = (CALL, base..end),
        (_, Some((prototype, at))) => {
            let (instruction, note) = (&prototype.instructions.at(at), prototype.notes[at as usize]);
            if !takes_open_values(instruction) {
                end = base + usize::from(note.live);
            }
            if let Moment::Node(previous) = moment {
                let stays = |previous| {
                    previous < at
                        && (prototype.is_stripped || prototype.notes[previous as usize].line == note.line)
                };
                events = if previous.is_some_and(stays) { 0 } else { LINE };
                if count > 0 {
                    events |= if left == 1 { COUNT } else { 0 };
                    count_node(vm, [mask, count, left]);
                }
                if let &Instruction::Return { first, count } = instruction {
                    let first = base + usize::from(first);
                    transfers =
                        first..if let Count::Fixed(count) = count { first + usize::from(count) } else { end };
                    events |= RETURN;
                }
            } else {
                (events, transfers) = (CALL, base..base + usize::from(prototype.parameters));
            }
            if events & mask != 0 && !takes_open_values(instruction) {
                // As in Lua 5.4, a hook sees all of the frame's slots.
                vm.set_top(end);
                vm.resize_frame(prototype.frame_size.into());
            }
        }
        _ => {}
    }
    if events & mask == 0 {
        return None;
    }
    let (function, runner) = (vm.top(), vm.new_native(names::HOOK, run_hooks, &[]));
    vm.push(runner);
    let first = if transfers.is_empty() && events & RETURN == 0 { 0 } else { transfers.start + 1 - base };
    [events as usize, first, transfers.len()]
        .into_iter()
        .for_each(|number| vm.push(Value::int(number as i64)));
    Some(function)
}

/// Counts the node that is about to run and, where an estimate will do, a stretch of those after it.
fn count_node(vm: &mut Vm, [mask, count, left]: [u32; 3]) {
    let (events, early) = (mask % EARLY_NODE, (mask / EARLY_NODE).saturating_sub(1));
    let may_estimate = events & !FOREIGN == COUNT && count >= MIN_ESTIMATED_COUNT && left > 1;
    let left = if left == 1 { count } else { left - 1 };
    let skipped = if !may_estimate {
        0
    } else if early == 0 {
        vm.pause_observation(left - 1)
    } else if vm.language.library.exactly_counted < EXACT_NODES_PER_ENGINE {
        vm.language.library.exactly_counted += 1;
        0
    } else {
        // A unit is an iteration or a call, and so at least a node.
        vm.pause_observation_by_units(early.min(left - 1))
    };
    let mask = events | (early.saturating_sub(skipped) * EARLY_NODE);
    vm.with_thread(vm.running(), |thread| thread.update_observation([mask, count, left - skipped]));
}

fn takes_open_values(instruction: &Instruction) -> bool {
    use Instruction::*;
    matches!(
        instruction,
        Call { arguments: Count::Open, .. }
            | TailCall { arguments: Count::Open, .. }
            | Return { count: Count::Open, .. }
            | InitItems { count: Count::Open, .. }
            | Close { above_open: true, .. }
    )
}

/// Calls the hook for each event in turn. One call may change the hook for the next.
fn run_hooks(vm: &mut Vm) -> NativeResult {
    let mask = vm.thread().observation().map_or(0, |[mask, ..]| mask);
    let events = vm.kept_int(EVENTS) as u32 & mask;
    let foreign = foreign::layer(vm).filter(|_| mask & FOREIGN != 0);
    let hook = match foreign {
        Some(foreign) => vm.new_native(names::HOOK, foreign.hook(), &[]).into(),
        None => hook_table(vm)?.get(vm.running().into()),
    };
    if events == 0 || hook.is_nil() {
        return Ok(Outcome::Return(0));
    }
    let event = 1 << events.trailing_zeros();
    vm.keep(EVENTS, Value::int(vm.kept_int(EVENTS) & !i64::from(2 * event - 1)));
    let frames = vm.thread().frames();
    let frame = &frames[frames.len() - 2];
    let (name, line) = match event {
        CALL => (if frame.is_tail_call() { "tail call" } else { "call" }, None),
        COUNT => ("count", None),
        LINE => ("line", names::instruction_of(frame).and_then(|(prototype, at)| prototype.line_at(at))),
        _ => ("return", None),
    };
    let (name, line) =
        (vm.heap.intern(name.as_bytes()), line.map_or(Value::NIL, |line| Value::int(line.into())));
    [hook, name.into(), line].into_iter().for_each(|value| vm.push(value));
    // Only a hook that is written in C may yield.
    let mode = if foreign.is_some() { CallMode::PLAIN } else { CallMode::PLAIN.unyielding() };
    Ok(Outcome::Call { arguments: 2, results: abi::Count::exactly(0), mode, then: run_hooks })
}

/// The number of the first value that a frame is receiving or returning, and their count, if a
/// hook is running for that.
pub fn transfers(thread: &Thread<Lua>, index: usize) -> [Value; 2] {
    let runner = thread.frames().get(index + 1).filter(|frame| frame.target().name() == names::HOOK);
    [FIRST_TRANSFER, TRANSFERS]
        .map(|slot| runner.map_or(Value::int(0), |frame| thread.values()[frame.base() + slot]))
}
