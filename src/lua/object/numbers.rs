//! Numeric buffers: userdata that hold a fixed number of numbers, as a host's own arrays do.

use std::cell::Cell;

use crate::heap::{OutOfMemory, Value};

/// How a buffer's items are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Format {
    Float64 = 1,
    Float32,
    Int32,
    Uint32,
    Uint8,
}

impl Format {
    const ALL: [Format; 5] = [Format::Float64, Format::Float32, Format::Int32, Format::Uint32, Format::Uint8];

    pub fn bytes(self) -> usize {
        match self {
            Format::Float64 => 8,
            Format::Float32 | Format::Int32 | Format::Uint32 => 4,
            Format::Uint8 => 1,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Format::Float64 | Format::Float32)
    }
}

/// What nodes read of a userdata. It is all zeros for one that is no buffer.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct View {
    pub address: usize,
    pub length: u32,
    /// A [`Format`].
    pub format: u8,
}

impl View {
    pub fn format(self) -> Option<Format> {
        Format::ALL.into_iter().find(|&format| format as u8 == self.format)
    }
}

/// A buffer's payload. Its items never move.
pub struct Numbers<T>(pub Vec<Cell<T>>);

impl<T: Element> Numbers<T> {
    pub fn zeros(length: usize) -> Result<Self, OutOfMemory> {
        u32::try_from(length).map_err(|_| OutOfMemory)?;
        let mut items = Vec::new();
        items.try_reserve_exact(length).map_err(|_| OutOfMemory)?;
        items.resize(length, Cell::default());
        Ok(Numbers(items))
    }

    pub fn view(&self) -> View {
        View { address: self.0.as_ptr() as usize, length: self.0.len() as u32, format: T::FORMAT as u8 }
    }
}

/// No other crate can name this, so none can implement [`Element`].
pub trait Stored: Copy + Default + Send + 'static {
    const FORMAT: Format;

    fn to_value(self) -> Value;

    /// For a type of integers: keeps the low bits.
    fn from_int(int: i64) -> Self;
    /// For a type of floats: rounds to the nearest.
    fn from_float(float: f64) -> Self;
}

/// A type of which a numeric buffer can be made: `f64`, `f32`, `i32`, `u32` or `u8`.
pub trait Element: Stored {}

macro_rules! elements {
    ($($type:ty: $format:ident, $value:path;)*) => {$(
        impl Element for $type {}

        impl Stored for $type {
            const FORMAT: Format = Format::$format;

            fn to_value(self) -> Value {
                $value(self.into())
            }

            fn from_int(int: i64) -> Self {
                int as Self
            }

            fn from_float(float: f64) -> Self {
                float as Self
            }
        }
    )*};
}

elements! {
    f64: Float64, Value::float;
    f32: Float32, Value::float;
    i32: Int32, Value::int;
    u32: Uint32, Value::int;
    u8: Uint8, Value::int;
}
