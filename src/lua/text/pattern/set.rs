//! Sets of bytes, to which every single-character pattern reduces.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Set([u64; 4]);

const DIGIT: Set = Set::range(b'0', b'9');
const LOWER: Set = Set::range(b'a', b'z');
const UPPER: Set = Set::range(b'A', b'Z');
const LETTER: Set = LOWER.union(UPPER);
const ALPHANUMERIC: Set = LETTER.union(DIGIT);
const GRAPHIC: Set = Set::range(b'!', b'~');
const PUNCTUATION: Set = GRAPHIC.without(ALPHANUMERIC);
const CONTROL: Set = Set::range(0, 0x1f).union(Set::of(0x7f));
const SPACE: Set = Set::range(b'\t', b'\r').union(Set::of(b' '));
const HEXADECIMAL: Set = DIGIT.union(Set::range(b'a', b'f')).union(Set::range(b'A', b'F'));

impl Set {
    pub const EMPTY: Self = Self([0; 4]);
    pub const ALL: Self = Self::EMPTY.complement();

    pub const fn of(byte: u8) -> Self {
        let mut words = [0; 4];
        words[byte as usize / 64] = 1 << (byte % 64);
        Self(words)
    }

    /// Inclusive, and empty if the ends are reversed.
    pub const fn range(first: u8, last: u8) -> Self {
        Self::below(last as u32 + 1).without(Self::below(first as u32))
    }

    const fn below(end: u32) -> Self {
        const fn word(end: u32, start: u32) -> u64 {
            !u64::MAX.unbounded_shl(end.saturating_sub(start))
        }
        Self([word(end, 0), word(end, 64), word(end, 128), word(end, 192)])
    }

    /// The class that `%letter` names, if any.
    pub fn class(letter: u8) -> Option<Self> {
        let set = match letter.to_ascii_lowercase() {
            b'a' => LETTER,
            b'c' => CONTROL,
            b'd' => DIGIT,
            b'g' => GRAPHIC,
            b'l' => LOWER,
            b'p' => PUNCTUATION,
            b's' => SPACE,
            b'u' => UPPER,
            b'w' => ALPHANUMERIC,
            b'x' => HEXADECIMAL,
            b'z' => Self::of(0),
            _ => return None,
        };
        Some(if letter.is_ascii_uppercase() { set.complement() } else { set })
    }

    pub const fn union(self, other: Self) -> Self {
        let (Self(a), Self(b)) = (self, other);
        Self([a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]])
    }

    pub const fn complement(self) -> Self {
        let Self([a, b, c, d]) = self;
        Self([!a, !b, !c, !d])
    }

    pub const fn without(self, other: Self) -> Self {
        self.complement().union(other).complement()
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).all(|(a, b)| a & b == 0)
    }

    #[inline]
    pub fn contains(&self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 != 0
    }

    /// The member of a set of one.
    pub fn only_member(&self) -> Option<u8> {
        let index = self.0.iter().position(|&word| word != 0)?;
        let byte = index as u8 * 64 + self.0[index].trailing_zeros() as u8;
        (*self == Self::of(byte)).then_some(byte)
    }
}

/// Measures runs of a set's members, with the method chosen once.
#[derive(Clone, Copy, Debug)]
pub enum Scan {
    ToEnd,
    ToByte(u8),
    WhileInSet,
}

impl Scan {
    pub fn over(set: &Set) -> Self {
        match set.complement().only_member() {
            Some(byte) => Self::ToByte(byte),
            None if *set == Set::ALL => Self::ToEnd,
            None => Self::WhileInSet,
        }
    }

    /// How many leading bytes of `text` are in `set`, the one given to [`Scan::over`].
    #[inline]
    pub fn run(self, set: &Set, text: &[u8]) -> usize {
        let stop = match self {
            Self::ToEnd => None,
            Self::ToByte(byte) => memchr::memchr(byte, text),
            Self::WhileInSet => text.iter().position(|&byte| !set.contains(byte)),
        };
        stop.unwrap_or(text.len())
    }
}
