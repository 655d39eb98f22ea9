//! Decides where each value is computed: at its definition, into a local, or at its use, onto the
//! operand stack.

use super::structure::Placed;
use crate::base::Unary;
use crate::ir::{Graph, Op, Val};

/// Bounds the operand stack, and the recursion that emits an expression.
const MAX_EXPRESSION_DEPTH: u8 = 12;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Placement {
    /// Neither used nor of any effect.
    Nowhere,
    /// Run at its definition for its effect alone.
    Discarded,
    /// Computed at its definition and kept in a local.
    Local,
    /// Computed at each use.
    Operand,
}

/// Where in the emitted code a value is needed.
#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    /// Whether any use is outside cold blocks.
    hot: bool,
    /// How deep in an expression the deepest use is.
    depth: u8,
    /// The place of the only use: its block, and its stretch between stores and calls.
    block: u32,
    stretch: u32,
}

impl Uses {
    fn add(&mut self, more: Uses) {
        *self = Uses {
            count: self.count.saturating_add(more.count),
            hot: self.hot || more.hot,
            depth: self.depth.max(more.depth),
            ..more
        };
    }
}

/// Goes backward, so all of an instruction's uses are known when it is reached.
#[inline(never)]
pub(super) fn place(graph: &Graph, layout: &[Placed]) -> Vec<Placement> {
    let mut placements = vec![Placement::Local; graph.insts.len()];
    let mut uses = vec![Uses::default(); graph.insts.len()];
    let note = |uses: &mut [Uses], operands: &[Val], site: Uses| {
        operands.iter().for_each(|operand| uses[operand.index()].add(site));
    };
    let mut stretch = 0;
    for placed in layout.iter().rev() {
        let block = &graph[placed.block];
        stretch += 1;
        let mut here = Uses { count: 1, hot: !block.cold, depth: 0, block: placed.block.0, stretch };
        note(&mut uses, block.end.operands(), here);
        for &value in block.insts.iter().rev() {
            let inst = &graph[value];
            let used = uses[value.index()];
            let placement = if has_effect(inst.op) {
                stretch += 1;
                here.stretch = stretch;
                if used.count == 0 { Placement::Discarded } else { Placement::Local }
            } else if used.count == 0 {
                Placement::Nowhere
            } else if used.depth < MAX_EXPRESSION_DEPTH && moves_to_uses(inst.op, here, used) {
                Placement::Operand
            } else {
                Placement::Local
            };
            match placement {
                Placement::Nowhere => {}
                Placement::Operand => note(&mut uses, &inst.args, Uses { depth: used.depth + 1, ..used }),
                Placement::Discarded | Placement::Local => note(&mut uses, &inst.args, here),
            }
            placements[value.index()] = placement;
        }
    }
    placements
}

fn has_effect(op: Op) -> bool {
    !matches!(op, Op::Binary(_) | Op::Compare(_) | Op::Unary(_) | Op::Select | Op::Offset | Op::Load(_))
}

/// Liftoff moves no code, so what only exits need is moved off the hot path here.
fn moves_to_uses(op: Op, definition: Uses, used: Uses) -> bool {
    let leaves_hot_path = definition.hot && !used.hot;
    match op {
        Op::Load(_) => used.count == 1 && used.stretch == definition.stretch,
        // These make payloads for exits, and are small enough to repeat in each.
        Op::Unary(Unary::FloatToBits | Unary::PtrToBits | Unary::Widen) if leaves_hot_path => true,
        _ => used.count == 1 && (used.block == definition.block || leaves_hot_path),
    }
}
