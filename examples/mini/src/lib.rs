//! Mini is a small dynamic language on Trufa. It supplies a parser, its nodes and four
//! native functions, and gets an interpreter, a collector and a compiler for both back ends.
//!
//! ```text
//! fn squares(n) {
//!     let i = 1;
//!     while i <= n { yield(i * i); i = i + 1; }
//! }
//! let g = generator(squares, 2);
//! print(next(g), next(g), next(g));    # 1 4 nil
//! ```
#![forbid(unsafe_code)]

mod command;
mod lexer;
mod library;
mod nodes;
mod parser;

use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use trufa::heap::{Assumption, Gc, Trace, Tracer, Value};
use trufa::host::Host;
use trufa::node::{Language, Limit};
use trufa::options::Options;
use trufa::runtime::{self, Failure, Target};

pub use command::run_command;
pub use parser::load;

/// An engine for Mini.
pub type Vm = runtime::Vm<Mini>;
/// A function, written in Mini or native.
pub type Function = Gc<runtime::Function<Mini>>;

/// The language's state within one engine.
#[derive(Default)]
pub struct Mini {
    globals: Vec<Global>,
    indices: HashMap<Rc<str>, usize>,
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

/// The `fn` statements of one function: a global's index, and what it is set to.
pub struct Definitions(Vec<(usize, Gc<Target<Mini>>)>);

/// Why a program stopped. It displays as `file:line: message`.
#[derive(Debug)]
pub struct Error {
    place: Option<(Rc<str>, u32)>,
    message: String,
    exit_code: i32,
}

/// An engine with the native functions defined.
pub fn new_vm(host: Box<dyn Host>, options: Options) -> Box<Vm> {
    let mut vm = Vm::new(host, options, |_| Mini::default());
    for (name, native) in library::FUNCTIONS {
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
    type Cache = ();
    type Body = Definitions;
    type Error = Error;

    fn limit_error(limit: Limit) -> Error {
        Error::new(if limit == Limit::Nesting { "too many nested generators" } else { "stack overflow" })
    }

    fn error_value(vm: &mut Vm, error: Error) -> Value {
        let place = error.place.or_else(|| {
            vm.thread().frames().iter().rev().find_map(|frame| {
                let target = frame.target();
                Some((target.signature()?.source.clone(), target.line_of(frame.node_index()?)))
            })
        });
        vm.language.error = Some(Error { place, ..error });
        Value::NIL
    }

    fn make_callable(vm: &mut Vm, at: usize) -> Result<(), Error> {
        Err(Error::cannot("call", vm.at(at)))
    }
}

impl Trace for Mini {
    fn trace(&self, tracer: &mut Tracer) {
        for global in &self.globals {
            tracer.optional(global.function);
            tracer.object(global.unchanged);
        }
    }
}

impl Trace for Definitions {
    fn trace(&self, tracer: &mut Tracer) {
        self.0.iter().for_each(|&(_, target)| tracer.object(target));
    }
}

impl Error {
    fn new(message: impl Into<String>) -> Error {
        Error { place: None, message: message.into(), exit_code: 1 }
    }

    fn at(source: &Rc<str>, line: u32, message: impl Into<String>) -> Error {
        Error { place: Some((source.clone(), line)), ..Error::new(message) }
    }

    fn cannot(action: &str, value: Value) -> Error {
        Error::new(format!("cannot {action} {}", library::show(value)))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some((source, line)) => write!(f, "{source}:{line}: {}", self.message),
            None => write!(f, "mini: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}
