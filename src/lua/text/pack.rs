//! The formats of `string.pack`, `string.unpack` and `string.packsize`.
//!
//! A [`Reader`] yields [`Item`]s, each of which writes or reads itself along with its alignment.

use crate::base::bytes::append_bytes;
use crate::lua::dialect::{Change, Dialect};

use super::number;

const MAX_INT_SIZE: usize = 16;

/// What `!` means without a number.
const NATIVE_ALIGNMENT: usize = 8;

/// No string is longer, so an item's size counts for this much at most, unless it is only measured.
const MAX_REAL_SIZE: u64 = i32::MAX as u64;

fn max_size(dialect: Dialect) -> u64 {
    if dialect.has(Change::WideSizes) { i64::MAX as u64 } else { i32::MAX as u64 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    InvalidOption(u8),
    IntSize(usize),
    MissingSize,
    InvalidAlignOption,
    AlignmentNotPowerOfTwo,
    VariableLength,
    TooLarge,
    TooLong,
    SignedOverflow,
    UnsignedOverflow,
    StringTooLong,
    LengthOverflow,
    ContainsZeros,
    DataTooShort,
    UnfinishedString,
    IntDoesNotFit(usize),
}

/// The argument that Lua names in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    Format,
    /// The value being packed, or the data being unpacked.
    Value,
}

impl Error {
    pub fn blame(self) -> Option<Blame> {
        match self {
            Self::InvalidOption(_) | Self::IntSize(_) | Self::MissingSize | Self::IntDoesNotFit(_) => None,
            Self::InvalidAlignOption
            | Self::AlignmentNotPowerOfTwo
            | Self::VariableLength
            | Self::TooLarge => Some(Blame::Format),
            _ => Some(Blame::Value),
        }
    }

