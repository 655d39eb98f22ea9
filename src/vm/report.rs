//! Hands the engine's events to its log, and the log's output to the host.

use std::time::Duration;

use super::{Language, Profiler, Program, State, Stats, Target, Timing, Vm};
use crate::events::{EventKind, Listener, Log, NodeState, Summary, TargetInfo, TimeProfile, Topic};
use crate::heap::{Gc, Survivors};
use crate::host::{OpenMode, Stream};
use crate::inlining::{CallGraph, TreeNode};
use crate::options::Options;

/// Progress is reported this often at first, and later after this fraction of the time so far, so
/// that a long run makes few events.
const MIN_PROGRESS_INTERVAL: Duration = Duration::from_micros(250);
const PROGRESS_STEPS: u32 = 200;

pub(crate) struct Reporter<L: Language> {
    pub log: Log,
    pub has_shown_refusal: bool,
    pub timing: Timing,
    pub profiler: Option<Box<Profiler>>,
    file: Option<Stream>,
    profile_file: Option<Stream>,
    /// Weak: the targets whose summaries are still to come.
    targets: Vec<Gc<Target<L>>>,
    summaries: Vec<(TargetInfo, EventKind)>,
    /// When progress was first reported, and when it is next due.
    progress: Option<(Duration, Duration)>,
}

impl<L: Language> Reporter<L> {
    pub fn new(options: &Options) -> Self {
        Reporter {
            log: Log::new(options),
            has_shown_refusal: false,
            timing: Timing::default(),
            profiler: None,
            file: None,
            profile_file: None,
            targets: Vec::new(),
            summaries: Vec::new(),
            progress: None,
        }
    }

    pub fn summarize_dead(&mut self, survivors: &Survivors) {
        let dead: Vec<_> = self.targets.extract_if(.., |&mut target| !survivors.has(target)).collect();
        self.summarize(dead);
    }

    fn summarize(&mut self, targets: Vec<Gc<Target<L>>>) {
        for target in targets {
            let Some((info, summary)) = summary(target) else { continue };
            if self.log.wants(Topic::Nodes) {
                self.summaries.push((info.clone(), EventKind::Nodes(node_states(target))));
            }
            self.summaries.push((info, EventKind::Summary(summary)));
        }
    }
}

pub(crate) fn node_states<L: Language>(target: Gc<Target<L>>) -> Vec<NodeState> {
    let (program, first) = (Program::new(), target.loop_range().map_or(0, |range| range.header));
    let describe = |(index, TreeNode { cost, parent, .. }): (u32, _)| NodeState {
        node: program.describe_node(target, index),
        specializations: target.owner().nodes[(first + index) as usize].specializations(),
        cost,
        parent,
    };
    (0..).zip(program.nodes(target)).map(describe).collect()
}

/// `None` for a target that has never run.
fn summary<L: Language>(target: Gc<Target<L>>) -> Option<(TargetInfo, Summary)> {
    let (program, latest, counters) = (Program::new(), target.latest.get(), target.profile.counters());
    let has_code = matches!(target.state.get(), State::Compiled(_));
    (target.calls.get() > 0 || latest.nodes > 0).then(|| {
        let summary = Summary {
            calls: target.calls.get(),
            inlined_sites: if has_code { latest.inlined_calls } else { 0 },
            dispatched_sites: if has_code {
                latest.dispatched_calls
            } else {
                program.sites(target).len() as u32
            },
            nodes: if has_code { latest.nodes } else { program.size(target).nodes },
            counters,
            is_disabled: target.state.get() == State::Disabled,
        };
        (program.describe(target), summary)
    })
}

impl<L: Language> Vm<L> {
    /// Has `listener` called with every event, whatever the trace options.
    pub fn set_listener(&mut self, listener: Listener) {
        self.reporter.log.set_listener(listener);
    }

    /// Creates the files that the options `events` and `profile-file` name. The error is a message.
    pub fn open_events_file(&mut self) -> Result<(), String> {
        let mut create = |path: &Option<String>, content: &str| {
            let Some(path) = path else { return Ok(None) };
            let mode = OpenMode::parse(b"w").expect("the mode is valid");
            let file = self.host.open(path.as_bytes(), mode);
            file.map(Some).map_err(|error| format!("cannot write {content} to {path}: {error}"))
        };
        self.reporter.profile_file = create(&self.options.profile_file, "the profile")?;
        self.reporter.file = create(&self.options.events, "events")?;
        if self.reporter.file.is_none() {
            return Ok(());
        }
        self.reporter.log.start_json();
        self.flush_log();
        Ok(())
    }

