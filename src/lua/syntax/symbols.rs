//! Names and string literals, each stored once and compared by number.

use std::num::NonZeroU32;
use std::ops::Index;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::prototype::Local;

/// One more than its index, so that an optional one is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(NonZeroU32);

impl Symbol {
    pub const ENV: Symbol = Symbol::at(0);
    pub const SELF: Symbol = Symbol::at(1);
    pub const FOR_STATE: Symbol = Symbol::at(2);
    pub const INTEGER_INDEX: Symbol = Symbol::at(3);
    pub const UNKNOWN: Symbol = Symbol::at(4);
    pub const GLOBAL: Symbol = Symbol::at(5);
    pub const ALL_GLOBALS: Symbol = Symbol::at(6);
    pub const VARARG_TABLE: Symbol = Symbol::at(7);
    pub const COUNT: Symbol = Symbol::at(8);
    pub const UNLISTED: Symbol = Symbol::at(9);

    const fn at(index: usize) -> Symbol {
        Symbol(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// Beside its text: its places here, and in the later tables by symbol.
const BYTES_PER_SYMBOL: usize = 96;

/// In the order of the constants of `Symbol`.
const PREDEFINED: [&str; 10] = [
    "_ENV",
    "self",
    "(for state)",
    "integer index",
    "?",
    "global",
    "*",
    "(vararg table)",
    "n",
    Local::UNLISTED,
];

pub struct Symbols {
    texts: Vec<Rc<[u8]>>,
    by_text: FxHashMap<Rc<[u8]>, Symbol>,
    /// The memory of the symbols that are new since this was last taken.
    pub new_bytes: usize,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Symbols { texts: Vec::new(), by_text: FxHashMap::default(), new_bytes: 0 };
        for text in PREDEFINED {
            symbols.intern(text.as_bytes());
        }
        symbols
    }
}

impl Symbols {
    /// Keeps only the predefined symbols.
    pub fn clear(&mut self) {
        for text in self.texts.drain(PREDEFINED.len()..) {
            self.by_text.remove(&text);
        }
        self.new_bytes = 0;
    }

    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        self.by_text.get(text).copied().unwrap_or_else(|| self.add(text))
    }

    #[inline(never)]
    fn add(&mut self, text: &[u8]) -> Symbol {
        let symbol = Symbol::at(self.texts.len());
        self.new_bytes += BYTES_PER_SYMBOL + text.len();
        let text: Rc<[u8]> = text.into();
        self.texts.push(text.clone());
        self.by_text.insert(text, symbol);
        symbol
    }

    pub fn count(&self) -> usize {
        self.texts.len()
    }

    /// The text for display. Identifiers are ASCII, so they come through unchanged.
    pub fn name(&self, symbol: Symbol) -> String {
        let text = &self[symbol];
        str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text).into_owned(), str::to_owned)
    }
}

impl Index<Symbol> for Symbols {
    type Output = Rc<[u8]>;

    fn index(&self, symbol: Symbol) -> &Rc<[u8]> {
        &self.texts[symbol.index()]
    }
}
