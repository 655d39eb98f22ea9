//! Compiles a pattern to a straight line of steps.
//!
//! Lua notices a mistake only when matching reaches it, so compiling never fails: the mistake becomes the
//! last step. Patterns have no alternation, so the state of every capture at each step is known here.

use super::set::{Scan, Set};
use super::{Error, MAX_CAPTURES, MAX_DEPTH, is_special};
use crate::base::bytes::same_bytes;

/// Bounds the memory of a program, which the guest's limit does not count. Unlike Lua, a match that gets
/// through this many items fails as too complex; a run of literal text is one item.
const MAX_STEPS: usize = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub enum Op {
    /// One byte of the step's set.
    One,
    /// A range of the source, two bytes or longer.
    Literal {
        start: usize,
        end: usize,
    },
    /// `?`.
    Optional,
    /// `*` and `+`. It `gives_back` bytes only if the next step could use one of them.
    Greedy {
        required: bool,
        gives_back: bool,
        scan: Scan,
    },
    /// `-`. The step's set holds the bytes that it may pass. It scans those that the next step cannot use.
    Lazy(Scan),
    Balanced {
        open: u8,
        close: u8,
    },
    Frontier,
    Open(u8),
    Close(u8),
    Position(u8),
    BackReference(u8),
    /// `$`.
    End,
    Accept,
    Raise(Error),
}

