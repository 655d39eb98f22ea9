//! The metamethods through which arithmetic takes strings for the numbers that they spell.

use crate::heap::Str;
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, to_number};
use crate::lua::lang::state::{Event, Type};
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::library::Functions;
use crate::lua::library::steps::{call, return_top, settle};
use crate::lua::syntax::Arithmetic;

pub const METAMETHODS: &Functions = &[
    ("string.__add", |vm| binary(vm, Arithmetic::Add)),
    ("string.__sub", |vm| binary(vm, Arithmetic::Sub)),
    ("string.__mul", |vm| binary(vm, Arithmetic::Mul)),
    ("string.__mod", |vm| binary(vm, Arithmetic::Mod)),
    ("string.__pow", |vm| binary(vm, Arithmetic::Pow)),
    ("string.__div", |vm| binary(vm, Arithmetic::Div)),
    ("string.__idiv", |vm| binary(vm, Arithmetic::FloorDiv)),
    ("string.__unm", negate),
];

fn binary(vm: &mut Vm, operator: Arithmetic) -> NativeResult {
    let Some((a, b)) = to_number(vm, vm.argument(0)).zip(to_number(vm, vm.argument(1))) else {
        return defer(vm, operators::event_of(operator));
    };
    wait!(settle(vm, operators::arithmetic(vm, operator, a, b)?, return_top));
    return_top(vm)
}

fn negate(vm: &mut Vm) -> NativeResult {
    let Some(number) = to_number(vm, vm.argument(0)) else { return defer(vm, Event::Negate) };
    wait!(settle(vm, operators::unary(vm, Event::Negate, number)?, return_top));
    return_top(vm)
}

/// The second operand's metamethod has not had its turn, as the string's came first.
fn defer(vm: &mut Vm, event: Event) -> NativeResult {
    let (a, b) = (vm.argument(0), vm.argument(1));
    let method = vm.language.metamethod(b, event);
    if b.get::<Str>().is_some() || method.is_nil() {
        let action = &event.key()[2..];
        let a = Type::of(a.tag()).name();
        let b = Type::of(b.tag()).name();
        return Err(Error::library(format!("attempt to {action} a '{a}' with a '{b}'")));
    }
    Ok(call(vm, [method, a, b], 1, return_top))
}
