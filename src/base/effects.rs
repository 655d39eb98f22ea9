//! Which memory an access or a helper may touch.

/// Accesses may touch the same memory only if they have the same class and the same offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AliasClass(pub(crate) u8);

impl AliasClass {
    /// Written once, before the object can be seen.
    pub const IMMUTABLE: AliasClass = AliasClass(0);
    /// The engine's own state, which is never cached.
    pub(crate) const ENGINE: AliasClass = AliasClass(1);
    /// The values in [`Variable`](crate::heap::Variable)s.
    pub const CELL: AliasClass = AliasClass(2);
    /// What a [`Function`](crate::runtime::Function) captured.
    pub const CAPTURE: AliasClass = AliasClass(3);
    /// The guest stack, which may also move.
    pub(crate) const STACK: AliasClass = AliasClass(4);

    /// The values in [`ValueArray`](crate::heap::ValueArray)s.
    pub const ARRAY: AliasClass = AliasClass(5);

    /// A language's own class, numbered from 0 to 23.
    pub const fn of_language(number: u8) -> AliasClass {
        assert!(number < 24);
        AliasClass(8 + number)
    }
}

/// What a [`Helper`](crate::node::Helper) may do, so that the optimizer knows what survives it.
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