    pub fn message(self) -> Vec<u8> {
        let around = |before: &str, size: usize, after: &str| {
            let mut out = Vec::from(before);
            number::write_int(&mut out, size as i64);
            out.extend_from_slice(after.as_bytes());
            out
        };
        Vec::from(match self {
            Self::InvalidOption(option) => {
                return [&b"invalid format option '"[..], &[option, b'\'']].concat();
            }
            Self::IntSize(size) => return around("integral size (", size, ") out of limits [1,16]"),
            Self::IntDoesNotFit(size) => {
                return around("", size, "-byte integer does not fit into Lua Integer");
            }
            Self::MissingSize => "missing size for format option 'c'",
            Self::InvalidAlignOption => "invalid next option for option 'X'",
            Self::AlignmentNotPowerOfTwo => "format asks for alignment not power of 2",
            Self::VariableLength => "variable-length format",
            Self::TooLarge => "format result too large",
            Self::TooLong => "result too long",
            Self::SignedOverflow => "integer overflow",
            Self::UnsignedOverflow => "unsigned overflow",
            Self::StringTooLong => "string longer than given size",
            Self::LengthOverflow => "string length does not fit in given size",
            Self::ContainsZeros => "string contains zeros",
            Self::DataTooShort => "data string too short",
            Self::UnfinishedString => "unfinished string for format 'z'",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// [`Item::write_int`].
    Int { signed: bool },
    /// [`Item::write_float`].
    Float,
    /// [`Item::write_string`].
    String(Framing),
    /// [`Item::write_padding`]. Takes no value.
    Padding,
}

/// How a string's end is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Fixed,
    Counted,
    ZeroTerminated,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Int(i64),
    Float(f64),
    String(&'a [u8]),
}

/// Iterates over a format's items. Callers stop at the first error.
#[derive(Clone, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
    big_endian: bool,
    max_alignment: usize,
    dialect: Dialect,
    /// By how much the latest size has exceeded `MAX_REAL_SIZE`.
    excess: u64,
}

impl<'a> Reader<'a> {
    #[inline]
    pub fn new(format: &'a [u8], dialect: Dialect) -> Self {
        // Most formats start with their byte order, which then need not be an item.
        let (big_endian, rest) = match format {
            [order @ (b'<' | b'>'), rest @ ..] => (*order == b'>', rest),
            _ => (false, format),
        };
        Self { rest, big_endian, max_alignment: 1, dialect, excess: 0 }
    }

    /// A zero byte ends the format, as it does in C.
    fn letter(&mut self) -> Option<u8> {
        let [letter @ 1..=u8::MAX, rest @ ..] = self.rest else { return None };
        self.rest = rest;
        Some(*letter)
    }

    /// Leaves unread any digit that might overflow.
    fn size(&mut self) -> Option<usize> {
        let mut size = None;
        while let [digit @ b'0'..=b'9', rest @ ..] = self.rest
            && let tens = size.unwrap_or(0)
            && tens <= (max_size(self.dialect) - 9) / 10
        {
            size = Some(tens * 10 + u64::from(digit - b'0'));
            self.rest = rest;
        }
        self.excess = size?.saturating_sub(MAX_REAL_SIZE);
        Some((size? - self.excess) as usize)
    }

    fn int_size(&mut self, default: usize) -> Result<usize, Error> {
        match self.size().unwrap_or(default) {
            size @ 1..=MAX_INT_SIZE => Ok(size),
            size => Err(Error::IntSize(size)),
        }
    }

    /// Reads an option's kind and size. Settings take effect and count as empty padding.
    #[inline(always)]
    fn option(&mut self, letter: u8) -> Result<(Kind, usize), Error> {
        let int = Kind::Int { signed: letter.is_ascii_lowercase() };
        match letter {
            b'b' | b'B' => return Ok((int, 1)),
            b'h' | b'H' => return Ok((int, 2)),
            b'i' | b'I' => return Ok((int, self.int_size(4)?)),
            b'l' | b'L' | b'j' | b'J' | b'T' => return Ok((int, 8)),
            b'f' => return Ok((Kind::Float, 4)),
            b'd' | b'n' => return Ok((Kind::Float, 8)),
            b'c' => return Ok((Kind::String(Framing::Fixed), self.size().ok_or(Error::MissingSize)?)),
            b's' => return Ok((Kind::String(Framing::Counted), self.int_size(8)?)),
            b'z' => return Ok((Kind::String(Framing::ZeroTerminated), 0)),
            b'x' => return Ok((Kind::Padding, 1)),
            b'<' | b'=' | b'>' => self.big_endian = letter == b'>',
            b'!' => self.max_alignment = self.int_size(NATIVE_ALIGNMENT)?,
            b' ' | b'X' => {}
            _ => return Err(Error::InvalidOption(letter)),
        }
        Ok((Kind::Padding, 0))
    }

    #[inline(always)]
    fn item(&mut self, letter: u8) -> Result<Item, Error> {
        let (kind, size) = self.option(letter)?;
        let natural = match letter {
            b'X' => self.next_size()?,
            b'c' => 1,
            _ => size,
        };
        let alignment = natural.min(self.max_alignment).max(1);
        if !alignment.is_power_of_two() {
            return Err(Error::AlignmentNotPowerOfTwo);
        }
        Ok(Item {
            kind,
            size,
            excess: std::mem::take(&mut self.excess),
            alignment,
            big_endian: self.big_endian,
        })
    }

    /// Reads the option after an `X`, for its size alone.
    #[cold]
    fn next_size(&mut self) -> Result<usize, Error> {
        match self.letter().map(|next| self.option(next)).transpose()? {
            None | Some((Kind::String(Framing::Fixed), _) | (_, 0)) => Err(Error::InvalidAlignOption),
            Some((_, size)) => Ok(size),
        }
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Item, Error>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.letter().map(|letter| self.item(letter))
    }
}

/// One option of a format. The writers align to `out.len()`, so `out` holds the packed data alone.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    pub kind: Kind,
    size: usize,
    excess: u64,
    alignment: usize,
    big_endian: bool,
}

impl Item {
    /// The bytes taken at `offset`, apart from a variable-length string's text and terminator.
    ///
    /// A short format can ask for 2 GiB, so callers check this against their memory limit before writing.
    pub fn fixed_size(&self, offset: usize) -> usize {
        self.padding(offset) + self.size
    }

    /// The size of a format for `string.packsize`, if it is `total` before this item.
    pub fn add_size(&self, total: u64, dialect: Dialect) -> Result<u64, Error> {
        if matches!(self.kind, Kind::String(Framing::Counted | Framing::ZeroTerminated)) {
            return Err(Error::VariableLength);
        }
        // The padding depends only on the lowest bits.
        let total = total + self.fixed_size(total as usize) as u64 + self.excess;
        if total <= max_size(dialect) { Ok(total) } else { Err(Error::TooLarge) }
    }

    /// Fails if the result would be longer than an integer can say, with the item at `offset`.
    #[inline]
    pub fn check_length(&self, offset: usize) -> Result<(), Error> {
        let length = self.excess + self.size as u64 + offset as u64;
        if length <= i64::MAX as u64 { Ok(()) } else { Err(Error::TooLong) }
    }

    pub fn write_padding(&self, out: &mut Vec<u8>) {
        out.resize(out.len() + self.fixed_size(out.len()), 0);
    }

