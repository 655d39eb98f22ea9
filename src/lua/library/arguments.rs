//! A library function's frame: checking its arguments, keeping its state, giving its results.

use super::{Outcome, new_string};
use crate::heap::{Gc, Str, Tag, Value};
use crate::lua::lang::error::{Error, type_name};
use crate::lua::lang::operators::{self, as_exact_int, as_float, to_number};
use crate::lua::lang::{Function, HelperContext, NativeResult, Vm, work};
use crate::lua::object::table::Table;

/// Filling this many slots takes about as long as an iteration of a small loop.
pub const VALUES_PER_UNIT: usize = 8;

/// Indices count from 0. An `optional_` argument may be nil or absent.
pub trait Arguments {
    /// How many values the frame has.
    fn count(&self) -> usize;
    /// Writes a slot that the frame has.
    fn keep(&mut self, index: usize, value: impl Into<Value>);
    /// Reads an integer that the function itself has kept.
    fn kept_int(&self, index: usize) -> i64;
    /// One of the running function's own values.
    fn captured(&self, index: usize) -> Value;

    fn check_any(&self, index: usize) -> Result<Value, Error>;
    fn check_int(&self, index: usize) -> Result<i64, Error>;
    fn check_float(&self, index: usize) -> Result<f64, Error>;
    /// A number is replaced by its text, so that the frame keeps the string alive.
    fn check_string(&mut self, index: usize) -> Result<Gc<Str>, Error>;
    fn check_table(&self, index: usize) -> Result<Table, Error>;
    fn check_function(&self, index: usize) -> Result<Function, Error>;
    /// What one of these names stands for. `default` must be among them.
    fn check_option<T: Copy>(
        &mut self,
        index: usize,
        default: Option<&str>,
        options: &[(&str, T)],
    ) -> Result<T, Error>;
    fn optional_int(&self, index: usize, default: i64) -> Result<i64, Error>;
    fn optional_bytes<'a>(&mut self, index: usize) -> Result<Option<&'a [u8]>, Error>;
    /// `X expected, got Y`.
    fn wrong_type(&self, index: usize, expected: &str) -> Error;
    /// Makes room for as many values as a guest has asked for.
    fn check_room(&mut self, count: usize, purpose: &str) -> Result<(), Error>;

    fn give_all<const N: usize>(&mut self, values: [Value; N]) -> NativeResult;
    fn give_bytes(&mut self, bytes: &[u8]) -> NativeResult;
    /// Returns nil and a message.
    fn give_failure(&mut self, message: &[u8]) -> NativeResult;

    #[inline]
    fn check_bytes<'a>(&mut self, index: usize) -> Result<&'a [u8], Error> {
        Ok(self.check_string(index)?.bytes())
    }
}

impl Arguments for Vm {
    #[inline(always)]
    fn count(&self) -> usize {
        self.top() - self.frame().base()
    }

    #[inline]
    fn keep(&mut self, index: usize, value: impl Into<Value>) {
        self.arguments_mut()[index] = value.into();
    }

    #[inline]
    fn kept_int(&self, index: usize) -> i64 {
        self.arguments()[index].bits() as i64
    }

    #[inline(always)]
    fn captured(&self, index: usize) -> Value {
        self.running_function().captures()[index].get()
    }

    #[inline]
    fn check_any(&self, index: usize) -> Result<Value, Error> {
        self.arguments().get(index).copied().ok_or_else(|| Error::argument(index, "value expected"))
    }

    #[inline]
    fn check_int(&self, index: usize) -> Result<i64, Error> {
        self.argument(index).as_int().map_or_else(|| Span::of_frame(self).convert_to_int(self, index), Ok)
    }

    #[inline]
    fn check_float(&self, index: usize) -> Result<f64, Error> {
        as_float(self.argument(index)).map_or_else(|| Span::of_frame(self).convert_to_float(self, index), Ok)
    }

    #[inline]
    fn check_string(&mut self, index: usize) -> Result<Gc<Str>, Error> {
        match self.argument(index) {
            short if short.tag() == Tag::STRING => Ok(short.cast()),
            _ => check_other_string(self, index),
        }
    }

    #[inline]
    fn check_table(&self, index: usize) -> Result<Table, Error> {
        Table::of(self.argument(index)).ok_or_else(|| self.wrong_type(index, "table"))
    }

    #[inline]
    fn check_function(&self, index: usize) -> Result<Function, Error> {
        self.argument(index).get().ok_or_else(|| self.wrong_type(index, "function"))
    }

    fn check_option<T: Copy>(
        &mut self,
        index: usize,
        default: Option<&str>,
        options: &[(&str, T)],
    ) -> Result<T, Error> {
        let name = match default {
            Some(default) if self.argument(index).is_nil() => default.as_bytes(),
            _ => self.check_bytes(index)?,
        };
        let found = options.iter().find(|option| option.0.as_bytes() == name);
        found
            .map(|option| option.1)
            .ok_or_else(|| Error::argument(index, [b"invalid option '", name, b"'"].concat()))
    }

    #[inline]
    fn optional_int(&self, index: usize, default: i64) -> Result<i64, Error> {
        if self.argument(index).is_nil() { Ok(default) } else { self.check_int(index) }
    }