    /// Writes the reports that are due at the end, and closes the events file.
    pub fn finish(&mut self) {
        let profile = self.take_profile();
        let targets = std::mem::take(&mut self.reporter.targets);
        self.reporter.summarize(targets);
        self.report_summaries();
        self.reporter.log.finish();
        self.flush_log();
        if let Some(Err(error)) = self.reporter.file.take().map(|file| self.host.close(file)) {
            self.host.log(&format!("[trufa] cannot write events: {error}"));
        }
        if let Some(profile) = profile {
            self.write_profile(&profile);
        }
        if self.options.stats {
            let Stats { compiled, entered, exits, invalidated, failed, collections } = self.stats;
            self.host.log(&format!(
                "[trufa] stats |Compiled {compiled} |Entered {entered} |Exits {exits} \
                 |Invalidated {invalidated} |Failed {failed} |Collections {collections}"
            ));
            self.host.log(&format!("[trufa] time {}", self.reporter.timing.describe()));
        }
    }

    fn write_profile(&mut self, profile: &TimeProfile) {
        if self.options.profile {
            profile.to_string().lines().for_each(|line| self.host.log(&format!("[trufa] {line}")));
        }
        if let Some(file) = self.reporter.profile_file.take() {
            let written = self.host.write(file, profile.folded().as_bytes());
            if let Err(error) = self.host.close(file).and(written) {
                self.host.log(&format!("[trufa] cannot write the profile: {error}"));
            }
        }
    }

    pub(crate) fn note_new_target(&mut self, target: Gc<Target<L>>) {
        if self.reporter.log.wants(Topic::Summary) {
            self.reporter.targets.push(target);
        }
        // Its first call then takes the slow way, which reports it.
        if self.reporter.log.wants(Topic::Activity) {
            target.is_plain.set(false);
        }
    }

    #[cold]
    pub(crate) fn report_first_run(&mut self, target: Gc<Target<L>>) {
        target.is_plain.set(target.has_plain_entry() && !matches!(target.state.get(), State::Compiled(_)));
        self.report(Topic::Activity, target, |_| EventKind::FirstRun);
    }

    /// Reports the work done so far, if that is due. `running` is the target that polls.
    #[inline]
    pub(crate) fn report_progress(&mut self, running: Gc<Target<L>>) {
        if self.reporter.log.wants(Topic::Activity)
            && self.reporter.progress.is_none_or(|(_, due)| self.host.now() >= due)
        {
            self.report_progress_now(running);
        }
    }

    #[inline(never)]
    pub(crate) fn report_progress_now(&mut self, running: Gc<Target<L>>) {
        if self.reporter.log.wants(Topic::Activity) {
            let now = self.host.now();
            let first = self.reporter.progress.map_or(now, |(first, _)| first);
            let interval = MIN_PROGRESS_INTERVAL.max(now.saturating_sub(first) / PROGRESS_STEPS);
            self.reporter.progress = Some((first, now + interval));
            let work = self.work_done();
            self.emit(&Program::new().describe(running), EventKind::Progress(work));
        }
    }

    pub(crate) fn report(
        &mut self,
        topic: Topic,
        target: Gc<Target<L>>,
        kind: impl FnOnce(&Self) -> EventKind,
    ) {
        if self.reporter.log.wants(topic) {
            let kind = kind(self);
            self.emit(&Program::new().describe(target), kind);
        }
    }

    fn emit(&mut self, target: &TargetInfo, kind: EventKind) {
        self.report_with(|log, time| log.emit(time, target, kind));
    }

    pub(crate) fn report_with(&mut self, write: impl FnOnce(&mut Log, Duration)) {
        write(&mut self.reporter.log, self.host.now());
        self.flush_log();
    }

    pub(crate) fn report_summaries(&mut self) {
        for (target, kind) in std::mem::take(&mut self.reporter.summaries) {
            self.emit(&target, kind);
        }
    }

    fn flush_log(&mut self) {
        self.reporter.log.take_lines().iter().for_each(|line| self.host.log(line));
        let json = self.reporter.log.take_json();
        if let Some(file) = self.reporter.file.filter(|_| !json.is_empty())
            && let Err(error) = self.host.write(file, &json)
        {
            self.host.log(&format!("[trufa] cannot write events: {error}"));
            self.reporter.file = None;
            _ = self.host.close(file);
        }
    }
}