    #[inline]
    pub fn write_int(&self, out: &mut Vec<u8>, value: i64) -> Result<(), Error> {
        let bits = if self.is_signed() { value as u128 } else { (value as u64).into() };
        if self.extend(bits) != bits {
            return Err(if self.is_signed() { Error::SignedOverflow } else { Error::UnsignedOverflow });
        }
        self.write_bits(out, bits);
        Ok(())
    }

    #[inline]
    pub fn write_float(&self, out: &mut Vec<u8>, value: f64) {
        self.align(out);
        match (self.size, self.big_endian) {
            (4, false) => out.extend_from_slice(&(value as f32).to_le_bytes()),
            (4, true) => out.extend_from_slice(&(value as f32).to_be_bytes()),
            (_, false) => out.extend_from_slice(&value.to_le_bytes()),
            (_, true) => out.extend_from_slice(&value.to_be_bytes()),
        }
    }

    pub fn write_string(&self, out: &mut Vec<u8>, value: &[u8]) -> Result<(), Error> {
        match self.kind {
            Kind::String(Framing::Counted) => {
                self.write_int(out, value.len() as i64).map_err(|_| Error::LengthOverflow)?;
                append_bytes(out, value);
            }
            Kind::String(Framing::ZeroTerminated) if value.contains(&0) => return Err(Error::ContainsZeros),
            Kind::String(Framing::ZeroTerminated) => {
                append_bytes(out, value);
                out.push(0);
            }
            _ => {
                let zeros = self.size.checked_sub(value.len()).ok_or(Error::StringTooLong)?;
                append_bytes(out, value);
                out.resize(out.len() + zeros, 0);
            }
        }
        Ok(())
    }

