//! The text log: one line for an event, in columns. Nothing is truncated.

use std::fmt::{Display, Write};

use super::event::stop_reason;
use super::{Cause, Event, EventKind, TargetInfo};

/// Starts every line, to tell it from a guest's own output.
pub(super) const PREFIX: &str = "[trufa] ";
const EVENT_WIDTH: usize = 16;
const SUBJECT_WIDTH: usize = 60;
/// Shared by a field's name and value.
const FIELD_WIDTH: usize = 20;

/// Spells out characters that could break a line, drive a terminal or reorder the text around them.
pub(super) fn printable(text: &str) -> String {
    let mut printable = String::new();
    for letter in text.chars() {
        if letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            printable.extend(letter.escape_default());
        } else {
            printable.push(letter);
        }
    }
    printable
}

/// Format widths are limited to 16 bits, and a guest chooses the lengths of names.
pub(super) fn pad(line: &mut String, text: &str, width: usize) {
    line.extend(std::iter::repeat_n(' ', width.saturating_sub(text.chars().count())));
}

pub(super) fn subject(target: &TargetInfo, shows_code: bool) -> String {
    let compiled = if shows_code && target.is_compiled { " <compiled>" } else { "" };
    format!("{}{compiled}{}", target.name, if target.is_split { " <split>" } else { "" })
}

/// A line's level and subject.
fn heading(event: &Event) -> (u32, String) {
    match &event.kind {
        // The code is coming or going, and the keyword says which.
        EventKind::Done(_) | EventKind::Invalidated(_) => (0, subject(&event.target, false)),
        EventKind::InlineDecision(it) => (it.level, subject(&it.callee, true)),
        EventKind::GreedyInlined(it) | EventKind::GreedyRemaining(it) => {
            (it.level, subject(&it.callee, true))
        }
        EventKind::Polymorphism { node, level, .. } => (*level, node.to_string()),
        EventKind::GraphVerdict(verdict) => {
            let (mut text, mut separator) = (String::new(), "");
            for frame in &verdict.chain {
                let _ = write!(text, "{separator}{}@{}", frame.function, frame.position.line);
                separator = "->";
            }
            let _ = write!(text, ": {}", verdict.shape.map_or("unknown", |shape| shape.name()));
            separator = " ";
            for callee in &verdict.callees {
                let _ = write!(text, "{separator}{}", subject(callee, true));
                separator = ", ";
            }
            (verdict.chain.len().saturating_sub(1) as u32, text)
        }
        _ => (0, subject(&event.target, true)),
    }
}

struct Line(String);

impl Line {
    fn new(event: &Event) -> Self {
        let (level, subject) = heading(event);
        let subject = "  ".repeat(level as usize) + &printable(&subject);
        let mut line = format!("{PREFIX}{:EVENT_WIDTH$} {subject}", event.kind.keyword());
        pad(&mut line, &subject, SUBJECT_WIDTH);
        Self(line)
    }

    fn field(&mut self, name: &str, value: &dyn Display) -> &mut Self {
        let width = FIELD_WIDTH.saturating_sub(name.len()).max(1);
        let _ = write!(self.0, "|{name} {:>width$} ", printable(&value.to_string()));
        self
    }

    fn integer(&mut self, name: &str, value: u32) -> &mut Self {
        self.field(name, &format_args!("{value:6}"))
    }

    fn real(&mut self, name: &str, value: f64, decimals: usize) -> &mut Self {
        self.field(name, &format_args!("{value:8.decimals$}"))
    }

    fn pair(&mut self, name: &str, first: u32, second: u32) -> &mut Self {
        self.field(name, &format_args!("{first}/{second}"))
    }
}

pub(super) fn write(event: &Event, lines: &mut Vec<String>) {
    let (mut line, mut body) = (Line::new(event), "");
    match &event.kind {
        EventKind::Queued(size, counters)
        | EventKind::Started(size, counters)
        | EventKind::InlineStart(size, counters)
        | EventKind::InlineDone(size, counters) => {
            line.field("ASTSize", size)
                .pair("C/T", counters.calls, counters.call_threshold)
                .pair("L/T", counters.work, counters.work_threshold)
                .pair("Inval#/Replace#", counters.invalidations, counters.replacements);
        }
        EventKind::Unqueued(cause) | EventKind::Invalidated(cause) => {
            if let Cause::NodeReplaced { old_class, node, .. } = cause {
                line.field("OldClass", old_class).field("NewClass", &node.class).field("Node", node);
            }
            line.field("Reason", cause);
        }
        EventKind::Done(it) => {
            let (graph, code) = (it.graph_time.as_millis() as u64, it.code_time.as_millis() as u64);
            line.field("ASTSize", &it.size)
                .field("Time", &format_args!("{}({graph}+{code})ms", graph.saturating_add(code)))
                .field("CallNodes", &format_args!("I {}/D {}", it.inlined_calls, it.dispatched_calls))
                .pair("IRNodes", it.graph_nodes, it.lowered_nodes)
                .integer("CodeSize", it.code_size)
                .field("Source", &event.target.position);
        }
        EventKind::Failed { reason, diagnostics, .. } => {
            line.field("Reason", reason);
            body = diagnostics.as_deref().unwrap_or("");
        }
        EventKind::Deferred { timespan, limit } => {
            line.field("Timespan", &format_args!("{}ms", timespan.as_millis() as u64))
                .field("Limit", &format_args!("{}ms", limit.as_millis() as u64));
        }
        EventKind::InlineDecision(it) => {
            line.field("ASTSize", &it.deep_size)
                .pair("nodeCount", it.deep_size.nodes, it.size)
                .real("frequency", it.frequency, 2)
                .real("score", it.score, 4)
                .integer("index", it.index)
                .field("force", &if it.is_forced { "Y" } else { "N" })
                .integer("callSites", it.known_sites);
            if let Some(reason) = it.reason() {
                line.field("reason", &reason);
            }
        }
        EventKind::GreedyInlined(it) | EventKind::GreedyRemaining(it) => {
            line.pair("Nodes", it.size, it.caller_size)
                .pair("Calls", it.calls, it.window)
                .real("metric", it.metric, 3)
                .field("Source", &it.site);
        }
        EventKind::GreedyStopped { remaining, is_full } => {
            line.integer("Remaining", *remaining).field("Reason", &stop_reason(*is_full));
        }
        EventKind::GraphVerdict(verdict) => {
            line.field("reason", &verdict.reason());
        }
        EventKind::Split { size, number, site, .. } => {
            line.field("ASTSize", size).integer("Split#", *number).field("Source", site);
        }
        EventKind::Polymorphism { node, .. } => {
            line.field("simpleName", &node.class);
        }
        EventKind::Listing(listing) => {
            line.field("Stage", &listing.stage.name()).field("Source", &event.target.position);
            body = &listing.text;
        }
        EventKind::FirstRun
        | EventKind::Progress(_)
        | EventKind::Nodes(_)
        | EventKind::Exit(_)
        | EventKind::Summary(_)
        | EventKind::Samples(_) => return,
    }
    lines.push(line.0);
    lines.extend(body.lines().map(|text| format!("{PREFIX}  {}", printable(&text.replace('\t', "    ")))));
}
