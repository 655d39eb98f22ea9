//! How far a node has specialized.

/// How far a node has specialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cost {
    /// A wrapper or probe, which is not counted.
    None,
    /// Not yet run, and not counted.
    Uninitialized,
    /// One specialization.
    Monomorphic,
    /// Several specializations.
    Polymorphic,
    /// Gave up specializing.
    Megamorphic,
}

impl Cost {
    /// The word in events.
    pub fn name(self) -> &'static str {
        ["none", "uninitialized", "monomorphic", "polymorphic", "megamorphic"][self as usize]
    }
}
