//! Events as JSON, one object to a line. Keys are camelCase, times are milliseconds, absent fields are omitted.

use std::fmt::{Display, Write};
use std::time::Duration;

use super::event::stop_reason;
use super::{Cause, Counters, Event, EventKind, Frame, NodeInfo, Position, Size, TargetInfo};

/// The first line of an events file. The version rises when a field changes its meaning or goes away.
pub const JSON_HEADER: &str = r#"{"format":"trufa-events","version":1}"#;

impl Event {
    /// The event as one line of JSON, without a line break.
    pub fn to_json(&self) -> String {
        let mut json = Json(String::from("{"));
        json.text("event", &self.kind.keyword()).time("time", self.time).target("target", &self.target);
        json.fields(&self.kind).close('}');
        json.0
    }
}

/// Writes members into the innermost open object. In an array, keys are empty.
struct Json(String);

impl Json {
    fn fields(&mut self, kind: &EventKind) -> &mut Self {
        match kind {
            EventKind::Queued(size, counters)
            | EventKind::Started(size, counters)
            | EventKind::InlineStart(size, counters)
            | EventKind::InlineDone(size, counters) => self.size(size).counters(counters),
            EventKind::Unqueued(cause) | EventKind::Invalidated(cause) => {
                self.text("reason", cause).cause(cause)
            }
            EventKind::Done(it) => self
                .size(&it.size)
                .time("graphTime", it.graph_time)
                .time("codeTime", it.code_time)
                .raw("inlinedCalls", &it.inlined_calls)
                .raw("dispatchedCalls", &it.dispatched_calls)
                .raw("graphNodes", &it.graph_nodes)
                .raw("loweredNodes", &it.lowered_nodes)
                .raw("codeSize", &it.code_size),
            EventKind::Failed { reason, diagnostics, will_retry } => self
                .text("reason", reason)
                .optional("diagnostics", diagnostics.as_deref())
                .raw("willRetry", will_retry),
            EventKind::Deferred { timespan, limit } => self.time("timespan", *timespan).time("limit", *limit),
            EventKind::InlineDecision(it) => self
                .target("callee", &it.callee)
                .position("site", &it.site)
                .raw("level", &it.level)
                .size(&it.deep_size)
                .raw("ownNodes", &it.size)
                .real("frequency", it.frequency)
                .real("score", it.score)
                .raw("index", &it.index)
                .raw("forced", &it.is_forced)
                .raw("callSites", &it.known_sites)
                .raw("cached", &it.is_cached)
                .optional("reason", it.reason().as_deref()),
            EventKind::GreedyInlined(it) | EventKind::GreedyRemaining(it) => self
                .target("callee", &it.callee)
                .position("site", &it.site)
                .raw("level", &it.level)
                .raw("calleeNodes", &it.size)
                .raw("callerNodes", &it.caller_size)
                .raw("calls", &it.calls)
                .raw("window", &it.window)
                .real("metric", it.metric)
                .optional("reason", it.refusal.map(|refusal| refusal.to_string()).as_deref()),
            EventKind::GreedyStopped { remaining, is_full } => {
                self.raw("remaining", remaining).text("reason", &stop_reason(*is_full))
            }
            EventKind::GraphVerdict(it) => {
                self.frames("chain", &it.chain).optional("shape", it.shape.map(|shape| shape.name()));
                self.raw("callees", &'[');
                for callee in &it.callees {
                    self.target("", callee);
                }
                self.close(']').real("probability", it.probability).text("reason", &it.reason())
            }
            EventKind::Split { origin, size, number, site } => {
                self.raw("origin", origin).size(size).raw("number", number).position("site", site)
            }
            EventKind::Polymorphism { node, level, .. } => self.node(node).raw("level", level),
            EventKind::Exit(it) => self
                .text("reason", &it.reason)
                .position("source", &it.position)
                .optional("value", it.value.as_deref())
                .frames("frames", &it.frames)
                .raw("invalidates", &it.invalidates),
            EventKind::Listing(stage, text) => self.text("stage", &stage.name()).text("text", text),
            EventKind::Summary(it) => self
                .raw("calls", &it.calls)
                .raw("inlinedSites", &it.inlined_sites)
                .raw("dispatchedSites", &it.dispatched_sites)
                .raw("nodes", &it.nodes)
                .counters(&it.counters)
                .raw("disabled", &it.is_disabled),
        }
    }

