//! The program that evaluates the rules, chosen by `CLOCKSKEW_RULE_ENGINE`.

use std::{env, fs};

use tempfile::NamedTempFile;

use crate::support::tool;

enum Engine {
    Prometheus2,
    Prometheus3,
    Vmalert,
}

fn chosen() -> Engine {
    match env::var("CLOCKSKEW_RULE_ENGINE").as_deref() {
        Err(_) => Engine::Prometheus2,
        Ok("prometheus3") => Engine::Prometheus3,
        Ok("vmalert") => Engine::Vmalert,
        Ok(other) => panic!("no such engine: {other}"),
    }
}

/// How many evaluations later than in Prometheus a result comes that is this many rules away from
/// the scrape. vmalert shows a rule what the rules above it recorded an evaluation ago.
pub fn lag(depth: u32) -> u32 {
    match chosen() {
        Engine::Vmalert => depth - 1,
        _ => 0,
    }
}

/// Runs a file of promtool's rule tests.
#[track_caller]
pub fn check(cases: &str) {
    let (program, flags, key): (_, &[_], _) = match chosen() {
        Engine::Prometheus2 => ("promtool", &["test", "rules"], "promql_expr_test"),
        Engine::Prometheus3 => ("promtool3", &["test", "rules"], "promql_expr_test"),
        Engine::Vmalert => (
            "vmalert-tool",
            &["unittest", "--disableAlertgroupLabel", "--files"],
            "metricsql_expr_test",
        ),
    };
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, cases.replace("promql_expr_test", key)).unwrap();
    // Without a time limit: it waits for nothing, and a day of virtual time is much work.
    let output = tool(program).args(flags).arg(file.path()).output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&said)
    );
}
