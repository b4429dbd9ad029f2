//! The rules in virtual time. `tests/engines` runs these tests on the other engines too.

mod engine;
mod fleet;
mod model;
mod open_page;
mod scenarios;
mod sites;
mod stack;

use super::shipped;

#[test]
#[ignore = "needs promtool; run tests/run"]
fn every_rule_passes_its_cases() {
    let files = shipped::case_files();
    assert!(!files.is_empty());
    let folder = format!(
        "{}/",
        crate::support::repository("config/prometheus").display()
    );
    for file in files {
        println!("{}", file.display());
        engine::check(&shipped::text(file.to_str().unwrap()).replace("../", &folder));
    }
}