impl Op {
    /// Whether Lua's own matcher may recurse here.
    fn deepens(self) -> bool {
        use Op::*;
        matches!(self, Optional | Greedy { .. } | Lazy(_) | Open(_) | Close(_) | Position(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub op: Op,
    pub set: Set,
    /// Before any byte outside this set, matching from this step on fails without an error.
    pub first: Set,
}

#[derive(Debug, Default)]
pub struct Program {
    pub source: Vec<u8>,
    /// Ends with `Accept` or `Raise`, once compiled.
    pub steps: Vec<Step>,
    pub capture_count: u8,
    /// The bytes at which no match can start, and how to pass them.
    pub skip: Option<(Set, Scan)>,
    /// No match can start at the subject's end.
    pub needs_a_byte: bool,
    /// Without this byte in the subject, every attempt fails, and without an error. `skip` does not look for it.
    pub essential: Option<u8>,
}

impl Program {
    #[inline]
    pub fn is_for(&self, pattern: &[u8]) -> bool {
        !self.steps.is_empty() && same_bytes(&self.source, pattern)
    }

    /// Replaces the program, keeping its buffers.
    #[inline(never)]
    pub fn compile(&mut self, pattern: &[u8]) {
        pattern.clone_into(&mut self.source);
        self.steps.clear();
        let mut parser = Parser { pattern, at: 0, steps: &mut self.steps, captures: 0, open: 0, run: None };
        let last = parser.parse().map_or_else(Op::Raise, |()| Op::Accept);
        parser.push(last, Set::ALL);
        self.capture_count = parser.captures;

        // Skipping hopeless attempts could hide a "too complex" error, so deep patterns skip none.
        self.essential = None;
        if self.steps.iter().filter(|step| step.op.deepens()).count() < MAX_DEPTH {
            self.look_ahead();
            self.essential = self.essential_byte();
        }
        let is_capture = |op: &Op| matches!(op, Op::Open(_) | Op::Position(_));
        let first = self.steps.iter().map(|step| step.op).find(|op| !is_capture(op));
        self.needs_a_byte =
            matches!(first, Some(Op::One | Op::Literal { .. } | Op::Greedy { required: true, .. }));
        let hopeless = self.steps[0].first.complement();
        self.skip = (hopeless != Set::EMPTY).then(|| (hopeless, Scan::over(&hopeless)));
    }

    fn essential_byte(&self) -> Option<u8> {
        let mut required = self.steps.iter().filter(|step| matches!(step.op, Op::One | Op::Literal { .. }));
        let byte = required.find_map(|step| step.set.only_member())?;
        (self.steps[0].first != Set::of(byte)).then_some(byte)
    }

    fn look_ahead(&mut self) {
        let mut next = Set::ALL;
        for Step { op, set, first } in self.steps.iter_mut().rev() {
            *first = match op {
                Op::Greedy { required, gives_back, .. } => {
                    *gives_back = !set.is_disjoint(&next);
                    if *required { *set } else { set.union(next) }
                }
                Op::Lazy(scan) => {
                    *scan = Scan::over(&set.without(next));
                    set.union(next)
                }
                Op::Optional => set.union(next),
                Op::Open(_) | Op::Close(_) | Op::Position(_) => next,
                _ => *set,
            };
            next = *first;
        }
    }
}

struct Parser<'a> {
    pattern: &'a [u8],
    at: usize,
    steps: &'a mut Vec<Step>,
    captures: u8,
    /// One bit for each capture not yet closed.
    open: u32,
    /// Where the last step starts and ends in the pattern, if it is literal text.
    run: Option<(usize, usize)>,
}

impl Parser<'_> {
    fn parse(&mut self) -> Result<(), Error> {
        while self.at < self.pattern.len() {
            if self.steps.len() >= MAX_STEPS {
                return Err(Error::TooComplex);
            }
            let (length, op, set) = match self.pattern[self.at..] {
                [b'(', b')', ..] => (2, Op::Position(self.new_capture()?), Set::ALL),
                [b'(', ..] => {
                    let index = self.new_capture()?;
                    self.open |= 1 << index;
                    (1, Op::Open(index), Set::ALL)
                }
                [b')', ..] => {
                    let index = self.open.checked_ilog2().ok_or(Error::UnopenedCapture)?;
                    self.open ^= 1 << index;
                    (1, Op::Close(index as u8), Set::ALL)
                }
                [b'$'] => (1, Op::End, Set::EMPTY),
                [b'%', b'b', open, close, ..] => (4, Op::Balanced { open, close }, Set::of(open)),
                [b'%', b'b', ..] => return Err(Error::MissingBalanceArguments),
                [b'%', b'f', b'[', ref rest @ ..] => {
                    let (length, set) = bracket(rest)?;
                    (3 + length, Op::Frontier, set)
                }
                [b'%', b'f', ..] => return Err(Error::MissingFrontierSet),
                [b'%', digit @ b'0'..=b'9', ..] => {
                    let index = digit.wrapping_sub(b'1');
                    if index >= self.captures || self.open >> index & 1 != 0 {
                        return Err(Error::CaptureIndex(digit - b'0'));
                    }
                    (2, Op::BackReference(index), Set::ALL)
                }
                _ => {
                    self.single()?;
                    continue;
                }
            };
            self.at += length;
            self.push(op, set);
        }
        Ok(())
    }

    /// Reads a single-character item and its suffix.
    fn single(&mut self) -> Result<(), Error> {
        let (length, class) = match self.pattern[self.at..] {
            [b'.', ..] => (1, Some(Set::ALL)),
            [b'%'] => return Err(Error::EndsWithEscape),
            [b'%', letter, ..] => (2, Set::class(letter)),
            [b'[', ref rest @ ..] => bracket(rest).map(|(length, set)| (1 + length, Some(set)))?,
            _ => (1, None),
        };
        self.at += length;
        let last = self.at - 1;
        let set = class.unwrap_or_else(|| Set::of(self.pattern[last]));
        let op = match self.pattern.get(self.at) {
            Some(b'?') => Op::Optional,
            Some(b'-') => Op::Lazy(Scan::WhileInSet),
            Some(&suffix @ (b'*' | b'+')) => {
                Op::Greedy { required: suffix == b'+', gives_back: true, scan: Scan::over(&set) }
            }
            _ => {
                if class.is_some() {
                    self.push(Op::One, set)
                } else {
                    self.push_literal(last, set)
                }
                return Ok(());
            }
        };
        self.at += 1;
        self.push(op, set);
        Ok(())
    }

    /// Adds the byte at `pattern[at]`, to the step before it if they are adjacent.
    fn push_literal(&mut self, at: usize, set: Set) {
        if let (Some((start, end)), Some(step)) = (&mut self.run, self.steps.last_mut())
            && *end == at
        {
            // The last plain byte may have a suffix, so it is left for the next item.
            let plain = self.pattern[self.at..].iter().take_while(|&&byte| !is_special(byte) && byte != b')');
            self.at += plain.count().saturating_sub(1);
            *end = self.at;
            step.op = Op::Literal { start: *start, end: *end };
        } else {
            self.push(Op::One, set);
            self.run = Some((at, at + 1));
        }
    }

    fn push(&mut self, op: Op, set: Set) {
        self.steps.push(Step { op, set, first: Set::ALL });
        self.run = None;
    }

    fn new_capture(&mut self) -> Result<u8, Error> {
        if usize::from(self.captures) == MAX_CAPTURES {
            return Err(Error::TooManyCaptures);
        }
        self.captures += 1;
        Ok(self.captures - 1)
    }
}

/// Reads what follows a `[`, giving its length with the `]`.
fn bracket(text: &[u8]) -> Result<(usize, Set), Error> {
    let start = usize::from(text.first() == Some(&b'^'));
    let mut close = start;
    loop {
        match text.get(close).ok_or(Error::MissingBracket)? {
            b']' if close > start => break,
            b'%' => close += 2,
            _ => close += 1,
        }
    }
    // The `]` stays in view: after a range that ends in `%`, as in `[!-%%]`, Lua takes it as escaped.
    let (mut rest, mut set) = (&text[start..=close], Set::EMPTY);
    loop {
        let (length, members) = match *rest {
            [b'%', letter, ..] => (2, Set::class(letter).unwrap_or_else(|| Set::of(letter))),
            [first, b'-', last, _, ..] => (3, Set::range(first, last)),
            [byte, _, ..] => (1, Set::of(byte)),
            _ => return Ok((close + 1, if start == 1 { set.complement() } else { set })),
        };
        set = set.union(members);
        rest = &rest[length..];
    }
}
