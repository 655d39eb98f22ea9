//! Call profiles. A site profiles targets, not closures, and may get a private copy of its callee.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use crate::heap::Gc;
use crate::vm::{Language, Node, Target};

/// One entry of a node's call profile.
pub(crate) struct DirectCall<L: Language> {
    /// Weak. `None` in the entry that counts the calls for which there was no room.
    pub callee: Option<Gc<Target<L>>>,
    /// The callee or a copy of it, once the site has been considered for splitting.
    pub settled: Cell<Option<Gc<Target<L>>>>,
    pub calls: Cell<u32>,
    /// Whether a greedy round has inlined the site.
    pub is_inlined: Cell<bool>,
    /// In a node's first entry: where a frame goes on that was suspended during the call.
    pub resume_entry: Cell<Option<Gc<Target<L>>>>,
}

impl<L: Language> DirectCall<L> {
    /// Counts a call and gives the target to run, if this is the callee's entry and it is settled.
    #[inline(always)]
    pub fn hit(&self, callee: Gc<Target<L>>) -> Option<Gc<Target<L>>> {
        let target = self.settled.get().filter(|_| self.callee == Some(callee))?;
        self.calls.set(self.calls.get().saturating_add(1));
        Some(target)
    }

    pub fn split(&self) -> Option<Gc<Target<L>>> {
        self.settled.get().filter(|&target| Some(target) != self.callee)
    }
}

impl<L: Language> Node<L> {
    /// The calls that went to none of the callees in the node's profile.
    pub(crate) fn unrecorded_calls(&self) -> u32 {
        self.calls.iter().find(|call| call.callee.is_none()).map_or(0, |call| call.calls.get().max(1))
    }
}

/// A direct call site: one callee of one node. It is valid until the next collection.
pub struct Site<L: Language> {
    pub(crate) owner: Gc<Target<L>>,
    pub(crate) node: u32,
    pub(crate) callee: Gc<Target<L>>,
}

impl<L: Language> Site<L> {
    pub(crate) fn call(&self) -> &DirectCall<L> {
        let mut calls = self.owner.nodes[self.node as usize].calls.iter();
        calls.find(|call| call.callee == Some(self.callee)).expect("the site is valid")
    }

    /// The target of the functions that the site calls.
    pub fn callee(self) -> Gc<Target<L>> {
        self.callee
    }

    /// What the site runs: its private copy of the callee, if it has one.
    pub fn target(self) -> Gc<Target<L>> {
        self.call().settled.get().unwrap_or(self.callee)
    }
}

impl<L: Language> Clone for Site<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: Language> Copy for Site<L> {}

impl<L: Language> PartialEq for Site<L> {
    fn eq(&self, other: &Self) -> bool {
        (self.owner, self.node, self.callee) == (other.owner, other.node, other.callee)
    }
}

impl<L: Language> Eq for Site<L> {}

impl<L: Language> Hash for Site<L> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.owner, self.node, self.callee).hash(state);
    }
}

impl<L: Language> Gc<Target<L>> {
    /// The direct call sites of the node with this index.
    pub fn sites_at(self, node: u32) -> Vec<Site<L>> {
        let callees = self.nodes[node as usize].calls.iter().filter_map(|call| call.callee);
        callees.map(|callee| Site { owner: self, node, callee }).collect()
    }
}
