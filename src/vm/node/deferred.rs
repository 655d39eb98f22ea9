//! A target's nodes, which may be built only when something first looks at them.
//!
//! Most functions of a library are never called. Building takes nothing from the heap and cannot
//! fail, so it may happen anywhere. The heap counts the nodes from the start.

use std::cell::OnceCell;
use std::ops::Deref;
use std::rc::Rc;

use super::{Node, Tree, TreeSpec};
use crate::vm::Language;

/// Adds a function's nodes. They may name only objects that the body keeps alive.
pub(crate) type Build<L> = fn(&<L as Language>::Body, &mut TreeSpec<L>);

pub(crate) struct Nodes<L: Language> {
    built: OnceCell<Box<[Node<L>]>>,
    count: usize,
    recipe: Option<(Rc<Tree<L>>, Build<L>)>,
}

impl<L: Language> Nodes<L> {
    pub fn deferred(count: usize, tree: Rc<Tree<L>>, build: Build<L>) -> Self {
        Nodes { built: OnceCell::new(), count, recipe: Some((tree, build)) }
    }

    /// Builds none.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.count
    }

    /// Those that exist by now: all or none.
    pub fn existing(&self) -> &[Node<L>] {
        self.built.get().map_or(&[], |nodes| nodes)
    }

    #[inline(always)]
    pub fn force(&self) -> &[Node<L>] {
        match self.built.get() {
            Some(nodes) => nodes,
            None => self.build(),
        }
    }

    #[cold]
    #[inline(never)]
    fn build(&self) -> &[Node<L>] {
        let (tree, build) = self.recipe.as_ref().expect("nodes are given or deferred");
        let mut spec = TreeSpec::with_capacity(self.count);
        build(&tree.body, &mut spec);
        let (nodes, outline) = spec.finish();
        assert_eq!(nodes.len(), self.count, "the count was announced");
        assert!(outline.kept.is_empty(), "no barrier tells the collector of these objects");
        tree.outline.get_or_init(|| outline);
        self.built.get_or_init(|| nodes)
    }
}

impl<L: Language> From<Box<[Node<L>]>> for Nodes<L> {
    fn from(nodes: Box<[Node<L>]>) -> Self {
        Nodes { count: nodes.len(), built: nodes.into(), recipe: None }
    }
}

impl<L: Language> Deref for Nodes<L> {
    type Target = [Node<L>];

    #[inline(always)]
    fn deref(&self) -> &[Node<L>] {
        self.force()
    }
}
