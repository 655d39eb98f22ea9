//! From a value on the stack to serde's data model.

use std::cell::Cell;
use std::ops::RangeInclusive;

use serde_core::de::{self, DeserializeOwned, DeserializeSeed, Visitor};
use serde_core::forward_to_deserialize_any;

use crate::heap::{self, Str, Tag};
use crate::lua::api::stack::Stack;
use crate::lua::api::{Error, Result, Value};
use crate::lua::lang::operators::{as_exact_int, write_text};
use crate::lua::lang::state::{TABLE, Type};
use crate::lua::raw::TableForm;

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

impl<'a> Deserializer<'a> {
    pub fn read_all<T: DeserializeOwned>(stack: &Stack, index: usize, budget: &Cell<usize>) -> Result<T> {
        let path = Cell::default();
        T::deserialize(Deserializer { stack, index, depth: 0, budget, path: &path }).map_err(|error| {
            let path = path.take();
            if path.is_empty() { error } else { error.within(path.trim_start_matches('.')) }
        })
    }

    fn value(self) -> heap::Value {
        self.stack.at(self.index)
    }

    /// Deserializes what this table has under a key, which is at an index.
    fn inner<T>(self, key: heap::Value, index: usize, read: impl FnOnce(Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(Error::conversion(format_args!(
                "a table holds itself, or is over {MAX_DEPTH} levels deep"
            )));
        }
        let left = self.budget.get().checked_sub(1);
        self.budget.set(left.ok_or_else(|| Error::conversion("shared tables make too many values"))?);
        // A caller may have recovered from an earlier error.
        self.path.take();
        read(Deserializer { index, depth: self.depth + 1, ..self }).inspect_err(|_| {
            let mut text = Vec::new();
            let step = match (write_text(&mut text, key), String::from_utf8_lossy(&text)) {
                (_, name) if key.get::<Str>().is_some() => format!(".{name}"),
                (true, number) => format!("[{number}]"),
                _ => format!("[{}]", Type::of(key.tag()).name()),
            };
            self.path.set(step + &self.path.take());
        })
    }

    fn form(self) -> Option<TableForm> {
        (self.value().tag() == TABLE).then(|| self.stack.with(|context| context.form_of(self.index)))
    }

    fn entries(self) -> Entries<'a> {
        Entries { table: self, position: 0, key: self.stack.height() }
    }

    fn is_empty_table(self) -> bool {
        self.value().tag() == TABLE && self.entries().advance().is_none()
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
            match as_exact_int(self.value()) {
                Some(integer) => visitor.visit_i64(integer),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Deserializer<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let value = self.value();
        match (value.tag(), value.get::<Str>(), self.form()) {
            (Tag::NIL, ..) => visitor.visit_unit(),
            (Tag::FALSE | Tag::TRUE, ..) => visitor.visit_bool(value.is_truthy()),
            (Tag::INT, ..) => visitor.visit_i64(value.bits() as i64),
            (Tag::FLOAT, ..) => visitor.visit_f64(f64::from_bits(value.bits())),
            (_, Some(string), _) => match str::from_utf8(string.bytes()) {
                Ok(text) => visitor.visit_str(text),
                Err(_) => visitor.visit_bytes(string.bytes()),
            },
            (.., Some(TableForm::List(length))) => self.visit_list(length, visitor),
            (.., Some(_)) => self.deserialize_map(visitor),
            (tag, ..) => Err(de::Error::invalid_type(de::Unexpected::Other(Type::of(tag).name()), &visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if self.value().is_nil() { visitor.visit_none() } else { visitor.visit_some(self) }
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
        match self.value().tag() {
            TABLE => visitor.visit_map(self.entries()),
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
        if self.value().tag() != TABLE {
            let nil = self.stack.push(Value::Nil)?;
            return visitor.visit_enum(Variant { outer: self, name: self.index, content: nil });
        }
        let name = self.stack.height();
        let next = |position| self.stack.with(|context| context.next_entry(self.index, position));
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
        let item = self.table.inner(heap::Value::int(position), index, |item| seed.deserialize(item));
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
        self.position = stack.with(|context| context.next_entry(index, self.position))?;
        Some(())
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let read = |entries: &Self| {
            entries.table.inner(entries.table.stack.at(entries.key), entries.key, |key| seed.deserialize(key))
        };
        self.advance().map(|()| read(self)).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        self.table.inner(self.table.stack.at(self.key), self.key + 1, |value| seed.deserialize(value))
    }
}

struct Variant<'a> {
    outer: Deserializer<'a>,
    name: usize,
    content: usize,
}

impl<'a> Variant<'a> {
    fn content<T>(self, read: impl FnOnce(Deserializer<'a>) -> Result<T>) -> Result<T> {
        self.outer.inner(self.outer.stack.at(self.name), self.content, read)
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
