//! Self-specializing nodes, and the [`Machine`] over which their meaning is written once.

pub mod basic;
mod chain;
mod flatten;
mod helper;
mod language;
mod machine;
mod memory;
mod opcodes;
mod specialization;
mod syntax;
mod tree;

pub use chain::Chain;
pub use flatten::BuildError;
pub use helper::{Effects, Helper};
pub use language::{Cache, Language, Limit};
pub(crate) use machine::sealed::Sealed;
pub use machine::{After, Machine, Miss, Slow, SlowPath, Step};
pub use memory::{Address, AliasClass, Field, Integer};
pub use opcodes::Opcode;
pub use specialization::{Arm, Cost};
pub use syntax::Syntax;
pub use tree::{Count, Node, NodeSpec, Operand, Signature, Slot, TreeSpec};
pub(crate) use tree::{LoopRange, Tree};

pub use crate::ir::{Binary, Compare, Unary};
