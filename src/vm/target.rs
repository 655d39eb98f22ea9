//! Call targets: a function's nodes, its profile and its compiled code.

use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::rc::Rc;

use super::node::{Nodes, Note};
use super::{
    Cache, CodeId, Function, Language, LoopRange, Native, Node, Profile, Signature, Slot, Tree, cost_of,
};
use crate::abi::EntryPoints;
use crate::heap::{Assumption, Gc, Header, Kind, Object, Survivors, Trace, Tracer};
use crate::inlining::Size;

/// Where a target stands in its life cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Interpreted,
    /// Waiting for the compiler, or being compiled.
    Queued(CodeId),
    Compiled(CodeId),
    Disabled,
    Native,
}

/// The functions that have been made from a target.
pub(crate) enum Closures<L: Language> {
    None,
    /// The function is held weakly. The assumption is that it stays the only one.
    One(Gc<Function<L>>, Gc<Assumption>),
    Many,
}

impl<L: Language> Clone for Closures<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: Language> Copy for Closures<L> {}

/// Why a target exists.
pub(crate) enum Role<L: Language> {
    Function,
    /// One call site's private copy of this function.
    Split(Gc<Target<L>>),
    /// An entry to the loop with this index, which runs that target's nodes.
    Loop(Gc<Target<L>>, usize),
    /// An entry to the rest of that target, for a frame that has been suspended.
    Resume(Gc<Target<L>>, ResumePoint),
    Native(&'static str),
}

/// Where a resume entry takes a frame over.
#[derive(Clone, Copy)]
pub(crate) struct ResumePoint {
    /// The index of the node after the call.
    pub node: u32,
    /// If the call leaves its results open: the slot after the last of them.
    pub open_end: Option<u16>,
}

/// What a target's latest installed code held.
#[derive(Clone, Copy, Default)]
pub(crate) struct Latest {
    pub nodes: u32,
    pub inlined_calls: u32,
    pub dispatched_calls: u32,
    pub code_size: u32,
}

/// What a call runs. In Lua there is one per prototype, shared by its closures.
#[repr(C)]
pub struct Target<L: Language> {
    /// An `extern "C" fn(vm, frame, argc) -> status`: compiled code, or a way into the engine.
    pub(crate) entry: Cell<usize>,
    pub(crate) nodes: Nodes<L>,
    pub(crate) parameters: u32,
    /// With the scratch slots.
    pub(crate) slots: u32,
    pub(crate) is_vararg: bool,
    /// Whether the interpreter's loop may push its frame and go on, without asking further.
    pub(crate) is_plain: Cell<bool>,
    /// Whether it is a native function that has made a [`Switch`](super::Switch), and whether that was a yield.
    pub(crate) switches: Cell<bool>,
    pub(crate) suspends: Cell<bool>,
    pub(crate) state: Cell<State>,
    pub(crate) profile: Profile,
    pub(crate) native: Option<Native<L>>,
    pub(crate) tree: Option<Rc<Tree<L>>>,
    pub(crate) role: Role<L>,
    pub(crate) closures: Cell<Closures<L>>,
    /// By loop index, made once the loop has run for a while.
    pub(crate) loop_entries: RefCell<Vec<Option<Gc<Target<L>>>>>,
    pub(crate) known_call_sites: Cell<u32>,
    /// Its size, unless a node has changed since that was counted.
    pub(crate) size: Cell<Option<Size>>,
    pub(crate) latest: Cell<Latest>,
    /// Calls of every tier, if they are being counted.
    pub(crate) calls: Cell<u64>,
    pub(crate) id: u32,
    /// What `entry` holds while there is no code.
    engine_entry: usize,
    /// What the heap counts for its nodes' caches and call profiles.
    counted_bytes: Cell<usize>,
}

impl<L: Language> Target<L> {
    pub(crate) const ENTRY_OFFSET: i32 = Header::SIZE + offset_of!(Self, entry) as i32;
    pub(crate) const NATIVE_OFFSET: i32 = Header::SIZE + offset_of!(Self, native) as i32;
    pub(crate) const CALLS_OFFSET: i32 = Header::SIZE + offset_of!(Self, calls) as i32;

