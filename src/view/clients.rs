//! Why a database's unwatched clients cannot be counted, in words.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::model::ClientDoubt;

impl fmt::Display for ClientDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unread(failure) => write!(f, "the list of clients cannot be read: {failure}"),
            Self::TooMany => f.write_str("there are too many clients to keep track of"),
            Self::Starting => f.write_str("this host does not know all its peers yet"),
            Self::Unreached => f.write_str("some nodes are out of reach, and may have others"),
            Self::NotProbed => {
                f.write_str("they may probe other hosts than this one; a witness can tell")
            }
        }
    }
}

impl Serialize for ClientDoubt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("ClientDoubt", 2)?;
        fields.serialize_field("reason", self.reason())?;
        fields.serialize_field("message", &self.to_string())?;
        fields.end()
    }
}
