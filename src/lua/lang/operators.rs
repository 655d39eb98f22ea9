//! Lua's operators on any values, in plain Rust: the generic case of each node, and of library
//! functions. Where a metamethod must run they say so, and leave the call to their caller.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::chain::{Reach, follow};
use super::error::{Error, type_name};
use super::state::{Event, TABLE, Type, USERDATA};
use super::{Function, HelperContext, Lua, Vm, names, work};
use crate::base::bytes::append_bytes;
use crate::heap::{Gc, Object, OutOfMemory, Str, Tag, Value, Variable};
use crate::lua::dialect::{Change, Dialect};
use crate::lua::object::table::{Origin, Table};
use crate::lua::object::userdata::Userdata;
use crate::lua::syntax::Arithmetic;
use crate::lua::syntax::arithmetic::{self as numeric, float_to_int};
use crate::lua::text::number::{self, Number};

/// An operator's result, or the call that gives it.
#[derive(Clone, Copy)]
pub enum Answer {
    Value(Value),
    /// Call the first with the second and the third, and for an assignment the value too.
    Call(Value, Value, Value),
}

/// A Lua function's captured variable.
#[inline]
pub fn upvalue(function: Function, index: usize) -> Gc<Variable> {
    function.captures()[index].get().get().expect("Lua functions capture cells")
}

pub fn event_of(operator: Arithmetic) -> Event {
    Event::ALL[operator as usize]
}

#[inline(always)]
fn as_number(value: Value) -> Option<Number> {
    value.as_int().map(Number::Int).or_else(|| value.as_float().map(Number::Float))
}

#[inline(always)]
fn from_number(number: Number) -> Value {
    match number {
        Number::Int(int) => Value::int(int),
        Number::Float(float) => Value::float(float),
    }
}

/// A number as a float.
#[inline(always)]
pub fn as_float(value: Value) -> Option<f64> {
    value.as_float().or_else(|| value.as_int().map(|int| int as f64))
}

/// A number as an integer, if it has an integer's value.
#[inline(always)]
pub fn as_exact_int(value: Value) -> Option<i64> {
    value.as_int().or_else(|| float_to_int(value.as_float()?))
}

/// A number, or the one that a string spells.
#[inline]
pub fn to_number(cx: &HelperContext, value: Value) -> Option<Value> {
    if matches!(value.tag(), Tag::INT | Tag::FLOAT) {
        return Some(value);
    }
    work::spend_on(cx, value);
    number::parse(value.get::<Str>()?.bytes()).map(from_number)
}

/// Appends a string or a number, and says whether the value is one.
#[inline]
pub fn write_text(out: &mut Vec<u8>, value: Value, dialect: Dialect) -> bool {
    match (value.get::<Str>(), value.as_int(), value.as_float()) {
        (Some(string), ..) => append_bytes(out, string.bytes()),
        (_, Some(int), _) => number::write_int(out, int),
        (.., Some(float)) => number::write_float(out, float, dialect),
        _ => return false,
    }
    true
}

#[inline]
pub fn is_text(value: Value) -> bool {
    matches!(value.tag(), Tag::STRING | Tag::LONG_STRING | Tag::INT | Tag::FLOAT)
}

/// A string with this content.
#[inline(always)]
pub fn string(cx: &mut HelperContext, bytes: &[u8]) -> Result<Gc<Str>, OutOfMemory> {
    match *bytes {
        [] => Ok(cx.language().empty_string),
        [byte] => Ok(cx.language().characters.0[usize::from(byte)]),
        _ => cx.heap_mut().string(bytes),
    }
}

/// Joins strings and numbers.
#[inline]
pub fn join(cx: &mut HelperContext, pieces: &[Value]) -> Result<Gc<Str>, OutOfMemory> {
    let mut parts: [&[u8]; 8] = [&[]; _];
    for (index, piece) in pieces.iter().enumerate() {
        match parts.get_mut(index).zip(piece.get::<Str>()) {
            Some((part, string)) => *part = string.bytes(),
            None => return join_through_buffer(cx, pieces),
        }
    }
    match parts[..pieces.len()] {
        [[], _] => Ok(pieces[1].cast()),
        [_, []] => Ok(pieces[0].cast()),
        ref parts => cx.heap_mut().join(parts),
    }
}