    fn cause(&mut self, cause: &Cause) -> &mut Self {
        self.raw("cause", &'{');
        match cause {
            Cause::NodeReplaced { old_class, node, .. } => self
                .text("kind", &"node replaced")
                .text("node", &node.name)
                .text("oldClass", old_class)
                .text("newClass", &node.class),
            Cause::AssumptionBroken { written, .. } => {
                self.text("kind", &"assumption broken").text("written", written)
            }
            Cause::SpeculationFailed { reason, .. } => {
                self.text("kind", &"speculation failed").text("exit", reason)
            }
            Cause::ObjectCollected => self.text("kind", &"object collected"),
        };
        if let Some(position) = cause.position() {
            self.position("source", position);
        }
        self.close('}')
    }

    fn target(&mut self, key: &str, target: &TargetInfo) -> &mut Self {
        self.raw(key, &'{')
            .raw("id", &target.id)
            .text("name", &target.name)
            .position("source", &target.position);
        self.raw("compiled", &target.is_compiled).raw("split", &target.is_split).close('}')
    }

    fn node(&mut self, node: &NodeInfo) -> &mut Self {
        self.text("node", &node.name).text("class", &node.class).position("source", &node.position)
    }

    fn position(&mut self, key: &str, position: &Position) -> &mut Self {
        self.raw(key, &'{').text("file", &position.file).raw("line", &position.line).close('}')
    }

    fn frames(&mut self, key: &str, frames: &[Frame]) -> &mut Self {
        self.raw(key, &'[');
        for frame in frames {
            self.raw("", &'{')
                .text("function", &frame.function)
                .position("source", &frame.position)
                .close('}');
        }
        self.close(']')
    }

    fn size(&mut self, size: &Size) -> &mut Self {
        self.raw("size", &'{').raw("nodes", &size.nodes);
        self.raw("polymorphic", &size.polymorphic).raw("megamorphic", &size.megamorphic).close('}')
    }

    fn counters(&mut self, counters: &Counters) -> &mut Self {
        self.raw("profile", &'{')
            .raw("calls", &counters.calls)
            .raw("callThreshold", &counters.call_threshold)
            .raw("work", &counters.work)
            .raw("workThreshold", &counters.work_threshold)
            .raw("invalidations", &counters.invalidations)
            .raw("replacements", &counters.replacements)
            .close('}')
    }

    fn time(&mut self, key: &str, time: Duration) -> &mut Self {
        self.real(key, time.as_micros() as u64 as f64 / 1000.0)
    }

    fn real(&mut self, key: &str, value: f64) -> &mut Self {
        self.raw(key, if value.is_finite() { &value } else { &"null" })
    }

    fn optional(&mut self, key: &str, value: Option<&str>) -> &mut Self {
        match value {
            Some(value) => self.text(key, &value),
            None => self,
        }
    }

    fn text(&mut self, key: &str, value: &dyn Display) -> &mut Self {
        self.raw(key, &'"');
        for letter in value.to_string().chars() {
            match letter {
                '"' | '\\' => self.0.extend(['\\', letter]),
                '\n' => self.0.push_str("\\n"),
                // Some readers also end a line at the two separators.
                _ if letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') => {
                    let _ = write!(self.0, "\\u{:04x}", u32::from(letter));
                }
                _ => self.0.push(letter),
            }
        }
        self.close('"')
    }

    fn raw(&mut self, key: &str, value: &dyn Display) -> &mut Self {
        if !matches!(self.0.as_bytes().last(), Some(b'{' | b'[')) {
            self.0.push(',');
        }
        let _ = if key.is_empty() { write!(self.0, "{value}") } else { write!(self.0, "\"{key}\":{value}") };
        self
    }

    fn close(&mut self, bracket: char) -> &mut Self {
        self.0.push(bracket);
        self
    }
}
