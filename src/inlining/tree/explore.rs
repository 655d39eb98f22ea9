//! The tree inliner: explores call paths depth-first, and selects among siblings on the way back.
//!
//! The number of paths is exponential, so descent stops at a fixed depth and after a number of visits in
//! proportion to the budget. Each target is read from the program once; a visit hashes nothing.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Decision, DecisionTree};
use crate::inlining::{CallGraph, Refusal, ranking};
use crate::options::Options;

/// Exploration does not descend into a callee that would be this far along the path.
const MAX_PATH: usize = 15;
/// Visits allowed for each node of the budget.
const VISITS_PER_NODE: u64 = 100;
/// More sites than this count no further against a callee, so that small, popular ones are inlined.
const MAX_KNOWN_SITES: u32 = 10;

impl<S: Copy + Eq, T: Copy + Eq + Hash> Decision<S, T> {
    /// Runs the tree inliner.
    pub fn explore(graph: &impl CallGraph<Site = S, Target = T>, root: T, options: &Options) -> Self {
        let mut explorer = Explorer {
            graph,
            options,
            numbers: FxHashMap::default(),
            targets: Vec::new(),
            sites: Vec::new(),
            rejections: Vec::new(),
            visits: 0,
        };
        let mut tree = Self::empty(graph, root);
        let (number, total) = (explorer.number(root), tree.size.nodes.into());
        explorer.decide(&mut tree, number, total, 1);
        tree
    }
}

struct Explorer<'a, G: CallGraph> {
    graph: &'a G,
    options: &'a Options,
    /// Indices into `targets`.
    numbers: FxHashMap<G::Target, usize>,
    targets: Vec<Target<G>>,
    /// Each site's undecided leaf, and its target's number.
    sites: Vec<(DecisionTree<G>, usize)>,
    /// The targets in the rejected cache, oldest first.
    rejections: Vec<usize>,
    visits: u64,
}

struct Target<G: CallGraph> {
    origin: usize,
    /// Its range of `Explorer::sites`, once it has been entered.
    sites: Option<std::ops::Range<usize>>,
    suspends: bool,
    /// How many entries of the current path have this origin.
    on_path: u32,
    /// Its entry in the rejected cache.
    rejected: Option<DecisionTree<G>>,
}

impl<G: CallGraph> Explorer<'_, G> {
    fn number(&mut self, target: G::Target) -> usize {
        if let Some(&number) = self.numbers.get(&target) {
            return number;
        }
        let number = self.targets.len();
        self.numbers.insert(target, number);
        let suspends = self.graph.suspends(target);
        self.targets.push(Target { origin: number, sites: None, suspends, on_path: 0, rejected: None });
        self.targets[number].origin = self.number(self.graph.origin(target));
        number
    }

    fn sites_of(&mut self, owner: G::Target, number: usize) -> std::ops::Range<usize> {
        if let Some(sites) = &self.targets[number].sites {
            return sites.clone();
        }
        let (start, calls) = (self.sites.len(), self.graph.calls(owner));
        for site in self.graph.sites(owner) {
            let leaf =
                Decision { refusal: self.graph.obstacle(site), ..Decision::leaf(self.graph, site, calls) };
            let callee = self.number(leaf.target);
            self.sites.push((leaf, callee));
        }
        self.targets[number].sites.insert(start..self.sites.len()).clone()
    }

    /// Decides the owner's sites. The path from the root to the owner has `length` entries and `total` nodes.
    fn decide(&mut self, owner: &mut DecisionTree<G>, number: usize, total: u64, length: usize) {
        let budget = self.options.inlining_max_caller_size.max(self.graph.raised_budget(owner.target));
        let (origin, inherited) = (self.targets[number].origin, self.rejections.len());
        let sites = self.sites_of(owner.target, number);
        owner.children.reserve_exact(sites.len());
        self.targets[origin].on_path += 1;
        for site in sites {
            owner.children.push(self.visit(site, total, length + 1, budget));
        }
        self.targets[origin].on_path -= 1;
        for expired in self.rejections.drain(inherited..) {
            self.targets[expired].rejected = None;
        }
        self.select(owner, total, budget);
    }

    fn visit(&mut self, site: usize, total: u64, length: usize, budget: u32) -> DecisionTree<G> {
        let (mut decision, callee) = self.sites[site].clone();
        decision.recursions = self.targets[self.targets[callee].origin].on_path;
        decision.suspends = self.targets[callee].suspends;
        if decision.refusal.is_some() {
            return decision;
        }
        if let Some(rejected) = self.targets[callee].rejected.as_ref().filter(|_| !decision.is_forced) {
            return Decision {
                deep_size: rejected.deep_size,
                refusal: rejected.refusal,
                is_cached: true,
                ..decision
            };
        }
        self.visits += 1;
        if self.visits < VISITS_PER_NODE * u64::from(self.options.inlining_max_caller_size)
            && length < MAX_PATH
            && self.admit(&decision, total, budget).is_none()
        {
            let total = total + u64::from(decision.size.nodes);
            self.decide(&mut decision, callee, total, length);
        }
        if let Some(refusal) = self.admit(&decision, total, budget) {
            // Selection starts from the same total, so it is bound to refuse as well.
            decision.children = Vec::new();
            if self.targets[callee].rejected.is_none() {
                self.targets[callee].rejected = Some(Decision { refusal: Some(refusal), ..decision.clone() });
                self.rejections.push(callee);
            }
        }
        decision
    }

    fn select(&mut self, owner: &mut DecisionTree<G>, mut total: u64, budget: u32) {
        let by_score = ranking(owner.children.iter().map(Decision::score));
        for (index, position) in (0..).zip(by_score) {
            let child = &mut owner.children[position];
            (child.index, child.refusal) = (index, self.admit(child, total, budget));
            if child.is_inlined() {
                total += u64::from(child.deep_size.nodes);
                owner.deep_size.include(child.deep_size);
                owner.suspends |= child.suspends;
            } else {
                child.children = Vec::new();
            }
        }
    }

    fn admit(&self, decision: &DecisionTree<G>, total: u64, budget: u32) -> Option<Refusal> {
        let nodes = u64::from(decision.deep_size.nodes);
        let sites = u64::from(decision.known_sites.clamp(1, MAX_KNOWN_SITES));
        if decision.refusal.is_some() {
            decision.refusal
        } else if decision.recursions > self.options.max_recursive_inlining {
            Some(Refusal::Recursion(self.options.max_recursive_inlining))
        } else if total + nodes > budget.into() {
            Some(Refusal::CallerBudget(budget))
        } else if !decision.is_forced && !decision.suspends && nodes * sites > budget.into() {
            Some(Refusal::ManyCallSites(budget))
        } else {
            None
        }
    }
}
