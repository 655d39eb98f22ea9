//! Where a collection may happen, shows it the references that a frame state holds.

use super::{Content, Lowering};
use crate::base::{AliasClass, Unary, sort};
use crate::heap::{FunctionHome, MappedFrame, StackMap, StackMaps, Tag, Value};
use crate::ir::{Access, BlockId, FrameState, Graph, Op, Place, StateId, Type, Val};

/// A value that may be a reference, and the slot where the interpreter would keep it.
struct Root {
    home: Option<i32>,
    tag: Val,
    bits: Val,
}

impl Lowering<'_> {
    /// Forgets what is known of the stack, but for the references that the loop's blocks all leave in place.
    /// Those need no spilling in it.
    #[inline(never)]
    pub(super) fn enter_loop(&mut self, body: &[BlockId]) {
        let graph = &*self.graph;
        let mut kept: Vec<Content> = Vec::new();
        for content in std::mem::take(&mut self.stack).contents {
            // A spill keeps only one copy of a value.
            if kept.iter().all(|other| other.2 != content.2) {
                kept.push(content);
            }
        }
        for &value in body.iter().flat_map(|&block| &graph[block].insts) {
            match graph[value].op {
                Op::SetSlot(at) => {
                    kept.retain(|content| content.0 == graph[value].args[0] && content.1 != at)
                }
                Op::Helper { effects, .. } if effects.writes(AliasClass::STACK) => return,
                Op::Call { function, waiting } => {
                    kept.retain(|&content| content.1 < function && is_root_at_home(graph, waiting, content))
                }
                Op::Poll(state, _) => kept.retain(|&content| is_root_at_home(graph, state, content)),
                _ => {}
            }
        }
        self.stack.contents = kept;
    }

    /// Spills to the slots below `limit`, or to as many as it takes. Gives the position after them.
    pub(super) fn spill(&mut self, state: StateId, limit: Option<i32>) -> i32 {
        let (frame, mut map) = (self.graph[state].values[FrameState::FRAME], StackMap::default());
        map.live = vec![false; limit.unwrap_or(self.graph[state].end()) as usize];
        let mut roots = self.roots(state, &mut map.constants);
        let pointer = self.frame_pointer(frame, -1);
        let mut contents = Vec::with_capacity(roots.len());
        if let Some(index) = roots.iter().position(|root| {
            root.home == Some(-1) && self.graph.int_of(root.tag) == Some(Tag::FUNCTION.0.into())
        }) {
            let function = (frame, -1, roots.swap_remove(index).bits);
            if !self.stack.contents.contains(&function) {
                self.store(pointer, Access::engine(-Value::SIZE), function.2);
            }
            map.holds_function = true;
            contents.push(function);
        }
        // Values that are on the stack already stay where they are.
        roots.retain(|root| {
            let is_here = |content: &&Content| {
                content.0 == frame && content.2 == root.bits && (content.1 as usize) < map.live.len()
            };
            let found = self.stack.contents.iter().find(is_here).copied();
            found
                .inspect(|content| map.live[content.1 as usize] = true)
                .map(|content| contents.push(content))
                .is_none()
        });
        for Root { home, tag, bits } in roots {
            let home = home.map(|home| home as usize).filter(|&home| map.live.get(home) == Some(&false));
            let position = home.or_else(|| map.live.iter().rposition(|live| !live)).unwrap_or_else(|| {
                assert!(limit.is_none(), "escape analysis leaves a call's frame room for its references");
                map.live.push(false);
                map.live.len() - 1
            });
            map.live[position] = true;
            self.set_slot(frame, position as i32, tag, bits);
            contents.push((frame, position as i32, bits));
        }
        let (marker, end) =
            (self.graph.i32(StackMaps::marker(self.context.code, self.maps.len())), map.live.len() as i32);
        self.store(pointer, Access::engine(Value::TAG_OFFSET - Value::SIZE), marker);
        self.slots = self.slots.max(end);
        map.frames = self.graph.frames(state).map(|frame| self.map_frame(frame, &contents)).collect();
        self.stack.contents = contents;
        self.maps.push(map);
        end
    }

    /// Describes a frame for the stack walker. `spilled` is as `Stack::contents`.
    fn map_frame(&self, frame: &FrameState, spilled: &[Content]) -> MappedFrame {
        let Place { target, node, is_tail_call, callee_is_tail_call, .. } = frame.place;
        let function = frame.function();
        let function = match (self.graph[function].op, spilled.iter().find(|content| content.2 == function)) {
            (Op::Object(address), _) => FunctionHome::Constant(address),
            (_, Some(&(_, position, _))) => FunctionHome::Spilled((position + 1) as u32),
            _ => FunctionHome::Removed,
        };
        MappedFrame { target, node, function, is_tail_call, callee_is_tail_call }
    }

    /// The distinct references in a state, outermost first. Constant ones go to `constants`.
    fn roots(&mut self, state: StateId, constants: &mut Vec<usize>) -> Vec<Root> {
        let mut candidates = Vec::with_capacity((self.graph[state].end() + 1) as usize);
        constants.reserve(8);
        constants.push(self.context.target);
        for frame in self.graph.frames(state) {
            constants.push(frame.place.target);
            let inner = candidates.len();
            candidates.extend(frame.slots().map(|(position, tag, bits)| Root {
                home: Some(position),
                tag,
                bits,
            }));
            candidates[inner..].reverse();
        }
        candidates.reverse();
        for object in self.graph[state].objects.clone() {
            for &(access, value) in &object.fields {
                let tag =
                    object.fields.iter().find(|field| field.0.offset == access.offset + Value::TAG_OFFSET);
                match (self.graph[value].ty, self.graph[value].op, tag) {
                    (Type::I64, _, Some(tag)) => {
                        candidates.push(Root { home: None, tag: tag.1, bits: value })
                    }
                    (Type::Ptr, Op::Offset | Op::Const(_) | Op::Virtual { .. }, _) => {}
                    (Type::Ptr, ..) => {
                        let bits = self.emit(Op::Unary(Unary::PtrToBits), Type::I64, &[value]);
                        candidates.push(Root { home: None, tag: self.graph.i32(Tag::INTERNAL.0), bits });
                    }
                    _ => {}
                }
            }
        }
        let mut roots: Vec<Root> = Vec::with_capacity(candidates.len());
        for root in candidates {
            match self.graph[root.bits].op {
                _ if self.graph.int_of(root.tag).is_some_and(|tag| !Tag(tag as i32).is_reference()) => {}
                Op::Object(address) => constants.push(address),
                Op::Const(_) | Op::Virtual { .. } => {}
                _ if roots.iter().any(|other| other.bits == root.bits) => {}
                _ => roots.push(root),
            }
        }
        sort(constants);
        constants.dedup();
        roots
    }
}

/// Whether the state has a reference in just that place, which a spill therefore leaves there.
fn is_root_at_home(graph: &Graph, state: StateId, (frame, position, bits): Content) -> bool {
    let mut is_at_home = false;
    for (home, tag, _) in graph.frames(state).flat_map(FrameState::slots).filter(|slot| slot.2 == bits) {
        let tag = graph.int_of(tag).map(|tag| Tag(tag as i32));
        if home == -1 {
            // The function lies under the marker, and nowhere else.
            return position == -1
                && tag == Some(Tag::FUNCTION)
                && graph[state].values[FrameState::FRAME] == frame;
        }
        is_at_home |= home == position && tag.is_none_or(Tag::is_reference);
    }
    is_at_home && graph[state].values[FrameState::FRAME] == frame && !graph.is_constant(bits)
}
