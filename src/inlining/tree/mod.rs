//! The decision tree: which sites are inlined, along which call paths.
//!
//! A tree belongs to one compilation and leaves the program unchanged, so a site can be inlined along one
//! path and called along another. Only inlined decisions have children.

mod explore;
#[cfg(test)]
mod tests;

use super::{CallGraph, Refusal, Size, ranking};

/// The decision tree over a [`CallGraph`]'s handles.
pub type DecisionTree<G> = Decision<<G as CallGraph>::Site, <G as CallGraph>::Target>;

/// The verdict on one site along one call path. A tree's root stands for the compiled target itself.
#[derive(Clone, Debug)]
pub struct Decision<S, T> {
    site: Option<S>,
    target: T,
    size: Size,
    deep_size: Size,
    frequency: f64,
    recursions: u32,
    known_sites: u32,
    index: u32,
    is_forced: bool,
    /// Whether the target, or a callee that is inlined into it, has suspended a coroutine.
    suspends: bool,
    is_cached: bool,
    refusal: Option<Refusal>,
    /// In the order in which they were met. Their `index` gives the order of selection.
    children: Vec<Self>,
}

impl<S: Copy + Eq, T: Copy + Eq> Decision<S, T> {
    /// A tree that inlines nothing.
    pub fn empty(graph: &impl CallGraph<Site = S, Target = T>, root: T) -> Self {
        let size = graph.size(root);
        Self {
            site: None,
            target: root,
            size,
            deep_size: size,
            frequency: 1.0,
            recursions: 0,
            known_sites: graph.known_sites(root),
            index: 0,
            is_forced: false,
            suspends: false,
            is_cached: false,
            refusal: None,
            children: Vec::new(),
        }
    }

    /// An inlined leaf for a site of a function that has been called `owner_calls` times.
    fn leaf(graph: &impl CallGraph<Site = S, Target = T>, site: S, owner_calls: u32) -> Self {
        Self {
            site: Some(site),
            frequency: f64::from(graph.site_calls(site).max(1)) / f64::from(owner_calls.max(1)),
            is_forced: graph.is_forced(site),
            ..Self::empty(graph, graph.target(site))
        }
    }

    /// Adds the verdict on a site of the body that `path`, a chain of inlined sites, leads to.
    ///
    /// Returns false and changes nothing if there is no such body, or the site is decided already.
    pub fn extend(
        &mut self,
        graph: &impl CallGraph<Site = S, Target = T>,
        path: &[S],
        site: S,
        refusal: Option<Refusal>,
    ) -> bool {
        let Some(owner) = path.iter().try_fold(&*self, |owner, &step| owner.inlined_child(step)) else {
            return false;
        };
        if owner.child(site).is_some() {
            return false;
        }
        let mut new = Self::leaf(graph, site, graph.calls(owner.target));
        (new.index, new.refusal) = (owner.children.len() as u32, refusal);
        let origin = graph.origin(new.target);
        let (mut owner, mut steps) = (self, path.iter());
        loop {
            new.recursions += u32::from(graph.origin(owner.target) == origin);
            if new.is_inlined() {
                owner.deep_size.include(new.size);
            }
            let Some(next) = steps.next().and_then(|&step| owner.position(step)) else { break };
            owner = &mut owner.children[next];
        }
        owner.children.push(new);
        true
    }

    fn position(&self, site: S) -> Option<usize> {
        self.children.iter().position(|child| child.site == Some(site))
    }

    /// The decision for one of this target's own sites.
    pub fn child(&self, site: S) -> Option<&Self> {
        self.position(site).map(|position| &self.children[position])
    }

    /// The decision for one of this target's own sites, if it is to be inlined.
    pub fn inlined_child(&self, site: S) -> Option<&Self> {
        // A target too large to inline anything may have thousands of sites, and is spared the scan.
        if self.inlined_nodes() == 0 { None } else { self.child(site).filter(|child| child.is_inlined()) }
    }

    /// The decisions for this target's own sites, in the order of selection.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        ranking(self.children.iter().map(|child| -f64::from(child.index))).map(|at| &self.children[at])
    }

    /// The same decisions, in the order in which the inliner met their sites.
    pub fn children_in_tree_order(&self) -> &[Self] {
        &self.children
    }

    /// The site decided on. The root has none.
    pub fn site(&self) -> Option<S> {
        self.site
    }

    /// The site's callee, or the compiled target at the root.
    pub fn target(&self) -> T {
        self.target
    }

    /// The target's own size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The target's size with the callees inlined into it. A refused decision keeps the one it was judged by.
    pub fn deep_size(&self) -> Size {
        self.deep_size
    }

    /// The site's calls per call of the function that holds it.
    pub fn frequency(&self) -> f64 {
        self.frequency
    }

    /// Frequency per node, which orders siblings. It is 0 for a cached refusal.
    pub fn score(&self) -> f64 {
        if self.is_cached { 0.0 } else { self.frequency / f64::from(self.deep_size.nodes) }
    }

    /// How often the target occurs earlier on the path, the root included.
    pub fn recursions(&self) -> u32 {
        self.recursions
    }

    /// How many sites are known to call the target.
    pub fn known_sites(&self) -> u32 {
        self.known_sites
    }

    /// Its place among its siblings in the order of selection, from 0.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Whether the language asked for inlining, whatever the verdict.
    pub fn is_forced(&self) -> bool {
        self.is_forced
    }

    /// Whether it repeats the refusal of the same target at an earlier site.
    pub fn is_cached(&self) -> bool {
        self.is_cached
    }

    /// Whether the target's body is part of the compilation. The root's is.
    pub fn is_inlined(&self) -> bool {
        self.refusal.is_none()
    }

    /// Why the site stays a call.
    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }

    /// The nodes that inlining adds to this target.
    pub fn inlined_nodes(&self) -> u32 {
        self.deep_size.nodes - self.size.nodes
    }

    /// How many decisions lie beneath this one.
    pub fn calls(&self) -> u32 {
        self.children.iter().map(|child| 1 + child.calls()).sum()
    }

    /// How many of them are inlined.
    pub fn inlined_calls(&self) -> u32 {
        self.children.iter().map(|child| u32::from(child.is_inlined()) + child.inlined_calls()).sum()
    }

    /// How many of them stay calls.
    pub fn dispatched_calls(&self) -> u32 {
        self.calls() - self.inlined_calls()
    }
}
