//! Runs compiled patterns, backtracking through an explicit stack.
//!
//! As in Lua, a search can take exponential time. It pauses only where an attempt fails: between two
//! failures it moves forward through both pattern and subject, so that stretch is linear.

use super::cache::Cache;
use super::program::{Op, Program, Step};
use super::{BYTES_PER_STEP, Capture, Error, MAX_CAPTURES, MAX_DEPTH, Match};

/// Where a search may match.
#[derive(Clone, Copy, Debug, Default)]
pub struct Search {
    /// The first offset to try. Beyond the subject's end nothing matches.
    pub start: usize,
    /// Try no other offset.
    pub anchored: bool,
    /// The previous match ended at `start`, so `gsub` and `gmatch` pass over an empty one there.
    pub after_match: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// [`Matcher::found`] has it.
    Match,
    NoMatch,
    /// The budget ran out; go on with [`Matcher::resume`].
    Paused,
}

/// Searches for patterns, one search at a time. It caches what it compiles, so keep one and reuse it.
#[derive(Debug, Default)]
pub struct Matcher {
    cache: Cache,
    /// The slot of the pattern to search for.
    current: usize,
    state: State,
}

impl Matcher {
    /// Names the pattern for the next searches, and takes the steps spent out of `budget`. `hash` only
    /// speeds up finding it again.
    ///
    /// A leading `^` is literal here, as `gmatch` wants; see [`split_anchor`](super::split_anchor).
    #[inline(always)]
    pub fn select(&mut self, pattern: &[u8], hash: u32, budget: &mut usize) {
        *budget = budget.saturating_sub(pattern.len() / BYTES_PER_STEP);
        self.current = self.cache.slot_for(pattern, hash, budget);
    }

    /// Starts a search, dropping any paused one, and takes the steps spent out of `budget`.
    #[inline(always)]
    pub fn search(&mut self, subject: &[u8], search: Search, budget: &mut usize) -> Result<Outcome, Error> {
        let program = self.cache.program(self.current);
        // A lexer tries many patterns at each place, and most fail at once.
        if search.anchored
            && let Some(((hopeless, _), &byte)) = program.skip.as_ref().zip(subject.get(search.start))
            && hopeless.contains(byte)
        {
            return Ok(Outcome::NoMatch);
        }
        if !search.anchored
            && program.essential.is_some_and(|byte| lacks(subject, search.start, byte, budget))
        {
            return Ok(Outcome::NoMatch);
        }
        self.state.untried = Some(search.start);
        self.state.anchored = search.anchored;
        self.state.previous_end = search.after_match.then_some(search.start);
        self.state.choices.clear();
        self.state.run(program, subject, budget)
    }

    /// Goes on with a paused search of the same subject. It makes progress even with no budget.
    #[inline]
    pub fn resume(&mut self, subject: &[u8], budget: &mut usize) -> Result<Outcome, Error> {
        self.state.run(self.cache.program(self.current), subject, budget)
    }

    /// What the last search has matched.
    #[inline(always)]
    pub fn found(&self) -> Match<'_> {
        let count = self.cache.program(self.current).capture_count;
        Match { start: self.state.start, end: self.state.end, captures: &self.state.captures[..count.into()] }
    }
}

/// A point from which to run the program.
#[derive(Clone, Copy, Debug)]
struct Thread {
    step: usize,
    at: usize,
    /// How deep Lua's recursive matcher would be.
    depth: usize,
}

/// A repetition that has other lengths to try.
#[derive(Clone, Copy, Debug)]
struct Choice {
    /// The repetition's step, and where the length last tried ends.
    thread: Thread,
    /// Where the shortest length ends.
    floor: usize,
}

#[derive(Debug, Default)]
struct State {
    /// Where the current attempt began.
    start: usize,
    /// Where the match ends.
    end: usize,
    /// Where the next attempt may begin.
    untried: Option<usize>,
    anchored: bool,
    previous_end: Option<usize>,
    /// Each adds a level of depth, so there are at most `MAX_DEPTH`.
    choices: Vec<Choice>,
    /// Never undone: any path to `Accept` sets them all again.
    captures: [Capture; MAX_CAPTURES],
    /// Where each capture began, kept apart because backtracking may close it again.
    opened: [usize; MAX_CAPTURES],
}

impl State {
    #[inline(never)]
    fn run(&mut self, program: &Program, subject: &[u8], budget: &mut usize) -> Result<Outcome, Error> {
        let mut spent = 0;
        let outcome = loop {
            let retry = self.backtrack(&program.steps, subject, &mut spent);
            let Some(thread) = retry.or_else(|| self.next_start(program, subject, &mut spent)) else {
                break Outcome::NoMatch;
            };
            match self.attempt(program, subject, thread, &mut spent)? {
                Some(end) if Some(end) == self.previous_end => self.choices.clear(),
                Some(end) => {
                    self.end = end;
                    break Outcome::Match;
                }
                None => {}
            }
            if spent >= *budget {
                break Outcome::Paused;
            }
        };
        *budget = budget.saturating_sub(spent);
        Ok(outcome)
    }

    #[inline]
    fn next_start(&mut self, program: &Program, subject: &[u8], spent: &mut usize) -> Option<Thread> {
        self.start = self.untried?;
        let rest = subject.get(self.start..)?;
        if !self.anchored
            && let Some((hopeless, scan)) = &program.skip
        {
            let skipped = scan.run(hopeless, rest);
            *spent += skipped / BYTES_PER_STEP;
            self.start += skipped;
            if skipped == rest.len() && program.needs_a_byte {
                return None;
            }
        }
        self.untried = (!self.anchored).then_some(self.start + 1);
        Some(Thread { step: 0, at: self.start, depth: 0 })
    }

