//! `__index` and `__newindex` for a host's objects that have fields as well as methods.

use std::cell::Cell;

use super::Context;
use super::callbacks::call_in_place;
use crate::heap::{OutOfMemory, Tag, Value};
use crate::lua::lang::error::{Error, type_name};
use crate::lua::lang::{NativeResult, Vm, operators};
use crate::lua::object::table::Table;

// The captures of both functions.
/// A table of host functions by key.
const ACCESSORS: usize = 0;
/// A host function for any other key, or nil.
const FALLBACK: usize = 1;
/// Only for reading: a table of values by key.
const METHODS: usize = 2;

impl Context<'_> {
    /// Replaces the getters, the fallback and the methods on top of the stack by an `__index`.
    pub(crate) fn join_getters(&mut self) -> Result<(), OutOfMemory> {
        let captures = self.pop_captures(METHODS + 1);
        let function = self.0.new_native("host index", read, &captures);
        self.push_new(function)
    }

    /// Replaces the setters and the fallback on top of the stack by a `__newindex`.
    pub(crate) fn join_setters(&mut self) -> Result<(), OutOfMemory> {
        let captures = self.pop_captures(FALLBACK + 1);
        let function = self.0.new_native("host assignment", write, &captures);
        self.push_new(function)
    }

    fn pop_captures(&mut self, count: usize) -> Vec<Value> {
        let first = self.first_of(count);
        self.state().stack.split_off(first)
    }
}

/// What a captured table has under the key.
#[inline(always)]
fn member(captures: &[Cell<Value>], capture: usize, key: Value) -> Option<Value> {
    let name = key.get().filter(|_| key.tag() == Tag::STRING);
    let table = Table::of(captures[capture].get())?;
    Some(name.map_or_else(|| table.get(key), |name| table.field(name))).filter(|member| !member.is_nil())
}

#[inline(always)]
fn accessor(captures: &[Cell<Value>], key: Value) -> Option<Value> {
    member(captures, ACCESSORS, key).or_else(|| Some(captures[FALLBACK].get()).filter(|it| !it.is_nil()))
}

fn read(vm: &mut Vm) -> NativeResult {
    let captures = vm.running_function().captures();
    let key = vm.argument(1);
    if let Some(method) = member(captures, METHODS, key) {
        return vm.give(method);
    }
    match accessor(captures, key) {
        Some(getter) => call_in_place(vm, getter),
        None => vm.give(Value::NIL),
    }
}

fn write(vm: &mut Vm) -> NativeResult {
    let setter = accessor(vm.running_function().captures(), vm.argument(1)).ok_or_else(|| {
        let owner = type_name(&vm.language, vm.argument(0));
        let mut key = Vec::new();
        if !operators::write_text(&mut key, vm.argument(1), vm.language.dialect) {
            key = type_name(&vm.language, vm.argument(1)).to_vec();
        }
        Error::library([owner, b" has no writable field '", &key, b"'"].concat())
    })?;
    call_in_place(vm, setter)
}
