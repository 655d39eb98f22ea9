//! Call profiles. A site profiles targets, not closures, and may get a private copy of its callee.

use std::cell::Cell;
use std::hash::{Hash, Hasher};

use super::splitting::SplitRequest;
use super::target::Role;
use super::{Program, Target, Vm};
use crate::events::{EventKind, Topic};
use crate::heap::Gc;
use crate::inlining::CallGraph;
use crate::node::{Language, Node};

/// One entry of a node's call profile.
pub(crate) struct DirectCall<L: Language> {
    /// Weak. `None` in the entry that counts the calls for which there was no room.
    pub callee: Option<Gc<Target<L>>>,
    /// The callee or a copy of it, once the site has been considered for splitting.
    settled: Cell<Option<Gc<Target<L>>>>,
    pub calls: Cell<u32>,
    /// Whether a greedy round has inlined the site.
    pub is_inlined: Cell<bool>,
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
    callee: Gc<Target<L>>,
}

impl<L: Language> Site<L> {
    pub(crate) fn call<'a>(self) -> &'a DirectCall<L> {
        let mut calls = self.owner.get().nodes[self.node as usize].calls.iter();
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

impl<L: Language> Vm<L> {
    /// Counts a call that the profile's first entry did not settle, and gives the target to run.
    #[inline(never)]
    pub(super) fn profile_call(
        &mut self,
        owner: Gc<Target<L>>,
        node: &Node<L>,
        callee: Gc<Target<L>>,
    ) -> Gc<Target<L>> {
        let Some(call) = node.calls.iter().find(|call| call.callee.is_none_or(|known| known == callee))
        else {
            return self.add_callee(owner, node, callee);
        };
        if call.callee.is_none() {
            call.calls.set(call.calls.get().saturating_add(1));
            return callee;
        }
        if call.settled.get().is_none() {
            call.settled.set(Some(callee));
            self.consider_splitting(Site { owner, node: owner.index_of(node), callee });
        }
        call.hit(callee).unwrap_or(callee)
    }

    #[cold]
    fn add_callee(&mut self, owner: Gc<Target<L>>, node: &Node<L>, callee: Gc<Target<L>>) -> Gc<Target<L>> {
        let has_room = node.calls.len() < self.options.call_profile_width as usize && !node.has_churned();
        self.replace_node(owner, node, if has_room { "new callee" } else { "too many callees" }, || {
            node.count_fill();
            let callee = has_room.then_some(callee);
            node.calls.push(DirectCall {
                callee,
                settled: None.into(),
                calls: 1.into(),
                is_inlined: false.into(),
            });
        });
        callee.known_call_sites.set(callee.known_call_sites.get().saturating_add(has_room.into()));
        callee
    }

    fn consider_splitting(&mut self, site: Site<L>) {
        let Some(signature) = site.callee.signature().filter(|_| self.options.splitting && self.options.jit)
        else {
            return;
        };
        let program = Program::new();
        let request = SplitRequest {
            can_copy: signature.can_split,
            has_copy: false,
            is_recursive: site.owner.origin() == site.callee,
            size: program.size(site.callee),
            direct_sites: program.sites(site.callee).len() as u32,
        };
        if let Some(number) = self.splits.try_split(&request, &self.options) {
            let copy = self.split(site);
            self.report(Topic::Splitting, copy, |_| EventKind::Split {
                origin: site.callee.id,
                size: request.size,
                number,
                site: program.site_position(site),
            });
        }
    }

    /// Gives a site a private, uninitialized copy of its callee, whatever the splitting options.
    ///
    /// # Panics
    /// If the callee is native.
    pub fn split(&mut self, site: Site<L>) -> Gc<Target<L>> {
        let (origin, before) = (site.callee, site.target());
        assert!(origin.tree.is_some(), "native functions cannot be copied");
        let copy = self.add_target(
            Role::Split(origin),
            origin.nodes.iter().map(Node::fresh_copy).collect(),
            origin.tree.clone(),
        );
        before.known_call_sites.set(before.known_call_sites.get().saturating_sub(1));
        copy.known_call_sites.set(1);
        site.call().settled.set(Some(copy));
        self.heap.touch(site.owner);
        copy
    }
}
