//! The budget that each table needs, from the gaps between its overwrites.

use maud::{Markup, html};

use super::numbers::{amount, percent};
use super::parts::{figures, section};
use super::writes::{cannot_tell, label};
use crate::model::{Assessment, GapReport, StoreDoubt, WritesReport};
use crate::skew::Nanos;

pub fn render(report: &WritesReport, doubt: Option<&StoreDoubt>, node: &Assessment) -> Markup {
    let mut tables: Vec<_> = (report.tables.iter())
        .filter_map(|table| Some((table, table.gaps.as_ref()?)))
        .collect();
    tables.sort_by_key(|(table, gaps)| (gaps.floor, &table.keyspace, &table.table));
    let rows: Vec<_> = (tables.iter())
        .map(|(table, gaps)| (label(table), cells(gaps)))
        .collect();
    let budget = format!("Within the {} budget", node.budget);
    let heads = ["Overwrites", "99.9% exceed", &budget, "Within the spread"];
    let body = html! {
        @if rows.is_empty() && doubt.is_some() {
            (cannot_tell())
        } @else if rows.is_empty() && !report.sight.has_schema {
            p .empty { "This takes a schema, and so a " code { "[[cassandra]]" } " login." }
        } @else if rows.is_empty() {
            p .empty { "No overwrite has been seen." }
        } @else {
            (figures(heads, &rows))
            p .note {
                "This overstates the risk, since writes from one driver instance cannot swap. \
                 Coordinators stamp in whole milliseconds, so their gaps are no finer than that."
            }
        }
    };
    let caption = "The gaps between writes to one cell. Skew larger than a gap can swap the two.";
    section("gaps", "Measured budget", caption, body)
}

fn cells(gaps: &GapReport) -> [Markup; 4] {
    [
        html! { (amount(gaps.overwrites)) },
        html! { b { @if gaps.floor == Nanos::ZERO { "0" } @else { (gaps.floor) } } },
        html! { (percent(gaps.under_budget)) },
        html! { (gaps.under_spread.map_or("–".to_owned(), percent)) },
    ]
}
