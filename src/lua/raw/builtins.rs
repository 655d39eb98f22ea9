//! What a binding's handles need, whichever libraries are open.

use super::Context;
use crate::lua::lang::{Lua, operators};
use crate::lua::library;
use crate::lua::library::{coroutine, steps};
use crate::vm::Native;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// The table of globals. The others are functions.
    Globals,
    /// `object[key]`.
    Index,
    /// `object[key] = value`.
    Assign,
    /// `#object`.
    Length,
    /// `coroutine.resume`, but it gives only the values, or raises the error.
    Resume,
    /// `coroutine.status`.
    Status,
    /// `collectgarbage`.
    Collect,
    /// Runs every finalizer, and halts.
    ShutDown,
}

impl Context<'_> {
    pub fn push_builtin(&mut self, builtin: Builtin) {
        let (name, native): (_, Native<Lua>) = match builtin {
            Builtin::Globals => return self.push(self.0.language.globals),
            Builtin::Index => {
                ("index", |vm| steps::get_then(vm, vm.argument(0), vm.argument(1), steps::return_top))
            }
            Builtin::Assign => ("assign", |vm| {
                steps::set_then(vm, vm.argument(0), vm.argument(1), vm.argument(2), steps::return_nothing)
            }),
            Builtin::Length => ("length", |vm| {
                let answer = operators::length(vm, vm.argument(0))?;
                steps::settle(vm, answer, steps::return_top)?.map_or_else(|| steps::return_top(vm), Ok)
            }),
            Builtin::Resume => ("resume", coroutine::resume_or_raise),
            Builtin::Status => ("coroutine.status", coroutine::status),
            Builtin::Collect => ("collectgarbage", library::collectgarbage),
            Builtin::ShutDown => ("(shut down)", |vm| library::shut_down(vm, 0)),
        };
        let function = self.0.new_native(name, native, &[]);
        self.push(function);
    }
}
