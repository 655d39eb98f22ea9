//! Deciding what to inline, by the policy that the options name, and recording with that.

use super::recorder::{Recorded, RemainingCall, Request, record};
use super::time_limit::TimeLimit;
use crate::base::Unary;
use crate::base::steps;
use crate::compiler::contain_panic;
use crate::events::Topic;
use crate::heap::Gc;
use crate::host::NoHost;
use crate::inlining::graph::{self, Candidate, Recording};
use crate::inlining::{CallGraph, Decision, DecisionTree, Refusal, greedy};
use crate::ir::{self, Bailout, Graph, Op, Val};
use crate::options::{InliningPolicy, Options};
use crate::vm::{Language, Program, Site, Speculation, Target, Vm};

impl<L: Language> Vm<L> {
    /// Runs one round of the greedy inliner, whatever the counters and the policy. Says whether
    /// it inlined a site, in which case the target is profiled anew.
    pub fn inline_greedily(&mut self, target: Gc<Target<L>>) -> bool {
        let program = Program::under(&self.options);
        let round = greedy::round(&program, target, target.profile.window(), &self.options, |_| true);
        self.report_with(|log, time| log.greedy_round(time, &program, target, &round));
        let Some(inlined) = round.inlined else { return false };
        if !inlined.site.target().is_split() {
            self.split(inlined.site);
        }
        inlined.site.call().is_inlined.set(true);
        round.remaining.iter().chain([&inlined]).for_each(|candidate| candidate.site.call().calls.set(0));
        target.profile.greedy_round_succeeded(&self.options);
        true
    }

    /// The decisions that the policy makes without a graph to look at.
    pub fn decide_inlining(&self, target: Gc<Target<L>>) -> DecisionTree<Program<L>> {
        let program = Program::under(&self.options);
        let greedy_tree = || greedy::decision_tree(&program, target, target.profile.window(), &self.options);
        match self.options.inlining_policy {
            _ if !target.profile.may_inline() => Decision::empty(&program, target),
            InliningPolicy::Tree => {
                let options =
                    Options { inlining_max_caller_size: self.inlining_budget(), ..self.options.clone() };
                Decision::explore(&program, target, &options)
            }
            InliningPolicy::Greedy => greedy_tree(),
            // Only a round that the embedder asked for can have inlined these.
            InliningPolicy::Off if program.sites(target).into_iter().any(|site| program.is_inlined(site)) => {
                greedy_tree()
            }
            InliningPolicy::Graph | InliningPolicy::Off => Decision::empty(&program, target),
        }
    }

    fn record(
        &self,
        root: Gc<Target<L>>,
        decisions: &DecisionTree<Program<L>>,
        reentry_flag: Option<usize>,
        is_overdue: &mut dyn FnMut() -> bool,
    ) -> Result<Recorded<L>, Bailout> {
        let may = |kind| root.profile.may_speculate(kind, &self.options);
        let request = Request {
            vm: self,
            root,
            decisions,
            speculates: may(Speculation::Node),
            guards_callees: may(Speculation::Callee),
            reentry_flag,
            keeps_sources: self.reporter.log.wants(Topic::Nodes) || self.reporter.log.wants(Topic::Listing),
        };
        contain_panic(|| record(&request, is_overdue))
    }

