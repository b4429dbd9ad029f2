//! A wrong setting, and where it was set.

use std::fmt::{self, Display};
use std::path::Path;

/// One line: `file:line: key: what was expected`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    origin: Origin,
    problem: String,
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Keys and paths are the user's text, and may hold line breaks or terminal escapes.
        let line = format!("{}: {}", self.origin.0, self.problem);
        line.chars().try_for_each(|c| match c.is_control() {
            true => c.escape_default().fmt(f),
            false => c.fmt(f),
        })
    }
}

/// The flag, or the file, line and key, that set a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin(String);

impl Origin {
    pub fn named(name: impl Display) -> Self {
        Self(name.to_string())
    }

    pub fn line(path: &Path, line: usize) -> Self {
        Self(format!("{}:{line}", path.display()))
    }

    pub fn key(self, key: &str) -> Self {
        Self(format!("{}: {key}", self.0))
    }

    pub fn error(&self, problem: impl Display) -> Error {
        Error {
            origin: self.clone(),
            problem: problem.to_string(),
        }
    }
}
