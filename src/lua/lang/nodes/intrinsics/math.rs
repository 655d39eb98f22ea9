//! Intrinsics of the `math` library.

use super::results::{give, give_float, give_int};
use super::{FLOAT, INT, Intrinsic};
use crate::attempt;
use crate::base::{Binary, Compare, Effects, Unary};
use crate::heap::{Tag, Value};
use crate::lua::lang::nodes::Step;
use crate::lua::lang::{Lua, Node};
use crate::lua::syntax::arithmetic::exp;
use crate::vm::{Helper, Machine, Miss};

#[inline(always)]
pub fn run<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    intrinsic: Intrinsic,
    count: usize,
    [a, b, _]: [M::Value; 3],
) -> Step<M> {
    use Intrinsic::*;
    match (intrinsic, count) {
        (Floor, 1) => round(m, node, Unary::Floor, a),
        (Ceil, 1) => round(m, node, Unary::Ceil, a),
        (Abs, 1) => abs(m, node, a),
        (Min, 2) => choose(m, node, [b, a], [a, b]),
        (Max, 2) => choose(m, node, [a, b], [a, b]),
        (Sqrt | Sin | Cos | Exp, 1) => {
            attempt!(m, node, FLOAT, of_float(m, node, intrinsic, (a, Tag::FLOAT)));
            m.specialization(node, INT, |m| of_float(m, node, intrinsic, (a, Tag::INT)))
        }
        _ => Err(Miss),
    }
}

fn round<M: Machine<Lua>>(m: &mut M, node: &Node, direction: Unary, value: M::Value) -> Step<M> {
    attempt!(m, node, FLOAT, {
        let float = m.expect_float(value)?;
        let (magnitude, limit) = (m.float_unary(Unary::Abs, float), m.float(2f64.powi(63)));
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

fn abs<M: Machine<Lua>>(m: &mut M, node: &Node, value: M::Value) -> Step<M> {
    attempt!(m, node, INT, {
        let (int, zero) = (m.expect_int(value)?, m.int(0));
        let (is_negative, negated) = (m.int_test(Compare::Lt, int, zero), m.int_op(Binary::Sub, zero, int));
        let result = m.select_int(is_negative, negated, int);
        give_int(m, node, result)
    });
    m.specialization(node, FLOAT, |m| {
        let float = m.expect_float(value)?;
        let result = m.float_unary(Unary::Abs, float);
        give_float(m, node, result)
    })
}

/// Gives the second argument if `low < high`, and else the first.
fn choose<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    [low, high]: [M::Value; 2],
    [a, b]: [M::Value; 2],
) -> Step<M> {
    attempt!(m, node, INT, {
        let (low, high, a, b) = (m.expect_int(low)?, m.expect_int(high)?, m.as_int(a), m.as_int(b));
        let is_less = m.int_test(Compare::Lt, low, high);
        let result = m.select_int(is_less, b, a);
        give_int(m, node, result)
    });
    m.specialization(node, FLOAT, |m| {
        let (low, high, a, b) = (m.expect_float(low)?, m.expect_float(high)?, m.as_float(a), m.as_float(b));
        let is_less = m.float_test(Compare::Lt, low, high);
        let result = m.select_float(is_less, b, a);
        give_float(m, node, result)
    })
}

fn of_float<M: Machine<Lua>>(
    m: &mut M,
    node: &Node,
    intrinsic: Intrinsic,
    argument: (M::Value, Tag),
) -> Step<M> {
    fn apply(function: fn(f64) -> f64, [value]: [Value; 1]) -> Value {
        Value::float(function(f64::from_bits(value.bits())))
    }
    const SIN: Helper<Lua, 1> = Helper::define("sin", Effects::PURE, |_, value| apply(f64::sin, value));
    const COS: Helper<Lua, 1> = Helper::define("cos", Effects::PURE, |_, value| apply(f64::cos, value));
    const EXP: Helper<Lua, 1> = Helper::define("exp", Effects::PURE, |_, value| apply(exp, value));
    let float = m.expect_number(argument.0, argument.1)?;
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
