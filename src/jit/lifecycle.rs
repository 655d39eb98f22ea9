//! A target's way from interpreted to compiled code and back.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::recorder::Recorded;
use super::time_limit::TimeLimit;
use crate::abi::CodeCells;
use crate::backend;
use crate::compiler::{Finished, Job, Product, Ticket};
use crate::events::{Compilation, EventKind, Topic};
use crate::heap::Gc;
use crate::ir::{Bailout, Context};
use crate::options::InliningPolicy;
use crate::vm::{
    Activity, Code, CodeId, Language, Latest, Outcome, Program, Readiness, State, Target, Transfer,
    Unrecorded, Vm, node_states,
};

/// The exit code when compiler errors are fatal.
const FATAL_EXIT_CODE: i32 = 70;
/// The calls and iterations after which a hot target asks again for the time to be recorded.
const RETRY_WORK: u32 = 100;
/// Compiling is counted in pauses of a typical length, by the nodes of recorded IR.
const NODES_PER_PAUSE: u64 = 700;
/// What even an empty function takes to compile and install.
const FIXED_COST_IN_NODES: u64 = 100;
const FREE_PAUSES: u64 = 8;
/// By then, interpreting a function has cost about as much as compiling it will.
const MAX_THRESHOLD_PERCENTAGE: u64 = 2000;
/// A third of the budget still takes in accessors and other small callees, which gain the most.
const MAX_SHRINKING_PERCENTAGE: u64 = 300;

impl<L: Language> Vm<L> {
    /// Asks the policy about a target whose counters are high. Says whether it has code now.
    #[inline(never)]
    pub(crate) fn consider_compiling(&mut self, target: Gc<Target<L>>) -> bool {
        self.install_finished();
        if target.state.get() == State::Interpreted {
            match target.profile.readiness(&self.options, || self.host.now()) {
                Readiness::Cold => {}
                Readiness::Deferred(timespan) => {
                    let limit = Duration::from_millis(self.options.compilation_decision_time.into());
                    self.report(Topic::Timing, target, |_| EventKind::Deferred { timespan, limit });
                }
                Readiness::Hot if target.profile.wait_for(self.work_worth_a_pause(target)) => {}
                Readiness::Hot if !self.options.allows_compiling(target.name()) => target.profile.disable(),
                Readiness::Hot => {
                    let is_greedy =
                        self.options.inlining_policy == InliningPolicy::Greedy && target.profile.may_inline();
                    if !(is_greedy && self.inline_greedily(target)) {
                        self.submit_when_convenient(target);
                    }
                }
            }
        }
        matches!(target.state.get(), State::Compiled(_))
    }

    /// A small program loses little to a few pauses. One with many warm functions would compile for longer than it
    /// runs (`lint`), so this percentage grows from 100 with what has been compiled.
    fn reluctance(&self) -> u64 {
        let paid_pauses = (self.jit.compiled_nodes / NODES_PER_PAUSE).saturating_sub(FREE_PAUSES);
        paid_pauses.saturating_mul(self.options.threshold_growth.into()).saturating_add(100)
    }

    fn work_worth_a_pause(&self, target: Gc<Target<L>>) -> u32 {
        let options = &self.options;
        if backend::HAS_THREADS && options.background_compilation {
            return 0;
        }
        let threshold = target.entry_node().map_or(options.compilation_threshold, |_| options.osr_threshold);
        let percentage = self.reluctance().min(MAX_THRESHOLD_PERCENTAGE);
        (u64::from(threshold) * percentage / 100).try_into().unwrap_or(u32::MAX)
    }

    /// The tree inliner's budget. A host that compiles our Wasm once more takes far longer than we do, by the byte.
    pub(super) fn inlining_budget(&self) -> u32 {
        let budget = self.options.inlining_max_caller_size;
        if backend::HAS_THREADS {
            return budget;
        }
        (u64::from(budget) * 100 / self.reluctance().min(MAX_SHRINKING_PERCENTAGE)) as u32
    }

    /// Compiles a target now, whatever its counters. Says whether it has code.
    pub fn compile(&mut self, target: Gc<Target<L>>) -> bool {
        self.recover_from_fork();
        if target.state.get() == State::Interpreted {
            self.submit(target, false);
        }
        while matches!(target.state.get(), State::Queued(_)) {
            match self.jit.compiler.wait_for_thread() {
                Some(finished) => finished.into_iter().for_each(|finished| self.conclude(finished)),
                None => _ = self.step_compiler(true),
            }
        }
        matches!(target.state.get(), State::Compiled(_))
    }

