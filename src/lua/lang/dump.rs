//! The format of `string.dump`, which docs/lua.md describes.
//!
//! A dump holds its function's source text, and loading compiles that. So stored dumps outlive any
//! change to the instructions, and no dump can make nodes that the front end would not.

use smallvec::SmallVec;

use super::load::Body;
use crate::lua::dialect::Dialect;
use crate::lua::syntax;
use crate::lua::syntax::{Excerpt, Folded, Form};

/// The parts of Lua's own header on a little-endian machine, each with Lua's complaint about a wrong one.
type Header = [(&'static [u8], &'static str)];

/// Where a header has its version, which tells the dump's dialect.
const VERSION_AT: usize = 4;

fn header_of(dialect: Dialect) -> &'static Header {
    match dialect {
        Dialect::Lua54 => HEADER_5_4,
        Dialect::Lua55 => HEADER_5_5,
    }
}

const HEADER_5_4: &Header = &[
    (b"\x1bLua", "not a binary chunk"),
    (&[0x54], "version mismatch"),
    (&[0], "format mismatch"),
    (b"\x19\x93\r\n\x1a\n", CORRUPT),
    (&[4], "Instruction size mismatch"),
    (&[8], "lua_Integer size mismatch"),
    (&[8], "lua_Number size mismatch"),
    (&0x5678_i64.to_le_bytes(), "integer format mismatch"),
    (&370.5_f64.to_le_bytes(), "float format mismatch"),
];
const HEADER_5_5: &Header = &[
    (b"\x1bLua", "not a binary chunk"),
    (&[0x55], "version mismatch"),
    (&[0], "format mismatch"),
    (b"\x19\x93\r\n\x1a\n", CORRUPT),
    (&[4], "int size mismatch"),
    (&(-0x5678_i32).to_le_bytes(), "int format mismatch"),
    (&[4], "instruction size mismatch"),
    (&0x1234_5678_i32.to_le_bytes(), "instruction format mismatch"),
    (&[8], "Lua integer size mismatch"),
    (&(-0x5678_i64).to_le_bytes(), "Lua integer format mismatch"),
    (&[8], "Lua number size mismatch"),
    (&(-370.5_f64).to_le_bytes(), "Lua number format mismatch"),
    // Lua 5.5 writes its sizes otherwise, and takes this to overflow.
    (&[0xff; 8], FOREIGN),
];
/// Lua 5.4 reads this as a size that overflows, so it refuses our dumps too.
const MARK: &[u8] = b"Trufa dump";
const VERSION: u8 = 1;
/// Each table takes a kilobyte, which the Wasm engine cannot spare.
const CHECKSUM_TABLES: usize = if cfg!(target_arch = "wasm32") { 1 } else { 16 };
type Checksum = crc::Crc<u32, crc::Table<CHECKSUM_TABLES>>;
static CHECKSUM: Checksum = Checksum::new(&crc::CRC_32_ISO_HDLC);

const FORMS: [Form; 3] = [Form::Main, Form::Function, Form::Method];
/// Room for a header, or for the names beside a function's text.
const USUAL_OVERHEAD: usize = 128;
const STRIPPED_NAME: &[u8] = b"=?";

const TRUNCATED: &str = "truncated chunk";
const CORRUPT: &str = "corrupted chunk";
const FOREIGN: &str = "not written by Trufa; bytecode from luac cannot be run, so load its source";
const LATER: &str = "written by a later version of Trufa";

/// What a dump holds.
pub struct Dump<'a> {
    pub chunk_name: &'a [u8],
    pub excerpt: Excerpt<'a>,
}

/// About the size of a function's dump. Many constants may name one long string, and each holds a copy.
pub fn size_of(body: &Body, strip: bool) -> usize {
    let origin = &body.prototype.origin;
    let own = origin.span.len() + if strip { 0 } else { body.chunk.name.bytes().len() };
    origin.constants.iter().fold(own, |size, (_, value)| match value {
        Folded::String(bytes) => size.saturating_add(bytes.len()),
        _ => size,
    })
}

