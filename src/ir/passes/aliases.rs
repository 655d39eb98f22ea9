//! Replacing values by others, everywhere.

use crate::ir::{Cfg, Graph, Val};

/// What each value stands for, which is itself unless it has been replaced.
#[derive(Default)]
pub struct Aliases(Vec<Val>);

impl Aliases {
    pub fn set(&mut self, value: Val, replacement: Val) {
        if self.0.len() <= value.index() {
            let count = (value.0 + 1).next_multiple_of(256);
            self.0.extend((self.0.len() as u32..count).map(Val));
        }
        self.0[value.index()] = replacement;
    }

    #[inline]
    pub fn resolve(&self, mut value: Val) -> Val {
        while let Some(&replacement) = self.0.get(value.index())
            && replacement != value
        {
            value = replacement;
        }
        value
    }

    fn replace(&self, values: &mut [Val]) {
        for value in values {
            *value = self.resolve(*value);
        }
    }

    pub fn apply(&self, graph: &mut Graph, cfg: &Cfg) {
        if self.0.is_empty() {
            return;
        }
        for block in &cfg.order {
            let block = &mut graph.blocks[block.index()];
            for inst in &block.insts {
                self.replace(&mut graph.insts[inst.index()].args);
            }
            self.replace(block.end.operands_mut());
        }
        self.apply_to_states(graph);
    }

    pub fn apply_to_states(&self, graph: &mut Graph) {
        if self.0.is_empty() {
            return;
        }
        for state in &mut graph.states {
            self.replace(&mut state.values);
            state.fields_mut().for_each(|field| *field = self.resolve(*field));
        }
    }
}
