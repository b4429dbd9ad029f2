//! One guest whose clock misbehaves, and two exporters outside whose clock does not.

use super::machine::{Guest, OUTSIDE};
use crate::support::{Exporter, Metrics, Scrape, free_address, peers_config};

/// Emulation and a busy machine make for wide intervals, so faults are sized against this budget.
pub const BUDGET: f64 = 0.1;

pub struct Cluster {
    pub guest: Guest,
    pub outside: [Exporter; 2],
}

impl Cluster {
    pub fn start() -> Self {
        Self::start_with("")
    }

    /// With further sections for the guest's exporter.
    pub fn start_with(sections: &str) -> Self {
        let mut guest = Guest::boot(&[]);
        let budget = format!("budget = \"{BUDGET}s\"\n");
        let addresses = [free_address(), free_address()];
        let from_inside = addresses.map(|address| format!("{OUTSIDE}:{}", address.port()));
        guest.start_exporter(&(budget.clone() + &peers_config(from_inside) + sections));
        let config = budget + &peers_config(addresses.iter().chain([&guest.address]));
        let outside = addresses.map(|address| {
            let node = Exporter::builder().config(&config);
            node.peers_address(address).start()
        });
        let cluster = Self { guest, outside };
        cluster.wait_for_agreement();
        cluster
    }

    pub fn wait_for_agreement(&self) {
        let agrees = |scrape: &Scrape| scrape.peers("within") == 2;
        self.guest.scrape_until("the guest agrees", agrees);
        for node in &self.outside {
            node.scrape_until("the outside agrees", agrees);
        }
    }
}

pub fn likely_cause(scrape: &Scrape) -> Option<&str> {
    let series = scrape.all("clockskew_likely_cause_info", &[]).pop();
    series.map(|series| series.label("cause"))
}