pub fn write(body: &Body, strip: bool) -> Vec<u8> {
    let (prototype, origin) = (&body.prototype, &body.prototype.origin);
    let text = &body.chunk.source.bytes()[origin.span.start as usize..origin.span.end as usize];
    let bare = strip.then(|| syntax::without_comments(text).expect("the text has been compiled"));

    let form = FORMS.iter().position(|&form| form == origin.form).expect("every form is listed");
    let mut out = Writer(Vec::with_capacity(USUAL_OVERHEAD + text.len()));
    out.0.extend([u8::from(strip || prototype.is_stripped), form as u8]);
    out.number(prototype.first_line);
    out.number(origin.line);
    out.string(if strip { STRIPPED_NAME } else { body.chunk.name.bytes() });
    out.0.push(prototype.upvalues.len() as u8);
    prototype.upvalues.iter().for_each(|upvalue| out.string(upvalue.name.as_bytes()));
    out.number(origin.constants.len() as u32);
    for (name, value) in &origin.constants {
        out.string(name.as_bytes());
        out.folded(value);
    }
    out.string(bare.as_deref().unwrap_or(text));

    let mut dump = Writer(Vec::with_capacity(USUAL_OVERHEAD + out.0.len()));
    header_of(prototype.dialect).iter().for_each(|(bytes, _)| dump.0.extend_from_slice(bytes));
    dump.0.extend_from_slice(MARK);
    dump.0.push(VERSION);
    dump.number(CHECKSUM.checksum(&out.0));
    dump.string(&out.0);
    dump.0
}

/// The error is the reason for `bad binary format (…)`. As in Lua, bytes after the dump are ignored.
pub fn read(bytes: &[u8]) -> Result<Dump<'_>, &'static str> {
    let mut reader = Reader(bytes);
    let is_named = |&dialect: &Dialect| bytes.get(VERSION_AT..=VERSION_AT) == Some(header_of(dialect)[1].0);
    let dialect = Dialect::ALL.into_iter().find(is_named).unwrap_or_default();
    for &(expected, complaint) in header_of(dialect).iter().chain(&[(MARK, FOREIGN)]) {
        if reader.take(expected.len()).ok_or(TRUNCATED)? != expected {
            return Err(complaint);
        }
    }
    match reader.byte().ok_or(TRUNCATED)? {
        0 => return Err(CORRUPT),
        VERSION => {}
        _ => return Err(LATER),
    }
    let (checksum, contents) = reader.number().zip(reader.string()).ok_or(TRUNCATED)?;
    if CHECKSUM.checksum(contents) != checksum {
        return Err(CORRUPT);
    }
    Reader(contents).contents(dialect).ok_or(CORRUPT)
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u32) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    fn string(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u32);
        self.0.extend_from_slice(bytes);
    }

    fn folded(&mut self, value: &Folded) {
        let (tag, bytes): (u8, &[u8]) = match value {
            Folded::Nil => (0, &[]),
            Folded::Bool(false) => (1, &[]),
            Folded::Bool(true) => (2, &[]),
            Folded::Int(int) => (3, &int.to_le_bytes()),
            Folded::Float(float) => (4, &float.to_le_bytes()),
            Folded::String(bytes) => (5, bytes),
        };
        self.0.push(tag);
        self.string(bytes);
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.take(4)?.try_into().ok()?))
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.take(length as usize)
    }

    fn name(&mut self) -> Option<Box<str>> {
        Some(str::from_utf8(self.string()?).ok()?.into())
    }

    fn folded(&mut self) -> Option<Folded> {
        Some(match (self.byte()?, self.string()?) {
            (0, []) => Folded::Nil,
            (1, []) => Folded::Bool(false),
            (2, []) => Folded::Bool(true),
            (3, bytes) => Folded::Int(i64::from_le_bytes(bytes.try_into().ok()?)),
            (4, bytes) => Folded::Float(f64::from_le_bytes(bytes.try_into().ok()?)),
            (5, bytes) => Folded::String(bytes.into()),
            _ => return None,
        })
    }

    fn contents(mut self, dialect: Dialect) -> Option<Dump<'a>> {
        let is_stripped = self.byte()? != 0;
        let form = *FORMS.get(usize::from(self.byte()?))?;
        let first_line = self.number()?;
        let line = self.number()?;
        let chunk_name = self.string()?;
        let mut upvalues = SmallVec::new();
        let mut constants = Vec::new();
        for _ in 0..self.byte()? {
            upvalues.push(String::from(self.name()?).into());
        }
        for _ in 0..self.number()? {
            constants.push((self.name()?, self.folded()?));
        }
        let text = self.string()?;
        // The front end takes line 0 for none, and counts on from here in 32 bits.
        let has_sound_lines = (first_line == 0) == (form == Form::Main)
            && (first_line.max(1)..=syntax::MAX_SOURCE_BYTES as u32).contains(&line);
        let excerpt = Excerpt {
            dialect,
            form,
            text,
            line,
            first_line,
            upvalues,
            constants,
            is_stripped,
            burns_fuel: false,
        };
        (has_sound_lines && self.0.is_empty()).then_some(Dump { chunk_name, excerpt })
    }
}
