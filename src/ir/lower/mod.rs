//! Rewrites a graph into plain arithmetic, memory accesses, calls and branches, so that the back
//! ends know nothing of frames, exits or the heap.

mod calls;
mod exits;
mod heap;
mod spills;

use super::graph::vals;
use super::{Access, Bailout, BlockId, Cfg, End, Graph, Op, Type, Val, passes};
use crate::abi::{Layout, MAX_COMPILED_SLOTS, MAX_EXIT_VALUES};
use crate::base::steps::{Stride, pause};
use crate::base::{Binary, Compare, Unary};
use crate::heap::{StackMap, StackMaps, Value};

pub use exits::{ExitPlan, ExitTable, Source};

/// What lowering needs to know of the engine and of the code's place in it.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub layout: Layout,
    /// The code's number, and the addresses of its cells and of its target.
    pub code: u32,
    pub cells: usize,
    pub target: usize,
    /// The offset of the target's call counter, if calls are being counted.
    pub counter: Option<i32>,
    /// `None` for a loop entry, which the engine enters only when all is ready.
    pub parameters: Option<u32>,
    pub is_vararg: bool,
}

/// What the engine keeps beside the code.
pub struct Lowered {
    pub exits: ExitTable,
    pub maps: Vec<StackMap>,
    /// The guest slots that the code may use, from its frame's base.
    pub slots: u32,
}

/// What is known of the guest stack at one point.
#[derive(Clone, Default)]
struct Stack {
    /// A frame, and its address.
    pointer: Option<(Val, Val)>,
    contents: Vec<Content>,
}

/// A frame, a position in it, and the payload of the value there.
type Content = (Val, i32, Val);

struct Lowering<'a> {
    graph: &'a mut Graph,
    context: &'a Context,
    block: BlockId,
    stack: Stack,
    exits: exits::Builder,
    maps: Vec<StackMap>,
    slots: i32,
    /// Constant distances from constant addresses. They become constants once all accesses have been seen, as
    /// those do better with the address and the distance apart.
    fixed_pointers: Vec<Val>,
    /// The host stack that is left for callees, once a call needs it.
    room: Option<Val>,
    /// Whether the code could keep a program running without any loop.
    may_recur: bool,
    /// The instructions before lowering, which bound the work between two polls.
    size: u32,
}

pub async fn lower(
    graph: &mut Graph,
    context: &Context,
    backend_has_exits: bool,
) -> Result<Lowered, Bailout> {
    let cfg = Cfg::new(graph);
    let mut at_end: Vec<Stack> = vec![Stack::default(); graph.blocks.len()];
    let size = graph.size_of(&cfg.order);
    let exits = exits::Builder::new(graph, backend_has_exits);
    let mut lowering = Lowering {
        graph,
        context,
        block: Graph::ENTRY,
        stack: Stack::default(),
        exits,
        maps: Vec::new(),
        slots: 0,
        fixed_pointers: Vec::new(),
        room: None,
        may_recur: false,
        size,
    };
    // For each back edge, what its loop takes to be on the stack.
    let mut promises = Vec::new();
    let mut stride = Stride::default();
    for &block in &cfg.order[1..] {
        if stride.is_over_after(lowering.graph[block].insts.len()) {
            pause().await;
        }
        let mut incoming = cfg.forward_predecessors(block).iter().map(|from| &at_end[from.index()]);
        lowering.stack = incoming.next().cloned().unwrap_or_default();
        for other in incoming {
            lowering.stack.pointer.take_if(|pointer| other.pointer != Some(*pointer));
            lowering.stack.contents.retain(|content| other.contents.contains(content));
        }
        if cfg.is_loop_header(block) {
            lowering.enter_loop(&cfg.loop_body(block));
            promises
                .extend(cfg.back_edges(block).iter().map(|&from| (from, lowering.stack.contents.clone())));
        }
        lowering.lower_block(block);
        at_end[block.index()] = std::mem::take(&mut lowering.stack);
    }
    for (from, contents) in promises {
        if !contents.iter().all(|content| at_end[from.index()].contents.contains(content)) {
            return Err(Bailout::Internal("a loop has lost a value that was to stay on the stack".into()));
        }
    }
    lowering.graph.share_source(None);
    lowering.fill_tails();
    lowering.add_prologue();
    let Lowering { exits, maps, slots, fixed_pointers, .. } = lowering;
    if slots as usize > MAX_COMPILED_SLOTS
        || maps.len() > StackMaps::MAX_PER_CODE
        || exits.most_values > MAX_EXIT_VALUES
    {
        return Err(Bailout::TooLarge);
    }
    // Back ends know only plain constants.
    for pointer in fixed_pointers {
        let address =
            graph[pointer].args.iter().filter_map(|&part| graph.bits_of(part)).fold(0, u64::wrapping_add);
        graph[pointer].op = Op::Const(address as usize as u64);
        graph[pointer].args.clear();
    }
    for inst in &mut graph.insts {
        if let Op::Object(address) = inst.op {
            inst.op = Op::Const(address as u64);
        }
    }
    // The exits have been described, and nothing else refers to a state.
    graph.states = Vec::new();
    pause().await;
    passes::remove_dead_code(graph, &Cfg::new(graph));
    if cfg!(debug_assertions) {
        super::verify(graph).map_err(|fault| {
            Bailout::Internal(format!("after lowering, {fault}\n{}", super::print(graph)))
        })?;
    }
    Ok(Lowered { exits: exits.table, maps, slots: slots as u32 })
}