#[inline(never)]
fn join_through_buffer(cx: &mut HelperContext, pieces: &[Value]) -> Result<Gc<Str>, OutOfMemory> {
    let (heap, lua) = cx.parts_mut();
    let (buffer, dialect) = (&mut lua.buffer, lua.dialect);
    buffer.clear();
    if pieces.iter().all(|piece| piece.tag() != Tag::LONG_STRING) {
        for &piece in pieces {
            write_text(buffer, piece, dialect);
        }
        return heap.string(buffer);
    }
    // Long strings are copied once, straight to their place, so only numbers go through the buffer.
    let mut ends = SmallVec::<[usize; 8]>::new();
    for &piece in pieces {
        if !Str::is_in(piece) {
            write_text(buffer, piece, dialect);
        }
        ends.push(buffer.len());
    }
    let mut parts = SmallVec::<[&[u8]; 8]>::new();
    let mut start = 0;
    for (piece, &end) in pieces.iter().zip(&ends) {
        parts.push(piece.get::<Str>().map_or(&buffer[start..end], |string| string.bytes()));
        start = end;
    }
    heap.join(&parts)
}

/// The result for two numbers, unless that is an error.
pub fn numeric(operator: Arithmetic, a: Value, b: Value) -> Option<Value> {
    numeric::binary(operator, as_number(a)?, as_number(b)?).map(from_number)
}

/// The first operand's metamethod, or else the second's.
#[inline]
pub fn binary_metamethod(lua: &Lua, event: Event, a: Value, b: Value) -> Value {
    Some(lua.metamethod(a, event))
        .filter(|method| !method.is_nil())
        .unwrap_or_else(|| lua.metamethod(b, event))
}

fn by_metamethod(lua: &Lua, event: Event, a: Value, b: Value) -> Option<Answer> {
    let method = binary_metamethod(lua, event, a, b);
    (!method.is_nil()).then_some(Answer::Call(method, a, b))
}

pub fn arithmetic(vm: &Vm, operator: Arithmetic, a: Value, b: Value) -> Result<Answer, Error> {
    match (numeric(operator, a, b), operator) {
        (Some(result), _) => Ok(Answer::Value(result)),
        (_, Arithmetic::Mod) if a.tag() == Tag::INT && b.tag() == Tag::INT => {
            Err(Error::runtime("attempt to perform 'n%0'"))
        }
        (_, Arithmetic::FloorDiv) if a.tag() == Tag::INT && b.tag() == Tag::INT => {
            Err(Error::runtime("attempt to divide by zero"))
        }
        _ => arithmetic_metamethod(vm, event_of(operator), a, b),
    }
}

/// `Negate` or `BitNot`.
pub fn unary(vm: &Vm, event: Event, a: Value) -> Result<Answer, Error> {
    let result = match event {
        Event::BitNot => as_number(a).and_then(numeric::bit_not),
        _ => as_number(a).map(numeric::negate),
    };
    match result {
        Some(number) => Ok(Answer::Value(from_number(number))),
        None => arithmetic_metamethod(vm, event, a, a),
    }
}

fn arithmetic_metamethod(vm: &Vm, event: Event, a: Value, b: Value) -> Result<Answer, Error> {
    by_metamethod(&vm.language, event, a, b).ok_or_else(|| {
        use Event::*;
        let culprit = if as_float(a).is_some() { b } else { a };
        if !matches!(event, And | Or | Xor | ShiftLeft | ShiftRight | BitNot) {
            Error::operand(vm, "perform arithmetic on", culprit)
        } else if as_float(culprit).is_none() {
            Error::operand(vm, "perform bitwise operation on", culprit)
        } else {
            let origin = names::describe_operand(vm, if as_exact_int(a).is_some() { b } else { a });
            Error::runtime([b"number", &*origin, b" has no integer representation"].concat())
        }
    })
}

