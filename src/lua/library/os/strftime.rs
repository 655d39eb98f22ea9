//! The conversions of C99's `strftime`, in the C locale.

use super::calendar::Date;
use crate::lua::lang::error::Error;
use crate::lua::lang::{Vm, work};
use crate::lua::library::buffer::Buffer;

const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// Appends a date in a format. An error blames the first argument.
pub fn write(vm: &mut Vm, out: &mut Buffer, mut format: &[u8], date: &Date) -> Result<(), Error> {
    while let Some(percent) = memchr::memchr(b'%', format) {
        work::proceed(vm, 1)?;
        out.append(&format[..percent])?;
        let specifier = &format[percent + 1..];
        let invalid = || Error::argument(0, [b"invalid conversion specifier '%", specifier, b"'"].concat());
        // The C locale has no alternative forms, so `E` and `O` change nothing.
        let (letter, rest) = match specifier {
            [b'E', letter, rest @ ..] if b"cCxXyY".contains(letter) => (*letter, rest),
            [b'O', letter, rest @ ..] if b"deHImMSuUVwWy".contains(letter) => (*letter, rest),
            [letter, rest @ ..] => (*letter, rest),
            [] => return Err(invalid()),
        };
        match shorthand(letter) {
            Some(long) => write(vm, out, long.as_bytes(), date)?,
            None => out.append(convert(letter, date).ok_or_else(invalid)?.as_bytes())?,
        }
        format = rest;
    }
    Ok(out.append(format)?)
}

fn shorthand(letter: u8) -> Option<&'static str> {
    Some(match letter {
        b'c' => "%a %b %e %H:%M:%S %Y",
        b'D' | b'x' => "%m/%d/%y",
        b'F' => "%Y-%m-%d",
        b'r' => "%I:%M:%S %p",
        b'R' => "%H:%M",
        b'T' | b'X' => "%H:%M:%S",
        _ => return None,
    })
}

fn convert(letter: u8, date: &Date) -> Option<String> {
    let two_digits = |number: i64| format!("{number:02}");
    let (weekday, month) = (WEEKDAYS[date.weekday as usize], MONTHS[date.month as usize - 1]);
    Some(match letter {
        b'a' => weekday[..3].into(),
        b'A' => weekday.into(),
        b'b' | b'h' => month[..3].into(),
        b'B' => month.into(),
        b'C' => date.year.div_euclid(100).to_string(),
        b'd' => two_digits(date.day),
        b'e' => format!("{:2}", date.day),
        b'g' => two_digits(date.iso_week().0.rem_euclid(100)),
        b'G' => date.iso_week().0.to_string(),
        b'H' => two_digits(date.hour),
        b'I' => two_digits((date.hour + 11) % 12 + 1),
        b'j' => format!("{:03}", date.day_of_year + 1),
        b'm' => two_digits(date.month),
        b'M' => two_digits(date.minute),
        b'n' => "\n".into(),
        b'p' => if date.hour < 12 { "AM" } else { "PM" }.into(),
        b'S' => two_digits(date.second),
        b't' => "\t".into(),
        b'u' => (date.days_since_monday() + 1).to_string(),
        b'U' => two_digits((date.day_of_year + 7 - date.weekday) / 7),
        b'V' => two_digits(date.iso_week().1),
        b'w' => date.weekday.to_string(),
        b'W' => two_digits((date.day_of_year + 7 - date.days_since_monday()) / 7),
        b'y' => two_digits(date.year.rem_euclid(100)),
        b'Y' => date.year.to_string(),
        b'z' => format!("{:+05}", date.zone.offset() / 3600 * 100 + date.zone.offset() / 60 % 60),
        b'Z' => date.zone.abbreviation().into(),
        b'%' => "%".into(),
        _ => return None,
    })
}
