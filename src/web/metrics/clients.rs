//! Writers that nobody watches.

use super::Exposition;
use crate::model::StoredReport;

pub fn write(out: &mut Exposition, report: &StoredReport) {
    let databases = || {
        let sources = report.sources.iter();
        sources.filter_map(|it| Some((it.database.as_str(), it.clients.as_ref()?)))
    };
    out.family(
        "clockskew_unwatched_clients",
        "Connected client addresses that are neither listed peers nor hosts that probe this one.",
        ["database"],
        databases().map(|(database, clients)| ([database], clients.unwatched)),
    );
    out.family(
        "clockskew_clients_doubt_info",
        "Why clockskew_unwatched_clients is absent.",
        ["database", "reason"],
        databases().filter_map(|(database, clients)| {
            Some(([database, clients.doubt.as_ref()?.reason()], true))
        }),
    );
}
