//! The greedy inliner: each round picks one site, whose callee the runtime then copies into it.
//!
//! The copy is profiled before the next round, so its sites are judged by how this caller uses them.

use super::{CallGraph, Decision, DecisionTree, Refusal, ranking};
use crate::options::Options;

/// A site that was not inlined when a round began.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate<S> {
    /// The site.
    pub site: S,
    /// How many copies enclose it.
    pub level: u32,
    /// Its callee's size.
    pub size: u32,
    /// Its calls within the window.
    pub calls: u32,
    /// Frequency per node of the callee.
    pub metric: f64,
    /// Why it does not qualify.
    pub refusal: Option<Refusal>,
}

/// What one round saw and did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Round<S> {
    /// The caller's size before the round, copies included.
    pub caller_size: u32,
    /// The work against which sites' calls were measured.
    pub window: u32,
    /// Whether the caller had already reached its size limit.
    pub is_full: bool,
    /// The site that accepted.
    pub inlined: Option<Candidate<S>>,
    /// The other sites: those that qualify, then the rest, each by descending metric.
    pub remaining: Vec<Candidate<S>>,
}

/// Runs one round, offering qualifying sites to `accept` until it takes one.
///
/// After a success the runtime gives that site its copy, marks it inlined, zeroes its count and those of
/// the remaining sites, and profiles again. After a failure it compiles [`decision_tree`].
pub fn round<G: CallGraph>(
    graph: &G,
    root: G::Target,
    window: u32,
    options: &Options,
    mut accept: impl FnMut(G::Site) -> bool,
) -> Round<G::Site> {
    let Survey { tree, candidates } = Survey::new(graph, root, window, options);
    let caller_size = tree.deep_size().nodes;
    let by_metric = ranking(candidates.iter().map(|(_, candidate)| candidate.metric));
    let (mut remaining, mut others): (Vec<_>, Vec<_>) =
        by_metric.map(|at| candidates[at].1).partition(|candidate| candidate.refusal.is_none());
    let inlined =
        remaining.iter().position(|candidate| accept(candidate.site)).map(|at| remaining.remove(at));
    remaining.append(&mut others);
    Round {
        caller_size,
        window,
        is_full: caller_size >= options.inlining_max_caller_size,
        inlined,
        remaining,
    }
}

/// The tree of the sites that earlier rounds have inlined, with a reason for each of the others.
pub fn decision_tree<G: CallGraph>(
    graph: &G,
    root: G::Target,
    window: u32,
    options: &Options,
) -> DecisionTree<G> {
    let Survey { mut tree, candidates } = Survey::new(graph, root, window, options);
    for (path, candidate) in candidates {
        tree.extend(graph, &path, candidate.site, candidate.refusal.or(Some(Refusal::Declined)));
    }
    tree
}

/// A caller with its copies, and the sites left in them.
struct Survey<G: CallGraph> {
    tree: DecisionTree<G>,
    candidates: Vec<Located<G::Site>>,
}

/// A candidate, after the inlined sites that lead to it.
type Located<S> = (Vec<S>, Candidate<S>);

impl<G: CallGraph> Survey<G> {
    fn new(graph: &G, root: G::Target, window: u32, options: &Options) -> Self {
        let mut survey = Self { tree: Decision::empty(graph, root), candidates: Vec::new() };
        survey.collect(graph, root, &mut Vec::new());
        let (caller_size, budget) = (survey.tree.deep_size().nodes, options.inlining_max_caller_size);
        for (path, Candidate { site, size, calls, metric, refusal, .. }) in &mut survey.candidates {
            let origin = graph.origin(graph.target(*site));
            let enclosing = path.iter().map(|&copy| graph.target(copy)).chain([root]);
            let depth = enclosing.filter(|&body| graph.origin(body) == origin).count() as u32;
            let frequency = f64::from(*calls) / f64::from(window.max(1));
            *metric = frequency / f64::from(*size);
            *refusal = if *calls == 0 {
                Some(Refusal::NotCalled)
            } else if *size > options.inlining_max_callee_size {
                Some(Refusal::CalleeSize(options.inlining_max_callee_size))
            } else if caller_size.saturating_add(*size) > budget {
                Some(Refusal::CallerBudget(budget))
            } else if depth >= options.inlining_max_recursive_depth {
                Some(Refusal::Recursion(options.inlining_max_recursive_depth.saturating_sub(1)))
            } else if frequency < options.inlining_min_frequency && *size > options.inlining_trivial_size {
                Some(Refusal::Infrequent(options.inlining_min_frequency))
            } else {
                graph.obstacle(*site)
            };
        }
        survey
    }

