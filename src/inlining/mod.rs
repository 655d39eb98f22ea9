//! The three inliners.
//!
//! They see the program only through [`CallGraph`], and none of them compiles anything. Each ends in a
//! [`Decision`] tree, which is all that the recorder follows.

pub mod graph;
pub mod greedy;
#[cfg(test)]
pub(crate) mod mock;
mod program;
mod refusal;
pub(crate) mod splitting;
mod tree;
mod walk;

use std::cmp::Reverse;

pub use program::{CallGraph, NodeInfo, Size, TargetInfo, TreeNode};
pub use refusal::Refusal;
pub use tree::{Decision, DecisionTree};
pub use walk::{Visit, Walk};

pub use crate::base::Position;
use crate::base::{flip_float_bits, sort};

/// The indices of the keys, highest key first and ties in order.
pub(crate) fn ranking(keys: impl Iterator<Item = f64>) -> impl Iterator<Item = usize> + 'static {
    let mut keys: Vec<_> = keys.map(|key| Reverse(flip_float_bits(key.to_bits() as i64))).zip(0..).collect();
    sort(&mut keys);
    keys.into_iter().map(|(_, index)| index)
}
