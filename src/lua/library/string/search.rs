//! `string.find`, `string.match` and `string.gmatch`, and the search that `gsub` shares with them.
//!
//! A long search pauses for a poll. Finalizers may search meanwhile, so the paused matcher waits on
//! top of the frame, and the function starts over and finds it there. An intrinsic refuses instead.

use std::cell::Cell;

use super::start_offset;
use crate::base::Effects;
use crate::heap::{Gc, Kind, Object, OutOfMemory, Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{FILLS_SCRATCH, Output, Results, load_results};
use crate::lua::lang::nodes::{Step, lua};
use crate::lua::lang::state::Scratch;
use crate::lua::lang::{Function, HelperContext, Lua, NativeResult, Vm, work};
use crate::lua::library::arguments::{Arguments, int_or, readable_bytes};
use crate::lua::library::{Native, Outcome, new_string};
use crate::lua::object::table::layout;
use crate::lua::text::pattern::{self, Capture, Match, Matcher, Outcome as Found, Search};
use crate::vm::{Helper, Machine, Miss, Slot};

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
    #[inline(always)]
    fn take(cx: &mut HelperContext) -> Searcher {
        let (_, lua) = cx.parts_mut();
        let matcher = lua.library.matcher.take().unwrap_or_else(new_matcher);
        Searcher { matcher, is_paused: false, budget: STEPS_PER_POLL }
    }

    #[inline(always)]
    fn spend(&self, cx: &HelperContext) {
        cx.spend(((STEPS_PER_POLL - self.budget) / STEPS_PER_UNIT) as u32);
    }

    #[inline(always)]
    fn put_back(self, cx: &mut HelperContext) {
        let (_, lua) = cx.parts_mut();
        lua.library.matcher = Some(self.matcher);
    }

    /// Lends a searcher to a function's body.
    #[inline(always)]
    pub fn lend(vm: &mut Vm, body: impl FnOnce(&mut Vm, &mut Searcher) -> NativeResult) -> NativeResult {
        let mut searcher = match vm.at(vm.top() - 1).get::<PausedSearch>().and_then(|paused| paused.0.take())
        {
            Some(matcher) => {
                vm.pop();
                Searcher { matcher, is_paused: true, budget: STEPS_PER_POLL }
            }
            None => Searcher::take(vm),
        };
        let result = body(vm, &mut searcher);
        searcher.spend(vm);
        if searcher.is_paused {
            let paused = vm.heap.allocate(PausedSearch(Some(searcher.matcher).into()));
            vm.push(paused);
        } else {
            searcher.put_back(vm);
        }
        result
    }

    /// Lends a searcher to a helper's body, which must refuse if it pauses.
    #[inline(always)]
    pub fn lend_briefly(
        out: &mut Results,
        body: impl FnOnce(&mut Results, &mut Searcher) -> Option<()>,
    ) -> Option<()> {
        if out.context().must_stop() {
            return None;
        }
        let mut searcher = Searcher::take(out.context());
        let result = body(out, &mut searcher);
        searcher.spend(out.context());
        searcher.put_back(out.context());
        result
    }

    /// Names the pattern for the next searches, and says whether it is anchored.
    #[inline(always)]
    pub fn select(&mut self, pattern: Gc<Str>) -> bool {
        let (is_anchored, text) = pattern::split_anchor(pattern.bytes());
        self.matcher.select(text, pattern.hash_code(), &mut self.budget);
        is_anchored
    }

    /// Starts the search, or goes on with it. If it pauses, the body must poll and come back.
    #[inline(always)]
    pub fn search(&mut self, subject: &[u8], search: Search) -> Result<Found, Error> {
        let found = match self.is_paused {
            true => self.matcher.resume(subject, &mut self.budget),
            false => self.matcher.search(subject, search, &mut self.budget),
        };
        self.is_paused = matches!(found, Ok(Found::Paused));
        found.map_err(into_error)
    }

    #[inline(always)]
    pub fn found(&self) -> Match<'_> {
        self.matcher.found()
    }

    /// Counts a pass over a replacement.
    #[inline]
    pub fn count_reading(&mut self, text: &[u8]) {
        self.budget = self.budget.saturating_sub(text.len() / pattern::BYTES_PER_STEP);
    }

    /// Whether it is time for a poll between two searches.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.budget == 0
    }
}

#[cold]
fn new_matcher() -> Box<Matcher> {
    Box::default()
}

#[cold]
pub fn into_error(error: pattern::Error) -> Error {
    if error == pattern::Error::OutOfMemory { OutOfMemory.into() } else { Error::library(error.message()) }
}

