//! One walk in dominator order that folds constants, propagates what guards and branches have
//! shown, numbers values, and removes redundant guards, loads, stores and barriers.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::aliases::Aliases;
use super::memory::{Known, Memory};
use crate::base::{AliasClass, Binary, Compare, Unary};
use crate::heap::Tag;
use crate::ir::{Access, BlockId, Cfg, End, Graph, Inst, Op, StateId, Type, Val};

/// Values, each valid in the blocks that one block dominates.
type Scoped = SmallVec<[(BlockId, Val); 1]>;

struct Simplifier<'a> {
    graph: &'a mut Graph,
    cfg: Cfg,
    aliases: Aliases,
    /// The constants that values are known to equal.
    facts: FxHashMap<Val, Scoped>,
    numbered: FxHashMap<Inst, Scoped>,
    ages: Vec<u32>,
    clock: u32,
    /// For each block, the forward edges that survive, with what is known on them.
    incoming: Vec<Vec<(BlockId, Memory)>>,
    has_lost_edges: bool,

    block: BlockId,
    memory: Memory,
    kept: Vec<Val>,
    /// Stores that nothing can have seen yet.
    unseen_stores: Vec<Val>,
    /// Guards that a tag is not nil, which a later guard on that tag may take the place of.
    weak_guards: Vec<(Val, Val)>,
}

/// Says whether any edge turned out never to be taken.
pub fn simplify(graph: &mut Graph) -> bool {
    let cfg = Cfg::new(graph);
    let order = cfg.order.clone();
    let mut pass = Simplifier {
        cfg,
        aliases: Aliases::default(),
        facts: FxHashMap::default(),
        numbered: FxHashMap::default(),
        ages: vec![u32::MAX; graph.insts.len()],
        clock: 0,
        incoming: vec![Vec::new(); graph.blocks.len()],
        has_lost_edges: false,
        block: Graph::ENTRY,
        memory: Memory::default(),
        kept: Vec::new(),
        unseen_stores: Vec::new(),
        weak_guards: Vec::new(),
        graph,
    };
    for block in order {
        if block == Graph::ENTRY || !pass.incoming[block.index()].is_empty() {
            pass.visit(block);
        }
    }
    pass.aliases.apply(pass.graph);
    pass.has_lost_edges
}

