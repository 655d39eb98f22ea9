//! The table of called targets that `call-target-profiling` writes at exit.

use std::fmt::{Display, Write};

use super::text::{PREFIX, pad, printable, subject};
use super::{Event, EventKind};
use crate::inlining::ranking;

const NAME_WIDTH: usize = 50;
const COLUMNS: [(&str, usize); 5] =
    [("Call Count", 12), ("Call Sites Inlined", 18), ("Not Inlined", 11), ("Node Count", 10), ("Inv", 3)];

#[derive(Default)]
pub(super) struct ExitTable {
    rows: Vec<Row>,
}

struct Row {
    name: String,
    values: [u64; COLUMNS.len()],
    state: &'static str,
}

impl ExitTable {
    pub fn observe(&mut self, event: &Event) {
        if let EventKind::Summary(it) = &event.kind
            && it.calls > 0
        {
            let (inlined, dispatched) = (it.inlined_sites.into(), it.dispatched_sites.into());
            self.rows.push(Row {
                name: printable(&format!("{} ({})", subject(&event.target, false), event.target.position)),
                values: [it.calls, inlined, dispatched, it.nodes.into(), it.counters.invalidations.into()],
                state: match (event.target.is_compiled, it.is_disabled) {
                    (true, _) => "",
                    (false, false) => " int",
                    (false, true) => " int fail",
                },
            });
        }
    }

    pub fn write(self, lines: &mut Vec<String>) {
        lines.push(line("Call Target", COLUMNS.each_ref().map(|(heading, _)| heading as _), ""));
        let mut totals = [0u64; COLUMNS.len()];
        for at in ranking(self.rows.iter().map(|row| row.values[0] as f64)) {
            let Row { name, values, state } = &self.rows[at];
            lines.push(line(name, values.each_ref().map(|value| value as _), state));
            for (total, value) in totals.iter_mut().zip(values) {
                *total = total.saturating_add(*value);
            }
        }
        lines.push(line("Total", totals.each_ref().map(|total| total as _), ""));
    }
}

fn line(name: &str, cells: [&dyn Display; COLUMNS.len()], state: &str) -> String {
    let mut line = format!("{PREFIX}{name}");
    pad(&mut line, name, NAME_WIDTH);
    for (cell, (_, width)) in cells.iter().zip(COLUMNS) {
        let _ = write!(line, " | {cell:>width$}");
    }
    line + state
}
