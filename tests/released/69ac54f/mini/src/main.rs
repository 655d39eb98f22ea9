//! Mini is a small dynamic language on Trufa. It supplies a parser, its values, its nodes and a few
//! native functions, and gets an interpreter, a collector and a compiler for both back ends.
//!
//! ```text
//! fn adder(n) { return fn(point) { return {x: point.x + n}; }; }
//! print(adder(9223372036854775807)({x: 1}));    # {x: 9223372036854775808}
//! ```
#![forbid(unsafe_code)]

mod command;
mod error;
mod lexer;
mod library;
mod nodes;
mod parser;
mod values;

use std::collections::HashMap;
use std::rc::Rc;

use trufa::events::FailedGuard;
use trufa::heap::{Assumption, Gc, OutOfMemory, Shape, Trace, Tracer, Value};
use trufa::host::Host;
use trufa::node::{Language, Limit};
use trufa::options::Options;
use trufa::runtime::{self, Failure, Frame};

pub use command::run_command;
pub use error::Error;
pub use parser::load;

/// An engine for Mini.
pub type Vm = runtime::Vm<Mini>;
/// A function, written in Mini or native.
pub type Function = Gc<runtime::Function<Mini>>;

/// The language's state within one engine.
pub struct Mini {
    globals: Vec<Global>,
    indices: HashMap<Rc<str>, usize>,
    /// The shape of `{}`.
    empty_shape: Gc<Shape>,
    /// Guests cannot catch errors, so an error waits here instead of becoming a value.
    error: Option<Error>,
}

/// A function's name, and what it stands for now.
struct Global {
    name: Rc<str>,
    function: Option<Function>,
    /// Lets compiled code take `function` for a constant. Each definition has its own.
    unchanged: Gc<Assumption>,
}

/// An engine with the native functions defined.
pub fn new_vm(host: Box<dyn Host>, options: Options) -> Box<Vm> {
    let mut vm = Vm::new(host, options, |heap| {
        values::register(heap);
        Mini { globals: Vec::new(), indices: HashMap::new(), empty_shape: heap.root_shape(), error: None }
    });
    for &(name, native) in library::FUNCTIONS {
        let (index, function) = (global_index(&mut vm, name), vm.new_native(name, native, &[]));
        define(&mut vm, index, function);
    }
    vm
}

/// Calls a function from outside the language. The result lives until the next call.
pub fn call(vm: &mut Vm, function: Function, arguments: &[Value]) -> Result<Value, Error> {
    match vm.run(function.into(), arguments) {
        Ok(results) => Ok(results.first().copied().unwrap_or_default()),
        Err(Failure::Halted(exit_code)) => Err(Error { exit_code, ..Error::new("the engine stopped") }),
        Err(_) => Err(vm.language.take_error()),
    }
}

fn global_index(vm: &mut Vm, name: &str) -> usize {
    let Mini { globals, indices, .. } = &mut vm.language;
    *indices.entry(name.into()).or_insert_with_key(|name| {
        let unchanged = vm.heap.allocate(Assumption::default());
        globals.push(Global { name: name.clone(), function: None, unchanged });
        globals.len() - 1
    })
}

fn define(vm: &mut Vm, index: usize, function: Function) {
    let global = &mut vm.language.globals[index];
    global.function = Some(function);
    let outdated = std::mem::replace(&mut global.unchanged, vm.heap.allocate(Assumption::default()));
    let name = global.name.clone();
    vm.break_assumption(outdated, || name.to_string());
}

impl Mini {
    /// The function that a name stands for now.
    pub fn function(&self, name: &str) -> Option<Function> {
        self.globals[*self.indices.get(name)?].function
    }

    fn take_error(&mut self) -> Error {
        self.error.take().expect("a failure leaves its error")
    }
}

impl Language for Mini {
    type Op = nodes::Op;
    type Cache = nodes::FieldEntry;
    type Body = ();
    type Error = Error;

    fn limit_error(limit: Limit) -> Error {
        match limit {
            Limit::Nesting => Error::new("too many nested generators"),
            Limit::Memory => OutOfMemory.into(),
            _ => Error::new("stack overflow"),
        }
    }

    fn error_value(vm: &mut Vm, error: Error) -> Value {
        let place = error.place.or_else(|| vm.position().map(|position| (position.file, position.line)));
        vm.language.error = Some(Error { place, ..error });
        Value::NIL
    }

    fn make_callable(vm: &mut Vm, at: usize) -> Result<(), Error> {
        Err(Error::cannot("call", vm.at(at)))
    }

    fn explain_miss(vm: &Vm, frame: &Frame<Mini>) -> Option<FailedGuard> {
        nodes::explain_miss(vm, frame)
    }
}

impl Trace for Mini {
    fn trace(&self, tracer: &mut Tracer) {
        tracer.object(self.empty_shape);
        for global in &self.globals {
            tracer.optional(global.function);
            tracer.object(global.unchanged);
        }
    }
}

// Above is the library's root, and below the command's, joined so that Mini is one program.

use trufa::host::SystemHost;

/// The engine needs more than some systems give the main thread.
const STACK_BYTES: usize = 8 << 20;

fn main() -> std::io::Result<()> {
    let arguments = std::env::args_os().map(|argument| argument.into_encoded_bytes()).collect();
    let engine = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(|| run_command(Box::new(SystemHost::new()), arguments))?;
    std::process::exit(engine.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
}
