//! Passwords stay out of the settings. They are read for each new connection, so they can rotate.

use std::path::Path;
use std::{env, fmt};

use crate::input;
use crate::model::{ScanFailure, ScanReason};

const MAX_FILE_BYTES: u64 = 64 << 10;

pub const TWO_SOURCES: &str = "give password_file or password_env, not both";

pub fn read(file: Option<&Path>, variable: Option<&str>) -> Result<Option<String>, ScanFailure> {
    let failure = |message: &dyn fmt::Display| ScanFailure::new(ScanReason::Config, message);
    let text = match (file, variable) {
        (Some(path), _) => input::read_text(path, MAX_FILE_BYTES)
            .map_err(|error| failure(&error).about(path.display()))?,
        // The name is not repeated, in case the password itself was put there.
        (None, Some(name)) => env::var(name)
            .map_err(|_| failure(&"the variable that password_env names is not set"))?,
        (None, None) => return Ok(None),
    };
    Ok(Some(text.trim_end_matches(['\r', '\n']).to_owned()))
}
