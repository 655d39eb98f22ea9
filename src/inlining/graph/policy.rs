//! Whether one call is inlined: the checks, in order, and then the decision policy.

use std::fmt;

use super::{Candidate, Shape};
use crate::base::math::pow;
use crate::inlining::{CallGraph, Refusal};
use crate::options::{GraphDecision, Options};

/// Why a call is inlined. It displays as the logs word it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Acceptance {
    /// The callee weighs no more than the policy allows.
    Size {
        /// Its weight.
        weight: f64,
        /// The largest weight allowed.
        limit: f64,
    },
    /// The callee's scaled weight, given here, suits a graph of this size.
    Weight(f64),
}

impl fmt::Display for Acceptance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Size { weight, limit } => write!(f, "size {weight:.2} <= {limit:.2}"),
            Self::Weight(weight) => write!(f, "weight {weight:.2}"),
        }
    }
}

pub(super) struct Judge<'a, G: CallGraph> {
    pub graph: &'a G,
    pub root: G::Target,
    pub options: &'a Options,
    pub may_guard: bool,
}

impl<G: CallGraph> Judge<'_, G> {
    pub fn judge(
        &self,
        call: &Candidate<G::Site>,
        probability: f64,
        graph_size: f64,
    ) -> Result<Acceptance, Refusal> {
        let options = self.options;
        call.obstacle.map_or(Ok(()), Err)?;
        self.check_shape(call.shape().ok_or(Refusal::EmptyProfile)?)?;
        for callee in &call.callees {
            let checked = self.check_callee(&call.path, callee.site);
            checked.map_err(|refusal| if call.callees.len() > 1 { Refusal::SomeCallee } else { refusal })?;
        }
        let bytes = call.callees.iter().filter_map(|callee| callee.code_size).fold(0, u32::saturating_add);
        if let Ok(limit) = u32::try_from(options.small_compiled_code_size)
            && bytes > limit
            && !matches!(options.graph_decision, GraphDecision::StaticSize | GraphDecision::GreedyMachineCode)
        {
            return Err(Refusal::CompiledCodeTooLarge { bytes, limit });
        }
        let values = call.arguments.saturating_add(call.has_result.into());
        let limit = limit(options, probability, call.path.len(), values, graph_size);
        let weight = call.weight(options);
        if options.graph_decision == GraphDecision::WeightBased {
            let weight = weight / f64::from(options.max_greedy_inline_size);
            if weight <= limit {
                Ok(Acceptance::Weight(weight))
            } else {
                Err(Refusal::CutOffByWeight(weight))
            }
        } else if weight <= limit {
            Ok(Acceptance::Size { weight, limit })
        } else {
            Err(Refusal::TooLarge { weight, limit })
        }
    }

    fn check_shape(&self, shape: Shape) -> Result<(), Refusal> {
        let (is_enabled, refusal) = match shape {
            Shape::Exact | Shape::Assumption => return Ok(()),
            Shape::TypeChecked => (self.options.inline_monomorphic_calls, Refusal::MonomorphicDisabled),
            Shape::Polymorphic => (self.options.inline_polymorphic_calls, Refusal::PolymorphicDisabled),
            Shape::Megamorphic => (self.options.inline_megamorphic_calls, Refusal::MegamorphicDisabled),
        };
        if is_enabled && self.may_guard { Ok(()) } else { Err(refusal) }
    }

    fn check_callee(&self, path: &[G::Site], site: G::Site) -> Result<(), Refusal> {
        let Self { graph, options, .. } = *self;
        let origin = graph.origin(graph.target(site));
        let chain = path.iter().map(|&step| graph.target(step)).chain([self.root]);
        let occurrences = chain.filter(|&body| graph.origin(body) == origin).count();
        match graph.obstacle(site) {
            Some(obstacle) if obstacle != Refusal::LostSpeculation => Err(obstacle),
            _ if path.len() > options.max_inline_level as usize => {
                Err(Refusal::Level(options.max_inline_level))
            }
            _ if occurrences > options.graph_max_recursive_inlining as usize => {
                Err(Refusal::Recursion(options.graph_max_recursive_inlining))
            }
            obstacle => obstacle.map_or(Ok(()), Err),
        }
    }
}

/// The largest weight that the decision policy inlines, for a call that transfers `values` values.
pub(super) fn limit(options: &Options, probability: f64, level: usize, values: u32, graph_size: f64) -> f64 {
    let capped = probability.min(options.probability_cap);
    let nesting = pow(options.nested_size_ratio, level as f64);
    let trivial = f64::from(options.inlining_trivial_size);
    let (base, greedy) = (f64::from(options.max_inline_size), f64::from(options.max_greedy_inline_size));
    match options.graph_decision {
        GraphDecision::StaticSize => trivial.max(nesting * base),
        GraphDecision::MinimumCodeSize => trivial.max(nesting * base * capped),
        GraphDecision::DynamicSize => {
            let surplus = (probability - options.probability_cap + 1.0).max(1.0).log10();
            greedy.min(trivial.max(nesting * base * (1.0 + capped + surplus)))
        }
        GraphDecision::GreedySize => {
            trivial.max(nesting * (greedy + options.bonus_per_transferred_value * f64::from(values)) * capped)
        }
        GraphDecision::GreedyMachineCode => trivial.max(nesting * greedy * capped),
        GraphDecision::WeightBased => {
            let penalty =
                pow(options.size_penalty_exp, graph_size / f64::from(options.max_desired_size) - 1.0);
            options.max_inline_weight / (1.0 + options.size_penalty * penalty)
        }
    }
}