    #[inline]
    fn optional_bytes<'a>(&mut self, index: usize) -> Result<Option<&'a [u8]>, Error> {
        if self.argument(index).is_nil() { Ok(None) } else { self.check_bytes(index).map(Some) }
    }

    #[cold]
    fn wrong_type(&self, index: usize, expected: &str) -> Error {
        Span::of_frame(self).wrong_type(self, index, expected)
    }

    #[inline]
    fn check_room(&mut self, count: usize, purpose: &str) -> Result<(), Error> {
        self.spend((count / VALUES_PER_UNIT) as u32);
        if self.reserve(count) { Ok(()) } else { Err(Error::library(format!("stack overflow ({purpose})"))) }
    }

    #[inline]
    fn give_all<const N: usize>(&mut self, values: [Value; N]) -> NativeResult {
        values.into_iter().for_each(|value| self.push(value));
        Ok(Outcome::Return(N))
    }

    #[inline]
    fn give_bytes(&mut self, bytes: &[u8]) -> NativeResult {
        let string = new_string(self, bytes)?;
        self.give(string)
    }

    fn give_failure(&mut self, message: &[u8]) -> NativeResult {
        let message = new_string(self, message)?;
        self.give_all([Value::NIL, message])
    }
}

/// Arguments on the stack, for work that a function shares with its intrinsic, which has no frame.
#[derive(Clone, Copy)]
pub struct Span {
    first: usize,
    pub count: usize,
}

impl Span {
    #[inline]
    pub fn of_frame(vm: &Vm) -> Span {
        Span { first: vm.frame().base(), count: vm.count() }
    }

    /// From what [`spill`](crate::lua::lang::nodes::intrinsics::spill) gave.
    #[inline]
    pub fn spilled([first, count]: [Value; 2]) -> Span {
        Span { first: first.bits() as usize, count: count.bits() as usize }
    }

    #[inline(always)]
    pub fn get(self, cx: &HelperContext, index: usize) -> Option<Value> {
        cx.span(self.first..self.first + self.count).get(index).map(Value::read_in_parts)
    }

    #[inline(always)]
    pub fn int(self, cx: &HelperContext, index: usize) -> Result<i64, Error> {
        self.get(cx, index).and_then(Value::as_int).map_or_else(|| self.convert_to_int(cx, index), Ok)
    }

    #[inline(always)]
    pub fn float(self, cx: &HelperContext, index: usize) -> Result<f64, Error> {
        self.get(cx, index).and_then(as_float).map_or_else(|| self.convert_to_float(cx, index), Ok)
    }

    /// Nothing keeps a number's text alive.
    pub fn string(self, cx: &mut HelperContext, index: usize) -> Result<Gc<Str>, Error> {
        let text = self.get(cx, index).filter(|&value| operators::is_text(value));
        let text = text.ok_or_else(|| self.wrong_type(cx, index, "string"))?;
        if !work::may_read(cx, text) {
            return Err(work::given_up());
        }
        Ok(text.get().map_or_else(|| operators::join(cx, &[text]), Ok)?)
    }

    #[inline(never)]
    fn convert_to_int(self, cx: &HelperContext, index: usize) -> Result<i64, Error> {
        let number = self.number(cx, index).ok_or_else(|| self.wrong_type(cx, index, "number"))?;
        as_exact_int(number).ok_or_else(|| Error::argument(index, "number has no integer representation"))
    }

    #[cold]
    fn convert_to_float(self, cx: &HelperContext, index: usize) -> Result<f64, Error> {
        self.number(cx, index).and_then(as_float).ok_or_else(|| self.wrong_type(cx, index, "number"))
    }

    #[inline]
    fn number(self, cx: &HelperContext, index: usize) -> Option<Value> {
        to_number(cx, self.get(cx, index)?)
    }

    #[cold]
    fn wrong_type(self, cx: &HelperContext, index: usize, expected: &str) -> Error {
        let found: &[u8] = match self.get(cx, index) {
            None => b"no value",
            Some(value) if value.tag() == Tag::LIGHT => b"light userdata",
            Some(value) => type_name(cx.language(), value),
        };
        Error::argument(index, [expected.as_bytes(), b" expected, got ", found].concat())
    }
}

/// Takes anything but a short string. A long one counts as work, since the function will read it.
#[inline(never)]
fn check_other_string(vm: &mut Vm, index: usize) -> Result<Gc<Str>, Error> {
    let string = Span::of_frame(vm).string(vm, index)?;
    vm.keep(index, string);
    Ok(string)
}

/// For a helper: the bytes of a string that it will read, unless the run must stop.
#[inline(always)]
pub fn readable_bytes<'a>(cx: &mut HelperContext, value: Value) -> Option<&'a [u8]> {
    let string = value.get::<Str>()?;
    work::may_read(cx, value).then(|| string.bytes())
}

/// For a helper: an integer that may be nil or absent.
#[inline(always)]
pub fn int_or(value: Value, default: i64) -> Option<i64> {
    if value.is_nil() { Some(default) } else { as_exact_int(value) }
}

/// The position, counted from 1, that a negative one names from the end. 0 if before the start.
#[inline]
pub fn absolute(position: i64, length: usize) -> u64 {
    if position >= 0 { position as u64 } else { (length as u64 + 1).saturating_sub(position.unsigned_abs()) }
}
