//! Changing nodes and breaking assumptions, which invalidates the code that relies on them.

use super::{Arm, CodeId, Language, Node, Program, State, Target, Vm};
use crate::backend;
use crate::base::Cost;
use crate::events::{Cause, EventKind, Topic};
use crate::heap::{Assumption, Gc, Ref};
use crate::inlining::CallGraph;

/// In Wasm, this many IR nodes of the code at stake count as one more piece of code that has been lost.
const NODES_PER_LOSS: u32 = 64;

/// Changing the nodes of the top frame, from a slow path.
impl<L: Language> Vm<L> {
    /// Enables an arm.
    pub fn enable(&mut self, node: &Node<L>, arm: Arm) {
        if !node.has(arm) {
            self.enable_arm(self.frame().target, node, arm);
        }
    }

    /// Adds an entry to the node's inline cache.
    pub fn cache(&mut self, node: &Node<L>, entry: L::Cache) {
        self.heap.advance_clock(size_of::<L::Cache>());
        self.replace_node(self.frame().target, node, "new cache entry", || {
            node.count_fill();
            node.caches.push(entry);
        });
    }

    /// Removes the entries that `is_obsolete` picks. Compiled code may keep using them.
    pub fn uncache(&mut self, node: &Node<L>, is_obsolete: impl Fn(&L::Cache) -> bool) {
        node.caches.retain(&mut |entry| !is_obsolete(entry));
    }

    /// Breaks an assumption for good, and invalidates the code that relies on it. `written`
    /// names what changed, for logs.
    pub fn break_assumption(&mut self, assumption: Gc<Assumption>, written: impl FnOnce() -> String) {
        if !assumption.broken.replace(true) {
            self.invalidate_dependents_of(assumption.erase(), |vm| Cause::AssumptionBroken {
                written: written(),
                position: vm.position(),
            });
        }
    }
}

impl<L: Language> Vm<L> {
    #[cold]
    #[inline(never)]
    pub(crate) fn enable_arm(&mut self, target: Gc<Target<L>>, node: &Node<L>, arm: Arm) {
        self.replace_node(target, node, arm.name, || node.state.set(node.state.get() | arm.bit));
    }

    pub(crate) fn replace_node(
        &mut self,
        target: Gc<Target<L>>,
        node: &Node<L>,
        reason: &str,
        change: impl FnOnce(),
    ) {
        let old_class = self.jit.codes.has_dependents(target.erase()).then(|| node.class());
        if !target.is_split() && node.cost() == Cost::Uninitialized {
            self.jit.splits.grow_program(1);
        }
        change();
        self.heap.touch(target);
        target.size.set(None);
        target.profile.node_replaced(&self.options);
        let index = target.index_of(node);
        for entry in target
            .loop_entries
            .borrow()
            .iter()
            .flatten()
            .filter(|entry| entry.loop_range().is_some_and(|range| range.contains(index)))
        {
            entry.profile.node_replaced(&self.options);
        }
        let Some(old_class) = old_class else { return };
        let cause = Cause::NodeReplaced {
            old_class,
            node: Program::new().describe_node(target, index),
            reason: describe_reason(reason),
        };
        for id in self.jit.codes.dependents_of(target.erase()) {
            // A loop entry does not depend on the rest of its function, unless it has inlined that.
            let code = &self.jit.codes[id];
            let is_outside = code.target.owner() == target
                && code.target.loop_range().is_some_and(|range| !range.contains(index));
            if is_outside && !code.inlines_itself {
                continue;
            }
            if self.invalidates_eagerly(id) {
                self.invalidate(id, &cause);
            } else {
                self.jit.codes[id].outdated_by.get_or_insert_with(|| cause.clone());
            }
        }
    }

    /// Code is still right when its nodes have met a new case, which only fails a guard. A small program
    /// loses little by compiling it again at once. A large one keeps meeting new cases, most of them rare, so
    /// its code stays until the failures have cost about as much as compiling will.
    pub(crate) fn invalidates_eagerly(&self, id: CodeId) -> bool {
        // In Wasm the host compiles each replacement once more, and far more slowly than we do.
        let nodes = if backend::HAS_THREADS { 0 } else { self.jit.codes[id].facts.graph_nodes };
        self.jit.lost_codes.saturating_add(nodes / NODES_PER_LOSS) < self.options.eager_invalidations
    }

    pub(crate) fn invalidate_dependents_of(&mut self, object: Ref, cause: impl FnOnce(&Self) -> Cause) {
        if self.jit.codes.has_dependents(object) {
            let cause = cause(self);
            self.jit.codes.dependents_of(object).into_iter().for_each(|id| self.invalidate(id, &cause));
        }
    }

    /// Drops installed code, or cancels its job.
    pub(crate) fn invalidate(&mut self, id: CodeId, cause: &Cause) {
        if self.jit.codes[id].is_stale() {
            return;
        }
        let target = self.jit.codes[id].target;
        self.jit.codes.retire(id);
        self.jit.lost_codes = self.jit.lost_codes.saturating_add(1);
        let was_installed = target.state.get() == State::Compiled(id);
        target.set_state(State::Interpreted, None);
        if was_installed {
            self.stats.invalidated += 1;
            self.report_progress_now(target);
            target.profile.invalidated(&self.options);
            self.report(Topic::Compilation, target, |_| EventKind::Invalidated(cause.clone()));
        } else {
            target.profile.cancelled(&self.options);
            self.report(Topic::Queue, target, |_| EventKind::Unqueued(cause.clone()));
        }
    }
}

/// An arm's name, such as `IntFloat`, reads as `int float case`.
fn describe_reason(reason: &str) -> String {
    if !reason.starts_with(|letter: char| letter.is_ascii_uppercase()) {
        return reason.into();
    }
    let words = reason
        .chars()
        .flat_map(|letter| [letter.is_ascii_uppercase().then_some(' '), Some(letter.to_ascii_lowercase())]);
    words.flatten().skip(1).chain(" case".chars()).collect()
}
