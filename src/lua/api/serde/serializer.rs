//! From serde's data model to a value on the stack.

use serde_core::{Serialize, ser};

use crate::lua::api::stack::Stack;
use crate::lua::api::{Error, IntoLua, Result, Value};

/// Pushes one value.
#[derive(Clone, Copy)]
pub struct Serializer<'a>(pub &'a Stack<'a>);

/// A table that is being filled.
pub struct Compound<'a> {
    stack: &'a Stack<'a>,
    table: usize,
    length: i64,
    has_holes: bool,
    /// Whether a table and a variant's name lie under it.
    is_variant: bool,
}

impl<'a> Serializer<'a> {
    fn compound(self, variant: Option<&'static str>) -> Result<Compound<'a>> {
        if let Some(name) = variant {
            self.0.push_table()?;
            self.0.push(name)?;
        }
        Ok(Compound {
            stack: self.0,
            table: self.0.push_table()?,
            length: 0,
            has_holes: false,
            is_variant: variant.is_some(),
        })
    }
}

impl Compound<'_> {
    fn set(&mut self, value: &(impl Serialize + ?Sized), is_field: bool) -> Result<()> {
        value.serialize(Serializer(self.stack))?;
        self.has_holes |= self.stack.is_nil(self.stack.top() - 1);
        self.stack.set_entry(self.table, is_field)
    }

    fn append(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.length += 1;
        self.stack.push(self.length)?;
        self.set(value, false)
    }

    fn field(&mut self, name: &'static str, value: &(impl Serialize + ?Sized)) -> Result<()> {
        self.stack.push(name)?;
        self.set(value, true).map_err(|error| error.within(name))
    }

    fn finish_list(self) -> Result<()> {
        // So that an empty list, or one with a `None`, comes back as it went.
        if self.length == 0 || self.has_holes {
            self.stack.with(|context| context.mark_list(self.table, self.length as usize))?;
        }
        self.finish()
    }

    fn finish(self) -> Result<()> {
        if self.is_variant { self.stack.set_entry(self.table - 2, true) } else { Ok(()) }
    }
}

macro_rules! scalars {
    ($($method:ident $type:ty,)*) => {$(
        fn $method(self, value: $type) -> Result<()> {
            value.push_onto(self.0)
        }
    )*};
}

impl<'a> ser::Serializer for Serializer<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    scalars! {
        serialize_bool bool, serialize_f32 f32, serialize_f64 f64, serialize_str &str,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128,
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.0.push_bytes(value)
    }

    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<()> {
        Value::Nil.push_onto(self.0)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()>
    where
        T: Serialize + ?Sized,
    {
        let table = self.0.push_table()?;
        let name = self.0.push(variant)?;
        value.serialize(self)?;
        if !self.0.is_nil(name + 1) {
            return self.0.set_entry(table, true);
        }
        // A table cannot hold nil, so the name stands alone.
        self.0.lock.truncate(table);
        self.serialize_str(variant)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'a>> {
        self.compound(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'a>> {
        self.compound(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>> {
        self.compound(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound<'a>> {
        self.compound(Some(name))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'a>> {
        self.compound(None)
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'a>> {
        self.compound(None)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
        _: usize,
    ) -> Result<Compound<'a>> {
        self.compound(Some(name))
    }
}

macro_rules! compounds {
    ($($trait:ident $method:ident($($name:ident)?) $action:ident $finish:ident,)*) => {$(
        impl ser::$trait for Compound<'_> {
            type Ok = ();
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<()> {
                self.$action($($name,)? value)
            }

            fn end(self) -> Result<()> {
                self.$finish()
            }
        }
    )*};
}

compounds! {
    SerializeSeq serialize_element() append finish_list,
    SerializeTuple serialize_element() append finish_list,
    SerializeTupleStruct serialize_field() append finish_list,
    SerializeTupleVariant serialize_field() append finish_list,
    SerializeStruct serialize_field(name) field finish,
    SerializeStructVariant serialize_field(name) field finish,
}

impl ser::SerializeMap for Compound<'_> {
    type Ok = ();
    type Error = Error;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        key.serialize(Serializer(self.stack))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.set(value, false)
    }

    fn end(self) -> Result<()> {
        self.finish()
    }
}
