//! `string.gsub`. The subject is copied only as far as something in it is replaced.

use super::search::{Searcher, capture_value, into_error, put_values};
use crate::heap::{Gc, Str, Tag, Value};
use crate::lua::lang::chain::{self, Reach};
use crate::lua::lang::error::Error;
use crate::lua::lang::nodes::intrinsics::{FILLS_SCRATCH, Output, Results};
use crate::lua::lang::state::{Event, TABLE, Type};
use crate::lua::lang::{HelperContext, Lua, NativeResult, Vm, operators, work};
use crate::lua::library::Outcome;
use crate::lua::library::arguments::{Arguments, readable_bytes};
use crate::lua::library::buffer::Buffer;
use crate::lua::library::steps::{call_top, get_then};
use crate::lua::text::pattern::{Outcome as Found, Search};
use crate::vm::Helper;

const SUBJECT: usize = 0;
const PATTERN: usize = 1;
const REPLACEMENT: usize = 2;
const LIMIT: usize = 3;
// The rest hold a `Progress` while the function waits.
const OUT: usize = 4;
const COUNT: usize = 5;
const COPIED: usize = 6;
const START: usize = 7;
const END: usize = 8;
const SLOTS: usize = 9;

#[derive(Clone, Copy)]
struct Task {
    subject: Gc<Str>,
    pattern: Gc<Str>,
    replacement: Value,
    limit: i64,
}

/// Why replacing has stopped.
enum Stop {
    Done,
    Poll,
    /// The replacement is a function, which must be called for the last match.
    Call,
    /// The replacement is a table that needs its `__index` for this key.
    Index(Value),
}

struct Progress {
    out: Buffer,
    count: i64,
    /// How much of the subject `out` accounts for.
    copied: usize,
    /// The last match.
    start: usize,
    end: usize,
}

impl Progress {
    #[inline(always)]
    fn new(cx: &mut HelperContext) -> Progress {
        Progress { out: Buffer::new(cx), count: 0, copied: 0, start: 0, end: 0 }
    }

    #[inline(always)]
    fn park(self, vm: &mut Vm) {
        vm.resize_frame(SLOTS);
        let numbers = [self.count, self.copied as i64, self.start as i64, self.end as i64];
        vm.arguments_mut()[COUNT..SLOTS]
            .iter_mut()
            .zip(numbers)
            .for_each(|(slot, number)| *slot = Value::int(number));
        self.out.park(vm, OUT);
    }

    #[inline(always)]
    fn unpark(vm: &mut Vm) -> Progress {
        let [copied, start, end] = [COPIED, START, END].map(|slot| vm.kept_int(slot) as usize);
        Progress { out: Buffer::unpark(vm, OUT), count: vm.kept_int(COUNT), copied, start, end }
    }

    /// Copies the subject up to the last match, and leaves that out.
    #[inline]
    fn cut_match(&mut self, subject: &[u8]) -> Result<(), Error> {
        self.out.append(&subject[self.copied..self.start])?;
        self.copied = self.end;
        Ok(())
    }

    /// Replaces the last match by what a table or a function gave for it.
    #[inline]
    fn replace(&mut self, subject: &[u8], value: Value) -> Result<(), Error> {
        if !value.is_truthy() {
            return Ok(());
        }
        self.cut_match(subject)?;
        match self.out.append_text(value)? {
            true => Ok(()),
            false => {
                Err(Error::library(format!("invalid replacement value (a {})", Type::of(value.tag()).name())))
            }
        }
    }

    /// Replaces matches for as long as that needs no frame.
    #[inline(always)]
    fn advance(
        &mut self,
        cx: &mut HelperContext,
        searcher: &mut Searcher,
        task: Task,
    ) -> Result<Stop, Error> {
        let subject = task.subject.bytes();
        let anchored = searcher.select(task.pattern);
        let limit = if anchored { task.limit.min(1) } else { task.limit };
        while self.count < limit {
            match searcher
                .search(subject, Search { start: self.end, anchored, after_match: self.count > 0 })?
            {
                Found::Match => {}
                Found::NoMatch => break,
                Found::Paused => return Ok(Stop::Poll),
            }
            let found = searcher.found();
            (self.count, self.start, self.end) = (self.count + 1, found.start, found.end);
            if task.replacement.tag() == Tag::FUNCTION {
                return Ok(Stop::Call);
            }
            if let Some(key) = self.replace_without_call(cx, searcher, subject, task.replacement)? {
                return Ok(Stop::Index(key));
            }
            if searcher.is_spent() {
                return Ok(Stop::Poll);
            }
        }
        Ok(Stop::Done)
    }

