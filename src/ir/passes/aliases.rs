//! Replacing values by others, everywhere.

use crate::ir::{Graph, Val};

#[derive(Default)]
pub struct Aliases(Vec<Option<Val>>);

impl Aliases {
    pub fn set(&mut self, value: Val, replacement: Val) {
        if self.0.len() <= value.index() {
            self.0.resize(value.index() + 1, None);
        }
        self.0[value.index()] = Some(replacement);
    }

    pub fn resolve(&self, mut value: Val) -> Val {
        while let Some(&Some(replacement)) = self.0.get(value.index()) {
            value = replacement;
        }
        value
    }

    pub fn apply(&self, graph: &mut Graph) {
        if !self.0.is_empty() {
            graph.operands_mut().for_each(|operand| *operand = self.resolve(*operand));
        }
    }
}

impl Graph {
    pub(super) fn operands_mut(&mut self) -> impl Iterator<Item = &mut Val> {
        let args = self.insts.iter_mut().flat_map(|inst| &mut inst.args);
        let ends = self.blocks.iter_mut().flat_map(|block| block.end.operands_mut());
        args.chain(ends).chain(self.states.iter_mut().flat_map(|state| state.operands_mut()))
    }
}
