//! From a value on the stack to serde's data model.

use std::cell::Cell;
use std::ops::RangeInclusive;

use serde_core::de::{self, DeserializeOwned, DeserializeSeed, Visitor};
use serde_core::forward_to_deserialize_any;

use crate::lua::api::stack::Stack;
use crate::lua::api::{Error, Result, Value};
use crate::lua::raw::{TableForm, Type};

/// Deserializing recurses, on the host's stack.
const MAX_DEPTH: u32 = 100;

#[derive(Clone, Copy)]
pub struct Deserializer<'a> {
    stack: &'a Stack<'a>,
    index: usize,
    depth: u32,
    /// How many more values may be read.
    budget: &'a Cell<usize>,
    /// The keys that an error has passed on its way out, such as `.servers[2].port`.
    path: &'a Cell<String>,
}

/// The key of a value in a table.
#[derive(Clone, Copy)]
enum Key {
    /// Of a list.
    Position(i64),
    /// It is at this index of the stack.
    At(usize),
}

impl<'a> Deserializer<'a> {
    pub fn read_all<T: DeserializeOwned>(stack: &Stack, index: usize, budget: &Cell<usize>) -> Result<T> {
        let path = Cell::default();
        T::deserialize(Deserializer { stack, index, depth: 0, budget, path: &path }).map_err(|error| {
            let path = path.take();
            if path.is_empty() { error } else { error.within(path.trim_start_matches('.')) }
        })
    }

    fn kind(self) -> Type {
        self.stack.type_of(self.index)
    }

    /// The integer that a number equals. A string that spells one is not taken for it.
    fn exact_integer(self) -> Option<i64> {
        self.stack.with(|context| match context.type_of(self.index) {
            Type::Number => context.to_integer(self.index),
            _ => None,
        })
    }

    /// How a path shows a key, such as `.port` or `[2]`.
    fn step_to(self, key: Key) -> String {
        let index = match key {
            Key::Position(position) => return format!("[{position}]"),
            Key::At(index) => index,
        };
        self.stack.with(|context| match (context.type_of(index), context.to_string(index)) {
            (Type::String, Some(name)) => format!(".{}", String::from_utf8_lossy(&name)),
            (_, Some(number)) => format!("[{}]", String::from_utf8_lossy(&number)),
            (kind, None) => format!("[{}]", kind.name()),
        })
    }

