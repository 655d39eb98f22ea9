//! The operations that may run Lua, as functions to call.

use super::Context;
use crate::lua::lang::{Lua, operators};
use crate::lua::library;
use crate::lua::library::{coroutine, steps};
use crate::vm::Native;

/// An operation that may run Lua. Here it is a function, so that the host calls it within bounds, or in a
/// run that can wait. Each is there whichever libraries are open, and no script can replace it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Builtin {
    /// `lua_gettable`: `object[key]`, of those two arguments.
    Index,
    /// `lua_settable`: `object[key] = value`, of those three arguments.
    Assign,
    /// `lua_len`: `#object`.
    Length,
    /// `lua_resume`: as `coroutine.resume`, but it gives only the values, or raises the error.
    Resume,
    /// `coroutine.status`.
    Status,
    /// `lua_gc`: `collectgarbage`.
    Collect,
    /// The first part of `lua_close`: runs every finalizer, and then fails as `os.exit(0)` does.
    ShutDown,
}

impl Context<'_> {
    /// Pushes an operation's function. `[-0, +1]`
    pub fn push_builtin(&mut self, builtin: Builtin) {
        let (name, native): (_, Native<Lua>) = match builtin {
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
