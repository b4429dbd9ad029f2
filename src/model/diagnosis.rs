//! Why this host's clock is wrong.

use serde::Serialize;

use crate::label::labels;
use crate::skew::Nanos;

labels! {
    pub enum LikelyCause {
        DaemonDead = "daemon_dead",
        Stepped = "stepped",
        Paused = "paused",
        /// It follows a server outside the tier, whose time its peers keep.
        OtherServer = "other_server",
        ServerWrong = "server_wrong",
        /// It is on its way back, from a fault of which nothing else is known.
        Slewing = "slewing",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnosis {
    pub cause: LikelyCause,
    /// How far the step or the pause moved the clock.
    #[serde(rename = "seconds")]
    pub size: Option<Nanos>,
    /// The server at fault.
    pub source: Option<String>,
    /// While it slews back: the time until it is within budget, at the present rate.
    #[serde(rename = "recovery_seconds")]
    pub recovery: Option<Nanos>,
}