#[inline(always)]
pub fn capture_value(cx: &mut HelperContext, subject: &[u8], capture: &Capture) -> Result<Value, Error> {
    match *capture {
        Capture::Text { start, end } => Ok(new_string(cx, &subject[start..end])?),
        Capture::Position(offset) => Ok(Value::int(offset as i64 + 1)),
        Capture::Unfinished => Err(into_error(pattern::Error::UnfinishedCapture)),
    }
}

#[inline(always)]
fn put_captures(out: &mut impl Output, subject: &[u8], captures: &[Capture]) -> Result<(), Error> {
    for capture in captures {
        let value = match capture {
            Capture::Text { .. } if !out.wants_more() => Value::NIL,
            _ => capture_value(out.context(), subject, capture)?,
        };
        out.put(value);
    }
    Ok(())
}

/// Puts the captures, or the whole match if there are none.
#[inline(always)]
pub fn put_values(out: &mut impl Output, subject: &[u8], found: Match) -> Result<(), Error> {
    let whole = [found.whole()];
    put_captures(out, subject, if found.captures.is_empty() { &whole } else { found.captures })
}

#[inline(always)]
fn put_bounds(out: &mut impl Output, start: usize, end: usize) {
    out.put(Value::int(start as i64 + 1));
    out.put(Value::int(end as i64));
}

/// The arguments that these functions share.
#[derive(Clone, Copy)]
struct Query<'a> {
    subject: &'a [u8],
    pattern: Gc<Str>,
    start: usize,
}

