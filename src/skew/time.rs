//! Durations, instants and rates. All arithmetic saturates, so no clock can overflow it.

use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};
use std::str::FromStr;
use std::time::Duration;

use serde::{Serialize, Serializer};

/// A signed duration of up to 292 years. It serialises as seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Nanos(pub i64);

impl Nanos {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self(i64::MAX);

    pub const fn from_micros(micros: i64) -> Self {
        Self(micros.saturating_mul(1_000))
    }

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    pub const fn from_secs(secs: i64) -> Self {
        Self(secs.saturating_mul(1_000_000_000))
    }

    pub fn from_secs_f64(secs: f64) -> Self {
        Self((secs * 1e9).round() as i64)
    }

    pub fn as_secs_f64(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// Negative durations become zero.
    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(self.0.try_into().unwrap_or(0))
    }

    pub fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    pub fn scale(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor) as i64)
    }
}

impl Add for Nanos {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Nanos {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sub for Nanos {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Nanos {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul<i64> for Nanos {
    type Output = Self;

    fn mul(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Div<i64> for Nanos {
    type Output = Self;

    fn div(self, divisor: i64) -> Self {
        Self(self.0 / divisor)
    }
}

/// Three significant digits in the largest unit that fits: `1.25 ms`. `{:+}` always shows the sign.
impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // (smallest duration shown in this unit, the unit, its name), in seconds.
        const UNITS: [(f64, f64, &str); 7] = [
            (172_800.0, 86_400.0, "days"),
            (7_200.0, 3_600.0, "h"),
            (120.0, 60.0, "min"),
            (0.9995, 1.0, "s"),
            (0.9995e-3, 1e-3, "ms"),
            (0.9995e-6, 1e-6, "µs"),
            (1e-9, 1e-9, "ns"),
        ];
        let secs = self.as_secs_f64().abs();
        let Some((_, unit, name)) = UNITS.into_iter().find(|&(from, ..)| secs >= from) else {
            return f.write_str("0 s");
        };
        let value = secs / unit;
        let decimals = usize::from(value < 10.0) + usize::from(value < 100.0);
        let rounded: f64 = format!("{value:.decimals$}").parse().unwrap_or(value);
        let sign = match (self.0 < 0, f.sign_plus()) {
            (true, _) => "-",
            (false, true) => "+",
            (false, false) => "",
        };
        write!(f, "{sign}{rounded} {name}")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ParseDurationError {
    #[error(r#"expected a duration with a unit, such as "5ms", "500us" or "30s""#)]
    Invalid,
    /// "1,000ms" is a second to some and a millisecond to others.
    #[error(r#"expected a duration without a comma, such as "0.5ms""#)]
    Comma,
}

impl FromStr for Nanos {
    type Err = ParseDurationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains(',') {
            return Err(ParseDurationError::Comma);
        }
        let duration = (text.trim().parse::<jiff::Span>())
            .and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()))
            .or(Err(ParseDurationError::Invalid))?;
        let nanos = duration.as_nanos().try_into();
        nanos.map(Self).or(Err(ParseDurationError::Invalid))
    }
}

impl Serialize for Nanos {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.as_secs_f64())
    }
}

macro_rules! instant {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(pub Nanos);

        impl Add<Nanos> for $name {
            type Output = Self;

            fn add(self, duration: Nanos) -> Self {
                Self(self.0 + duration)
            }
        }

        impl Sub<Nanos> for $name {
            type Output = Self;

            fn sub(self, duration: Nanos) -> Self {
                Self(self.0 - duration)
            }
        }

        impl Sub for $name {
            type Output = Nanos;

            fn sub(self, earlier: Self) -> Nanos {
                self.0 - earlier.0
            }
        }
    };
}

instant! {
    /// What a system clock shows: time since 1970. It can step, so it never measures an age.
    WallTime
}

instant! {
    /// Time since boot, suspend included. It never steps, so ages and deadlines use it.
    Uptime
}

/// RFC 3339 in UTC, to the second.
impl fmt::Display for WallTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = jiff::Timestamp::from_nanosecond(self.0.0.into()).or(Err(fmt::Error))?;
        write!(f, "{time:.0}")
    }
}

/// How fast one clock gains on another, in seconds per second.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
pub struct Rate(pub f64);

impl Rate {
    pub const fn from_ppm(ppm: f64) -> Self {
        Self(ppm / 1e6)
    }

    pub fn as_ppm(self) -> f64 {
        self.0 * 1e6
    }

    /// The most that a clock can move at this rate in `elapsed`, rounded up.
    pub fn over(self, elapsed: Nanos) -> Nanos {
        let exact = (elapsed.0 as f64 * self.0).abs();
        let whole = Nanos(exact as i64);
        whole + Nanos(i64::from((whole.0 as f64) < exact))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_parse_as_people_type_them() {
        for (text, nanos) in [
            ("5ms", 5_000_000),
            (" 5 ms ", 5_000_000),
            ("0.5ms", 500_000),
            ("500us", 500_000),
            ("500µs", 500_000),
            ("-200ms", -200_000_000),
            ("365d", 31_536_000_000_000_000),
            ("+1m30s", 90_000_000_000),
        ] {
            assert_eq!(text.parse::<Nanos>().unwrap(), Nanos(nanos), "{text}");
        }
    }

    #[test]
    fn a_duration_needs_a_unit_and_must_fit() {
        for text in ["5", "", "fast", "9999999h"] {
            assert!(text.parse::<Nanos>().is_err(), "{text}");
        }
    }

    #[test]
    fn durations_print_three_digits_in_a_fitting_unit() {
        for (nanos, text) in [
            (0, "0 s"),
            (170, "+170 ns"),
            (-2_004, "-2 µs"),
            (1_254_000, "+1.25 ms"),
            (199_999_800, "+200 ms"),
            (999_999_000, "+1 s"),
            (31_536_000_000_000_000, "+365 days"),
        ] {
            assert_eq!(format!("{:+}", Nanos(nanos)), text);
        }
    }

    #[test]
    fn arithmetic_saturates() {
        assert_eq!(Nanos::MAX + Nanos(1), Nanos::MAX);
        assert_eq!(-Nanos(i64::MIN), Nanos::MAX);
        assert_eq!(WallTime(Nanos::MAX) - WallTime(Nanos(-5)), Nanos::MAX);
    }

    #[test]
    fn a_rate_rounds_its_allowance_up() {
        assert_eq!(Rate::from_ppm(100.0).over(Nanos(1)), Nanos(1));
        assert_eq!(Rate::from_ppm(100.0).over(Nanos::ZERO), Nanos::ZERO);
    }
}
