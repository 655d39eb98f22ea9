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
    while let Op::Offset = graph[pointer].op {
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

/// Looks up the entries of one memory in another. Paths that meet mostly have theirs in the same order.
pub struct Search<'a> {
    known: &'a [Known],
    /// The index after that of the last entry found.
    next: usize,
}

impl Search<'_> {
    /// Says whether this memory has a value of the same type in the same place.
    #[inline]
    pub fn advance_to(&mut self, graph: &Graph, wanted: &Known) -> bool {
        let is_here = |known: &Known| known.base == wanted.base && known.access == wanted.access;
        if self.known.get(self.next).is_some_and(is_here) {
            self.next += 1;
        } else if let Some(index) = self.known.iter().rposition(is_here) {
            self.next = index + 1;
        } else {
            return false;
        }
        graph[self.last_found()].ty == graph[wanted.value].ty
    }

    pub fn last_found(&self) -> Val {
        self.known[self.next - 1].value
    }
}

impl Memory {
    /// A copy with room to learn more.
    pub fn duplicate(&self) -> Memory {
        let mut known = Vec::with_capacity(self.known.len() + 16);
        known.extend_from_slice(&self.known);
        Memory { known, unwatched: self.unwatched.clone() }
    }

    /// Searches the entries from this index on.
    pub fn search(&self, first: usize) -> Search<'_> {
        Search { known: &self.known[first..], next: 0 }
    }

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
    #[inline]
    pub fn clobber(&mut self, op: Op) {
        match op {
            Op::Call { .. } => {
                self.known.retain(|known| known.access.class == AliasClass::IMMUTABLE);
                self.unwatched.clear();
            }
            Op::Poll(..) => self.unwatched.clear(),
            Op::Helper { effects, .. } if effects.writes != 0 => {
                self.known.retain(|known| !effects.writes(known.access.class))
            }
            _ => {}
        }
    }

    /// Forgets what any iteration of a loop may change.
    pub fn enter_loop(&mut self, graph: &Graph, cfg: &Cfg, header: BlockId) {
        let body = cfg.loop_body(header);
        let mut fresh = Vec::new();
        // Blocks are not in order, so the allocations come first.
        for &block in &body {
            for &inst in &graph[block].insts {
                match graph[inst].op {
                    Op::Allocate(_) => fresh.push(inst),
                    op => self.clobber(op),
                }
            }
        }
        for &block in &body {
            for inst in graph[block].insts.iter().map(|&inst| &graph[inst]) {
                if let Op::Store(access) = inst.op
                    && access.class != AliasClass::IMMUTABLE
                    && self.known.iter().any(|known| overlap(known.access, access))
                    && !fresh.contains(&root(graph, inst.args[0]))
                {
                    // Storing the constant that is there already changes nothing.
                    let keeps = |known: &Known| graph.is_constant(known.value) && known.value == inst.args[1];
                    self.known.retain(|known| !overlap(known.access, access) || keeps(known));
                }
            }
        }
    }
}