    /// Deserializes what this table has under a key, which is at an index.
    fn inner<T>(self, key: Key, index: usize, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(Error::conversion(format_args!(
                "a table holds itself, or is over {MAX_DEPTH} levels deep"
            )));
        }
        if !crate::host::stack::has_room() {
            return Err(Error::conversion("a table is too deep for this thread's stack"));
        }
        let left = self.budget.get().checked_sub(1);
        self.budget.set(left.ok_or_else(|| Error::conversion("shared tables make too many values"))?);
        // A caller may have recovered from an earlier error.
        self.path.take();
        read(Deserializer { index, depth: self.depth + 1, ..self }).inspect_err(|_| {
            let rest = self.path.take();
            self.path.set(self.step_to(key) + &rest);
        })
    }

    fn form(self) -> Option<TableForm> {
        (self.kind() == Type::Table).then(|| self.stack.with(|context| context.form_of(self.index)))
    }

    fn entries(self) -> Entries<'a> {
        Entries { table: self, position: 0, key: self.stack.top() }
    }

    fn is_empty_table(self) -> bool {
        self.kind() == Type::Table && self.entries().advance().is_none()
    }

    fn visit_list<'de, V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        let mut items = Items { table: self, positions: 1..=length as i64 };
        let value = visitor.visit_seq(&mut items)?;
        match items.positions.next() {
            Some(extra) => Err(Error::conversion(format_args!("{} items expected, got {length}", extra - 1))),
            None => Ok(value),
        }
    }
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        /// Lua takes a float with an integer's value for that integer.
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.exact_integer() {
                Some(integer) => visitor.visit_i64(integer),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match (self.stack.plain_value(self.index), self.form()) {
            (Some(Value::Nil), _) => visitor.visit_unit(),
            (Some(Value::Boolean(truth)), _) => visitor.visit_bool(truth),
            (Some(Value::Integer(integer)), _) => visitor.visit_i64(integer),
            (Some(Value::Number(float)), _) => visitor.visit_f64(float),
            (_, Some(TableForm::List(length))) => self.visit_list(length, visitor),
            (_, Some(_)) => self.deserialize_map(visitor),
            _ => self.stack.with_bytes(self.index, |bytes| match bytes {
                Some(bytes) => match str::from_utf8(bytes) {
                    Ok(text) => visitor.visit_str(text),
                    Err(_) => visitor.visit_bytes(bytes),
                },
                None => Err(de::Error::invalid_type(de::Unexpected::Other(self.kind().name()), &visitor)),
            }),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.stack.is_nil(self.index) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.form() {
            Some(TableForm::List(length)) => self.visit_list(length, visitor),
            _ if self.is_empty_table() => self.visit_list(0, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, wanted: usize, visitor: V) -> Result<V::Value> {
        match self.form() {
            // Its last items may be nil.
            Some(TableForm::List(length)) => self.visit_list(length.max(wanted), visitor),
            _ => self.deserialize_seq(visitor),
        }
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        length: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(length, visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.kind() {
            Type::Table => visitor.visit_map(self.entries()),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value>
    where
        V: Visitor<'de>,
    {
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V>(self, _: &'static str, _: &'static [&'static str], visitor: V) -> Result<V::Value>
    where
        V: Visitor<'de>,
    {
        if self.kind() != Type::Table {
            let nil = self.stack.push(Value::Nil)?;
            return visitor.visit_enum(Variant { outer: self, name: self.index, content: nil });
        }
        let name = self.stack.top();
        let next = |position| self.stack.with(|context| context.next(self.index, position));
        match next(0).map(next) {
            Some(None) => visitor.visit_enum(Variant { outer: self, name, content: name + 1 }),
            _ => Err(Error::conversion("a variant's table needs exactly one key")),
        }
    }

    /// serde would take an integer for the position of a field.
    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.stack.expect(self.index, Type::String).map_err(|error| error.within("a name"))?;
        self.deserialize_any(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    forward_to_deserialize_any! { bool f32 f64 char str string bytes byte_buf unit unit_struct }
}

struct Items<'a> {
    table: Deserializer<'a>,
    positions: RangeInclusive<i64>,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(position) = self.positions.next() else { return Ok(None) };
        let index = self.table.stack.push_entry(self.table.index, position)?;
        let item = self.table.inner(Key::Position(position), index, |item| seed.deserialize(item));
        self.table.stack.lock.truncate(index);
        item.map(Some)
    }
}

struct Entries<'a> {
    table: Deserializer<'a>,
    position: usize,
    /// The index of the current key, under its value.
    key: usize,
}

impl Entries<'_> {
    fn advance(&mut self) -> Option<()> {
        let Deserializer { stack, index, .. } = self.table;
        stack.lock.truncate(self.key);
        self.position = stack.with(|context| context.next(index, self.position))?;
        Some(())
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let read = |entries: &Self| {
            entries.table.inner(Key::At(entries.key), entries.key, |key| seed.deserialize(key))
        };
        self.advance().map(|()| read(self)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        self.table.inner(Key::At(self.key), self.key + 1, |value| seed.deserialize(value))
    }
}

struct Variant<'a> {
    outer: Deserializer<'a>,
    name: usize,
    content: usize,
}

impl<'a> Variant<'a> {
    fn content<T>(self, read: impl FnOnce(Deserializer<'a>) -> Result<T>) -> Result<T> {
        self.outer.inner(Key::At(self.name), self.content, read)
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        Ok((seed.deserialize(Deserializer { index: self.name, ..self.outer })?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.content(de::Deserialize::deserialize)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        self.content(|content| seed.deserialize(content))
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.content(|content| de::Deserializer::deserialize_tuple(content, length, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(self, _: &'static [&'static str], visitor: V) -> Result<V::Value> {
        self.content(|content| de::Deserializer::deserialize_map(content, visitor))
    }
}