    pub(super) fn new(
        role: Role<L>,
        nodes: Nodes<L>,
        tree: Option<Rc<Tree<L>>>,
        profile: Profile,
        id: u32,
        entry_points: &EntryPoints,
    ) -> Self {
        let engine_entry = match role {
            Role::Native(_) => entry_points.native,
            Role::Split(_) => entry_points.split,
            Role::Function | Role::Loop(..) | Role::Resume(..) => entry_points.interpreted,
        };
        let signature = tree.as_ref().map(|tree| &tree.signature);
        let target = Target {
            entry: 0.into(),
            nodes,
            parameters: signature.map_or(0, |signature| signature.parameters as u32),
            slots: signature.map_or(0, |signature| (signature.slots + Slot::SCRATCH) as u32),
            is_vararg: signature.is_some_and(|signature| signature.is_vararg),
            is_plain: false.into(),
            switches: false.into(),
            suspends: false.into(),
            state: State::Interpreted.into(),
            profile,
            native: None,
            tree,
            role,
            closures: Closures::None.into(),
            loop_entries: RefCell::default(),
            known_call_sites: 0.into(),
            size: None.into(),
            latest: Cell::default(),
            calls: 0.into(),
            id,
            engine_entry,
            counted_bytes: 0.into(),
        };
        target.set_state(State::Interpreted, None);
        target
    }

    pub(crate) fn native(name: &'static str, native: Native<L>, entry_points: &EntryPoints) -> Self {
        let nodes = Box::<[_]>::default().into();
        let target = Target::new(Role::Native(name), nodes, None, Profile::default(), 0, entry_points);
        target.set_state(State::Native, Some(entry_points.native));
        Target { native: Some(native), ..target }
    }

    pub(crate) fn set_state(&self, state: State, entry: Option<usize>) {
        self.entry.set(entry.unwrap_or(self.engine_entry));
        self.state.set(state);
        self.is_plain.set(entry.is_none() && self.has_plain_entry());
    }

    /// Whether a call moves no arguments and spends a single unit.
    pub(crate) fn has_plain_entry(&self) -> bool {
        !self.is_vararg && cost_of(self.nodes.len()) == 1
    }

    /// Whether it, or a split copy of it, may have run.
    #[cfg_attr(not(feature = "lua"), allow(dead_code))]
    pub(crate) fn has_been_called(&self) -> bool {
        self.calls.get() > 0 || self.known_call_sites.get() > 0
    }

    /// The function's name in logs.
    pub fn name(&self) -> &str {
        match self.role {
            Role::Native(name) => name,
            _ => &self.signature().expect("only native functions have no tree").name,
        }
    }

    /// `None` for a native function.
    pub fn signature(&self) -> Option<&Signature> {
        self.tree.as_ref().map(|tree| &tree.signature)
    }

    /// What the language keeps with the tree. `None` for a native function.
    #[inline]
    pub fn body(&self) -> Option<&L::Body> {
        self.tree.as_ref().map(|tree| &tree.body)
    }

    /// The Rust function behind a native one.
    #[inline]
    pub fn native_function(&self) -> Option<Native<L>> {
        self.native
    }

    /// The nodes, in evaluation order.
    pub fn nodes(&self) -> &[Node<L>] {
        &self.nodes
    }

    /// The index of one of this target's nodes.
    #[inline]
    pub fn index_of(&self, node: *const Node<L>) -> u32 {
        ((node as usize - self.nodes.as_ptr() as usize) / size_of::<Node<L>>()) as u32
    }

    /// Whether this is surely the first time that the node runs.
    pub(crate) fn is_first_run_of(&self, node: &Node<L>) -> bool {
        self.calls.get() == 1 && !self.tree().is_in_loop(self.index_of(node))
    }

    /// The source line of the node with this index.
    pub fn line_of(&self, index: u32) -> u32 {
        self.tree().notes()[index as usize].line
    }

    /// Whether more than one function has been made from it, so that nodes may make more inline.
    #[inline(always)]
    pub fn has_many_closures(&self) -> bool {
        matches!(self.closures.get(), Closures::Many)
    }

