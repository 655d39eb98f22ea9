//! A function's tree, stored flat in evaluation order. A node's index is a resume point.

use std::cell::{Cell, OnceCell};
use std::ops::{Add, Sub};
use std::rc::Rc;

use crate::abi::Count;
use crate::base::sort;
use crate::heap::{Gc, Ref, Value};
use crate::vm::{Chain, DirectCall, Language};

/// A node counts its churn in four bits, and each new cache entry adds one.
const MAX_CHURN: u8 = 15;
/// With the entry that follows each, a node stops caching at its fourth broken assumption.
const CHURN_OF_BROKEN_ASSUMPTION: u8 = 3;

/// A slot of the frame, counted from the first parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(u16);

impl Slot {
    /// The most slots in a frame.
    pub const LIMIT: usize = 1024;
    /// Slots that every frame has beyond its size, for the calls that nodes make on their own.
    pub const SCRATCH: usize = 6;

    /// # Panics
    /// If the index is not below [`Slot::LIMIT`].
    #[inline(always)]
    pub const fn new(index: usize) -> Slot {
        assert!(index < Slot::LIMIT);
        Slot(index as u16 * Value::SIZE as u16)
    }

    /// The slot's number.
    #[inline(always)]
    pub const fn index(self) -> usize {
        self.bytes() / Value::SIZE as usize
    }

    /// Slots are kept as byte offsets, which saves the interpreter a shift per operand.
    #[inline(always)]
    pub(crate) const fn bytes(self) -> usize {
        self.0 as usize
    }
}

impl Add<usize> for Slot {
    type Output = Slot;

    #[inline(always)]
    fn add(self, slots: usize) -> Slot {
        Slot(self.0 + slots as u16 * Value::SIZE as u16)
    }
}

impl Sub<usize> for Slot {
    type Output = Slot;

    #[inline(always)]
    fn sub(self, slots: usize) -> Slot {
        Slot(self.0 - slots as u16 * Value::SIZE as u16)
    }
}

/// A node's operand: a slot, a count or a small number, as its kind knows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand(u16);

impl Operand {
    /// The slot that it was made from.
    #[inline(always)]
    pub fn slot(self) -> Slot {
        Slot(self.0)
    }

    /// The count that it was made from.
    #[inline(always)]
    pub fn count(self) -> Count {
        Count(self.0)
    }

    /// The number that it was made from.
    #[inline(always)]
    pub fn number(self) -> usize {
        self.0.into()
    }
}

impl From<Slot> for Operand {
    fn from(slot: Slot) -> Operand {
        Operand(slot.0)
    }
}

impl From<Count> for Operand {
    fn from(count: Count) -> Operand {
        Operand(count.0)
    }
}

impl From<u16> for Operand {
    fn from(number: u16) -> Operand {
        Operand(number)
    }
}

/// One operation of a function, with its profile.
#[repr(C)]
pub struct Node<L: Language> {
    /// The node's kind.
    pub op: L::Op,
    /// In the low four bits, how many open values the node has taken: 0 for never, 1 more than a
    /// constant number, or 15. In the high four, its churn: see [`Node::has_churned`].
    pub(crate) open: Cell<u8>,
    pub(crate) state: Cell<u16>,
    /// The first operand.
    pub a: Operand,
    /// The second operand.
    pub b: Operand,
    /// The third operand.
    pub c: Operand,
    pub(crate) live: Slot,
    /// The distance to the jump's destination, in bytes.
    pub(crate) jump: i32,
    /// A back edge counts down here to its next report.
    pub(crate) data: Cell<u64>,
    /// The node's inline cache. Change it through [`Vm::cache`](crate::runtime::Vm::cache).
    pub caches: Chain<L::Cache>,
    pub(crate) calls: Chain<DirectCall<L>>,
}

impl<L: Language> Node<L> {
    /// The node's constant.
    #[inline(always)]
    pub fn data(&self) -> u64 {
        self.data.get()
    }

    /// The first slot that is dead when the node starts. The node may use [`Slot::SCRATCH`]
    /// slots from here up.
    #[inline(always)]
    pub fn scratch(&self) -> Slot {
        self.live
    }

    /// Whether the node has been given so many cache entries, counting those that it has lost
    /// again, that it should stop caching. Losing some to a broken assumption counts for more.
    pub fn has_churned(&self) -> bool {
        self.open.get() >> 4 == MAX_CHURN
    }

    /// Notes that a broken assumption has cost the node entries. What has changed once tends to
    /// change again, and each time invalidates all the code that relies on it.
    pub fn count_broken_assumption(&self) {
        self.add_churn(CHURN_OF_BROKEN_ASSUMPTION);
    }

    pub(crate) fn count_fill(&self) {
        self.add_churn(1);
    }

    fn add_churn(&self, amount: u8) {
        let open = self.open.get();
        let churn = ((open >> 4) + amount).min(MAX_CHURN);
        self.open.set(churn << 4 | open & 0xf);
    }

    /// How many nodes ahead the jump's destination is.
    pub(crate) fn jump_distance(&self) -> isize {
        self.jump as isize / size_of::<Self>() as isize
    }

