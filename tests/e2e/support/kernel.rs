//! Kernel features that a machine may lack.

use std::fs::File;
use std::io::Write;
use std::process::Command;
use std::{env, thread};

use super::process::run;

/// Fails the test for want of a feature, and adds it to the list that `tests/run` prints.
#[track_caller]
pub fn require(feature: &str, is_present: bool) {
    if is_present {
        return;
    }
    if let Some(list) = env::var_os("CLOCKSKEW_NOT_RUN") {
        let line = format!("{} needs {feature}\n", thread::current().name().unwrap());
        let mut list = File::options().append(true).open(list).unwrap();
        list.write_all(line.as_bytes()).unwrap();
    }
    panic!("could not run without {feature}");
}

/// `unshare` with these flags, ready for a program.
#[track_caller]
pub fn in_namespaces(flags: &[&str]) -> Command {
    let trial = run(Command::new("unshare").args(flags).arg("true"));
    require("user namespaces", trial.code == Some(0));
    let mut command = Command::new("unshare");
    command.args(flags);
    command
}
