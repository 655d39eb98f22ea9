//! The `math` library, with the functions that standard builds keep from Lua 5.3.

use std::f64::consts::PI;

use super::arguments::Arguments;
use super::intrinsics::Intrinsic;
use super::steps::call;
use super::{Functions, add_functions, new_library};
use crate::attempt;
use crate::base::math::{exp, pow};
use crate::base::{Binary, Compare, Effects, Unary};
use crate::heap::{OutOfMemory, Tag, Value};
use crate::lua::dialect::Change;
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::Step;
use crate::lua::lang::nodes::intrinsics::{
    FILLS_SCRATCH, FLOAT, INT, OTHER, Output, Results, by_helper, give, give_float, give_int,
};
use crate::lua::lang::operators::{self, Answer, as_exact_int, as_float, to_number};
use crate::lua::lang::{HelperContext, Lua, NativeResult, Node, Vm, work};
use crate::lua::object::table::{Table, layout};
use crate::lua::syntax::arithmetic::{float_remainder, float_to_int};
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
    ("math.frexp", frexp),
    ("math.ldexp", ldexp),
];

/// What a standard build of Lua 5.4 keeps for older programs.
const LEFTOVERS: &Functions = &[
    ("math.cosh", |vm| apply(vm, f64::cosh)),
    ("math.log10", |vm| apply(vm, f64::log10)),
    ("math.pow", |vm| vm.give(Value::float(pow(vm.check_float(0)?, vm.check_float(1)?)))),
    ("math.sinh", |vm| apply(vm, f64::sinh)),
    ("math.tanh", |vm| apply(vm, f64::tanh)),
];

