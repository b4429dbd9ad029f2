//! An entry of the log, and what is known of its arrival.

use std::fmt;

use crate::skew::Uptime;
use crate::stored::commit_log::Version;

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub mutation: &'a [u8],
    pub version: Version,
    pub segment: SegmentName,
    /// When it was not there yet. Absent in the backlog, which is what the log held at the start.
    pub unseen: Option<Uptime>,
    pub seen: Uptime,
}

/// The name of a segment's file. Later segments have greater ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SegmentName {
    pub id: u64,
    pub version: u32,
}

impl SegmentName {
    pub fn parse(text: &str) -> Option<Self> {
        let numbers = text.strip_prefix("CommitLog-")?.strip_suffix(".log")?;
        let (version, id) = numbers.split_once('-')?;
        Some(Self {
            id: id.parse().ok()?,
            version: version.parse().ok()?,
        })
    }
}

impl fmt::Display for SegmentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CommitLog-{}-{}.log", self.version, self.id)
    }
}