pub fn concatenate(vm: &mut Vm, a: Value, b: Value) -> Result<Answer, Error> {
    if is_text(a) && is_text(b) {
        return Ok(Answer::Value(join(vm, &[a, b])?.into()));
    }
    by_metamethod(&vm.language, Event::Concat, a, b)
        .ok_or_else(|| Error::operand(vm, "concatenate", if is_text(a) { b } else { a }))
}

pub fn length(vm: &Vm, value: Value) -> Result<Answer, Error> {
    if let Some(string) = value.get::<Str>() {
        return Ok(Answer::Value(Value::int(string.bytes().len() as i64)));
    }
    let method = vm.language.metamethod(value, Event::Length);
    match Table::of(value) {
        _ if !method.is_nil() => Ok(Answer::Call(method, value, value)),
        Some(table) => Ok(Answer::Value(Value::int(table.length()))),
        None => Err(Error::operand(vm, "get length of", value)),
    }
}

#[inline]
pub fn raw_equal(a: Value, b: Value) -> bool {
    match (a.tag(), b.tag()) {
        (Tag::FLOAT, Tag::FLOAT) => a.as_float() == b.as_float(),
        (Tag::INT, Tag::FLOAT) | (Tag::FLOAT, Tag::INT) => as_exact_int(a) == as_exact_int(b),
        (Tag::LONG_STRING, Tag::LONG_STRING) => {
            a == b || a.get::<Str>().map(Gc::bytes) == b.get::<Str>().map(Gc::bytes)
        }
        _ => a == b,
    }
}

/// A metamethod's result counts by its truth.
#[inline]
pub fn equal(lua: &Lua, a: Value, b: Value) -> Answer {
    let may_differ = a != b && a.tag() == b.tag() && matches!(a.tag(), TABLE | USERDATA);
    let call = may_differ.then(|| by_metamethod(lua, Event::Equal, a, b)).flatten();
    call.unwrap_or_else(|| Answer::Value(Value::bool(raw_equal(a, b))))
}

/// Exact, although not every integer is a float.
fn compare_mixed(int: i64, float: f64) -> Option<Ordering> {
    match (int as f64).partial_cmp(&float)? {
        Ordering::Equal => Some(float_to_int(float).map_or(Ordering::Less, |other| int.cmp(&other))),
        unequal => Some(unequal),
    }
}

/// `a < b` or `a <= b`, for two numbers or two strings.
#[inline]
pub fn raw_less(a: Value, b: Value, or_equal: bool) -> Option<bool> {
    let int = |value: Value| value.bits() as i64;
    let float = |value: Value| f64::from_bits(value.bits());
    let order = match (a.tag(), b.tag()) {
        (Tag::INT, Tag::INT) => Some(int(a).cmp(&int(b))),
        (Tag::FLOAT, Tag::FLOAT) => float(a).partial_cmp(&float(b)),
        (Tag::INT, Tag::FLOAT) => compare_mixed(int(a), float(b)),
        (Tag::FLOAT, Tag::INT) => compare_mixed(int(b), float(a)).map(Ordering::reverse),
        (Tag::LONG_STRING, _) if a == b => Some(Ordering::Equal),
        _ => Some(a.get::<Str>()?.bytes().cmp(b.get::<Str>()?.bytes())),
    };
    Some(order == Some(Ordering::Less) || or_equal && order == Some(Ordering::Equal))
}

/// A metamethod's result counts by its truth, and `true` in the result means by its negation:
/// like Lua 5.3, a standard build of 5.4 takes `a <= b` for `not (b < a)` if it must.
pub fn less(lua: &Lua, a: Value, b: Value, or_equal: bool) -> Result<(Answer, bool), Error> {
    let plain = raw_less(a, b, or_equal).map(|truth| Answer::Value(Value::bool(truth)));
    let direct =
        plain.or_else(|| by_metamethod(lua, if or_equal { Event::LessEqual } else { Event::Less }, a, b));
    let may_swap = || or_equal && !lua.has(Change::NoLessEqualByLess);
    let swapped = || by_metamethod(lua, Event::Less, b, a).filter(|_| may_swap()).map(|call| (call, true));
    direct.map(|answer| (answer, false)).or_else(swapped).ok_or_else(|| {
        let (a, b) = (type_name(lua, a), type_name(lua, b));
        let [first, second, third]: [&[u8]; 3] =
            if a == b { [b"two ", a, b" values"] } else { [a, b" with ", b] };
        Error::runtime([b"attempt to compare ", first, second, third].concat())
    })
}

