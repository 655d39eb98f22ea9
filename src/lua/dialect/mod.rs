//! The versions of Lua that an engine can speak, and all that differs between them.
//!
//! Code asks whether its dialect has a [`Change`], never which dialect it is. So this file lists the differences, and
//! a search for a change's name finds where it is made. Only the command's prompt, which stands on the raw API, compares dialects.

use std::fmt;

/// A version of Lua.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// Lua 5.4.
    #[default]
    Lua54,
    /// Lua 5.5.
    Lua55,
}

/// Something that has changed since Lua 5.4.
#[derive(Clone, Copy)]
pub(crate) enum Change {
    // The front end.
    GlobalDeclarations,
    /// `local <const> a, b`.
    LeadingAttributes,
    ReadOnlyLoopVariables,
    /// `...name`. A function without that has a slot for it too.
    VarargTables,
    /// A `for` shows the `debug` library one hidden variable fewer.
    ShortLoopState,
    /// An `if` tests on the last line of its condition, and a line hook sees a `break` that follows it.
    PlainConditions,
    /// A jump out of a variable's scope closes it on the jump's own line.
    ClosingJumps,
    /// `__close` gets a second argument only after an error.
    BareClose,

    // The operators.
    /// A float's text has as many digits as it needs to read back.
    ExactFloats,
    /// An error of nil becomes a message.
    NoNilErrors,
    /// Chains of `__call` are limited, and `debug.getinfo` and messages count what they add to a call.
    CountedCallChains,
    /// `a <= b` is never `not (b < a)`.
    NoLessEqualByLess,

    // The library.
    /// `pairs` gives a fourth value, for its loop to close.
    ClosingPairs,
    SelfClosingCoroutines,
    /// `collectgarbage("param")`, and steps that count in bytes.
    CollectorParameters,
    TableCreate,
    /// The string library's sizes are no longer limited to 31 bits.
    WideSizes,
    /// `utf8.offset` also gives where the character ends.
    CharacterEnds,
    /// `write` shows a float as `tostring` does, and on failure says how much it has written.
    CountedWrites,
    /// What Lua 5.4 keeps for older programs is gone: `math.pow` and its kin.
    NoLeftovers,
    /// The C API is no longer that of Lua 5.4.
    OtherCApi,

    /// Some errors and tracebacks are worded differently.
    NewWording,
}

impl Dialect {
    pub(crate) const ALL: [Dialect; 2] = [Dialect::Lua54, Dialect::Lua55];

    /// Its version, such as `5.4`.
    pub fn name(self) -> &'static str {
        ["5.4", "5.5"][self as usize]
    }

    /// The dialect with this version. The error is a message that lists the versions.
    pub fn named(name: &str) -> Result<Dialect, String> {
        let found = Dialect::ALL.into_iter().find(|dialect| dialect.name() == name);
        found.ok_or_else(|| format!("there is no Lua '{}': choose 5.4 or 5.5", name.escape_debug()))
    }

    #[inline]
    pub(crate) fn has(self, change: Change) -> bool {
        self >= change.first_in()
    }

    /// The name of an environment variable's form for this dialect alone, such as `LUA_PATH_5_4`.
    pub(crate) fn variable(self, name: &str) -> String {
        format!("{name}_{}", ["5_4", "5_5"][self as usize])
    }
}

impl Change {
    #[inline]
    pub fn first_in(self) -> Dialect {
        Dialect::Lua55
    }
}

/// As `_VERSION` has it.
impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Lua {}", self.name())
    }
}
