//! What can happen to a machine. Each fault begins at once.

use clockskew_exporter::skew::{Nanos, Rate};

use super::World;
use super::daemon::Kind;
use super::oracle::UNSEEN_STEP;

impl World {
    pub fn step(&mut self, machine: usize, size: Nanos) {
        self.clocks[machine].step(self.now, size);
        if let Some(host) = self.hosts.get_mut(machine) {
            host.ledger.stepped = self.now;
            if size.abs() > UNSEEN_STEP && self.now >= host.paused_until {
                host.ledger.noticeably_stepped = self.now;
            }
            // The kernel wakes the prober.
            if self.is_running(machine) {
                self.wake(machine);
            }
        }
    }

    /// Makes the clock gain on true time from now on.
    pub fn drift(&mut self, machine: usize, ppm: f64) {
        self.clocks[machine].run_at(self.now, Rate::from_ppm(ppm));
    }

    /// Moves the clock by `size` at `ppm`, after which it keeps true time's pace.
    pub fn slew(&mut self, machine: usize, size: Nanos, ppm: f64) {
        self.drift(machine, ppm.copysign(size.as_secs_f64()));
        self.clocks[machine].run_at(self.now + size.abs().scale(1e6 / ppm), Rate(0.0));
    }

    /// Stops the process. The clock runs on, and the kernel stamps and queues packets.
    pub fn stall(&mut self, host: usize, length: Nanos) {
        self.hosts[host].paused_until = self.now + length;
    }

    /// Pauses a virtual machine: its clocks stop too, and nothing inside it can tell.
    pub fn freeze(&mut self, host: usize, length: Nanos) {
        self.stall(host, length);
        self.clocks[host].freeze(self.now, length);
    }

    /// The host hears nothing, and wakes with its clock brought up to date.
    pub fn suspend(&mut self, host: usize, length: Nanos) {
        self.stall(host, length);
        self.hosts[host].deaf_until = self.now + length;
        self.clocks[host].suspend(self.now, length);
    }

    /// Ends the exporter's process, and starts another after `length`.
    pub fn stop(&mut self, host: usize, length: Nanos) {
        self.stall(host, length);
        self.hosts[host].deaf_until = self.now + length;
        self.plan_in(length, host, Kind::Restart);
    }

    pub fn mend_discovery(&mut self) {
        self.plan.undiscovering.clear();
    }

    pub fn is_running(&self, host: usize) -> bool {
        self.now >= self.hosts[host].paused_until
    }
}
