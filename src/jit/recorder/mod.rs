//! The compiler's machine. Running a tree on it is the partial evaluation: node state is read as
//! constants, slots become SSA values, and calls that the decision tree inlines are followed.
//!
//! Nodes are recorded in order, each once for all the edges that reach it, so joins need no
//! analysis. Recording reads the heap, and so runs on the guest's thread.

mod calls;
mod constants;
mod effects;
mod flow;
mod loops;
mod machine;
mod polls;
mod returns;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::heap::{Gc, Ref, Tag};
use crate::host::stack::Descent;
use crate::inlining::DecisionTree;
use crate::inlining::graph::Binding;
use crate::ir::{
    Bailout, BlockId, End, ExitReason, FrameState, Graph, Op, Place, Resume, StateId, Type, Val,
};
use crate::vm::{Language, LoopRange, Program, Site, Slot, Target, Trail, Trails, Vm};

/// A larger function is mostly made of nodes that never ran, or is too large to compile.
const MAX_RESERVED_NODES: usize = 2000;

/// What to record.
pub(crate) struct Request<'a, L: Language> {
    pub vm: &'a Vm<L>,
    /// A function, a loop entry or a resume entry.
    pub root: Gc<Target<L>>,
    pub decisions: &'a DecisionTree<Program<L>>,
    /// Without this, cases that have not been met are compiled too.
    pub speculates: bool,
    /// Whether a callee may be bet on.
    pub guards_callees: bool,
    /// The address of the code's flag that asks a loop entry to leave and be entered again.
    pub reentry_flag: Option<usize>,
    /// Whether the graph should know the source line of each instruction.
    pub keeps_sources: bool,
}

/// A call that was not inlined.
pub(crate) struct RemainingCall<L: Language> {
    pub path: Vec<Site<L>>,
    pub owner: Gc<Target<L>>,
    pub node: u32,
    /// The callee's site, if the callee is a constant.
    pub known: Option<(Site<L>, Binding)>,
    pub arguments: u32,
    pub has_result: bool,
    /// The indices of the instructions that make the call.
    pub insts: std::ops::Range<usize>,
}

pub(crate) struct Recorded<L: Language> {
    pub graph: Graph,
    /// The targets and assumptions whose change invalidates the code.
    pub dependencies: FxHashSet<Ref>,
    pub calls: Vec<RemainingCall<L>>,
    pub inlines_itself: bool,
    pub trails: Trails<L>,
}

/// A guest value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Boxed {
    tag: Val,
    bits: Val,
    /// The tag before guards made it a constant. With `bits`, it identifies the value.
    origin: Val,
}

impl Boxed {
    fn new(tag: Val, bits: Val) -> Boxed {
        Boxed { tag, bits, origin: tag }
    }

    fn is_same(self, other: Boxed) -> bool {
        (self.bits, self.origin) == (other.bits, other.origin)
    }
}

/// Where the open values end.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Top {
    /// There are none.
    Closed,
    /// Before this index of the slots.
    At(usize),
    /// This many values lie in memory, from this index up.
    InMemory(usize, Val),
}

/// One frame's values, from the slot in which its caller put the function.
#[derive(Clone, Debug)]
struct Locals {
    slots: Vec<Boxed>,
    top: Top,
    /// Whether the current node has taken the open values.
    is_taken: bool,
    effects: effects::NodeEffects,
    /// For the profiler: what has been recorded since the last poll.
    trail: Trail,
}

impl Locals {
    fn new(slots: Vec<Boxed>) -> Locals {
        Locals {
            slots,
            top: Top::Closed,
            is_taken: false,
            effects: Default::default(),
            trail: Trail::default(),
        }
    }
}

/// Each node copies its locals several times, so the copies' memory is used again.
#[derive(Default)]
struct SpareLocals(Vec<Vec<Boxed>>);

impl SpareLocals {
    fn copy(&mut self, locals: &Locals) -> Locals {
        let mut slots =
            self.0.pop().unwrap_or_else(|| Vec::with_capacity(locals.slots.len() + Slot::SCRATCH));
        slots.clear();
        slots.extend_from_slice(&locals.slots);
        Locals { slots, ..*locals }
    }

    fn keep(&mut self, locals: Locals) {
        if locals.slots.capacity() > 0 {
            self.0.push(locals.slots);
        }
    }
}

/// A way into a node: a block that has not ended yet.
struct Edge {
    block: BlockId,
    locals: Locals,
}

/// A node or its continuation. Edges with different numbers of open values are not joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    node: u32,
    is_continuation: bool,
    top: usize,
}

/// How many further arguments a frame has.
#[derive(Clone, Copy)]
enum Varargs {
    /// They are among its slots, just before the function.
    Known(usize),
    /// They are in memory, just under the function. Only in the outermost frame.
    InMemory(Val),
}

