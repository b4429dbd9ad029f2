//! Prometheus's `file_sd` files.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::{QUICK, measures, sources_are};
use crate::support::{Exporter, Metrics, exporter_command, run};

fn watching(folder: &TempDir, pattern: &str) -> Exporter {
    let pattern = folder.path().join(pattern);
    Exporter::start(&format!("{QUICK}files = [{pattern:?}]"))
}

fn json(peer: &Exporter) -> String {
    format!(r#"[{{"targets": ["{}"]}}]"#, peer.peers)
}

#[test]
fn json_and_yaml_files_merge_with_the_static_list_and_are_followed() {
    let [a, b, c, d] = [(); 4].map(|()| Exporter::start(""));
    let node = Exporter::start("");
    let folder = node.config_path().with_file_name("sd");
    fs::create_dir(&folder).unwrap();
    let write = |name, text: String| fs::write(folder.join(name), text).unwrap();
    write("1.json", json(&a));
    let yaml = format!("- targets:\r\n  - {}\r\n  - {}\r\n", b.peers, c.peers);
    write("2.yml", format!("\u{feff}{yaml}  labels: {{job: db}}\r\n"));
    node.reload(format!(
        "{QUICK}targets = ['{}']\nfiles = ['sd/*']",
        c.peers
    ));

    let scrape = measures(&node, [a.peers, b.peers, c.peers]);
    assert_eq!(scrape.value("clockskew_peer_targets", &[]), 3.0);
    write("3.json", json(&d));
    write("1.json", "[]".into());
    measures(&node, [b.peers, c.peers, d.peers]);
    fs::remove_file(folder.join("2.yml")).unwrap();
    measures(&node, [c.peers, d.peers]);
}

#[test]
fn a_broken_file_keeps_the_last_good_list_and_raises_a_metric() {
    let [old, new] = [(); 2].map(|()| Exporter::start(""));
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("peers.json");
    fs::write(&path, json(&old)).unwrap();
    let node = watching(&folder, "peers.json");
    measures(&node, [old.peers]);

    let write = |text: &str| fs::write(&path, text).unwrap();
    let damages: [(&dyn Fn(), &str); 5] = [
        (&|| write(&json(&new)[..20]), "EOF while parsing"),
        (&|| write(""), "the file is empty"),
        (&|| write(r#"[{"targets": ["a:0"]}]"#), "65535 at line 1"),
        (
            &|| File::create(&path).unwrap().set_len(1 << 32).unwrap(),
            "larger than the limit of 8388608 bytes",
        ),
        (&|| fs::remove_file(&path).unwrap(), "no file matches"),
    ];
    let mut failures = 0.0;
    for (damage, why) in damages {
        damage();
        node.wait_for_log(why);
        sources_are(&node, false);
        node.scrape_until("the failure is counted", |it| {
            let now = it.sum("clockskew_discovery_failures_total", &[]);
            now > std::mem::replace(&mut failures, now)
        });
        measures(&node, [old.peers]);
    }

    write(&json(&new));
    measures(&node, [new.peers]);
    sources_are(&node, true);
}

#[test]
fn a_config_map_is_followed_when_its_link_is_swapped() {
    let peers = [(); 2].map(|()| Exporter::start(""));
    let folder = TempDir::new().unwrap();
    let at = |name: &str| folder.path().join(name);
    symlink("..data/peers.json", at("peers.json")).unwrap();
    let node = watching(&folder, "*.json");
    sources_are(&node, false);

    for (version, peer) in ["..1", "..2"].into_iter().zip(&peers) {
        fs::create_dir(at(version)).unwrap();
        fs::write(at(version).join("peers.json"), json(peer)).unwrap();
        symlink(version, at("..next")).unwrap();
        fs::rename(at("..next"), at("..data")).unwrap();
        measures(&node, [peer.peers]);
    }
}

#[test]
fn check_reads_another_exporters_list_and_does_not_pass_on_part_of_it() {
    let peer = Exporter::start("");
    let folder = TempDir::new().unwrap();
    let write = |name, text: &str| fs::write(folder.path().join(name), text).unwrap();
    let port = peer.peers.port();
    let files = format!("files = [{{ path = '*.yml', port = {port} }}]");
    write(
        "c.toml",
        &format!("budget = '9s'\n{QUICK}listen = '127.0.0.1:0'\n{files}"),
    );
    write("nodes.yml", "- targets: ['127.0.0.1:9100']");
    let check = |wait: &str| {
        let args = ["check", "--config.file=c.toml", wait];
        run(exporter_command().current_dir(&folder).args(args))
    };

    let whole = check("--wait=30s");
    assert_eq!(whole.code, Some(0), "{whole:?}");
    assert!(whole.stdout.contains(&peer.peers.to_string()), "{whole:?}");

    write("more.yml", "- targets: [");
    let part = check("--wait=1s");
    assert_eq!(part.code, Some(1), "{part:?}");
    assert!(part.stderr.contains("more.yml"), "{part:?}");
}
