//! A target's way to compiled code and back.
//!
//! No outcome depends on how fast the background thread is: a job is installed only at a poll, at
//! a call of a hot target, or on request, and each test lets just one of those happen.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use trufa::events::{Cause, Event, EventKind, Topic};
use trufa::heap::{Gc, Value};
use trufa::options::Options;
use trufa::runtime::Target;

use crate::host::TestHost;

const SYNCHRONOUS: &str = "--background-compilation=false";
const TIMED: &str = "--compilation-policy=timed";
const COMPILED: [&str; 3] = ["opt queued", "opt start", "opt done"];
const NOTHING: [&str; 0] = [];

const DOUBLE: &str = "fn double(x) { return x + x; }";
const CALLER: &str = "
    fn add(x, y) { return x + y; }
    fn double(x) { return add(x, x); }
    fn redefine() { fn add(x, y) { return x * y; } }";

struct Engine {
    vm: Box<mini::Vm>,
    host: TestHost,
    listener: Receiver<Event>,
    /// What the latest `news` named.
    events: Vec<EventKind>,
}

impl Engine {
    fn new(flags: &[&str], source: &str) -> Engine {
        let mut options = Options::default();
        for flag in [
            "--trace-compilation-details",
            "--trace-timing",
            "--compilation-threshold=1000",
            "--osr-threshold=100000",
        ]
        .iter()
        .chain(flags)
        {
            options.set_flag(flag).unwrap();
        }
        let (host, (sender, listener)) = (TestHost::default(), mpsc::channel());
        let mut vm = mini::new_vm(Box::new(host.clone()), options);
        // A collection that is due would bring a poll forward.
        vm.heap.set_automatic(false);
        vm.set_listener(Box::new(move |event| _ = sender.send(event.clone())));
        let program = mini::load(&mut vm, "test.mini", source).unwrap();
        mini::call(&mut vm, program, &[]).unwrap();
        Engine { vm, host, listener, events: Vec::new() }
    }

    fn call(&mut self, name: &str, argument: Value) -> Value {
        let function = self.vm.language.function(name).unwrap();
        mini::call(&mut self.vm, function, &[argument]).unwrap()
    }

    /// Calls `double` this many times, and checks its results.
    fn double(&mut self, times: i64) {
        (0..times).for_each(|n| assert_eq!(self.call("double", Value::int(n)), Value::int(2 * n)));
    }

    fn double_a_float(&mut self) {
        assert_eq!(self.call("double", Value::float(1.25)), Value::float(2.5));
    }

    fn target(&self) -> Gc<Target<mini::Mini>> {
        self.vm.language.function("double").unwrap().target
    }

    fn compile(&mut self) -> bool {
        self.vm.compile(self.target())
    }

    fn runs_compiled(&mut self) -> bool {
        let before = self.vm.stats();
        self.double(1);
        self.vm.stats().entered > before.entered && self.vm.stats().exits == before.exits
    }

    /// The keywords of the life-cycle events since the last time. The text log must agree.
    fn news(&mut self) -> Vec<&'static str> {
        let topics = [Topic::Queue, Topic::Compilation, Topic::Failure, Topic::Timing];
        let kinds = self.listener.try_iter().map(|event| event.kind);
        self.events = kinds.filter(|kind| topics.contains(&kind.topic())).collect();
        let keywords: Vec<_> = self.events.iter().map(EventKind::keyword).collect();
        let log = std::mem::take(&mut self.host.world().log);
        let logged: Vec<_> = log.iter().map(|line| line["[trufa] ".len()..][..16].trim_end()).collect();
        assert_eq!(logged, keywords);
        keywords
    }

    /// C, CT, L, LT and the invalidations, when the target was queued.
    fn queued_at(&self) -> [u32; 5] {
        let Some(EventKind::Queued(_, it)) = self.events.first() else { panic!("{:?}", self.events) };
        [it.calls, it.call_threshold, it.work, it.work_threshold, it.invalidations]
    }

    fn inlined_calls(&self) -> u32 {
        let Some(EventKind::Done(compilation)) = self.events.last() else { panic!("{:?}", self.events) };
        compilation.inlined_calls
    }

    /// Whether each failure is to be retried.
    fn retries(&self) -> Vec<bool> {
        let retry = |kind: &EventKind| match kind {
            EventKind::Failed { reason, will_retry, .. } if reason == "graph too large" => Some(*will_retry),
            _ => None,
        };
        self.events.iter().filter_map(retry).collect()
    }
}