/// A frame that is being recorded.
struct Activation<'a, L: Language> {
    target: Gc<Target<L>>,
    decision: &'a DecisionTree<Program<L>>,
    /// The position of its first value, counted from the outermost frame's base.
    first: i32,
    /// The index of its slot 0 among its values.
    base: usize,
    varargs: Varargs,
    /// The waiting caller. Without one, returning ends the compiled code.
    parent: Option<StateId>,
    is_tail_call: bool,
    /// For a loop entry, the nodes that it covers.
    only: Option<LoopRange>,
    /// The node that was recorded last. Between two nodes the cursor is still the caller's.
    node: u32,
}

impl<L: Language> Clone for Activation<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: Language> Copy for Activation<'_, L> {}

/// The node that is being recorded.
struct Cursor {
    point: Point,
    /// Numbers the nodes as they are recorded, from 1.
    visit: u32,
    /// The index of its first instruction.
    first_inst: usize,
    /// The frame as it was when the node began, which is where its exits resume.
    start: Locals,
    states: SmallVec<[StateId; 2]>,
    /// Where a failing guard goes, once one has needed it.
    miss: Option<BlockId>,
    /// Whether it has called a helper that writes.
    has_written: bool,
}

pub(crate) struct Recorder<'a, L: Language> {
    request: &'a Request<'a, L>,
    /// Asked before each node.
    is_overdue: &'a mut dyn FnMut() -> bool,
    graph: Graph,
    /// The outermost frame's base, in bytes from the stack's bottom.
    frame: Val,
    activation: Activation<'a, L>,
    path: Vec<Site<L>>,
    cursor: Cursor,
    block: BlockId,
    locals: Locals,
    spare: SpareLocals,
    /// The values that the nodes being recorded have in hand.
    held: Vec<Boxed>,
    /// The edges that the nodes being recorded have made, those of the innermost last.
    outgoing: Vec<(Point, Edge)>,
    /// The returns to the innermost waiting caller.
    returns: Vec<returns::Return>,
    loop_plans: FxHashMap<(usize, u32), loops::Plan>,
    dependencies: FxHashSet<Ref>,
    /// The constant functions that rest on an assumption.
    assumed: FxHashSet<Val>,
    /// The targets of the functions that the code makes, by their allocations.
    new_functions: FxHashMap<Val, Gc<Target<L>>>,
    /// Whether the current node has assumed anything.
    has_assumed: bool,
    calls: Vec<RemainingCall<L>>,
    inlines_itself: bool,
    /// The decision of each call that has been inlined.
    inlined: Vec<&'a DecisionTree<Program<L>>>,
    /// Instructions in recordings of loops that were given up.
    abandoned: usize,
    visits: u32,
    /// Calls that were recorded, for loops to ask whether they hold one.
    real_calls: usize,
    trails: Trails<L>,
    /// How deeply loops and inlined calls nest here.
    descent: Descent,
    random: u64,
    bailout: Option<Bailout>,
}

pub(crate) fn record<'a, L: Language>(
    request: &'a Request<'a, L>,
    is_overdue: &'a mut dyn FnMut() -> bool,
) -> Result<Recorded<L>, Bailout> {
    let mut graph = Graph::new();
    graph.reserve_for_nodes((request.decisions.deep_size().nodes as usize).min(MAX_RESERVED_NODES));
    // The entry block is left for the prologue.
    let block = graph.add_block();
    graph[Graph::ENTRY].end = End::Jump(block, Vec::new());
    let (target, only) = (request.root.owner(), request.root.loop_range());
    let locals = Locals::new(Vec::new());
    let start = Point { node: request.root.entry_node().unwrap_or(0), is_continuation: false, top: 0 };
    let mut recorder = Recorder {
        request,
        is_overdue,
        graph,
        frame: Graph::FRAME,
        activation: Activation {
            target,
            decision: request.decisions,
            first: -1,
            base: 1,
            varargs: Varargs::Known(0),
            parent: None,
            is_tail_call: false,
            only,
            node: start.node,
        },
        path: Vec::new(),
        held: Vec::new(),
        cursor: Cursor {
            point: start,
            visit: 0,
            first_inst: 0,
            start: locals.clone(),
            states: SmallVec::new(),
            miss: None,
            has_written: false,
        },
        block,
        locals,
        spare: SpareLocals::default(),
        outgoing: Vec::new(),
        returns: Vec::new(),
        loop_plans: FxHashMap::default(),
        dependencies: FxHashSet::default(),
        assumed: FxHashSet::default(),
        new_functions: FxHashMap::default(),
        has_assumed: false,
        calls: Vec::new(),
        inlines_itself: false,
        inlined: Vec::new(),
        abandoned: 0,
        visits: 0,
        real_calls: 0,
        trails: Trails::new(),
        descent: Descent::default(),
        random: request.vm.stress_seed() ^ u64::from(request.root.id),
        bailout: None,
    };
    recorder.load_outermost_frame(start.node);
    recorder.record_activation(start.node);
    recorder.graph.share_source(None);
    let Recorder { graph, dependencies, calls, inlines_itself, trails, bailout, .. } = recorder;
    bailout.map_or(Ok(Recorded { graph, dependencies, calls, inlines_itself, trails }), Err)
}

