//! Self-specializing nodes, and the [`Machine`] over which their meaning is written once.

mod call_site;
mod chain;
mod constant;
mod deferred;
mod helper;
mod machine;
mod memory;
mod opcodes;
mod specialization;
mod tree;

pub(crate) use call_site::DirectCall;
pub use call_site::Site;
pub use chain::Chain;
pub(crate) use deferred::{Build, Nodes};
pub use helper::{Helper, HelperContext};
pub use machine::{Machine, Miss, Sealed, Slow, SlowPath, Step};
pub use memory::{Address, Field, Integer};
pub use opcodes::Opcode;
pub use specialization::Arm;
pub(crate) use tree::{LoopRange, Note, Tree};
pub use tree::{Node, NodeSpec, Operand, Signature, Slot, TreeSpec};
