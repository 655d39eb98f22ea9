//! Tables and metatables. Nothing here calls a metamethod: [`Builtin`](super::Builtin) does that.

use super::Context;
use crate::heap::{OutOfMemory, Str, Value};
use crate::lua::lang::operators;
use crate::lua::library::new_string;
use crate::lua::object::table::{Origin, Table};

/// Why a table did not take an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StoreError {
    /// The key is nil.
    NilKey,
    /// The key is NaN.
    NanKey,
    /// The table could not grow.
    OutOfMemory,
}

/// The simplest collection that can hold a table's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableForm {
    /// Its keys are integers from 1 up to this length, and at least half of them are there.
    List(usize),
    /// Its keys are strings in UTF-8.
    Record,
    /// It has other keys.
    Map,
}

/// Tables. An argument named `table` is the index of one.
impl Context<'_> {
    /// `lua_newtable`. `[-0, +1]`
    pub fn new_table(&mut self) -> Result<(), OutOfMemory> {
        let table = Table::new(self.0);
        self.push_new(table)
    }

    /// `lua_pushglobaltable`. `[-0, +1]`
    pub fn push_globals(&mut self) {
        self.push(self.0.language.globals);
    }

    fn table(&self, index: usize) -> Table {
        Table::of(self.at(index)).expect("the value is a table")
    }

    /// `lua_rawget`: replaces the key on top by its value. `[-1, +1]`
    pub fn raw_get(&mut self, table: usize) {
        let table = self.table(table);
        let key = self.top() - 1;
        self.state().stack[key] = table.get(self.at(key));
    }

    /// `lua_getfield`, without metamethods. A name of up to 40 bytes is never refused. `[-0, +1]`
    pub fn raw_get_field(&mut self, table: usize, name: &str) -> Result<(), OutOfMemory> {
        let table = self.table(table);
        let key = new_string(self.0, name.as_bytes())?;
        self.push(table.get(key));
        Ok(())
    }

    /// `lua_rawset`: stores the value on top under the key beneath it. `[-2, +0]`, even if it fails.
    #[inline]
    pub fn raw_set(&mut self, table: usize) -> Result<(), StoreError> {
        self.store(table, false)
    }

    /// As [`Context::raw_set`], for a key that many tables share, as the name in `lua_setfield` does.
    /// Tables with the same such keys are smaller, and quicker to read. `[-2, +0]`
    #[inline]
    pub fn raw_set_field(&mut self, table: usize) -> Result<(), StoreError> {
        self.store(table, true)
    }

    fn store(&mut self, table: usize, is_field: bool) -> Result<(), StoreError> {
        let table = self.table(table);
        let first = self.first_of(2);
        let (key, value) = (self.at(first), self.at(first + 1));
        let result = if key.is_nil() {
            Err(StoreError::NilKey)
        } else if key.as_float().is_some_and(f64::is_nan) {
            Err(StoreError::NanKey)
        } else {
            let stored = self.0.within_limit(|vm| match key.get::<Str>() {
                Some(name) if is_field && name.is_short() => {
                    Ok(table.store_field(vm, name, value, Origin::Source)?)
                }
                _ => table.set(vm, key, value),
            });
            stored.map_err(|_| StoreError::OutOfMemory)
        };
        self.truncate(first);
        result
    }

    /// `lua_rawlen`. `[-0, +0]`
    pub fn raw_len(&self, table: usize) -> i64 {
        self.table(table).length()
    }

    /// `lua_next`, by position rather than by key. Pushes the key and the value of the first entry at
    /// or after a position, and gives the position after it. Start at 0. `[-0, +2]`, or nothing at the end.
    pub fn next(&mut self, table: usize, position: usize) -> Option<usize> {
        let (next, key, value) = self.table(table).entry_from(position)?;
        self.push(key);
        self.push(value);
        Some(next)
    }

    /// What `lua_getmetatable` returns. `[-0, +0]`
    pub fn has_metatable(&self, index: usize) -> bool {
        self.0.language.metatable(self.at(index)).is_some()
    }

    /// `lua_getmetatable`, which here pushes nil if there is none. `[-0, +1]`
    pub fn get_metatable(&mut self, index: usize) {
        let metatable = self.0.language.metatable(self.at(index));
        self.push(metatable.map_or(Value::NIL, Value::from));
    }

    /// `lua_setmetatable`. The top value must be a table or nil. `[-1, +0]`
    pub fn set_metatable(&mut self, index: usize) {
        let value = self.at(index);
        let top = self.top() - 1;
        let metatable = (!self.is_nil(top)).then(|| self.table(top));
        operators::set_metatable(self.0, value, metatable);
        self.truncate(top);
    }

    /// Notes for [`Context::form_of`] that a table is a list of this length, though it is empty or has
    /// holes. The C API has nothing like it. `[-0, +0]`
    pub fn mark_list(&mut self, table: usize, length: usize) -> Result<(), OutOfMemory> {
        let lists = self.roots().lists;
        let table = self.table(table).into();
        self.0.within_limit(|vm| lists.set(vm, table, Value::int(length as i64))).map_err(|_| OutOfMemory)
    }

    /// What a table would become in a language with several kinds of collection. The C API has nothing
    /// like it. `[-0, +0]`
    pub fn form_of(&self, table: usize) -> TableForm {
        let table = self.table(table);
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