#[test]
fn a_function_is_queued_on_call_1000_and_ten_calls_after_a_replacement() {
    let mut engine = Engine::new(&[SYNCHRONOUS], DOUBLE);
    engine.double(999);
    assert_eq!(engine.news(), NOTHING);
    assert!(engine.runs_compiled(), "the triggering call runs the new code");
    assert_eq!(engine.news(), COMPILED);
    assert_eq!(engine.queued_at(), [1000, 3, 1000, 1000, 0]);

    // Neither compiled calls nor resuming after the exit touch the profile.
    engine.double(50);
    engine.double_a_float();
    assert_eq!(engine.news(), ["opt invalidated"]);
    let EventKind::Invalidated(Cause::NodeReplaced { old_class, .. }) = &engine.events[0] else { panic!() };
    assert_eq!(old_class, "AddInt");

    engine.double(9);
    assert_eq!(engine.news(), NOTHING);
    engine.double(1);
    assert_eq!(engine.news(), COMPILED);
    assert_eq!(engine.queued_at(), [1010, 1003, 1010, 1010, 1]);
    engine.double_a_float();
    assert_eq!(engine.vm.stats().exits, 1);
}

#[test]
fn a_function_with_a_long_loop_is_queued_on_call_3() {
    let source = "fn double(x) { let i = 0; while i < 5000 { i = i + 1; } return x + x; }";
    let mut engine = Engine::new(&[SYNCHRONOUS], source);
    engine.double(2);
    assert_eq!(engine.news(), NOTHING);
    assert!(engine.runs_compiled());
    assert_eq!(engine.news(), COMPILED);
}

#[test]
fn the_timed_policy_defers_a_function_that_heats_up_slowly() {
    let mut engine = Engine::new(&[SYNCHRONOUS, TIMED], DOUBLE);
    let limit = Duration::from_millis(100);
    engine.host.world().clock += limit;
    engine.double(1000);
    assert_eq!(engine.news(), ["opt deferred"]);
    assert!(matches!(engine.events[0], EventKind::Deferred { timespan, .. } if timespan == limit));

    engine.host.world().clock += limit - Duration::from_millis(1);
    engine.double(999);
    assert_eq!(engine.news(), NOTHING);
    assert!(engine.runs_compiled());
    assert_eq!(engine.news(), COMPILED);
    assert_eq!(engine.queued_at(), [2000, 1000, 2000, 2000, 0]);
}

#[test]
fn a_finished_job_is_installed_at_a_poll_whatever_the_policy_would_say() {
    let source = format!("{DOUBLE} fn spin(n) {{ while n > 0 {{ n = n - 1; }} }}");
    let mut engine = Engine::new(&[TIMED, "--compile-only=double"], &source);
    // Once `spin` and its loop are disabled, they poll but never ask the policy.
    (0..3).for_each(|_| _ = engine.call("spin", Value::int(50_000)));
    engine.double(1000);
    engine.host.world().clock += Duration::from_secs(3600);

    let start = Instant::now();
    while engine.vm.stats().compiled == 0 {
        assert!(start.elapsed() < Duration::from_secs(120), "the job was never installed");
        engine.call("spin", Value::int(50_000));
    }
    assert_eq!(engine.news(), COMPILED);
    assert!(engine.runs_compiled());
}

#[test]
fn compiling_a_queued_target_waits_for_its_job() {
    let mut engine = Engine::new(&[], DOUBLE);
    engine.double(1000);
    assert_eq!(engine.news(), ["opt queued"]);
    assert!(engine.compile());
    assert_eq!(engine.news(), ["opt start", "opt done"]);
    assert!(engine.runs_compiled());
    assert_eq!((engine.vm.stats().compiled, engine.vm.stats().failed), (1, 0));
}

#[test]
fn an_invalidation_after_a_background_job_counts_once() {
    let mut engine = Engine::new(&[], DOUBLE);
    engine.double(1000);
    assert!(engine.compile());
    assert_eq!(engine.news(), COMPILED);
    engine.double_a_float();
    assert_eq!(engine.news(), ["opt invalidated"]);
    assert_eq!(engine.vm.stats().invalidated, 1);
    engine.double(10);
    assert_eq!(engine.news(), ["opt queued"]);
    assert_eq!(engine.queued_at(), [1010, 1003, 1010, 1010, 1]);
}

#[test]
fn a_replacement_cancels_the_job_without_counting_as_an_invalidation() {
    let mut engine = Engine::new(&[], DOUBLE);
    engine.double(999);
    engine.double_a_float();
    assert_eq!(engine.news(), ["opt queued", "opt unqueued"]);
    engine.double(10);
    assert_eq!(engine.news(), ["opt queued"]);
    assert_eq!(engine.queued_at(), [1010, 1003, 1010, 1010, 0]);

    // The first job's code would exit on a float.
    assert!(engine.compile());
    engine.double_a_float();
    let stats = engine.vm.stats();
    assert_eq!((stats.compiled, stats.entered, stats.exits, stats.invalidated), (1, 1, 0, 0));
}

