//! The weak set of short strings.
//!
//! It is split by hash into *shards*, so that growing or sweeping one is a short pause however many strings there are.
//!
//! A shard's *places* come in groups of eight, and a string lies in the first group with room, from the one that its
//! hash names. Each place has a *mark*, a byte of its string's hash. The marks lie apart, so they stay in the
//! processor's cache, and looking for a new string reads nothing else.
//!
//! Young strings are always added after the old ones. So taking all of them out leaves no gap on the way to
//! an old one, and a young collection does that and puts the few survivors back.
//!
//! A shard that waits for its sweep still holds dead strings. Whoever takes a string from it, or adds one, marks that.

use super::sweep::Quota;
use super::{Collection, Gc, Str, Survivors};
use crate::base::bytes::same_bytes;

const GROUP: usize = 8;
const SHARDS: usize = 64;
const MIN_PLACES: usize = 32;
const RECENT: usize = 1024;
/// Set in each mark, and clear for a free place.
const TAKEN: u8 = 0x80;

/// A word with this in each byte.
const fn spread(byte: u8) -> u64 {
    u64::from_le_bytes([byte; GROUP])
}

/// The index of the first byte whose high bit is set.
#[inline(always)]
fn first_of(bytes: u64) -> usize {
    bytes.trailing_zeros() as usize / 8
}

/// From the bits between those of the group and those of the mark.
#[inline(always)]
fn shard_of(hash: u32) -> usize {
    (hash >> 19) as usize % SHARDS
}

#[inline(always)]
fn mark_of(hash: u32) -> u8 {
    (hash >> 25) as u8 | TAKEN
}

pub(super) struct Interner {
    shards: Box<[Shard; SHARDS]>,
    /// So many shards, from the first, wait for their sweep.
    unswept: usize,
    /// The strings that have survived a collection.
    old_count: usize,
    /// By hash, the strings last asked for since the last collection. Programs ask for few again and again.
    recent: Box<[(u32, Option<Gc<Str>>); RECENT]>,
}

impl Default for Interner {
    fn default() -> Interner {
        Interner {
            shards: Box::new(std::array::from_fn(|_| Shard::with_places(MIN_PLACES))),
            unswept: 0,
            old_count: 0,
            recent: Box::new([(0, None); RECENT]),
        }
    }
}

impl Interner {
    /// What the strings that have survived a collection take here. The set is about half full.
    pub(super) fn old_bytes(&self) -> usize {
        self.old_count * 2 * (1 + size_of::<Gc<Str>>())
    }

    #[inline(always)]
    pub(super) fn find_recent(&self, bytes: &[u8], hash: u32) -> Option<Gc<Str>> {
        let (known_hash, string) = self.recent[hash as usize % RECENT];
        let string = string?;
        (known_hash == hash && same_bytes(string.bytes(), bytes)).then_some(string)
    }

    #[inline(always)]
    pub(super) fn note_recent(&mut self, string: Gc<Str>, hash: u32) {
        self.recent[hash as usize % RECENT] = (hash, Some(string));
    }

    #[inline(always)]
    pub(super) fn find(&self, bytes: &[u8], hash: u32) -> Option<Gc<Str>> {
        self.shards[shard_of(hash)].find(bytes, hash)
    }

    /// Adds a string that has just been made.
    #[inline(always)]
    pub(super) fn add(&mut self, string: Gc<Str>, hash: u32) {
        let index = shard_of(hash);
        let shard = &mut self.shards[index];
        // Shards fill alike, so each grows at a load of its own, from three eighths to five.
        if shard.count as u64 * 256 >= shard.strings.len() as u64 * (96 + index as u64) {
            shard.grow();
        }
        shard.add(string);
    }

    /// Whether a string with this hash would be taken for dead if it had no mark.
    #[inline(always)]
    pub(super) fn awaits_sweep(&self, hash: u32) -> bool {
        shard_of(hash) < self.unswept
    }

    pub(super) fn begin_sweep(&mut self) {
        self.recent.fill((0, None));
        self.unswept = SHARDS;
    }

    /// Says whether all shards are swept.
    pub(super) fn sweep(&mut self, survivors: &Survivors, quota: &mut Quota) -> bool {
        while self.unswept > 0 && !quota.is_spent() {
            self.unswept -= 1;
            let shard = &mut self.shards[self.unswept];
            let judged =
                if survivors.collection == Collection::Full { shard.count } else { shard.young.len() };
            if judged == 0 && survivors.collection == Collection::Young {
                continue;
            }
            quota.spend(2 * judged);
            self.old_count -= shard.count - shard.young.len();
            shard.sweep(survivors);
            self.old_count += shard.count;
        }
        self.unswept == 0
    }
}

