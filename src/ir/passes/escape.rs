//! Escape analysis. An object that only its own loads and stores, other such objects and frame
//! states refer to is not allocated: its fields become values, and an exit builds it if it must.
//! Its bytes still count toward the next collection, as a program may allocate to bring one on.
//!
//! The graph is walked on the bet that every allocation can go, and again without those that
//! escaped, until a walk succeeds. Nothing is changed before then.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::aliases::Aliases;
use crate::base::{Compare, Unary};
use crate::ir::{Access, BlockId, Cfg, End, FrameState, Graph, Op, StateId, Type, Val, VirtualObject};

/// Each failed walk rules something out, but chains of objects could take one walk per link.
const MAX_WALKS: usize = 12;

/// The objects that are virtual at one point. They are shared until they change.
type Objects = Rc<Vec<Rc<VirtualObject>>>;

/// What failed walks have shown.
#[derive(Default)]
struct Lessons {
    escapes: FxHashSet<Val>,
    /// The fields that change in the loop with this header.
    changes: FxHashMap<BlockId, Vec<(Val, Access, Type)>>,
}

/// A parameter for a field that has several values at a join.
struct Phi {
    block: BlockId,
    param: Val,
    field: (Val, Access),
}

/// An exit that holds virtual objects.
struct Exit {
    /// Its instruction, or else its block.
    user: Result<Val, BlockId>,
    state: StateId,
    objects: Vec<Rc<VirtualObject>>,
}

struct Walk<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    lessons: &'a mut Lessons,
    has_failed: bool,
    /// By value: pointers into virtual objects, and payloads that are such pointers.
    pointers: Vec<Option<(Val, i32)>>,
    aliases: Aliases,
    removed: Vec<Val>,
    phis: Vec<Phi>,
    exits: Vec<Exit>,
    at_start: FxHashMap<BlockId, Objects>,
    at_end: Vec<Objects>,
}

/// Says whether it removed any.
pub fn remove_allocations(graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let count_in =
        |&block: &BlockId| graph[block].insts.iter().filter(|&&inst| graph[inst].op.is_allocation()).count();
    let allocations: usize = cfg.order.iter().map(count_in).sum();
    let mut lessons = Lessons::default();
    for _ in 0..MAX_WALKS {
        if lessons.escapes.len() == allocations {
            break;
        }
        let mut walk = Walk {
            at_end: vec![Objects::default(); graph.blocks.len()],
            pointers: vec![None; graph.insts.len()],
            graph,
            cfg,
            lessons: &mut lessons,
            has_failed: false,
            aliases: Aliases::default(),
            removed: Vec::new(),
            phis: Vec::new(),
            exits: Vec::new(),
            at_start: FxHashMap::default(),
        };
        cfg.order.iter().for_each(|&block| walk.visit(block));
        if !walk.has_failed {
            let aliases = walk.commit();
            *cfg = Cfg::new(graph);
            aliases.apply(graph, cfg);
            return true;
        }
    }
    false
}

/// Gives a block whose jump is one edge from a block to another, and so can pass arguments.
fn jump_between(graph: &mut Graph, from: BlockId, to: BlockId) -> BlockId {
    let End::Branch(condition, yes, no) = graph[from].end else { return from };
    let between = graph.add_block();
    graph[between].end = End::Jump(to, Vec::new());
    graph[from].end =
        if yes == to { End::Branch(condition, between, no) } else { End::Branch(condition, yes, between) };
    between
}

fn find(objects: &Objects, allocation: Val) -> Option<&Rc<VirtualObject>> {
    objects.iter().rev().find(|object| object.allocation == allocation)
}

fn read(objects: &Objects, (allocation, access): (Val, Access)) -> Option<Val> {
    find(objects, allocation)?.fields.iter().find(|field| field.0 == access).map(|field| field.1)
}

fn write(objects: &mut Objects, (allocation, access): (Val, Access), value: Val) {
    if let Some(object) =
        Rc::make_mut(objects).iter_mut().rev().find(|object| object.allocation == allocation)
    {
        let fields = &mut Rc::make_mut(object).fields;
        match fields.iter_mut().find(|field| field.0 == access) {
            Some(field) => field.1 = value,
            None => fields.push((access, value)),
        }
    }
}

