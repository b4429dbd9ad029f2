//! What the real exporters here cannot come by themselves.

use std::fs;
use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use axum::Router;
use tempfile::TempDir;

use crate::support::{ANY_PORT, Worker};

/// A data directory whose table `shop.cart` holds a timestamp a day ahead.
pub fn future_sstable() -> TempDir {
    let lead = Duration::from_secs(86_400);
    let stamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap() + lead;
    let stamp = i64::try_from(stamp.as_micros()).unwrap().to_be_bytes();
    let one_stats_section = [1_u32, 2, 12].map(u32::to_be_bytes);
    let (empty_histograms_and_position, deletion_times_and_ttls) = ([0; 20], [0; 16]);
    let file = [
        one_stats_section.as_flattened(),
        &empty_histograms_and_position,
        &stamp,
        &stamp,
        &deletion_times_and_ttls,
    ];

    let data = TempDir::new().unwrap();
    let table = data.path().join(format!("shop/cart-{:032x}", 1));
    fs::create_dir_all(&table).unwrap();
    fs::write(table.join("me-1-big-Statistics.db"), file.concat()).unwrap();
    data
}

/// The faults that need a clock of their own: this host steps, jumps, drifts and has no daemon.
/// Its server is far from true time, and has two addresses.
pub fn scripted_vm() -> (SocketAddr, Worker) {
    scripted(|events| {
        format!(
            "clockskew_clock_steps_total{{direction=\"backward\"}} {events}\n\
             clockskew_clock_steps_total{{direction=\"forward\"}} 0\n\
             clockskew_clock_last_step_seconds -2\n\
             clockskew_node_jumps_total {events}\n\
             clockskew_node_last_jump_seconds -0.3\n\
             clockskew_node_drift_ratio 50e-6\n\
             clockskew_peer_drift_ratio{{peer=\"db-0\"}} -50e-6\n\
             clockskew_node_time_to_budget_seconds 80\n\
             clockskew_time_daemon_up 0\n\
             clockskew_unwatched_clients{{database=\"main\"}} 0\n\
             clockskew_kernel_synchronised 1\n\
             clockskew_kernel_leap_pending -1\n\
             clockskew_kernel_clocksource_info{{clocksource=\"kvm-clock\"}} 1\n\
             clockskew_kernel_max_error_seconds 0.4\n\
             clockskew_kernel_frequency_ratio 12e-6\n\
             clockskew_ntp_root_delay_seconds{{server=\"pool\"}} 0.008\n\
             clockskew_ntp_root_dispersion_seconds{{server=\"pool\"}} 0.003\n\
             clockskew_ntp_address_offset_seconds{{server=\"pool\",address=\"one\"}} 0.001\n\
             clockskew_ntp_address_offset_seconds{{server=\"pool\",address=\"two\"}} 0.002\n"
        )
    })
}

/// What needs a Cassandra node: each second, `shop.cart` loses a write and takes two late ones.
/// Its host sees one peer jump, doubts another, and cannot list its SSTables.
pub fn scripted_replica() -> (SocketAddr, Worker) {
    scripted(|events| {
        let (cart, late) = (r#"keyspace="shop",table="cart""#, 2 * events);
        format!(
            "clockskew_writes_superseded_total{{{cart},kind=\"shadowed\"}} {events}\n\
             clockskew_writes_superseded_total{{{cart},kind=\"late\"}} {late}\n\
             clockskew_write_lead_peak_seconds{{{cart}}} 0.03\n\
             clockskew_write_sampled_ratio{{{cart}}} 0.25\n\
             clockskew_write_gap_floor_seconds{{{cart}}} 0.003\n\
             clockskew_write_gap_under_ratio{{{cart},limit=\"budget\"}} 0.02\n\
             clockskew_write_gap_under_ratio{{{cart},limit=\"spread\"}} 0.001\n\
             clockskew_stored_down_info{{source=\"sstable\",reason=\"directory\"}} 1\n\
             clockskew_commit_log_unseen_lead_seconds 0.009\n\
             clockskew_unwatched_clients{{database=\"main\"}} 2\n\
             clockskew_peer_jumps_total{{peer=\"vm\"}} {events}\n\
             clockskew_peer_doubt_info{{peer=\"balancer\",reason=\"several_clocks\"}} 1\n"
        )
    })
}

/// Serves what `scrape` makes of the seconds since the start.
fn scripted(scrape: fn(u64) -> String) -> (SocketAddr, Worker) {
    let listener = TcpListener::bind(ANY_PORT).unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let started = Instant::now();
    let router = Router::new().fallback(move || async move { scrape(started.elapsed().as_secs()) });
    let server = Worker::spawn(async {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        axum::serve(listener, router).await.unwrap();
    });
    (address, server)
}