pub fn open(vm: &mut Vm) -> Result<Table, OutOfMemory> {
    let math = new_library(vm, FUNCTIONS)?;
    if !vm.language.has(Change::NoLeftovers) {
        add_functions(vm, math, LEFTOVERS)?;
        let atan = math.named(vm, "atan");
        math.set_named(vm, "atan2", atan)?;
    }
    let fields = [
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
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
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

/// `None` unless both are numbers, and for an integer divided by zero.
#[inline]
fn remainder(dividend: Value, divisor: Value) -> Option<Value> {
    match dividend.as_int().zip(divisor.as_int()) {
        Some((_, 0)) => None,
        Some((dividend, divisor)) => Some(Value::int(dividend.wrapping_rem(divisor))),
        None => Some(Value::float(float_remainder(as_float(dividend)?, as_float(divisor)?))),
    }
}

/// An integer as it is, and anything else as a float.
fn check_number(vm: &Vm, index: usize) -> Result<Value, Error> {
    let value = vm.argument(index);
    if value.tag() == Tag::INT { Ok(value) } else { vm.check_float(index).map(Value::float) }
}

fn fmod(vm: &mut Vm) -> NativeResult {
    let result = remainder(check_number(vm, 0)?, check_number(vm, 1)?);
    vm.give(result.ok_or_else(|| Error::argument(1, "zero"))?)
}

pub const FMOD: Helper<Lua, 2> = Helper::refusing("fmod", Effects::PURE, |_, [a, b]| remainder(a, b));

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

/// A number's whole part and its fraction.
fn parts_of(number: Value) -> [Value; 2] {
    let Some(x) = number.as_float() else { return [number, Value::float(0.0)] };
    let truncated = x.trunc();
    // The test keeps an infinity's fraction from being NaN.
    [whole(truncated), Value::float(if x == truncated { 0.0 } else { x - truncated })]
}

fn modf(vm: &mut Vm) -> NativeResult {
    vm.give_all(parts_of(check_number(vm, 0)?))
}

pub const MODF: Helper<Lua, 4> = Helper::define("modf", FILLS_SCRATCH, |cx, [number, _, _, wanted]| {
    Results::of(cx, wanted, |out| {
        as_float(number).map(|_| parts_of(number).into_iter().for_each(|part| out.put(part)))
    })
});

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

/// Takes two values or more.
#[cfg_attr(not(target_arch = "wasm32"), inline(always))]
pub fn inline_extreme<M: Machine<Lua>>(m: &mut M, node: &Node, is_max: bool, values: &[M::Value]) -> Step<M> {
    fn better(best: Value, rival: Value, is_max: bool) -> Option<Value> {
        as_float(best).and(as_float(rival))?;
        let (low, high) = if is_max { (best, rival) } else { (rival, best) };
        Some(if operators::raw_less(low, high, false)? { rival } else { best })
    }
    const MAX: Helper<Lua, 2> = Helper::refusing("max", Effects::PURE, |_, [a, b]| better(a, b, true));
    const MIN: Helper<Lua, 2> = Helper::refusing("min", Effects::PURE, |_, [a, b]| better(a, b, false));
    attempt!(m, node, INT, {
        let mut best = m.expect_int(values[0])?;
        for &rival in &values[1..] {
            let rival = m.expect_int(rival)?;
            let (low, high) = if is_max { (best, rival) } else { (rival, best) };
            let wins = m.int_test(Compare::Lt, low, high);
            best = m.select_int(wins, rival, best);
        }
        give_int(m, node, best)
    });
    attempt!(m, node, FLOAT, {
        let mut best = m.expect_float(values[0])?;
        for &rival in &values[1..] {
            let rival = m.expect_float(rival)?;
            let (low, high) = if is_max { (best, rival) } else { (rival, best) };
            let wins = m.float_test(Compare::Lt, low, high);
            best = m.select_float(wins, rival, best);
        }
        give_float(m, node, best)
    });
    m.specialization(node, OTHER, |m| {
        let mut best = values[0];
        for &rival in &values[1..] {
            best = m.try_helper(if is_max { &MAX } else { &MIN }, [best, rival])?;
        }
        give(m, node, best)
    })
}

fn tointeger(vm: &mut Vm) -> NativeResult {
    vm.give(to_number(vm, vm.check_any(0)?).and_then(as_exact_int).map_or(Value::NIL, Value::int))
}

fn kind_of(cx: &mut HelperContext, value: Value) -> Value {
    match value.tag() {
        Tag::INT => cx.heap_mut().intern(b"integer").into(),
        Tag::FLOAT => cx.heap_mut().intern(b"float").into(),
        _ => Value::NIL,
    }
}

fn type_of(vm: &mut Vm) -> NativeResult {
    let value = vm.check_any(0)?;
    let kind = kind_of(vm, value);
    vm.give(kind)
}

pub const TYPE: Helper<Lua, 1> =
    Helper::define("math.type", Effects::READS, |cx, [value]| kind_of(cx, value));

#[inline]
pub fn generator(vm: &mut Vm) -> &mut Random {
    vm.language.library.random.get_or_insert_with(|| Random::new(vm.host.random_seed() as i64, 0))
}

/// `None` if the interval is empty, and then nothing is drawn.
#[inline]
fn draw(generator: &mut Random, bounds: &[i64]) -> Option<Value> {
    match *bounds {
        [] => Some(Value::float(generator.next_float())),
        [0] => Some(Value::int(generator.next_bits() as i64)),
        [high] => generator.next_in_range(1, high).map(Value::int),
        [low, high, ..] => generator.next_in_range(low, high).map(Value::int),
    }
}

fn random(vm: &mut Vm) -> NativeResult {
    let bounds: &[i64] = match vm.count() {
        0 => &[],
        1 => &[vm.check_int(0)?],
        2 => &[vm.check_int(0)?, vm.check_int(1)?],
        _ => return Err(Error::library("wrong number of arguments")),
    };
    let number = draw(generator(vm), bounds);
    vm.give(number.ok_or_else(|| Error::argument(0, "interval is empty"))?)
}

pub fn inline_random<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    [a, b]: [M::Value; 2],
    count: usize,
) -> Step<M> {
    // No machine loads the generator's state, so any class will do for the effect.
    const DRAWS: Effects = Effects::READS.writing(layout::SCRATCH);
    const RANDOM: Helper<Lua, 3> =
        Helper::refusing("random", DRAWS, |cx: &mut HelperContext, [a, b, count]| {
            let bounds: &[i64] = match count.bits() {
                0 => &[],
                1 => &[as_exact_int(a)?],
                _ => &[as_exact_int(a)?, as_exact_int(b)?],
            };
            let (_, lua) = cx.parts_mut();
            draw(lua.library.random.as_mut()?, bounds)
        });
    let count = m.value(Value::int(count as i64));
    by_helper(m, node, &RANDOM, [a, b, count])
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
