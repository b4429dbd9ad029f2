//! Stored data.

use std::fs;

use super::{IN_2099, MARKUP, Tab, inspect};
use crate::stored::data_directory::{DataDirectory, now_micros};
use crate::support::{Exporter, Metrics};

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn findings_are_listed_with_their_end_and_names_stay_text() {
    let data = DataDirectory::new();
    for (table, timestamp) in [
        ("orders", now_micros() * 1_000),
        ("customers", now_micros()),
        (MARKUP, IN_2099 + 1),
        (&"w".repeat(120), IN_2099),
    ] {
        data.add(&format!("shop/{table}"), 1, timestamp);
    }
    let exporter = Exporter::start(&format!(
        "[sstables]\ndirectories = [{:?}]\ninterval = '200ms'",
        data.path()
    ));

    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text("#stored", "3 tables ahead");
    assert!(
        tab.text(".notice.over")
            .contains("shop.orders is affected until")
    );
    inspect(&mut tab, "stored");
    let findings = tab.each::<String>("#stored li", "it.textContent");
    assert!(findings[0].starts_with("shop.orders") && findings[0].contains("nanoseconds"));
    assert!(
        findings[1].starts_with(&format!("shop.{MARKUP} ")),
        "{findings:?}"
    );
    assert!(findings[1].contains("Affected until 2099-01-01 00:00:00 UTC"));
    assert!(!findings.concat().contains("customers"));

    fs::remove_dir_all(data.path()).unwrap();
    tab.wait_for_text(".notice", "may hide future timestamps. SSTables:");
    assert!(tab.complaints().is_empty(), "{:?}", tab.complaints());
}
