//! Libraries' errors as the failure of a scan.

use std::error::Error;
use std::{fmt, io, iter};

use super::tls;
use crate::model::{ScanFailure, ScanReason};

impl ScanFailure {
    pub(super) fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.reason, format_args!("{subject}: {}", self.message))
    }

    /// A failure to reach a server.
    pub(super) fn from_io(error: &io::Error) -> Self {
        if let Some(error) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
            return tls::refusal(error);
        }
        let reason = match error.kind() {
            io::ErrorKind::TimedOut => ScanReason::Timeout,
            _ => ScanReason::Connect,
        };
        Self::new(reason, error)
    }

    /// An error with its causes, for those whose own text says too little.
    pub(super) fn with_causes(reason: ScanReason, error: &dyn Error) -> Self {
        let chain = iter::successors(Some(error), |&error| error.source());
        let texts: Vec<_> = chain.map(ToString::to_string).collect();
        Self::new(reason, texts.join(": "))
    }
}
