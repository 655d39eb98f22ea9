//! Turns what the inliners decided into events. Each function does nothing if no one wants them.

use std::time::Duration;

use super::{Counters, EventKind, Frame, GraphVerdict, GreedySite, InlineDecision, Log, TargetInfo, Topic};
use crate::base::Cost;
use crate::inlining::graph::Verdict;
use crate::inlining::greedy::{Candidate, Round};
use crate::inlining::{CallGraph, DecisionTree};

impl Log {
    /// Reports the tree that a compilation follows, whichever inliner made it.
    pub fn decision_tree<G: CallGraph>(
        &mut self,
        time: Duration,
        graph: &G,
        tree: &DecisionTree<G>,
        counters: Counters,
    ) {
        if self.wants(Topic::DecisionTree) {
            let root = graph.describe(tree.target());
            self.emit(time, &root, EventKind::InlineStart(tree.size(), counters));
            self.decisions(time, graph, &root, tree, 1);
            self.emit(time, &root, EventKind::InlineDone(tree.deep_size(), counters));
        }
    }

    fn decisions<G: CallGraph>(
        &mut self,
        time: Duration,
        graph: &G,
        root: &TargetInfo,
        owner: &DecisionTree<G>,
        level: u32,
    ) {
        for child in owner.children_in_tree_order() {
            let decision = InlineDecision {
                callee: graph.describe(child.target()),
                site: child.site().map(|site| graph.site_position(site)).unwrap_or_default(),
                level,
                size: child.size().nodes,
                deep_size: child.deep_size(),
                frequency: child.frequency(),
                score: child.score(),
                index: child.index(),
                is_forced: child.is_forced(),
                known_sites: child.known_sites(),
                refusal: child.refusal(),
                is_cached: child.is_cached(),
            };
            self.emit(time, root, EventKind::InlineDecision(decision));
            self.decisions(time, graph, root, child, level + 1);
        }
    }

    /// Reports a round. Call it before the accepted site gets its copy, so that it names the original.
    pub fn greedy_round<G: CallGraph>(
        &mut self,
        time: Duration,
        graph: &G,
        root: G::Target,
        round: &Round<G::Site>,
    ) {
        let describe =
            |&Candidate { site, level, size, calls, metric, refusal }: &Candidate<G::Site>| GreedySite {
                callee: graph.describe(graph.target(site)),
                site: graph.site_position(site),
                level: level + 1,
                size,
                caller_size: round.caller_size,
                calls,
                window: round.window,
                metric,
                refusal,
            };
        match &round.inlined {
            Some(inlined) if self.wants(Topic::Inlining) => {
                self.emit(time, &graph.describe(root), EventKind::GreedyInlined(describe(inlined)));
            }
            None if self.wants(Topic::InliningDetails) && !round.remaining.is_empty() => {
                let (root, remaining) = (graph.describe(root), round.remaining.len() as u32);
                self.emit(time, &root, EventKind::GreedyStopped { remaining, is_full: round.is_full });
                for candidate in &round.remaining {
                    self.emit(time, &root, EventKind::GreedyRemaining(describe(candidate)));
                }
            }
            _ => {}
        }
    }

    /// Reports the graph inliner's verdicts, each with its call chain.
    pub fn graph_verdicts<G: CallGraph>(
        &mut self,
        time: Duration,
        graph: &G,
        root: G::Target,
        verdicts: &[Verdict<G::Site>],
    ) {
        if !self.wants(Topic::Inlining) {
            return;
        }
        let target = graph.describe(root);
        for &Verdict { ref call, shape, probability, result } in verdicts {
            let (mut chain, mut function) = (Vec::new(), target.name.clone());
            for &site in &call.path {
                chain.push(Frame { function, position: graph.site_position(site) });
                function = graph.describe(graph.target(site)).name;
            }
            chain.push(Frame { function, position: call.position.clone() });
            let callees =
                call.callees.iter().map(|callee| graph.describe(graph.target(callee.site))).collect();
            self.emit(
                time,
                &target,
                EventKind::GraphVerdict(GraphVerdict { chain, shape, callees, probability, result }),
            );
        }
    }

    /// The events for a compilation's polymorphic and megamorphic nodes, those of inlined bodies included.
    pub fn polymorphism<G: CallGraph>(&self, graph: &G, tree: &DecisionTree<G>) -> Vec<EventKind> {
        let mut events = Vec::new();
        if self.wants(Topic::Polymorphism) {
            let mut walk = tree.walk(graph);
            while let Some(visit) = walk.next() {
                let is_megamorphic = visit.cost == Cost::Megamorphic;
                if is_megamorphic || visit.cost == Cost::Polymorphic {
                    let (node, level) =
                        (graph.describe_node(visit.target, visit.node), walk.stack().len() as u32);
                    events.push(EventKind::Polymorphism { node, is_megamorphic, level });
                }
            }
        }
        events
    }
}
