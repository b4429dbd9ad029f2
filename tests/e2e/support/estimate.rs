//! Values that the exporter reports together with their error.

use std::fmt::Display;

use super::scrape::Scrape;

/// In seconds.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
}

impl Estimate {
    /// Fails unless the interval holds the truth, which is itself known to within `slack`.
    #[track_caller]
    pub fn assert_holds(self, truth: f64, slack: f64) {
        let miss = (self.value - truth).abs() - self.error;
        assert!(miss <= slack, "{self:?} misses {truth} by {miss}");
    }
}

impl Scrape {
    /// The peer's clock minus the scraped one.
    pub fn skew(&self, peer: impl Display) -> Option<Estimate> {
        Some(Estimate {
            value: self.peer("clockskew_relative_skew_seconds", &peer)?,
            error: self.peer("clockskew_relative_skew_error_seconds", &peer)?,
        })
    }

    /// The tier server's clock minus the scraped one.
    pub fn ntp_offset(&self, server: impl Display) -> Option<Estimate> {
        let labels = [("server", &*server.to_string())];
        Some(Estimate {
            value: self.get("clockskew_ntp_offset_seconds", &labels)?,
            error: self.get("clockskew_ntp_offset_error_seconds", &labels)?,
        })
    }
}
