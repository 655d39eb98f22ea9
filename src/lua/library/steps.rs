//! Steps of a library function that may have to wait for guest code.
//!
//! A step leaves its result on top of the frame. If a metamethod must give it, the step asks for
//! the call, and `then` finds the result in the same place.

use super::arguments::Arguments;
use super::{Native, Outcome};
use crate::abi::{CallMode, Count};
use crate::heap::Value;
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::{NativeResult, Vm, work};
use crate::lua::object::table::Origin;

/// `None` if the step is done.
pub type Step = Result<Option<Outcome>, Error>;

/// Takes a step, and leaves the function unless it is done.
macro_rules! wait {
    ($step:expr) => {
        if let Some(outcome) = $step? {
            return Ok(outcome.into());
        }
    };
}

/// Calls the first value with the others. As in Lua 5.4's library, the callee cannot yield.
#[inline]
pub fn call<const N: usize>(vm: &mut Vm, values: [Value; N], results: usize, then: Native) -> Outcome {
    values.into_iter().for_each(|value| vm.push(value));
    call_top(N - 1, results, then)
}

/// As [`call`], for a function and arguments that are pushed already.
#[inline]
pub fn call_top(arguments: usize, results: usize, then: Native) -> Outcome {
    Outcome::Call { arguments, results: Count::exactly(results), mode: CallMode::PLAIN.unyielding(), then }
}

/// Pushes an operator's result.
#[inline]
pub fn settle(vm: &mut Vm, answer: Answer, then: Native) -> Step {
    match answer {
        Answer::Value(value) => vm.push(value),
        Answer::Call(method, a, b) => return Ok(Some(call(vm, [method, a, b], 1, then))),
    }
    Ok(None)
}

/// Pushes `object[key]`.
#[inline]
pub fn get(vm: &mut Vm, object: Value, key: Value, then: Native) -> Step {
    work::proceed(vm, 0)?;
    settle(vm, operators::index(vm, object, key)?, then)
}

/// Pushes `object[key]` and goes on.
pub fn get_then(vm: &mut Vm, object: Value, key: Value, then: Native) -> NativeResult {
    wait!(get(vm, object, key, then));
    then(vm)
}

/// `object[key] = value`, which has no result.
#[inline]
pub fn set(vm: &mut Vm, object: Value, key: Value, value: Value, then: Native) -> Step {
    Ok(match operators::assign(vm, object, key, value, Origin::Computed)? {
        Answer::Value(_) => None,
        Answer::Call(method, owner, key) => Some(call(vm, [method, owner, key, value], 0, then)),
    })
}

/// `object[key] = value`, and goes on.
pub fn set_then(vm: &mut Vm, object: Value, key: Value, value: Value, then: Native) -> NativeResult {
    wait!(set(vm, object, key, value, then));
    then(vm)
}

pub fn return_nothing(_: &mut Vm) -> NativeResult {
    Ok(Outcome::Return(0))
}

pub fn return_top(_: &mut Vm) -> NativeResult {
    Ok(Outcome::Return(1))
}

pub fn return_all(vm: &mut Vm) -> NativeResult {
    Ok(Outcome::Return(vm.count()))
}
