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

pub use program::{CallGraph, NodeInfo, Size, TargetInfo, TreeNode};
pub use refusal::Refusal;
pub use tree::{Decision, DecisionTree};
pub use walk::{Visit, Walk};

pub use crate::base::Position;

/// Sorts `(key, index)` pairs by descending key, then by index. All rankings share it, as each
/// instantiation of a sort costs kilobytes.
#[inline(never)]
pub(crate) fn rank(keys: &mut [(f64, usize)]) {
    keys.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
}

/// The indices of the keys, highest key first and ties in order.
pub(crate) fn ranking(keys: impl Iterator<Item = f64>) -> impl Iterator<Item = usize> {
    let mut keys: Vec<_> = keys.zip(0..).collect();
    rank(&mut keys);
    keys.into_iter().map(|(_, index)| index)
}