#[test]
fn a_broken_assumption_cancels_the_job_and_discards_its_result() {
    let mut engine = Engine::new(&["--compile-only=double"], CALLER);
    engine.double(1000);
    engine.call("redefine", Value::NIL);
    assert_eq!(engine.news(), ["opt queued", "opt unqueued"]);
    let EventKind::Unqueued(cause) = &engine.events[1] else { panic!() };
    assert_eq!(cause.to_string(), "add written at test.mini:4");

    // One thread takes the jobs, so by the end of the second the first has been dealt with.
    (0..20).for_each(|_| assert_eq!(engine.call("double", Value::int(5)), Value::int(25)));
    assert!(engine.compile());
    assert_eq!(engine.news(), COMPILED);
    assert_eq!(engine.call("double", Value::int(7)), Value::int(49));
    assert_eq!((engine.vm.stats().compiled, engine.vm.stats().invalidated), (1, 0));
}

#[test]
fn a_replacement_in_an_inlined_callee_invalidates_the_caller() {
    let mut engine = Engine::new(&[SYNCHRONOUS, "--compile-only=double"], CALLER);
    engine.double(1000);
    assert_eq!(engine.news(), COMPILED);
    assert_eq!(engine.inlined_calls(), 1);
    engine.double_a_float();
    assert_eq!(engine.news(), ["opt invalidated"]);
}

/// An engine in which `double` calls `add`, and a graph has no room for a padded function.
fn cramped(pads_caller: bool) -> Engine {
    let padding = "let z = x;".to_owned() + &"z = z * 0 + x;".repeat(150);
    let own_padding = if pads_caller { &padding } else { "" };
    let source = format!(
        "fn add(x, y) {{ {padding} return x + y; }}
         fn double(x) {{ {own_padding} return add(x, x); }}"
    );
    Engine::new(
        &[SYNCHRONOUS, "--compile-only=double", "--graph-max-nodes=200", "--inlining-max-caller-size=2250"],
        &source,
    )
}

#[test]
fn a_graph_that_is_too_large_is_retried_without_inlining() {
    let mut engine = cramped(false);
    engine.double(1001);
    assert_eq!(engine.news(), ["opt queued", "opt fail", "opt queued", "opt start", "opt done"]);
    assert_eq!((engine.retries(), engine.inlined_calls()), (vec![true], 0));
    assert!(engine.runs_compiled());
}

#[test]
fn a_graph_that_is_still_too_large_disables_its_target() {
    let mut engine = cramped(true);
    engine.double(2500);
    assert_eq!(engine.news(), ["opt queued", "opt fail", "opt queued", "opt fail"]);
    assert_eq!(engine.retries(), [true, false]);
    engine.double_a_float();
    assert!(!engine.compile() && !engine.runs_compiled());
    assert_eq!(engine.news(), NOTHING);
}

#[test]
fn a_cold_target_is_compiled_on_request() {
    let mut engine = Engine::new(&[], DOUBLE);
    engine.double(1);
    assert!(engine.compile() && engine.compile());
    assert_eq!(engine.news(), COMPILED);
    assert_eq!(engine.queued_at(), [1, 3, 1, 1000, 0]);
    assert!(engine.runs_compiled());
}

#[test]
fn a_target_that_has_never_run_is_compiled_on_request() {
    let mut engine = Engine::new(&[], CALLER);
    assert!(engine.compile());
    engine.double(3);
    assert_eq!(engine.vm.stats().entered, 1);
}

#[test]
fn a_greedy_round_runs_on_request_whatever_the_counters_and_the_policy() {
    for policy in ["greedy", "tree", "graph", "off"] {
        let mut engine = Engine::new(&[&format!("--inlining-policy={policy}")], CALLER);
        engine.double(2);
        let target = engine.target();
        assert!(engine.vm.inline_greedily(target), "{policy}");
        assert!(engine.listener.try_iter().any(|event| event.kind.keyword() == "inlined"), "{policy}");
        assert!(!engine.vm.inline_greedily(target), "no site remains under {policy}");
        engine.double(2);
        assert!(engine.compile());
        assert_eq!(engine.news(), COMPILED);
        assert_eq!(engine.inlined_calls(), 1, "{policy}");
        assert!(engine.runs_compiled());
    }
}
