//! An engine's targets and call sites, as the inliners and the logs see them.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use super::{Language, Opcode, Site, State, Target};
use crate::base::Position;
use crate::heap::Gc;
use crate::inlining::{CallGraph, NodeInfo, Refusal, Size, TargetInfo, TreeNode};
use crate::options::Options;

/// The [`CallGraph`] of an engine for `L`. Calls to native functions are not among its sites.
pub struct Program<L: Language> {
    /// Whether calls with one callee, with several, and with more than the profile holds may be inlined.
    inlines: [bool; 3],
    language: PhantomData<L>,
}

impl<L: Language> Program<L> {
    /// A view in which every call may be inlined.
    pub fn new() -> Self {
        Program { inlines: [true; 3], language: PhantomData }
    }

    /// A view in which calls may be inlined as far as the options allow.
    pub fn under(options: &Options) -> Self {
        let inlines = [
            options.inline_monomorphic_calls,
            options.inline_polymorphic_calls,
            options.inline_megamorphic_calls,
        ];
        Program { inlines, language: PhantomData }
    }
}

impl<L: Language> Default for Program<L> {
    fn default() -> Self {
        Program::new()
    }
}

impl<L: Language> Gc<Target<L>> {
    /// The indices of the owner's nodes that this target runs.
    fn node_range(self) -> RangeInclusive<u32> {
        self.loop_range()
            .map_or(0..=self.owner().nodes.len().wrapping_sub(1) as u32, |range| range.header..=range.end)
    }

    pub(crate) fn position_at(self, node: u32) -> Position {
        Position::new(&self.tree().signature.source, self.line_of(node))
    }

    fn guest_sites_at(self, node: u32) -> impl Iterator<Item = Site<L>> {
        self.owner().sites_at(node).into_iter().filter(|site| site.callee().native.is_none())
    }
}

impl<L: Language> CallGraph for Program<L> {
    type Target = Gc<Target<L>>;
    type Site = Site<L>;

    fn size(&self, target: Self::Target) -> Size {
        let owner = target.owner();
        let nodes = target.node_range().filter_map(|node| owner.nodes.get(node as usize));
        let count = || Size::of(nodes.map(|node| node.cost()));
        if target.native.is_some() {
            return Size::of([]);
        }
        let size = target.size.get().unwrap_or_else(count);
        // A loop entry is not told when its owner's nodes change.
        target.size.set(Some(size).filter(|_| target.owner() == target));
        size
    }

    fn sites(&self, target: Self::Target) -> Vec<Site<L>> {
        let calling =
            target.node_range().filter(|&node| !target.owner().nodes[node as usize].calls.is_empty());
        calling.flat_map(|node| target.guest_sites_at(node)).collect()
    }

    fn nodes(&self, target: Self::Target) -> Vec<TreeNode<Site<L>>> {
        let (owner, range) = (target.owner(), target.node_range());
        let describe = |node: u32| {
            let parent =
                owner.tree().notes()[node as usize].parent(node).filter(|parent| range.contains(parent));
            TreeNode::new(
                parent.map(|parent| parent - range.start()),
                owner.nodes[node as usize].cost(),
                target.guest_sites_at(node).collect(),
            )
        };
        range.clone().map(describe).collect()
    }

    fn calls(&self, target: Self::Target) -> u32 {
        target.profile.calls()
    }

    fn known_sites(&self, target: Self::Target) -> u32 {
        target.known_call_sites.get()
    }

    fn raised_budget(&self, target: Self::Target) -> u32 {
        target.tree().signature.inlining_budget
    }

    fn origin(&self, target: Self::Target) -> Self::Target {
        target.origin()
    }

    fn suspends(&self, target: Self::Target) -> bool {
        let owner = target.owner();
        let calls = owner.nodes.existing().iter().flat_map(|node| node.calls.iter());
        calls.filter_map(|call| call.callee).any(|callee| callee.suspends.get())
    }

    fn code_size(&self, target: Self::Target) -> Option<u32> {
        matches!(target.state.get(), State::Compiled(_)).then(|| target.latest.get().code_size)
    }

    fn target(&self, site: Site<L>) -> Self::Target {
        site.target()
    }

    fn site_calls(&self, site: Site<L>) -> u32 {
        site.call().calls.get()
    }

    fn is_forced(&self, site: Site<L>) -> bool {
        site.owner.tree().notes()[site.node as usize].forces_inlining
    }

    fn is_inlined(&self, site: Site<L>) -> bool {
        site.call().is_inlined.get()
    }

    fn obstacle(&self, site: Site<L>) -> Option<Refusal> {
        let node = &site.owner.nodes[site.node as usize];
        let (allowed, refusal) = match node.calls.len() {
            _ if site.target().profile.calls() == 0 => (false, Refusal::NotInitialized),
            _ if node.unrecorded_calls() > 0 => (self.inlines[2], Refusal::MegamorphicDisabled),
            1 => (self.inlines[0], Refusal::MonomorphicDisabled),
            _ => (self.inlines[1], Refusal::PolymorphicDisabled),
        };
        (!allowed).then_some(refusal)
    }

    fn describe(&self, target: Self::Target) -> TargetInfo {
        let mut info = match (target.entry_node(), target.signature()) {
            (Some(node), _) => {
                let (kind, position) = match target.loop_range() {
                    Some(_) => ("loop", target.position_at(node)),
                    None => ("resume", target.position_at(node - 1)),
                };
                TargetInfo::new(target.id, &format!("{} <{kind}@{}>", target.name(), position.line), position)
            }
            (_, Some(signature)) => {
                TargetInfo::new(target.id, target.name(), Position::new(&signature.source, signature.line))
            }
            _ => TargetInfo::new(target.id, target.name(), Position::default()),
        };
        (info.is_compiled, info.is_split) =
            (matches!(target.state.get(), State::Compiled(_)), target.owner().is_split());
        info
    }

    fn describe_node(&self, target: Self::Target, node: u32) -> NodeInfo {
        let index = target.node_range().start() + node;
        let owner = target.owner();
        let node = &owner.nodes[index as usize];
        NodeInfo::new(&node.op.class().to_ascii_lowercase(), &node.class(), target.position_at(index))
    }

    fn site_position(&self, site: Site<L>) -> Position {
        site.owner.position_at(site.node)
    }
}
