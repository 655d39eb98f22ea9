//! The `math` library, with the functions that standard builds keep from Lua 5.3.

use std::f64::consts::PI;

use super::arguments::Arguments;
use super::intrinsics::Intrinsic;
use super::steps::call;
use super::{Functions, new_library};
use crate::attempt;
use crate::base::math::{exp, pow};
use crate::base::{Binary, Compare, Effects, Unary};
use crate::heap::{OutOfMemory, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::Step;
use crate::lua::lang::nodes::intrinsics::{FLOAT, INT, give, give_float, give_int};
use crate::lua::lang::operators::{self, Answer, as_exact_int, to_number};
use crate::lua::lang::{Lua, NativeResult, Node, Vm, work};
use crate::lua::object::table::Table;
use crate::lua::syntax::arithmetic::float_to_int;
use crate::lua::text::random::Random;
use crate::vm::{Helper, Machine};

const FUNCTIONS: &Functions = &[
    ("math.abs", abs),
    ("math.acos", |vm| apply(vm, f64::acos)),
    ("math.asin", |vm| apply(vm, f64::asin)),
    ("math.atan", atan),
    ("math.ceil", |vm| round(vm, f64::ceil)),
    ("math.cos", |vm| apply(vm, f64::cos)),
    ("math.deg", |vm| apply(vm, |x| x * (180.0 / PI))),
    ("math.exp", |vm| apply(vm, exp)),
    ("math.floor", |vm| round(vm, f64::floor)),
    ("math.fmod", fmod),
    ("math.log", log),
    ("math.max", extreme::<true>),
    ("math.min", extreme::<false>),
    ("math.modf", modf),
    ("math.rad", |vm| apply(vm, |x| x * (PI / 180.0))),
    ("math.random", random),
    ("math.randomseed", randomseed),
    ("math.sin", |vm| apply(vm, f64::sin)),
    ("math.sqrt", |vm| apply(vm, f64::sqrt)),
    ("math.tan", |vm| apply(vm, f64::tan)),
    ("math.tointeger", tointeger),
    ("math.type", type_of),
    ("math.ult", |vm| vm.give(Value::bool((vm.check_int(0)? as u64) < vm.check_int(1)? as u64))),
    ("math.cosh", |vm| apply(vm, f64::cosh)),
    ("math.frexp", frexp),
    ("math.ldexp", ldexp),
    ("math.log10", |vm| apply(vm, f64::log10)),
    ("math.pow", |vm| vm.give(Value::float(pow(vm.check_float(0)?, vm.check_float(1)?)))),
    ("math.sinh", |vm| apply(vm, f64::sinh)),
    ("math.tanh", |vm| apply(vm, f64::tanh)),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let math = new_library(vm, FUNCTIONS)?;
    let fields = [
        ("atan2", math.named(vm, "atan")),
        ("huge", Value::float(f64::INFINITY)),
        ("maxinteger", Value::int(i64::MAX)),
        ("mininteger", Value::int(i64::MIN)),
        ("pi", Value::float(PI)),
    ];
    fields.into_iter().try_for_each(|(name, value)| math.set_named(vm, name, value))?;
    Ok(math)
}

#[inline(always)]
fn apply(vm: &mut Vm, function: impl Fn(f64) -> f64) -> NativeResult {
    vm.give(Value::float(function(vm.check_float(0)?)))
}

/// `sqrt`, `sin`, `cos` or `exp`.
#[inline(always)]
pub fn inline_apply<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    intrinsic: Intrinsic,
    value: M::Value,
) -> Step<M> {
    attempt!(m, node, FLOAT, apply_to_number(m, node, intrinsic, value, Tag::FLOAT));
    m.specialization(node, INT, |m| apply_to_number(m, node, intrinsic, value, Tag::INT))
}

fn apply_to_number<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    intrinsic: Intrinsic,
    value: M::Value,
    tag: Tag,
) -> Step<M> {
    fn on_value(function: fn(f64) -> f64, [value]: [Value; 1]) -> Value {
        Value::float(function(f64::from_bits(value.bits())))
    }
    const SIN: Helper<Lua, 1> = Helper::define("sin", Effects::PURE, |_, value| on_value(f64::sin, value));
    const COS: Helper<Lua, 1> = Helper::define("cos", Effects::PURE, |_, value| on_value(f64::cos, value));
    const EXP: Helper<Lua, 1> = Helper::define("exp", Effects::PURE, |_, value| on_value(exp, value));
    let float = m.expect_number(value, tag)?;
    let helper = match intrinsic {
        Intrinsic::Sin => &SIN,
        Intrinsic::Cos => &COS,
        Intrinsic::Exp => &EXP,
        _ => {
            let root = m.float_unary(Unary::Sqrt, float);
            return give_float(m, node, root);
        }
    };
    let argument = m.box_float(float);
    let result = m.helper(helper, [argument]);
    let result = m.as_float(result);
    give_float(m, node, result)
}

