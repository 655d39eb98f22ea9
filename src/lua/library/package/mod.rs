//! `require` and the `package` library.

mod layout;
mod path;
mod require;

use super::arguments::Arguments;
use super::foreign::{self, LoadError};
use super::steps::get_then;
use super::{Functions, LOADED, Native, chunks, new_library, new_string, registered_table};
use crate::heap::{OutOfMemory, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm, operators};
use crate::lua::object::table::Table;

const PRELOAD: &str = "_PRELOAD";

const FUNCTIONS: &Functions = &[("package.loadlib", loadlib), ("package.searchpath", searchpath)];

/// Each captures the `package` table. Only the first needs no files.
const SEARCHERS: &Functions = &[
    ("package.preloaded", search_preloaded),
    ("package.lua", |vm| with_field(vm, "path", search_lua)),
    ("package.c", |vm| with_field(vm, "cpath", search_c)),
    ("package.c_root", |vm| with_field(vm, "cpath", search_c_root)),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let package = new_library(vm, FUNCTIONS)?;
    let preload = registered_table(vm, PRELOAD)?;
    let has_files = vm.language.library.permissions.files;
    let searchers: Vec<Value> = SEARCHERS[..if has_files { SEARCHERS.len() } else { 1 }]
        .iter()
        .map(|&(name, native)| vm.new_native(name, native, &[package.into()]).into())
        .collect();
    let (lua_path, c_path) =
        if has_files { (path::for_lua(vm), path::for_c(vm)) } else { Default::default() };
    let config = path::layout(vm).config;
    let fields = [
        ("config", new_string(vm, config)?),
        ("cpath", new_string(vm, &c_path)?),
        ("loaded", registered_table(vm, LOADED)?.into()),
        ("path", new_string(vm, &lua_path)?),
        ("preload", preload.into()),
        ("searchers", Table::list(vm, &searchers)?.into()),
    ];
    fields.into_iter().try_for_each(|(name, value)| package.set_named(vm, name, value))?;
    let require = vm.new_native("require", require::require, &[package.into()]);
    vm.language.globals.set_named(vm, "require", require)?;
    Ok(package)
}

fn loadlib(vm: &mut Vm) -> NativeResult {
    let (path, symbol) = (vm.check_bytes(0)?, vm.check_bytes(1)?);
    let (message, stage): (_, &[u8]) = match foreign::load(vm, path, symbol) {
        Ok(function) => return vm.give(function),
        Err(LoadError::Refused(reason)) => (reason.into(), b"absent"),
        Err(LoadError::Library(message)) => (message, b"open"),
        Err(LoadError::Symbol(message)) => (message, b"init"),
    };
    let (message, stage) = (new_string(vm, &message)?, new_string(vm, stage)?);
    vm.give_all([Value::NIL, message, stage])
}

fn searchpath(vm: &mut Vm) -> NativeResult {
    let (name, templates) = (vm.check_bytes(0)?, vm.check_bytes(1)?);
    let (separator, replacement) = (
        vm.optional_bytes(2)?.unwrap_or(b"."),
        vm.optional_bytes(3)?.unwrap_or(path::layout(vm).separator()),
    );
    let name = path::replace(vm, name, separator, replacement)?;
    match path::search(vm, &name, templates)? {
        Ok(file) => vm.give_bytes(&file),
        Err(tried) => vm.give_failure(&tried),
    }
}

/// Leaves a module's name and a field of `package` in the frame.
fn with_field(vm: &mut Vm, field: &str, then: Native) -> NativeResult {
    vm.check_string(0)?;
    vm.resize_frame(1);
    let key = vm.heap.intern(field.as_bytes()).into();
    get_then(vm, vm.captured(0), key, then)
}

fn search_preloaded(vm: &mut Vm) -> NativeResult {
    let name = vm.check_string(0)?;
    let preload = vm.language.registry.named(vm, PRELOAD);
    get_then(vm, preload, name.into(), |vm| match (vm.pop(), vm.check_bytes(0)?) {
        (loader, name) if loader.is_nil() => {
            vm.give_bytes(&[b"no field package.preload['", name, b"']"].concat())
        }
        (loader, _) => {
            let origin = new_string(vm, b":preload:")?;
            vm.give_all([loader, origin])
        }
    })
}

/// None for a file that lacks the module. The error is a message.
type Loader = Result<Option<Value>, Vec<u8>>;

/// Searches the path in the frame's second slot, and gives the file's loader.
fn search_files(
    vm: &mut Vm,
    field: &str,
    module: &[u8],
    load: &dyn Fn(&mut Vm, &[u8]) -> Loader,
) -> NativeResult {
    if !operators::is_text(vm.argument(1)) {
        return Err(Error::library(format!("'package.{field}' must be a string")));
    }
    let (name, templates) = (vm.check_bytes(0)?, vm.check_bytes(1)?);
    let separator = path::layout(vm).separator();
    let module = path::replace(vm, module, b".", separator)?;
    let file = match path::search(vm, &module, templates)? {
        Ok(file) => file,
        Err(tried) => return vm.give_bytes(&tried),
    };
    let failure = |why: Vec<u8>| {
        Error::library([b"error loading module '", name, b"' from file '", &file, b"':\n\t", &why].concat())
    };
    let Some(loader) = load(vm, &file).map_err(failure)? else {
        return vm.give_bytes(&[b"no module '", name, b"' in file '", &file, b"'"].concat());
    };
    let file = new_string(vm, &file)?;
    vm.give_all([loader, file])
}

fn search_lua(vm: &mut Vm) -> NativeResult {
    let name = vm.check_bytes(0)?;
    search_files(vm, "path", name, &|vm, file| Ok(Some(chunks::load_file(vm, Some(file))?.into())))
}

fn search_c(vm: &mut Vm) -> NativeResult {
    let name = vm.check_bytes(0)?;
    search_files(vm, "cpath", name, &|vm, file| {
        load_opener(vm, file, name).map(Some).map_err(LoadError::into_message)
    })
}

/// One C library may hold a module's submodules.
fn search_c_root(vm: &mut Vm) -> NativeResult {
    let name = vm.check_bytes(0)?;
    let Some(dot) = memchr::memchr(b'.', name) else { return super::steps::return_nothing(vm) };
    search_files(vm, "cpath", &name[..dot], &|vm, file| match load_opener(vm, file, name) {
        Err(LoadError::Symbol(_)) => Ok(None),
        loaded => loaded.map(Some).map_err(LoadError::into_message),
    })
}

/// The function that opens a C module. For `a.b-c` that is `luaopen_a_b`, or else `luaopen_c`.
fn load_opener(vm: &mut Vm, file: &[u8], module: &[u8]) -> Result<Value, LoadError> {
    let mut load = |name: &[u8]| {
        let mut symbol = b"luaopen_".to_vec();
        symbol.extend(name.iter().map(|&byte| if byte == b'.' { b'_' } else { byte }));
        foreign::load(vm, file, &symbol)
    };
    let Some(hyphen) = memchr::memchr(b'-', module) else { return load(module) };
    match load(&module[..hyphen]) {
        Err(LoadError::Symbol(_)) => load(&module[hyphen + 1..]),
        loaded => loaded,
    }
}
