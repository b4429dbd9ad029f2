//! The measurements as a table for a terminal.

use std::iter;

use crate::model::{Assessment, Failure, Measurement, NameReport, PeerReport, ServerReport};

type Row = [String; 5];

pub fn render(assessment: &Assessment) -> String {
    let head = ["TARGET", "KIND", "SKEW", "ROUND TRIP", "VERDICT"].map(String::from);
    let peers = assessment.peers.iter().map(peer_row);
    let servers = assessment.tier.servers.iter().flat_map(server_rows);
    let rows: Vec<Row> = iter::once(head).chain(peers).chain(servers).collect();
    align(&rows, &[2, 3])
        .into_iter()
        .map(|line| line + "\n")
        .collect()
}

/// One line for each row, with the columns in `right` set flush right.
pub(super) fn align<const N: usize>(rows: &[[String; N]], right: &[usize]) -> Vec<String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).enumerate();
        let cells = cells.map(|(column, (cell, width))| match right.contains(&column) {
            true => format!("{cell:>width$}"),
            false => format!("{cell:width$}"),
        });
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Each server of a name, with its address wherever the name has several.
pub fn servers_of(name: &NameReport) -> impl Iterator<Item = (String, &ServerReport)> {
    name.addresses.iter().map(|server| match server.address {
        Some(address) if name.addresses.len() > 1 => {
            (format!("{} at {}", name.server, address.ip()), server)
        }
        _ => (name.server.to_string(), server),
    })
}

fn peer_row(peer: &PeerReport) -> Row {
    let order = peer
        .order_margin
        .zip(peer.ordered)
        .map(|(margin, ordered)| match ordered {
            true => format!("ordered, margin {margin}"),
            false => "not ordered".to_owned(),
        });
    let notes = [
        peer.doubt.map(|doubt| doubt.explanation().to_owned()),
        (peer.outlier == Some(true)).then(|| "outlier".to_owned()),
        order,
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    let verdict = match peer.measurement {
        None => down(peer.failure),
        Some(_) if notes.is_empty() => peer.state.to_string(),
        Some(_) => format!("{} ({})", peer.state, notes.join("; ")),
    };
    // A zone's name is the user's text, and must not be able to steer the terminal.
    let kind = peer
        .zone
        .as_ref()
        .map_or("peer".to_owned(), |zone| format!("peer in {zone}"));
    row(
        peer.peer.to_string(),
        printable(&kind),
        peer.measurement,
        verdict,
    )
}

pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}

fn server_rows(name: &NameReport) -> impl Iterator<Item = Row> {
    servers_of(name).map(|(label, server)| {
        let verdict = match (server.verdict, server.witness) {
            (Some(verdict), Some(false)) => format!("{verdict} (follows its host's own clock)"),
            (Some(verdict), _) => verdict.to_string(),
            (None, _) => down(server.failure),
        };
        row(label, "ntp".to_owned(), server.measurement, verdict)
    })
}

fn down(failure: Option<Failure>) -> String {
    failure.map_or_else(
        || "down (no answer yet)".into(),
        |reason| format!("down ({reason})"),
    )
}

fn row(target: String, kind: String, measurement: Option<Measurement>, verdict: String) -> Row {
    let [skew, round_trip] = measurement.map_or_else(
        || ["-", "-"].map(String::from),
        |measured| [measured.skew.to_string(), measured.round_trip.to_string()],
    );
    [target, kind, skew, round_trip, verdict]
}
