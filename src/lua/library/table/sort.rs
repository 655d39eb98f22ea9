//! `table.sort`: a median-of-three quicksort that can stop at any comparison.
//!
//! Programs show the order of equal items, so it makes the comparisons that Lua 5.4 makes. It
//! departs from that only where no one can tell, and for a list whose metamethods matter, which is
//! copied out, sorted and copied back. Lopsided partitions switch it to random pivots.

use std::cell::Cell;

use super::access::{Needs, check_list, is_raw, pop_length, with_length};
use super::shift;
use super::shift::Run;
use crate::base::flip_float_bits;
use crate::heap::{Gc, Str, Tag, Value};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{self, Answer};
use crate::lua::lang::{NativeResult, Vm, work};
use crate::lua::library::Outcome;
use crate::lua::library::arguments::Arguments;
use crate::lua::library::steps::call;
use crate::lua::object::table::Table;

const LIST: usize = 0;
const ORDER: usize = 1;
/// The list, or its copy.
const ITEMS: usize = 2;
const LENGTH: usize = 3;
const PIVOT: usize = 4;
/// A `Sorter`'s numbers. Above them lie the bounds of the ranges that wait.
const SORTER: usize = shift::OWN_SLOTS;
const SLOTS: usize = SORTER + 6;

/// Shorter ranges always take their middle as the pivot.
const MIN_RANDOM_RANGE: i64 = 100;
/// A partition is lopsided if one side is this many times the other.
const LOPSIDED: i64 = 128;

/// [`sort_uniform`] cannot stop, so it takes only what it sorts in about a tenth of a second.
const MAX_UNIFORM_NUMBERS: usize = 1 << 21;
const MAX_UNIFORM_STRINGS: usize = 1 << 17;
const MAX_UNIFORM_STRING_BYTES: usize = 256;
/// It also takes the parts of a longer list, if they have at least this many items.
const MIN_UNIFORM_PART: i64 = 1 << 10;

pub fn sort(vm: &mut Vm) -> NativeResult {
    check_list(vm, LIST, Needs::ALL)?;
    with_length(vm, sort_with_length)
}

fn sort_with_length(vm: &mut Vm) -> NativeResult {
    let length = pop_length(vm)?;
    let list = vm.argument(LIST);
    if length <= 1 {
        return Ok(Outcome::Return(0));
    }
    if length >= i32::MAX.into() {
        return Err(Error::argument(LIST, "array too big"));
    }
    if !vm.argument(ORDER).is_nil() {
        vm.check_function(ORDER)?;
    }
    vm.resize_frame(shift::OWN_SLOTS);
    vm.keep(LENGTH, Value::int(length));
    if Table::of(list).is_some_and(|table| is_raw(vm, table, 1..=length)) {
        vm.keep(ITEMS, list);
        return start(vm);
    }
    let destination = Table::new(vm).into();
    vm.keep(ITEMS, destination);
    Run { source: list, destination, from: 1, to: 1, count: length, backward: false }.start(vm, copy_out)
}

fn copy_out(vm: &mut Vm) -> NativeResult {
    wait!(shift::copy(vm, copy_out));
    start(vm)
}

fn start(vm: &mut Vm) -> NativeResult {
    let table = vm.check_table(ITEMS)?;
    let length = vm.kept_int(LENGTH);
    if sort_at_once(vm, table, 1, length) {
        return finish(vm);
    }
    vm.resize_frame(SLOTS);
    let mut sorter = Sorter { table, stage: Stage::Ends, low: 1, high: length, left: 0, right: 0, seed: 0 };
    let question = sorter.begin_range(vm);
    ask(vm, sorter, question)
}

fn finish(vm: &mut Vm) -> NativeResult {
    let source = vm.argument(ITEMS);
    let destination = vm.argument(LIST);
    let count = vm.kept_int(LENGTH);
    if source == destination {
        return Ok(Outcome::Return(0));
    }
    Run { source, destination, from: 1, to: 1, count, backward: false }.start(vm, copy_back)
}

fn copy_back(vm: &mut Vm) -> NativeResult {
    wait!(shift::copy(vm, copy_back));
    Ok(Outcome::Return(0))
}

/// Sorts the items from `low` to `high` without questions if it can, and says whether it has.
#[inline(never)]
fn sort_at_once(vm: &mut Vm, table: Table, low: i64, high: i64) -> bool {
    if !vm.argument(ORDER).is_nil() || table.unpack(&mut vm.heap).is_err() {
        return false;
    }
    let items = table.items().get(low as usize - 1..high as usize);
    let is_sorted = items.and_then(sort_uniform).is_some();
    if is_sorted {
        vm.heap.note_reordering(table);
        vm.spend((high - low) as u32);
    }
    is_sorted
}