    /// The same node as it was before it first ran.
    pub(crate) fn fresh_copy(&self) -> Node<L> {
        Node {
            open: 0.into(),
            state: 0.into(),
            data: self.data.clone(),
            caches: Chain::default(),
            calls: Chain::default(),
            ..*self
        }
    }
}

/// Describes a node for [`TreeSpec::push`].
pub struct NodeSpec<L: Language> {
    op: L::Op,
    operands: [Operand; 3],
    data: u64,
    kept: Option<Ref>,
    jump: Option<Jump>,
    parent: Option<u32>,
    note: Note,
}

#[derive(Clone, Copy)]
enum Jump {
    Forward(u32),
    Back(u32),
}

/// What only tools need to know of a node.
#[derive(Clone, Copy, Default)]
pub(crate) struct Note {
    pub line: u32,
    /// How far ahead the node's parent is. 0 stands for none, and for one that is too far away.
    to_parent: i16,
    pub forces_inlining: bool,
}

impl Note {
    /// The parent of this note's node, which has this index.
    pub fn parent(self, index: u32) -> Option<u32> {
        (self.to_parent != 0).then(|| index.wrapping_add_signed(self.to_parent.into()))
    }

    fn set_parent(&mut self, index: u32, parent: u32) {
        self.to_parent = i16::try_from(i64::from(parent) - i64::from(index)).unwrap_or(0);
    }
}

impl<L: Language> NodeSpec<L> {
    /// A node without operands.
    pub fn new(op: L::Op) -> Self {
        NodeSpec {
            op,
            operands: Default::default(),
            data: 0,
            kept: None,
            jump: None,
            parent: None,
            note: Note::default(),
        }
    }

    /// Sets [`Node::a`].
    pub fn a(mut self, operand: impl Into<Operand>) -> Self {
        self.operands[0] = operand.into();
        self
    }

    /// Sets [`Node::b`].
    pub fn b(mut self, operand: impl Into<Operand>) -> Self {
        self.operands[1] = operand.into();
        self
    }

    /// Sets [`Node::c`].
    pub fn c(mut self, operand: impl Into<Operand>) -> Self {
        self.operands[2] = operand.into();
        self
    }

    /// Sets [`Node::data`]. Back edges have none.
    pub fn data(self, data: u64) -> Self {
        NodeSpec { data, ..self }
    }

    /// Sets [`Node::constant`], which takes the operand `c` and the data. The function keeps it alive.
    pub fn constant(self, value: Value) -> Self {
        NodeSpec { data: value.bits(), kept: value.as_ref(), ..self.c(u16::from(value.tag().number())) }
    }

    /// Sets [`Node::object`], which takes the data. The function keeps it alive.
    pub fn object<T>(self, object: Gc<T>) -> Self {
        NodeSpec { data: object.address() as u64, kept: Some(object.into()), ..self }
    }

    /// Sets the later node that [`Machine::jump`](super::Machine::jump) goes to.
    pub fn jumps_to(self, index: u32) -> Self {
        NodeSpec { jump: Some(Jump::Forward(index)), ..self }
    }

    /// Sets the node, no later than this one, that [`Machine::loop_back`](super::Machine::loop_back) goes to.
    pub fn loops_to(self, index: u32) -> Self {
        NodeSpec { jump: Some(Jump::Back(index)), ..self }
    }

    /// Sets the node that consumes this one's result.
    pub fn child_of(self, parent: Option<u32>) -> Self {
        NodeSpec { parent, ..self }
    }

    /// Asks that the node's calls be inlined even if their callees are called from many places.
    pub fn forcing_inlining(mut self) -> Self {
        self.note.forces_inlining = true;
        self
    }
}

/// What callers and tools need to know of a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// The name in logs.
    pub name: Rc<str>,
    /// The name of its source text.
    pub source: Rc<str>,
    /// Where it is declared.
    pub line: u32,
    /// Missing arguments are nil.
    pub parameters: usize,
    /// Whether further arguments are kept for [`Machine::varargs`](super::Machine::varargs).
    pub is_vararg: bool,
    /// How many slots its nodes name.
    pub slots: usize,
    /// Whether call sites may get private copies of it.
    pub can_split: bool,
    /// Raises the inlining budget for the calls in it.
    pub inlining_budget: u32,
}

impl Signature {
    /// A function without parameters or slots.
    pub fn new(name: impl Into<Rc<str>>, source: impl Into<Rc<str>>, line: u32) -> Signature {
        let (name, source) = (name.into(), source.into());
        Signature {
            name,
            source,
            line,
            parameters: 0,
            is_vararg: false,
            slots: 0,
            can_split: true,
            inlining_budget: 0,
        }
    }
}

/// The nodes `header..=end`. Any two loops are nested or apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LoopRange {
    pub header: u32,
    pub end: u32,
}

impl LoopRange {
    pub fn contains(self, index: u32) -> bool {
        (self.header..=self.end).contains(&index)
    }
}

