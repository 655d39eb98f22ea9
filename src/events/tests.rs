use std::sync::mpsc;
use std::time::Duration;

use super::*;
use crate::base::Cost;
use crate::inlining::graph::{self, Binding, Candidate, Recording};
use crate::inlining::mock::Program;
use crate::inlining::{Decision, Refusal, greedy};
use crate::options::Options;

const NOW: Duration = Duration::from_micros(1500);
const SIZE: Size = Size { nodes: 130, polymorphic: 1, megamorphic: 1 };
const COUNTERS: Counters = Counters {
    calls: 1000,
    call_threshold: 3,
    work: 1000,
    work_threshold: 1000,
    invalidations: 0,
    replacements: 14,
};
const PROFILE: &str = "|C/T            1000/3 |L/T         1000/1000 |Inval#/Replace#  0/14 ";

fn log(flags: &str) -> Log {
    let mut options = Options::untuned();
    flags.split_whitespace().for_each(|flag| options.set_flag(flag).unwrap());
    let mut log = Log::new(&options);
    if options.events.is_some() {
        log.start_json();
    }
    log
}

fn at(line: u32) -> Position {
    Position::new("sim.lua", line)
}

fn step() -> TargetInfo {
    TargetInfo::new(0, "step", at(20))
}

fn line(event: &str, subject: &str, fields: &str) -> String {
    format!("[trufa] {event:16} {subject:60}{fields}")
}

fn replacement() -> Cause {
    let node = NodeInfo::new("add", "AddFloat", at(22));
    Cause::NodeReplaced { old_class: "AddInt".into(), node, reason: "float operand".into() }
}

fn write() -> Cause {
    Cause::AssumptionBroken { written: "Shape.area".into(), position: Some(at(12)) }
}

fn done() -> EventKind {
    EventKind::Done(Compilation {
        size: SIZE,
        graph_time: Duration::from_millis(3),
        code_time: Duration::from_millis(4),
        inlined_calls: 1,
        dispatched_calls: 1,
        graph_nodes: 210,
        lowered_nodes: 340,
        code_size: 1480,
        removed_allocations: Vec::new(),
    })
}

fn failed(reason: &str) -> EventKind {
    EventKind::Failed { reason: reason.into(), diagnostics: None, will_retry: false }
}

fn exit() -> EventKind {
    let frames = ["step", "dot"].map(|name| Frame { function: name.into(), position: at(21) }).into();
    EventKind::Exit(Exit {
        reason: "yield".into(),
        position: at(21),
        guard: None,
        value: None,
        frames,
        invalidates: false,
    })
}

fn summary(calls: u64, is_disabled: bool) -> EventKind {
    let counters = Counters { work: calls as u32, invalidations: 2, ..COUNTERS };
    EventKind::Summary(Summary {
        calls,
        inlined_sites: 1,
        dispatched_sites: 3,
        nodes: 130,
        counters,
        is_disabled,
    })
}

fn life_cycle(log: &mut Log) {
    for kind in [
        EventKind::Queued(SIZE, COUNTERS),
        EventKind::Started(SIZE, COUNTERS),
        EventKind::Unqueued(replacement()),
        done(),
        exit(),
        EventKind::Invalidated(replacement()),
        EventKind::Invalidated(write()),
        failed("graph too large"),
    ] {
        log.emit(NOW, &step(), kind);
    }
}

/// `step` calls `dot` from site 0 and `draw` from site 1.
fn program(size: usize, calls: [u32; 2]) -> Program {
    let mut program = Program::default();
    let [step, dot, draw] =
        [("step", size), ("dot", 40), ("draw", 300)].map(|(name, size)| program.function(name, size));
    program.functions[draw].known_sites = 8;
    program.functions[step].nodes[3].cost = Cost::Polymorphic;
    program.functions[step].nodes[7].cost = Cost::Megamorphic;
    for (callee, calls) in [dot, draw].into_iter().zip(calls) {
        let site = program.call(step, callee, calls);
        program.functions[step].nodes[1 + site].sites.push(site);
    }
    program
}

