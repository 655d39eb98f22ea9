//! The stack on which values cross. Indices count from its bottom.

use super::Context;
use super::failure::Failure;
use crate::heap::{OutOfMemory, Str, Tag, Value};
use crate::lua::lang::operators;
use crate::lua::lang::state::TABLE;
use crate::lua::library::{chunks, new_string};
use crate::lua::object::table::{Origin, Table};
use crate::vm::Bounds;

/// A value on the stack.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item<'a> {
    Nil,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(&'a [u8]),
    Table,
    Function,
    Coroutine,
    Userdata,
}

/// The simplest collection that can hold a table's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableForm {
    /// Its keys are integers from 1 up to this length, and at least half of them are there.
    List(usize),
    /// Its keys are strings in UTF-8.
    Record,
    Map,
}

impl Context<'_> {
    #[inline]
    pub fn height(&self) -> usize {
        self.0.language.embedder.stack.len()
    }

    #[inline]
    pub fn truncate(&mut self, height: usize) {
        self.state().stack.truncate(height);
    }

    pub fn remove(&mut self, indices: std::ops::Range<usize>) {
        self.state().stack.drain(indices);
    }

    #[inline]
    pub(in crate::lua) fn at(&self, index: usize) -> Value {
        self.0.language.embedder.stack[index]
    }

    #[inline]
    pub(in crate::lua) fn push(&mut self, value: impl Into<Value>) {
        self.state().stack.push(value.into());
    }

    /// Pushes an object that has just been made.
    pub(super) fn push_new(&mut self, value: impl Into<Value>) -> Result<(), OutOfMemory> {
        self.push(value);
        self.0.make_room()
    }

    #[inline]
    pub fn item(&self, index: usize) -> Item<'_> {
        let value = self.at(index);
        match value.tag() {
            Tag::NIL => Item::Nil,
            Tag::FALSE | Tag::TRUE => Item::Boolean(value.is_truthy()),
            Tag::INT => Item::Integer(value.bits() as i64),
            Tag::FLOAT => Item::Float(f64::from_bits(value.bits())),
            Tag::FUNCTION => Item::Function,
            Tag::COROUTINE => Item::Coroutine,
            TABLE => Item::Table,
            _ => value.get::<Str>().map_or(Item::Userdata, |string| Item::String(string.bytes())),
        }
    }

    /// A number that no other object has while this one lives.
    pub fn identity(&self, index: usize) -> usize {
        self.at(index).bits() as usize
    }

    #[inline]
    pub fn push_nil(&mut self) {
        self.push(Value::NIL);
    }

    #[inline]
    pub fn push_boolean(&mut self, value: bool) {
        self.push(Value::bool(value));
    }

    #[inline]
    pub fn push_integer(&mut self, value: i64) {
        self.push(Value::int(value));
    }

    #[inline]
    pub fn push_float(&mut self, value: f64) {
        self.push(Value::float(value));
    }

    pub fn push_string(&mut self, bytes: &[u8]) -> Result<(), OutOfMemory> {
        let string = self.0.within_limit(|vm| new_string(vm, bytes))?;
        self.push_new(string)
    }

    pub fn push_table(&mut self) -> Result<(), OutOfMemory> {
        let table = Table::new(self.0);
        self.push_new(table)
    }

    /// Pushes a coroutine that will call the function at an index.
    pub fn push_coroutine(&mut self, function: usize) -> Result<(), OutOfMemory> {
        let coroutine = self.0.new_coroutine(self.at(function));
        self.push_new(coroutine)
    }

    pub fn push_copy(&mut self, index: usize) {
        self.push(self.at(index));
    }

    /// The number at an index, or the one that a string there spells.
    #[inline]
    pub(crate) fn number_at(&self, index: usize) -> Option<Value> {
        operators::to_number(self.0, self.at(index))
    }

    /// Pushes the function of a chunk, which may start as a saved file does. Its `_ENV` is the
    /// value at an index, or else the globals. The bounds are for compiling it.
    pub fn push_chunk(
        &mut self,
        source: &[u8],
        name: &[u8],
        environment: Option<usize>,
        bounds: Bounds,
    ) -> Result<(), Failure> {
        let environment = environment.map_or(self.0.language.globals.into(), |index| self.at(index));
        let loaded = self.0.within_bounds(bounds, |vm| {
            vm.within_limit(|vm| chunks::load_saved(vm, source, name, environment))
        });
        match loaded.map_err(|reason| Failure::new(reason, Default::default(), Vec::new()))? {
            Ok(function) => self.push(function),
            Err(message) => return Err(Failure::of_loading(&message, name)),
        }
        Ok(())
    }

    /// Keeps a value alive under a number, until that is released.
    pub fn hold(&mut self, index: usize) -> u32 {
        let value = self.at(index);
        self.state().held.insert(value)
    }

    pub fn push_held(&mut self, number: u32) {
        let value = *self.state().held.get(number);
        self.push(value);
    }

    pub fn release(&mut self, number: u32) {
        self.state().held.remove(number);
    }

    fn table(&self, index: usize) -> Table {
        Table::of(self.at(index)).expect("the value is a table")
    }

    /// Replaces the key on top by its value in a table, whatever its metatable.
    pub fn get_entry(&mut self, table: usize) {
        let (table, top) = (self.table(table), self.height() - 1);
        self.state().stack[top] = table.get(self.at(top));
    }

    /// Pops a value and the key under it into a table, whatever its metatable. The key must be
    /// neither nil nor NaN. A field is a key that many tables may share, as one spelled in source is.
    pub fn set_entry(&mut self, table: usize, is_field: bool) -> Result<(), OutOfMemory> {
        let (table, first) = (self.table(table), self.height() - 2);
        let (key, value) = (self.at(first), self.at(first + 1));
        let result = self.0.within_limit(|vm| match key.get::<Str>() {
            Some(name) if is_field && name.is_short() => {
                Ok(table.store_field(vm, name, value, Origin::Source)?)
            }
            _ => table.set(vm, key, value),
        });
        self.truncate(first);
        result.map_err(|_| OutOfMemory)
    }

    /// The length of a table, whatever its metatable.
    pub fn raw_length(&self, table: usize) -> i64 {
        self.table(table).length()
    }

    pub fn has_metatable(&self, index: usize) -> bool {
        self.0.language.metatable(self.at(index)).is_some()
    }

    /// Pushes a value's metatable, or nil.
    pub fn push_metatable(&mut self, index: usize) {
        self.push(self.0.language.metatable(self.at(index)).map_or(Value::NIL, Value::from));
    }

    /// Pops a table or nil, and makes it a value's metatable.
    pub fn set_metatable(&mut self, index: usize) {
        let (value, metatable) = (self.at(index), self.state().stack.pop().and_then(Table::of));
        operators::set_metatable(self.0, value, metatable);
    }

    /// Pushes the key and the value of a table's first entry from a position, and gives the next.
    pub fn next_entry(&mut self, table: usize, position: usize) -> Option<usize> {
        let (next, key, value) = self.table(table).entry_from(position)?;
        self.state().stack.extend([key, value]);
        Some(next)
    }

    /// Notes that a table is a list of this length, for one that is empty or has holes.
    pub fn mark_list(&mut self, table: usize, length: usize) -> Result<(), OutOfMemory> {
        let (lists, table) = (self.roots().lists, self.at(table));
        self.0.within_limit(|vm| lists.set(vm, table, Value::int(length as i64))).map_err(|_| OutOfMemory)
    }

    pub fn form_of(&self, index: usize) -> TableForm {
        let table = self.table(index);
        let keys = || {
            std::iter::successors(table.entry_from(0), |entry| table.entry_from(entry.0)).map(|entry| entry.1)
        };
        let indices = keys().try_fold((0, 0), |(count, last): (i64, i64), key| {
            key.as_int().filter(|&index| index > 0).map(|index| (count + 1, last.max(index)))
        });
        let is_text = |key: Value| key.get::<Str>().is_some_and(|key| str::from_utf8(key.bytes()).is_ok());
        match (indices, self.roots().lists.get(table.into()).as_int()) {
            (Some((_, last)), Some(length)) if last <= length => TableForm::List(length as usize),
            (Some((count @ 1.., last)), _) if last <= 2 * count => TableForm::List(last as usize),
            _ if keys().all(is_text) => TableForm::Record,
            _ => TableForm::Map,
        }
    }
}
