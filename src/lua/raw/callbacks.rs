//! The host's own functions, as Lua values.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Contained, Context};
use crate::heap::{Gc, Kind, Object, OutOfMemory, Str, Value};
use crate::lua::lang::chain::FunctionMembers;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Function, NativeResult, Vm, levels};
use crate::lua::library::{blame_caller, io, steps};
use crate::lua::object::table::Table;
use crate::lua::object::userdata::Userdata;
use crate::vm::Outcome;

/// A `lua_CFunction`, with its upvalues as its fields.
pub trait Callback: Any + Send {
    /// The arguments are on the stack, from `first` up. The values beneath them are its callers', and
    /// must stay. It may call Lua, in runs of its own. Afterwards all from `first` up is popped.
    ///
    /// If it panics, or its reply needs values that are not there, its caller gets a Lua error.
    fn call(&self, context: &mut Context, first: usize) -> Reply;
}

/// What a host function captures.
pub(super) struct Owner(Contained<Box<dyn Callback>>);

impl Object for Owner {
    const KIND: Kind = Kind::of_language(3);
}

/// How a [`Callback`] ends. No error jumps over its frame, as one does in C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// With this many results on top of the stack.
    Return(usize),
    /// `lua_error`: with an error on top of the stack.
    Raise,
    /// `luaL_error`: with a message on top of the stack, which gets the caller's position.
    Fail,
    /// `luaL_argerror`: with what is wrong with this argument, counted from 0, on top of the stack.
    Reject(usize),
    /// With Lua's memory error.
    OutOfMemory,
    /// Like `lua_yield`, but of the whole run, which waits for [`Context::answer`]. It is an error unless
    /// [`Context::can_await`].
    Await,
}

impl Reply {
    /// How many values it takes from the top of the stack.
    #[inline]
    pub(super) fn count(self) -> usize {
        match self {
            Reply::Return(count) => count,
            Reply::Raise | Reply::Fail | Reply::Reject(_) => 1,
            Reply::OutOfMemory | Reply::Await => 0,
        }
    }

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
    /// `lua_pushcfunction`. `[-0, +1]`
    ///
    /// The callback is dropped when the function is collected. A panic of its destructor is ignored.
    pub fn push_function(&mut self, callback: Box<dyn Callback>) -> Result<(), OutOfMemory> {
        let owner = self.0.heap.allocate(Owner(Contained::new(callback)));
        let function = self.0.new_native("host function", call, &[owner.into()]);
        self.push_new(function)
    }

    /// As [`Context::push_function`], for a function that can also be indexed, through the `__index` and
    /// `__newindex` of the table that a [reference](Context::new_ref) names. `[-0, +1]`
    pub fn push_function_with_members(
        &mut self,
        callback: Box<dyn Callback>,
        metatable: u32,
    ) -> Result<(), OutOfMemory> {
        let members = Userdata::new(FunctionMembers, 0);
        members.metatable.set(Table::of(self.state().references.get(metatable).value));
        let members = self.0.heap.allocate(members);
        let owner = self.0.heap.allocate(Owner(Contained::new(callback)));
        let function = self.0.new_native("host function", call, &[owner.into(), members.into()]);
        self.push_new(function)
    }

    /// `luaL_where` for level 1: `file:line: ` of the call to the running callback, unless a library function
    /// made it. `[-0, +0]`
    pub fn caller_position(&self) -> String {
        levels::position(self.0, 1)
    }

    /// `lua_tocfunction`: the callback of a function that was made from a `T`. `[-0, +0]`
    pub fn to_callback<T: Callback>(&self, index: usize) -> Option<&T> {
        let owner = self.borrow(owner_of(self.at(index))?);
        let callback: &dyn Any = &**owner.0.get();
        callback.downcast_ref()
    }

    /// Whether the values that a reply takes are there, from `first` up.
    #[inline]
    pub(super) fn has_values_for(&self, reply: Reply, first: usize) -> bool {
        self.top().checked_sub(first).is_some_and(|count| count >= reply.count())
    }
}

#[inline]
fn owner_of(function: Value) -> Option<Gc<Owner>> {
    let function: Function = function.get()?;
    function.captures().first()?.get().get()
}

fn call(vm: &mut Vm) -> NativeResult {
    call_in_place(vm, vm.running_function().into())
}

/// Calls a host function on the running function's arguments, and ends as that does.
pub(super) fn call_in_place(vm: &mut Vm, function: Value) -> NativeResult {
    // The `debug` library can reach the tables in which a field's accessors are found.
    let owner = owner_of(function).ok_or_else(|| Error::library("the accessor has been altered"))?;
    vm.language.embedder.callbacks.push(owner.into());
    let callback = owner.0.get();
    let first = vm.language.embedder.stack.len();
    let base = vm.frame().base();
    for position in base..vm.top() {
        let argument = vm.at(position);
        vm.language.embedder.stack.push(argument);
    }
    // What the script has printed comes before what the callback does.
    io::flush_output(vm);
    // A panic must not reach compiled code, which cannot unwind.
    let reply = catch_unwind(AssertUnwindSafe(|| callback.call(&mut Context(vm), first))).ok();
    // But after one that has unwound a call of the callback's own, nothing can go on.
    Context(vm).assert_usable();
    vm.language.embedder.callbacks.pop();
    vm.check_bounds();
    let result = match reply {
        Some(reply) if Context(vm).has_values_for(reply, first) => take_reply(vm, reply, base),
        Some(_) => Err(Error::library("a host function left too few values")),
        None => Err(Error::library("a host function panicked")),
    };
    vm.language.embedder.stack.truncate(first);
    result
}

/// `base` is where the running function's frame starts.
#[inline(always)]
fn take_reply(vm: &mut Vm, reply: Reply, base: usize) -> NativeResult {
    let top = vm.language.embedder.stack.len();
    vm.set_top(base);
    // A run that must stop does so at the poll, before its script or any handler goes on.
    match reply {
        Reply::Return(count) if vm.reserve(count) => {
            vm.push_from([], |lua| &lua.embedder.stack[top - count..]);
            Ok(if vm.spend(1) { Outcome::Poll(steps::return_all) } else { Outcome::Return(count) })
        }
        Reply::Return(_) => Err(Error::library("too many results from a host function")),
        Reply::Raise | Reply::Fail => {
            vm.push(vm.language.embedder.stack[top - 1]);
            vm.push(reply.as_answer());
            Ok(Outcome::Poll(take_answer))
        }
        Reply::Reject(index) => {
            let problem = vm.language.embedder.stack[top - 1].get::<Str>();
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