    fn submit_when_convenient(&mut self, target: Gc<Target<L>>) {
        let in_background = self.options.background_compilation;
        if backend::HAS_THREADS || !in_background {
            return self.submit(target, in_background);
        }
        if self.record_in_slice(target) {
            self.compile_in_slice();
        } else {
            target.profile.wait_for(target.profile.counters().work.saturating_add(RETRY_WORK));
        }
    }

    #[inline(never)]
    fn submit(&mut self, target: Gc<Target<L>>, in_background: bool) {
        self.timed(Activity::Compiler, |vm| vm.start_job(target, in_background, None));
    }

    /// In the child of a `fork`, the targets that were queued are queued again when they next ask.
    fn recover_from_fork(&mut self) {
        if self.jit.compiler.forget_lost_thread() {
            for id in self.jit.codes.queued.clone() {
                self.jit.codes.retire(id);
                self.jit.codes[id].target.set_state(State::Interpreted, None);
            }
        }
    }

    #[inline(never)]
    pub(super) fn start_job(
        &mut self,
        target: Gc<Target<L>>,
        in_background: bool,
        mut limit: Option<TimeLimit>,
    ) {
        self.recover_from_fork();
        if self.jit.codes.is_full() {
            return self.fail(target, Bailout::Refused("too much compiled code".into()), false);
        }
        self.report_progress_now(target);
        self.report(Topic::Nodes, target, |_| EventKind::Nodes(node_states(target)));
        let (start, cells) = (self.host.now(), Box::<CodeCells>::default());
        let reentry_flag = backend::NEEDS_REENTRY.then_some(cells.asks_reentry.as_ptr() as usize);
        let (decisions, recorded) = self.decide_and_record(target, reentry_flag, limit.as_mut());
        if let Some(nodes) = limit.and_then(|limit| limit.stopped_at()) {
            self.jit.unrecorded = Some(Unrecorded { target, nodes });
            return;
        }
        let (size, counters, program) = (decisions.deep_size(), target.profile.counters(), Program::new());
        self.report_with(|log, time| log.decision_tree(time, &program, &decisions, counters));
        self.report(Topic::Queue, target, |_| EventKind::Queued(size, counters));
        let recorded = match recorded {
            Ok(recorded) => recorded,
            Err(bailout) => return self.fail(target, bailout, decisions.inlined_calls() > 0),
        };
        let constants = recorded.objects();
        let Recorded { graph, dependencies, inlines_itself, trails, .. } = recorded;
        let facts = Compilation {
            size,
            graph_time: self.host.now().saturating_sub(start),
            code_time: Duration::ZERO,
            inlined_calls: decisions.inlined_calls(),
            dispatched_calls: decisions.dispatched_calls(),
            graph_nodes: graph.size(),
            lowered_nodes: 0,
            code_size: 0,
            removed_allocations: Vec::new(),
        };
        let (ticket, cells_address) = (Arc::<Ticket>::default(), std::ptr::from_ref(&*cells) as usize);
        ticket.heat.store(counters.work, Relaxed);
        let id = self.jit.codes.add(Code {
            cells,
            target,
            constants,
            dependencies,
            inlines_itself,
            trails,
            ticket: Some(ticket.clone()),
            facts,
            polymorphism: self.reporter.log.polymorphism(&program, &decisions),
            executable: None,
            exits: Vec::new(),
            suspensions: Vec::new(),
            failed_exits: Vec::new(),
            failures: 0,
            outdated_by: None,
            slots: 0,
            polls: 0,
            balance: 0,
            last_unwound: 0,
        });
        self.jit.codes.queued.push(id);
        target.set_state(State::Queued(id), None);
        let context = Context {
            layout: self.targets.entry_points.layout,
            code: id,
            cells: cells_address,
            target: target.address(),
            counter: self.options.call_target_profiling.then_some(Target::<L>::CALLS_OFFSET),
            parameters: target.entry_node().is_none().then_some(target.parameters),
            is_vararg: target.is_vararg,
        };
        let log = &self.reporter.log;
        let job = Job {
            graph,
            context,
            ticket: ticket.clone(),
            generator: self.options.code_generator,
            precise_exits: log.wants(Topic::Exit),
            wants_listings: log.wants(Topic::Listing),
        };
        if in_background {
            return self.jit.compiler.submit(job);
        }
        let start = self.host.now();
        self.announce_start(id);
        let result = self.jit.compiler.compile_now(job);
        let time = self.host.now().saturating_sub(start);
        self.conclude(Finished { ticket, result, time });
    }

