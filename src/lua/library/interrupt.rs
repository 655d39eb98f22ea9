//! Ctrl-C, which raises the error `interrupted!` as it does in `lua`.

use super::collector;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, Vm};

pub fn initialize(vm: &mut Vm) {
    vm.language.library.interrupter = Some(vm.new_native("(interrupt)", |vm| Err(raise(vm)), &[]));
}

/// The function that raises the error, if it should run now. A finalizer would swallow it.
pub fn pending_call(vm: &Vm) -> Option<Function> {
    vm.language.library.interrupter.filter(|_| vm.host.is_interrupted() && !collector::is_finalizing(vm))
}

/// For a function whose wait has failed, perhaps for this reason.
pub fn check(vm: &mut Vm) -> Result<(), Error> {
    if vm.host.is_interrupted() { Err(raise(vm)) } else { Ok(()) }
}

/// A script can catch the error, so the next Ctrl-C ends the process.
fn raise(vm: &mut Vm) -> Error {
    vm.host.catch_interrupt(false);
    super::io::flush_output(vm);
    Error::library("interrupted!")
}
