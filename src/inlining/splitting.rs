//! When a call site gets a private copy of its callee, so that other callers stop polluting its nodes.

use std::cell::Cell;

use super::Size;
use crate::options::{Options, SplittingPolicy};

/// A smaller program counts as this large, or it could split next to nothing.
const MIN_PROGRAM_NODES: u64 = 1000;

/// What the rule needs to know of a site, on its second call.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SplitRequest {
    /// Whether the language allows copying the callee.
    pub can_copy: bool,
    /// Whether the site has been split or inlined.
    pub has_copy: bool,
    /// Whether the site's owner is the callee or a split of it.
    pub is_recursive: bool,
    /// The callee's own size.
    pub size: Size,
    /// The direct call sites in the callee's own body.
    pub direct_sites: u32,
}

impl SplitRequest {
    /// Every condition but the budget.
    pub fn is_worthwhile(&self, options: &Options) -> bool {
        let is_polluted = self.size.polymorphic > 0 || self.size.megamorphic > 0;
        options.splitting
            && self.can_copy
            && !self.has_copy
            && !self.is_recursive
            && self.size.nodes <= options.splitting_max_callee_size
            && (is_polluted || options.splitting_policy == SplittingPolicy::Size && self.direct_sites <= 1)
    }
}

/// Keeps an engine's automatic splits in proportion to its program.
#[derive(Debug, Default)]
pub(crate) struct SplitBudget {
    program_nodes: Cell<u64>,
    split_nodes: Cell<u64>,
    splits: Cell<u32>,
}

impl SplitBudget {
    /// Counts nodes of a function that is not a copy.
    pub fn grow_program(&self, nodes: u32) {
        self.program_nodes.update(|total| total.saturating_add(nodes.into()));
    }

    /// Applies the rule. If the site is to be split, charges for it and gives the split's number, from 1.
    pub fn try_split(&self, request: &SplitRequest, options: &Options) -> Option<u32> {
        let limit = options.splitting_growth_limit * self.program_nodes.get().max(MIN_PROGRAM_NODES) as f64;
        let total = self.split_nodes.get().saturating_add(request.size.nodes.into());
        (request.is_worthwhile(options) && total as f64 <= limit).then(|| {
            self.split_nodes.set(total);
            self.splits.update(|splits| splits.saturating_add(1));
            self.splits.get()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Size = Size { nodes: 100, polymorphic: 0, megamorphic: 0 };
    const LEAF: SplitRequest =
        SplitRequest { can_copy: true, has_copy: false, is_recursive: false, size: PLAIN, direct_sites: 1 };

    #[test]
    fn each_condition_is_needed() {
        let options = Options::untuned();
        assert!(LEAF.is_worthwhile(&options));
        assert!(!LEAF.is_worthwhile(&Options { splitting: false, ..Options::untuned() }));
        for request in [
            SplitRequest { can_copy: false, ..LEAF },
            SplitRequest { has_copy: true, ..LEAF },
            SplitRequest { is_recursive: true, ..LEAF },
            SplitRequest { size: Size { nodes: 101, ..PLAIN }, ..LEAF },
            SplitRequest { direct_sites: 2, ..LEAF },
        ] {
            assert!(!request.is_worthwhile(&options), "{request:?}");
        }
    }

    #[test]
    fn pollution_suffices_for_size_and_is_required_for_polymorphism() {
        for splitting_policy in [SplittingPolicy::Size, SplittingPolicy::Polymorphism] {
            let options = Options { splitting_policy, ..Options::untuned() };
            assert_eq!(LEAF.is_worthwhile(&options), splitting_policy == SplittingPolicy::Size);
            for size in [Size { polymorphic: 1, ..PLAIN }, Size { megamorphic: 1, ..PLAIN }] {
                assert!(SplitRequest { size, direct_sites: 5, ..LEAF }.is_worthwhile(&options));
            }
        }
    }

    #[test]
    fn the_budget_grows_with_the_program() {
        let (budget, options) = (SplitBudget::default(), Options::untuned());
        let last_split = || std::iter::from_fn(|| budget.try_split(&LEAF, &options)).last();
        budget.grow_program(200);
        assert_eq!(last_split(), Some(15));
        budget.grow_program(1800);
        assert_eq!(last_split(), Some(30));
    }
}
