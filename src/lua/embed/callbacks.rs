//! The embedder's own functions and objects, as Lua values.

use std::any::Any;
use std::sync::Arc;

use super::Context;
use crate::heap::{OutOfMemory, Value};
use crate::lua::error::Error;
use crate::lua::library::{io, steps};
use crate::lua::table::Table;
use crate::lua::userdata::Userdata;
use crate::lua::{Function, NativeResult, Vm, operators};
use crate::runtime::Outcome;

/// A function of the embedder's.
pub trait Callback: Any + Send + Sync {
    /// The arguments are on the stack, from `first` up. It may start runs of its own.
    fn call(&self, context: &mut Context, first: usize) -> Reply;
}

/// How a [`Callback`] ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reply {
    /// With this many results on top of the stack.
    Return(usize),
    /// With an error on top of the stack.
    Raise,
    OutOfMemory,
    /// The run is to wait for [`Context::answer`].
    Await,
}

struct Foreign(Arc<dyn Any + Send + Sync>, Option<Arc<dyn Callback>>);

impl Context<'_> {
    /// Pushes the function or object that was made under this number, if it still lives.
    pub fn push_known(&mut self, number: i64) -> bool {
        let known = self.roots().foreign.item(number);
        self.state().stack.extend((!known.is_nil()).then_some(known));
        !known.is_nil()
    }

    pub fn push_callback(&mut self, number: i64, callback: Arc<dyn Callback>) -> Result<(), OutOfMemory> {
        let payload = self.0.heap.allocate(Userdata::new(Foreign(callback.clone(), Some(callback)), 0));
        let function = self.0.new_native("host function", call, &[payload.into()]);
        self.push_foreign(number, function.into())
    }

    /// Pushes a userdata whose metatable is held under a number.
    pub fn push_object(
        &mut self,
        number: i64,
        object: Arc<dyn Any + Send + Sync>,
        metatable: u32,
    ) -> Result<(), OutOfMemory> {
        let metatable = Table::of(*self.state().held.get(metatable));
        let userdata = self.0.heap.allocate(Userdata::new(Foreign(object, None), 0)).into();
        operators::set_metatable(self.0, userdata, metatable);
        self.push_foreign(number, userdata)
    }

    fn push_foreign(&mut self, number: i64, value: Value) -> Result<(), OutOfMemory> {
        self.push_new(value)?;
        let known = self.roots().foreign;
        self.0.within_limit(|vm| known.set_item(vm, number, value))
    }

    /// The callback or object that a value stands for.
    pub fn foreign(&self, index: usize) -> Option<Arc<dyn Any + Send + Sync>> {
        with_foreign(self.at(index), |foreign| Some(foreign.0.clone()))
    }
}

fn with_foreign<T>(value: Value, read: impl FnOnce(&Foreign) -> Option<T>) -> Option<T> {
    let function: Option<Function> = value.get();
    let value = function.map_or(Some(value), |function| Some(function.captures().first()?.get()))?;
    read(value.get::<Userdata>()?.payload.borrow().downcast_ref()?)
}

fn call(vm: &mut Vm) -> NativeResult {
    let callback = with_foreign(vm.running_function().into(), |foreign| foreign.1.clone());
    let callback = callback.ok_or_else(|| Error::library("the host function has been altered"))?;
    let first = vm.language.embedder.stack.len();
    for index in 0..vm.arguments().len() {
        let argument = vm.argument(index);
        vm.language.embedder.stack.push(argument);
    }
    // What the script has printed comes before what the callback does.
    io::flush_output(vm);
    let reply = callback.call(&mut Context(vm), first);
    vm.check_bounds();
    let result = take_reply(vm, reply);
    vm.language.embedder.stack.truncate(first);
    result
}

fn take_reply(vm: &mut Vm, reply: Reply) -> NativeResult {
    let height = vm.language.embedder.stack.len();
    vm.resize_frame(0);
    // A run that must stop does so at the poll, before its script or any handler goes on.
    match reply {
        Reply::Return(count) if vm.reserve(count) => {
            (height - count..height).for_each(|index| vm.push(vm.language.embedder.stack[index]));
            Ok(if vm.spend(1) { Outcome::Poll(steps::return_all) } else { Outcome::Return(count) })
        }
        Reply::Return(_) => Err(Error::library("too many results from a host function")),
        Reply::Raise => {
            vm.push(vm.language.embedder.stack[height - 1]);
            Ok(Outcome::Poll(|vm| Err(Error::value(vm.pop()))))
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

/// The answer is its values, and whether they are results.
fn take_answer(vm: &mut Vm) -> NativeResult {
    if vm.pop().is_truthy() { Ok(Outcome::Return(vm.arguments().len())) } else { Err(Error::value(vm.pop())) }
}