/// What all copies of a function share.
pub(crate) struct Tree<L: Language> {
    pub signature: Signature,
    /// Made together with the function's nodes.
    pub outline: OnceCell<Outline>,
    pub body: L::Body,
}

/// What is known of a function's nodes, and does not change as they run.
pub(crate) struct Outline {
    notes: Vec<Note>,
    loops: Vec<LoopRange>,
    outermost_loops: Box<[LoopRange]>,
    /// The objects that the nodes name.
    pub kept: Vec<Ref>,
}

impl<L: Language> Tree<L> {
    pub fn new(signature: Signature, outline: OnceCell<Outline>, body: L::Body) -> Self {
        assert!(signature.slots + Slot::SCRATCH <= Slot::LIMIT, "the frame is too large");
        Tree { signature, outline, body }
    }

    fn outline(&self) -> &Outline {
        self.outline.get().expect("the nodes have been built")
    }

    /// One for each node.
    pub fn notes(&self) -> &[Note] {
        &self.outline().notes
    }

    /// Sorted by header.
    pub fn loops(&self) -> &[LoopRange] {
        &self.outline().loops
    }

    pub fn loop_at(&self, header: u32) -> Option<usize> {
        self.loops().binary_search_by_key(&header, |range| range.header).ok()
    }

    pub fn is_in_loop(&self, node: u32) -> bool {
        let outermost = &self.outline().outermost_loops;
        let begun = outermost.partition_point(|range| range.header <= node);
        outermost[..begun].last().is_some_and(|range| range.contains(node))
    }

    /// The index of the innermost loop around the one with this index.
    pub fn loop_around(&self, index: usize) -> Option<usize> {
        let loops = self.loops();
        loops[..index].iter().rposition(|outer| outer.contains(loops[index].header))
    }
}

/// Collects a function's nodes for [`Vm::new_target`](crate::runtime::Vm::new_target).
/// No path may run past the last node.
pub struct TreeSpec<L: Language> {
    nodes: Vec<Node<L>>,
    notes: Vec<Note>,
    loops: Vec<LoopRange>,
    kept: Vec<Ref>,
}

impl<L: Language> Default for TreeSpec<L> {
    fn default() -> Self {
        TreeSpec { nodes: Vec::new(), notes: Vec::new(), loops: Vec::new(), kept: Vec::new() }
    }
}

impl<L: Language> TreeSpec<L> {
    pub(crate) fn with_capacity(nodes: usize) -> Self {
        TreeSpec { nodes: Vec::with_capacity(nodes), notes: Vec::with_capacity(nodes), ..Self::default() }
    }

    /// The index that the next node gets.
    pub fn next_index(&self) -> u32 {
        self.nodes.len() as u32
    }

    /// Adds a node. The slots from `live` up are dead when it starts.
    #[inline]
    pub fn push(&mut self, spec: NodeSpec<L>, live: Slot, line: u32) {
        let (index, [a, b, c]) = (self.next_index(), spec.operands);
        self.kept.extend(spec.kept);
        self.notes.push(Note { line, ..spec.note });
        if let Some(parent) = spec.parent {
            self.set_parent(index, parent);
        }
        self.nodes.push(Node {
            op: spec.op,
            open: 0.into(),
            state: 0.into(),
            a,
            b,
            c,
            live,
            jump: 0,
            data: spec.data.into(),
            caches: Chain::default(),
            calls: Chain::default(),
        });
        match spec.jump {
            Some(Jump::Forward(to)) => self.set_jump(index, to),
            Some(Jump::Back(header)) => {
                assert!(header <= index, "a back edge cannot go forward");
                self.loops.push(LoopRange { header, end: index });
                self.nodes[index as usize].jump = Self::distance(index, header);
            }
            None => {}
        }
    }

    /// Points an earlier node's jump at a later node.
    pub fn set_jump(&mut self, from: u32, to: u32) {
        assert!(to > from, "only back edges go backward");
        self.nodes[from as usize].jump = Self::distance(from, to);
    }

    pub(crate) fn set_parent(&mut self, child: u32, parent: u32) {
        self.notes[child as usize].set_parent(child, parent);
    }

    fn distance(from: u32, to: u32) -> i32 {
        (to as i32 - from as i32) * size_of::<Node<L>>() as i32
    }

    pub(crate) fn finish(mut self) -> (Box<[Node<L>]>, Outline) {
        sort(&mut self.loops);
        // Of the back edges to one header, the last ends the loop.
        self.loops.reverse();
        self.loops.dedup_by_key(|range| range.header);
        self.loops.reverse();
        // `goto` can make loops overlap. The earlier one then grows to hold the later.
        let mut outermost: Vec<LoopRange> = Vec::new();
        for range in self.loops.iter_mut().rev() {
            while let Some(inner) = outermost.pop_if(|inner| inner.header <= range.end) {
                range.end = range.end.max(inner.end);
            }
            outermost.push(*range);
        }
        outermost.reverse();
        let TreeSpec { nodes, notes, loops, kept } = self;
        (nodes.into(), Outline { notes, loops, outermost_loops: outermost.into(), kept })
    }
}
