//! Slow paths that compiled code can call without leaving.

use super::{AliasClass, Language};
use crate::heap::Value;
use crate::runtime::Vm;

/// What a [`Helper`] may do, so that the optimizer knows what survives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Effects {
    /// Whether two calls with equal arguments may give different results.
    pub(crate) varies: bool,
    /// One bit per alias class.
    pub(crate) writes: u32,
    /// Whether a guest could tell that it has run.
    pub(crate) is_visible: bool,
}

impl Effects {
    /// The result depends on the arguments alone.
    pub const PURE: Effects = Effects { varies: false, writes: 0, is_visible: false };
    /// Reads mutable memory or allocates, but changes nothing that exists.
    pub const READS: Effects = Effects { varies: true, writes: 0, is_visible: false };

    /// Also writes memory of this class.
    pub const fn writing(self, class: AliasClass) -> Effects {
        Effects { is_visible: true, ..self.using_scratch(class) }
    }

    /// Also writes memory of this class, but only for the calling node to read back. That is no effect
    /// that a guest can see, so guards may follow it.
    pub const fn using_scratch(self, class: AliasClass) -> Effects {
        Effects { varies: true, writes: self.writes | 1 << class.0, ..self }
    }

    pub(crate) const fn writes(self, class: AliasClass) -> bool {
        self.writes & 1 << class.0 != 0
    }
}

/// A plain Rust function of up to four values, with its effects.
///
/// It cannot see the frame, raise an error, call guest code or break an assumption. Where one
/// of those is needed it returns [`Value::MISSING`], before its first effect.
pub struct Helper<L: Language, const N: usize> {
    pub(crate) name: &'static str,
    pub(crate) effects: Effects,
    pub(crate) run: fn(&mut Vm<L>, [Value; N]) -> Value,
}

impl<L: Language, const N: usize> Helper<L, N> {
    /// The name appears in printed IR.
    pub const fn new(name: &'static str, effects: Effects, run: fn(&mut Vm<L>, [Value; N]) -> Value) -> Self {
        assert!(N <= crate::runtime::MAX_HELPER_ARGUMENTS);
        Helper { name, effects, run }
    }
}
