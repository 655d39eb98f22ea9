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

use super::{Collection, Gc, Header, Heap, Kind, Object, OutOfMemory, Survivors, Tag, Value};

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
        let start = (self.address() + Str::BYTES_OFFSET as usize) as *const u8;
        // SAFETY: the string was made with this many bytes there, and they never change.
        unsafe { std::slice::from_raw_parts(start, self.header().count() as usize) }
    }

    /// Whether the string is interned.
    #[inline(always)]
    pub fn is_short(self) -> bool {
        self.bytes().len() <= Str::MAX_SHORT
    }

    /// A hash of the content.
    #[inline(always)]
    pub fn hash_code(self) -> u32 {
        if self.hash.get() == 0 {
            self.hash.set(hash(self.bytes()));
        }
        self.hash.get()
    }

    /// The content as text, for messages.
    pub fn to_text(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

#[inline]
fn hash(bytes: &[u8]) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(bytes);
    (hasher.finish() as u32).max(1)
}

/// A weak set of the short strings, with linear probing.
#[derive(Default)]
pub(super) struct Interner {
    entries: Vec<(u32, Option<Gc<Str>>)>,
    count: usize,
    young: Vec<Gc<Str>>,
}

impl Interner {
    /// What the strings that have survived a collection take here. The set is at most half full.
    pub(super) fn old_bytes(&self) -> usize {
        (self.count - self.young.len()) * 2 * size_of::<(u32, Option<Gc<Str>>)>()
    }

    /// The entry that holds this content, or the free one where it belongs.
    #[inline]
    fn probe(&self, hash: u32, matches: impl Fn(Gc<Str>) -> bool) -> usize {
        let mask = self.entries.len() - 1;
        let mut at = hash as usize & mask;
        while self.entries[at].1.is_some_and(|string| self.entries[at].0 != hash || !matches(string)) {
            at = (at + 1) & mask;
        }
        at
    }

    fn rebuild(&mut self, keep: impl Fn(Gc<Str>) -> bool) {
        let mut kept = std::mem::take(&mut self.entries);
        kept.retain(|entry| entry.1.is_some_and(&keep));
        self.count = kept.len();
        self.entries = vec![(0, None); (self.count * 3).next_power_of_two().max(1024)];
        for entry in kept {
            let at = self.probe(entry.0, |_| false);
            self.entries[at] = entry;
        }
    }

    /// Closes the gap by moving later entries back, so that no tombstones build up.
    fn remove(&mut self, string: Gc<Str>) {
        let mask = self.entries.len() - 1;
        let mut gap = self.probe(string.hash.get(), |other| other == string);
        let mut at = (gap + 1) & mask;
        while self.entries[at].1.is_some() {
            let home = self.entries[at].0 as usize;
            if at.wrapping_sub(home) & mask >= at.wrapping_sub(gap) & mask {
                self.entries[gap] = self.entries[at];
                gap = at;
            }
            at = (at + 1) & mask;
        }
        self.entries[gap] = (0, None);
        self.count -= 1;
    }

    pub(super) fn sweep(&mut self, survivors: &Survivors) {
        let mut young = std::mem::take(&mut self.young);
        if survivors.collection == Collection::Full {
            self.rebuild(|string| survivors.has(string));
        } else {
            young.iter().filter(|&&string| !survivors.has(string)).for_each(|&string| self.remove(string));
        }
        young.clear();
        self.young = young;
    }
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
            buffer[end..end + part.len()].copy_from_slice(part);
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
        if self.strings.count * 2 >= self.strings.entries.len() {
            self.strings.rebuild(|_| true);
        }
        let hash = hash(bytes);
        let at = self.strings.probe(hash, |string| string.bytes() == bytes);
        if let Some(known) = self.strings.entries[at].1 {
            return known;
        }
        let string = self.new_string(&[bytes], bytes.len(), hash).expect("small objects are never refused");
        self.strings.entries[at] = (hash, Some(string));
        self.strings.count += 1;
        self.strings.young.push(string);
        string
    }

    #[inline]
    fn new_string(&mut self, parts: &[&[u8]], length: usize, hash: u32) -> Result<Gc<Str>, OutOfMemory> {
        if length > Str::MAX_LENGTH {
            return Err(OutOfMemory);
        }
        // SAFETY: all of it is written below.
        let object = unsafe { self.allocate_uninitialized(Kind::STRING, size_of::<Str>() + length) }?;
        // SAFETY: the object has room for a `Str` and `length` bytes, which the parts add up to.
        unsafe {
            object.header().set_count(length as u32);
            ((object.address() + size_of::<Header>()) as *mut Str).write(Str { hash: hash.into() });
            let mut end = (object.address() + Str::BYTES_OFFSET as usize) as *mut u8;
            for part in parts {
                end.copy_from_nonoverlapping(part.as_ptr(), part.len());
                end = end.add(part.len());
            }
            Ok(Gc::at(object.address()))
        }
    }
}
