//! Tests and comparisons, each fused with its jump. The node's `a` says which truth jumps.

use super::arithmetic::{FLOAT, FLOAT_INT, Form, INT, INT_FLOAT, current_operands, operands};
use super::{Step, cache, lua, metamethod};
use crate::attempt;
use crate::base::{Binary, Compare, Effects};
use crate::heap::{Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::state::{Event, TABLE, USERDATA};
use crate::lua::lang::{Lua, Node, Vm, work};
use crate::lua::syntax::Instruction;
use crate::vm::{Arm, Helper, Machine, Miss, Slow};

pub const STRING: Arm = Arm::new(2, "String");
pub const IDENTITY: Arm = Arm::new(3, "Identity");
/// Without metatables, once some table has had an `__eq`.
pub const TABLES: Arm = Arm::new(4, "Tables");
/// Any operands that need no metamethod.
pub const OTHER: Arm = Arm::new(5, "Other");

#[inline(always)]
pub fn decide<M: Machine<Lua>>(m: &mut M, node: &Node, truth: M::Bool) -> Step<M> {
    m.jump_if(node, truth, node.a.number() != 0)
}

#[inline(always)]
fn decide_by_value<M: Machine<Lua>>(m: &mut M, node: &Node, value: M::Value) -> Step<M> {
    let truth = m.is_truthy(value);
    decide(m, node, truth)
}

#[inline(always)]
pub fn test<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    decide_by_value(m, node, value)
}

#[inline(always)]
pub fn not<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    let truth = m.is_truthy(value);
    let truth = m.not(truth);
    m.produce_bool(node.a.slot(), truth)
}

/// With nil, true or false.
#[inline(always)]
pub fn equal_tag<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    let truth = m.is(value, node.constant().tag());
    decide(m, node, truth)
}

#[inline(always)]
pub fn identical<M: Machine<Lua>>(m: &mut M, a: M::Value, b: M::Value) -> M::Bool {
    let same_tag = m.same_tag(a, b);
    let a = m.as_int(a);
    let b = m.as_int(b);
    let same_payload = m.int_test(Compare::Eq, a, b);
    m.and(same_tag, same_payload)
}

#[inline(always)]
pub fn equal_string<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    let string = m.value(node.object_value::<Str>());
    let truth = identical(m, value, string);
    decide(m, node, truth)
}

/// Misses if the value has one of the tags.
#[inline(always)]
fn reject_all<M: Machine<Lua>>(m: &mut M, value: M::Value, tags: &[Tag]) -> Result<(), Miss> {
    let mask = tags.iter().fold(0, |mask, tag| mask | 1 << tag.number());
    let mask = m.int(mask);
    let tag = m.tag_number(value);
    let zero = m.int(0);
    let shifted = m.int_op(Binary::ShiftRight, mask, tag);
    let bit = m.int_op_by(Binary::And, shifted, 1);
    m.require(Compare::Eq, bit, zero)
}

#[inline(always)]
fn equal_ints<M: Machine<Lua>>(m: &mut M, node: &Node, a: M::Value, b: M::Value) -> Step<M> {
    let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
    let truth = m.int_test(Compare::Eq, a, b);
    decide(m, node, truth)
}

const EQUAL: Helper<Lua, 2> = Helper::define("equal", Effects::READS, |cx, [a, b]| {
    if a.tag() == b.tag() && a != b && !work::may_read(cx, a) {
        return Value::MISSING;
    }
    match operators::equal(cx.language(), a, b) {
        Answer::Value(truth) => truth,
        Answer::Call(..) => Value::MISSING,
    }
});

#[inline(always)]
pub fn equal_number<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let value = m.get(node.b.slot());
    let constant = node.constant();
    let number = m.value(constant);
    attempt!(m, node, INT, equal_ints(m, node, value, number));
    m.out_of_line(move |m| {
        // Compares as a float where that is exact.
        if let Some(float) =
            operators::as_float(constant).filter(|&float| operators::raw_equal(constant, Value::float(float)))
        {
            attempt!(m, node, FLOAT, {
                let value = m.expect_float(value)?;
                let float = m.float(float);
                let truth = m.float_test(Compare::Eq, value, float);
                decide(m, node, truth)
            });
        }
        attempt!(m, node, IDENTITY, {
            reject_all(m, value, &[Tag::INT, Tag::FLOAT])?;
            let no = m.value(Value::bool(false));
            decide_by_value(m, node, no)
        });
        m.specialization(node, OTHER, |m| {
            let result = m.helper(&EQUAL, [value, number]);
            decide_by_value(m, node, result)
        })
    })
}

