//! The Gregorian calendar, over all the years that C's `struct tm` can hold. Date crates stop at
//! the year 9999, and scripts can see that.

use crate::host::LocalZone;

pub const SECONDS_PER_DAY: i64 = 86_400;
/// C counts years from this one, in an `int`.
pub const BASE_YEAR: i64 = 1900;

const DAYS_PER_400_YEARS: i64 = 146_097;
const DAYS_BEFORE_MONTH: [i64; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];

/// An instant as a clock in some zone shows it.
pub struct Date {
    pub year: i64,
    /// From 1.
    pub month: i64,
    /// From 1.
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    /// From 0 for Sunday.
    pub weekday: i64,
    /// From 0.
    pub day_of_year: i64,
    pub zone: LocalZone,
}

/// The days from 1970-01-01 to the start of a month. A month outside 1 to 12 changes the year.
pub fn days_before(year: i64, month: i64) -> i64 {
    let year = year + (month - 1).div_euclid(12);
    let month = (month - 1).rem_euclid(12);
    let leap_days_through = |year: i64| year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    let leap_days = leap_days_through(if month >= 2 { year } else { year - 1 }) - leap_days_through(1969);
    (year - 1970) * 365 + leap_days + DAYS_BEFORE_MONTH[month as usize]
}

fn year_of(days: i64) -> i64 {
    // The estimate is within a year of the answer.
    let estimate = 1970 + (days * 400).div_euclid(DAYS_PER_400_YEARS);
    estimate + 1 - (0..2).take_while(|back| days_before(estimate + 1 - back, 1) > days).count() as i64
}

impl Date {
    /// `None` if C could not hold the year.
    pub fn at(unix_seconds: i64, zone: LocalZone) -> Option<Date> {
        let local = unix_seconds.checked_add(zone.offset().into())?;
        let days = local.div_euclid(SECONDS_PER_DAY);
        let seconds = local.rem_euclid(SECONDS_PER_DAY);
        let year = year_of(days);
        i32::try_from(year - BASE_YEAR).ok()?;
        let month = (1..=12).rfind(|&month| days_before(year, month) <= days)?;
        Some(Date {
            year,
            month,
            day: days - days_before(year, month) + 1,
            hour: seconds / 3600,
            minute: seconds / 60 % 60,
            second: seconds % 60,
            weekday: (days + 4).rem_euclid(7),
            day_of_year: days - days_before(year, 1),
            zone,
        })
    }

    /// From 0 for Monday.
    pub fn days_since_monday(&self) -> i64 {
        (self.weekday + 6) % 7
    }

    /// The year and the week of ISO 8601, in which a week belongs to the year of its Thursday.
    pub fn iso_week(&self) -> (i64, i64) {
        let thursday = days_before(self.year, 1) + self.day_of_year - self.days_since_monday() + 3;
        let year = year_of(thursday);
        (year, (thursday - days_before(year, 1)) / 7 + 1)
    }
}
