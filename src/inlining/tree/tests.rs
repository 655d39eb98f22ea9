use std::ops::ControlFlow;

use super::*;
use crate::base::Cost;
use crate::inlining::mock::Program;
use crate::options::Options;

fn explore(program: &Program, root: usize) -> DecisionTree<Program> {
    Decision::explore(program, root, &Options::untuned())
}

/// The root is function 0. Its sites call a, c and d; the last site is a's call of b.
fn example() -> (Program, [usize; 4]) {
    let mut program = Program::default();
    let [root, a, b, c, d] = [("root", 1000), ("a", 200), ("b", 1100), ("c", 300), ("d", 50)]
        .map(|(name, size)| program.function(name, size));
    program.functions[c].known_sites = 8;
    let sites = [(root, a, 1000), (root, c, 10_000), (root, d, 2000), (a, b, 1000)]
        .map(|(owner, callee, calls)| program.call(owner, callee, calls));
    (program, sites)
}

#[test]
fn siblings_are_selected_by_score_and_an_oversized_child_does_not_sink_its_parent() {
    let (program, [a, c, d, b]) = example();
    let tree = explore(&program, 0);
    let children: Vec<_> = tree.children().map(|it| (it.site().unwrap(), it.score(), it.refusal())).collect();
    assert_eq!(
        children,
        [(d, 0.04, None), (c, 10.0 / 300.0, Some(Refusal::ManyCallSites(2250))), (a, 0.005, None)]
    );
    assert_eq!(tree.inlined_child(a).unwrap().child(b).unwrap().refusal(), Some(Refusal::CallerBudget(2250)));
    assert_eq!(
        (tree.calls(), tree.inlined_calls(), tree.dispatched_calls(), tree.inlined_nodes()),
        (4, 2, 2, 250)
    );
}

#[test]
fn forcing_waives_the_site_count_but_not_the_budget() {
    let (mut program, [a, c, _, b]) = example();
    program.sites[c].is_forced = true;
    program.sites[b].is_forced = true;
    let tree = explore(&program, 0);
    assert!(tree.inlined_child(c).is_some());
    assert!(tree.inlined_child(a).unwrap().inlined_child(b).is_none());
}

#[test]
fn recursion_is_inlined_four_levels_deep() {
    let mut program = Program::default();
    let fib = program.function("fib", 20);
    program.functions[fib].known_sites = 3;
    let [first, second] = [(); 2].map(|()| program.call(fib, fib, 500));
    let tree = explore(&program, fib);
    assert_eq!(tree.children().map(|it| it.deep_size().nodes).collect::<Vec<_>>(), [300, 300]);
    assert_eq!((tree.calls(), tree.inlined_calls()), (62, 30));
    let deepest = (0..4).fold(&tree, |owner, _| owner.inlined_child(second).unwrap());
    let refused = [first, second].map(|site| deepest.child(site).unwrap());
    assert_eq!(refused.map(|it| (it.refusal(), it.recursions())), [(Some(Refusal::Recursion(4)), 5); 2]);
    assert_eq!(refused.map(Decision::is_cached), [false, true]);
}

#[test]
fn the_hotter_site_wins_the_last_room() {
    let mut program = Program::default();
    let [root, f, g] =
        [("root", 1000), ("f", 1000), ("g", 1000)].map(|(name, size)| program.function(name, size));
    let (cold, hot) = (program.call(root, f, 0), program.call(root, g, 3000));
    let tree = explore(&program, root);
    assert_eq!(tree.inlined_child(hot).unwrap().frequency(), 3.0);
    assert_eq!(tree.child(cold).map(|it| (it.frequency(), it.is_inlined())), Some((0.001, false)));
}

#[test]
fn a_site_is_judged_by_its_owners_budget() {
    let (mut program, [a, _, _, b]) = example();
    program.functions[0].budget = 5000;
    assert!(explore(&program, 0).inlined_child(a).unwrap().inlined_child(b).is_none());
    program.functions[1].budget = 5000;
    assert!(explore(&program, 0).inlined_child(a).unwrap().inlined_child(b).is_some());
    program.functions[0].budget = 10;
    let refused = explore(&program, 0).child(a).unwrap().clone();
    assert_eq!((refused.refusal(), refused.calls()), (Some(Refusal::CallerBudget(2250)), 0));
}