#[test]
fn life_cycle_lines() {
    let mut log = log("--trace-compilation-details");
    life_cycle(&mut log);
    let profile = format!("|ASTSize     130 (1/1) {PROFILE}");
    let replaced =
        "|OldClass       AddInt |NewClass     AddFloat |Node   add@sim.lua:22 |Reason  float operand ";
    let done = "|ASTSize     130 (1/1) |Time         7(3+4)ms |CallNodes     I 1/D 1 |IRNodes       210/340 \
                |CodeSize         1480 |Source     sim.lua:20 ";
    assert_eq!(
        log.take_lines(),
        [
            line("opt queued", "step", &profile),
            line("opt start", "step", &profile),
            line("opt unqueued", "step", replaced),
            line("opt done", "step", done),
            line("opt invalidated", "step", replaced),
            line("opt invalidated", "step", "|Reason Shape.area written at sim.lua:12 "),
            line("opt fail", "step", "|Reason graph too large "),
        ]
    );
}

#[test]
fn options_gate_lines() {
    for (flags, lines) in [("", 1), ("--events=x", 1), ("--explain", 1), ("--trace-compilation", 4)] {
        let mut log = log(flags);
        life_cycle(&mut log);
        assert_eq!(log.take_lines().len(), lines, "{flags}");
    }
    assert!(!log("").wants(Topic::Exit) && log("--events=x").wants(Topic::Exit));
    assert!(!log("--events=x").wants(Topic::Listing) && log("--print-ir").wants(Topic::Listing));
    assert!(!log("--trace-inlining --inlining-policy=greedy").wants(Topic::DecisionTree));
}

#[test]
fn tree_lines() {
    let (mut log, program) = (log("--trace-inlining"), program(90, [2000, 1000]));
    log.decision_tree(NOW, &program, &Decision::explore(&program, 0, &Options::untuned()), COUNTERS);
    let success = "|ASTSize      40 (0/0) |nodeCount       40/40 |frequency        2.00 |score          0.0500 \
                   |index               0 |force               N |callSites           1 ";
    let failure = "|ASTSize     300 (0/0) |nodeCount     300/300 |frequency        1.00 |score          0.0033 \
                   |index               1 |force               N |callSites           8 \
                   |reason deepNodeCount * callSites > 2250 ";
    assert_eq!(
        log.take_lines(),
        [
            line("inline start", "step", &format!("|ASTSize      90 (1/1) {PROFILE}")),
            line("inline success", "  dot", success),
            line("inline failed", "  draw", failure),
            line("inline done", "step", &format!("|ASTSize     130 (1/1) {PROFILE}")),
        ]
    );
}

#[test]
fn greedy_lines() {
    let (mut log, mut program) = (log("--trace-inlining --trace-inlining-details"), program(200, [800, 100]));
    for window in [1000, 100] {
        let round = greedy::round(&program, 0, window, &Options::untuned(), |_| true);
        log.greedy_round(NOW, &program, 0, &round);
        round.inlined.inspect(|inlined| program.inline(inlined.site));
    }
    let inlined =
        "|Nodes          40/200 |Calls        800/1000 |metric          0.020 |Source     sim.lua:21 ";
    let remaining =
        "|Nodes         300/240 |Calls         100/100 |metric          0.003 |Source     sim.lua:22 ";
    assert_eq!(
        log.take_lines(),
        [
            line("inlined", "  dot", inlined),
            line("inlining stopped", "step", "|Remaining           1 |Reason no site qualifies "),
            line("remaining", "  draw", remaining),
        ]
    );
}

#[test]
fn graph_lines() {
    let (mut log, mut program) = (log("--trace-inlining"), program(90, [500, 500]));
    let main = program.function("main", 10);
    let site = program.call(main, 0, 1000);
    program.sites[site].line = 40;
    let outcome = graph::inline(&program, main, &Options::untuned(), true, |_| {
        let call = |path: &[usize], node, sites: &[usize], binding| Candidate {
            binding,
            arguments: 3,
            ..Candidate::new(&program, main, path.to_vec(), node, sites, 0)
        };
        let calls = vec![
            call(&[], 0, &[site], Binding::Assumed),
            call(&[site], 1, &[0], Binding::Profiled),
            call(&[site], 5, &[1], Binding::Proven),
            Candidate { obstacle: Some(Refusal::HostFunction), ..call(&[site], 6, &[], Binding::Proven) },
        ];
        Ok::<_, ()>(Recording::new(100, calls))
    });
    log.graph_verdicts(NOW, &program, main, &outcome.unwrap().verdicts);
    assert_eq!(
        log.take_lines(),
        [
            line("inlining", "main@20: assumption step", "|reason size 90.00 <= 130.00 "),
            line("inlining", "  main@40->step@21: type-checked dot", "|reason size 40.00 <= 65.00 "),
            line("not inlining", "  main@40->step@25: exact draw", "|reason too large 300.00 > 65.00 "),
            line("not inlining", "  main@40->step@26: unknown", "|reason host function without intrinsic "),
        ]
    );
}

