//! A command's actions, run in turn by one native function, so that all see one main coroutine.

use std::cell::RefCell;

use super::invocation::Action;
use super::{FAILED, PREFIX, interactive, report};
use crate::abi::{CallMode, Count};
use crate::heap::Value;
use crate::lua::lang::error::Error;
use crate::lua::lang::state::{Event, Type};
use crate::lua::lang::{Function, Lua, NativeResult, Vm, operators};
use crate::lua::library;
use crate::lua::library::chunks::{self, Loaded};
use crate::lua::library::{MAIN_COROUTINE, debug, protect};
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;
use crate::vm::{Native, Outcome};

// The session's captures.
const ACTIONS: usize = 0;
const XPCALL: usize = 1;
const HANDLER: usize = 2;

type Actions = RefCell<std::vec::IntoIter<Action>>;

pub fn new(vm: &mut Vm, actions: Vec<Action>) -> Function {
    let captures = [
        vm.heap.allocate(Userdata::new(RefCell::new(actions.into_iter()), 0)).into(),
        // Not the global one, whose name would end every traceback.
        vm.new_native("xpcall", protect::xpcall, &[]).into(),
        vm.new_native("message handler", add_traceback, &[]).into(),
    ];
    vm.new_native("(command)", start, &captures)
}

fn captured(vm: &Vm, index: usize) -> Value {
    vm.running_function().captures()[index].get()
}

fn start(vm: &mut Vm) -> NativeResult {
    let value = vm.reveal_running().into();
    vm.language.registry.set_item(&mut vm.heap, MAIN_COROUTINE, value)?;
    next_action(vm)
}

pub fn next_action(vm: &mut Vm) -> NativeResult {
    vm.resize_frame(0);
    let actions = captured(vm, ACTIONS).get::<Userdata>();
    let action = actions.and_then(|actions| actions.payload.downcast_ref::<Actions>()?.borrow_mut().next());
    match action {
        None => library::shut_down(vm, 0),
        Some(Action::Evaluate(source, name)) => {
            let loaded = chunks::load_text(vm, &source, &name);
            run_chunk(vm, loaded, &[])
        }
        Some(Action::RunFile(path)) => {
            let loaded = chunks::load_file(vm, path.as_deref());
            run_chunk(vm, loaded, &[])
        }
        Some(Action::RunScript(path)) => {
            let Some(arg) = Table::of(vm.language.globals.named(vm, "arg")) else {
                return fail(vm, b"'arg' is not a table");
            };
            let arguments: Vec<_> = (1..=arg.length()).map(|index| arg.item(index)).collect();
            let loaded = chunks::load_file(vm, path.as_deref());
            run_chunk(vm, loaded, &arguments)
        }
        Some(Action::Require { global, module }) => require(vm, &global, &module),
        Some(Action::EnableWarnings) => {
            vm.language.library.warns = true;
            next_action(vm)
        }
        Some(Action::Interact) => interactive::prompt(vm),
    }
}

/// Calls a function. `then` finds true and its results on top, or false and a message, and must
/// ask [`failure`]. Until then, Ctrl-C raises an error.
pub fn call_protected(vm: &mut Vm, function: Value, arguments: &[Value], then: Native<Lua>) -> NativeResult {
    vm.host.catch_interrupt(true);
    let head = [captured(vm, XPCALL), function, captured(vm, HANDLER)];
    head.iter().chain(arguments).for_each(|&value| vm.push(value));
    Ok(Outcome::Call { arguments: 2 + arguments.len(), results: Count::OPEN, mode: CallMode::PLAIN, then })
}

/// The message of the protected call whose results start at this slot, if it failed.
pub fn failure<'a>(vm: &mut Vm, slot: usize) -> Result<Option<&'a [u8]>, Error> {
    vm.host.catch_interrupt(false);
    Ok(if vm.argument(slot).is_truthy() {
        None
    } else {
        Some(library::to_text(vm, vm.argument(slot + 1))?.bytes())
    })
}

fn fail(vm: &mut Vm, message: &[u8]) -> NativeResult {
    report(vm, PREFIX, message);
    library::shut_down(vm, FAILED)
}

fn run_chunk(vm: &mut Vm, loaded: Loaded, arguments: &[Value]) -> NativeResult {
    match loaded {
        Ok(chunk) => call_protected(vm, chunk.into(), arguments, |vm| match failure(vm, 0)? {
            Some(message) => fail(vm, message),
            None => next_action(vm),
        }),
        Err(message) => fail(vm, &message),
    }
}

fn require(vm: &mut Vm, global: &[u8], module: &[u8]) -> NativeResult {
    let (global, module) = (library::new_string(vm, global)?, library::new_string(vm, module)?);
    let require = vm.language.globals.named(vm, "require");
    vm.push(global);
    call_protected(vm, require, &[module], |vm| {
        if let Some(message) = failure(vm, 1)? {
            return fail(vm, message);
        }
        vm.language.globals.set(vm, vm.argument(0), vm.argument(2))?;
        next_action(vm)
    })
}

/// The message handler. An error object that can describe itself is left to do so.
fn add_traceback(vm: &mut Vm) -> NativeResult {
    let error = vm.argument(0);
    let method = vm.language.metamethod(error, Event::ToString);
    if operators::is_text(error) || method.is_nil() {
        return Ok(Outcome::Inspect(usize::MAX, give_with_traceback));
    }
    Ok(library::call(vm, [method, error], 1, |vm| match vm.pop() {
        text if Type::of(text.tag()) == Type::String => vm.give(text),
        _ => Ok(Outcome::Inspect(usize::MAX, give_with_traceback)),
    }))
}

fn give_with_traceback(vm: &mut Vm) -> NativeResult {
    let (error, mut message) = (vm.argument(0), Vec::new());
    if !operators::write_text(&mut message, error) {
        message = format!("(error object is a {} value)", Type::of(error.tag()).name()).into();
    }
    let text = debug::traceback_from(vm, vm.running(), 1, Some(&message))?;
    vm.give(text)
}
