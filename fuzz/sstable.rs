//! Arbitrary bytes as a `Statistics.db` file of each format, and as its name.
#![no_main]

use clockskew_exporter::skew::{Nanos, WallTime};
use clockskew_exporter::stored::sstable::statistics::{Format, SUFFIX, parse};
use libfuzzer_sys::fuzz_target;

const NOW: WallTime = WallTime(Nanos::from_secs(1_800_000_000));

fuzz_target!(|bytes: &[u8]| {
    if let Ok(name) = str::from_utf8(bytes) {
        Format::of(&format!("{name}{SUFFIX}"));
    }
    for format in [Format::Plain, Format::Checksummed] {
        if let Ok(Some(timestamps)) = parse(bytes, format) {
            let (min, max) = (timestamps.min, timestamps.max);
            assert!(min.lead_over(NOW) <= max.lead_over(NOW));
            assert!(!format!("{max} {}", max.lead_over(NOW)).is_empty());
        }
    }
});
