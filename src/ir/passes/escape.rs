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
type Objects = Vec<Rc<VirtualObject>>;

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

struct Walk<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    lessons: &'a mut Lessons,
    has_failed: bool,
    /// Pointers into virtual objects, and payloads that are such pointers.
    pointers: FxHashMap<Val, (Val, i32)>,
    aliases: Aliases,
    removed: FxHashSet<Val>,
    phis: Vec<Phi>,
    /// Each exit that holds virtual objects, by its instruction or else its block.
    exits: Vec<(Result<Val, BlockId>, StateId, Vec<VirtualObject>)>,
    at_start: FxHashMap<BlockId, Objects>,
    at_end: Vec<Objects>,
}

/// Says whether it changed the graph.
pub fn remove_allocations(graph: &mut Graph) -> bool {
    let cfg = Cfg::new(graph);
    if !cfg.order.iter().flat_map(|&block| &graph[block].insts).any(|&inst| graph[inst].op.is_allocation()) {
        return false;
    }
    split_joining_edges(graph, &cfg);
    let (cfg, mut lessons) = (Cfg::new(graph), Lessons::default());
    for _ in 0..MAX_WALKS {
        let mut walk = Walk {
            at_end: vec![Vec::new(); graph.blocks.len()],
            graph,
            cfg: &cfg,
            lessons: &mut lessons,
            has_failed: false,
            pointers: FxHashMap::default(),
            aliases: Aliases::default(),
            removed: FxHashSet::default(),
            phis: Vec::new(),
            exits: Vec::new(),
            at_start: FxHashMap::default(),
        };
        cfg.order.iter().for_each(|&block| walk.visit(block));
        if !walk.has_failed {
            walk.commit();
            break;
        }
    }
    true
}

/// Gives every edge into a join a jump, which can pass arguments.
fn split_joining_edges(graph: &mut Graph, cfg: &Cfg) {
    for &block in &cfg.order {
        if let End::Branch(condition, yes, no) = graph[block].end {
            let [yes, no] = [yes, no].map(|target| {
                if cfg.predecessors(target).len() == 1 {
                    return target;
                }
                let between = graph.add_block();
                graph[between].end = End::Jump(target, Vec::new());
                between
            });
            graph[block].end = End::Branch(condition, yes, no);
        }
    }
}

fn find(objects: &Objects, allocation: Val) -> Option<&Rc<VirtualObject>> {
    objects.iter().rev().find(|object| object.allocation == allocation)
}

fn read(objects: &Objects, (allocation, access): (Val, Access)) -> Option<Val> {
    find(objects, allocation)?.fields.iter().find(|field| field.0 == access).map(|field| field.1)
}

fn write(objects: &mut Objects, (allocation, access): (Val, Access), value: Val) {
    if let Some(object) = objects.iter_mut().rev().find(|object| object.allocation == allocation) {
        let fields = &mut Rc::make_mut(object).fields;
        match fields.iter_mut().find(|field| field.0 == access) {
            Some(field) => field.1 = value,
            None => fields.push((access, value)),
        }
    }
}