struct Shard {
    /// A word for each group.
    marks: Vec<u64>,
    /// Stale where the place is free.
    strings: Vec<Option<Gc<Str>>>,
    count: usize,
    /// With their places.
    young: Vec<(Gc<Str>, usize)>,
}

impl Shard {
    fn with_places(places: usize) -> Shard {
        Shard { marks: vec![0; places / GROUP], strings: vec![None; places], count: 0, young: Vec::new() }
    }

    #[inline(always)]
    fn find(&self, bytes: &[u8], hash: u32) -> Option<Gc<Str>> {
        let mask = self.marks.len() - 1;
        let mut group = hash as usize & mask;
        loop {
            let marks = self.marks[group];
            let differences = marks ^ spread(mark_of(hash));
            // Has each byte without a difference, and seldom another taken one.
            let mut candidates = differences.wrapping_sub(spread(1)) & !differences & spread(TAKEN);
            while candidates != 0 {
                let candidate = self.strings[group * GROUP + first_of(candidates)];
                if let Some(string) = candidate
                    && same_bytes(string.bytes(), bytes)
                {
                    return candidate;
                }
                candidates &= candidates - 1;
            }
            if !marks & spread(TAKEN) != 0 {
                return None;
            }
            group = (group + 1) & mask;
        }
    }

    #[inline(always)]
    fn add(&mut self, string: Gc<Str>) {
        let place = self.put(string);
        self.young.push((string, place));
    }

    /// Gives the string's place.
    #[inline(always)]
    fn put(&mut self, string: Gc<Str>) -> usize {
        let hash = string.short_hash_code();
        let mask = self.marks.len() - 1;
        let mut group = hash as usize & mask;
        while !self.marks[group] & spread(TAKEN) == 0 {
            group = (group + 1) & mask;
        }
        let index = first_of(!self.marks[group] & spread(TAKEN));
        self.marks[group] |= u64::from(mark_of(hash)) << (8 * index);
        self.strings[group * GROUP + index] = Some(string);
        self.count += 1;
        group * GROUP + index
    }

    fn take_young(&mut self) -> Vec<(Gc<Str>, usize)> {
        for &(_, place) in &self.young {
            self.marks[place / GROUP] &= !(0xff << (8 * (place % GROUP)));
        }
        self.count -= self.young.len();
        std::mem::take(&mut self.young)
    }

    fn members(&self) -> Vec<Gc<Str>> {
        let mut members = Vec::with_capacity(self.count);
        for (marks, strings) in self.marks.iter().zip(self.strings.chunks(GROUP)) {
            // A group fills from its start.
            let taken = (marks & spread(TAKEN)).count_ones() as usize;
            members.extend(strings[..taken].iter().flatten());
        }
        members
    }

    fn rebuild(&mut self, old: Vec<Gc<Str>>, places: usize) {
        *self = Shard::with_places(places.next_power_of_two().max(MIN_PLACES));
        for string in old {
            self.put(string);
        }
    }

    /// A search stops at a group with a free place, so the strings that may have passed a full one are put again.
    fn retain(&mut self, keep: impl Fn(Gc<Str>) -> bool) {
        let is_full = |marks: u64| !marks & spread(TAKEN) == 0;
        let mut follows_full = self.marks.last().is_some_and(|&marks| is_full(marks));
        let mut displaced = Vec::new();
        self.count = 0;
        for (marks, strings) in self.marks.iter_mut().zip(self.strings.chunks_mut(GROUP)) {
            let (before, mut kept) = (std::mem::take(marks), 0);
            for index in 0..(before & spread(TAKEN)).count_ones() as usize {
                let Some(string) = strings[index].filter(|&string| keep(string)) else { continue };
                if follows_full {
                    displaced.push(string);
                    continue;
                }
                *marks |= u64::from(before.to_le_bytes()[index]) << (8 * kept);
                strings[kept] = Some(string);
                kept += 1;
            }
            self.count += kept;
            follows_full = is_full(before);
        }
        for string in displaced {
            self.put(string);
        }
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self) {
        let mut young = self.take_young();
        self.rebuild(self.members(), 2 * self.strings.len());
        for (string, place) in &mut young {
            *place = self.put(*string);
        }
        self.young = young;
    }

    fn sweep(&mut self, survivors: &Survivors) {
        let mut young = self.take_young();
        let young_count = young.len();
        young.retain(|&(string, _)| survivors.has(string));
        if survivors.collection == Collection::Full {
            self.retain(|string| survivors.has(string));
            // As many new strings are likely to come again.
            let places = 2 * (self.count + young_count);
            if self.strings.len() > 4 * places.max(MIN_PLACES) {
                self.rebuild(self.members(), places);
            }
        }
        for (string, _) in young.drain(..) {
            self.put(string);
        }
        self.young = young;
    }
}
