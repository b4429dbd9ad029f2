//! The measurements as a table for a terminal.

use crate::snapshot::{Failure, Measurement, NodeReport, PeerKind, PeerReport, ServerReport};

type Row = [String; 5];

pub fn render(report: &NodeReport) -> String {
    let head = ["TARGET", "KIND", "SKEW", "ROUND TRIP", "VERDICT"].map(String::from);
    let peers = report.peers.iter().map(peer_row);
    let servers = report.tier.servers.iter().map(server_row);
    let rows: Vec<Row> = [head].into_iter().chain(peers).chain(servers).collect();

    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let [a, b, c, d] = [0, 1, 2, 3].map(|column| width(column).unwrap_or(0));
    let line = |[target, kind, skew, round_trip, verdict]: &Row| {
        format!("{target:a$}  {kind:b$}  {skew:>c$}  {round_trip:>d$}  {verdict}\n")
    };
    rows.iter().map(line).collect()
}

fn peer_row(peer: &PeerReport) -> Row {
    let verdict = match (peer.measurement, peer.kind, peer.outlier) {
        (None, ..) => down(peer.failure),
        (_, Some(PeerKind::NtpServer), _) => {
            format!("{} (an NTP server, not an exporter)", peer.state)
        }
        (_, _, Some(true)) => format!("{} (outlier)", peer.state),
        _ => peer.state.to_string(),
    };
    row(peer.peer.as_str(), "peer", peer.measurement, verdict)
}

fn server_row(server: &ServerReport) -> Row {
    let verdict = server
        .verdict
        .map_or_else(|| down(server.failure), |verdict| verdict.to_string());
    row(server.server.as_str(), "ntp", server.measurement, verdict)
}

fn down(failure: Option<Failure>) -> String {
    failure.map_or_else(
        || "down (no answer yet)".into(),
        |reason| format!("down ({reason})"),
    )
}

fn row(target: &str, kind: &str, measurement: Option<Measurement>, verdict: String) -> Row {
    let [skew, round_trip] = measurement.map_or_else(
        || ["-", "-"].map(String::from),
        |measured| [measured.skew.to_string(), measured.round_trip.to_string()],
    );
    [target.into(), kind.into(), skew, round_trip, verdict]
}
