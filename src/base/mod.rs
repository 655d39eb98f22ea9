//! What every layer may use, and that uses none: operators, effects, costs and positions.

mod cost;
mod effects;
pub mod eval;
mod operators;
mod position;
mod random;

pub use cost::Cost;
pub use effects::{AliasClass, Effects};
pub use operators::{Binary, Compare, Unary};
pub use position::Position;
pub(crate) use random::next_random;
