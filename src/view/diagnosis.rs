//! A likely cause as a clause, to follow "Likely cause: ".

use std::fmt;

use crate::model::{Diagnosis, LikelyCause};

impl LikelyCause {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::DaemonDead => "its time daemon has stopped correcting it",
            Self::Stepped => "its clock was stepped",
            Self::Paused => "it was paused, as a VM is",
            Self::OtherServer => "it follows another server than its peers do",
            Self::ServerWrong => "its server is wrong",
            Self::Slewing => "it is still slewing back",
        }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.cause, self.size, &self.source) {
            (LikelyCause::Stepped, Some(size), _) => write!(f, "its clock was stepped by {size:+}"),
            (LikelyCause::Paused, Some(size), _) => {
                write!(f, "it was paused for {}, as a VM is", size.abs())
            }
            (LikelyCause::OtherServer, _, Some(source)) => write!(
                f,
                "it follows {source}, and its peers keep the time of other servers"
            ),
            (LikelyCause::ServerWrong, _, Some(source)) => {
                write!(f, "its server {source} is wrong")
            }
            (cause, ..) => f.write_str(cause.explanation()),
        }?;
        match (self.recovery, self.cause) {
            (None, _) => Ok(()),
            (Some(left), LikelyCause::Slewing) => write!(f, ", for about {left} more"),
            (Some(left), _) => write!(f, "; it is slewing back, for about {left} more"),
        }
    }
}
