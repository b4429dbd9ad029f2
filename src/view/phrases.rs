//! How events, causes and doubts read, wherever they are shown.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::model::{Cause, ClockEvent, ClockEventKind, Doubt, StoreDoubt, Target};

impl fmt::Display for ClockEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.size;
        match (self.kind, &self.peer) {
            (ClockEventKind::Step, _) => write!(f, "this clock stepped by {size:+}"),
            (ClockEventKind::Suspend, _) => write!(f, "this host was suspended for {size}"),
            (ClockEventKind::Stall, _) => write!(f, "this process did not run for {size}"),
            (ClockEventKind::Jump, Some(peer)) => write!(f, "{peer} jumped by {size:+}"),
            (ClockEventKind::Jump, None) => {
                write!(f, "this clock jumped by {size:+} against its peers")
            }
        }
    }
}

impl Doubt {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::SeveralClocks => "several clocks answer, as behind a balancer",
            Self::NtpServer => "an NTP server, not an exporter",
        }
    }
}

impl fmt::Display for StoreDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Starting => write!(f, "the first scan has not finished"),
            Self::Stalled(age) => write!(f, "the last scan finished {age} ago"),
            Self::Failed(failure) => failure.fmt(f),
            Self::NoTrustedTime => write!(f, "there is no trusted time to compare with"),
            Self::UncertainTime(width) => write!(
                f,
                "trusted time is uncertain by {width}, and some data may be ahead of it"
            ),
            Self::Unmeasured(targets) => {
                let targets: Vec<_> = targets.iter().map(Target::as_str).collect();
                write!(f, "{} could not be measured", targets.join(", "))
            }
            Self::ListUnread(sources) => f.write_str(&unread(sources)),
        }
    }
}

impl Serialize for StoreDoubt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("StoreDoubt", 2)?;
        fields.serialize_field("reason", &self.reason())?;
        fields.serialize_field("message", &self.to_string())?;
        fields.end()
    }
}

pub(super) fn unread(sources: &[String]) -> String {
    format!("no peer list could be read from {}", sources.join(", "))
}

impl Cause {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Nanoseconds => "wrong unit: nanoseconds, not microseconds",
            Self::Milliseconds => "wrong unit: milliseconds, not microseconds",
            Self::Seconds => "wrong unit: seconds, not microseconds",
            Self::MaxValue => "written with the largest 64-bit value",
            Self::MillisecondsAsSeconds => "wrong unit: milliseconds, not seconds",
        }
    }
}
