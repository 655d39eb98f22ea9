//! The embedder's own functions and objects, as Lua values.

use std::any::Any;

use super::Context;
use crate::heap::{Kind, Object, OutOfMemory, Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, NativeResult, Vm, operators};
use crate::lua::library::{blame_caller, io, steps};
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;
use crate::vm::Outcome;

/// A function of the embedder's.
pub trait Callback: Any + Send {
    /// The arguments are on the stack, from `first` up. It may start runs of its own.
    fn call(&self, context: &mut Context, first: usize) -> Reply;
}

/// What a host function captures.
pub(super) struct Owner(Box<dyn Callback>);

impl Object for Owner {
    const KIND: Kind = Kind::of_language(3);
}

/// How a [`Callback`] ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// With this many results on top of the stack.
    Return(usize),
    /// With an error on top of the stack.
    Raise,
    /// With a message on top of the stack, which gets the caller's position.
    Fail,
    /// With what is wrong with this argument on top of the stack.
    Reject(usize),
    OutOfMemory,
    /// The run is to wait for [`Context::answer`].
    Await,
}

impl Reply {
    /// What [`take_answer`] reads.
    pub(super) fn as_answer(self) -> Value {
        match self {
            Reply::Return(_) => Value::bool(true),
            Reply::Raise => Value::bool(false),
            Reply::OutOfMemory => Value::int(0),
            _ => Value::NIL,
        }
    }
}

impl Context<'_> {
    /// Pushes the function or object that was made known under this number, if it still lives.
    pub fn push_known(&mut self, number: i64) -> bool {
        let known = self.roots().foreign.item(number);
        self.state().stack.extend((!known.is_nil()).then_some(known));
        !known.is_nil()
    }

    /// Files the value on top under a number, without keeping it alive.
    pub fn make_known(&mut self, number: i64) -> Result<(), OutOfMemory> {
        let (known, value) = (self.roots().foreign, self.at(self.height() - 1));
        self.0.within_limit(|vm| known.set_item(&mut vm.heap, number, value))
    }

    pub fn push_callback(&mut self, callback: Box<dyn Callback>) -> Result<(), OutOfMemory> {
        let payload = self.0.heap.allocate(Owner(callback));
        let function = self.0.new_native("host function", call, &[payload.into()]);
        self.push_new(function)
    }

    /// Pushes a userdata whose metatable is held under a number.
    pub fn push_object(&mut self, object: impl Any + Send, metatable: u32) -> Result<(), OutOfMemory> {
        let metatable = Table::of(*self.state().held.get(metatable));
        let userdata = self.0.heap.allocate(Userdata::new(object, 0)).into();
        operators::set_metatable(self.0, userdata, metatable);
        self.push_new(userdata)
    }

    /// The callback or object that a value stands for.
    pub fn foreign(&self, index: usize) -> Option<&dyn Any> {
        match self.at(index).get::<Userdata>() {
            Some(userdata) => Some(&*userdata.get().payload),
            None => Some(callback_of(self.at(index))?.1),
        }
    }
}

/// A host function's callback, and the value that keeps it alive.
#[inline]
fn callback_of<'a>(function: Value) -> Option<(Value, &'a dyn Callback)> {
    let owner = function.get().and_then(|function: Function| function.captures().first())?.get();
    Some((owner, &*owner.get::<Owner>()?.get().0))
}

fn call(vm: &mut Vm) -> NativeResult {
    call_in_place(vm, vm.running_function().into())
}

/// Calls a host function on the running function's arguments, and ends as that does.
pub(super) fn call_in_place(vm: &mut Vm, function: Value) -> NativeResult {
    // The `debug` library can reach the tables in which a field's accessors are found.
    let (owner, callback) =
        callback_of(function).ok_or_else(|| Error::library("the accessor has been altered"))?;
    // The `debug` library can overwrite a frame, but not this stack.
    let height = vm.language.embedder.stack.len();
    vm.language.embedder.stack.push(owner);
    for position in vm.frame().base()..vm.top() {
        let argument = vm.at(position);
        vm.language.embedder.stack.push(argument);
    }
    // What the script has printed comes before what the callback does.
    io::flush_output(vm);
    let reply = callback.call(&mut Context(vm), height + 1);
    vm.check_bounds();
    let result = take_reply(vm, reply);
    vm.language.embedder.stack.truncate(height);
    result
}

#[inline(always)]
fn take_reply(vm: &mut Vm, reply: Reply) -> NativeResult {
    let height = vm.language.embedder.stack.len();
    vm.set_top(vm.frame().base());
    // A run that must stop does so at the poll, before its script or any handler goes on.
    match reply {
        Reply::Return(count) if vm.reserve(count) => {
            vm.push_from([], |lua| &lua.embedder.stack[height - count..]);
            Ok(if vm.spend(1) { Outcome::Poll(steps::return_all) } else { Outcome::Return(count) })
        }
        Reply::Return(_) => Err(Error::library("too many results from a host function")),
        Reply::Raise | Reply::Fail => {
            vm.push(vm.language.embedder.stack[height - 1]);
            vm.push(reply.as_answer());
            Ok(Outcome::Poll(take_answer))
        }
        Reply::Reject(index) => {
            let problem = vm.language.embedder.stack[height - 1].get::<Str>();
            Err(Error::argument(index, problem.map_or(&[][..], |problem| problem.bytes())))
        }
        Reply::OutOfMemory => Err(OutOfMemory.into()),
        Reply::Await if vm.can_await() => Ok(Outcome::Await(take_answer)),
        Reply::Await if vm.is_nested() => Err(Error::library(
            "cannot await a promise beneath a host function's synchronous call into Lua: use 'call' there",
        )),
        Reply::Await => {
            Err(Error::library("cannot await a promise in a synchronous run: use 'run' or 'call'"))
        }
    }
}

/// The answer is its values, and then [`Reply::as_answer`].
fn take_answer(vm: &mut Vm) -> NativeResult {
    match vm.pop() {
        how if how == Reply::Return(0).as_answer() => steps::return_all(vm),
        how if how == Reply::Raise.as_answer() => Err(Error::value(vm.pop())),
        how if how == Reply::OutOfMemory.as_answer() => Err(OutOfMemory.into()),
        _ => Err(blame_caller(vm.pop())),
    }
}
