//! Handles to tables.

use super::handle::Handle;
use super::{FromLua, FromLuaMulti, Function, IntoLua, IntoLuaMulti, Lua, Result, Table, Value};
use crate::lua::raw::Builtin;

impl Lua {
    /// The table of globals.
    ///
    /// # Panics
    /// If the engine has been dropped, or in a destructor or event callback that the engine is running.
    pub fn globals(&self) -> Table {
        self.try_globals().unwrap_or_else(|error| panic!("{error}"))
    }

    pub(super) fn try_globals(&self) -> Result<Table> {
        let stack = self.stack()?;
        stack.with(|context| context.push_globals());
        Ok(Table(stack.hold(stack.base)))
    }

    /// An empty table.
    pub fn create_table(&self) -> Result<Table> {
        let stack = self.stack()?;
        Ok(Table(stack.hold(stack.push_table()?)))
    }

    /// A table with these entries.
    pub fn create_table_from<K: IntoLua, V: IntoLua>(
        &self,
        entries: impl IntoIterator<Item = (K, V)>,
    ) -> Result<Table> {
        let stack = self.stack()?;
        stack.push_map(entries)?;
        Ok(Table(stack.hold(stack.base)))
    }

    /// A table with these values at the indices from 1.
    pub fn create_sequence_from(&self, values: impl IntoIterator<Item: IntoLua>) -> Result<Table> {
        self.create_table_from((1_i64..).zip(values))
    }
}

impl Handle {
    pub(super) fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        self.stack_under(Builtin::Index)?.call(key)
    }

    pub(super) fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.stack_under(Builtin::Assign)?.call((key, value))
    }
}

impl Table {
    /// `table[key]`.
    pub fn get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        let stack = self.0.stack()?;
        if stack.with(|context| context.has_metatable(stack.base)) {
            return self.0.get(key);
        }
        V::read(&stack, stack.push_entry(stack.base, key)?)
    }

    /// `table[key] = value`.
    pub fn set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        let stack = self.0.stack()?;
        if stack.with(|context| context.has_metatable(stack.base)) {
            return self.0.set(key, value);
        }
        stack.set_field(stack.base, key, value)
    }

    /// `table[key] ~= nil`.
    pub fn contains_key(&self, key: impl IntoLua) -> Result<bool> {
        Ok(!self.get::<Value>(key)?.is_nil())
    }

    /// `#table`.
    pub fn len(&self) -> Result<i64> {
        let stack = self.0.stack()?;
        if stack.with(|context| context.has_metatable(stack.base)) {
            return self.0.stack_under(Builtin::Length)?.call(());
        }
        self.raw_len()
    }

    /// Whether it has no entry of any kind.
    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.pairs::<Value, Value>().next().transpose()?.is_none())
    }

    /// `table[#table + 1] = value`.
    pub fn push(&self, value: impl IntoLua) -> Result<()> {
        self.set(self.len()?.wrapping_add(1), value)
    }

    /// `table:name(arguments)`.
    pub fn call_method<R: FromLuaMulti>(&self, name: &str, arguments: impl IntoLuaMulti) -> Result<R> {
        self.get::<Function>(name).map_err(|error| error.within(name))?.call((self, arguments))
    }

    /// `rawget(table, key)`.
    pub fn raw_get<V: FromLua>(&self, key: impl IntoLua) -> Result<V> {
        let stack = self.0.stack()?;
        V::read(&stack, stack.push_entry(stack.base, key)?)
    }

    /// `rawset(table, key, value)`.
    pub fn raw_set(&self, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        let stack = self.0.stack()?;
        stack.set_field(stack.base, key, value)
    }

    /// `rawlen(table)`.
    pub fn raw_len(&self) -> Result<i64> {
        let stack = self.0.stack()?;
        Ok(stack.with(|context| context.raw_len(stack.base)))
    }

    /// Its metatable, even one that `__metatable` hides.
    pub fn metatable(&self) -> Result<Option<Table>> {
        let stack = self.0.stack()?;
        stack.with(|context| context.get_metatable(stack.base));
        Option::read(&stack, stack.base + 1)
    }

    /// Replaces its metatable, even one that `__metatable` protects.
    pub fn set_metatable(&self, metatable: Option<&Table>) -> Result<()> {
        let stack = self.0.stack()?;
        stack.push(metatable)?;
        stack.with(|context| context.set_metatable(stack.base));
        Ok(())
    }

    /// Its own entries, in the order of `next`. Adding a key meanwhile may skip or repeat some.
    pub fn pairs<K: FromLua, V: FromLua>(&self) -> impl Iterator<Item = Result<(K, V)>> + use<K, V> {
        let table = self.clone();
        let mut position = Some(0);
        std::iter::from_fn(move || match table.0.stack() {
            Ok(stack) => stack.entry(stack.base, position.as_mut()?),
            Err(error) => position.take().map(|_| Err(error)),
        })
    }

    /// Its own values from index 1 to the first nil.
    pub fn sequence_values<V: FromLua>(&self) -> impl Iterator<Item = Result<V>> + use<V> {
        let table = self.clone();
        let mut can_go_on = true;
        (1..).map_while(move |position| match table.0.stack() {
            Ok(stack) => stack.item(stack.base, position).transpose(),
            Err(error) => std::mem::take(&mut can_go_on).then_some(Err(error)),
        })
    }
}
