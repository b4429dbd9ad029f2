//! The `[commit_log]` section.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer};

use crate::input::from_text;
use crate::input::values::Text;
use crate::stored::TablePattern;

const MEMORY: RangeInclusive<ByteSize> = ByteSize::mib(8)..=ByteSize::gib(4);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "path")]
    pub directory: PathBuf,
    /// Whether the page and the JSON show partition keys, which are users' data.
    #[serde(default)]
    pub show_keys: bool,
    #[serde(default)]
    pub exclude: Vec<TablePattern>,
    #[serde(default)]
    pub memory: Allowance,
}

fn path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    Text::deserialize(deserializer).map(|Text(path)| path.into())
}

/// The memory that the follower may use, and how it is shared out. The last sixteenth is for the
/// decompressors and the reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowance(ByteSize);

impl Allowance {
    /// For one entry, or for one compressed section in both its forms.
    pub fn buffer_bytes(self) -> u32 {
        self.sixteenths(7) as u32
    }

    pub fn cell_bytes(self) -> usize {
        self.sixteenths(4)
    }

    pub fn future_bytes(self) -> usize {
        self.sixteenths(2)
    }

    pub fn table_bytes(self) -> usize {
        self.sixteenths(2)
    }

    fn sixteenths(self, count: u64) -> usize {
        (self.0.as_u64() / 16 * count) as usize
    }
}

impl Default for Allowance {
    fn default() -> Self {
        Self(ByteSize::mib(32))
    }
}

impl<'de> Deserialize<'de> for Allowance {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const EXPECTED: &str = r#"a size from "8MiB" to "4GiB""#;
        from_text(deserializer, EXPECTED, |text| {
            let size = text.parse().ok().filter(|size| MEMORY.contains(size));
            size.map(Self).ok_or(format!("expected {EXPECTED}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_read_as_people_type_it_and_within_its_limits() {
        let memory = |value| {
            let settings = toml::from_str(&format!("directory = 'log'\nmemory = {value}"));
            settings.map(|it: Settings| it.memory.0.as_u64())
        };
        for value in ["'64MiB'", "' 64 mib '", "'64Mi'", "'0.0625GiB'"] {
            assert_eq!(memory(value), Ok(64 << 20), "{value}");
        }
        assert_eq!(memory("'64 MB'"), Ok(64_000_000));
        for value in [
            "64",
            "'64'",
            "'7MiB'",
            "'5GiB'",
            "'-9MiB'",
            "'1,024MiB'",
            "''",
        ] {
            let error = memory(value).unwrap_err().to_string();
            assert!(error.contains(r#"expected a size from "8MiB""#), "{error}");
        }
    }
}
