//! `os.date` and `os.time`.

use super::calendar::{BASE_YEAR, Date, SECONDS_PER_DAY, days_before};
use super::strftime;
use crate::heap::Value;
use crate::host::{Host, LocalZone};
use crate::lua::lang::error::Error;
use crate::lua::lang::operators::{as_exact_int, to_number};
use crate::lua::lang::{NativeResult, Vm};
use crate::lua::library::arguments::Arguments;
use crate::lua::library::buffer::Buffer;
use crate::lua::library::steps::{get, set};
use crate::lua::object::table::Table;

/// A date table's fields. `os.time` reads the first seven.
const FIELDS: [&str; 9] = ["year", "month", "day", "hour", "min", "sec", "isdst", "yday", "wday"];
const READ_FIELDS: usize = 7;

fn field_values(date: &Date) -> [Value; FIELDS.len()] {
    let [year, month, day, hour, minute, second, day_of_year, weekday] = [
        date.year,
        date.month,
        date.day,
        date.hour,
        date.minute,
        date.second,
        date.day_of_year + 1,
        date.weekday + 1,
    ]
    .map(Value::int);
    [
        year,
        month,
        day,
        hour,
        minute,
        second,
        Value::bool(date.zone.is_daylight_saving()),
        day_of_year,
        weekday,
    ]
}

fn now(vm: &mut Vm) -> i64 {
    vm.host.wall_time().as_secs() as i64
}

pub fn date(vm: &mut Vm) -> NativeResult {
    let format = vm.optional_bytes(0)?.unwrap_or(b"%c");
    let time = if vm.argument(1).is_nil() { now(vm) } else { vm.check_int(1)? };
    let (format, zone) = match format.strip_prefix(b"!") {
        Some(format) => (format, LocalZone::new(0, false, "GMT")),
        None => (format, vm.host.local_zone(time)),
    };
    let date = Date::at(time, zone)
        .ok_or_else(|| Error::library("date result cannot be represented in this installation"))?;
    if format == b"*t" {
        let table = Table::new(vm);
        FIELDS
            .into_iter()
            .zip(field_values(&date))
            .try_for_each(|(name, value)| table.set_named(vm, name, value))?;
        return vm.give(table);
    }
    let mut out = Buffer::new(vm);
    strftime::write(vm, &mut out, format, &date)?;
    out.give(vm)
}

pub fn time(vm: &mut Vm) -> NativeResult {
    if vm.argument(0).is_nil() {
        let time = now(vm);
        return vm.give(Value::int(time));
    }
    vm.check_table(0)?;
    vm.resize_frame(1);
    read_fields(vm)
}

/// The fields gather after the table.
fn read_fields(vm: &mut Vm) -> NativeResult {
    for name in &FIELDS[vm.count() - 1..READ_FIELDS] {
        let key = vm.heap.intern(name.as_bytes()).into();
        wait!(get(vm, vm.argument(0), key, read_fields));
    }
    let days = days_before(check_field(vm, 0, None, BASE_YEAR)?, check_field(vm, 1, None, 1)?)
        + check_field(vm, 2, None, 0)?
        - 1;
    let minutes = check_field(vm, 3, Some(12), 0)? * 60 + check_field(vm, 4, Some(0), 0)?;
    let local = days * SECONDS_PER_DAY + minutes * 60 + check_field(vm, 5, Some(0), 0)?;
    let is_daylight_saving =
        Some(vm.argument(READ_FIELDS)).filter(|flag| !flag.is_nil()).map(Value::is_truthy);
    let time = local - offset_for(&mut *vm.host, local, is_daylight_saving);
    // In C the second before 1970 cannot be told from a failure.
    let date = Date::at(time, vm.host.local_zone(time)).filter(|_| time != -1);
    let date =
        date.ok_or_else(|| Error::library("time result cannot be represented in this installation"))?;
    vm.resize_frame(1);
    vm.push(Value::int(time));
    field_values(&date).into_iter().for_each(|value| vm.push(value));
    write_fields(vm)
}

/// The table gets its fields back in their normal ranges. They lie after the result.
fn write_fields(vm: &mut Vm) -> NativeResult {
    for name in FIELDS[..vm.count() - 2].iter().rev() {
        let key = vm.heap.intern(name.as_bytes()).into();
        let value = vm.pop();
        wait!(set(vm, vm.argument(0), key, value, write_fields));
    }
    vm.give(vm.argument(1))
}

/// C holds the field less its `origin` in an `int`.
fn check_field(vm: &Vm, field: usize, default: Option<i64>, origin: i64) -> Result<i64, Error> {
    let value = vm.argument(1 + field);
    let problem = |what| Error::library(format!("field '{}' {what}", FIELDS[field]));
    if value.is_nil() {
        return default.ok_or_else(|| problem("missing in date table"));
    }
    let number = to_number(vm, value).and_then(as_exact_int).ok_or_else(|| problem("is not an integer"))?;
    i32::try_from(number.saturating_sub(origin)).map(|_| number).map_err(|_| problem("is out-of-bound"))
}

/// The offset from UTC that a local time is meant in.
fn offset_for(host: &mut dyn Host, local: i64, is_daylight_saving: Option<bool>) -> i64 {
    // Where the clocks change, the earlier rule wins: a time may fit both rules, or neither.
    let (before, after) =
        (host.local_zone(local - SECONDS_PER_DAY), host.local_zone(local + SECONDS_PER_DAY));
    let mut fits =
        |zone: &LocalZone| host.local_zone(local - i64::from(zone.offset())).offset() == zone.offset();
    let zone = if !fits(&before) && fits(&after) { after } else { before };
    let Some(wanted) = is_daylight_saving.filter(|&wanted| wanted != zone.is_daylight_saving()) else {
        return zone.offset().into();
    };
    // Like C, take the flag's word: borrow the offset of the nearest season that has it.
    let mut seasons = (1..=12)
        .flat_map(|months| [-months, months])
        .map(|months| host.local_zone(local + months * 30 * SECONDS_PER_DAY));
    let season = seasons.find(|season| season.is_daylight_saving() == wanted);
    season.map_or(zone.offset() + if wanted { 3600 } else { -3600 }, |season| season.offset()).into()
}
