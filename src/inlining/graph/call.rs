//! A call in the IR, its shape and its weight.

use crate::inlining::{CallGraph, Position, Refusal};
use crate::options::{GraphWeight, Options};

/// The bytes of code that a node is expected to compile to.
const BYTES_PER_NODE: f64 = 10.0;

/// What the compiler knows of a call's callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// It cannot be another.
    Proven,
    /// It is constant under an assumption, which a write may break.
    Assumed,
    /// Only the profile tells.
    Profiled,
}

/// The code that stands in for an inlined call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// The body, unguarded.
    Exact,
    /// The body, unguarded but invalidated by a write.
    Assumption,
    /// One guard; a miss deoptimizes.
    TypeChecked,
    /// A switch; a miss deoptimizes.
    Polymorphic,
    /// A switch; a miss makes an ordinary call.
    Megamorphic,
}

impl Shape {
    /// The word in logs.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Assumption => "assumption",
            Self::TypeChecked => "type-checked",
            Self::Polymorphic => "polymorphic",
            Self::Megamorphic => "megamorphic",
        }
    }
}

/// One body that a call may reach.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Callee<S> {
    /// The first site that reaches it, under which the decision tree holds it.
    pub site: S,
    /// Its share of the call's executions.
    pub probability: f64,
    /// All of its nodes.
    pub nodes: u32,
    /// Its specialized nodes.
    pub size: u32,
    /// The bytes of its installed code.
    pub code_size: Option<u32>,
}

/// A call that remains in the IR.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate<S> {
    /// The inlined sites that lead from the root to the function that holds the call.
    pub path: Vec<S>,
    /// Tells the call from that function's others.
    pub node: u32,
    /// Where it is written.
    pub position: Position,
    /// Its expected executions per entry to that function; above 1 in loops.
    pub frequency: f64,
    /// What the compiler knows of its callee. It counts only if there is one callee.
    pub binding: Binding,
    /// The distinct bodies in its profile.
    pub callees: Vec<Callee<S>>,
    /// The share of its executions that reached none of them.
    pub unrecorded: f64,
    /// How many arguments it passes, a receiver included.
    pub arguments: u32,
    /// Whether it returns a result.
    pub has_result: bool,
    /// Whether the language wants it inlined before others.
    pub is_preferred: bool,
    /// Whether it is passed a new object, which inlining it might spare. It is then weighed as if preferred.
    pub lets_allocation_escape: bool,
    /// Why the call cannot be inlined whatever its profile, such as [`Refusal::HostFunction`].
    pub obstacle: Option<Refusal>,
    /// How many entries its profile has. Several may share a body.
    pub entries: usize,
}

impl<S: Copy + Eq> Candidate<S> {
    /// A profiled call without arguments or result, in the function that `path` leads to from `root`.
    ///
    /// `sites` are the entries of its profile, and `unrecorded_calls` went to none of them. For a callee that
    /// is proven or assumed, give only its site and set [`Candidate::binding`].
    pub fn new<G: CallGraph<Site = S>>(
        graph: &G,
        root: G::Target,
        path: Vec<S>,
        node: u32,
        sites: &[S],
        unrecorded_calls: u32,
    ) -> Self {
        let owner = path.last().map_or(root, |&site| graph.target(site));
        let calls = |site| f64::from(graph.site_calls(site).max(1));
        let total = sites.iter().map(|&site| calls(site)).sum::<f64>() + f64::from(unrecorded_calls);
        let mut callees: Vec<Callee<S>> = Vec::new();
        for &site in sites {
            let (target, probability) = (graph.target(site), calls(site) / total);
            match callees.iter_mut().find(|callee| graph.target(callee.site) == target) {
                Some(shared) => shared.probability += probability,
                None => callees.push(Callee {
                    site,
                    probability,
                    nodes: graph.nodes(target).len() as u32,
                    size: graph.size(target).nodes,
                    code_size: graph.code_size(target),
                }),
            }
        }
        Self {
            path,
            node,
            position: graph.describe_node(owner, node).position,
            frequency: total / f64::from(graph.calls(owner).max(1)),
            binding: Binding::Profiled,
            callees,
            unrecorded: f64::from(unrecorded_calls) / total.max(1.0),
            arguments: 0,
            has_result: false,
            is_preferred: false,
            lets_allocation_escape: false,
            obstacle: None,
            entries: sites.len(),
        }
    }

    /// The first shape that fits, unless no callee is known.
    pub fn shape(&self) -> Option<Shape> {
        Some(match (self.callees.len(), self.binding) {
            (0, _) => return None,
            (1, Binding::Proven) => Shape::Exact,
            (1, Binding::Assumed) => Shape::Assumption,
            _ if self.unrecorded > 0.0 => Shape::Megamorphic,
            (1, _) if self.entries <= 1 => Shape::TypeChecked,
            _ => Shape::Polymorphic,
        })
    }

    /// The callees' summed weight.
    pub fn weight(&self, options: &Options) -> f64 {
        let is_favoured = self.is_preferred || self.lets_allocation_escape;
        let boost = if is_favoured { options.preferred_call_boost } else { 1.0 };
        let weight = |callee: &Callee<S>| match options.graph_weight {
            GraphWeight::CodeSize => f64::from(callee.nodes) / boost,
            GraphWeight::Complexity => f64::from(callee.size) / boost,
            GraphWeight::CompiledSize => {
                callee.code_size.map_or(BYTES_PER_NODE * f64::from(callee.nodes), f64::from)
            }
        };
        self.callees.iter().map(weight).sum()
    }

    pub(super) fn size(&self) -> f64 {
        self.callees.iter().map(|callee| f64::from(callee.size)).sum()
    }

    /// The share of the call's executions that enter the body inlined at this site.
    pub(super) fn share(&self, site: S) -> Option<f64> {
        let is_sole = matches!(self.shape(), Some(Shape::Exact | Shape::Assumption));
        self.callees
            .iter()
            .find(|callee| callee.site == site)
            .map(|it| if is_sole { 1.0 } else { it.probability })
    }
}
