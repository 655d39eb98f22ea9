//! One walk in dominator order that folds constants, propagates what guards and branches have
//! shown, numbers values, and removes redundant guards, loads, stores and barriers.

use super::aliases::Aliases;
use super::memory::Memory;
use super::scoped::Scoped;
use crate::base::steps::{Stride, pause};
use crate::base::{AliasClass, Binary, Compare, Unary};
use crate::heap::Tag;
use crate::ir::{Access, BlockId, Cfg, End, Graph, Inst, Op, StateId, Type, Val};

struct Simplifier<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    aliases: Aliases,
    /// The constants that values are known to equal. Each value has a bucket of its own.
    facts: Scoped,
    /// The results of pure instructions, by a hash of this many bits.
    numbered: Scoped,
    hash_bits: u32,
    ages: Vec<u32>,
    clock: u32,
    /// For each block that has been visited, what is known at its end, until its last successor takes that.
    at_end: Vec<Option<Outflow>>,
    has_lost_edges: bool,

    block: BlockId,
    /// The forward edges into it that survive.
    edges: Vec<BlockId>,
    memory: Memory,
    kept: Vec<Val>,
    /// Stores that nothing can have seen yet.
    unseen_stores: Vec<(Val, Access)>,
    /// Guards that a tag is not nil, which a later guard on that tag may take the place of.
    weak_guards: Vec<(Val, Val)>,
}

#[derive(Clone)]
struct Outflow {
    memory: Memory,
    /// The forward edges whose targets have yet to be visited.
    waiting_edges: usize,
}

/// Says whether any edge turned out never to be taken.
pub async fn simplify(graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let hash_bits = (graph.insts.len() / 2).max(2).ilog2();
    let mut pass = Simplifier {
        cfg,
        aliases: Aliases::default(),
        facts: Scoped::new(graph.insts.len()),
        numbered: Scoped::new(1 << hash_bits),
        hash_bits,
        ages: vec![u32::MAX; graph.insts.len()],
        clock: 0,
        at_end: vec![None; graph.blocks.len()],
        has_lost_edges: false,
        block: Graph::ENTRY,
        edges: Vec::new(),
        memory: Memory::default(),
        kept: Vec::new(),
        unseen_stores: Vec::new(),
        weak_guards: Vec::new(),
        graph,
    };
    let mut stride = Stride::default();
    for &block in &pass.cfg.order {
        if stride.is_over_after(pass.graph[block].insts.len()) {
            pause().await;
        }
        pass.visit(block);
    }
    // Instructions have had their operands replaced on the way.
    pass.aliases.apply_to_states(pass.graph);
    let has_lost_edges = pass.has_lost_edges;
    if has_lost_edges {
        *cfg = Cfg::new(graph);
    }
    has_lost_edges
}

fn memory_after(at_end: &[Option<Outflow>], block: BlockId) -> &Memory {
    &at_end[block.index()].as_ref().expect("an edge waits for it").memory
}

