//! What every layer may use, and that uses none: operators, effects, costs and positions.

pub mod bytes;
mod cost;
mod effects;
pub mod eval;
pub mod math;
mod operators;
mod order;
mod position;
mod random;
pub(crate) mod steps;

pub use cost::Cost;
pub use effects::{AliasClass, Effects};
pub use operators::{Binary, Compare, Unary};
pub(crate) use order::{flip_float_bits, sort};
pub use position::Position;
pub(crate) use random::next_random;