impl<L: Language> Recorder<'_, L> {
    fn load_outermost_frame(&mut self, node: u32) {
        let (target, is_call) = (self.activation.target, self.request.root.entry_node().is_none());
        let parameters = target.parameters as usize;
        if target.is_vararg && self.activation.only.is_some() {
            self.activation.varargs = Varargs::InMemory(Graph::ARGC);
        } else if target.is_vararg && !is_call {
            // A resume entry is entered where the function was called, since its results belong there.
            self.move_above_varargs(parameters);
        }
        let open_end = self.request.root.open_end();
        let live = if is_call { parameters } else { target.nodes[node as usize].live.index() };
        let count = open_end.unwrap_or(live);
        self.locals.slots = (-1..count as i32).map(|position| self.load_slot(position)).collect();
        if open_end.is_some() {
            self.locals.top = Top::At(self.locals.slots.len());
        }
        let function = match target.origin().sole_closure() {
            Some((function, assumption)) => {
                self.dependencies.insert(assumption.erase());
                self.graph.object(Type::I64, function.address())
            }
            None => self.locals.slots[0].bits,
        };
        self.locals.slots[0] = Boxed::new(self.tag(Tag::FUNCTION), function);
        if target.is_vararg && is_call {
            self.move_above_varargs(parameters);
        }
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Val]) -> Val {
        let length = self.graph[self.block].insts.len();
        let value = self.graph.emit(self.block, op, ty, args);
        if self.request.vm.is_profiling() && self.graph[self.block].insts.len() > length {
            self.extend_trail(op);
        }
        value
    }

    fn tag(&mut self, tag: Tag) -> Val {
        self.graph.i32(tag.0)
    }

    fn nil(&mut self) -> Boxed {
        Boxed::new(self.tag(Tag::NIL), self.graph.i64(0))
    }

    fn index_of(&self, slot: Slot) -> usize {
        self.activation.base + slot.index()
    }

    fn position_of(&self, index: usize) -> i32 {
        self.activation.first + index as i32
    }

    fn resize_slots(&mut self, count: usize) {
        if count <= self.locals.slots.len() {
            return self.locals.slots.truncate(count);
        }
        let nil = self.nil();
        self.locals.slots.resize(count, nil);
    }

    fn load_slot(&mut self, position: i32) -> Boxed {
        Boxed::new(
            self.emit(Op::SlotTag(position), Type::I32, &[self.frame]),
            self.emit(Op::SlotBits(position), Type::I64, &[self.frame]),
        )
    }

    fn store_slots(&mut self, frame: Val, first: i32, values: &[Boxed]) {
        for (position, value) in (first..).zip(values) {
            self.emit(Op::SetSlot(position), Type::Void, &[frame, value.tag, value.bits]);
        }
    }

    /// The current frame at a node, with these slots.
    fn state(&mut self, reason: ExitReason, node: u32, resume: Resume, slots: &[Boxed], top: Top) -> StateId {
        let Activation { target, first, base, varargs, parent, is_tail_call, .. } = self.activation;
        let varargs = match varargs {
            Varargs::Known(count) => self.graph.i32(count as i32),
            Varargs::InMemory(count) => count,
        };
        let open = if let Top::InMemory(_, count) = top { count } else { self.graph.i32(0) };
        let mut values = Vec::with_capacity(FrameState::SLOTS + 2 * slots.len());
        values.extend([self.frame, varargs, open]);
        values.resize(FrameState::SLOTS + 2 * slots.len(), self.frame);
        for (pair, value) in values[FrameState::SLOTS..].as_chunks_mut().0.iter_mut().zip(slots) {
            *pair = [value.tag, value.bits];
        }
        let place = Place {
            target: target.address(),
            node,
            resume,
            first,
            base: first + base as i32,
            is_tail_call,
            callee_is_tail_call: false,
        };
        self.graph.add_state(FrameState {
            parent,
            place,
            reason,
            visit: self.cursor.visit,
            is_reusable: !self.cursor.has_written,
            values,
            objects: Vec::new(),
        })
    }

    /// The state from which the interpreter runs the current node again.
    fn node_state(&mut self, reason: ExitReason) -> StateId {
        self.check_exit();
        let reason =
            if reason.is_speculative() && !self.request.speculates { ExitReason::SlowPath } else { reason };
        if let Some(&known) = self.cursor.states.iter().find(|&&state| self.graph[state].reason == reason) {
            return known;
        }
        let Point { node, is_continuation, .. } = self.cursor.point;
        let resume = if is_continuation { Resume::Continuation } else { Resume::Node };
        let slots = std::mem::take(&mut self.cursor.start.slots);
        let state = self.state(reason, node, resume, &slots, self.cursor.start.top);
        self.cursor.start.slots = slots;
        self.cursor.states.push(state);
        state
    }

    fn exit(&mut self, reason: ExitReason) {
        self.graph[self.block].end = End::Exit(self.node_state(reason));
    }

    fn exit_unless(&mut self, condition: Val, reason: ExitReason) {
        let exit = self.node_state(reason);
        self.emit(Op::Guard { expected: true, exit }, Type::Void, &[condition]);
    }
}