    /// Replaces the last match by a string or from a table. Gives the key, if the table must ask a metamethod.
    fn replace_without_call(
        &mut self,
        cx: &mut HelperContext,
        searcher: &mut Searcher,
        subject: &[u8],
        replacement: Value,
    ) -> Result<Option<Value>, Error> {
        let found = searcher.found();
        if let Some(template) = replacement.get::<Str>() {
            self.cut_match(subject)?;
            let max_length = self.out.max_length();
            let before = self.out.0.len();
            found.expand(&mut self.out.0, subject, template.bytes(), max_length).map_err(into_error)?;
            searcher.count_reading(template.bytes());
            searcher.count_reading(&self.out.0[before..]);
            return Ok(None);
        }
        let key = capture_value(cx, subject, found.captures.first().unwrap_or(&found.whole()))?;
        work::proceed_with(cx, key)?;
        let Reach::Table(_, value) = chain::follow(cx, Event::Index, replacement, |table| table.get(key))
        else {
            return Ok(Some(key));
        };
        work::spend_on(cx, value);
        self.replace(subject, value).map(|()| None)
    }

    #[inline(always)]
    fn finish(&mut self, out: &mut impl Output, subject: Gc<Str>) -> Result<(), Error> {
        let result = if self.copied == 0 && self.out.0.is_empty() {
            self.out.release(out.context());
            subject.into()
        } else {
            self.out.append(&subject.bytes()[self.copied..])?;
            self.out.finish(out.context())?
        };
        out.put(result);
        out.put(Value::int(self.count));
        Ok(())
    }
}

pub const GSUB: Helper<Lua, 4> =
    Helper::define("gsub", FILLS_SCRATCH, |cx, [subject, pattern, replacement, wanted]| {
        Results::of(cx, wanted, |out| {
            readable_bytes(out.context(), pattern)?;
            if !matches!(replacement.tag(), Tag::STRING | Tag::LONG_STRING | TABLE) {
                return None;
            }
            let task =
                Task { subject: subject.get()?, pattern: pattern.get()?, replacement, limit: i64::MAX };
            Searcher::lend_briefly(out, |out, searcher| {
                let mut progress = Progress::new(out.context());
                match progress.advance(out.context(), searcher, task) {
                    Ok(Stop::Done) => progress.finish(out, task.subject).ok(),
                    _ => None,
                }
            })
        })
    });

pub fn gsub(vm: &mut Vm) -> NativeResult {
    vm.check_string(SUBJECT)?;
    vm.check_string(PATTERN)?;
    let limit = vm.optional_int(LIMIT, i64::MAX)?;
    if operators::is_text(vm.argument(REPLACEMENT)) {
        vm.check_string(REPLACEMENT)?;
    } else if !matches!(vm.argument(REPLACEMENT).tag(), Tag::FUNCTION | TABLE) {
        return Err(vm.wrong_type(REPLACEMENT, "string/function/table"));
    }
    vm.resize_frame(LIMIT);
    vm.push(Value::int(limit));
    go_on(vm, Value::NIL)
}

/// An argument that is known to be a string, and whose reading the searcher counts.
#[inline]
fn checked_string(vm: &Vm, index: usize) -> Gc<Str> {
    vm.argument(index).get().expect("it was checked")
}

fn after_poll(vm: &mut Vm) -> NativeResult {
    go_on(vm, Value::NIL)
}

fn after_call(vm: &mut Vm) -> NativeResult {
    let answer = vm.pop();
    work::proceed_with(vm, answer)?;
    go_on(vm, answer)
}

/// `answer` is what a call has given for the last match, or nil.
fn go_on(vm: &mut Vm, answer: Value) -> NativeResult {
    let task = Task {
        subject: checked_string(vm, SUBJECT),
        pattern: checked_string(vm, PATTERN),
        replacement: vm.argument(REPLACEMENT),
        limit: vm.kept_int(LIMIT),
    };
    Searcher::lend(vm, |vm, searcher| {
        let mut progress = if vm.count() < SLOTS { Progress::new(vm) } else { Progress::unpark(vm) };
        progress.replace(task.subject.bytes(), answer)?;
        let stop = progress.advance(vm, searcher, task)?;
        if matches!(stop, Stop::Done) {
            return progress.finish(vm, task.subject).map(|()| Outcome::Return(2));
        }
        progress.park(vm);
        match stop {
            Stop::Call => {
                vm.push(task.replacement);
                put_values(vm, task.subject.bytes(), searcher.found())?;
                Ok(call_top(searcher.found().values().len(), 1, after_call))
            }
            Stop::Index(key) => get_then(vm, task.replacement, key, after_call),
            _ => Ok(Outcome::Poll(after_poll)),
        }
    })
}
