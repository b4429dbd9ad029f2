//! Real time daemons that steer the guest's clock, and are then killed.

use std::time::Duration;

use super::machine::{Guest, OUTSIDE};
use crate::support::{Metrics, Scrape, isolated, wait_for_within};
use crate::web::browser::Tab;

/// Enough clock updates for the exporter to learn how often they come.
const UPDATES: u32 = 7;
/// ntpd may use only one sample in eight, and the exporter waits for four such gaps.
const LONGEST_SILENCE: Duration = Duration::from_secs(240);

fn boot(programs: &[&str]) -> Guest {
    let mut guest = Guest::boot(programs);
    guest.start_exporter("");
    guest
}

fn daemon_up(scrape: &Scrape) -> Option<f64> {
    scrape.get("clockskew_time_daemon_up", &[])
}

/// Runs a daemon, and returns the scrapes from just before its death and from when that is seen.
fn run_and_kill(guest: &mut Guest, command: &str) -> [Scrape; 2] {
    assert_ne!(daemon_up(&guest.scrape()), Some(1.0), "none runs yet");
    guest.run(&format!("setsid {command} & daemon=$!"));

    let mut previous = 0.0;
    for _ in 0..UPDATES {
        guest.scrape_until("the daemon updates the clock", |scrape| {
            // The silence would count steering too, which ntpd does each second at first.
            let error = max_error(scrape);
            error < std::mem::replace(&mut previous, error)
        });
    }
    let alive = guest.scrape();
    assert_eq!(daemon_up(&alive), Some(1.0));

    guest.run("kill -KILL -$daemon");
    let dead = wait_for_within(LONGEST_SILENCE, "the death is seen", || {
        Some(guest.scrape()).filter(|it| daemon_up(it) == Some(0.0))
    });
    assert!(max_error(&dead) > 0.004, "it grows by 0.5 ms a second");
    assert!(max_error(&dead) < 16.0, "the kernel has not given up yet");
    [alive, dead]
}

fn synchronised(scrape: Scrape) -> bool {
    scrape.value("clockskew_kernel_synchronised", &[]) == 1.0
}

fn chronyd(directives: &str) -> String {
    format!("chronyd -d -u root 'server {OUTSIDE} minpoll 0 maxpoll 0' {directives}")
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn chronyd_with_rtcsync_is_found_dead_while_the_kernel_still_claims_sync() {
    isolated(|| {
        let scrapes = run_and_kill(&mut boot(&[]), &chronyd("rtcsync"));
        assert_eq!(scrapes.map(synchronised), [true, true]);
    });
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn chronyd_without_rtcsync_is_found_alive_although_the_kernel_denies_sync() {
    isolated(|| {
        let scrapes = run_and_kill(&mut boot(&[]), &chronyd(""));
        assert_eq!(scrapes.map(synchronised), [false, false]);
    });
}

#[test]
#[ignore = "needs QEMU and Chromium; run tests/run"]
fn the_status_page_shows_a_daemon_at_work() {
    isolated(|| {
        let mut guest = boot(&[]);
        guest.run(&format!("setsid {} & true", chronyd("rtcsync")));
        let mut tab = Tab::open(&guest.url("/"));
        tab.wait_for_text("#host", "Time daemon at work, last seen");
        tab.wait_for_text("#host", "Kernel synchronised, within");
        assert!(!tab.text(".notice").contains("time daemon"));
        tab.screenshot("time-daemon");
    });
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn ntpd_is_found_alive_and_then_dead() {
    isolated(|| {
        let mut guest = boot(&["sbin/ntpd"]);
        guest.write("/etc/services", "ntp 123/udp");
        // Without a frequency to start from, it would leave the kernel alone for five minutes.
        guest.write(
            "/etc/ntp.conf",
            &format!("tinker freq 0\nserver {OUTSIDE} minpoll 0 maxpoll 0"),
        );
        let scrapes = run_and_kill(&mut guest, "/bin/ntpd -n -4 -c /etc/ntp.conf");
        assert_eq!(scrapes.map(synchronised), [true, true]);
    });
}

/// Its shortest poll interval is 16 s, but it also polls when it starts.
#[test]
#[ignore = "needs QEMU; run tests/run"]
fn timesyncd_is_found_alive_and_then_dead() {
    isolated(|| {
        let mut guest = boot(&["lib/systemd/systemd-timesyncd"]);
        guest.run("mkdir /etc/systemd && echo systemd-timesync:x:1:1::/: >> /etc/passwd");
        guest.write(
            "/etc/systemd/timesyncd.conf",
            &format!("[Time]\nNTP={OUTSIDE}\nFallbackNTP={OUTSIDE}"),
        );
        let restarts = "sh -c 'for _ in $(seq 100); do timeout 2 systemd-timesyncd; done'";
        let scrapes = run_and_kill(&mut guest, restarts);
        assert_eq!(scrapes.map(synchronised), [true, true]);
    });
}

fn max_error(scrape: &Scrape) -> f64 {
    scrape.value("clockskew_kernel_max_error_seconds", &[])
}

/// Where the maximum error ends up after nine hours in which nothing has reset it.
fn wait_until_alive_at_the_limit(guest: &Guest) {
    guest.scrape_until("it is found alive", |scrape| {
        max_error(scrape) == 16.0 && daemon_up(scrape) == Some(1.0)
    });
}

#[test]
#[ignore = "needs QEMU; run tests/run"]
fn daemons_that_only_steer_are_found_alive_and_then_dead() {
    isolated(|| {
        let mut guest = boot(&["sbin/ntpd", "sbin/ptp4l"]);
        guest.write("/etc/services", "ntp 123/udp");
        guest.write(
            "/etc/ntp.conf",
            &format!("tinker freq 20\nserver {OUTSIDE} minpoll 0 maxpoll 0"),
        );
        guest.run("setsid /bin/ntpd -x -n -4 -c /etc/ntp.conf & daemon=$!");
        guest.scrape_until("it resets the error, and then leaves it to grow", |it| {
            (0.002..1.0).contains(&max_error(it))
        });
        guest.run("adjust error 16");
        wait_until_alive_at_the_limit(&guest);
        guest.run("kill -KILL -$daemon");
        guest.scrape_until("the death is seen", |it| daemon_up(it) == Some(0.0));

        // As a PTP daemon does that sets nothing but the frequency.
        guest.run("for ppm in 1 2 3 4 0; do adjtimex -q -f $((ppm << 16)); sleep 0.5; done");
        wait_until_alive_at_the_limit(&guest);
        ptp4l_resets_the_error_too(&mut guest);
    });
}

/// Its master is in the guest as well, at the other end of a virtual cable.
fn ptp4l_resets_the_error_too(guest: &mut Guest) {
    guest.run("modprobe veth && ip link add type veth");
    guest.run("ip link set veth0 up && ip link set veth1 up");
    let ptp4l = "ptp4l -2 -S --logAnnounceInterval -2 --logSyncInterval -2 \
                 --logMinDelayReqInterval -2 --tx_timestamp_timeout 1000 --pi_integral_const 0.01";
    guest.run(&format!(
        "{ptp4l} -i veth0 --free_running 1 --uds_address /run/a &"
    ));
    guest.run(&format!("{ptp4l} -i veth1 -s --uds_address /run/b &"));
    guest.scrape_until("ptp4l steers the clock", |scrape| {
        max_error(scrape) < 1.0 && daemon_up(scrape) == Some(1.0)
    });
}
