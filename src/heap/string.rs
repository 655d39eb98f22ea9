//! Immutable byte strings. Short ones are interned, so comparing them is comparing addresses.
//!
//! # Soundness
//!
//! Only `new_string` makes one, as its field is private. It copies in as many bytes as it writes into the
//! header's count, and neither changes afterwards. The set of short strings holds them weakly, and each
//! collection removes the dead ones before their memory can be used again.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::hash::Hasher;

use super::{Gc, Header, Heap, Kind, Object, OutOfMemory, Tag, Value};
use crate::base::bytes::{FEW, copy_bytes, ends_of};

/// Where C code may read a string, a zero follows its bytes.
const TERMINATOR_BYTES: usize = if cfg!(unix) { 1 } else { 0 };

/// A string. Its length is its header's count, and its bytes follow it.
#[repr(C)]
pub struct Str {
    /// Zero in a long string until it is needed.
    hash: Cell<u32>,
}

impl Str {
    /// The longest string that is interned.
    pub const MAX_SHORT: usize = 40;
    /// The longest string.
    pub const MAX_LENGTH: usize = i32::MAX as usize;
    /// Where the bytes begin.
    pub const BYTES_OFFSET: i32 = Header::SIZE + size_of::<Str>() as i32;
}

impl Object for Str {
    const KIND: Kind = Kind::STRING;
    const TAG: Tag = Tag::STRING;

    #[inline(always)]
    fn tag(this: Gc<Str>) -> Tag {
        if this.is_short() { Tag::STRING } else { Tag::LONG_STRING }
    }

    #[inline(always)]
    fn is_in(value: Value) -> bool {
        value.tag().0 & !1 == Tag::STRING.0
    }
}

impl Gc<Str> {
    /// The content, for as long as the caller likes: that must end before the string can die.
    #[inline(always)]
    pub fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the string was made with this many bytes there, and they never change.
        unsafe {
            std::slice::from_raw_parts(self.erase().part(Str::BYTES_OFFSET), self.header().count() as usize)
        }
    }

    /// Whether the string is interned.
    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.bytes().len() <= Str::MAX_SHORT
    }

    /// A hash of the content.
    #[inline(always)]
    pub fn hash_code(self) -> u32 {
        match self.hash.get() {
            0 => self.hash_first(),
            known => known,
        }
    }

    #[cold]
    #[inline(never)]
    fn hash_first(self) -> u32 {
        self.hash.set(hash(self.bytes()));
        self.hash.get()
    }

    /// As `hash_code`, for a string that is known to be short.
    #[inline(always)]
    pub(crate) fn short_hash_code(self) -> u32 {
        debug_assert!(self.is_short());
        self.hash.get()
    }

    /// The content as text, for messages.
    pub fn to_text(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

#[inline(always)]
fn hash(bytes: &[u8]) -> u32 {
    /// Any odd numbers with evenly mixed bits will do.
    const FACTORS: [u64; 3] = [0x9e37_79b9_7f4a_7c15, 0xc2b2_ae3d_27d4_eb4f, 0xd6e8_feb8_6659_fd93];
    if bytes.len() > FEW {
        return hash_many(bytes);
    }
    let (first, last) = ends_of(bytes);
    // The ends may be equal. Half a turn would let their changes cancel in the fold.
    let sum = first.wrapping_mul(FACTORS[0]) ^ last.wrapping_mul(FACTORS[1]).rotate_left(23);
    // A product's high bits depend on all lower ones, but not the other way round.
    let folded = sum ^ sum >> 32 ^ bytes.len() as u64;
    ((folded.wrapping_mul(FACTORS[2]) >> 32) as u32).max(1)
}

#[inline(never)]
fn hash_many(bytes: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    (hasher.finish() as u32).max(1)
}

impl Heap {
    /// A string with this content.
    #[inline]
    pub fn string(&mut self, bytes: &[u8]) -> Result<Gc<Str>, OutOfMemory> {
        if bytes.len() <= Str::MAX_SHORT {
            Ok(self.intern(bytes))
        } else {
            self.new_string(&[bytes], bytes.len(), 0)
        }
    }

    /// A string of these parts, end to end.
    pub fn join(&mut self, parts: &[&[u8]]) -> Result<Gc<Str>, OutOfMemory> {
        let length = parts.iter().fold(0, |sum: usize, part| sum.saturating_add(part.len()));
        if length > Str::MAX_SHORT {
            return self.new_string(parts, length, 0);
        }
        let (mut buffer, mut end) = ([0; Str::MAX_SHORT], 0);
        for part in parts {
            copy_bytes(&mut buffer[end..], part);
            end += part.len();
        }
        Ok(self.intern(&buffer[..end]))
    }

    /// The one string with this content.
    ///
    /// # Panics
    /// If it is longer than [`Str::MAX_SHORT`].
    pub fn intern(&mut self, bytes: &[u8]) -> Gc<Str> {
        assert!(bytes.len() <= Str::MAX_SHORT);
        let hash = hash(bytes);
        self.strings.find_recent(bytes, hash).unwrap_or_else(|| self.intern_other(bytes, hash))
    }

    #[inline(never)]
    fn intern_other(&mut self, bytes: &[u8], hash: u32) -> Gc<Str> {
        let string = self.strings.find(bytes, hash).unwrap_or_else(|| {
            let string =
                self.new_string(&[bytes], bytes.len(), hash).expect("small objects are never refused");
            self.strings.add(string, hash);
            string
        });
        if self.strings.awaits_sweep(hash) {
            self.tracer.mark(string.into());
        }
        self.strings.note_recent(string, hash);
        string
    }

    #[inline]
    fn new_string(&mut self, parts: &[&[u8]], length: usize, hash: u32) -> Result<Gc<Str>, OutOfMemory> {
        if length > Str::MAX_LENGTH {
            return Err(OutOfMemory);
        }
        let bytes = size_of::<Str>() + length + TERMINATOR_BYTES;
        // SAFETY: all of it is written below.
        let object = unsafe { self.allocate_uninitialized(Kind::STRING, bytes) }?;
        // SAFETY: the object has room for a `Str`, the `length` bytes that the parts add up to, and the terminator.
        unsafe {
            object.header().set_count(length as u32);
            object.part::<Str>(Header::SIZE).write(Str { hash: hash.into() });
            let mut end = object.part::<u8>(Str::BYTES_OFFSET);
            for part in parts {
                end.copy_from_nonoverlapping(part.as_ptr(), part.len());
                end = end.add(part.len());
            }
            end.write_bytes(0, TERMINATOR_BYTES);
            Ok(Gc::at(object.address()))
        }
    }
}
