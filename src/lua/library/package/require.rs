//! `require`, in steps: any of its tables may have metamethods.

use crate::heap::{Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, operators};
use crate::lua::library;
use crate::lua::library::arguments::Arguments;
use crate::lua::library::steps::{call, get_then, set_then};
use crate::lua::library::{Permissions, foreign};
use crate::lua::object::table::Table;

const NO_FILES: &[u8] = b"\n\tno Lua file or C module is searched for in a sandbox";

const NAME: usize = 0;
const LOADED: usize = 1;
const SEARCHERS: usize = 2;
/// How many searchers have been asked.
const ASKED: usize = 3;
/// What they have said of where they looked.
const TRIED: usize = 4;
/// What the successful one gave with the loader.
const ORIGIN: usize = 5;

pub fn require(vm: &mut Vm) -> NativeResult {
    let name = vm.check_string(NAME)?;
    let loaded = vm.language.registry.named(vm, library::LOADED);
    vm.resize_frame(LOADED);
    vm.push(loaded);
    get_then(vm, loaded, name.into(), |vm| match vm.pop() {
        module if module.is_truthy() => vm.give(module),
        _ => {
            let key = vm.heap.intern(b"searchers").into();
            get_then(vm, vm.captured(0), key, start_search)
        }
    })
}

fn start_search(vm: &mut Vm) -> NativeResult {
    Table::of(vm.argument(SEARCHERS)).ok_or_else(|| Error::library("'package.searchers' must be a table"))?;
    let nothing = vm.heap.intern(b"");
    vm.push(Value::int(0));
    vm.push(nothing);
    ask_next(vm)
}

fn ask_next(vm: &mut Vm) -> NativeResult {
    let asked = vm.kept_int(ASKED) + 1;
    let searcher = vm.check_table(SEARCHERS)?.item(asked);
    if searcher.is_nil() {
        let (name, tried) = (vm.check_bytes(NAME)?, vm.check_bytes(TRIED)?);
        let reason = if misses_files(vm) { NO_FILES } else { b"" };
        return Err(Error::library([b"module '", name, b"' not found:", tried, reason].concat()));
    }
    vm.keep(ASKED, Value::int(asked));
    Ok(call(vm, [searcher, vm.argument(NAME)], 2, take_answer))
}

fn take_answer(vm: &mut Vm) -> NativeResult {
    let (origin, answer) = (vm.pop(), vm.pop());
    if answer.tag() == Tag::FUNCTION {
        vm.push(origin);
        return Ok(call(vm, [answer, vm.argument(NAME), origin], 1, record));
    }
    if operators::is_text(answer) {
        let indent = vm.heap.intern(b"\n\t").into();
        let pieces = [vm.argument(TRIED), indent, answer];
        let tried = operators::join(vm, &pieces)?;
        vm.keep(TRIED, tried);
    }
    ask_next(vm)
}

fn record(vm: &mut Vm) -> NativeResult {
    match vm.pop() {
        module if module.is_nil() => fetch_recorded(vm),
        module => set_then(vm, vm.argument(LOADED), vm.argument(NAME), module, fetch_recorded),
    }
}

/// A loader that returns nothing may have recorded its module itself.
fn fetch_recorded(vm: &mut Vm) -> NativeResult {
    get_then(vm, vm.argument(LOADED), vm.argument(NAME), |vm| {
        let module = vm.pop();
        let origin = vm.argument(ORIGIN);
        if !module.is_nil() {
            return vm.give_all([module, origin]);
        }
        set_then(vm, vm.argument(LOADED), vm.argument(NAME), Value::bool(true), |vm| {
            vm.give_all([Value::bool(true), vm.argument(ORIGIN)])
        })
    })
}

/// Whether a sandbox hides files from someone who expects them: the user of a command, or an embedder who has asked for
/// C modules. Other embedders give scripts their modules in other ways.
fn misses_files(vm: &Vm) -> bool {
    let permissions = vm.language.library.permissions;
    permissions == Permissions::sandbox() || !permissions.files && foreign::layer(vm).is_some()
}
