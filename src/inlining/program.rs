//! The program as the inliners and the logs see it.

use std::fmt;
use std::hash::Hash;

use super::Refusal;
use crate::base::{Cost, Position};

/// Call targets and the direct call sites between them. Answers must not change while an inliner runs.
#[allow(unused_variables)]
pub trait CallGraph {
    /// A function or loop entry, with its tree and profile.
    type Target: Copy + Eq + Hash;
    /// A call with one fixed target, such as one entry of an inline cache.
    type Site: Copy + Eq + Hash;

    /// The target's own nodes, without any callee's.
    fn size(&self, target: Self::Target) -> Size;

    /// The target's own sites, in tree order.
    fn sites(&self, target: Self::Target) -> Vec<Self::Site>;

    /// All of the target's own nodes, in any order that keeps siblings in theirs.
    fn nodes(&self, target: Self::Target) -> Vec<TreeNode<Self::Site>>;

    /// The target's interpreted calls.
    fn calls(&self, target: Self::Target) -> u32;

    /// How many sites have called the target.
    fn known_sites(&self, target: Self::Target) -> u32;

    /// The node budget that the target asks for its own sites. It counts only where it exceeds the option.
    fn raised_budget(&self, target: Self::Target) -> u32 {
        0
    }

    /// The function that the target is a copy of, or else the target. Recursion is counted by origin.
    fn origin(&self, target: Self::Target) -> Self::Target {
        target
    }

    /// Whether the target's own body has suspended a coroutine. Compiled callers must then unwind, unless they inline it.
    fn suspends(&self, target: Self::Target) -> bool {
        false
    }

    /// The bytes of the target's installed code.
    fn code_size(&self, target: Self::Target) -> Option<u32> {
        None
    }

    /// What the site calls: its private copy, if it has one.
    fn target(&self, site: Self::Site) -> Self::Target;

    /// The site's interpreted calls.
    fn site_calls(&self, site: Self::Site) -> u32;

    /// Whether the language asks for the site to be inlined.
    fn is_forced(&self, site: Self::Site) -> bool {
        false
    }

    /// Whether a greedy round has inlined the site. Its target is then a copy that no other site calls.
    fn is_inlined(&self, site: Self::Site) -> bool {
        false
    }

    /// Why the site's callee cannot be inlined, whatever the policy.
    fn obstacle(&self, site: Self::Site) -> Option<Refusal> {
        None
    }

    /// The target's name and source.
    fn describe(&self, target: Self::Target) -> TargetInfo;

    /// The name and source of a node, given by its index in [`CallGraph::nodes`].
    fn describe_node(&self, target: Self::Target, node: u32) -> NodeInfo;

    /// Where the site's call is written.
    fn site_position(&self, site: Self::Site) -> Position;
}

/// A count of specialized nodes. It displays as `130 (1/1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Size {
    /// The counted nodes; at least 1.
    pub nodes: u32,
    /// The polymorphic ones among them.
    pub polymorphic: u32,
    /// The megamorphic ones among them.
    pub megamorphic: u32,
}

impl Size {
    /// Counts nodes by their costs.
    pub fn of(costs: impl IntoIterator<Item = Cost>) -> Self {
        let mut size = Self { nodes: 0, polymorphic: 0, megamorphic: 0 };
        for cost in costs {
            size.nodes += u32::from(!matches!(cost, Cost::None | Cost::Uninitialized));
            size.polymorphic += u32::from(cost == Cost::Polymorphic);
            size.megamorphic += u32::from(cost == Cost::Megamorphic);
        }
        Self { nodes: size.nodes.max(1), ..size }
    }

    pub(super) fn include(&mut self, other: Self) {
        self.nodes = self.nodes.saturating_add(other.nodes);
        self.polymorphic = self.polymorphic.saturating_add(other.polymorphic);
        self.megamorphic = self.megamorphic.saturating_add(other.megamorphic);
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} ({}/{})", self.nodes, self.polymorphic, self.megamorphic)
    }
}

/// A node's place in its function's tree.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TreeNode<S> {
    /// The index of its parent. A tree may have several nodes without one.
    pub parent: Option<u32>,
    /// How far it has specialized.
    pub cost: Cost,
    /// The direct call sites that it holds.
    pub sites: Vec<S>,
}

impl<S> TreeNode<S> {
    /// A node with these fields.
    pub fn new(parent: Option<u32>, cost: Cost, sites: Vec<S>) -> Self {
        Self { parent, cost, sites }
    }
}

/// A call target as logs name it. It does not keep the target alive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TargetInfo {
    /// Unique within its engine, and never used again.
    pub id: u32,
    /// The declared name.
    pub name: String,
    /// Where it is declared.
    pub position: Position,
    /// Whether it has code installed.
    pub is_compiled: bool,
    /// Whether it is a site's private copy.
    pub is_split: bool,
}

impl TargetInfo {
    /// A target that is neither compiled nor a copy.
    pub fn new(id: u32, name: &str, position: Position) -> Self {
        Self { id, name: name.to_owned(), position, is_compiled: false, is_split: false }
    }
}

/// A node as logs name it. It displays as `add@sim.lua:22`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeInfo {
    /// Its operation, such as `add`.
    pub name: String,
    /// Its kind and state, such as `AddInt`.
    pub class: String,
    /// Where it is written.
    pub position: Position,
}

impl NodeInfo {
    /// A node with these fields.
    pub fn new(name: &str, class: &str, position: Position) -> Self {
        Self { name: name.to_owned(), class: class.to_owned(), position }
    }
}

impl fmt::Display for NodeInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.position)
    }
}
