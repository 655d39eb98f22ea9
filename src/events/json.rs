//! Events as data for `serde`, and as JSON with one object to a line. Keys are camelCase, times are
//! milliseconds, absent fields are omitted.
//!
//! An event first becomes a tree of [`Member`]s, so that each serializer adds little code to the engine.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use serde_core::ser::{Serialize, SerializeStruct, Serializer};
use serde_json::ser::Formatter;

use super::event::stop_reason;
use super::{Cause, Counters, Event, EventKind, Frame, NodeInfo, Position, SampledStack, Size, TargetInfo};

/// The first line of an events file. The version rises when a field changes its meaning or goes away.
pub const JSON_HEADER: &str = r#"{"format":"trufa-events","version":1}"#;

impl Event {
    /// The event as one line of JSON, without a line break.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        let mut serializer = serde_json::Serializer::with_formatter(&mut json, OneLine);
        // `expect` would link the error's `Debug`, and its tables, into the engine.
        assert!(self.serialize(&mut serializer).is_ok(), "writing to memory cannot fail");
        String::from_utf8_lossy(&json).into_owned()
    }
}

/// The object that `--events` writes.
impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = Object::default();
        object.text("event", &self.kind.keyword()).time("time", self.time).target("target", &self.target);
        object.fields(&self.kind);
        Member::Object(object).serialize(serializer)
    }
}

enum Member {
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<Member>),
    Object(Object),
}

impl Serialize for Member {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            Self::Number(number) if *number == *number as u32 as f64 => {
                serializer.serialize_u32(*number as u32)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            // A struct, since a map would reach JavaScript as a `Map`.
            Self::Object(Object(members)) => {
                let mut object = serializer.serialize_struct("Event", members.len())?;
                for (key, member) in members {
                    object.serialize_field(key, member)?;
                }
                object.end()
            }
        }
    }
}

/// Compact JSON that is safe to print and to split into lines.
struct OneLine;

impl Formatter for OneLine {
    /// The engine formats floats this way already, and a second way would add its tables.
    fn write_f64<W: ?Sized + io::Write>(&mut self, writer: &mut W, value: f64) -> io::Result<()> {
        write!(writer, "{value}")
    }

    fn write_string_fragment<W: ?Sized + io::Write>(&mut self, writer: &mut W, text: &str) -> io::Result<()> {
        for letter in text.chars() {
            // Some readers also end a line at the two separators.
            if letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}') {
                write!(writer, "\\u{:04x}", u32::from(letter))?;
            } else {
                writer.write_all(letter.encode_utf8(&mut [0; 4]).as_bytes())?;
            }
        }
        Ok(())
    }
}