impl Walk<'_> {
    #[inline]
    fn pointer(&self, value: Val) -> Option<(Val, i32)> {
        *self.pointers.get(self.aliases.resolve(value).index())?
    }

    #[inline]
    fn escape(&mut self, value: Val, objects: &Objects) {
        if let Some((allocation, _)) = self.pointer(value) {
            self.escape_object(allocation, objects);
        }
    }

    fn escape_object(&mut self, allocation: Val, objects: &Objects) {
        let mut work = Vec::new();
        let mut next = Some(allocation);
        while let Some(allocation) = next {
            if self.lessons.escapes.insert(allocation) {
                self.has_failed = true;
                let fields = find(objects, allocation).into_iter().flat_map(|object| &object.fields);
                work.extend(fields.filter_map(|field| Some(self.pointer(field.1)?.0)));
            }
            next = work.pop();
        }
    }

    #[inline(never)]
    fn visit(&mut self, block: BlockId) {
        let mut objects = self.enter(block);
        let insts = std::mem::take(&mut self.graph[block].insts);
        for &value in &insts {
            // An object's uses lie where it is still known, so without objects only an allocation matters.
            if !objects.is_empty() || self.graph[value].op.is_allocation() {
                self.visit_inst(value, &mut objects);
            }
        }
        self.graph[block].insts = insts;
        for index in 0..self.graph[block].end.operands().len() {
            self.escape(self.graph[block].end.operands()[index], &objects);
        }
        if let End::Exit(state) = self.graph[block].end {
            self.describe(Err(block), state, &objects);
        }
        for &next in &self.graph[block].end.successors() {
            if self.cfg.is_back_edge(block, next) {
                self.close_loop(next, &objects);
            }
        }
        self.at_end[block.index()] = objects;
    }

    fn visit_inst(&mut self, value: Val, objects: &mut Objects) {
        let inst = &self.graph[value];
        if inst.op.is_allocation() || inst.args.iter().any(|&arg| self.pointer(arg).is_some()) {
            if self.absorb(value, objects) {
                return self.removed.push(value);
            }
            for index in 0..self.graph[value].args.len() {
                self.escape(self.graph[value].args[index], objects);
            }
        }
        if let Some(state) = self.graph[value].op.state() {
            self.describe(Ok(value), state, objects);
        }
    }

    fn enter(&mut self, block: BlockId) -> Objects {
        if let [first, others @ ..] = self.cfg.predecessors(block)
            && !self.cfg.is_loop_header(block)
            && others.iter().all(|other| Rc::ptr_eq(&self.at_end[other.index()], &self.at_end[first.index()]))
        {
            return self.at_end[first.index()].clone();
        }
        let forward = self.cfg.forward_predecessors(block).iter();
        let incoming: Vec<Objects> = forward.map(|from| self.at_end[from.index()].clone()).collect();
        let mut objects = incoming.first().cloned().unwrap_or_default();
        let mut joined = self.lessons.changes.get(&block).cloned().unwrap_or_default();
        if incoming.len() > 1 {
            Rc::make_mut(&mut objects)
                .retain(|object| incoming.iter().all(|other| find(other, object.allocation).is_some()));
            for object in objects.iter() {
                let versions = incoming.iter().filter_map(|other| find(other, object.allocation));
                if versions.clone().all(|version| Rc::ptr_eq(version, object)) {
                    continue;
                }
                for &(access, value) in versions
                    .filter(|&version| !Rc::ptr_eq(version, object))
                    .chain([object])
                    .flat_map(|version| &version.fields)
                {
                    let field = (object.allocation, access, self.graph[value].ty);
                    if incoming.iter().any(|other| read(other, (field.0, access)) != Some(value))
                        && !joined.contains(&field)
                    {
                        joined.push(field);
                    }
                }
            }
        }
        for (allocation, access, ty) in joined {
            if find(&objects, allocation).is_some() {
                let (field, param) = ((allocation, access), self.graph.create(Op::Param, ty, &[]));
                incoming.iter().for_each(|other| {
                    read(other, field).into_iter().for_each(|input| self.escape(input, other))
                });
                write(&mut objects, field, param);
                self.phis.push(Phi { block, param, field });
            }
        }
        if self.cfg.is_loop_header(block) {
            self.at_start.insert(block, objects.clone());
        }
        objects
    }

    fn close_loop(&mut self, header: BlockId, objects: &Objects) {
        let before = self.at_start[&header].clone();
        let has_changed = |object: &&Rc<VirtualObject>| {
            find(&before, object.allocation).is_some_and(|earlier| !Rc::ptr_eq(earlier, object))
        };
        for object in objects.iter().filter(has_changed) {
            for &(access, value) in object
                .fields
                .iter()
                .filter(|field| read(&before, (object.allocation, field.0)) != Some(field.1))
            {
                self.escape(value, objects);
                let (changes, field) = (
                    self.lessons.changes.entry(header).or_default(),
                    (object.allocation, access, self.graph[value].ty),
                );
                if !changes.contains(&field) {
                    changes.push(field);
                    self.has_failed = true;
                }
            }
        }
    }

    /// Does an allocation, or an instruction that uses a virtual object, on virtual objects if it can.
    fn absorb(&mut self, value: Val, objects: &mut Objects) -> bool {
        let inst = &self.graph[value];
        if let Op::Allocate(bytes) = inst.op {
            let is_virtual = !self.lessons.escapes.contains(&value);
            if is_virtual {
                self.pointers[value.index()] = Some((value, 0));
                Rc::make_mut(objects).push(Rc::new(VirtualObject {
                    allocation: value,
                    bytes,
                    fields: Vec::new(),
                }));
            }
            return is_virtual;
        }
        if let Op::Compare(Compare::Eq) = inst.op {
            let is_same = self.pointer(inst.args[0]) == self.pointer(inst.args[1]);
            let truth = self.graph.i32(is_same.into());
            self.aliases.set(value, truth);
            return true;
        }
        let Some((allocation, offset)) = inst.args.first().and_then(|&base| self.pointer(base)) else {
            return false;
        };
        let field = |access: Access| (allocation, Access { offset: access.offset + offset, ..access });
        match inst.op {
            Op::Unary(Unary::PtrToBits | Unary::BitsToPtr) => {
                self.pointers[value.index()] = Some((allocation, offset))
            }
            Op::Offset => match self
                .graph
                .int_of(self.aliases.resolve(inst.args[1]))
                .and_then(|bytes| i16::try_from(bytes).ok())
            {
                Some(bytes) => self.pointers[value.index()] = Some((allocation, offset + i32::from(bytes))),
                None => return false,
            },
            Op::Load(access) => {
                match read(objects, field(access)).filter(|&stored| self.graph[stored].ty == inst.ty) {
                    Some(stored) => self.aliases.set(value, stored),
                    None => return false,
                }
            }
            Op::Store(access) => {
                // A load that no guard has ruled out yet may read anywhere, but a store may not.
                let is_inside = find(objects, allocation)
                    .is_some_and(|object| (0..object.bytes as i32).contains(&field(access).1.offset));
                if !is_inside || self.lessons.escapes.contains(&allocation) {
                    return false;
                }
                write(objects, field(access), self.aliases.resolve(inst.args[1]));
            }
            Op::Barrier | Op::ItemBarrier => {}
            _ => return false,
        }
        true
    }

    /// Notes the virtual objects that a state reaches.
    fn describe(&mut self, user: Result<Val, BlockId>, state: StateId, objects: &Objects) {
        let is_call = user.is_ok_and(|inst| matches!(self.graph[inst].op, Op::Call { .. }));
        // A walk that has failed only goes on to learn what else escapes.
        if objects.is_empty() || self.has_failed && !is_call {
            return;
        }
        let mut work = Vec::new();
        for frame in self.graph.frames(state) {
            work.extend(frame.payloads().filter_map(|payload| self.pointer(payload)));
        }
        let mut reached = Vec::<Rc<VirtualObject>>::new();
        while let Some((allocation, _)) = work.pop() {
            if let Some(object) = find(objects, allocation)
                && reached.iter().all(|other| other.allocation != allocation)
            {
                work.extend(object.fields.iter().filter_map(|field| self.pointer(field.1)));
                reached.push(object.clone());
            }
        }
        if reached.is_empty() {
            return;
        }
        if is_call {
            let slots: Vec<Val> = self.graph.frames(state).flat_map(FrameState::payloads).collect();
            // At a call, the references in their fields are spilled to the frame's spare slots.
            let fields = reached.iter().flat_map(|object| &object.fields).map(|field| field.1);
            let may_refer = |&value: &Val| {
                self.graph[value].ty != Type::I32
                    && !self.graph.is_constant(value)
                    && self.pointer(value).is_none()
            };
            let references = slots.iter().copied().chain(fields).filter(may_refer);
            if references.clone().count() >= slots.len()
                && references.collect::<FxHashSet<_>>().len() >= slots.len()
            {
                reached.iter().for_each(|object| self.escape(object.allocation, objects));
            }
        }
        self.exits.push(Exit { user, state, objects: reached });
    }

    /// Gives the replacements that remain to be made.
    fn commit(self) -> Aliases {
        let graph = self.graph;
        for phis in self.phis.chunk_by(|a, b| a.block == b.block) {
            let block = phis[0].block;
            graph[block].params.extend(phis.iter().map(|phi| phi.param));
            for &from in self.cfg.predecessors(block) {
                let jumper = jump_between(graph, from, block);
                for &Phi { param, field, .. } in phis {
                    let input = read(&self.at_end[from.index()], field)
                        .unwrap_or_else(|| graph.constant(graph[param].ty, 0));
                    graph.push_argument(jumper, input);
                }
            }
        }
        let mut last = None;
        for Exit { user, state, objects } in self.exits {
            let objects = objects.into_iter().map(Rc::unwrap_or_clone).collect();
            let described = FrameState { objects, ..graph[state].clone() };
            let id =
                last.filter(|&last| graph[last] == described).unwrap_or_else(|| graph.add_state(described));
            last = Some(id);
            match user {
                Ok(inst) => *graph[inst].op.state_mut().expect("the user has a state") = id,
                Err(block) => graph[block].end = End::Exit(id),
            }
        }
        let mut is_removed = vec![false; graph.insts.len()];
        self.removed.iter().for_each(|inst| is_removed[inst.index()] = true);
        for &block in &self.cfg.order {
            let removed_bytes = |inst: &Val| match graph[*inst].op {
                Op::Allocate(bytes) if is_removed[inst.index()] => bytes,
                _ => 0,
            };
            let bytes = graph[block].insts.iter().map(removed_bytes).sum();
            graph[block].retain_insts(|inst| !is_removed[inst.index()]);
            if bytes > 0 {
                graph.emit(block, Op::Charge(bytes), Type::Void, &[]);
            }
        }
        for value in self.removed {
            if let Some((allocation, offset)) = self.pointers[value.index()] {
                graph[value].op = Op::Virtual { allocation, offset };
                graph[value].args.clear();
            }
        }
        self.aliases
    }
}
