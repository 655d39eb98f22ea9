//! Which source line each instruction comes from. It stays empty unless someone wants to know.

use std::sync::Arc;

use super::{Graph, Val};
use crate::base::Position;

/// Instructions are numbered as they are made, so runs of them share a line. Each entry is a run's
/// first number and its line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sources(Vec<(u32, Option<Arc<Position>>)>);

impl Sources {
    fn of(&self, value: Val) -> Option<&Arc<Position>> {
        self.0[..self.0.partition_point(|run| run.0 <= value.0)].last()?.1.as_ref()
    }
}

impl Graph {
    pub fn has_sources(&self) -> bool {
        !self.sources.0.is_empty()
    }

    /// `None` for an instruction that no line accounts for, such as a prologue's.
    pub fn source_of(&self, value: Val) -> Option<&Position> {
        self.sources.of(value).map(|position| &**position)
    }

    /// Ascribes the instructions that are made from now on to a line.
    pub fn begin_source(&mut self, position: Position) {
        self.sources.0.push((self.insts.len() as u32, Some(Arc::new(position))));
    }

    /// Ascribes them to the line of another instruction, or to none.
    #[inline]
    pub fn share_source(&mut self, with: Option<Val>) {
        if self.has_sources() {
            let position = with.and_then(|value| self.sources.of(value)).cloned();
            self.sources.0.push((self.insts.len() as u32, position));
        }
    }

    /// The lines that allocate, each once.
    pub fn allocating_lines(&self) -> Vec<Position> {
        let mut lines = Vec::new();
        if self.has_sources() {
            for (value, is_placed) in (0..).map(Val).zip(self.placed()) {
                let line = self.source_of(value).filter(|_| is_placed && self[value].op.is_allocation());
                lines.extend(line.filter(|line| !lines.contains(*line)).cloned());
            }
        }
        lines
    }
}