fn report_polymorphism<G: crate::inlining::CallGraph>(
    log: &mut Log,
    program: &G,
    tree: &crate::inlining::DecisionTree<G>,
) {
    for kind in log.polymorphism(program, tree) {
        log.emit(NOW, &program.describe(tree.target()), kind);
    }
}

#[test]
fn polymorphism_lines_follow_inlined_calls_and_not_forced_ones() {
    let (mut log, mut program) = (log("--trace-polymorphism"), program(90, [1, 1]));
    (program.sites[1].target, program.sites[1].is_forced) = (0, true);
    program.functions[1].nodes[9].cost = Cost::Polymorphic;
    let options = Options { max_recursive_inlining: 0, ..Options::untuned() };
    report_polymorphism(&mut log, &program, &Decision::explore(&program, 0, &options));
    assert_eq!(
        log.take_lines(),
        [
            line("polymorphic", "  index@sim.lua:29", "|simpleName   TableGet "),
            line("polymorphic", "index@sim.lua:23", "|simpleName   TableGet "),
            line("megamorphic", "call@sim.lua:27", "|simpleName CallGeneric "),
        ]
    );
}

#[test]
fn split_timing_and_listing_lines() {
    let mut log = log("--trace-splitting --trace-timing --print-ir");
    let copy = TargetInfo { is_split: true, ..TargetInfo::new(1, "dot", at(3)) };
    log.emit(NOW, &copy, EventKind::Split { origin: 0, size: SIZE, number: 3, site: at(21) });
    let [timespan, limit] = [340, 100].map(Duration::from_millis);
    log.emit(NOW, &step(), EventKind::Deferred { timespan, limit });
    log.emit(
        NOW,
        &TargetInfo { is_compiled: true, ..step() },
        EventKind::Listing(Listing::new(Stage::Code, "b0:\n\tret\n".into())),
    );
    assert_eq!(
        log.take_lines(),
        [
            line(
                "split",
                "dot <split>",
                "|ASTSize     130 (1/1) |Split#              3 |Source     sim.lua:21 "
            ),
            line("opt deferred", "step", "|Timespan        340ms |Limit           100ms "),
            line("listing", "step <compiled>", "|Stage            code |Source     sim.lua:20 "),
            "[trufa]   b0:".into(),
            "[trufa]       ret".into(),
        ]
    );
}

