//! Self-specializing nodes, and the [`Machine`] over which their meaning is written once.

pub use crate::abi::{After, Count};
pub use crate::base::{AliasClass, Binary, Compare, Cost, Effects, Unary};
pub use crate::builder::{BuildError, Syntax, basic};
pub use crate::vm::{
    Address, Arm, Cache, Chain, Field, Helper, HelperContext, Integer, Language, Limit, Machine, Miss, Node,
    NodeSpec, Opcode, Operand, Signature, Slot, Slow, SlowPath, Step, TreeSpec,
};