#[test]
fn cache_hits_keep_their_own_frequency_and_forced_sites_bypass_it() {
    let (mut program, [_, c, d, _]) = example();
    let (popular, small) = (program.target(c), program.target(d));
    let [again, forced] = [(); 2].map(|()| program.call(0, popular, 500));
    program.sites[forced].is_forced = true;
    let nested = program.call(small, popular, 100);
    let tree = explore(&program, 0);
    let hit = tree.child(again).unwrap();
    assert_eq!((hit.is_cached(), hit.frequency(), hit.score()), (true, 0.5, 0.0));
    assert_eq!(hit.refusal(), Some(Refusal::ManyCallSites(2250)));
    assert!(tree.inlined_child(d).unwrap().child(nested).unwrap().is_cached());
    assert!(tree.inlined_child(forced).is_some());
}

#[test]
fn a_rejection_expires_with_its_owner() {
    let (mut program, [.., b]) = example();
    let direct = program.call(0, program.target(b), 100_000);
    assert!(explore(&program, 0).inlined_child(direct).is_some());
}

#[test]
fn an_obstacle_refuses_even_a_forced_site() {
    let (mut program, [_, _, d, _]) = example();
    (program.sites[d].is_forced, program.sites[d].obstacle) = (true, Some(Refusal::MarkedCallee));
    assert_eq!(explore(&program, 0).child(d).unwrap().refusal(), Some(Refusal::MarkedCallee));
}

#[test]
fn exploration_is_bounded_in_depth_and_in_visits() {
    for (fan_out, inlined) in [(1, 14..=14), (8, 1..=2249)] {
        let mut program = Program::default();
        let chain = [(); 30].map(|()| program.function("link", 1));
        for pair in chain.windows(2) {
            (0..fan_out).for_each(|_| _ = program.call(pair[0], pair[1], 1000));
        }
        assert!(inlined.contains(&explore(&program, chain[0]).inlined_calls()));
    }
}

#[test]
fn a_tree_grows_only_along_inlined_paths() {
    let (program, [a, c, _, b]) = example();
    let mut tree = Decision::empty(&program, 0);
    assert!(!tree.extend(&program, &[a], b, None));
    assert!(tree.extend(&program, &[], a, None) && !tree.extend(&program, &[], a, None));
    assert!(tree.extend(&program, &[], c, Some(Refusal::DeadCode)) && tree.extend(&program, &[a], b, None));
    assert_eq!((tree.inlined_nodes(), tree.child(a).unwrap().deep_size().nodes), (1300, 1300));
}

#[test]
fn walks_put_a_body_after_its_call_and_count_the_call_once() {
    let mut program = Program::default();
    let [root, f, g] = [("root", 4), ("f", 2), ("g", 1)].map(|(name, size)| program.function(name, size));
    let (to_f, undecided, to_g) = (program.call(root, f, 1), program.call(root, g, 1), program.call(f, g, 1));
    // In evaluation order, the root is 3(1(0), 2) and f is 1(0).
    for (target, node, parent) in [(root, 0, 1), (root, 1, 3), (root, 2, 3), (f, 0, 1)] {
        program.functions[target].nodes[node].parent = Some(parent);
    }
    for (target, node, site) in [(root, 1, to_f), (root, 2, undecided), (f, 0, to_g)] {
        program.functions[target].nodes[node].sites.push(site);
    }
    program.functions[g].nodes[0].cost = Cost::Polymorphic;
    let mut tree = Decision::empty(&program, root);
    tree.extend(&program, &[], to_f, None);
    tree.extend(&program, &[to_f], to_g, None);

    let walked: Vec<_> = tree.walk(&program).collect();
    let places: Vec<_> = walked.iter().map(|it| (it.target, it.node, it.depth)).collect();
    assert_eq!(
        places,
        [(root, 3, 1), (root, 1, 2), (f, 1, 3), (f, 0, 4), (g, 0, 5), (root, 0, 3), (root, 2, 2)]
    );

    let mut visited = Vec::new();
    let stack = tree.visit(&program, |visit, walk| {
        visited.push(visit);
        assert_eq!(walk.innermost().map(Decision::target), Some(visit.target).filter(|&it| it != root));
        match visit.cost {
            Cost::Polymorphic => ControlFlow::Break(walk.stack().iter().flat_map(|it| it.site()).collect()),
            _ => ControlFlow::Continue(()),
        }
    });
    assert_eq!((stack, &visited[..]), (ControlFlow::Break(vec![to_f, to_g]), &walked[..5]));
    assert_eq!(tree.deep_size().to_string(), "7 (1/0)");
}