impl Simplifier<'_> {
    #[inline]
    fn operand(&self, value: Val) -> Val {
        let value = self.aliases.resolve(value);
        self.facts.find(value.index(), self.cfg, self.block, |_| true).unwrap_or(value)
    }

    /// Few instructions have the same operands, so only those are hashed.
    fn bucket(&self, args: &[Val]) -> usize {
        let hash = args.iter().fold(0_u32, |hash, arg| (hash ^ arg.0).wrapping_mul(0x9e37_79b9));
        (hash >> (u32::BITS - self.hash_bits)) as usize
    }

    /// Notes what instructions like this one give.
    fn number(&mut self, inst: Val, result: Val) {
        self.numbered.insert(self.bucket(&self.graph[inst].args), self.block, inst, result);
    }

    fn find_numbered(&self, inst: &Inst) -> Option<Val> {
        self.numbered.find(self.bucket(&inst.args), self.cfg, self.block, |other| self.graph[other] == *inst)
    }

    fn define(&mut self, value: Val) {
        self.clock += 1;
        if let Some(age) = self.ages.get_mut(value.index()) {
            *age = self.clock;
        }
    }

    #[inline(never)]
    fn visit(&mut self, block: BlockId) {
        self.block = block;
        self.find_edges();
        if block != Graph::ENTRY && self.edges.is_empty() {
            return;
        }
        self.unseen_stores.clear();
        self.weak_guards.clear();
        self.enter();
        for index in 0..self.graph[block].params.len() {
            self.define(self.graph[block].params[index]);
        }
        let mut insts = std::mem::take(&mut self.graph[block].insts);
        let certain_exit = insts.iter().find_map(|&value| self.visit_inst(value));
        insts.clear();
        insts.extend_from_slice(&self.kept);
        self.kept.clear();
        self.graph[block].insts = insts;
        let mut end = std::mem::take(&mut self.graph[block].end);
        end.operands_mut().iter_mut().for_each(|operand| *operand = self.operand(*operand));
        let edges = end.successors().len();
        if let Some(exit) = certain_exit {
            end = End::Exit(exit);
        } else if let End::Branch(condition, yes, no) = end {
            let (condition, is_upright) = self.without_negation(condition);
            let (yes, no) = if is_upright { (yes, no) } else { (no, yes) };
            end = match self.graph.bits_of(condition) {
                Some(truth) => End::Jump(if truth != 0 { yes } else { no }, Vec::new()),
                None => End::Branch(condition, yes, no),
            };
        }
        let successors = end.successors();
        self.has_lost_edges |= successors.len() < edges;
        let waiting_edges = successors.iter().filter(|&&next| !self.cfg.is_back_edge(block, next)).count();
        if waiting_edges > 0 {
            self.at_end[block.index()] =
                Some(Outflow { memory: std::mem::take(&mut self.memory), waiting_edges });
        }
        self.graph[block].end = end;
    }

    fn find_edges(&mut self) {
        self.edges.clear();
        for &from in self.cfg.forward_predecessors(self.block) {
            let is_taken = match self.graph[from].end {
                _ if self.at_end[from.index()].is_none() => false,
                // A branch with two edges to this block may have become a jump.
                End::Jump(to, _) => to == self.block && self.edges.last() != Some(&from),
                End::Branch(..) => true,
                _ => false,
            };
            if is_taken {
                self.edges.push(from);
            }
        }
    }

    /// Is done with one edge out of a block. Gives what is known there, if no other edge needs it.
    fn pass_edge(&mut self, from: BlockId) -> Option<Memory> {
        let outflow = self.at_end[from.index()].take_if(|outflow| {
            outflow.waiting_edges -= 1;
            outflow.waiting_edges == 0
        });
        outflow.map(|outflow| outflow.memory)
    }

    /// Works out what is known at the start of the block.
    #[inline(never)]
    fn enter(&mut self) {
        let (block, is_loop) = (self.block, self.cfg.is_loop_header(self.block));
        let edges = std::mem::take(&mut self.edges);
        let Some((&last, others)) = edges.split_last() else { return };
        if !is_loop {
            for (index, &param) in self.graph[block].params.iter().enumerate() {
                let input = |from: BlockId| self.graph[from].end.operands()[index];
                if others.iter().all(|&from| input(from) == input(last)) {
                    self.aliases.set(param, input(last));
                }
            }
        }
        self.memory = self.pass_edge(last).unwrap_or_else(|| memory_after(&self.at_end, last).duplicate());
        if let End::Branch(condition, yes, no) = self.graph[last].end
            && others.is_empty()
        {
            debug_assert!(yes != no, "that would be two edges");
            self.learn(condition, block == yes);
        }
        if !others.is_empty() {
            self.meet(last, others, is_loop);
        }
        for &from in others {
            self.pass_edge(from);
        }
        if is_loop {
            self.memory.enter_loop(self.graph, self.cfg, block);
        }
        self.edges = edges;
    }

    /// Keeps what the other edges know too. Where their values differ, a parameter joins them.
    fn meet(&mut self, last: BlockId, others: &[BlockId], is_loop: bool) {
        let Simplifier { graph, at_end, memory, block, .. } = self;
        let jumps = |&from: &BlockId| matches!(graph[from].end, End::Jump(..));
        let can_join = !is_loop && jumps(&last) && others.iter().all(jumps);
        // What was known before the paths parted mostly still comes first on all of them.
        let mut shared = memory.known.len();
        for other in others.iter().map(|&from| memory_after(at_end, from)) {
            memory.unwatched.retain(|object| other.unwatched.contains(object));
            shared = memory.known[..shared].iter().zip(&other.known).take_while(|(a, b)| a == b).count();
        }
        if shared == memory.known.len() {
            return;
        }
        let mut searches: Vec<_> =
            others.iter().map(|&from| memory_after(at_end, from).search(shared)).collect();
        let mut kept = shared;
        for index in shared..memory.known.len() {
            let mut known = memory.known[index];
            if !searches.iter_mut().all(|search| search.advance_to(graph, &known)) {
                continue;
            }
            if searches.iter().any(|search| search.last_found() != known.value) {
                if !can_join {
                    continue;
                }
                for (&from, search) in others.iter().zip(&searches) {
                    graph.push_argument(from, search.last_found());
                }
                graph.push_argument(last, known.value);
                known.value = graph.add_param(*block, graph[known.value].ty);
            }
            memory.known[kept] = known;
            kept += 1;
        }
        memory.known.truncate(kept);
    }

    /// The condition under any negations, and whether there was an even number of them.
    fn without_negation(&self, condition: Val) -> (Val, bool) {
        let inst = &self.graph[condition];
        if matches!(inst.op, Op::Binary(Binary::Xor)) && self.graph.bits_of(inst.args[1]) == Some(1) {
            let (inner, is_upright) = self.without_negation(self.operand(inst.args[0]));
            return (inner, !is_upright);
        }
        (condition, true)
    }

    fn learn(&mut self, condition: Val, truth: bool) {
        let constant = self.graph.i32(truth.into());
        self.equate(condition, constant);
        let Inst { op, ref args, .. } = self.graph[condition];
        let Ok(args) = <[Val; 2]>::try_from(&args[..]) else { return };
        match (op, truth) {
            (Op::Compare(Compare::Eq), true)
                if self.graph.is_constant(args[1]) && self.graph[args[0]].ty != Type::F64 =>
            {
                self.equate(args[0], args[1]);
            }
            // A tag that is true is not nil.
            (Op::Compare(Compare::Lt), true)
                if self.graph[args[0]].ty == Type::I32
                    && self.graph.int_of(args[0]) == Some(Tag::FALSE.0.into()) =>
            {
                let (nil, no) = (self.graph.i32(Tag::NIL.0), self.graph.i32(0));
                let is_nil = self.graph.create(Op::Compare(Compare::Eq), Type::I32, &[args[1], nil]);
                self.number(is_nil, no);
            }
            (Op::Binary(Binary::And), true) | (Op::Binary(Binary::Or), false) => {
                args.into_iter().for_each(|part| self.learn(part, truth));
            }
            _ => {}
        }
    }

    fn equate(&mut self, value: Val, constant: Val) {
        if self.graph.is_constant(value) {
            return;
        }
        self.facts.insert(value.index(), self.block, value, constant);
        // Most facts are about comparisons, which are not what gets stored.
        if !matches!(self.graph[value].op, Op::Compare(_)) {
            for known in self.memory.known.iter_mut().filter(|known| known.value == value) {
                known.value = constant;
            }
        }
        if let Some(bits) = self.graph.converted(value, Unary::BitsToPtr)
            && let Op::Object(address) = self.graph[constant].op
        {
            let constant = self.graph.object(Type::I64, address);
            self.equate(bits, constant);
        }
    }

    /// Gives a state if the instruction always leaves through it.
    #[inline(never)]
    fn visit_inst(&mut self, value: Val) -> Option<StateId> {
        // Folding needs the graph, so the operands are taken out of it for the while.
        let Inst { op, ty, ref mut args } = self.graph[value];
        let mut inst = Inst { op, ty, args: std::mem::take(args) };
        if let Op::HelperTag = op {
            // It names its helper, whatever is known of the helper's payload.
            inst.args[0] = self.aliases.resolve(inst.args[0]);
        } else {
            inst.args.iter_mut().for_each(|arg| *arg = self.operand(*arg));
        }
        let same = self.graph.fold(&mut inst).or_else(|| match inst.op {
            Op::Load(access) => self.memory.find(self.graph, inst.args[0], access, inst.ty),
            op if op.is_pure() => self.find_numbered(&inst),
            _ => None,
        });
        if let Some(same) = same {
            self.aliases.set(value, same);
            return None;
        }
        let op = inst.op;
        self.graph[value] = inst;
        self.define(value);
        match op {
            Op::Guard { expected, exit } => return self.visit_guard(value, expected, exit),
            Op::Store(access) if !self.visit_store(value, access) => return None,
            Op::Barrier | Op::ItemBarrier if !self.needs_barrier(value) => return None,
            Op::Load(access) => {
                self.memory.learn(self.graph[value].args[0], access, value);
                self.unseen_stores.retain(|store| store.1.class != access.class);
            }
            Op::Allocate(_) => self.memory.unwatched.push(value),
            op if op.is_pure() => self.number(value, value),
            Op::Call { .. } | Op::Poll(..) | Op::Helper { .. } => {
                self.memory.clobber(op);
                self.unseen_stores.clear();
                self.weak_guards.clear();
            }
            _ => {}
        }
        self.kept.push(value);
        None
    }

    /// Says whether the store is needed.
    fn visit_store(&mut self, store: Val, access: Access) -> bool {
        let (base, value) = (self.graph[store].args[0], self.graph[store].args[1]);
        if access.class == AliasClass::ENGINE {
            return true;
        }
        if self.memory.find(self.graph, base, access, self.graph[value].ty) == Some(value) {
            return false;
        }
        self.memory.store(self.graph, &self.ages, base, access, value);
        let overwritten =
            |&(earlier, place): &(Val, Access)| place == access && self.graph[earlier].args[0] == base;
        if let Some(index) = self.unseen_stores.iter().position(overwritten) {
            let (earlier, _) = self.unseen_stores.swap_remove(index);
            let at = self.kept.iter().rposition(|&kept| kept == earlier).expect("the store is in this block");
            self.kept.remove(at);
        }
        self.unseen_stores.push((store, access));
        true
    }

    fn needs_barrier(&mut self, barrier: Val) -> bool {
        let (object, tag) = (self.graph[barrier].args[0], self.graph[barrier].args[1]);
        let is_reference = self.graph.int_of(tag).map(|tag| Tag(tag as i32).is_reference());
        if is_reference == Some(false) || self.memory.unwatched.contains(&object) {
            return false;
        }
        let remembers = is_reference == Some(true) && self.graph[barrier].op == Op::Barrier;
        self.memory.unwatched.extend(remembers.then_some(object));
        true
    }

    fn visit_guard(&mut self, guard: Val, expected: bool, exit: StateId) -> Option<StateId> {
        let (condition, is_upright) = self.without_negation(self.graph[guard].args[0]);
        let expected = expected == is_upright;
        if let Some(truth) = self.graph.bits_of(condition) {
            return ((truth != 0) != expected).then_some(exit);
        }
        self.graph[guard].op = Op::Guard { expected, exit };
        self.graph[guard].args[0] = condition;
        self.learn(condition, expected);
        self.unseen_stores.clear();
        let test = &self.graph[condition];
        let is_tag_test =
            matches!(test.op, Op::Compare(Compare::Eq)) && self.graph[test.args[0]].ty == Type::I32;
        match is_tag_test.then(|| self.graph.bits_of(test.args[1])).flatten() {
            _ if !self.graph[exit].reason.is_speculative() => self.weak_guards.clear(),
            Some(0) if !expected => self.weak_guards.push((self.graph[condition].args[0], guard)),
            Some(1..) if expected && self.strengthen(condition) => return None,
            _ => {}
        }
        self.kept.push(guard);
        None
    }

    /// Moves a test of a tag up into the guard that it is not nil. If it fails there, the
    /// interpreter soon meets the same failure.
    fn strengthen(&mut self, test: Val) -> bool {
        let Some(index) = self.weak_guards.iter().position(|weak| weak.0 == self.graph[test].args[0]) else {
            return false;
        };
        let (_, guard) = self.weak_guards.swap_remove(index);
        self.graph.share_source(Some(guard));
        let condition = self.graph.add_inst(self.graph[test].clone());
        self.graph.share_source(None);
        let at = self.kept.iter().rposition(|&kept| kept == guard).expect("the guard is in this block");
        self.kept.insert(at, condition);
        self.graph[guard].args[0] = condition;
        if let Op::Guard { expected, .. } = &mut self.graph[guard].op {
            *expected = true;
        }
        true
    }
}