/// Sorts items of one type whose equals cannot be told apart, if that is what they are.
fn sort_uniform(items: &[Cell<Value>]) -> Option<()> {
    fn sort_as<T>(
        items: &[Cell<Value>],
        unwrap: impl Fn(Value) -> Option<T>,
        order: impl FnMut(&T, &T) -> std::cmp::Ordering,
        wrap: impl Fn(T) -> Value,
    ) -> Option<()> {
        let mut keys = Vec::new();
        keys.try_reserve_exact(items.len()).ok()?;
        for item in items {
            keys.push(unwrap(item.get())?);
        }
        keys.sort_unstable_by(order);
        items.iter().zip(keys).for_each(|(item, key)| item.set(wrap(key)));
        Some(())
    }
    let is_ordinary = |float: &f64| !float.is_nan() && float.to_bits() != (-0.0_f64).to_bits();
    let is_brief = |string: &Gc<Str>| string.bytes().len() <= MAX_UNIFORM_STRING_BYTES;
    match items[0].get().tag() {
        _ if items.len() > MAX_UNIFORM_NUMBERS => None,
        Tag::INT => sort_as(items, Value::as_int, i64::cmp, Value::int),
        Tag::FLOAT => {
            // Floats then order as integers do, and share their sort.
            let key = |item: Value| {
                item.as_float().filter(is_ordinary).map(|it| flip_float_bits(it.to_bits() as i64))
            };
            sort_as(items, key, i64::cmp, |key| Value::float(f64::from_bits(flip_float_bits(key) as u64)))
        }
        _ if items.len() > MAX_UNIFORM_STRINGS => None,
        _ => sort_as(
            items,
            |item| item.get().filter(is_brief),
            |a: &Gc<Str>, b| a.bytes().cmp(b.bytes()),
            Value::from,
        ),
    }
}

/// Whether the first is less than the second. `None` once all is sorted.
type Question = Option<(Value, Value)>;

/// Answers the sorter's questions until one needs guest code.
#[inline(always)]
fn ask(vm: &mut Vm, mut sorter: Sorter, mut question: Question) -> NativeResult {
    let order = vm.argument(ORDER);
    while let Some((a, b)) = question {
        let answer = if order.is_nil() {
            work::spend_on(vm, a);
            operators::less(&vm.language, a, b, false)?.0
        } else {
            Answer::Call(order, a, b)
        };
        match answer {
            Answer::Value(is_less) if vm.spend(1) => {
                sorter.park(vm);
                vm.push(is_less);
                return Ok(Outcome::Poll(answered));
            }
            Answer::Value(is_less) => question = sorter.advance(vm, is_less.is_truthy())?,
            Answer::Call(function, a, b) => {
                sorter.park(vm);
                return Ok(call(vm, [function, a, b], 1, answered));
            }
        }
    }
    finish(vm)
}

fn answered(vm: &mut Vm) -> NativeResult {
    let is_less = vm.pop().is_truthy();
    let mut sorter = Sorter::unpark(vm)?;
    let question = sorter.advance(vm, is_less)?;
    ask(vm, sorter, question)
}

/// The question that is out.
#[derive(Clone, Copy)]
// A whole word, as copying a byte with its padding would stall on the store.
#[repr(usize)]
enum Stage {
    /// Is the last item less than the first?
    Ends,
    /// Is the middle item, at `left`, less than the first?
    MiddleLow,
    /// Is the last item less than the middle one?
    MiddleHigh,
    /// Is the item at `left` less than the pivot?
    Left,
    /// Is the pivot less than the item at `right`?
    Right,
}

/// The work on the range from `low` to `high`.
struct Sorter {
    table: Table,
    stage: Stage,
    low: i64,
    high: i64,
    left: i64,
    right: i64,
    /// Zero until a partition has been lopsided.
    seed: i64,
}

impl Sorter {
    #[inline]
    fn park(&self, vm: &mut Vm) {
        let numbers = [self.stage as i64, self.low, self.high, self.left, self.right, self.seed];
        vm.arguments_mut()[SORTER..SLOTS]
            .iter_mut()
            .zip(numbers)
            .for_each(|(slot, number)| *slot = Value::int(number));
    }