    /// Runs forward until a step fails or the pattern ends, giving the end of the match.
    #[inline(always)]
    fn attempt(
        &mut self,
        program: &Program,
        subject: &[u8],
        mut thread: Thread,
        spent: &mut usize,
    ) -> Result<Option<usize>, Error> {
        loop {
            if thread.depth >= MAX_DEPTH {
                return Err(Error::TooComplex);
            }
            *spent += 1;
            let Step { op, set, .. } = &program.steps[thread.step];
            let at = thread.at;
            let Some(rest) = subject.get(at..) else { return Ok(None) };
            let in_set = || rest.first().is_some_and(|&byte| set.contains(byte));
            let length = match *op {
                Op::One => in_set().then_some(1),
                Op::Literal { start, end } => match_text(rest, &program.source[start..end], spent),
                Op::Greedy { required: true, .. } if !in_set() => None,
                Op::Greedy { .. } | Op::Optional | Op::Lazy(_) if !in_set() => Some(0),
                Op::Greedy { required, gives_back, scan } => {
                    let length = 1 + scan.run(set, &rest[1..]);
                    *spent += length / BYTES_PER_STEP;
                    if gives_back {
                        let floor = at + usize::from(required);
                        self.choices.push(Choice { thread: Thread { at: at + length, ..thread }, floor });
                    }
                    thread.depth += 1;
                    Some(length)
                }
                Op::Optional | Op::Lazy(_) => {
                    self.choices.push(Choice { thread, floor: at });
                    thread.depth += 1;
                    Some(usize::from(matches!(op, Op::Optional)))
                }
                Op::Balanced { open, close } => match_balanced(rest, open, close, spent),
                Op::Frontier => {
                    // Both ends of the subject count as a zero byte.
                    let byte = |at: usize| subject.get(at).copied().unwrap_or(0);
                    (set.contains(byte(at)) && !set.contains(byte(at.wrapping_sub(1)))).then_some(0)
                }
                Op::Open(index) => {
                    self.opened[usize::from(index)] = at;
                    self.capture(&mut thread, index, Capture::Unfinished)
                }
                Op::Close(index) => {
                    let start = self.opened[usize::from(index)];
                    self.capture(&mut thread, index, Capture::Text { start, end: at })
                }
                Op::Position(index) => self.capture(&mut thread, index, Capture::Position(at)),
                Op::BackReference(index) => match self.captures[usize::from(index)] {
                    Capture::Text { start, end } => match_text(rest, &subject[start..end], spent),
                    _ => None,
                },
                Op::End => rest.is_empty().then_some(0),
                Op::Accept => return Ok(Some(at)),
                Op::Raise(error) => return Err(error),
            };
            let Some(length) = length else { return Ok(None) };
            thread.at += length;
            thread.step += 1;
        }
    }

    #[inline]
    fn capture(&mut self, thread: &mut Thread, index: u8, capture: Capture) -> Option<usize> {
        self.captures[usize::from(index)] = capture;
        thread.depth += 1;
        Some(0)
    }

    /// Takes the latest choice's next length, passing over those at which the following step must fail.
    #[inline]
    fn backtrack(&mut self, steps: &[Step], subject: &[u8], spent: &mut usize) -> Option<Thread> {
        while let Some(Choice { thread, floor }) = self.choices.last_mut() {
            let (Step { op, set, .. }, next) = (&steps[thread.step], &steps[thread.step + 1].first);
            let found = match op {
                Op::Greedy { .. } => {
                    let given_back = subject.get(*floor..thread.at)?;
                    let offset = given_back.iter().rposition(|&byte| next.contains(byte));
                    *spent += (given_back.len() - offset.unwrap_or(0)) / BYTES_PER_STEP;
                    offset.map(|offset| *floor + offset)
                }
                Op::Lazy(scan) => match subject.get(thread.at..)? {
                    [byte, rest @ ..] if set.contains(*byte) => {
                        let length = 1 + scan.run(&set.without(*next), rest);
                        *spent += length / BYTES_PER_STEP;
                        Some(thread.at + length)
                    }
                    _ => None,
                },
                _ => {
                    let without = Thread { step: thread.step + 1, ..*thread };
                    self.choices.pop();
                    return Some(without);
                }
            };
            if let Some(at) = found {
                thread.at = at;
                return Some(Thread { step: thread.step + 1, at, depth: thread.depth + 1 });
            }
            self.choices.pop();
        }
        None
    }
}

/// Whether the byte is nowhere from `start` on. A search that is not anchored would read as far in any case.
#[inline(never)]
fn lacks(subject: &[u8], start: usize, byte: u8, budget: &mut usize) -> bool {
    let rest = subject.get(start..).unwrap_or_default();
    let found = memchr::memchr(byte, rest);
    *budget = budget.saturating_sub(found.unwrap_or(rest.len()) / BYTES_PER_STEP);
    found.is_none()
}

#[inline]
fn match_text(rest: &[u8], text: &[u8], spent: &mut usize) -> Option<usize> {
    // Most comparisons end within a few bytes, sooner than a call to `memcmp` would.
    let same = rest.get(..text.len())?.iter().zip(text).take_while(|(a, b)| a == b).count();
    *spent += same / BYTES_PER_STEP;
    (same == text.len()).then_some(same)
}

fn match_balanced(rest: &[u8], open: u8, close: u8, spent: &mut usize) -> Option<usize> {
    let inner = rest.strip_prefix(&[open])?;
    let mut depth = 1usize;
    let end = inner.iter().position(|&byte| {
        if byte == close {
            depth -= 1;
        } else if byte == open {
            depth += 1;
        }
        depth == 0
    });
    *spent += end.unwrap_or(inner.len()) / BYTES_PER_STEP;
    end.map(|end| end + 2)
}
