//! Conversions between tables and Rust's collections. They copy, and pass metatables by.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use super::convert::{from_lua, into_lua};
use super::stack::Stack;
use super::{FromLua, IntoLua, Lua, Result, Value};
use crate::lua::raw::Type;

impl Stack<'_> {
    pub(super) fn push_map<K: IntoLua, V: IntoLua>(
        &self,
        map: impl IntoIterator<Item = (K, V)>,
    ) -> Result<()> {
        let table = self.push_table()?;
        map.into_iter().try_for_each(|(key, value)| {
            self.push(key)?;
            self.push(value)?;
            self.set_entry(table, false)
        })
    }

    pub(super) fn push_list(&self, list: impl IntoIterator<Item: IntoLua>) -> Result<()> {
        self.push_map((1_i64..).zip(list))
    }

    /// Stores a key that many tables may share.
    pub(super) fn set_field(&self, table: usize, key: impl IntoLua, value: impl IntoLua) -> Result<()> {
        self.push(key)?;
        self.push(value)?;
        self.set_entry(table, true)
    }

    /// Pushes a table's value under a key, and gives its index.
    pub(super) fn push_entry(&self, table: usize, key: impl IntoLua) -> Result<usize> {
        let index = self.push(key)?;
        self.with(|context| context.raw_get(table));
        Ok(index)
    }

    /// `None` for nil.
    pub(super) fn item<T: FromLua>(&self, table: usize, position: i64) -> Result<Option<T>> {
        let index = self.push_entry(table, position)?;
        let item = Option::read(self, index).map_err(|error| error.within(format_args!("item {position}")));
        self.lock.truncate(index);
        item
    }

    /// The first entry from a position, which moves on past it.
    pub(super) fn entry<K: FromLua, V: FromLua>(
        &self,
        table: usize,
        position: &mut usize,
    ) -> Option<Result<(K, V)>> {
        let key = self.top();
        *position = self.with(|context| context.next(table, *position))?;
        let entry = K::read(self, key).map_err(|error| error.within("a key"));
        let entry =
            entry.and_then(|it| Ok((it, V::read(self, key + 1).map_err(|error| error.within("a value"))?)));
        self.lock.truncate(key);
        Some(entry)
    }

    fn map<K: FromLua, V: FromLua, M: FromIterator<(K, V)>>(&self, index: usize) -> Result<M> {
        let table = self.expect(index, Type::Table)?;
        let mut position = 0;
        std::iter::from_fn(|| self.entry(table, &mut position)).collect()
    }
}

into_lua!([T: IntoLua] for Vec<T>, |list, stack| stack.push_list(list));
into_lua!([T: IntoLua, const N: usize] for [T; N], |list, stack| stack.push_list(list));
into_lua!([T: IntoLua + Clone] for &[T], |list, stack| stack.push_list(list.iter().cloned()));
from_lua!([T: FromLua] for Vec<T>, |stack, index| {
    let table = stack.expect(index, Type::Table)?;
    (1..).map_while(|position| stack.item(table, position).transpose()).collect()
});

into_lua!([K: IntoLua, V: IntoLua, S] for HashMap<K, V, S>, |map, stack| stack.push_map(map));
into_lua!([K: IntoLua, V: IntoLua] for BTreeMap<K, V>, |map, stack| stack.push_map(map));
from_lua!([K: FromLua + Eq + Hash, V: FromLua, S: BuildHasher + Default] for HashMap<K, V, S>, |stack, index| {
    stack.map(index)
});
from_lua!([K: FromLua + Ord, V: FromLua] for BTreeMap<K, V>, |stack, index| stack.map(index));
