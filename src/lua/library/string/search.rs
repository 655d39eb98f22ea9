//! `string.find`, `string.match` and `string.gmatch`, and the search that `gsub` shares with them.
//!
//! A long search pauses for a poll. Finalizers may search meanwhile, so the paused matcher waits on
//! top of the frame, and the function starts over and finds it there.

use std::cell::Cell;

use super::start_offset;
use crate::heap::{Kind, Object, OutOfMemory, Str, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::{Native, Outcome, new_string};
use crate::lua::text::pattern::{self, Capture, Match, Matcher, Outcome as Found, Search};

/// The matcher's steps between polls: about a millisecond's worth.
const STEPS_PER_POLL: usize = 100_000;
/// A step costs less than the loop iteration that the engine's budget counts in.
const STEPS_PER_UNIT: usize = 4;

pub struct PausedSearch(Cell<Option<Box<Matcher>>>);

impl Object for PausedSearch {
    const KIND: Kind = Kind::of_language(15);
}

pub struct Searcher {
    matcher: Box<Matcher>,
    is_paused: bool,
    budget: usize,
}

impl Searcher {
    /// Lends a searcher to a function's body.
    #[inline]
    pub fn lend(vm: &mut Vm, body: impl FnOnce(&mut Vm, &mut Searcher) -> NativeResult) -> NativeResult {
        let paused = vm.at(vm.top() - 1).get::<PausedSearch>().and_then(|paused| paused.0.take());
        let is_paused = paused.is_some();
        if is_paused {
            vm.pop();
        }
        let matcher = paused.or_else(|| vm.language.library.matcher.take()).unwrap_or_default();
        let mut searcher = Searcher { matcher, is_paused, budget: STEPS_PER_POLL };
        let result = body(vm, &mut searcher);
        vm.spend(((STEPS_PER_POLL - searcher.budget) / STEPS_PER_UNIT) as u32);
        if searcher.is_paused {
            let paused = vm.heap.allocate(PausedSearch(Some(searcher.matcher).into()));
            vm.push(paused);
        } else {
            vm.language.library.matcher = Some(searcher.matcher);
        }
        result
    }

    /// Starts the search, or goes on with it. If it pauses, the body must poll and come back.
    #[inline]
    pub fn search(&mut self, subject: &[u8], pattern: &[u8], search: Search) -> Result<Found<'_>, Error> {
        if !self.is_paused {
            self.count_reading(pattern);
        }
        let found = match self.is_paused {
            true => self.matcher.resume(subject, &mut self.budget),
            false => self.matcher.search(subject, pattern, search, &mut self.budget),
        };
        self.is_paused = matches!(found, Ok(Found::Paused));
        found.map_err(into_error)
    }

    /// Counts a pass over a pattern or a replacement.
    #[inline]
    pub fn count_reading(&mut self, text: &[u8]) {
        self.budget = self.budget.saturating_sub(text.len() / pattern::BYTES_PER_STEP);
    }

    /// Whether it is time for a poll between two searches.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.budget == 0 && !self.is_paused
    }
}

#[cold]
pub fn into_error(error: pattern::Error) -> Error {
    if error == pattern::Error::OutOfMemory { OutOfMemory.into() } else { Error::library(error.message()) }
}

#[inline]
pub fn capture_value(vm: &mut Vm, subject: &[u8], capture: Capture) -> Result<Value, Error> {
    match capture {
        Capture::Text { start, end } => Ok(new_string(vm, &subject[start..end])?),
        Capture::Position(offset) => Ok(Value::int(offset as i64 + 1)),
        Capture::Unfinished => Err(into_error(pattern::Error::UnfinishedCapture)),
    }
}

/// Gives how many it pushed.
#[inline]
pub fn push_captures(
    vm: &mut Vm,
    subject: &[u8],
    captures: impl ExactSizeIterator<Item = Capture>,
) -> Result<usize, Error> {
    let count = captures.len();
    for capture in captures {
        let value = capture_value(vm, subject, capture)?;
        vm.push(value);
    }
    Ok(count)
}

/// The subject, the pattern and the offset to start at.
#[inline(always)]
fn check_arguments<'a>(vm: &mut Vm) -> Result<(&'a [u8], &'a [u8], usize), Error> {
    let (subject, pattern) = (vm.check_bytes(0)?, vm.check_bytes(1)?);
    Ok((subject, pattern, start_offset(vm.optional_int(2, 1)?, subject.len())))
}

#[inline(always)]
fn search_once(
    vm: &mut Vm,
    again: Native,
    give: impl FnOnce(&mut Vm, &[u8], Match) -> NativeResult,
) -> NativeResult {
    Searcher::lend(vm, |vm, searcher| {
        let (subject, pattern, start) = check_arguments(vm)?;
        let (anchored, pattern) = pattern::split_anchor(pattern);
        match searcher.search(subject, pattern, Search { start, anchored, after_match: false })? {
            Found::Match(found) => give(vm, subject, found),
            Found::NoMatch => vm.give(Value::NIL),
            Found::Paused => Ok(Outcome::Poll(again)),
        }
    })
}

pub fn find(vm: &mut Vm) -> NativeResult {
    vm.check_string(0)?;
    if !pattern::is_plain(vm.check_bytes(1)?) && !vm.argument(3).is_truthy() {
        return find_pattern(vm);
    }
    let (subject, needle, start) = check_arguments(vm)?;
    match pattern::find_plain(subject, needle, start) {
        Some(at) => vm.give_all([Value::int(at as i64 + 1), Value::int((at + needle.len()) as i64)]),
        None => vm.give(Value::NIL),
    }
}

fn find_pattern(vm: &mut Vm) -> NativeResult {
    search_once(vm, find_pattern, |vm, subject, found| {
        vm.push(Value::int(found.start as i64 + 1));
        vm.push(Value::int(found.end as i64));
        Ok(Outcome::Return(2 + push_captures(vm, subject, found.captures.iter().copied())?))
    })
}

pub fn first_match(vm: &mut Vm) -> NativeResult {
    search_once(vm, first_match, |vm, subject, found| {
        Ok(Outcome::Return(push_captures(vm, subject, found.values())?))
    })
}

pub fn gmatch(vm: &mut Vm) -> NativeResult {
    let (subject, _, start) = check_arguments(vm)?;
    let start = Value::int(start.min(subject.len() + 1) as i64);
    let captures = [vm.argument(0), vm.argument(1), start, Value::bool(false)];
    let iterator = vm.new_native("string.gmatch.step", gmatch_step, &captures);
    vm.give(iterator)
}

fn gmatch_step(vm: &mut Vm) -> NativeResult {
    Searcher::lend(vm, |vm, searcher| {
        let [subject, pattern, start, after_match] = vm.running_function().captures() else {
            unreachable!("gmatch captures four values");
        };
        let [subject, pattern] =
            [subject, pattern].map(|text| text.get().get::<Str>().expect("it was checked").bytes());
        let search = Search {
            start: start.get().bits() as usize,
            anchored: false,
            after_match: after_match.get().is_truthy(),
        };
        match searcher.search(subject, pattern, search)? {
            Found::Match(found) => {
                start.set(Value::int(found.end as i64));
                after_match.set(Value::bool(true));
                Ok(Outcome::Return(push_captures(vm, subject, found.values())?))
            }
            Found::NoMatch => Ok(Outcome::Return(0)),
            Found::Paused => Ok(Outcome::Poll(gmatch_step)),
        }
    })
}
