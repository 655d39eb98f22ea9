//! Checks the rule that lets a node run again after a miss: no guard follows its first effect.
//!
//! Only builds with debug assertions check. A node that breaks the rule fails its compilation with an
//! internal error that names it.

use super::Recorder;
use crate::ir::{Bailout, Op, Val};
use crate::vm::Language;

/// How many operations may lie between a helper and the guard that asks whether it refused.
const MAX_TEST_DEPTH: u32 = 4;

/// What the current node has done on the way to the current block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct NodeEffects {
    /// The interpreter would keep the new value after a miss, while an exit restores the old one.
    has_set_slot: bool,
    has_changed_memory: bool,
    /// A helper that has had its effect unless it refused, which one guard may still ask.
    helper: Option<Val>,
}

impl<L: Language> Recorder<'_, L> {
    /// Slots that were dead when the node began are its own to use.
    pub(super) fn note_slot_set(&mut self, index: usize) {
        if cfg!(debug_assertions) && index < self.cursor.start.slots.len() {
            self.locals.effects.has_set_slot = true;
        }
    }

    /// An object that the node itself allocated is garbage after a miss.
    pub(super) fn note_store(&mut self, to: Val) {
        if cfg!(debug_assertions) {
            let mut object = to;
            while self.graph[object].op == Op::Offset {
                object = self.graph[object].args[0];
            }
            let is_fresh = self.graph[object].op.is_allocation() && object.index() >= self.cursor.first_inst;
            self.locals.effects.has_changed_memory |= !is_fresh;
        }
    }

    pub(super) fn note_visible_helper(&mut self, helper: Val) {
        if cfg!(debug_assertions) {
            let earlier = self.locals.effects.helper.replace(helper);
            self.locals.effects.has_changed_memory |= earlier.is_some();
        }
    }

    /// Only compiled code tests the callee, and its exit restores the slots that hold the call.
    pub(super) fn note_call(&mut self) {
        self.locals.effects.has_set_slot = false;
    }

    /// The node may miss here: if `condition` is false, or in any case.
    pub(super) fn check_miss(&mut self, condition: Option<Val>) {
        if cfg!(debug_assertions) {
            let NodeEffects { has_set_slot, has_changed_memory, helper } = self.locals.effects;
            let asks = |helper| condition.is_some_and(|test| self.depends_on(test, helper, MAX_TEST_DEPTH));
            if has_set_slot || has_changed_memory || helper.is_some_and(|helper| !asks(helper)) {
                self.report_late_guard();
            }
            self.locals.effects.helper = None;
            self.locals.effects.has_changed_memory |= helper.is_some();
        }
    }

    /// Compiled code may leave here, for the interpreter to run the node from its start.
    pub(super) fn check_exit(&mut self) {
        let effects = self.locals.effects;
        if cfg!(debug_assertions) && (effects.has_changed_memory || effects.helper.is_some()) {
            self.report_late_guard();
        }
    }

    fn depends_on(&self, value: Val, source: Val, depth: u32) -> bool {
        let operands = &self.graph[value].args;
        value == source
            || depth > 0 && operands.iter().any(|&operand| self.depends_on(operand, source, depth - 1))
    }

    fn report_late_guard(&mut self) {
        let target = self.activation.target;
        let class = target.nodes[self.cursor.point.node as usize].class();
        let fault = format!("a guard follows the first effect of {class}, in {}", target.name());
        self.bailout = Some(Bailout::Internal(fault));
    }
}
