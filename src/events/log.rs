//! Routes events to the views that the options ask for, and buffers their output for the host.

use std::time::Duration;

use super::explain::Explanation;
use super::table::ExitTable;
use super::{Event, EventKind, JSON_HEADER, TargetInfo, Topic, text};
use crate::options::{InliningPolicy, Options};

/// An embedder's callback. It sees every event whatever the trace options, and listings if an option asks.
pub type Listener = Box<dyn FnMut(&Event) + Send>;

/// A set of [`Topic`]s.
#[derive(Clone, Copy)]
struct Topics(u16);

impl Topics {
    const ALL_BUT_LISTINGS: Self = Self(!(1 << Topic::Listing as u16));

    fn of(topics: &[(Topic, bool)]) -> Self {
        Self(topics.iter().fold(0, |bits, &(topic, is_in)| bits | u16::from(is_in) << topic as u16))
    }

    #[inline]
    fn has(self, topic: Topic) -> bool {
        self.0 >> topic as u16 & 1 != 0
    }
}

struct Json {
    text: String,
    /// A pointer, so that an engine that never opens an events file links no JSON writer.
    format: fn(&Event) -> String,
}

/// An engine's views of its events. It does no I/O, and never fails.
pub(crate) struct Log {
    wanted: Topics,
    traced: Topics,
    lines: Vec<String>,
    json: Option<Json>,
    table: Option<ExitTable>,
    explanation: Option<Explanation>,
    listener: Option<Listener>,
}

impl Log {
    pub fn new(options: &Options) -> Self {
        let traced = Topics::of(&[
            (Topic::Failure, true),
            (Topic::Compilation, options.trace_compilation || options.trace_compilation_details),
            (Topic::Queue, options.trace_compilation_details),
            (Topic::Timing, options.trace_timing),
            // The other inliners have lines of their own.
            (Topic::DecisionTree, options.trace_inlining && options.inlining_policy == InliningPolicy::Tree),
            (Topic::Inlining, options.trace_inlining),
            (Topic::InliningDetails, options.trace_inlining_details),
            (Topic::Splitting, options.trace_splitting),
            (Topic::Polymorphism, options.trace_polymorphism),
            (Topic::Listing, options.print_ir),
        ]);
        let mut wanted = Topics(traced.0 | Topics::of(&[(Topic::Summary, options.call_target_profiling)]).0);
        wanted.0 |= Topics::of(&[(Topic::Listing, options.event_listings)]).0;
        if options.explain {
            wanted.0 |= Topics::of(&Explanation::TOPICS.map(|topic| (topic, true))).0;
        }
        Self {
            wanted,
            traced,
            lines: Vec::new(),
            json: None,
            table: options.call_target_profiling.then(ExitTable::default),
            explanation: options.explain.then(|| Explanation::new(options)),
            listener: None,
        }
    }

    /// Starts the events file.
    pub fn start_json(&mut self) {
        self.wanted.0 |= Topics::ALL_BUT_LISTINGS.0;
        self.json = Some(Json { text: format!("{JSON_HEADER}\n"), format: Event::to_json });
    }

    pub fn set_listener(&mut self, listener: Listener) {
        self.wanted.0 |= Topics::ALL_BUT_LISTINGS.0;
        self.listener = Some(listener);
    }

    /// If not, the engine need neither build such events nor read its clock for them.
    #[inline]
    pub fn wants(&self, topic: Topic) -> bool {
        self.wanted.has(topic)
    }

    pub fn emit(&mut self, time: Duration, target: &TargetInfo, kind: EventKind) {
        let topic = kind.topic();
        if !self.wants(topic) {
            return;
        }
        let event = Event { time, target: target.clone(), kind };
        if self.traced.has(topic) {
            text::write(&event, &mut self.lines);
        }
        if let Some(json) = &mut self.json {
            json.text.push_str(&(json.format)(&event));
            json.text.push('\n');
        }
        if let Some(table) = &mut self.table {
            table.observe(&event);
        }
        if let Some(explanation) = &mut self.explanation {
            explanation.observe(&event);
        }
        if let Some(listener) = &mut self.listener {
            listener(&event);
        }
    }

    /// Adds the exit table and the explanation to the lines, once. The summaries must come first.
    pub fn finish(&mut self) {
        if let Some(table) = self.table.take() {
            table.write(&mut self.lines);
        }
        if let Some(explanation) = self.explanation.take() {
            explanation.write(&mut self.lines);
        }
    }

    /// The text log's new lines, without line breaks.
    pub fn take_lines(&mut self) -> Vec<String> {
        std::mem::take(&mut self.lines)
    }

    /// The next bytes of the events file: whole lines, or nothing.
    pub fn take_json(&mut self) -> Vec<u8> {
        self.json.as_mut().map(|json| std::mem::take(&mut json.text)).unwrap_or_default().into_bytes()
    }
}