impl Lowering<'_> {
    #[inline(never)]
    fn lower_block(&mut self, block: BlockId) {
        self.block = block;
        let (insts, end) =
            (std::mem::take(&mut self.graph[block].insts), std::mem::take(&mut self.graph[block].end));
        self.graph[block].insts.reserve(insts.len());
        for &value in &insts {
            self.graph.share_source(Some(value));
            self.lower_inst(value);
        }
        self.graph[self.block].end = match end {
            End::Exit(state) => self.leave(state),
            End::Return(status) => {
                self.may_recur |= self.graph.int_of(status).is_some_and(|status| status < 0);
                end
            }
            end => end,
        };
    }

    #[inline(never)]
    fn lower_inst(&mut self, value: Val) {
        // No operation that is taken apart here has more operands.
        let mut args = [Graph::VM; 3];
        args.iter_mut().zip(&self.graph[value].args).for_each(|(copy, &arg)| *copy = arg);
        match self.graph[value].op {
            Op::Guard { expected, exit } => self.leave_if(args[0], !expected, exit),
            Op::Offset if self.graph.is_constant(args[0]) && self.graph.is_constant(args[1]) => {
                self.fixed_pointers.push(value)
            }
            Op::Load(access) => self.become_load(value, args[0], access),
            Op::Store(access) => self.lower_store(value, args[0], access, args[1]),
            Op::SlotTag(position) => {
                let frame = self.frame_pointer(args[0], position);
                self.become_load(value, frame, Access::engine(position * Value::SIZE + Value::TAG_OFFSET));
            }
            Op::SlotBits(position) => {
                let frame = self.frame_pointer(args[0], position);
                self.become_load(value, frame, Access::engine(position * Value::SIZE));
                self.stack.contents.push((args[0], position, value));
            }
            Op::SetSlot(position) => self.set_slot(args[0], position, args[1], args[2]),
            Op::Allocate(bytes) => self.lower_allocation(value, bytes),
            Op::Charge(bytes) => self.lower_charge(bytes),
            Op::Barrier => self.lower_barrier(args[0], args[1], None),
            Op::ItemBarrier => self.lower_barrier(args[0], args[1], Some(args[2])),
            Op::Helper { entry, pointer, effects } => self.lower_helper(value, entry, pointer, effects),
            Op::HelperTag => self.become_load(value, Graph::VM, Access::engine(Layout::HELPER_TAG)),
            Op::Call { function, waiting } => self.lower_call(value, function, waiting),
            Op::Poll(state, weight) => self.lower_poll(state, weight),
            _ => self.graph[self.block].insts.push(value),
        }
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Val]) -> Val {
        self.graph.emit(self.block, op, ty, args)
    }

    fn add(&mut self, value: Val, constant: i32) -> Val {
        let constant = self.graph.i32(constant);
        self.emit(Op::Binary(Binary::Add), Type::I32, &[value, constant])
    }

    fn compare(&mut self, op: Compare, value: Val, constant: i32) -> Val {
        let constant = self.graph.i32(constant);
        self.emit(Op::Compare(op), Type::I32, &[value, constant])
    }

    /// Folds a constant distance into the access.
    fn address(&self, base: Val, access: Access) -> (Val, Access) {
        let (root, distance) = self.graph.split_offset(base);
        match i16::try_from(distance) {
            Ok(distance) => (root, Access { offset: access.offset + i32::from(distance), ..access }),
            Err(_) => (base, access),
        }
    }

    fn become_load(&mut self, value: Val, base: Val, access: Access) {
        let (base, access) = self.address(base, access);
        self.rewrite(value, Op::Load(access), &[base]);
    }

    /// Places an instruction in another form.
    #[inline]
    fn rewrite(&mut self, value: Val, op: Op, args: &[Val]) {
        let inst = &mut self.graph[value];
        inst.op = op;
        inst.args = vals(args);
        self.graph[self.block].insts.push(value);
    }

    fn call_host(&mut self, name: &'static str, address: usize, ty: Type, args: &[Val]) -> Val {
        let function = self.graph.host(name, address);
        self.emit(Op::CallHost(function), ty, args)
    }

    /// Turns an instruction into the one parameter of a new block, which it gives.
    fn become_param(&mut self, value: Val) -> BlockId {
        let block = self.graph.add_block();
        self.graph[value].op = Op::Param;
        self.graph[value].args.clear();
        self.graph[block].params.push(value);
        block
    }

    fn load_engine(&mut self, ty: Type, offset: i32) -> Val {
        self.emit(Op::Load(Access::engine(offset)), ty, &[Graph::VM])
    }

    fn store_engine(&mut self, offset: i32, value: Val) {
        self.store(Graph::VM, Access::engine(offset), value);
    }

    fn store(&mut self, base: Val, access: Access, value: Val) {
        let store = self.graph.create(Op::Store(access), Type::Void, &[base, value]);
        self.lower_store(store, base, access, value);
    }

    fn lower_store(&mut self, store: Val, base: Val, access: Access, value: Val) {
        let (base, access) = self.address(base, access);
        let value = self.graph.converted(value, Unary::FloatToBits).unwrap_or(value);
        self.rewrite(store, Op::Store(access), &[base, value]);
    }

    fn cold_block(&mut self) -> BlockId {
        let block = self.graph.add_block();
        self.graph[block].cold = true;
        block
    }

    /// Goes to `other` if the condition's truth is `when`, and else goes on in a new block.
    fn divert(&mut self, condition: Val, when: bool, other: BlockId) {
        let next = self.graph.add_block();
        self.graph[next].cold = self.graph[self.block].cold;
        self.graph[self.block].end =
            if when { End::Branch(condition, other, next) } else { End::Branch(condition, next, other) };
        self.block = next;
    }

    fn jump(&mut self, to: BlockId, args: &[Val]) {
        self.graph[self.block].end = End::Jump(to, args.to_vec());
    }

    /// The address of a frame, whose slot at `position` is about to be used.
    fn frame_pointer(&mut self, frame: Val, position: i32) -> Val {
        self.slots = self.slots.max(position + 1);
        if let Some((_, pointer)) = self.stack.pointer.filter(|known| known.0 == frame) {
            return pointer;
        }
        let (stack, distance) = (
            self.load_engine(Type::Ptr, Layout::STACK),
            self.emit(Op::Unary(Unary::Widen), Type::I64, &[frame]),
        );
        let pointer = self.emit(Op::Offset, Type::Ptr, &[stack, distance]);
        self.stack.pointer = Some((frame, pointer));
        pointer
    }

    fn set_slot(&mut self, frame: Val, position: i32, tag: Val, bits: Val) {
        let pointer = self.frame_pointer(frame, position);
        if !self.stack.contents.contains(&(frame, position, bits)) {
            self.store(pointer, Access::engine(position * Value::SIZE), bits);
        }
        self.store(pointer, Access::engine(position * Value::SIZE + Value::TAG_OFFSET), tag);
        self.stack.contents.retain(|content| content.0 == frame && content.1 != position);
        self.stack.contents.push((frame, position, bits));
    }
}
