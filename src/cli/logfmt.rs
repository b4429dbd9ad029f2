//! The log lines of Go exporters: `time=… level=INFO msg=listening web=[::]:10123`.
//!
//! Go's parsers take only JSON's escapes, and the `tracing-logfmt` crate writes Rust's.

use std::fmt;

use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

pub struct Logfmt;

impl<S, N> FormatEvent<S, N> for Logfmt
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, _: &FmtContext<S, N>, mut line: Writer, event: &Event) -> fmt::Result {
        let mut pairs = Pairs::default();
        event.record(&mut pairs);
        line.write_str("time=")?;
        SystemTime.format_time(&mut line)?;
        writeln!(line, " level={}{}", event.metadata().level(), pairs.0)
    }
}

#[derive(Default)]
struct Pairs(String);

impl tracing::field::Visit for Pairs {
    fn record_str(&mut self, field: &Field, value: &str) {
        let key = match field.name() {
            "message" => "msg",
            key => key,
        };
        self.0.extend([" ", key, "=", &quoted(value)]);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.record_str(field, &format!("{value:?}"));
    }
}

fn quoted(value: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && !br#"="\"#.contains(&byte);
    match !value.is_empty() && value.bytes().all(is_plain) {
        true => value.into(),
        false => serde_json::Value::from(value).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::quoted;

    #[test]
    fn no_value_can_end_its_pair_or_its_line() {
        for (value, written) in [
            ("[::1]:10123", "[::1]:10123"),
            ("", r#""""#),
            ("a b", r#""a b""#),
            ("level=ERROR", r#""level=ERROR""#),
            ("\"\\\n\x1b", r#""\"\\\n\u001b""#),
        ] {
            assert_eq!(quoted(value), written);
        }
    }
}
