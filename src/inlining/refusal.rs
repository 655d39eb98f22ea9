//! Every reason for which a call is not inlined.

use std::fmt;

/// Why a call is not inlined. It displays as the logs word it, with the limit that was in force.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Refusal {
    /// The callee is on the call path more often than this limit allows.
    Recursion(u32),
    /// The caller would outgrow this node budget.
    CallerBudget(u32),
    /// Inlining the callee at all of its sites would outgrow this node budget.
    ManyCallSites(u32),
    /// The site has not been called since its count was last reset.
    NotCalled,
    /// The callee has more nodes than this limit.
    CalleeSize(u32),
    /// The site's frequency is below this floor.
    Infrequent(f64),
    /// The site qualifies, but no greedy round has inlined it.
    Declined,
    /// The call cannot be reached.
    DeadCode,
    /// The language has marked the call.
    MarkedCall,
    /// The call has never run.
    EmptyProfile,
    /// Inlining behind one guard is off, or has failed too often.
    MonomorphicDisabled,
    /// Inlining behind a switch is off, or has failed too often.
    PolymorphicDisabled,
    /// Inlining with a fallback call is off, or guards have failed too often.
    MegamorphicDisabled,
    /// One of the call's several callees cannot be inlined.
    SomeCallee,
    /// The callee is the host's, and has no nodes to record.
    HostFunction,
    /// The callee has never run.
    NotInitialized,
    /// The language has marked the callee.
    MarkedCallee,
    /// The call is nested deeper than this limit.
    Level(u32),
    /// The callee has given up a speculation that the caller still makes.
    LostSpeculation,
    /// The callee's existing code is large.
    CompiledCodeTooLarge {
        /// Its size.
        bytes: u32,
        /// The largest size allowed.
        limit: u32,
    },
    /// The callee weighs more than the decision policy allows.
    TooLarge {
        /// Its weight.
        weight: f64,
        /// The largest weight allowed.
        limit: f64,
    },
    /// The callee's scaled weight, given here, is too much for a graph of this size.
    CutOffByWeight(f64),
    /// The graph reached its desired size before this call's turn.
    CutOffBySize,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Recursion(limit) => write!(f, "number of recursions > {limit}"),
            Self::CallerBudget(limit) => write!(f, "totalNodeCount > {limit}"),
            Self::ManyCallSites(limit) => write!(f, "deepNodeCount * callSites > {limit}"),
            Self::NotCalled => f.write_str("not called"),
            Self::CalleeSize(limit) => write!(f, "nodeCount > {limit}"),
            Self::Infrequent(floor) => write!(f, "frequency < {floor:.2}"),
            Self::Declined => f.write_str("declined by the site"),
            Self::DeadCode => f.write_str("dead code"),
            Self::MarkedCall => f.write_str("marked not for inlining"),
            Self::EmptyProfile => f.write_str("empty profile"),
            Self::MonomorphicDisabled => f.write_str("monomorphic inlining disabled"),
            Self::PolymorphicDisabled => f.write_str("polymorphic inlining disabled"),
            Self::MegamorphicDisabled => f.write_str("megamorphic inlining disabled"),
            Self::SomeCallee => f.write_str("one of several callees not inlinable"),
            Self::HostFunction => f.write_str("host function without intrinsic"),
            Self::NotInitialized => f.write_str("not initialized"),
            Self::MarkedCallee => f.write_str("marked non-inlinable"),
            Self::Level(limit) => write!(f, "level > {limit}"),
            Self::LostSpeculation => f.write_str("callee has lost a speculation that the caller still uses"),
            Self::CompiledCodeTooLarge { bytes, limit } => {
                write!(f, "compiled code too large {bytes} > {limit}")
            }
            Self::TooLarge { weight, limit } => write!(f, "too large {weight:.2} > {limit:.2}"),
            Self::CutOffByWeight(weight) => write!(f, "cut off by weight {weight:.2}"),
            Self::CutOffBySize => f.write_str("cut off by max-desired-size"),
        }
    }
}
