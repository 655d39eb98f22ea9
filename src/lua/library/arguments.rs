//! A library function's frame: checking its arguments, keeping its state, giving its results.

use super::{Outcome, new_string};
use crate::heap::{Gc, Str, Tag, Value};
use crate::lua::lang::error::{Error, type_name};
use crate::lua::lang::operators::{self, as_exact_int, as_float, to_number};
use crate::lua::lang::{Function, NativeResult, Vm, work};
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

    #[inline]
    fn captured(&self, index: usize) -> Value {
        self.running_function().captures()[index].get()
    }

    #[inline]
    fn check_any(&self, index: usize) -> Result<Value, Error> {
        self.arguments().get(index).copied().ok_or_else(|| Error::argument(index, "value expected"))
    }

    #[inline]
    fn check_int(&self, index: usize) -> Result<i64, Error> {
        self.argument(index).as_int().map_or_else(|| convert_to_int(self, index), Ok)
    }

    #[inline]
    fn check_float(&self, index: usize) -> Result<f64, Error> {
        as_float(self.argument(index)).map_or_else(|| convert_to_float(self, index), Ok)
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
        let found: &[u8] = match self.arguments().get(index) {
            None => b"no value",
            Some(value) if value.tag() == Tag::LIGHT => b"light userdata",
            Some(&value) => type_name(&self.language, value),
        };
        Error::argument(index, [expected.as_bytes(), b" expected, got ", found].concat())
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

#[inline(never)]
fn convert_to_int(vm: &Vm, index: usize) -> Result<i64, Error> {
    let number = to_number(vm, vm.argument(index)).ok_or_else(|| vm.wrong_type(index, "number"))?;
    as_exact_int(number).ok_or_else(|| Error::argument(index, "number has no integer representation"))
}

#[cold]
fn convert_to_float(vm: &Vm, index: usize) -> Result<f64, Error> {
    to_number(vm, vm.argument(index)).and_then(as_float).ok_or_else(|| vm.wrong_type(index, "number"))
}

/// Takes anything but a short string. A long one counts as work, since the function will read it.
#[inline(never)]
fn check_other_string(vm: &mut Vm, index: usize) -> Result<Gc<Str>, Error> {
    let string = vm.argument(index).get().map_or_else(|| convert_to_string(vm, index), Ok)?;
    if !work::may_read(vm, string.into()) {
        return Err(work::given_up());
    }
    Ok(string)
}

#[cold]
fn convert_to_string(vm: &mut Vm, index: usize) -> Result<Gc<Str>, Error> {
    let value = vm.argument(index);
    if !operators::is_text(value) {
        return Err(vm.wrong_type(index, "string"));
    }
    let string = operators::join(vm, &[value])?;
    vm.keep(index, string);
    Ok(string)
}

/// The position, counted from 1, that a negative one names from the end. 0 if before the start.
#[inline]
pub fn absolute(position: i64, length: usize) -> u64 {
    if position >= 0 { position as u64 } else { (length as u64 + 1).saturating_sub(position.unsigned_abs()) }
}
