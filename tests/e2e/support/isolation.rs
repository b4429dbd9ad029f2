//! A private network for one test.

use std::{env, thread};

use super::kernel::in_namespaces;
use super::process::succeed;
use super::tools::tool;

const INSIDE: &str = "CLOCKSKEW_TEST_ISOLATED";

/// Runs the body as root of new user and network namespaces that have only loopback.
///
/// It can then make interfaces and firewalls and bind any port, but not reach the machine's
/// network or set its clock. A threaded process cannot enter a user namespace, so the test
/// binary runs again inside one. This must be the test's only statement.
pub fn isolated(body: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        ip("link set lo up");
        return body();
    }
    let test = thread::current().name().unwrap().to_owned();
    let output = in_namespaces(&["--user", "--map-root-user", "--net"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", &test, "--include-ignored", "--nocapture"])
        .env(INSIDE, "1")
        .output()
        .expect("unshare, from util-linux");
    let stdout = String::from_utf8_lossy(&output.stdout);
    eprint!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
    assert!(
        output.status.success() && stdout.contains("1 passed"),
        "failed inside the namespace"
    );
}

/// Runs `ip` with these space-separated arguments, inside [`isolated`].
#[track_caller]
pub fn ip(arguments: &str) {
    assert!(env::var_os(INSIDE).is_some(), "not on a private network");
    succeed(tool("ip").args(arguments.split(' ')));
}