    /// Gives the decisions even if recording with them failed. The graph inliner keeps to no limit.
    #[inline(never)]
    pub(super) fn decide_and_record(
        &mut self,
        target: Gc<Target<L>>,
        reentry_flag: Option<usize>,
        mut limit: Option<&mut TimeLimit>,
    ) -> (DecisionTree<Program<L>>, Result<Recorded<L>, Bailout>) {
        let mut decisions = self.decide_inlining(target);
        if self.options.inlining_policy != InliningPolicy::Graph || !target.profile.may_inline() {
            // The recorder shares the engine, but reading the clock needs the host for itself.
            let mut host = std::mem::replace(&mut self.host, Box::new(NoHost));
            let mut is_overdue = || limit.as_mut().is_some_and(|limit| limit.is_over(|| host.now()));
            let recorded = self.record(target, &decisions, reentry_flag, &mut is_overdue);
            self.host = host;
            return (decisions, recorded);
        }
        let (program, mut latest) = (Program::new(), None);
        let may_guard = target.profile.may_speculate(Speculation::Callee, &self.options);
        let outcome = graph::inline(&program, target, &self.options, may_guard, |tree| {
            decisions = tree.clone();
            let recorded = latest.insert(self.record(target, tree, reentry_flag, &mut || false)?);
            self.survey(&program, target, recorded)
        });
        match outcome {
            Ok(outcome) => {
                self.report_with(|log, time| log.graph_verdicts(time, &program, target, &outcome.verdicts));
                (outcome.tree, Ok(latest.expect("the graph inliner records at least once")))
            }
            Err(bailout) => (decisions, Err(bailout)),
        }
    }

    /// The size of the optimized graph, and the calls that remain in it.
    fn survey(
        &self,
        program: &Program<L>,
        root: Gc<Target<L>>,
        recorded: &Recorded<L>,
    ) -> Result<Recording<Site<L>>, Bailout> {
        let mut graph = recorded.graph.clone();
        contain_panic(|| steps::finish(ir::optimize(&mut graph, true)))?;
        let remaining = graph.placed();
        let mut candidates: Vec<Candidate<Site<L>>> = Vec::new();
        for (index, call) in recorded.calls.iter().enumerate() {
            let is_copy = |other: &&RemainingCall<L>| other.node == call.node && other.path == call.path;
            if recorded.calls[..index].iter().any(|other| is_copy(&other)) {
                continue;
            }
            let profiled =
                || (call.owner.sites_at(call.node), call.owner.nodes[call.node as usize].unrecorded_calls());
            let (mut sites, unrecorded) = call.known.map_or_else(profiled, |(site, _)| (vec![site], 0));
            let natives = sites.extract_if(.., |site| site.callee().native.is_some()).count();
            let first_node =
                root.loop_range().filter(|_| call.path.is_empty()).map_or(0, |range| range.header);
            let mut candidate =
                Candidate::new(program, root, call.path.clone(), call.node - first_node, &sites, unrecorded);
            let has_lost_speculation = |site: &Site<L>| {
                let may_speculate =
                    |target: Gc<Target<L>>| target.profile.may_speculate(Speculation::Node, &self.options);
                may_speculate(root) && !may_speculate(site.target())
            };
            let mut copies = recorded.calls.iter().filter(is_copy);
            candidate.obstacle = match natives {
                _ if !copies.any(|copy| remaining[copy.insts.clone()].contains(&true)) => {
                    Some(Refusal::DeadCode)
                }
                0 if sites.iter().any(has_lost_speculation) => Some(Refusal::LostSpeculation),
                0 => None,
                _ if sites.is_empty() => Some(Refusal::HostFunction),
                _ => Some(Refusal::SomeCallee),
            };
            let mut insts = call.insts.clone().filter(|&index| remaining[index]);
            candidate.lets_allocation_escape =
                insts.any(|index| passes_allocation(&graph, Val(index as u32)));
            candidate.entries += natives;
            candidate.binding = call.known.map_or(candidate.binding, |(_, binding)| binding);
            (candidate.arguments, candidate.has_result) = (call.arguments, call.has_result);
            candidates.push(candidate);
        }
        Ok(Recording::new(graph.size(), candidates))
    }
}

/// Whether the instruction puts an object that the code has allocated where a callee finds it.
fn passes_allocation(graph: &Graph, inst: Val) -> bool {
    let (Op::SetSlot(_), &[.., bits]) = (graph[inst].op, &graph[inst].args[..]) else { return false };
    graph.converted(bits, Unary::PtrToBits).is_some_and(|object| graph[object].op.is_allocation())
}
