//! Counts, shares, offsets and times, as people read them.

use std::fmt::Display;

use crate::skew::Nanos;

/// As in "12,345" or "12.3 M": short enough for a phone's column.
pub fn amount(count: u64) -> String {
    match count {
        ..1_000 => count.to_string(),
        1_000..1_000_000 => format!("{},{:03}", count / 1_000, count % 1_000),
        1_000_000..1_000_000_000 => format!("{:.1} M", count as f64 / 1e6),
        _ => format!("{:.1} bn", count as f64 / 1e9),
    }
}

pub fn counted(count: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        amount(count),
        if count == 1 { "" } else { "s" }
    )
}

/// Only nothing reads as 0%, and only everything as 100%.
pub fn percent(ratio: f64) -> String {
    match ratio * 100.0 {
        share @ (0.0 | 100.0) => format!("{share}%"),
        ..0.01 => "< 0.01%".to_owned(),
        share @ ..1.0 => format!("{share:.2}%"),
        share @ ..=99.9 => format!("{share:.1}%"),
        _ => "> 99.9%".to_owned(),
    }
}

/// To the second, from the RFC 3339 form in which every kind of time prints.
pub fn in_utc(time: impl Display) -> String {
    let text = time.to_string().replace('T', " ");
    format!("{} UTC", text.split(['.', 'Z']).next().unwrap_or_default())
}

pub fn signed(value: Nanos) -> String {
    match value {
        Nanos::ZERO => "0".to_owned(),
        _ => format!("{value:+}").replace('-', "−"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_exact_up_to_a_million() {
        let counts = [0, 999, 1_000, 999_040, 12_345_678, 1 << 40].map(amount);
        assert_eq!(
            counts,
            ["0", "999", "1,000", "999,040", "12.3 M", "1099.5 bn"]
        );
    }

    #[test]
    fn a_share_is_never_rounded_to_nothing_or_to_everything() {
        let shares = [0.0, 1e-9, 0.0025, 0.5, 0.99999, 1.0].map(percent);
        assert_eq!(
            shares,
            ["0%", "< 0.01%", "0.25%", "50.0%", "> 99.9%", "100%"]
        );
    }
}