    /// Decodes the item at `*offset` and moves past it. Padding has no value.
    #[inline(always)]
    pub fn read<'a>(&self, data: &'a [u8], offset: &mut usize) -> Result<Option<Value<'a>>, Error> {
        let aligned = data.get(offset.saturating_add(self.padding(*offset))..);
        let (field, mut rest) =
            aligned.and_then(|rest| rest.split_at_checked(self.size)).ok_or(Error::DataTooShort)?;
        let value = match self.kind {
            Kind::Padding => None,
            Kind::Int { .. } => Some(Value::Int(self.read_int(field)?)),
            Kind::Float => Some(Value::Float(self.read_float(field))),
            Kind::String(Framing::Fixed) => Some(Value::String(field)),
            Kind::String(Framing::Counted) => {
                let length = usize::try_from(self.read_int(field)?).unwrap_or(usize::MAX);
                Some(Value::String(rest.split_off(..length).ok_or(Error::DataTooShort)?))
            }
            Kind::String(Framing::ZeroTerminated) => {
                let text = &rest[..memchr::memchr(0, rest).ok_or(Error::UnfinishedString)?];
                rest = &rest[text.len() + 1..];
                Some(Value::String(text))
            }
        };
        *offset = data.len() - rest.len();
        Ok(value)
    }

    fn padding(&self, offset: usize) -> usize {
        offset.wrapping_neg() & (self.alignment - 1)
    }

    fn is_signed(&self) -> bool {
        self.kind == Kind::Int { signed: true }
    }

    /// The bits of a `u128` that a numeric field leaves unused.
    fn spare_bits(&self) -> usize {
        8 * (MAX_INT_SIZE - self.size.clamp(1, MAX_INT_SIZE))
    }

    /// Cuts `bits` to the field's size and widens them again.
    fn extend(&self, bits: u128) -> u128 {
        let spare = self.spare_bits();
        if self.is_signed() { ((bits << spare) as i128 >> spare) as u128 } else { bits << spare >> spare }
    }

    #[inline]
    fn align(&self, out: &mut Vec<u8>) {
        if self.alignment > 1 {
            out.resize(out.len() + self.padding(out.len()), 0);
        }
    }

    fn write_bits(&self, out: &mut Vec<u8>, bits: u128) {
        self.align(out);
        let bits = if self.big_endian { bits.swap_bytes() >> self.spare_bits() } else { bits };
        append_bytes(out, &bits.to_le_bytes()[..self.size.min(MAX_INT_SIZE)]);
    }

    fn read_bits(&self, field: &[u8]) -> u128 {
        let push = |bits: u128, byte: &u8| bits << 8 | u128::from(*byte);
        if self.big_endian { field.iter().fold(0, push) } else { field.iter().rfold(0, push) }
    }

    #[inline]
    fn read_float(&self, field: &[u8]) -> f64 {
        match field.first_chunk() {
            Some(&bytes) if self.big_endian => f64::from_be_bytes(bytes),
            Some(&bytes) => f64::from_le_bytes(bytes),
            None => f32::from_bits(self.read_bits(field) as u32).into(),
        }
    }

    #[inline(always)]
    fn read_int(&self, field: &[u8]) -> Result<i64, Error> {
        let bits = match *field {
            [a] => a.into(),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u64::from(u32::from_le_bytes([a, b, c, d])),
            _ => return self.read_int_of_any_size(field),
        };
        let spare = 64 - 8 * field.len();
        let high = if self.big_endian { bits.swap_bytes() } else { bits << spare };
        Ok(if self.is_signed() { high as i64 >> spare } else { (high >> spare) as i64 })
    }

    fn read_int_of_any_size(&self, field: &[u8]) -> Result<i64, Error> {
        let bits = self.extend(self.read_bits(field));
        let fits = if self.is_signed() { bits as i64 as u128 == bits } else { bits >> 64 == 0 };
        if fits { Ok(bits as i64) } else { Err(Error::IntDoesNotFit(self.size)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pack(format: &str, value: Value) -> Result<Vec<u8>, Error> {
        let mut out = Vec::new();
        for item in Reader::new(format.as_bytes(), Dialect::Lua54) {
            match (item?, value) {
                (item @ Item { kind: Kind::Padding, .. }, _) => item.write_padding(&mut out),
                (item, Value::Int(value)) => item.write_int(&mut out, value)?,
                (item, Value::Float(value)) => item.write_float(&mut out, value),
                (item, Value::String(value)) => item.write_string(&mut out, value)?,
            }
        }
        Ok(out)
    }

    fn unpack<'a>(format: &str, data: &'a [u8]) -> Result<(Option<Value<'a>>, usize), Error> {
        let (mut value, mut offset) = (None, 0);
        for item in Reader::new(format.as_bytes(), Dialect::Lua54) {
            value = item?.read(data, &mut offset)?.or(value);
        }
        Ok((value, offset))
    }

    fn packed_size(format: &[u8]) -> Result<usize, Error> {
        let total = Reader::new(format, Dialect::Lua54)
            .try_fold(0, |total, item| item?.add_size(total, Dialect::Lua54));
        total.map(|total| total as usize)
    }

    #[test]
    fn round_trips() {
        for (format, value, bytes) in [
            (">i3", Value::Int(-2), &b"\xff\xff\xfe"[..]),
            ("!xHXi8", Value::Int(0x102), b"\0\0\x02\x01\0\0\0\0"),
            ("I9", Value::Int(-1), b"\xff\xff\xff\xff\xff\xff\xff\xff\0"),
            (">f", Value::Float(1.5), b"\x3f\xc0\0\0"),
            ("s2", Value::String(b"ab"), b"\x02\0ab"),
            ("z", Value::String(b"ab"), b"ab\0"),
            ("c2", Value::String(b"ab"), b"ab"),
        ] {
            assert_eq!(pack(format, value).as_deref(), Ok(bytes), "{format}");
            assert_eq!(unpack(format, bytes), Ok((Some(value), bytes.len())), "{format}");
        }
    }

    #[test]
    fn sizes() {
        assert_eq!(packed_size(b"bhilTfd"), Ok(35));
        assert_eq!(packed_size(b"!bi16"), Ok(24));
        assert_eq!(packed_size(b"c2147483639c9"), Err(Error::TooLarge));
        assert_eq!(packed_size(b"s"), Err(Error::VariableLength));
        assert_eq!(packed_size(b"!4i3"), Err(Error::AlignmentNotPowerOfTwo));
        assert_eq!(packed_size(b"Xc1"), Err(Error::InvalidAlignOption));
        assert_eq!(packed_size(b"i17").unwrap_err().message(), b"integral size (17) out of limits [1,16]");
    }

    #[test]
    fn values_that_do_not_fit() {
        assert_eq!(pack("b", Value::Int(128)), Err(Error::SignedOverflow));
        assert_eq!(pack("I4", Value::Int(-1)), Err(Error::UnsignedOverflow));
        assert_eq!(pack("s1", Value::String(&[1; 256])), Err(Error::LengthOverflow));
        assert_eq!(unpack("i9", &[1; 9]), Err(Error::IntDoesNotFit(9)));
        assert_eq!(unpack("s", &[0xff; 9]), Err(Error::DataTooShort));
        assert_eq!(unpack("z", b"a"), Err(Error::UnfinishedString));
    }
}
