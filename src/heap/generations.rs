//! Lists of the objects that need more than their memory back when they die.

use std::collections::VecDeque;

use super::Collection;

/// Entries in the order of their making, of which a young collection judges only the latest.
pub(super) struct Generations<T> {
    old: Vec<T>,
    /// Those that the collection under way has yet to judge.
    judged: VecDeque<T>,
    young: Vec<T>,
}

impl<T> Generations<T> {
    pub fn new() -> Self {
        Generations { old: Vec::new(), judged: VecDeque::new(), young: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, entry: T) {
        self.young.push(entry);
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.old.iter().chain(&self.judged).chain(&self.young)
    }

    /// Takes all entries out.
    pub fn drain(&mut self) -> impl DoubleEndedIterator<Item = T> {
        self.old.drain(..).chain(self.judged.drain(..)).chain(self.young.drain(..))
    }

    /// Sets aside the entries that this collection judges. Later ones wait for the next.
    pub fn begin_sweep(&mut self, collection: Collection) {
        if collection == Collection::Full {
            let room = Vec::with_capacity(self.old.len());
            self.judged = std::mem::replace(&mut self.old, room).into();
        }
        self.judged.extend(self.young.drain(..));
    }

    /// The next entry that was set aside. It is out of the list unless it is [kept](Generations::keep).
    pub fn next_judged(&mut self) -> Option<T> {
        self.judged.pop_front()
    }

    pub fn keep(&mut self, entry: T) {
        self.old.push(entry);
    }
}