/// An integer if it fits one.
#[inline]
fn whole(float: f64) -> Value {
    float_to_int(float).map_or(Value::float(float), Value::int)
}

#[inline(always)]
fn round(vm: &mut Vm, function: impl Fn(f64) -> f64) -> NativeResult {
    let value = vm.argument(0);
    vm.give(if value.tag() == Tag::INT { value } else { whole(function(vm.check_float(0)?)) })
}

pub fn inline_round<M: Machine<Lua>>(m: &mut M, node: &Node, direction: Unary, value: M::Value) -> Step<M> {
    attempt!(m, node, FLOAT, {
        let float = m.expect_float(value)?;
        let magnitude = m.float_unary(Unary::Abs, float);
        let limit = m.float(2f64.powi(63));
        let fits = m.float_test(Compare::Lt, magnitude, limit);
        m.guard(fits)?;
        let rounded = m.float_unary(direction, float);
        let int = m.float_to_int(rounded);
        give_int(m, node, int)
    });
    m.specialization(node, INT, |m| {
        let int = m.expect(value, Tag::INT)?;
        give(m, node, int)
    })
}

fn abs(vm: &mut Vm) -> NativeResult {
    match vm.argument(0).as_int() {
        Some(int) => vm.give(Value::int(int.wrapping_abs())),
        None => apply(vm, f64::abs),
    }
}

pub fn inline_abs<M: Machine<Lua>>(m: &mut M, node: &Node, value: M::Value) -> Step<M> {
    attempt!(m, node, INT, {
        let int = m.expect_int(value)?;
        let zero = m.int(0);
        let is_negative = m.int_test(Compare::Lt, int, zero);
        let negated = m.int_op(Binary::Sub, zero, int);
        let result = m.select_int(is_negative, negated, int);
        give_int(m, node, result)
    });
    m.specialization(node, FLOAT, |m| {
        let float = m.expect_float(value)?;
        let result = m.float_unary(Unary::Abs, float);
        give_float(m, node, result)
    })
}

fn atan(vm: &mut Vm) -> NativeResult {
    let y = vm.check_float(0)?;
    let x = if vm.argument(1).is_nil() { 1.0 } else { vm.check_float(1)? };
    vm.give(Value::float(y.atan2(x)))
}

fn fmod(vm: &mut Vm) -> NativeResult {
    match vm.argument(0).as_int().zip(vm.argument(1).as_int()) {
        Some((_, 0)) => Err(Error::argument(1, "zero")),
        Some((dividend, divisor)) => vm.give(Value::int(dividend.wrapping_rem(divisor))),
        None => vm.give(Value::float(vm.check_float(0)? % vm.check_float(1)?)),
    }
}

fn log(vm: &mut Vm) -> NativeResult {
    let x = vm.check_float(0)?;
    if vm.argument(1).is_nil() {
        return vm.give(Value::float(x.ln()));
    }
    vm.give(Value::float(match vm.check_float(1)? {
        2.0 => x.log2(),
        10.0 => x.log10(),
        base => x.ln() / base.ln(),
    }))
}

fn modf(vm: &mut Vm) -> NativeResult {
    if vm.argument(0).tag() == Tag::INT {
        return vm.give_all([vm.argument(0), Value::float(0.0)]);
    }
    let x = vm.check_float(0)?;
    // The test keeps an infinity's fraction from being NaN.
    vm.give_all([whole(x.trunc()), Value::float(if x == x.trunc() { 0.0 } else { x - x.trunc() })])
}

fn extreme<const IS_MAX: bool>(vm: &mut Vm) -> NativeResult {
    vm.check_any(0)?;
    extreme_from::<IS_MAX>(vm, 1)
}

