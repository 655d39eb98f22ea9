//! A host's main program, which makes many calls in one main coroutine.

use std::cell::Cell;

use super::runs::guarded;
use super::{Bounds, Contained, Context, Failure};
use crate::abi::{CallMode, Count};
use crate::heap::{OutOfMemory, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::state::{Event, Type};
use crate::lua::lang::{NativeResult, Vm, operators};
use crate::lua::library::{self, MAIN_COROUTINE, debug};
use crate::lua::object::userdata::Userdata;
use crate::vm::{self, Outcome};

/// What `main` does in a C host such as the `lua` command. See [`Context::run_program`].
pub trait Program: Send + 'static {
    /// Is asked at the start, and after each [`Step::Call`] as the continuation of `lua_pcallk` is.
    /// `has_failed` says whether that call raised an error.
    fn step(&mut self, context: &mut Context, has_failed: bool) -> Result<Step, OutOfMemory>;
}

/// What a [`Program`] wants next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Call the function at this index with the values above it. Its results replace them all, or else
    /// its error does, as a message with a traceback.
    Call(usize),
    /// Run every finalizer, and end with this code.
    Exit(i32),
}

/// Empty during a step. The step then owns the program, whatever becomes of the function that held it.
type Holder = Contained<Cell<Option<Box<dyn Program>>>>;

// The captures of the function that runs the program.
const HOLDER: usize = 0;
const XPCALL: usize = 1;
const HANDLER: usize = 2;

impl Context<'_> {
    /// Runs a program, and gives the code of its [`Step::Exit`] or of `os.exit`. `[-?, +?]`
    ///
    /// Where each [`Context::pcall`] has a coroutine of its own, a program's calls share one, which is the
    /// registry's `LUA_RIDX_MAINTHREAD`. The bounds are for all of them together. It never pauses.
    pub fn run_program(&mut self, program: impl Program, bounds: Bounds) -> Result<i32, Failure> {
        let xpcall = self.roots().xpcall;
        let holder: Holder = Contained::new(Cell::new(Some(Box::new(program))));
        let captures = [
            self.0.heap.allocate(Userdata::new(holder, 0)).into(),
            // Not the global one, whose name would end every traceback.
            xpcall.into(),
            self.0.new_native("message handler", add_traceback, &[]).into(),
        ];
        // Tracebacks skip a name in parentheses.
        let function = self.0.new_native("(command)", start, &captures);
        match guarded(self.0, |vm| vm.run_within(function.into(), &[], bounds)) {
            Ok(_) => Ok(0),
            Err(vm::Failure::Halted(code)) => Ok(code),
            Err(reason) => Err(Failure::of_reason(reason)),
        }
    }
}

fn captured(vm: &Vm, index: usize) -> Value {
    vm.running_function().captures()[index].get()
}

/// Puts a program into the running function's holder, and gives what was there.
fn swap_program(vm: &Vm, program: Option<Box<dyn Program>>) -> Option<Box<dyn Program>> {
    let userdata = captured(vm, HOLDER).get::<Userdata>()?;
    userdata.payload.downcast_ref::<Holder>()?.get().replace(program)
}

fn start(vm: &mut Vm) -> NativeResult {
    let main = vm.reveal_running().into();
    vm.language.registry.set_item(&mut vm.heap, MAIN_COROUTINE, main)?;
    take_step(vm, false)
}

fn take_step(vm: &mut Vm, has_failed: bool) -> NativeResult {
    let mut program = swap_program(vm, None).ok_or_else(|| Error::library("the program has been altered"))?;
    let step = program.step(&mut Context(vm), has_failed);
    // The step may have caught the panic of a call of its own.
    Context(vm).assert_usable();
    swap_program(vm, Some(program));
    match step? {
        Step::Call(function) => call_protected(vm, function),
        Step::Exit(code) => library::shut_down(vm, code),
    }
}

fn call_protected(vm: &mut Vm, function: usize) -> NativeResult {
    let mut context = Context(vm);
    let callee = context.at(function);
    let arguments = context.top() - function - 1;
    let head = [captured(context.0, XPCALL), callee, captured(context.0, HANDLER)];
    context.0.push_from(head, |lua| &lua.embedder.stack[function + 1..]);
    context.truncate(function);
    Ok(Outcome::Call { arguments: 2 + arguments, results: Count::OPEN, mode: CallMode::PLAIN, then: go_on })
}

/// The frame holds what `xpcall` has returned.
fn go_on(vm: &mut Vm) -> NativeResult {
    let has_failed = !vm.argument(0).is_truthy();
    for index in 1..vm.arguments().len() {
        let result = vm.argument(index);
        vm.language.embedder.stack.push(result);
    }
    vm.resize_frame(0);
    take_step(vm, has_failed)
}

/// The message handler. An error object that can describe itself is left to do so.
fn add_traceback(vm: &mut Vm) -> NativeResult {
    let error = vm.argument(0);
    let method = vm.language.metamethod(error, Event::ToString);
    if operators::is_text(error) || method.is_nil() {
        return give_with_traceback(vm);
    }
    Ok(library::call(vm, [method, error], 1, |vm| match vm.pop() {
        text if Type::of(text.tag()) == Type::String => vm.give(text),
        _ => give_with_traceback(vm),
    }))
}

fn give_with_traceback(vm: &mut Vm) -> NativeResult {
    let error = vm.argument(0);
    let mut message = Vec::new();
    if !operators::write_text(&mut message, error, vm.language.dialect) {
        message = format!("(error object is a {} value)", Type::of(error.tag()).name()).into();
    }
    let text = debug::traceback_from(vm, vm.running(), 1, Some(&message))?;
    vm.give(text)
}
