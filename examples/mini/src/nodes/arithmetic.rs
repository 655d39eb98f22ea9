//! Operators. A node starts with no arm, and gains one for each kind of operands that it meets.

use std::cmp::Ordering;

use num_traits::{FromPrimitive, ToPrimitive};
use trufa::attempt;
use trufa::heap::{Heap, Str, Tag, Value};
use trufa::node::{Arm, Binary, Compare, Effects, Helper, Machine, Miss};

use super::{Node, Op, Step};
use crate::values::{as_big, excerpt, integer};
use crate::{Error, Mini};

const INT: Arm = Arm::new(0, "Int");
const FLOAT: Arm = Arm::new(1, "Float");
const INT_FLOAT: Arm = Arm::new(2, "IntFloat");
const FLOAT_INT: Arm = Arm::new(3, "FloatInt");
/// Integers of any size, which is where an overflow goes.
const BIG: Arm = Arm::new(4, "Big");
/// Strings, objects and the rarer mixes of numbers.
const OTHER: Arm = Arm::new(5, "Other");
pub const ARMS: [Arm; 6] = [INT, FLOAT, INT_FLOAT, FLOAT_INT, BIG, OTHER];

/// Multiplying larger integers would take seconds.
const MAX_BITS: u64 = 1 << 22;
const OPERATORS: [Binary; 5] = [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div, Binary::Rem];

#[inline(always)]
pub fn calculate<M: Machine<Mini>>(m: &mut M, node: &Node, op: Binary) -> Step<M> {
    const ON_INTEGERS: Helper<Mini, 3> = Helper::define("big", Effects::READS, |cx, [a, b, op]| {
        on_integers(cx.heap_mut(), OPERATORS[op.bits() as usize], a, b)
            .and_then(Result::ok)
            .unwrap_or(Value::MISSING)
    });
    const ON_OTHERS: Helper<Mini, 3> = Helper::define("calculate", Effects::READS, |cx, [a, b, op]| {
        on_others(cx.heap_mut(), OPERATORS[op.bits() as usize], a, b).unwrap_or(Value::MISSING)
    });
    let (a, b) = (m.get(node.b.slot()), m.get(node.c.slot()));
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        let result = m.checked_int_op(op, a, b)?;
        m.produce_int(node.a.slot(), result)
    });
    let mixes = [
        (FLOAT, Tag::FLOAT, Tag::FLOAT),
        (INT_FLOAT, Tag::INT, Tag::FLOAT),
        (FLOAT_INT, Tag::FLOAT, Tag::INT),
    ];
    for (arm, left, right) in mixes.into_iter().filter(|_| op != Binary::Rem) {
        attempt!(m, node, arm, {
            let (a, b) = (m.expect_number(a, left)?, m.expect_number(b, right)?);
            let result = m.float_op(op, a, b);
            m.produce_float(node.a.slot(), result)
        });
    }
    let op = m.value(Value::int(OPERATORS.iter().take_while(|&&other| other != op).count() as i64));
    for (arm, helper) in [(BIG, &ON_INTEGERS), (OTHER, &ON_OTHERS)] {
        attempt!(m, node, arm, {
            let result = m.try_helper(helper, [a, b, op])?;
            m.produce(node.a.slot(), result)
        });
    }
    m.slowly(node, |vm, node| {
        let (op, a, b) =
            (OPERATORS[node.op as usize - Op::Add as usize], vm.slot(node.b.slot()), vm.slot(node.c.slot()));
        let error = on_integers(&mut vm.heap, op, a, b)
            .and_then(Result::err)
            .or_else(|| on_others(&mut vm.heap, op, a, b).err());
        Err(error.unwrap_or_else(|| bad_operands("calculate with", a, b)))
    })
}

