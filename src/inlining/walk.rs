//! Walks a compilation's nodes in pre-order, with each inlined body right after its call node.

use std::ops::ControlFlow;

use super::{CallGraph, Decision, DecisionTree, TreeNode};
use crate::base::Cost;

/// A node met by a [`Walk`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visit<T> {
    /// The function that the node belongs to.
    pub target: T,
    /// Its index in [`CallGraph::nodes`].
    pub node: u32,
    /// How far it has specialized.
    pub cost: Cost,
    /// Its depth in its own function, from 1, plus that of each enclosing inlined call node.
    pub depth: u32,
}

/// An iterator over the nodes of a compiled target and of everything inlined into it.
pub struct Walk<'a, G: CallGraph> {
    graph: &'a G,
    /// The decisions of `bodies`.
    stack: Vec<&'a DecisionTree<G>>,
    bodies: Vec<Body<G::Site>>,
}

/// One function's progress.
struct Body<S> {
    nodes: Vec<TreeNode<S>>,
    /// Each node's last child and previous sibling, so that children are stacked last first.
    links: Vec<(Option<u32>, Option<u32>)>,
    /// Nodes still to be met, with their depths, the next one last.
    pending: Vec<(u32, u32)>,
    /// The latest node's depth, and those of its sites that have not been followed yet.
    depth: u32,
    sites: std::vec::IntoIter<S>,
}

impl<S> Body<S> {
    fn new(nodes: Vec<TreeNode<S>>, depth: u32) -> Self {
        let (mut links, mut last_root) = (vec![(None, None); nodes.len()], None);
        for (index, node) in nodes.iter().enumerate() {
            let parent = node.parent.and_then(|parent| links.get_mut(parent as usize));
            links[index].1 = parent.map_or(&mut last_root, |links| &mut links.0).replace(index as u32);
        }
        let mut body = Self { nodes, links, pending: Vec::new(), depth, sites: Vec::new().into_iter() };
        body.push_children(last_root);
        body
    }

    fn push_children(&mut self, mut last: Option<u32>) {
        while let Some(child) = last {
            self.pending.push((child, self.depth + 1));
            last = self.links[child as usize].1;
        }
    }
}

impl<'a, G: CallGraph> Walk<'a, G> {
    /// The inlined decisions around the latest node, outermost first. The root's own nodes have none.
    pub fn stack(&self) -> &[&'a DecisionTree<G>] {
        self.stack.get(1..).unwrap_or_default()
    }

    /// The innermost inlined decision around the latest node.
    pub fn innermost(&self) -> Option<&'a DecisionTree<G>> {
        self.stack().last().copied()
    }

    fn enter(&mut self, decision: &'a DecisionTree<G>, depth: u32) {
        self.stack.push(decision);
        self.bodies.push(Body::new(self.graph.nodes(decision.target()), depth));
    }
}

impl<G: CallGraph> Iterator for Walk<'_, G> {
    type Item = Visit<G::Target>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (body, decision) = (self.bodies.last_mut()?, *self.stack.last()?);
            if let Some(callee) = body.sites.find_map(|site| decision.inlined_child(site)) {
                let depth = body.depth;
                self.enter(callee, depth);
            } else if let Some((index, depth)) = body.pending.pop() {
                body.depth = depth;
                body.push_children(body.links[index as usize].0);
                let node = &mut body.nodes[index as usize];
                body.sites = std::mem::take(&mut node.sites).into_iter();
                return Some(Visit { target: decision.target(), node: index, cost: node.cost, depth });
            } else {
                self.bodies.pop();
                self.stack.pop();
            }
        }
    }
}

impl<S: Copy + Eq, T: Copy + Eq> Decision<S, T> {
    /// Iterates over this target's nodes and those inlined into it.
    pub fn walk<'a, G: CallGraph<Site = S, Target = T>>(&'a self, graph: &'a G) -> Walk<'a, G> {
        let mut walk = Walk { graph, stack: Vec::new(), bodies: Vec::new() };
        walk.enter(self, 0);
        walk
    }

    /// Shows a visitor the nodes of [`Decision::walk`] until it breaks. It may ask the walk where it is.
    pub fn visit<G: CallGraph<Site = S, Target = T>, B>(
        &self,
        graph: &G,
        mut visitor: impl FnMut(Visit<T>, &Walk<G>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut walk = self.walk(graph);
        while let Some(visit) = walk.next() {
            visitor(visit, &walk)?;
        }
        ControlFlow::Continue(())
    }
}