impl Walk<'_> {
    fn pointer(&self, value: Val) -> Option<(Val, i32)> {
        self.pointers.get(&self.aliases.resolve(value)).copied()
    }

    fn escape(&mut self, value: Val, objects: &Objects) {
        let mut work = vec![value];
        while let Some(value) = work.pop() {
            if let Some((allocation, _)) = self.pointer(value)
                && self.lessons.escapes.insert(allocation)
            {
                self.has_failed = true;
                work.extend(
                    find(objects, allocation).iter().flat_map(|object| &object.fields).map(|field| field.1),
                );
            }
        }
    }

    #[inline(never)]
    fn visit(&mut self, block: BlockId) {
        let mut objects = self.enter(block);
        for index in 0..self.graph[block].insts.len() {
            let value = self.graph[block].insts[index];
            if self.absorb(value, &mut objects) {
                self.removed.insert(value);
                continue;
            }
            self.graph[value].args.clone().into_iter().for_each(|arg| self.escape(arg, &objects));
            if let Some(state) = self.graph[value].op.state() {
                self.describe(Ok(value), state, &objects);
            }
        }
        let end = self.graph[block].end.clone();
        end.operands().iter().for_each(|&operand| self.escape(operand, &objects));
        match end {
            End::Exit(state) => self.describe(Err(block), state, &objects),
            End::Jump(header, _) if self.cfg.is_back_edge(block, header) => self.close_loop(header, &objects),
            _ => {}
        }
        self.at_end[block.index()] = objects;
    }

    fn enter(&mut self, block: BlockId) -> Objects {
        let forward =
            self.cfg.predecessors(block).iter().filter(|&&from| !self.cfg.is_back_edge(from, block));
        let incoming: Vec<Objects> = forward.map(|from| self.at_end[from.index()].clone()).collect();
        let mut objects = incoming.first().cloned().unwrap_or_default();
        let mut joined = self.lessons.changes.get(&block).cloned().unwrap_or_default();
        if incoming.len() > 1 {
            objects.retain(|object| incoming.iter().all(|other| find(other, object.allocation).is_some()));
            for object in &objects {
                let versions = incoming.iter().filter_map(|other| find(other, object.allocation));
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
        for object in objects.iter().filter(|object| find(&before, object.allocation).is_some()) {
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

    /// Does the instruction on virtual objects, if it is one that can be.
    fn absorb(&mut self, value: Val, objects: &mut Objects) -> bool {
        let inst = self.graph[value].clone();
        if let Op::Allocate(bytes) = inst.op {
            let is_virtual = !self.lessons.escapes.contains(&value);
            if is_virtual {
                self.pointers.insert(value, (value, 0));
                objects.push(Rc::new(VirtualObject { allocation: value, bytes, fields: Vec::new() }));
            }
            return is_virtual;
        }
        if inst.op == Op::Compare(Compare::Eq) && inst.args.iter().any(|&arg| self.pointer(arg).is_some()) {
            let truth = self.graph.i32((self.pointer(inst.args[0]) == self.pointer(inst.args[1])).into());
            self.aliases.set(value, truth);
            return true;
        }
        let Some((allocation, offset)) = inst.args.first().and_then(|&base| self.pointer(base)) else {
            return false;
        };
        let field = |access: Access| (allocation, Access { offset: access.offset + offset, ..access });
        match inst.op {
            Op::Unary(Unary::PtrToBits | Unary::BitsToPtr) => {
                _ = self.pointers.insert(value, (allocation, offset))
            }
            Op::Offset => match self
                .graph
                .int_of(self.aliases.resolve(inst.args[1]))
                .and_then(|bytes| i16::try_from(bytes).ok())
            {
                Some(bytes) => _ = self.pointers.insert(value, (allocation, offset + i32::from(bytes))),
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
            Op::Barrier => {}
            _ => return false,
        }
        true
    }

    /// Notes the virtual objects that a state reaches.
    fn describe(&mut self, user: Result<Val, BlockId>, state: StateId, objects: &Objects) {
        if objects.is_empty() {
            return;
        }
        let slots: Vec<Val> =
            self.graph.frames(state).flat_map(|frame| frame.slots().map(|slot| slot.2)).collect();
        let (mut work, mut reached) = (slots.clone(), Vec::<VirtualObject>::new());
        while let Some(value) = work.pop() {
            let object = self.pointer(value).and_then(|(allocation, _)| find(objects, allocation));
            if let Some(object) =
                object.filter(|object| reached.iter().all(|other| other.allocation != object.allocation))
            {
                work.extend(object.fields.iter().map(|field| field.1));
                reached.push(VirtualObject::clone(object));
            }
        }
        if user.is_ok_and(|inst| matches!(self.graph[inst].op, Op::Call { .. })) {
            // At a call, the references in their fields are spilled to the frame's spare slots.
            let fields = reached.iter().flat_map(|object| &object.fields).map(|field| field.1);
            let may_refer = |&value: &Val| {
                self.graph[value].ty != Type::I32
                    && !self.graph.is_constant(value)
                    && self.pointer(value).is_none()
            };
            if slots.iter().copied().chain(fields).filter(may_refer).collect::<FxHashSet<_>>().len()
                >= slots.len()
            {
                reached.iter().for_each(|object| self.escape(object.allocation, objects));
            }
        }
        if !reached.is_empty() {
            self.exits.push((user, state, reached));
        }
    }

    fn commit(self) {
        let graph = self.graph;
        for Phi { block, param, field } in self.phis {
            graph[block].params.push(param);
            for &from in self.cfg.predecessors(block) {
                let input = read(&self.at_end[from.index()], field)
                    .unwrap_or_else(|| graph.constant(graph[param].ty, 0));
                graph.push_argument(from, input);
            }
        }
        let mut last = None;
        for (user, original, objects) in self.exits {
            let described = FrameState { objects, ..graph[original].clone() };
            let id =
                last.filter(|&last| graph[last] == described).unwrap_or_else(|| graph.add_state(described));
            last = Some(id);
            match user {
                Ok(inst) => *graph[inst].op.state_mut().expect("the user has a state") = id,
                Err(block) => graph[block].end = End::Exit(id),
            }
        }
        for &block in &self.cfg.order {
            let removed_bytes = |inst: &Val| match graph[*inst].op {
                Op::Allocate(bytes) if self.removed.contains(inst) => bytes,
                _ => 0,
            };
            let bytes = graph[block].insts.iter().map(removed_bytes).sum();
            graph[block].insts.retain(|inst| !self.removed.contains(inst));
            if bytes > 0 {
                graph.emit(block, Op::Charge(bytes), Type::Void, &[]);
            }
        }
        for (value, (allocation, offset)) in self.pointers {
            graph[value].op = Op::Virtual { allocation, offset };
            graph[value].args.clear();
        }
        self.aliases.apply(graph);
    }
}
