//! Making call targets.

use std::cell::OnceCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::node::{Build, Nodes};
use super::{Language, Native, Node, Profile, Role, Signature, Target, Tree, TreeSpec, Vm};
use crate::abi::EntryPoints;
use crate::backend;
use crate::heap::{Gc, Heap, Tracer};

/// What an engine needs to make targets.
pub(crate) struct Targets<L: Language> {
    pub entry_points: EntryPoints,
    /// By the address of the Rust function.
    natives: FxHashMap<usize, Gc<Target<L>>>,
    /// The id of the latest target of a guest function.
    latest_id: u32,
}

impl<L: Language> Targets<L> {
    pub fn new(entry_points: EntryPoints) -> Self {
        Targets { entry_points, natives: FxHashMap::default(), latest_id: 0 }
    }

    /// The one target of a native function, which keeps the first name that it is given.
    pub fn native(&mut self, heap: &mut Heap, name: &'static str, native: Native<L>) -> Gc<Target<L>> {
        let make = || heap.allocate(Target::native(name, native, &self.entry_points));
        *self.natives.entry(native as usize).or_insert_with(make)
    }

    pub fn trace(&self, tracer: &mut Tracer) {
        self.natives.values().for_each(|&target| tracer.object(target));
    }
}

impl<L: Language> Vm<L> {
    /// The target of a guest function.
    pub fn new_target(&mut self, signature: Signature, nodes: TreeSpec<L>, body: L::Body) -> Gc<Target<L>> {
        let (nodes, outline) = nodes.finish();
        let tree = Tree::new(signature, outline.into(), body);
        self.add_target(Role::Function, nodes, Some(Rc::new(tree)))
    }

    /// As [`Vm::new_target`], for a function whose `count` nodes are built when they are first needed.
    #[cfg_attr(not(feature = "lua"), allow(dead_code))]
    pub(crate) fn new_deferred_target(
        &mut self,
        signature: Signature,
        count: usize,
        build: Build<L>,
        body: L::Body,
    ) -> Gc<Target<L>> {
        let tree = Rc::new(Tree::new(signature, OnceCell::new(), body));
        let nodes = Nodes::deferred(count, tree.clone(), build);
        self.allocate_target(Role::Function, nodes, Some(tree))
    }

    pub(crate) fn add_target(
        &mut self,
        role: Role<L>,
        nodes: Box<[Node<L>]>,
        tree: Option<Rc<Tree<L>>>,
    ) -> Gc<Target<L>> {
        self.allocate_target(role, nodes.into(), tree)
    }

    fn allocate_target(
        &mut self,
        role: Role<L>,
        nodes: Nodes<L>,
        tree: Option<Rc<Tree<L>>>,
    ) -> Gc<Target<L>> {
        self.targets.latest_id += 1;
        let profile = self.new_profile(matches!(role, Role::Loop(..) | Role::Resume(..)));
        let target = self.heap.allocate(Target::new(
            role,
            nodes,
            tree,
            profile,
            self.targets.latest_id,
            &self.targets.entry_points,
        ));
        self.note_new_target(target);
        target
    }

    fn new_profile(&mut self, is_loop: bool) -> Profile {
        match is_loop {
            _ if !self.options.jit || !backend::EXISTS => Profile::default(),
            true => Profile::for_loop(&self.options, || self.host.now()),
            false => Profile::new(&self.options, || self.host.now()),
        }
    }
}