#[derive(Default)]
struct Object(Vec<(&'static str, Member)>);

impl Object {
    fn fields(&mut self, kind: &EventKind) -> &mut Self {
        match kind {
            EventKind::FirstRun => self,
            EventKind::Progress(work) => self.real("work", *work as f64),
            EventKind::Nodes(nodes) => self.list("nodes", nodes, |object, it| {
                let names = it.specializations.iter().map(|name| Member::Text(name.clone())).collect();
                object
                    .node(&it.node)
                    .add("specializations", Member::List(names))
                    .text("cost", &it.cost.name());
                it.parent.into_iter().fold(object, |object, parent| object.count("parent", parent))
            }),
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
                .count("inlinedCalls", it.inlined_calls)
                .count("dispatchedCalls", it.dispatched_calls)
                .count("graphNodes", it.graph_nodes)
                .count("loweredNodes", it.lowered_nodes)
                .count("codeSize", it.code_size)
                .list("removedAllocations", &it.removed_allocations, Self::position_fields),
            EventKind::Failed { reason, diagnostics, will_retry } => self
                .text("reason", reason)
                .optional("diagnostics", diagnostics.as_deref())
                .flag("willRetry", *will_retry),
            EventKind::Deferred { timespan, limit } => self.time("timespan", *timespan).time("limit", *limit),
            EventKind::InlineDecision(it) => self
                .target("callee", &it.callee)
                .position("site", &it.site)
                .count("level", it.level)
                .size(&it.deep_size)
                .count("ownNodes", it.size)
                .real("frequency", it.frequency)
                .real("score", it.score)
                .count("index", it.index)
                .flag("forced", it.is_forced)
                .count("callSites", it.known_sites)
                .flag("cached", it.is_cached)
                .optional("reason", it.reason().as_deref()),
            EventKind::GreedyInlined(it) | EventKind::GreedyRemaining(it) => self
                .target("callee", &it.callee)
                .position("site", &it.site)
                .count("level", it.level)
                .count("calleeNodes", it.size)
                .count("callerNodes", it.caller_size)
                .count("calls", it.calls)
                .count("window", it.window)
                .real("metric", it.metric)
                .optional("reason", it.refusal.map(|refusal| refusal.to_string()).as_deref()),
            EventKind::GreedyStopped { remaining, is_full } => {
                self.count("remaining", *remaining).text("reason", &stop_reason(*is_full))
            }
            EventKind::GraphVerdict(it) => self
                .frames("chain", &it.chain)
                .optional("shape", it.shape.map(|shape| shape.name()))
                .list("callees", &it.callees, Self::target_fields)
                .real("probability", it.probability)
                .text("reason", &it.reason()),
            EventKind::Split { origin, size, number, site } => {
                self.count("origin", *origin).size(size).count("number", *number).position("site", site)
            }
            EventKind::Polymorphism { node, level, .. } => self.node(node).count("level", *level),
            EventKind::Exit(it) => self
                .text("reason", &it.reason)
                .position("source", &it.position)
                .optional("guard", it.guard.as_deref())
                .optional("value", it.value.as_deref())
                .frames("frames", &it.frames)
                .flag("invalidates", it.invalidates),
            EventKind::Listing(it) => self.text("stage", &it.stage.name()).text("text", &it.text).list(
                "sources",
                &it.sources,
                |object, (row, source)| {
                    source.iter().fold(object.count("row", *row), |object, it| object.position("source", it))
                },
            ),
            EventKind::Summary(it) => self
                .real("calls", it.calls as f64)
                .count("inlinedSites", it.inlined_sites)
                .count("dispatchedSites", it.dispatched_sites)
                .count("nodes", it.nodes)
                .counters(&it.counters)
                .flag("disabled", it.is_disabled),
            EventKind::Samples(it) => self.list("functions", &it.functions, Self::sampled_function).list(
                "stacks",
                &it.stacks,
                Self::sampled_stack,
            ),
        }
    }

    fn sampled_function(&mut self, function: &TargetInfo) -> &mut Self {
        self.text("name", &function.name);
        if function.id == 0 {
            self
        } else {
            self.count("id", function.id).position("source", &function.position)
        }
    }

    fn sampled_stack(&mut self, stack: &SampledStack) -> &mut Self {
        let pair = |&(function, line): &(u32, u32)| {
            Member::List(vec![Member::Number(function.into()), Member::Number(line.into())])
        };
        self.add("frames", Member::List(stack.frames.iter().map(pair).collect()))
            .text("tier", &stack.tier.name())
            .time("time", stack.time)
    }

    fn cause(&mut self, cause: &Cause) -> &mut Self {
        let mut object = Self::default();
        match cause {
            Cause::NodeReplaced { old_class, node, .. } => object
                .text("kind", &"node replaced")
                .text("node", &node.name)
                .text("oldClass", old_class)
                .text("newClass", &node.class),
            Cause::AssumptionBroken { written, .. } => {
                object.text("kind", &"assumption broken").text("written", written)
            }
            Cause::SpeculationFailed { reason, .. } => {
                object.text("kind", &"speculation failed").text("exit", reason)
            }
            Cause::ObjectCollected => object.text("kind", &"object collected"),
        };
        if let Some(position) = cause.position() {
            object.position("source", position);
        }
        self.add("cause", Member::Object(object))
    }

    fn target(&mut self, key: &'static str, target: &TargetInfo) -> &mut Self {
        self.object(key, Self::default().target_fields(target))
    }

    fn target_fields(&mut self, target: &TargetInfo) -> &mut Self {
        self.count("id", target.id)
            .text("name", &target.name)
            .position("source", &target.position)
            .flag("compiled", target.is_compiled)
            .flag("split", target.is_split)
    }

    fn node(&mut self, node: &NodeInfo) -> &mut Self {
        self.text("node", &node.name).text("class", &node.class).position("source", &node.position)
    }

    fn position(&mut self, key: &'static str, position: &Position) -> &mut Self {
        self.object(key, Self::default().position_fields(position))
    }

    fn position_fields(&mut self, position: &Position) -> &mut Self {
        self.text("file", &position.file).count("line", position.line)
    }

    fn frames(&mut self, key: &'static str, frames: &[Frame]) -> &mut Self {
        self.list(key, frames, |object, frame| {
            object.text("function", &frame.function).position("source", &frame.position)
        })
    }

    fn size(&mut self, size: &Size) -> &mut Self {
        let mut object = Self::default();
        object.count("nodes", size.nodes).count("polymorphic", size.polymorphic);
        self.object("size", object.count("megamorphic", size.megamorphic))
    }

    fn counters(&mut self, counters: &Counters) -> &mut Self {
        self.object(
            "profile",
            Self::default()
                .count("calls", counters.calls)
                .count("callThreshold", counters.call_threshold)
                .count("work", counters.work)
                .count("workThreshold", counters.work_threshold)
                .count("invalidations", counters.invalidations)
                .count("replacements", counters.replacements),
        )
    }

    fn time(&mut self, key: &'static str, time: Duration) -> &mut Self {
        self.real(key, time.as_micros() as u64 as f64 / 1000.0)
    }

    fn count(&mut self, key: &'static str, value: u32) -> &mut Self {
        self.real(key, value.into())
    }

    fn real(&mut self, key: &'static str, value: f64) -> &mut Self {
        self.add(key, Member::Number(value))
    }

    fn flag(&mut self, key: &'static str, value: bool) -> &mut Self {
        self.add(key, Member::Flag(value))
    }

    fn optional(&mut self, key: &'static str, value: Option<&str>) -> &mut Self {
        match value {
            Some(value) => self.text(key, &value),
            None => self,
        }
    }

    #[inline(never)]
    fn text(&mut self, key: &'static str, value: &dyn Display) -> &mut Self {
        self.add(key, Member::Text(value.to_string()))
    }

    fn list<T>(
        &mut self,
        key: &'static str,
        items: &[T],
        fill: impl for<'a> Fn(&'a mut Self, &T) -> &'a mut Self,
    ) -> &mut Self {
        let objects =
            items.iter().map(|item| Member::Object(std::mem::take(fill(&mut Self::default(), item))));
        self.add(key, Member::List(objects.collect()))
    }

    fn object(&mut self, key: &'static str, object: &mut Self) -> &mut Self {
        self.add(key, Member::Object(std::mem::take(object)))
    }

    #[inline(never)]
    fn add(&mut self, key: &'static str, member: Member) -> &mut Self {
        self.0.push((key, member));
        self
    }
}
