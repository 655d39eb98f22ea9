//! Errors. A message gets its position, and a bad argument its function's name, as it becomes a value.

use super::state::{Event, TABLE, Type, USERDATA};
use super::{Lua, Vm, levels, names};
use crate::heap::{OutOfMemory, Str, Value};
use crate::lua::dialect::Change;
pub use crate::lua::text::OUT_OF_MEMORY;

pub const IN_HANDLER: &[u8] = b"error in error handling";

/// A Lua error on its way to becoming a value.
#[derive(Debug)]
pub struct Error(Box<Kind>);

#[derive(Debug)]
enum Kind {
    Value(Value),
    /// Blames the frame this many levels below the top, if that is a Lua function's.
    Message(Vec<u8>, usize),
    Argument(usize, Vec<u8>),
    Memory,
    InHandler,
}

impl Error {
    /// Raises the value as it is.
    pub fn value(value: impl Into<Value>) -> Error {
        Error(Box::new(Kind::Value(value.into())))
    }

    /// An error of the language itself, at the running Lua function's line.
    #[cold]
    pub fn runtime(message: impl Into<Vec<u8>>) -> Error {
        Error(Box::new(Kind::Message(message.into(), 0)))
    }

    /// An error of a library function, at its caller's line.
    #[cold]
    pub fn library(message: impl Into<Vec<u8>>) -> Error {
        Error(Box::new(Kind::Message(message.into(), 1)))
    }

    /// `bad argument #n to 'name' (problem)`. The index counts from 0.
    #[cold]
    pub fn argument(index: usize, problem: impl Into<Vec<u8>>) -> Error {
        Error(Box::new(Kind::Argument(index, problem.into())))
    }

    /// A limit was reached while an overflow was being handled.
    pub fn in_handler() -> Error {
        Error(Box::new(Kind::InHandler))
    }

    /// `attempt to index a nil value (field 'x')`, for an operand of the top frame's node.
    #[cold]
    pub fn operand(vm: &Vm, action: &str, value: Value) -> Error {
        let (kind, origin) = (type_name(&vm.language, value), names::describe_operand(vm, value));
        Error::runtime([b"attempt to ", action.as_bytes(), b" a ", kind, b" value", &origin].concat())
    }
}

impl From<OutOfMemory> for Error {
    fn from(_: OutOfMemory) -> Error {
        Error(Box::new(Kind::Memory))
    }
}

/// As in Lua, the message alone tells a memory error.
pub fn is_out_of_memory(error: Value) -> bool {
    error.get::<Str>().is_some_and(|message| message.bytes() == OUT_OF_MEMORY)
}

/// A value's type in messages: its metatable's `__name`, if it has one.
pub fn type_name<'a>(lua: &Lua, value: Value) -> &'a [u8] {
    let name =
        lua.metamethod(value, Event::Name).get::<Str>().filter(|_| matches!(value.tag(), TABLE | USERDATA));
    name.map_or(Type::of(value.tag()).name().as_bytes(), |name| name.bytes())
}

pub(super) fn into_value(vm: &mut Vm, error: Error) -> Value {
    vm.language.skips_handler = matches!(*error.0, Kind::Memory | Kind::InHandler);
    let (message, level) = match *error.0 {
        Kind::Value(value) => return value,
        Kind::Memory => {
            // What was built before the refusal never reached the heap, which would have counted the work.
            vm.check_bounds();
            return vm.heap.intern(OUT_OF_MEMORY).into();
        }
        Kind::InHandler => return vm.heap.intern(IN_HANDLER).into(),
        Kind::Message(message, level) => (message, level),
        Kind::Argument(index, problem) => (bad_argument(vm, index, &problem), 1),
    };
    let position = match vm.thread().frames().last().and_then(names::instruction_of) {
        Some((prototype, _)) if level == 0 && prototype.is_stripped => {
            if vm.language.has(Change::NewWording) { "?:?: " } else { "?:-1: " }.into()
        }
        _ => levels::position(vm, level),
    };
    match vm.heap.join(&[position.as_bytes(), &message]) {
        Ok(message) => message.into(),
        Err(refusal) => into_value(vm, refusal.into()),
    }
}

fn bad_argument(vm: &mut Vm, index: usize, problem: &[u8]) -> Vec<u8> {
    let Some(level) = levels::level(vm, vm.running(), 0) else {
        return [format!("bad argument #{} (", index.cast_signed() + 1).as_bytes(), problem, b")"].concat();
    };
    let called_as = level.called_as();
    let is_method = called_as.as_ref().is_some_and(|name| name.kind == "method");
    let name = called_as
        .map(|name| name.name)
        .or_else(|| names::global_name(vm, level.activation.function()?.into()));
    let name = name.unwrap_or_else(|| "?".into());
    let extra = level.extra_arguments(vm, vm.running());
    if index < extra {
        return [format!("bad extra argument #{} to '", index + 1).as_bytes(), &name, b"' (", problem, b")"]
            .concat();
    }
    // C code may name an argument by a negative index.
    match (index - extra).cast_signed() + 1 - isize::from(is_method) {
        0 if is_method => [b"calling '", &*name, b"' on bad self (", problem, b")"].concat(),
        number => [format!("bad argument #{number} to '").as_bytes(), &name, b"' (", problem, b")"].concat(),
    }
}
