//! Lua's operators, which may call metamethods.

use std::ffi::c_int;

use smallvec::SmallVec;

use super::{Index, Leave, Name, State};
use crate::heap::{Gc, Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::state::{Event, Type};
use crate::lua::library::default_environment;
use crate::lua::object::table::{Origin, Table};
use crate::lua::syntax::Arithmetic;

/// One of `LUA_OPADD` and its kin.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Operator(c_int);

/// One of `LUA_OPEQ`, `LUA_OPLT` and `LUA_OPLE`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Comparison(c_int);

/// In the order of their numbers. The two unary operators follow.
const BINARY: [Arithmetic; 12] = {
    use Arithmetic::*;
    [Add, Sub, Mul, Mod, Pow, Div, FloorDiv, And, Or, Xor, ShiftLeft, ShiftRight]
};

/// Operators. A function that pushes a value of a table gives its type.
impl State {
    /// Pushes an operator's result.
    #[inline(always)]
    fn settle(self, answer: Result<Answer, Error>) -> Result<(), Leave> {
        match self.or_raise(answer)? {
            Answer::Value(value) => self.push(value),
            Answer::Call(method, a, b) => self.call_with(&[method, a, b], 1)?,
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn call_with(self, call: &[Value], results: c_int) -> Result<(), Leave> {
        call.iter().for_each(|&value| self.push(value));
        self.call(call.len() as c_int - 1, results, None)
    }

    /// `lua_arith`.
    pub fn arithmetic(self, operator: Operator) -> Result<(), Leave> {
        let last = self.take();
        self.settle(match BINARY.get(operator.0 as usize) {
            Some(&binary) => operators::arithmetic(self.vm(), binary, self.take(), last),
            None if operator.0 as usize == BINARY.len() => operators::unary(self.vm(), Event::Negate, last),
            None => operators::unary(self.vm(), Event::BitNot, last),
        })
    }

    /// `lua_compare`.
    pub fn compare(self, a: Index, b: Index, comparison: Comparison) -> Result<bool, Leave> {
        let Some((a, b)) = self.value(a).zip(self.value(b)) else { return Ok(false) };
        let lua = &self.vm().language;
        let (answer, is_negated) = match comparison.0 {
            0 => (operators::equal(lua, a, b), false),
            order => self.or_raise(operators::less(lua, a, b, order == 2))?,
        };
        self.settle(Ok(answer))?;
        Ok(self.take().is_truthy() != is_negated)
    }

    /// `lua_len`.
    pub fn push_length(self, index: Index) -> Result<(), Leave> {
        self.settle(operators::length(self.vm(), self.at(index)))
    }

    /// `lua_concat`.
    pub fn concatenate(self, mut count: usize) -> Result<(), Leave> {
        while count > 1 {
            let values = self.vm().thread().values();
            let is_text = |value: &&Value| operators::is_text(**value);
            let texts = values.iter().rev().take(count).take_while(is_text).count();
            if texts > 1 {
                let pieces = SmallVec::<[Value; 8]>::from_slice(&values[values.len() - texts..]);
                let joined = self.or_raise(operators::join(self.vm(), &pieces))?;
                self.drop_values(texts);
                self.push(joined);
            } else {
                let (right, left) = (self.take(), self.take());
                self.settle(operators::concatenate(self.vm(), left, right))?;
            }
            count -= texts.max(2) - 1;
        }
        if count == 0 {
            self.push(self.vm().language.empty_string);
        }
        self.poll_if_due()
    }

    /// `own` is what a table has under the key itself.
    #[inline(always)]
    fn get(self, object: Value, key: Value, own: impl FnOnce(Table) -> Value) -> Result<Type, Leave> {
        match Table::of(object).map(|table| (table, own(table))) {
            Some((table, value)) if !value.is_nil() || self.is_plain(table) => Ok(self.push_found(value)),
            _ => self.get_through_metatable(object, key),
        }
    }

    #[inline(always)]
    fn is_plain(self, table: Table) -> bool {
        table.metatable(&self.vm().language.tables).is_none()
    }

    #[inline(never)]
    fn get_through_metatable(self, object: Value, key: Value) -> Result<Type, Leave> {
        self.settle(operators::index(self.vm(), object, key))?;
        Ok(Type::of(self.at(-1).tag()))
    }

    #[inline(always)]
    fn get_named(self, object: Value, name: Name) -> Result<Type, Leave> {
        let key = self.or_raise(self.string_of(name))?;
        self.get(
            object,
            key.into(),
            #[inline(always)]
            |table| self.field_of(table, key),
        )
    }

    #[inline(always)]
    pub(super) fn field_of(self, table: Table, key: Gc<Str>) -> Value {
        if key.is_short() { table.find_field(&self.vm().language.tables, key) } else { table.get(key.into()) }
    }

    /// `lua_gettable`.
    #[inline]
    pub fn get_table(self, index: Index) -> Result<Type, Leave> {
        let object = self.at(index);
        let key = self.take();
        self.get(object, key, |table| table.find(&self.vm().language.tables, key))
    }

    /// `lua_getfield`.
    #[inline(always)]
    pub fn get_field(self, index: Index, name: Name) -> Result<Type, Leave> {
        self.get_named(self.at(index), name)
    }

    /// `lua_geti`.
    #[inline(always)]
    pub fn get_item(self, index: Index, position: i64) -> Result<Type, Leave> {
        self.get(self.at(index), Value::int(position), |table| table.item(position))
    }

    /// `lua_getglobal`.
    #[inline]
    pub fn get_global(self, name: Name) -> Result<Type, Leave> {
        self.get_named(default_environment(self.vm()), name)
    }

    /// Assigns the value on top, and pops it.
    #[inline(never)]
    fn assign(self, object: Value, key: Value, origin: Origin) -> Result<(), Leave> {
        let value = self.take();
        match self.or_raise(operators::assign(self.vm(), object, key, value, origin))? {
            Answer::Value(_) => Ok(()),
            Answer::Call(method, owner, key) => self.call_with(&[method, owner, key, value], 0),
        }
    }

    /// A name in C code is like one in Lua's source, in that many tables have it.
    #[inline(always)]
    fn assign_named(self, object: Value, name: Name) -> Result<(), Leave> {
        let key = self.or_raise(self.string_of(name))?;
        let Some(table) = Table::of(object).filter(|_| key.is_short()) else {
            return self.assign(object, key.into(), Origin::Computed);
        };
        let (value, vm) = (self.at(-1), self.vm());
        if !table.overwrite_field(&mut vm.heap, &vm.language.tables, key, value) {
            if !self.is_plain(table) {
                return self.assign(object, key.into(), Origin::Source);
            }
            self.or_raise(table.store_field(vm, key, value, Origin::Source))?;
        }
        self.drop_values(1);
        Ok(())
    }

    /// `lua_settable`.
    #[inline]
    pub fn set_table(self, index: Index) -> Result<(), Leave> {
        if Table::of(self.at(index)).is_some_and(|table| self.is_plain(table)) {
            return self.raw_set(index);
        }
        self.assign(self.at(index), self.at(-2), Origin::Computed)?;
        self.drop_values(1);
        Ok(())
    }

    /// `lua_setfield`.
    #[inline(always)]
    pub fn set_field(self, index: Index, name: Name) -> Result<(), Leave> {
        self.assign_named(self.at(index), name)
    }

    /// `lua_seti`.
    #[inline(always)]
    pub fn set_item(self, index: Index, position: i64) -> Result<(), Leave> {
        let object = self.at(index);
        match Table::of(object).filter(|&table| self.is_plain(table)) {
            Some(table) => self.or_raise(table.set_item(&mut self.vm().heap, position, self.take())),
            None => self.assign(object, Value::int(position), Origin::Computed),
        }
    }

    /// `lua_setglobal`.
    #[inline]
    pub fn set_global(self, name: Name) -> Result<(), Leave> {
        self.assign_named(default_environment(self.vm()), name)
    }
}