/// `None` unless both are integers.
fn on_integers(heap: &mut Heap, op: Binary, a: Value, b: Value) -> Option<Result<Value, Error>> {
    let (a, b) = (as_big(a)?, as_big(b)?);
    let result = match op {
        Binary::Div | Binary::Rem if b.bits() == 0 => return Some(Err(Error::new("division by zero"))),
        Binary::Mul if a.bits() + b.bits() > MAX_BITS => {
            return Some(Err(Error::new("the product is too large")));
        }
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        _ => a % b,
    };
    Some(Ok(integer(heap, result)))
}

fn on_others(heap: &mut Heap, op: Binary, a: Value, b: Value) -> Result<Value, Error> {
    if let (Some(a), Some(b), Binary::Add) = (a.get::<Str>(), b.get::<Str>(), op) {
        return Ok(heap.join(&[a.bytes(), b.bytes()])?.into());
    }
    let as_float = |value: Value| value.as_float().or_else(|| as_big(value)?.to_f64());
    let floats = as_float(a).zip(as_float(b)).filter(|_| a.tag() == Tag::FLOAT || b.tag() == Tag::FLOAT);
    let (a, b) = floats.ok_or_else(|| bad_operands("calculate with", a, b))?;
    Ok(Value::float(match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a / b,
        _ => a % b,
    }))
}

fn bad_operands(action: &str, a: Value, b: Value) -> Error {
    Error::new(format!("cannot {action} {} and {}", excerpt(a), excerpt(b)))
}

#[inline(always)]
pub fn compare<M: Machine<Mini>>(m: &mut M, node: &Node, (op, is_swapped): (Compare, bool)) -> Step<M> {
    /// -1, 0 or 1, or 2 for values that are neither equal nor in order. Only a test of equality takes any two.
    const ORDER: Helper<Mini, 3> =
        Helper::define("order", Effects::PURE, |_, [a, b, takes_any]| match order(a, b) {
            Some(order) => Value::int(order.map_or(2, |order| order as i64)),
            None if takes_any.is_truthy() => {
                Value::int(if (a.tag(), a.as_ref()) == (b.tag(), b.as_ref()) { 0 } else { 2 })
            }
            None => Value::MISSING,
        });
    let (a, b) = (m.get(node.b.slot()), m.get(node.c.slot()));
    let (a, b) = if is_swapped { (b, a) } else { (a, b) };
    let on_ints = |m: &mut M, a, b| -> Result<M::Done, Miss> {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        let truth = m.int_test(op, a, b);
        m.produce_bool(node.a.slot(), truth)
    };
    attempt!(m, node, INT, on_ints(m, a, b));
    attempt!(m, node, FLOAT, {
        let (a, b) = (m.expect_float(a)?, m.expect_float(b)?);
        let truth = m.float_test(op, a, b);
        m.produce_bool(node.a.slot(), truth)
    });
    attempt!(m, node, OTHER, {
        let (takes_any, zero) =
            (m.value(Value::bool(matches!(op, Compare::Eq | Compare::Ne))), m.value(Value::int(0)));
        let order = m.helper(&ORDER, [a, b, takes_any]);
        on_ints(m, order, zero)
    });
    m.slowly(node, |vm, node| Err(bad_operands("order", vm.slot(node.b.slot()), vm.slot(node.c.slot()))))
}

/// Of two numbers, exactly, or of two strings. A NaN has none.
fn order(a: Value, b: Value) -> Option<Option<Ordering>> {
    Some(match (a.as_float(), b.as_float(), a.get::<Str>().zip(b.get::<Str>())) {
        (.., Some((a, b))) => Some(a.bytes().cmp(b.bytes())),
        (Some(a), Some(b), _) => a.partial_cmp(&b),
        (Some(_), None, _) => order(b, a)?.map(Ordering::reverse),
        (None, Some(float), _) => match (as_big(a)?, num_bigint::BigInt::from_f64(float.floor())) {
            (integer, Some(floor)) => Some(integer.cmp(&floor).then(float.floor().total_cmp(&float))),
            (_, None) => 0.0.partial_cmp(&float),
        },
        _ => Some(as_big(a)?.cmp(&as_big(b)?)),
    })
}
