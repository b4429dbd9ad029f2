//! A stored timestamp, which can be any 64-bit value, and how far it leads the present.

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::label::labels;
use crate::skew::{Nanos, WallTime};

const MICROS_PER_SECOND: i64 = 1_000_000;
/// The Gregorian calendar repeats every 400 years.
const MICROS_PER_CYCLE: i64 = 146_097 * 86_400 * MICROS_PER_SECOND;
const SECONDS_PER_YEAR: f64 = 365.2425 * 86_400.0;
/// From 2005 to 2100, in seconds: what a sane clock could have shown.
const PLAUSIBLE: Range<i64> = 1_104_537_600..4_102_444_800;

/// Microseconds since 1970, by convention. Its range is far wider than that of [`WallTime`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Timestamp(pub i64);

impl Timestamp {
    pub fn lead_over(self, WallTime(now): WallTime) -> Lead {
        Lead(i128::from(self.0) * 1_000 - i128::from(now.0))
    }

    /// The mistake that would make a write timestamp of this magnitude.
    pub fn likely_cause(self) -> Option<Cause> {
        let fits = |per_second: i64| PLAUSIBLE.contains(&(self.0 / per_second));
        if self.0 == i64::MAX {
            return Some(Cause::MaxValue);
        }
        let units = [
            (1_000_000_000, Cause::Nanoseconds),
            (1_000, Cause::Milliseconds),
            (1, Cause::Seconds),
        ];
        let mut units = units.into_iter();
        units.find_map(|(per_second, cause)| fits(per_second).then_some(cause))
    }
}

/// RFC 3339 in UTC, with as many digits of the year as it takes.
impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // jiff stops at the year 9999.
        let cycles = self.0.div_euclid(MICROS_PER_CYCLE);
        let within = jiff::Timestamp::from_microsecond(self.0.rem_euclid(MICROS_PER_CYCLE));
        let time = jiff::tz::Offset::UTC.to_datetime(within.or(Err(fmt::Error))?);
        let year = i64::from(time.year()) + 400 * cycles;
        write!(f, "{year:04}{}", time.strftime("-%m-%dT%H:%M:%S%.6fZ"))
    }
}

/// A timestamp minus the present, in nanoseconds. It serialises as seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lead(i128);

impl Lead {
    pub const ZERO: Self = Self(0);

    pub fn from_secs_f64(secs: f64) -> Self {
        Self((secs * 1e9).round() as i128)
    }

    pub fn exceeds(self, budget: Nanos) -> bool {
        self.0 > i128::from(budget.0)
    }

    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }
}

/// Like [`Nanos`], with years for the longest.
impl fmt::Display for Lead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let years = self.as_secs_f64() / SECONDS_PER_YEAR;
        match i64::try_from(self.0) {
            Ok(nanos) if years.abs() < 2.0 => Nanos(nanos).fmt(f),
            _ if f.sign_plus() => write!(f, "{years:+.1} years"),
            _ => write!(f, "{years:.1} years"),
        }
    }
}

impl Serialize for Lead {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.as_secs_f64())
    }
}

labels! {
    pub enum Cause {
        Nanoseconds = "nanoseconds",
        Milliseconds = "milliseconds",
        Seconds = "seconds",
        MaxValue = "max_value",
        /// The same factor of 1,000 as `Nanoseconds`, where the convention is seconds.
        MillisecondsAsSeconds = "milliseconds_as_seconds",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: WallTime = WallTime(Nanos::from_secs(1_800_000_000));

    #[test]
    fn every_value_prints_as_a_date() {
        for (micros, text) in [
            (0, "1970-01-01T00:00:00.000000Z"),
            (-1, "1969-12-31T23:59:59.999999Z"),
            (1_620_986_780_500_000, "2021-05-14T10:06:20.500000Z"),
            (i64::MAX, "294247-01-10T04:00:54.775807Z"),
            (i64::MIN, "-290308-12-21T19:59:05.224192Z"),
        ] {
            assert_eq!(Timestamp(micros).to_string(), text);
        }
    }

    #[test]
    fn leads_are_reported_whole() {
        for (micros, text) in [
            (1_800_000_000_200_000, "+200 ms"),
            (1_799_913_600_000_000, "-24 h"),
            (1_800_000_000_000_000_000, "+56982.7 years"),
            (i64::MAX, "+292220.0 years"),
            (i64::MIN, "-292334.1 years"),
        ] {
            assert_eq!(format!("{:+}", Timestamp(micros).lead_over(NOW)), text);
        }
    }

    #[test]
    fn the_magnitude_shows_a_wrong_unit() {
        for (value, cause) in [
            (1_800_000_000_000_000_000, Some(Cause::Nanoseconds)),
            (1_800_000_000_000_000, None),
            (1_800_000_000_000, Some(Cause::Milliseconds)),
            (1_800_000_000, Some(Cause::Seconds)),
            (9_000, None),
            (i64::MAX, Some(Cause::MaxValue)),
            (i64::MIN, None),
        ] {
            assert_eq!(Timestamp(value).likely_cause(), cause, "{value}");
        }
    }
}
