use super::*;
use crate::base::Cost;
use crate::inlining::mock::Program;
use crate::options::{GraphDecision, GraphWeight};

/// IR nodes that the pretend recorder makes of each tree node.
const DENSITY: u32 = 10;

fn candidate(program: &Program, sites: &[usize], unrecorded: u32) -> Candidate<usize> {
    Candidate::new(program, 0, Vec::new(), 0, sites, unrecorded)
}

fn judge(program: &Program, options: &Options, call: &Candidate<usize>) -> Result<Acceptance, Refusal> {
    Judge { graph: program, root: 0, options, may_guard: true }.judge(call, call.frequency, 1500.0)
}

/// Function 0 calls each callee, given with its size and calls, from the site of the same index.
fn star(callees: &[(&'static str, usize, u32)]) -> Program {
    let mut program = Program::default();
    program.function("root", 20);
    for &(name, size, calls) in callees {
        let callee = program.function(name, size);
        program.call(0, callee, calls);
    }
    program
}

fn remaining(program: &Program, body: &DecisionTree<Program>, path: &[usize]) -> Vec<Candidate<usize>> {
    let sites = program.sites(body.target()).into_iter().zip(0..);
    let calls = sites.flat_map(|(site, node)| match body.inlined_child(site) {
        Some(callee) => remaining(program, callee, &[path, &[site]].concat()),
        None => vec![Candidate::new(program, 0, path.to_vec(), node, &[site], 0)],
    });
    calls.collect()
}

/// Gives the verdicts as words, `+` for inlined, and how many recordings they took.
fn run(
    program: &Program,
    options: &Options,
    edit: impl Fn(u32, &mut Vec<Candidate<usize>>),
) -> (String, u32) {
    let (mut recordings, mut latest) = (0, 0);
    let outcome = inline(program, 0, options, true, |tree| {
        (recordings, latest) = (recordings + 1, tree.inlined_nodes());
        let mut calls = remaining(program, tree, &[]);
        edit(tree.inlined_calls(), &mut calls);
        Ok::<_, ()>(Recording::new(tree.deep_size().nodes * DENSITY, calls))
    });
    let Outcome { tree, verdicts } = outcome.unwrap();
    assert_eq!(tree.inlined_nodes(), latest);
    let word = |verdict: &Verdict<usize>| {
        let name = program.describe(program.target(verdict.call.callees[0].site)).name;
        verdict.result.map_or_else(|refusal| format!("{name}({refusal})"), |_| format!("+{name}"))
    };
    (verdicts.iter().map(word).collect::<Vec<_>>().join(" "), recordings)
}

#[test]
fn the_six_policies_have_their_limits() {
    let mut program = star(&[("f", 60, 500)]);
    let mut call = Candidate { arguments: 2, has_result: true, ..candidate(&program, &[0], 0) };
    for (graph_decision, expected, verdict, checks_code) in [
        (GraphDecision::StaticSize, 35.0, "too large 60.00 > 35.00", false),
        (GraphDecision::MinimumCodeSize, 17.5, "too large 60.00 > 17.50", true),
        (GraphDecision::DynamicSize, 52.5, "too large 60.00 > 52.50", true),
        (GraphDecision::GreedySize, 65.0, "size 60.00 <= 65.00", true),
        (GraphDecision::GreedyMachineCode, 50.0, "too large 60.00 > 50.00", false),
        (GraphDecision::WeightBased, 1.02157, "weight 0.60", true),
    ] {
        let options = Options { graph_decision, ..Options::untuned() };
        assert!((policy::limit(&options, 0.5, 0, 3, 1500.0) - expected).abs() < 1e-5);
        call.callees[0].code_size = None;
        assert_eq!(
            judge(&program, &options, &call).map_or_else(|it| it.to_string(), |it| it.to_string()),
            verdict
        );
        call.callees[0].code_size = Some(2300);
        let refusal = Err(Refusal::CompiledCodeTooLarge { bytes: 2300, limit: 2200 });
        assert_eq!(judge(&program, &options, &call) == refusal, checks_code);
        assert_ne!(judge(&program, &Options { small_compiled_code_size: -1, ..options }, &call), refusal);
    }
    let heavy = program.function("heavy", 150);
    let site = program.call(0, heavy, 500);
    let options = Options { graph_decision: GraphDecision::WeightBased, ..Options::untuned() };
    let refusal = judge(&program, &options, &candidate(&program, &[site], 0)).unwrap_err();
    assert_eq!(refusal.to_string(), "cut off by weight 1.50");
}

#[test]
fn limits_follow_nesting_and_loops() {
    let options =
        Options { graph_decision: GraphDecision::DynamicSize, nested_size_ratio: 0.5, ..Options::untuned() };
    assert_eq!(policy::limit(&options, 10.0, 1, 0, 0.0), 52.5);
    assert_eq!(policy::limit(&options, 10.0, 0, 0, 0.0), 100.0);
    assert_eq!(policy::limit(&options, 10.0, 9, 0, 0.0), 10.0);
}

#[test]
fn weights_are_summed_over_callees() {
    let mut program = star(&[("f", 60, 1), ("g", 20, 1)]);
    program.functions[1].nodes[..10].iter_mut().for_each(|node| node.cost = Cost::Uninitialized);
    program.functions[2].code_size = Some(333);
    let weights = |is_preferred| {
        let call = Candidate { is_preferred, ..candidate(&program, &[0, 1], 0) };
        [GraphWeight::CodeSize, GraphWeight::Complexity, GraphWeight::CompiledSize]
            .map(|graph_weight| call.weight(&Options { graph_weight, ..Options::untuned() }))
    };
    assert_eq!((weights(false), weights(true)), ([80.0, 70.0, 933.0], [40.0, 35.0, 933.0]));
}

#[test]
fn only_guarded_shapes_can_be_disabled() {
    let mut program = star(&[("f", 5, 1), ("g", 5, 1)]);
    let twin = program.call(0, 1, 1);
    let options = Options { inline_megamorphic_calls: true, ..Options::untuned() };
    for (sites, unrecorded, binding, shape, refusal) in [
        (&[0][..], 0, Binding::Proven, Shape::Exact, None),
        (&[0], 9, Binding::Assumed, Shape::Assumption, None),
        (&[0], 0, Binding::Profiled, Shape::TypeChecked, Some(Refusal::MonomorphicDisabled)),
        (&[0, 1], 0, Binding::Profiled, Shape::Polymorphic, Some(Refusal::PolymorphicDisabled)),
        (&[0, twin], 0, Binding::Profiled, Shape::Polymorphic, Some(Refusal::PolymorphicDisabled)),
        (&[0], 9, Binding::Profiled, Shape::Megamorphic, Some(Refusal::MegamorphicDisabled)),
    ] {
        let call = Candidate { binding, ..candidate(&program, sites, unrecorded) };
        assert_eq!(call.shape(), Some(shape));
        assert!(judge(&program, &options, &call).is_ok());
        assert_eq!(judge(&program, &Options::untuned(), &call).is_ok(), shape != Shape::Megamorphic);
        let unguarded = Judge { graph: &program, root: 0, options: &options, may_guard: false };
        assert_eq!(unguarded.judge(&call, 1.0, 0.0).err(), refusal);
    }
    assert_eq!(judge(&program, &options, &candidate(&program, &[], 0)), Err(Refusal::EmptyProfile));
    program.sites[1].obstacle = Some(Refusal::MarkedCallee);
    assert_eq!(judge(&program, &options, &candidate(&program, &[1], 0)), Err(Refusal::MarkedCallee));
    assert_eq!(judge(&program, &options, &candidate(&program, &[0, 1], 0)), Err(Refusal::SomeCallee));
}

#[test]
fn bodies_and_the_fallback_share_the_calls_probability() {
    let mut program = star(&[("f", 5, 1000), ("g", 5, 1000)]);
    let (twin, inner) = (program.call(0, 1, 1000), program.call(1, 2, 500));
    let options = Options { inline_megamorphic_calls: true, ..Options::untuned() };
    let outcome = inline(&program, 0, &options, true, |tree| {
        let mut calls = vec![candidate(&program, &[0, 1, twin], 1000)];
        if tree.inlined_calls() == 2 {
            calls.push(Candidate::new(&program, 0, vec![0], 0, &[inner], 0));
        }
        Ok::<_, ()>(Recording::new(100, calls))
    });
    let verdicts = outcome.unwrap().verdicts;
    assert_eq!(verdicts.len(), 2, "the fallback is not judged again");
    assert_eq!((verdicts[0].probability, verdicts[0].fallback_probability()), (4.0, 1.0));
    assert_eq!(verdicts[1].probability, 4.0 * 0.5 * 0.5);
}

#[test]
fn the_order_decides_what_is_cut_off() {
    let mut program = star(&[("a", 90, 1000), ("b", 50, 1000), ("c", 30, 1000)]);
    let inner = program.function("inner", 80);
    program.call(1, inner, 1000);
    let verdicts = |graph_order, max_desired_size| {
        let options = Options { graph_order, max_desired_size, ..Options::untuned() };
        run(&program, &options, |_, _| ()).0.replace("cut off by max-desired-size", "")
    };
    assert_eq!(verdicts(GraphOrder::ControlFlow, 3000), "+a +inner +b +c");
    assert_eq!(verdicts(GraphOrder::ControlFlow, 1900), "+a +inner b() c()");
    assert_eq!(verdicts(GraphOrder::Priority, 1900), "+c +b +a inner()");
    assert_eq!(verdicts(GraphOrder::Priority, 200), "a() b() c()");
}

#[test]
fn siblings_share_a_recording() {
    let program = star(&[("f", 5, 1000); 20]);
    assert_eq!(run(&program, &Options::untuned(), |_, _| ()), (["+f"; 20].join(" "), 2));
    assert_eq!(run(&star(&[("f", 500, 1000)]), &Options::untuned(), |_, _| ()).1, 1);
}

#[test]
fn recursion_and_nesting_are_limited() {
    let mut program = star(&[]);
    program.call(0, 0, 1000);
    assert_eq!(run(&program, &Options::untuned(), |_, _| ()).0, "+root root(number of recursions > 1)");
    let options = Options { graph_max_recursive_inlining: 9, max_inline_level: 1, ..Options::untuned() };
    assert_eq!(run(&program, &options, |_, _| ()).0, "+root +root root(level > 1)");
}

#[test]
fn calls_are_checked_again_after_simplification() {
    let program = star(&[("a", 5, 1000), ("b", 5, 1000), ("c", 5, 1000)]);
    let options = Options { inline_monomorphic_calls: false, ..Options::untuned() };
    // Inlining a proves b's callee and removes the call of c.
    let (verdicts, _) = run(&program, &options, |inlined, calls| {
        calls.retain(|call| inlined == 0 || call.node != 2);
        calls.iter_mut().filter(|call| call.node <= inlined).for_each(|call| call.binding = Binding::Proven);
    });
    assert_eq!(verdicts, "+a +b c(dead code)");
}

#[test]
fn only_preferred_calls_start_the_list() {
    let program = star(&[("a", 5, 1000), ("b", 150, 1000)]);
    let prefer =
        |_, calls: &mut Vec<Candidate<usize>>| calls.iter_mut().for_each(|it| it.is_preferred = it.node == 1);
    assert_eq!(run(&program, &Options::untuned(), prefer).0, "+b");
}

#[test]
fn a_callees_bailout_aborts() {
    let program = star(&[("f", 5, 1000)]);
    let outcome = inline(&program, 0, &Options::untuned(), true, |tree| match tree.inlined_calls() {
        0 => Ok(Recording::new(100, remaining(&program, tree, &[]))),
        _ => Err("bailout"),
    });
    assert_eq!(outcome.err(), Some("bailout"));
}
