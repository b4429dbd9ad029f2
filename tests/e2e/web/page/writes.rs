//! Writes, from segments that the test writes. The demo's page has those that need a schema.

use super::{Tab, inspect};
use crate::support::Metrics;
use crate::writes::encode::entry;
use crate::writes::files::{Database, delete, write};
use crate::writes::{DAY, following::follow};

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn a_future_delete_and_the_writes_it_hides_are_listed_with_their_key_only_on_request() {
    const TOKEN: &str = "token 3669586568035649545";
    let database = Database::new();
    let mut segment = database.mapped(1);
    let exporter = follow(&database.config());
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text("#writes", "No lost, future or late write was seen");
    let sight = tab.text("#sight");
    assert!(
        sight.contains("can pass unseen") && sight.contains("Without a schema"),
        "{sight}"
    );
    assert!(tab.text("#gaps").contains("takes a schema"));

    segment.append(&entry(&delete("zoë", DAY)));
    tab.wait_for_text(
        ".notice.over",
        "Those to shop.orders lately led by up to 24 h",
    );
    segment.append(&entry(&write("zoë", 0)));
    tab.wait_for_text(".notice.over", "shop.orders has lost 1 so far");
    assert_eq!(tab.text("#writes tbody"), "shop.orders 1 1 24 h 0");
    let ahead = &exporter.get("/api/v1/status").json()["stored"]["writes"]["tables"][0]["ahead"][0];
    let until = jiff::Timestamp::from_microsecond(ahead["timestamp_us"].as_i64().unwrap());
    let until = until.unwrap().strftime("%F %T UTC");
    let [future, lost] = tab
        .each::<String>("#writes li small", "it.innerText")
        .try_into()
        .unwrap();
    assert_eq!(
        future,
        format!("Affected until {until} by a partition delete; {TOKEN}")
    );
    assert!(
        lost.starts_with("Lost a write stamped") && lost.ends_with(TOKEN),
        "{lost}"
    );
    inspect(&mut tab, "writes");

    exporter.reload(database.config() + "show_keys = true");
    tab.wait_for_text("#writes li", &format!("{TOKEN}; key 0x7a6fc3ab"));
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn a_log_that_cannot_be_read_is_never_shown_as_one_without_lost_writes() {
    let database = Database::new();
    let _segment = database.mapped(1);
    let exporter = follow(&database.config());
    let mut tab = Tab::open(&exporter.url("/"));
    tab.wait_for_text("#writes", "No lost, future or late write was seen");

    drop(database);
    let writes = tab.wait_for_text("#writes", "Any lead can pass unseen: ");
    assert!(
        !writes.contains("No lost") && !writes.contains("A lead under"),
        "{writes}"
    );
    assert_eq!(
        tab.text(":is(#writes, #gaps) .badge"),
        "cannot tell cannot tell"
    );
}
