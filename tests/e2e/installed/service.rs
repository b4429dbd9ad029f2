//! The packages under real systemd, in a guest that runs Debian.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use super::{NAME, VERSION, released};
use crate::dashboards::future_sstable;
use crate::deploy::future_segment;
use crate::guest::machine::{Guest, OUTSIDE};
use crate::support::{Exporter, Metrics, isolated, succeed, tool_path, wait_until};

const CONFIG: &str = "/etc/clockskew-exporter/config.toml";

/// With the packages and a node's data in `/srv`.
fn boot() -> Guest {
    let (folder, data, log) = (TempDir::new().unwrap(), future_sstable(), future_segment());
    let served = folder.path().join("srv");
    fs::create_dir(&served).unwrap();
    let old = tool_path(&format!("release/{NAME}_0.1.0+0f58278_amd64.deb"));
    for (source, name) in [
        (&*old, "old.deb"),
        (&released("amd64.deb"), "new.deb"),
        (&released("x86_64.rpm"), "new.rpm"),
        (data.path(), "data"),
        (log.path(), "commitlog"),
    ] {
        std::os::unix::fs::symlink(source, served.join(name)).unwrap();
    }
    succeed(
        Command::new("tar")
            .current_dir(&folder)
            .args(["-chf", "files.tar", "srv"]),
    );
    Guest::boot_into(&[&tool_path("server.tar"), &folder.path().join("files.tar")])
}

/// The unit is `Type=notify`, so the exporter answers as soon as a command has started it.
#[track_caller]
fn assert_serves(guest: &Guest, version: &str, budget: f64) {
    let scrape = guest.scrape();
    assert_eq!(
        scrape.value("clockskew_build_info", &[("version", version)]),
        1.0
    );
    assert_eq!(scrape.value("clockskew_budget_seconds", &[]), budget);
}

fn reload_with(guest: &mut Guest, config: &str, budget: f64) {
    guest.write(CONFIG, &format!("budget = \"{budget}s\"\n{config}"));
    guest.run("systemctl reload clockskew-exporter");
    guest.scrape_until("the new budget shows", |scrape| {
        scrape.value("clockskew_budget_seconds", &[]) == budget
    });
}

#[test]
#[ignore = "needs QEMU and the release files; run tests/installed"]
fn the_deb_upgrades_the_release_keeps_its_configuration_reloads_and_purges() {
    isolated(|| {
        let mut guest = boot();
        guest.run("dpkg --install /srv/old.deb");
        wait_until("the release answers", || {
            crate::support::http::is_ok(&guest.url("/-/healthy"))
        });
        assert_serves(&guest, "0.1.0+0f58278", 0.005);
        reload_with(&mut guest, "", 0.007);

        // With no input, a question about the edited file would fail.
        guest.run("dpkg --install /srv/new.deb </dev/null");
        assert_serves(&guest, VERSION, 0.007);
        guest.run("systemctl is-enabled clockskew-exporter");
        reload_with(&mut guest, "", 0.009);
        guest.write(CONFIG, "budget = 5");
        guest.run("! systemctl reload clockskew-exporter");
        assert_serves(&guest, VERSION, 0.009);

        guest.run("dpkg --purge clockskew-exporter");
        guest.run("! pgrep --uid clockskew");
        guest.run("! find /etc /usr -name '*clockskew-exporter*' | grep .");
    });
}

#[test]
#[ignore = "needs QEMU and the release files; run tests/installed"]
fn the_sandbox_admits_the_kernel_s_clock_state_its_timestamps_and_cassandra_s_files() {
    isolated(|| {
        let (mut guest, peer) = (boot(), Exporter::start(""));
        guest.run("dpkg --install /srv/new.deb");
        guest.run("systemd-sysusers --inline 'u cassandra'");
        guest.run("chown -R cassandra: /srv/data /srv/commitlog");
        guest.run("chmod -R u=rwX,g=rX,o= /srv/data /srv/commitlog");
        let config = format!(
            "peers.targets = [\"{OUTSIDE}:{}\"]\nntp.servers = [\"{OUTSIDE}\"]\n\
             sstables.directories = [\"/srv/data\"]\ncommit_log.directory = \"/srv/commitlog\"",
            peer.peers.port()
        );
        reload_with(&mut guest, &config, 0.5);
        let sources = ["sstable", "commitlog"];
        guest.scrape_until("without the group, neither can be read", |scrape| {
            sources.into_iter().all(|source| {
                let labels = [("source", source), ("reason", "directory")];
                scrape.get("clockskew_stored_down_info", &labels).is_some()
            })
        });

        guest.run(
            "install -D -m 644 -t /etc/systemd/system/clockskew-exporter.service.d \
             /usr/share/clockskew-exporter/systemd/cassandra.conf",
        );
        guest.run("systemctl daemon-reload && systemctl restart clockskew-exporter");
        guest.scrape_until("every source is read", |scrape| {
            let has = |name, labels: &[_]| !scrape.all(name, labels).is_empty();
            let finds = |it| {
                has(
                    "clockskew_stored_future_timestamp_seconds",
                    &[("source", it)],
                )
            };
            sources.into_iter().all(finds)
                && has("clockskew_kernel_max_error_seconds", &[])
                && has(
                    "clockskew_peer_timestamping_info",
                    &[("mode", "interleaved")],
                )
        });
        guest.run("status=/proc/$(systemctl show -P MainPID clockskew-exporter)/status");
        guest.run("grep -x 'Seccomp:.2' $status && grep -x 'CapBnd:.0*' $status");
        guest.run("test $(systemctl show -P NRestarts clockskew-exporter) = 0");
    });
}

#[test]
#[ignore = "needs QEMU and the release files; run tests/installed"]
fn the_rpm_installs_keeps_its_configuration_and_is_erased() {
    isolated(|| {
        let mut guest = boot();
        // Debian's rpm knows nothing of what is installed.
        guest.run("rpm --install --nodeps /srv/new.rpm");
        guest.run("systemctl enable --now clockskew-exporter");
        reload_with(&mut guest, "", 0.007);
        guest.run("rpm --reinstall --nodeps /srv/new.rpm");
        assert_serves(&guest, VERSION, 0.007);
        guest.run("rpm --erase clockskew-exporter");
        guest.run("! pgrep --uid clockskew && ! test -e /usr/bin/clockskew-exporter");
    });
}