/// The first slot has the best so far. While a `__lt` runs, its rival's index lies on top.
#[inline]
fn extreme_from<const IS_MAX: bool>(vm: &mut Vm, first: usize) -> NativeResult {
    for index in first..vm.count() {
        let (best, rival) = (vm.argument(0), vm.argument(index));
        work::proceed_with(vm, rival)?;
        let (a, b) = if IS_MAX { (best, rival) } else { (rival, best) };
        match operators::less(&vm.language, a, b, false)?.0 {
            Answer::Value(wins) if wins.is_truthy() => vm.keep(0, rival),
            Answer::Value(_) => {}
            Answer::Call(method, a, b) => {
                vm.push(Value::int(index as i64));
                return Ok(call(vm, [method, a, b], 1, |vm| {
                    let wins = vm.pop().is_truthy();
                    let index = vm.pop().bits() as usize;
                    vm.keep(0, vm.argument(if wins { index } else { 0 }));
                    extreme_from::<IS_MAX>(vm, index + 1)
                }));
            }
        }
    }
    vm.give(vm.argument(0))
}

/// Gives the second argument if `low < high`, and else the first.
pub fn inline_extreme<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    [low, high]: [M::Value; 2],
    [a, b]: [M::Value; 2],
) -> Step<M> {
    attempt!(m, node, INT, {
        let (low, high) = (m.expect_int(low)?, m.expect_int(high)?);
        let (a, b) = (m.as_int(a), m.as_int(b));
        let is_less = m.int_test(Compare::Lt, low, high);
        let result = m.select_int(is_less, b, a);
        give_int(m, node, result)
    });
    m.specialization(node, FLOAT, |m| {
        let (low, high) = (m.expect_float(low)?, m.expect_float(high)?);
        let (a, b) = (m.as_float(a), m.as_float(b));
        let is_less = m.float_test(Compare::Lt, low, high);
        let result = m.select_float(is_less, b, a);
        give_float(m, node, result)
    })
}

fn tointeger(vm: &mut Vm) -> NativeResult {
    vm.give(to_number(vm, vm.check_any(0)?).and_then(as_exact_int).map_or(Value::NIL, Value::int))
}

fn type_of(vm: &mut Vm) -> NativeResult {
    match vm.check_any(0)?.tag() {
        Tag::INT => vm.give_bytes(b"integer"),
        Tag::FLOAT => vm.give_bytes(b"float"),
        _ => vm.give(Value::NIL),
    }
}

#[inline]
fn generator(vm: &mut Vm) -> &mut Random {
    vm.language.library.random.get_or_insert_with(|| Random::new(vm.host.random_seed() as i64, 0))
}

fn random(vm: &mut Vm) -> NativeResult {
    let number = match vm.count() {
        0 => Some(Value::float(generator(vm).next_float())),
        1 => match vm.check_int(0)? {
            0 => Some(Value::int(generator(vm).next_bits() as i64)),
            high => generator(vm).next_in_range(1, high).map(Value::int),
        },
        2 => {
            let (low, high) = (vm.check_int(0)?, vm.check_int(1)?);
            generator(vm).next_in_range(low, high).map(Value::int)
        }
        _ => return Err(Error::library("wrong number of arguments")),
    };
    vm.give(number.ok_or_else(|| Error::argument(0, "interval is empty"))?)
}

fn randomseed(vm: &mut Vm) -> NativeResult {
    let (first, second) = match vm.count() {
        0 => (vm.host.random_seed() as i64, generator(vm).next_bits() as i64),
        _ => (vm.check_int(0)?, vm.optional_int(1, 0)?),
    };
    vm.language.library.random = Some(Random::new(first, second));
    vm.give_all([Value::int(first), Value::int(second)])
}

/// For an exponent in the range of normal floats.
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// A fraction of magnitude in [0.5, 1) and an exponent, unless the float is zero or not finite.
fn split(x: f64) -> (f64, i64) {
    const EXPONENT: u64 = 0x7ff << 52;
    if x.is_subnormal() {
        let (fraction, exponent) = split(x * power_of_two(64));
        return (fraction, exponent - 64);
    }
    if !x.is_normal() {
        return (x, 0);
    }
    (f64::from_bits(x.to_bits() & !EXPONENT | 1022 << 52), ((x.to_bits() & EXPONENT) >> 52) as i64 - 1022)
}

fn frexp(vm: &mut Vm) -> NativeResult {
    let (fraction, exponent) = split(vm.check_float(0)?);
    vm.give_all([Value::float(fraction), Value::int(exponent)])
}

fn ldexp(vm: &mut Vm) -> NativeResult {
    let (fraction, exponent) = split(vm.check_float(0)?);
    let exponent = (exponent + i64::from(vm.check_int(1)? as i32)).clamp(-2000, 2000);
    // The first product is exact, so the result is rounded once.
    vm.give(Value::float(fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)))
}
