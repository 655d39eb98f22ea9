//! Names and string literals, each stored once and compared by number.

use std::ops::Index;
use std::rc::Rc;

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub const ENV: Symbol = Symbol(0);
    pub const SELF: Symbol = Symbol(1);
    pub const FOR_STATE: Symbol = Symbol(2);
    pub const INTEGER_INDEX: Symbol = Symbol(3);
    pub const UNKNOWN: Symbol = Symbol(4);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Beside its text: its places here, and in the later tables by symbol.
const BYTES_PER_SYMBOL: usize = 96;

/// A one-line text needs no more, and so its tables never grow.
const INITIAL_ROOM: usize = 14;

thread_local! {
    /// Shared, since making them would be much of the work for a short text.
    static PREDEFINED: [Rc<[u8]>; 5] = predefined();
}

/// In the order of the constants of `Symbol`.
fn predefined() -> [Rc<[u8]>; 5] {
    ["_ENV", "self", "(for state)", "integer index", "?"].map(|text| text.as_bytes().into())
}

pub struct Symbols {
    texts: Vec<Rc<[u8]>>,
    by_text: FxHashMap<Rc<[u8]>, Symbol>,
    /// The memory of the symbols that are new since this was last taken.
    pub new_bytes: usize,
}

impl Symbols {
    pub fn new() -> Self {
        let mut texts = Vec::with_capacity(INITIAL_ROOM);
        // A finalizer may load text while the thread's own variables are being dropped.
        texts.extend(PREDEFINED.try_with(Clone::clone).unwrap_or_else(|_| predefined()));
        let mut by_text = FxHashMap::with_capacity_and_hasher(INITIAL_ROOM, Default::default());
        by_text.extend(texts.iter().cloned().zip((0..).map(Symbol)));
        Symbols { texts, by_text, new_bytes: 0 }
    }

    pub fn intern(&mut self, text: &[u8]) -> Symbol {
        if let Some(&symbol) = self.by_text.get(text) {
            return symbol;
        }
        let symbol = Symbol(self.texts.len() as u32);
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
        String::from_utf8_lossy(&self[symbol]).into_owned()
    }
}

impl Index<Symbol> for Symbols {
    type Output = Rc<[u8]>;

    fn index(&self, symbol: Symbol) -> &Rc<[u8]> {
        &self.texts[symbol.index()]
    }
}