impl Simplifier<'_> {
    fn in_scope(&self, candidates: Option<&Scoped>) -> Option<Val> {
        candidates?.iter().rev().find(|(home, _)| self.cfg.dominates(*home, self.block)).map(|found| found.1)
    }

    fn operand(&self, value: Val) -> Val {
        let value = self.aliases.resolve(value);
        self.in_scope(self.facts.get(&value)).unwrap_or(value)
    }

    fn define(&mut self, value: Val) {
        self.clock += 1;
        if let Some(age) = self.ages.get_mut(value.index()) {
            *age = self.clock;
        }
    }

    fn visit(&mut self, block: BlockId) {
        self.block = block;
        self.unseen_stores.clear();
        self.weak_guards.clear();
        self.enter();
        self.graph[block].params.clone().into_iter().for_each(|param| self.define(param));
        let mut certain_exit = None;
        for value in std::mem::take(&mut self.graph[block].insts) {
            certain_exit = self.visit_inst(value);
            if certain_exit.is_some() {
                break;
            }
        }
        self.graph[block].insts = std::mem::take(&mut self.kept);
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
        self.has_lost_edges |= end.successors().len() < edges;
        for next in end.successors().into_iter().filter(|&next| !self.cfg.is_back_edge(block, next)) {
            self.incoming[next.index()].push((block, self.memory.clone()));
        }
        self.graph[block].end = end;
    }

    /// Works out what is known at the start of the block.
    #[inline(never)]
    fn enter(&mut self) {
        let (block, is_loop) = (self.block, self.cfg.is_loop_header(self.block));
        let mut edges = std::mem::take(&mut self.incoming[block.index()]);
        if !is_loop && !edges.is_empty() {
            for (index, &param) in self.graph[block].params.iter().enumerate() {
                let input = |edge: &(BlockId, Memory)| self.graph[edge.0].end.operands()[index];
                if edges.iter().all(|edge| input(edge) == input(&edges[0])) {
                    self.aliases.set(param, input(&edges[0]));
                }
            }
        }
        let Some((from, memory)) = edges.pop() else { return };
        self.memory = memory;
        if let End::Branch(condition, yes, no) = self.graph[from].end
            && edges.is_empty()
            && yes != no
        {
            self.learn(condition, block == yes);
        }
        if !edges.is_empty() {
            self.meet(from, &edges, is_loop);
        }
        if is_loop {
            self.memory.enter_loop(self.graph, &self.cfg, block);
        }
    }

    /// Keeps what the other edges know too. Where their values differ, a parameter joins them.
    fn meet(&mut self, last: BlockId, others: &[(BlockId, Memory)], is_loop: bool) {
        let jumps = |from: BlockId| matches!(self.graph[from].end, End::Jump(..));
        let can_join = !is_loop && jumps(last) && others.iter().all(|edge| jumps(edge.0));
        self.memory.unwatched.retain(|object| others.iter().all(|edge| edge.1.unwatched.contains(object)));
        for Known { base, access, mut value } in std::mem::take(&mut self.memory.known) {
            let ty = self.graph[value].ty;
            let found: Option<SmallVec<[Val; 4]>> =
                others.iter().map(|edge| edge.1.find(self.graph, base, access, ty)).collect();
            let Some(found) = found else { continue };
            if found.iter().any(|&other| other != value) {
                if !can_join {
                    continue;
                }
                others.iter().zip(found).for_each(|(edge, other)| self.graph.push_argument(edge.0, other));
                self.graph.push_argument(last, value);
                value = self.graph.add_param(self.block, ty);
            }
            self.memory.known.push(Known { base, access, value });
        }
    }

    /// The condition under any negations, and whether there was an even number of them.
    fn without_negation(&self, condition: Val) -> (Val, bool) {
        let inst = &self.graph[condition];
        if inst.op == Op::Binary(Binary::Xor) && self.graph.bits_of(inst.args[1]) == Some(1) {
            let (inner, is_upright) = self.without_negation(self.operand(inst.args[0]));
            return (inner, !is_upright);
        }
        (condition, true)
    }

    fn learn(&mut self, condition: Val, truth: bool) {
        let constant = self.graph.i32(truth.into());
        self.equate(condition, constant);
        let Inst { op, args, .. } = self.graph[condition].clone();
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
                let is_nil =
                    Inst { op: Op::Compare(Compare::Eq), ty: Type::I32, args: [args[1], nil][..].into() };
                self.numbered.entry(is_nil).or_default().push((self.block, no));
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
        self.facts.entry(value).or_default().push((self.block, constant));
        self.memory
            .known
            .iter_mut()
            .filter(|known| known.value == value)
            .for_each(|known| known.value = constant);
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
        let mut inst = self.graph[value].clone();
        if inst.op == Op::HelperTag {
            // It names its helper, whatever is known of the helper's payload.
            inst.args[0] = self.aliases.resolve(inst.args[0]);
        } else {
            inst.args.iter_mut().for_each(|arg| *arg = self.operand(*arg));
        }
        let same = self.graph.fold(&mut inst).or_else(|| match inst.op {
            Op::Load(access) => self.memory.find(self.graph, inst.args[0], access, inst.ty),
            op if op.is_pure() => self.in_scope(self.numbered.get(&inst)),
            _ => None,
        });
        if let Some(same) = same {
            self.aliases.set(value, same);
            return None;
        }
        self.graph[value] = inst.clone();
        self.define(value);
        match inst.op {
            Op::Guard { expected, exit } => return self.visit_guard(value, expected, exit),
            Op::Store(access) if !self.visit_store(value, access) => return None,
            Op::Barrier if !self.needs_barrier(inst.args[0], inst.args[1]) => return None,
            Op::Load(access) => {
                self.memory.learn(inst.args[0], access, value);
                self.unseen_stores.retain(
                    |&store| !matches!(self.graph[store].op, Op::Store(other) if other.class == access.class),
                );
            }
            Op::Allocate(_) => self.memory.unwatched.push(value),
            op if op.is_pure() => self.numbered.entry(inst).or_default().push((self.block, value)),
            Op::Call { .. } | Op::Poll(_) | Op::Helper { .. } => {
                self.memory.clobber(inst.op);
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
        let overwritten = |&earlier: &Val| {
            self.graph[earlier].op == Op::Store(access) && self.graph[earlier].args[0] == base
        };
        if let Some(index) = self.unseen_stores.iter().position(overwritten) {
            let earlier = self.unseen_stores.swap_remove(index);
            let at = self.kept.iter().rposition(|&kept| kept == earlier).expect("the store is in this block");
            self.kept.remove(at);
        }
        self.unseen_stores.push(store);
        true
    }

    fn needs_barrier(&mut self, object: Val, tag: Val) -> bool {
        let is_reference = self.graph.int_of(tag).map(|tag| Tag(tag as i32).is_reference());
        if is_reference == Some(false) || self.memory.unwatched.contains(&object) {
            return false;
        }
        self.memory.unwatched.extend((is_reference == Some(true)).then_some(object));
        true
    }

    fn visit_guard(&mut self, guard: Val, expected: bool, exit: StateId) -> Option<StateId> {
        let (condition, is_upright) = self.without_negation(self.graph[guard].args[0]);
        let expected = expected == is_upright;
        if let Some(truth) = self.graph.bits_of(condition) {
            return ((truth != 0) != expected).then_some(exit);
        }
        self.graph[guard] =
            Inst { op: Op::Guard { expected, exit }, ty: Type::Void, args: [condition][..].into() };
        self.learn(condition, expected);
        self.unseen_stores.clear();
        let test = self.graph[condition].clone();
        let is_tag_test = test.op == Op::Compare(Compare::Eq) && self.graph[test.args[0]].ty == Type::I32;
        match is_tag_test.then(|| self.graph.bits_of(test.args[1])).flatten() {
            _ if !self.graph[exit].reason.is_speculative() => self.weak_guards.clear(),
            Some(0) if !expected => self.weak_guards.push((test.args[0], guard)),
            Some(1..) if expected && self.strengthen(&test) => return None,
            _ => {}
        }
        self.kept.push(guard);
        None
    }

    /// Moves a test of a tag up into the guard that it is not nil. If it fails there, the
    /// interpreter soon meets the same failure.
    fn strengthen(&mut self, test: &Inst) -> bool {
        let Some(index) = self.weak_guards.iter().position(|weak| weak.0 == test.args[0]) else {
            return false;
        };
        let (_, guard) = self.weak_guards.swap_remove(index);
        self.graph.share_source(Some(guard));
        let condition = self.graph.create(test.op, test.ty, &test.args);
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