    pub(crate) fn tree(&self) -> &Tree<L> {
        // The tree's notes and loops come with the nodes.
        self.nodes.force();
        self.tree.as_ref().expect("native functions have no tree")
    }

    pub(crate) fn is_split(&self) -> bool {
        matches!(self.role, Role::Split(_))
    }

    /// For a loop entry, the nodes of its loop.
    pub(crate) fn loop_range(&self) -> Option<LoopRange> {
        if let Role::Loop(_, index) = self.role { Some(self.tree().loops()[index]) } else { None }
    }

    /// For a loop entry or a resume entry, the node at which it takes a frame over.
    pub(crate) fn entry_node(&self) -> Option<u32> {
        match self.role {
            Role::Resume(_, point) => Some(point.node),
            _ => self.loop_range().map(|range| range.header),
        }
    }

    /// See [`ResumePoint::open_end`].
    #[inline(always)]
    pub(crate) fn open_end(&self) -> Option<usize> {
        if let Role::Resume(_, point) = self.role { point.open_end.map(usize::from) } else { None }
    }

    /// The only function made from it so far, and the assumption that it stays so.
    pub(crate) fn sole_closure(&self) -> Option<(Gc<Function<L>>, Gc<Assumption>)> {
        if let Closures::One(function, assumption) = self.closures.get() {
            Some((function, assumption))
        } else {
            None
        }
    }

    pub(crate) fn disable(&self) {
        self.set_state(State::Disabled, None);
        self.profile.disable();
    }
}

impl<L: Language> Gc<Target<L>> {
    /// The target whose nodes this one runs: itself, unless it is a loop entry or a resume entry.
    pub(crate) fn owner(self) -> Self {
        if let Role::Loop(owner, _) | Role::Resume(owner, _) = self.role { owner } else { self }
    }

    /// The target that the function's closures point to.
    pub(crate) fn origin(self) -> Self {
        if let Role::Split(origin) = self.owner().role { origin } else { self.owner() }
    }
}

impl<L: Language> Object for Target<L> {
    const KIND: Kind = Kind::TARGET;

    fn trace(this: Gc<Self>, tracer: &mut Tracer) {
        match (&this.role, &this.tree) {
            (Role::Split(other) | Role::Loop(other, _) | Role::Resume(other, _), _) => tracer.object(*other),
            (_, Some(tree)) => {
                tree.body.trace(tracer);
                let kept = tree.outline.get().into_iter().flat_map(|outline| &outline.kept);
                kept.for_each(|&object| tracer.object(object));
            }
            _ => {}
        }
        let mut learned_bytes = 0;
        for node in this.nodes.existing() {
            node.caches.iter().for_each(|cache| cache.trace(tracer));
            for call in node.calls.iter() {
                tracer.optional(call.split());
                tracer.optional(call.resume_entry.get());
            }
            learned_bytes += node.caches.bytes() + node.calls.bytes();
        }
        tracer.count_learned(&this.counted_bytes, learned_bytes);
        this.loop_entries.borrow().iter().for_each(|&entry| tracer.optional(entry));
        if let Closures::One(_, assumption) = this.closures.get() {
            tracer.object(assumption);
        }
        tracer.revisit(this);
    }

    fn clear_weak(this: Gc<Self>, survivors: &Survivors) {
        if !survivors.is_final() {
            return;
        }
        for node in this.nodes.existing() {
            node.caches.retain(&mut |cache| cache.survives(survivors));
            node.calls.retain(&mut |call| call.callee.is_none_or(|callee| survivors.has(callee)));
        }
        if matches!(this.closures.get(), Closures::One(function, _) if !survivors.has(function)) {
            this.closures.set(Closures::Many);
        }
    }

    fn outside_bytes(&self) -> usize {
        let own = self.nodes.len() * size_of::<Node<L>>();
        // Split copies and entries share their function's tree.
        let Some(tree) = self.tree.as_ref().filter(|_| matches!(self.role, Role::Function)) else {
            return own;
        };
        let names = tree.signature.name.len();
        let notes = self.nodes.len() * size_of::<Note>();
        own + size_of::<Tree<L>>() + notes + names + L::body_bytes(&tree.body)
    }
}
