//! Slow paths that compiled code can call without leaving.

use crate::abi::MAX_HELPER_ARGUMENTS;
use crate::base::Effects;
use crate::heap::Value;
use crate::vm::{Language, Vm};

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
        assert!(N <= MAX_HELPER_ARGUMENTS);
        Helper { name, effects, run }
    }
}
