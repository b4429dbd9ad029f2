//! The status page of real exporters, in a real browser.
//!
//! Real steps, jumps and time daemons need the guest, so `guest` looks at those.

mod clocks;
mod crowded;
mod host;
mod refresh;
mod stored;
mod verdicts;
mod writes;

use super::browser::{DESKTOP, PHONE, Tab};
use crate::support::{Metrics, Process, exporter_command, free_address, http, wait_until};

/// Text that would show if it were taken for markup or for a template.
const MARKUP: &str = r#"<img src=x onerror="alert('&amp;')"><!--{script}"#;

/// The start of that year, as a write timestamp.
const IN_2099: i64 = 4_070_908_800_000_000;

/// Each two pieces of text that are drawn over each other.
const OVERLAPS: &str = "(() => {
    const shown = [...document.querySelectorAll('main :not(.unseen)')].filter(it => it.checkVisibility());
    const texts = shown.flatMap(it => [...it.childNodes]).filter(it => it.data?.trim());
    const boxes = texts.flatMap(text => {
        const range = new Range();
        range.selectNode(text);
        return [...range.getClientRects()].map(box => Object.assign(box, { text }));
    });
    const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
    const clash = (a, b) => shared(a, b, 'left', 'right') > 1 && shared(a, b, 'top', 'bottom') > 4;
    return boxes.flatMap((a, index) => boxes.slice(0, index)
        .filter(b => clash(a, b)).map(b => `${a.text.data} | ${b.text.data}`));
})()";

/// Checks the page as it stands, wide and narrow, light and dark, and saves two screenshots.
pub fn inspect(tab: &mut Tab, name: &str) {
    assert_eq!(tab.evaluate::<u32>("document.images.length"), 0);
    for (width, scheme, view) in [(PHONE, "dark", "phone"), (DESKTOP, "light", "desktop")] {
        tab.resize(width);
        tab.prefer(scheme);
        tab.screenshot(&format!("{name}-{view}"));
        let outside = format!("it.getBoundingClientRect().right > {width} ? it.outerHTML : ''");
        let spilled = tab.each::<String>("main :not(.unseen), #top *, #lost *", &outside);
        assert_eq!(spilled.concat(), "", "{name} is wider than a {view}");

        assert_eq!(
            tab.evaluate::<Vec<String>>(OVERLAPS),
            [""; 0],
            "{name} on a {view}"
        );

        let [page, ink] = ["backgroundColor", "color"].map(|property| {
            let channels = format!(r"getComputedStyle(it).{property}.match(/\d+/g).map(Number)");
            tab.each::<[u8; 3]>("body", &channels)[0]
        });
        let (dark, light) = if scheme == "dark" {
            (page, ink)
        } else {
            (ink, page)
        };
        assert!(
            dark.iter().all(|&channel| channel < 50),
            "{scheme}: {dark:?}"
        );
        assert!(
            light.iter().all(|&channel| channel > 200),
            "{scheme}: {light:?}"
        );
    }
}

/// The selector of the rows in one state.
fn rows(state: &str, part: &str) -> String {
    format!("#clocks tr.{state} {part}")
}

#[test]
#[ignore = "needs Chromium; run tests/run"]
fn the_demo_names_the_fast_node_on_a_page_that_needs_nothing_else() {
    let address = free_address();
    let listen = format!("--web.listen-address={address}");
    let _demo = Process::spawn(exporter_command().args(["demo", &listen]));
    wait_until("the demo is ready", || {
        http::is_ok(&address.url("/-/ready"))
    });

    let mut tab = Tab::open(&address.url("/"));
    tab.wait_for_text("h1", "is ahead");
    let culprit = tab.text(&rows("over", ".name"));
    assert!(tab.text("h1").contains(&format!("{culprit} is ahead")));
    assert_eq!(
        tab.text("#clocks .group").to_lowercase(),
        "hosts ntp servers"
    );
    wait_until("both charts of the history have a line", || {
        tab.each::<bool>("#history .line", "it.getTotalLength() > 0") == [true; 2]
    });

    tab.wait_for_text(".notice", "Writes have been lost. shop.");
    tab.wait_for_text("#writes tbody", "shop.carts");
    tab.wait_for_text("#writes li", "Lost a cell write stamped");
    tab.wait_for_text("#writes li", "by a partition delete; token");
    let gaps = tab.wait_for_text("#gaps", "shop.sessions");
    for words in [
        "Within the 5 ms budget",
        "one driver instance",
        "whole milliseconds",
    ] {
        assert!(gaps.contains(words), "{gaps}");
    }

    tab.wait_for_refresh();
    inspect(&mut tab, "demo");
    let page = address.url("/");
    for url in tab.requests() {
        assert!(url == page || url.starts_with("data:"), "{url}");
    }
    assert!(tab.complaints().is_empty(), "{:?}", tab.complaints());
}