#[inline(always)]
pub fn equal<M: Machine<Lua>>(m: &mut M, node: &Node) -> Step<M> {
    let (a, b) = operands(m, node, Form::Slots);
    attempt!(m, node, INT, equal_ints(m, node, a, b));
    attempt!(m, node, STRING, {
        let (a, b) = (m.expect(a, Tag::STRING)?, m.expect(b, Tag::STRING)?);
        let truth = identical(m, a, b);
        decide(m, node, truth)
    });
    attempt!(m, node, FLOAT, {
        let (a, b) = (m.expect_float(a)?, m.expect_float(b)?);
        let truth = m.float_test(Compare::Eq, a, b);
        decide(m, node, truth)
    });
    attempt!(m, node, IDENTITY, {
        const BY_CONTENT: [Tag; 5] = [Tag::INT, Tag::FLOAT, Tag::LONG_STRING, TABLE, USERDATA];
        let by_content = if m.assume(lua(m).no_eq).is_ok() { &BY_CONTENT[..3] } else { &BY_CONTENT };
        // One operand that is compared by identity is enough, and a constant needs no guard.
        let settles = m.known_value(b).is_some_and(|known| !by_content.contains(&known.tag()));
        let (a, b) = if settles { (b, a) } else { (a, b) };
        if m.known_value(a).is_some_and(|known| !known.is_truthy()) {
            let truth = m.same_tag(a, b);
            return decide(m, node, truth);
        }
        reject_all(m, a, by_content)?;
        let truth = identical(m, a, b);
        decide(m, node, truth)
    });
    m.out_of_line(move |m| {
        attempt!(m, node, TABLES, {
            let (left, right) = (m.expect_pointer(a, TABLE)?, m.expect_pointer(b, TABLE)?);
            cache::expect_plain(m, left)?;
            cache::expect_plain(m, right)?;
            let truth = m.same(left, right);
            decide(m, node, truth)
        });
        attempt!(m, node, OTHER, {
            let result = m.try_helper(&EQUAL, [a, b])?;
            decide_by_value(m, node, result)
        });
        // A metamethod is for two objects of one type that are not the same.
        attempt!(m, {
            let same_tag = m.same_tag(a, b);
            let same = identical(m, a, b);
            let differ = m.not(same);
            let applies = m.and(same_tag, differ);
            m.guard(applies)?;
            metamethod::call_found(m, node, Event::Equal, [a, b])
        });
        m.slowly(node, slow)
    })
}

/// Misses unless the value is an integer that a float holds exactly.
#[inline(always)]
fn exact_float<M: Machine<Lua>>(m: &mut M, value: M::Value) -> Result<M::Float, Miss> {
    let int = m.expect_int(value)?;
    let shifted = m.int_op_by(Binary::Add, int, 1 << 53);
    let range = m.int(1 << 54);
    m.require(Compare::BelowOrEqual, shifted, range)?;
    Ok(m.int_to_float(int))
}

#[inline(always)]
pub fn less<M: Machine<Lua>>(m: &mut M, node: &Node, (or_equal, form): (bool, Form)) -> Step<M> {
    let (a, b) = operands(m, node, form);
    let op = if or_equal { Compare::Le } else { Compare::Lt };
    attempt!(m, node, INT, {
        let (a, b) = (m.expect_int(a)?, m.expect_int(b)?);
        let truth = m.int_test(op, a, b);
        decide(m, node, truth)
    });
    attempt!(m, node, FLOAT, {
        let (a, b) = (m.expect_float(a)?, m.expect_float(b)?);
        let truth = m.float_test(op, a, b);
        decide(m, node, truth)
    });
    m.out_of_line(move |m| rare_less(m, node, or_equal, form))
}

#[inline(never)]
fn rare_less<M: Machine<Lua>>(m: &mut M, node: &Node, or_equal: bool, form: Form) -> Step<M> {
    const LESS: Helper<Lua, 3> = Helper::define("less", Effects::PURE, |cx, [a, b, or_equal]| {
        if a != b && !work::may_read(cx, a) {
            return Value::MISSING;
        }
        operators::raw_less(a, b, or_equal.is_truthy()).map_or(Value::MISSING, Value::bool)
    });
    let (a, b) = operands(m, node, form);
    let (op, event) = if or_equal { (Compare::Le, Event::LessEqual) } else { (Compare::Lt, Event::Less) };
    attempt!(m, node, FLOAT_INT, {
        let a = m.expect_float(a)?;
        let b = exact_float(m, b)?;
        let truth = m.float_test(op, a, b);
        decide(m, node, truth)
    });
    attempt!(m, node, INT_FLOAT, {
        let a = exact_float(m, a)?;
        let b = m.expect_float(b)?;
        let truth = m.float_test(op, a, b);
        decide(m, node, truth)
    });
    attempt!(m, node, OTHER, {
        let or_equal = m.value(Value::bool(or_equal));
        let result = m.try_helper(&LESS, [a, b, or_equal])?;
        decide_by_value(m, node, result)
    });
    metamethod::dispatch(m, node, event, [a, b], slow)
}

fn slow(vm: &mut Vm, node: &Node) -> Result<Slow, Error> {
    let (instruction, a, b) = current_operands(vm);
    let (event, answer) = match instruction {
        Instruction::Less { or_equal, .. } => (
            if or_equal { Event::LessEqual } else { Event::Less },
            operators::less(&vm.language, a, b, or_equal),
        ),
        _ => (Event::Equal, Ok((operators::equal(&vm.language, a, b), false))),
    };
    metamethod::learn(vm, node, event, [a, b]);
    Ok(match answer? {
        (Answer::Value(truth), _) if truth.is_truthy() == (node.a.number() != 0) => Slow::Jump,
        (Answer::Value(_), _) => Slow::Next,
        (Answer::Call(method, a, b), false) => metamethod::call(vm, node, &[method, a, b], 1),
        (Answer::Call(method, a, b), true) => {
            let negation = vm.new_native("not", metamethod::call_and_negate, &[]);
            metamethod::call(vm, node, &[negation.into(), method, a, b], 1)
        }
    })
}
