//! Why a source could not be scanned or judged.

use std::error::Error;
use std::{fmt, io, iter};

use serde::Serialize;

use crate::label::labels;

labels! {
    pub enum Reason {
        /// The first scan has not finished.
        Starting = "starting",
        Stalled = "stalled",
        NoTrustedTime = "no_trusted_time",
        Directory = "directory",
        NoSstables = "no_sstables",
        BadFiles = "bad_files",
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
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub reason: Reason,
    /// For people. It may hold a server's words, so it is never a label.
    pub message: String,
}

impl Failure {
    pub fn new(reason: Reason, message: impl fmt::Display) -> Self {
        Self {
            reason,
            message: message.to_string(),
        }
    }

    pub(super) fn about(self, subject: impl fmt::Display) -> Self {
        Self::new(self.reason, format_args!("{subject}: {}", self.message))
    }

    /// A failure to reach a server.
    pub(super) fn from_io(error: &io::Error) -> Self {
        let is_tls = error.get_ref().is_some_and(|e| e.is::<rustls::Error>());
        let reason = match error.kind() {
            _ if is_tls => Reason::Tls,
            io::ErrorKind::TimedOut => Reason::Timeout,
            _ => Reason::Connect,
        };
        Self::new(reason, error)
    }

    /// An error with its causes, for those whose own text says too little.
    pub(super) fn with_causes(reason: Reason, error: &dyn Error) -> Self {
        let chain = iter::successors(Some(error), |&error| error.source());
        let texts: Vec<_> = chain.map(ToString::to_string).collect();
        Self::new(reason, texts.join(": "))
    }
}
