//! `string.gsub`. The subject is copied only as far as something in it is replaced.

use super::search::{Searcher, capture_value, into_error, push_captures};
use crate::heap::{Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::state::{TABLE, Type};
use crate::lua::lang::{NativeResult, Vm, operators, work};
use crate::lua::library::Outcome;
use crate::lua::library::arguments::Arguments;
use crate::lua::library::buffer::Buffer;
use crate::lua::library::steps::{call_top, get};
use crate::lua::text::pattern::{Outcome as Found, Search, split_anchor};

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
    #[inline]
    fn park(self, vm: &mut Vm) {
        vm.arguments_mut()[COUNT..SLOTS].copy_from_slice(
            &[self.count, self.copied as i64, self.start as i64, self.end as i64].map(Value::int),
        );
        self.out.park(vm, OUT);
    }

    #[inline]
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

    fn give(mut self, vm: &mut Vm, subject: &[u8]) -> NativeResult {
        let result = if self.copied == 0 && self.out.0.is_empty() {
            self.out.release(vm);
            vm.argument(SUBJECT)
        } else {
            self.out.append(&subject[self.copied..])?;
            self.out.finish(vm)?
        };
        vm.give_all([result, Value::int(self.count)])
    }
}

pub fn gsub(vm: &mut Vm) -> NativeResult {
    vm.check_string(SUBJECT)?;
    let (is_anchored, _) = split_anchor(vm.check_bytes(PATTERN)?);
    let limit = vm.optional_int(LIMIT, i64::MAX)?;
    if operators::is_text(vm.argument(REPLACEMENT)) {
        vm.check_string(REPLACEMENT)?;
    } else if !matches!(vm.argument(REPLACEMENT).tag(), Tag::FUNCTION | TABLE) {
        return Err(vm.wrong_type(REPLACEMENT, "string/function/table"));
    }
    vm.resize_frame(LIMIT);
    vm.push(Value::int(if is_anchored { limit.min(1) } else { limit }));
    vm.resize_frame(SLOTS);
    let out = Buffer::new(vm);
    go_on(vm, Progress { out, count: 0, copied: 0, start: 0, end: 0 })
}

fn after_poll(vm: &mut Vm) -> NativeResult {
    let progress = Progress::unpark(vm);
    go_on(vm, progress)
}

fn after_call(vm: &mut Vm) -> NativeResult {
    let value = vm.pop();
    let mut progress = Progress::unpark(vm);
    progress.replace(vm.check_bytes(SUBJECT)?, value)?;
    go_on(vm, progress)
}

fn go_on(vm: &mut Vm, mut progress: Progress) -> NativeResult {
    Searcher::lend(vm, |vm, searcher| {
        let subject = vm.check_bytes(SUBJECT)?;
        let (anchored, pattern) = split_anchor(vm.check_bytes(PATTERN)?);
        let replacement = vm.argument(REPLACEMENT);
        let limit = vm.kept_int(LIMIT);
        let outcome = loop {
            if progress.count >= limit {
                return progress.give(vm, subject);
            }
            if searcher.is_spent() {
                break Outcome::Poll(after_poll);
            }
            let search = Search { start: progress.end, anchored, after_match: progress.count > 0 };
            let found = match searcher.search(subject, pattern, search)? {
                Found::Match(found) => found,
                Found::NoMatch => return progress.give(vm, subject),
                Found::Paused => break Outcome::Poll(after_poll),
            };
            (progress.count, progress.start, progress.end) = (progress.count + 1, found.start, found.end);
            if let Some(template) = replacement.get::<Str>() {
                progress.cut_match(subject)?;
                let max_length = progress.out.max_length();
                let before = progress.out.0.len();
                found
                    .expand(&mut progress.out.0, subject, template.bytes(), max_length)
                    .map_err(into_error)?;
                searcher.count_reading(template.bytes());
                searcher.count_reading(&progress.out.0[before..]);
            } else if replacement.tag() == Tag::FUNCTION {
                vm.push(replacement);
                break call_top(push_captures(vm, subject, found.values())?, 1, after_call);
            } else {
                let key = capture_value(vm, subject, found.values().next().expect("a match has a value"))?;
                match get(vm, replacement, key, after_call)? {
                    Some(call) => break call,
                    None => {
                        let value = vm.pop();
                        work::spend_on(vm, value);
                        progress.replace(subject, value)?;
                    }
                }
            }
        };
        progress.park(vm);
        Ok(outcome)
    })
}
