//! A table whose entries each hold in the blocks that one block dominates.

use crate::ir::{BlockId, Cfg, Val};

struct Entry {
    home: BlockId,
    key: Val,
    value: Val,
    /// The one before it in its bucket.
    previous: u32,
}

/// The user chooses the bucket for each key. Entries are numbered from 1, so that 0 means none.
pub struct Scoped {
    latest: Vec<u32>,
    entries: Vec<Entry>,
}

impl Scoped {
    pub fn new(buckets: usize) -> Scoped {
        Scoped { latest: vec![0; buckets], entries: Vec::with_capacity(buckets / 4) }
    }

    pub fn insert(&mut self, bucket: usize, home: BlockId, key: Val, value: Val) {
        if self.latest.len() <= bucket {
            self.latest.resize(bucket + 1, 0);
        }
        self.entries.push(Entry { home, key, value, previous: self.latest[bucket] });
        self.latest[bucket] = self.entries.len() as u32;
    }

    /// The latest value that holds in the block, among those whose keys match.
    #[inline]
    pub fn find(
        &self,
        bucket: usize,
        cfg: &Cfg,
        block: BlockId,
        matches: impl Fn(Val) -> bool,
    ) -> Option<Val> {
        let mut number = *self.latest.get(bucket)?;
        while number != 0 {
            let entry = &self.entries[number as usize - 1];
            if cfg.dominates(entry.home, block) && matches(entry.key) {
                return Some(entry.value);
            }
            number = entry.previous;
        }
        None
    }
}