    fn collect(&mut self, graph: &G, body: G::Target, path: &mut Vec<G::Site>) {
        for site in graph.sites(body) {
            let callee = graph.target(site);
            if graph.is_inlined(site) && !path.contains(&site) {
                self.tree.extend(graph, path, site, None);
                path.push(site);
                self.collect(graph, callee, path);
                path.pop();
            } else {
                let (level, size, calls) =
                    (path.len() as u32, graph.size(callee).nodes, graph.site_calls(site));
                self.candidates
                    .push((path.clone(), Candidate { site, level, size, calls, metric: 0.0, refusal: None }));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inlining::mock::Program;

    fn example() -> (Program, usize, [usize; 4]) {
        let mut program = Program::default();
        let root = program.function("root", 200);
        let sites =
            [("a", 40, 900), ("b", 8, 50), ("c", 100, 200), ("d", 300, 5000)].map(|(name, size, calls)| {
                let callee = program.function(name, size);
                program.call(root, callee, calls)
            });
        (program, root, sites)
    }

    #[test]
    fn a_round_inlines_only_the_best_site() {
        let (program, root, [a, b, c, d]) = example();
        let round = round(&program, root, 1000, &Options::untuned(), |_| true);
        assert_eq!(round.inlined.map(|it| (it.site, it.metric)), Some((a, 0.0225)));
        assert_eq!(round.remaining[0].metric, 0.00625);
        let remaining: Vec<_> = round.remaining.iter().map(|it| (it.site, it.refusal)).collect();
        assert_eq!(
            remaining,
            [(b, None), (d, Some(Refusal::CalleeSize(250))), (c, Some(Refusal::Infrequent(0.3)))]
        );
    }

    #[test]
    fn a_site_may_refuse() {
        let (program, root, [a, b, ..]) = example();
        let round = round(&program, root, 1000, &Options::untuned(), |site| site != a);
        assert_eq!((round.inlined.unwrap().site, round.remaining[0].site), (b, a));
    }

    #[test]
    fn copies_count_toward_the_caller_and_make_the_tree() {
        let (mut program, root, [a, b, ..]) = example();
        program.inline(a);
        let options = Options { inlining_max_caller_size: 240, ..Options::untuned() };
        let round = round(&program, root, 100, &options, |_| true);
        assert!(round.is_full && round.inlined.is_none() && round.caller_size == 240);
        let tree = decision_tree(&program, root, 100, &options);
        assert!(tree.inlined_child(a).is_some());
        assert_eq!(tree.child(b).unwrap().refusal(), Some(Refusal::CallerBudget(240)));
        assert_eq!((tree.inlined_calls(), tree.dispatched_calls()), (1, 3));
    }

    #[test]
    fn recursion_stops_at_the_depth_limit() {
        let (mut program, options) = (Program::default(), Options::untuned());
        let root = program.function("fib", 20);
        let sites = [(); 2].map(|()| program.call(root, root, 1000));
        let mut inlined = Vec::new();
        while let Some(candidate) = round(&program, root, 1000, &options, |_| true).inlined {
            program.inline(candidate.site);
            inlined.push(candidate.site);
        }
        assert_eq!(inlined, sites);
        assert_eq!(decision_tree(&program, root, 1000, &options).dispatched_calls(), 4);
    }
}