    fn announce_start(&mut self, id: CodeId) {
        let code = &self.jit.codes[id];
        if code.ticket.as_ref().is_some_and(|ticket| !ticket.is_announced.swap(true, Relaxed)) {
            let (target, size) = (code.target, code.facts.size);
            self.report(Topic::Queue, target, |_| EventKind::Started(size, target.profile.counters()));
        }
    }

    /// Tells the queue how hot its targets have become, and notes the jobs that it has begun.
    pub(crate) fn watch_queue(&mut self) {
        if !self.jit.codes.queued.is_empty() {
            self.recover_from_fork();
        }
        for index in 0..self.jit.codes.queued.len() {
            let id = self.jit.codes.queued[index];
            let Some(ticket) = &self.jit.codes[id].ticket else { continue };
            ticket.heat.store(self.jit.codes[id].target.profile.counters().work, Relaxed);
            if ticket.has_started.load(Relaxed) {
                self.announce_start(id);
            }
        }
    }

    #[inline]
    pub(crate) fn install_finished(&mut self) {
        for finished in self.jit.compiler.take_finished() {
            self.reporter.timing.in_background += finished.time;
            self.conclude(finished);
        }
    }

    pub(super) fn conclude(&mut self, finished: Finished) {
        let Some(id) = self.jit.queued_for(&finished.ticket) else { return };
        self.announce_start(id);
        match finished.result {
            Ok(product) => self.install(id, product, finished.time),
            Err(bailout) => {
                self.jit.codes.retire(id);
                self.fail(self.jit.codes[id].target, bailout, self.jit.codes[id].facts.inlined_calls > 0);
            }
        }
    }

    fn install(
        &mut self,
        id: CodeId,
        Product { executable, lowered, lowered_nodes, listings, removed_allocations }: Product,
        code_time: Duration,
    ) {
        self.jit.codes.queued.retain(|&queued| queued != id);
        self.heap.stack_maps().set(id, lowered.maps);
        self.heap.advance_clock(executable.size());
        let code = &mut self.jit.codes[id];
        let (target, facts) = (
            code.target,
            Compilation {
                code_time,
                lowered_nodes,
                code_size: executable.size() as u32,
                removed_allocations,
                ..code.facts.clone()
            },
        );
        code.cells.frame_bytes.set(executable.frame_bytes() as i32);
        target.set_state(State::Compiled(id), Some(executable.entry()));
        (code.ticket, code.exits, code.slots, code.executable) =
            (None, lowered.exits, lowered.slots, Some(executable));
        let Compilation { size, inlined_calls, dispatched_calls, code_size, .. } = facts;
        target.latest.set(Latest { nodes: size.nodes, inlined_calls, dispatched_calls, code_size });
        self.stats.compiled += 1;
        self.jit.compiled_nodes += u64::from(facts.graph_nodes) + FIXED_COST_IN_NODES;
        let polymorphism = std::mem::take(&mut code.polymorphism);
        if self.options.perf_map {
            self.add_to_perf_map(id);
        }
        for listing in listings {
            self.report(Topic::Listing, target, |_| EventKind::Listing(listing));
        }
        self.report(Topic::Compilation, target, |_| EventKind::Done(facts));
        polymorphism.into_iter().for_each(|kind| self.report(Topic::Polymorphism, target, |_| kind));
        self.report_progress_now(target);
    }

    fn fail(&mut self, target: Gc<Target<L>>, bailout: Bailout, had_inlined: bool) {
        self.stats.failed += 1;
        let will_retry = bailout == Bailout::TooLarge && target.profile.graph_too_large(had_inlined);
        // A host that refuses one function usually refuses the next, which is no news.
        let is_repeated = matches!(bailout, Bailout::Refused(_))
            && std::mem::replace(&mut self.reporter.has_shown_refusal, true);
        let topic = if is_repeated { Topic::Compilation } else { Topic::Failure };
        let (reason, diagnostics) = match bailout {
            Bailout::TooLarge => ("graph too large".into(), None),
            Bailout::Refused(reason) => (reason, None),
            Bailout::Internal(fault) => ("internal error".into(), Some(fault)),
        };
        if diagnostics.is_some() && self.options.compilation_exceptions_are_fatal {
            self.interrupt(Transfer::Request(Outcome::Halt(FATAL_EXIT_CODE)));
        }
        if will_retry {
            target.set_state(State::Interpreted, None)
        } else {
            target.disable()
        }
        self.report(topic, target, |_| EventKind::Failed { reason, diagnostics, will_retry });
    }
}
