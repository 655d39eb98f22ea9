//! What is known of memory at one point, for removing loads, stores and barriers.

use crate::base::AliasClass;
use crate::ir::{Access, BlockId, Cfg, Graph, Op, Type, Val};

/// Bounds the cost of each load and store. The oldest knowledge goes first.
const MAX_KNOWN: usize = 160;

#[derive(Clone, Copy, PartialEq)]
pub struct Known {
    pub base: Val,
    pub access: Access,
    pub value: Val,
}

#[derive(Clone, Default)]
pub struct Memory {
    pub known: Vec<Known>,
    /// Objects that are young or remembered, as they stay until the next collection.
    pub unwatched: Vec<Val>,
}

fn overlap(a: Access, b: Access) -> bool {
    (a.class, a.offset) == (b.class, b.offset)
}

/// The object that a pointer points into, as far as the graph shows.
fn root(graph: &Graph, mut pointer: Val) -> Val {
    while graph[pointer].op == Op::Offset {
        pointer = graph[pointer].args[0];
    }
    pointer
}

/// `ages` numbers values in the order of their definition.
fn are_distinct(graph: &Graph, ages: &[u32], a: Val, b: Val) -> bool {
    let ((base_a, offset_a), (base_b, offset_b)) = (graph.split_offset(a), graph.split_offset(b));
    if base_a == base_b {
        return offset_a != offset_b;
    }
    let (a, b) = (root(graph, a), root(graph, b));
    let age = |value: Val| ages.get(value.index()).copied().filter(|_| !graph.is_constant(value));
    let predates = |old: Val, new: Val| {
        graph[new].op.is_allocation()
            && (graph.is_constant(old) || age(old).is_some_and(|old| Some(old) < age(new)))
    };
    predates(a, b) || predates(b, a) || a != b && graph.is_constant(a) && graph.is_constant(b)
}

impl Memory {
    pub fn find(&self, graph: &Graph, base: Val, access: Access, ty: Type) -> Option<Val> {
        let mut found = self.known.iter().rev().filter(|known| known.base == base && known.access == access);
        found.next().map(|known| known.value).filter(|&value| graph[value].ty == ty)
    }

    pub fn learn(&mut self, base: Val, access: Access, value: Val) {
        if access.class != AliasClass::ENGINE {
            if self.known.len() == MAX_KNOWN {
                self.known.remove(0);
            }
            self.known.push(Known { base, access, value });
        }
    }

    pub fn store(&mut self, graph: &Graph, ages: &[u32], base: Val, access: Access, value: Val) {
        // Places that hold different constants are different places.
        let old = self.find(graph, base, access, graph[value].ty).and_then(|old| graph.bits_of(old));
        let differs =
            |known: &Known| old.zip(graph.bits_of(known.value)).is_some_and(|(old, other)| old != other);
        let is_initial = access.class == AliasClass::IMMUTABLE;
        self.known.retain(|known| {
            !overlap(known.access, access)
                || known.base != base
                    && (is_initial || differs(known) || are_distinct(graph, ages, known.base, base))
        });
        self.learn(base, access, value);
    }

    /// Forgets what an instruction other than a store may change.
    pub fn clobber(&mut self, op: Op) {
        match op {
            Op::Call { .. } => {
                self.known.retain(|known| known.access.class == AliasClass::IMMUTABLE);
                self.unwatched.clear();
            }
            Op::Poll(_) => self.unwatched.clear(),
            Op::Helper { effects, .. } if effects.writes != 0 => {
                self.known.retain(|known| !effects.writes(known.access.class))
            }
            _ => {}
        }
    }

    /// Forgets what any iteration of a loop may change.
    pub fn enter_loop(&mut self, graph: &Graph, cfg: &Cfg, header: BlockId) {
        let body = cfg.loop_body(header);
        let insts = || body.iter().flat_map(|&block| &graph[block].insts).map(|&inst| (inst, &graph[inst]));
        let fresh: Vec<Val> =
            insts().filter(|(_, inst)| inst.op.is_allocation()).map(|(value, _)| value).collect();
        for (_, inst) in insts() {
            match inst.op {
                Op::Store(access)
                    if access.class != AliasClass::IMMUTABLE
                        && !fresh.contains(&root(graph, inst.args[0])) =>
                {
                    // Storing the constant that is there already changes nothing.
                    let keeps = |known: &Known| graph.is_constant(known.value) && known.value == inst.args[1];
                    self.known.retain(|known| !overlap(known.access, access) || keeps(known));
                }
                op => self.clobber(op),
            }
        }
    }
}
