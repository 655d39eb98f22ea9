//! The compiled patterns that a matcher keeps.

use super::program::Program;

/// Enough for the patterns of a hand-written lexer or of a markup language.
const SLOTS: usize = 256;
/// A pattern may be in any of this many slots, so that a few with like hashes do not evict one another.
const WAYS: usize = 4;
/// Longer patterns share one slot of their own, which bounds the memory that the cache keeps.
const MAX_LENGTH: usize = 128;

#[derive(Debug)]
pub struct Cache {
    hashes: [u32; SLOTS],
    programs: Vec<Program>,
    /// Turns through the ways.
    evictions: usize,
}

impl Default for Cache {
    fn default() -> Cache {
        let programs = std::iter::repeat_with(Program::default).take(SLOTS + 1).collect();
        Cache { hashes: [0; SLOTS], programs, evictions: 0 }
    }
}

impl Cache {
    #[inline(always)]
    pub fn program(&self, slot: usize) -> &Program {
        &self.programs[slot]
    }

    /// The slot that has the pattern's program. Compiling that takes steps out of `budget`.
    #[inline(always)]
    pub fn slot_for(&mut self, pattern: &[u8], hash: u32, budget: &mut usize) -> usize {
        let home = hash as usize % SLOTS;
        if self.programs[home].is_for(pattern) { home } else { self.other_slot_for(pattern, hash, budget) }
    }

    #[inline(never)]
    fn other_slot_for(&mut self, pattern: &[u8], hash: u32, budget: &mut usize) -> usize {
        let slot = if pattern.len() > MAX_LENGTH { SLOTS } else { self.claim(hash) };
        if !self.programs[slot].is_for(pattern) {
            self.programs[slot].compile(pattern);
            *budget = budget.saturating_sub(pattern.len());
        }
        slot
    }

    /// The slot that has this hash, or else a free one, or else any.
    fn claim(&mut self, hash: u32) -> usize {
        let slot_at = |way: usize| (hash as usize ^ way) % SLOTS;
        // No slot is ever freed, so a free one comes after all that are taken.
        let found = (0..WAYS).map(slot_at).find(|&slot| self.hashes[slot] == hash || self.hashes[slot] == 0);
        let slot = found.unwrap_or_else(|| {
            self.evictions = (self.evictions + 1) % WAYS;
            slot_at(self.evictions)
        });
        self.hashes[slot] = hash;
        slot
    }
}
