//! `debug.debug`.

use crate::heap::Value;
use crate::host::Stream;
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::library::steps::{call, return_nothing};
use crate::lua::library::{chunks, io, protect, to_text};

pub fn debug(vm: &mut Vm) -> NativeResult {
    while let Some(line) =
        io::prompt_for_line(vm, Stream::STDERR, b"lua_debug> ").filter(|line| line != b"cont")
    {
        match chunks::load_text(vm, &line, b"=(debug command)") {
            Ok(command) => {
                let pcall = vm.new_native("pcall", protect::pcall, &[]);
                return Ok(call(vm, [Value::from(pcall), command.into()], 2, after_command));
            }
            Err(message) => complain(vm, &message),
        }
    }
    return_nothing(vm)
}

fn after_command(vm: &mut Vm) -> NativeResult {
    let error = vm.pop();
    let succeeded = vm.pop().is_truthy();
    if !succeeded {
        let message = to_text(vm, error)?;
        complain(vm, message.bytes());
    }
    debug(vm)
}

fn complain(vm: &mut Vm, message: &[u8]) {
    io::write_standard(vm, Stream::STDERR, &[message, b"\n"].concat());
}