pub fn index(vm: &Vm, object: Value, key: Value) -> Result<Answer, Error> {
    work::spend_on(vm, key);
    match follow(vm, Event::Index, object, |table| table.get(key)) {
        Reach::Table(_, value) => Ok(Answer::Value(value)),
        Reach::Handler(handler, owner) => Ok(Answer::Call(handler, owner, key)),
        Reach::Dead(value) => Err(Error::operand(vm, "index", value)),
        Reach::Endless => Err(Error::runtime("'__index' chain too long; possible loop")),
    }
}

/// `object[key] = value`. Unless a call is needed, it is done.
pub fn assign(vm: &mut Vm, object: Value, key: Value, value: Value, origin: Origin) -> Result<Answer, Error> {
    work::spend_on(vm, key);
    match (follow(vm, Event::NewIndex, object, |table| table.get(key)), key.get()) {
        (Reach::Table(table, _), Some(name)) if origin == Origin::Source => {
            table.store_field(vm, name, value, origin)?
        }
        (Reach::Table(table, _), _) => table.set(vm, key, value)?,
        (Reach::Handler(handler, owner), _) => return Ok(Answer::Call(handler, owner, key)),
        (Reach::Dead(value), _) => return Err(Error::operand(vm, "index", value)),
        (Reach::Endless, _) => return Err(Error::runtime("'__newindex' chain too long; possible loop")),
    }
    Ok(Answer::Value(Value::NIL))
}

/// In a dialect that has a limit.
pub const MAX_CALL_CHAIN: usize = 15;

/// Puts `__call` handlers under the value at a stack position, until a function is there.
pub fn insert_call_handler(vm: &mut Vm, at: usize) -> Result<(), Error> {
    let mut handlers = Vec::new();
    let mut callee = vm.at(at);
    while callee.tag() != Tag::FUNCTION {
        let handler = vm.language.metamethod(callee, Event::Call);
        if handler.is_nil() {
            let kind = type_name(&vm.language, callee);
            return Err(Error::runtime(
                [b"attempt to call a ", kind, b" value", &names::describe_callee(vm)].concat(),
            ));
        }
        if handlers.len() == MAX_CALL_CHAIN && vm.language.has(Change::CountedCallChains) {
            return Err(Error::runtime("'__call' chain too long"));
        }
        if !vm.reserve(handlers.len() + 1) {
            return Err(Error::runtime("stack overflow"));
        }
        vm.spend(1);
        handlers.push(handler);
        callee = handler;
    }
    let end = vm.top();
    vm.resize_to(end + handlers.len());
    (at..end).rev().for_each(|position| vm.set_at(position + handlers.len(), vm.at(position)));
    (at..).zip(handlers.into_iter().rev()).for_each(|(position, handler)| vm.set_at(position, handler));
    Ok(())
}

/// Sets any value's metatable, whatever its `__metatable`, and registers a finalizer.
pub fn set_metatable(vm: &mut Vm, value: Value, metatable: Option<Table>) {
    if let Some(table) = Table::of(value) {
        let is_another = table.replace_metatable(&mut vm.heap, &vm.language.tables, metatable);
        if is_another {
            table.break_role_assumptions(vm);
        }
    } else if let Some(userdata) = value.get::<Userdata>() {
        userdata.metatable.set(metatable);
        vm.heap.touch(userdata);
    } else {
        let shared = &mut vm.language.type_metatables[Type::of(value.tag()) as usize];
        let old = std::mem::replace(shared, metatable);
        old.unwrap_or(vm.language.tables.no_metatable).break_role_assumptions(vm);
        return;
    }
    if let Some(object) = value.as_ref().filter(|_| !vm.language.metamethod(value, Event::Gc).is_nil()) {
        vm.heap.finalize_later(object);
    }
}