impl Query<'_> {
    #[inline(always)]
    fn check(vm: &mut Vm) -> Result<Self, Error> {
        let (subject, pattern) = (vm.check_bytes(0)?, vm.check_string(1)?);
        Ok(Query { subject, pattern, start: start_offset(vm.optional_int(2, 1)?, subject.len()) })
    }

    /// For a helper.
    #[inline(always)]
    fn of(subject: Value, pattern: Value, start: Value) -> Option<Self> {
        let subject = subject.get::<Str>()?.bytes();
        Some(Query {
            subject,
            pattern: pattern.get()?,
            start: start_offset(int_or(start, 1)?, subject.len()),
        })
    }

    /// Puts the results of `find`, for a pattern that is plain text.
    #[inline(always)]
    fn find_plain(self, out: &mut impl Output) {
        let needle = self.pattern.bytes();
        let found = pattern::find_plain(self.subject, needle, self.start);
        let passed = found.unwrap_or(self.subject.len()).saturating_sub(self.start);
        out.context().spend(work::for_bytes(passed));
        match found {
            Some(at) => put_bounds(out, at, at + needle.len()),
            None => out.put(Value::NIL),
        }
    }

    /// Puts the results of `find` or else of `match`, unless the search pauses.
    #[inline(always)]
    fn search(self, out: &mut impl Output, searcher: &mut Searcher, is_find: bool) -> Result<(), Error> {
        let anchored = searcher.select(self.pattern);
        match searcher.search(self.subject, Search { start: self.start, anchored, after_match: false })? {
            Found::Match if is_find => {
                let found = searcher.found();
                put_bounds(out, found.start, found.end);
                put_captures(out, self.subject, found.captures)?;
            }
            Found::Match => put_values(out, self.subject, searcher.found())?,
            Found::NoMatch => out.put(Value::NIL),
            Found::Paused => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn find_plain_briefly(self, out: &mut Results) -> Option<()> {
        readable_bytes(out.context(), self.pattern.into())?;
        (!out.context().must_stop()).then(|| self.find_plain(out))
    }

    #[inline(always)]
    fn search_briefly(self, out: &mut Results, is_find: bool) -> Option<()> {
        readable_bytes(out.context(), self.pattern.into())?;
        Searcher::lend_briefly(out, |out, searcher| {
            self.search(out, searcher, is_find).ok().filter(|()| !searcher.is_paused)
        })
    }
}

fn search_once(vm: &mut Vm, is_find: bool, again: Native) -> NativeResult {
    Searcher::lend(vm, |vm, searcher| {
        let first = vm.top();
        Query::check(vm)?.search(vm, searcher, is_find)?;
        Ok(if searcher.is_paused { Outcome::Poll(again) } else { Outcome::Return(vm.top() - first) })
    })
}

pub fn find(vm: &mut Vm) -> NativeResult {
    let query = Query::check(vm)?;
    if !vm.argument(3).is_truthy() && !pattern::is_plain(query.pattern.bytes()) {
        return find_pattern(vm);
    }
    let first = vm.top();
    query.find_plain(vm);
    Ok(Outcome::Return(vm.top() - first))
}

fn find_pattern(vm: &mut Vm) -> NativeResult {
    search_once(vm, true, find_pattern)
}

pub const FIND: Helper<Lua, 4> =
    Helper::define("find", FILLS_SCRATCH, |cx, [subject, pattern, start, wanted]| {
        Results::of(cx, wanted, |out| {
            let query = Query::of(subject, pattern, start)?;
            match pattern::is_plain(query.pattern.bytes()) {
                true => query.find_plain_briefly(out),
                false => query.search_briefly(out, true),
            }
        })
    });

pub const FIND_PLAIN: Helper<Lua, 4> =
    Helper::define("find plain", FILLS_SCRATCH, |cx, [subject, needle, start, wanted]| {
        Results::of(cx, wanted, |out| Query::of(subject, needle, start)?.find_plain_briefly(out))
    });

pub fn first_match(vm: &mut Vm) -> NativeResult {
    search_once(vm, false, first_match)
}

pub const MATCH: Helper<Lua, 4> =
    Helper::define("match", FILLS_SCRATCH, |cx, [subject, pattern, start, wanted]| {
        Results::of(cx, wanted, |out| Query::of(subject, pattern, start)?.search_briefly(out, false))
    });

pub fn gmatch(vm: &mut Vm) -> NativeResult {
    let Query { subject, start, .. } = Query::check(vm)?;
    let start = Value::int(start.min(subject.len() + 1) as i64);
    let captures = [vm.argument(0), vm.argument(1), start, Value::bool(false)];
    let target = vm.language.library.gmatch_step.expect("the library is initialized");
    let iterator = vm.new_function(target, &captures);
    vm.give(iterator)
}

/// Puts the values of an iterator's next match, if there is one and the search does not pause.
#[inline(always)]
fn put_next_match(out: &mut impl Output, searcher: &mut Searcher, iterator: Function) -> Result<(), Error> {
    let [subject, pattern, start, after_match] = iterator.captures() else {
        unreachable!("gmatch captures four values");
    };
    let text_in = |capture: &Cell<Value>| capture.get().get::<Str>().expect("it was checked");
    let (subject, pattern) = (text_in(subject).bytes(), text_in(pattern));
    searcher.matcher.select(pattern.bytes(), pattern.hash_code(), &mut searcher.budget);
    let search = Search {
        start: start.get().bits() as usize,
        anchored: false,
        after_match: after_match.get().is_truthy(),
    };
    if searcher.search(subject, search)? == Found::Match {
        let found = searcher.found();
        put_values(out, subject, found)?;
        start.set(Value::int(found.end as i64));
        after_match.set(Value::bool(true));
    }
    Ok(())
}

pub fn gmatch_step(vm: &mut Vm) -> NativeResult {
    Searcher::lend(vm, |vm, searcher| {
        let (first, iterator) = (vm.top(), vm.running_function());
        put_next_match(vm, searcher, iterator)?;
        Ok(if searcher.is_paused { Outcome::Poll(gmatch_step) } else { Outcome::Return(vm.top() - first) })
    })
}

/// A turn of a `for` loop, with `count` variables from a slot up.
#[inline(always)]
pub fn inline_gmatch_step<M: Machine<Lua>>(
    m: &mut M,
    iterator: M::Value,
    first: Slot,
    count: usize,
) -> Step<M> {
    // It also writes the iterator's captures, which no machine loads.
    const ADVANCES: Effects = Effects::READS.writing(layout::SCRATCH);
    const STEP: Helper<Lua, 2> = Helper::define("gmatch", ADVANCES, |cx, [iterator, wanted]| {
        Results::of(cx, wanted, |out| {
            Searcher::lend_briefly(out, |out, searcher| {
                put_next_match(out, searcher, iterator.cast()).ok().filter(|()| !searcher.is_paused)
            })
        })
    });
    if count > Scratch::LENGTH {
        return Err(Miss);
    }
    let iterator = m.expect(iterator, Tag::FUNCTION)?;
    let function = m.as_pointer(iterator);
    let target = m.load_pointer(function, crate::vm::Function::<Lua>::TARGET);
    m.expect_object(target, lua(m).library.gmatch_step.ok_or(Miss)?)?;
    let wanted = m.value(Value::int(count as i64));
    m.try_helper(&STEP, [iterator, wanted])?;
    load_results(m, first, count);
    m.next()
}