    #[inline(always)]
    fn unpark(vm: &Vm) -> Result<Sorter, Error> {
        let slots = &vm.arguments()[SORTER..SLOTS];
        let [stage, low, high, left, right, seed] = std::array::from_fn(|index| slots[index].bits() as i64);
        let stage =
            [Stage::Ends, Stage::MiddleLow, Stage::MiddleHigh, Stage::Left, Stage::Right][stage as usize];
        Ok(Sorter { table: vm.check_table(ITEMS)?, stage, low, high, left, right, seed })
    }

    fn swap(&self, vm: &mut Vm, a: i64, b: i64) -> Result<(), Error> {
        let (first, second) = (self.table.item(a), self.table.item(b));
        self.table.set_item(&mut vm.heap, a, second)?;
        Ok(self.table.set_item(&mut vm.heap, b, first)?)
    }

    fn compare(&mut self, stage: Stage, a: i64, b: i64) -> Question {
        self.stage = stage;
        Some((self.table.item(a), self.table.item(b)))
    }

    /// Starts on the current range or, if there is nothing to do in it, on one that waits.
    fn begin_range(&mut self, vm: &mut Vm) -> Question {
        while self.low >= self.high
            || self.high - self.low >= MIN_UNIFORM_PART && sort_at_once(vm, self.table, self.low, self.high)
        {
            if vm.count() == SLOTS {
                return None;
            }
            (self.high, self.low) = (vm.pop().bits() as i64, vm.pop().bits() as i64);
        }
        self.compare(Stage::Ends, self.high, self.low)
    }

    fn end_range(&mut self, vm: &mut Vm) -> Question {
        self.low = self.high;
        self.begin_range(vm)
    }

    /// Acts on an answer, up to the next question.
    #[inline(always)]
    fn advance(&mut self, vm: &mut Vm, is_less: bool) -> Result<Question, Error> {
        let Sorter { low, high, left, right, .. } = *self;
        Ok(match (self.stage, is_less) {
            (Stage::Left, true) if left == high - 1 => return Err(invalid_order()),
            (Stage::Right, true) if right < left => return Err(invalid_order()),
            (Stage::Left, true) => self.step_left(vm),
            (Stage::Left, false) | (Stage::Right, true) => {
                (self.stage, self.right) = (Stage::Right, right - 1);
                Some((vm.argument(PIVOT), self.table.item(self.right)))
            }
            (Stage::Right, false) if right < left => {
                self.swap(vm, high - 1, left)?;
                self.split(vm)
            }
            (Stage::Right, false) => {
                self.swap(vm, left, right)?;
                self.step_left(vm)
            }
            (Stage::Ends, _) => {
                if is_less {
                    self.swap(vm, low, high)?;
                }
                self.left = self.choose_middle();
                if high - low == 1 {
                    self.end_range(vm)
                } else {
                    self.compare(Stage::MiddleLow, self.left, low)
                }
            }
            (Stage::MiddleLow, false) => self.compare(Stage::MiddleHigh, high, left),
            (Stage::MiddleLow | Stage::MiddleHigh, _) => {
                if is_less {
                    self.swap(vm, left, if matches!(self.stage, Stage::MiddleLow) { low } else { high })?;
                }
                if high - low == 2 {
                    return Ok(self.end_range(vm));
                }
                vm.keep(PIVOT, self.table.item(left));
                self.swap(vm, left, high - 1)?;
                (self.left, self.right) = (low, high - 1);
                self.step_left(vm)
            }
        })
    }

    #[inline(always)]
    fn step_left(&mut self, vm: &Vm) -> Question {
        (self.stage, self.left) = (Stage::Left, self.left + 1);
        Some((self.table.item(self.left), vm.argument(PIVOT)))
    }

    #[inline]
    fn choose_middle(&self) -> i64 {
        let span = self.high - self.low;
        if span < MIN_RANDOM_RANGE || self.seed == 0 {
            self.low + span / 2
        } else {
            self.low + span / 4 + self.seed % (span / 2)
        }
    }

    /// Goes on with the smaller side of the pivot at `left`, so that few ranges ever wait.
    fn split(&mut self, vm: &mut Vm) -> Question {
        let (below, above) = ((self.low, self.left - 1), (self.left + 1, self.high));
        let (smaller, larger) =
            if self.left - self.low < self.high - self.left { (below, above) } else { (above, below) };
        if (larger.1 - larger.0) / LOPSIDED > smaller.1 - smaller.0 + 1 {
            self.seed = (vm.host.random_seed() >> 2) as i64 + 1;
        }
        vm.push(Value::int(larger.0));
        vm.push(Value::int(larger.1));
        (self.low, self.high) = smaller;
        self.begin_range(vm)
    }
}

fn invalid_order() -> Error {
    Error::library("invalid order function for sorting")
}