#[test]
fn names_stay_text_in_every_view() {
    let mut log = log("--events=x --explain --call-target-profiling");
    let name = format!("%s{{}}\"\\\n\x1b[2J\u{2028}{}", "é".repeat(70_000));
    let target = TargetInfo::new(0, &name, Position::new(&name, 1));
    log.emit(NOW, &target, failed(&name));
    log.emit(NOW, &target, summary(1, true));
    log.finish();
    let lines = log.take_lines();
    assert!(lines[0].starts_with(r#"[trufa] opt fail         %s{}"\\n\u{1b}[2J\u{2028}éé"#));
    assert!(lines.iter().all(|line| !line.contains(['\n', '\x1b', '\u{2028}'])));
    let json = String::from_utf8(log.take_json()).unwrap();
    assert!(json.contains(r#""name":"%s{}\"\\\n\u001b[2J\u2028éé"#) && json.lines().count() == 3);
}

#[test]
fn json_has_a_header_and_every_event_and_so_has_a_listener() {
    let (mut log, (sender, receiver)) = (log("--events=x"), mpsc::channel());
    log.set_listener(Box::new(move |event| sender.send(event.to_json()).unwrap()));
    life_cycle(&mut log);
    let json = String::from_utf8(log.take_json()).unwrap();
    let lines: Vec<_> = json.lines().collect();
    assert_eq!(lines[0], r#"{"format":"trufa-events","version":1}"#);
    assert_eq!(lines[1..], receiver.try_iter().collect::<Vec<_>>());
    let start = concat!(
        r#""time":1.5,"target":{"id":0,"name":"step","source":{"file":"sim.lua","line":20},"#,
        r#""compiled":false,"split":false}"#
    );
    let cause = concat!(
        r#""reason":"Shape.area written at sim.lua:12","#,
        r#""cause":{"kind":"assumption broken","written":"Shape.area","source":{"file":"sim.lua","line":12}}"#
    );
    assert_eq!(lines[7], format!(r#"{{"event":"opt invalidated",{start},{cause}}}"#));
    assert!(lines[5].contains(
        r#""frames":[{"function":"step","source":{"file":"sim.lua","line":21}},{"function":"dot""#
    ));
    assert!(log.take_json().is_empty());
}

#[test]
fn the_exit_table_has_a_value_under_each_heading() {
    let mut log = log("--call-target-profiling");
    for (name, calls, is_compiled, is_disabled) in [
        ("cold", 5, false, false),
        ("idle", 0, false, false),
        ("hot", 9000, true, false),
        ("big", 70, false, true),
    ] {
        log.emit(
            NOW,
            &TargetInfo { is_compiled, ..TargetInfo::new(0, name, at(1)) },
            summary(calls, is_disabled),
        );
    }
    log.finish();
    let rows = [
        ("Call Target", "  Call Count | Call Sites Inlined | Not Inlined | Node Count | Inv"),
        ("hot (sim.lua:1)", "        9000 |                  1 |           3 |        130 |   2"),
        ("big (sim.lua:1)", "          70 |                  1 |           3 |        130 |   2 int fail"),
        ("cold (sim.lua:1)", "           5 |                  1 |           3 |        130 |   2 int"),
        ("Total", "        9075 |                  3 |           9 |        390 |   6"),
    ];
    assert_eq!(log.take_lines(), rows.map(|(name, cells)| format!("[trufa] {name:50} | {cells}")));
}

#[test]
fn the_explanation_says_what_got_in_the_way() {
    let (mut log, program) = (log("--explain"), program(90, [2000, 1000]));
    let tree = Decision::explore(&program, 0, &Options::untuned());
    for round in 0..3 {
        if round > 0 {
            log.emit(NOW, &step(), EventKind::Invalidated(write()));
        }
        log.decision_tree(NOW, &program, &tree, COUNTERS);
        log.emit(NOW, &step(), EventKind::Queued(SIZE, COUNTERS));
        log.emit(NOW, &step(), done());
        report_polymorphism(&mut log, &program, &tree);
    }
    log.emit(NOW, &step(), exit());
    log.emit(NOW, &TargetInfo::new(7, "main", at(1)), summary(5000, false));
    log.emit(NOW, &TargetInfo::new(8, "cold", at(2)), summary(5, false));
    log.finish();
    let report = [
        "Hot functions and loops, those with the most time first:",
        "step (sim.lua:20): compiled 3 times",
        "  inlined: dot",
        "  not inlined: draw at sim.lua:22, because it is large and called from many places",
        "  megamorphic: the call at sim.lua:27 met too many kinds of values, and takes the slow, general path",
        "  code thrown away 2 times: sim.lua:12 changed Shape.area",
        "  fell back to the interpreter once: yield at sim.lua:21",
        "main (sim.lua:1): not compiled as a whole, after 5000 calls and loop turns",
    ];
    assert_eq!(log.take_lines(), report.map(|text| format!("[trufa] {text}")));
}

#[test]
fn the_explanation_is_bounded_and_keeps_what_matters() {
    let mut log = log("--explain");
    for line in 0..1000 {
        let cause = Cause::SpeculationFailed { reason: "overflow".into(), position: at(line) };
        log.emit(NOW, &step(), EventKind::Invalidated(if line < 900 { cause } else { write() }));
        log.emit(NOW, &TargetInfo::new(1 + line, "other", at(line)), done());
    }
    log.finish();
    let lines = log.take_lines();
    assert!(lines.len() < 40 && lines[1].contains("step") && lines[2].contains("100 times: sim.lua:12"));
    assert!(lines[lines.len() - 1].contains("over 236 more"));
}
