//! Why a source of stored data could not be scanned or judged.

use std::fmt;

use crate::label::labels;

labels! {
    pub enum ScanReason {
        /// The first scan has not finished.
        Starting = "starting",
        Stalled = "stalled",
        NoTrustedTime = "no_trusted_time",
        Directory = "directory",
        NoSstables = "no_sstables",
        BadFiles = "bad_files",
        /// A commit log that is encrypted, or of another kind or version.
        Unsupported = "unsupported",
        /// A password, certificate or other setting cannot be used.
        Config = "config",
        Connect = "connect",
        Tls = "tls",
        Auth = "auth",
        Timeout = "timeout",
        Denied = "denied",
        /// A database, table or column is missing or of the wrong kind.
        Schema = "schema",
        Query = "query",
        /// The scan panicked or found no thread, and is about to be restarted.
        Internal = "internal",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ScanFailure {
    pub reason: ScanReason,
    /// For people. It may hold a server's words, so it is never a label.
    pub message: String,
}

impl ScanFailure {
    pub fn new(reason: ScanReason, message: impl fmt::Display) -> Self {
        Self {
            reason,
            message: message.to_string(),
        }
    }
}
