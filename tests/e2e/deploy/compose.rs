//! The Compose stack, as Compose itself reads it. No container is started.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use super::Root;
use crate::alerts::shipped::{items, yaml};
use crate::support::{exporter_command, repository, succeed, tool};

fn services() -> Value {
    let stack = succeed(
        tool("docker-compose")
            .env_remove("SKEW")
            .arg("--file")
            .arg(repository("deploy/compose/compose.yaml"))
            .args(["config", "--format=json"]),
    );
    serde_json::from_str::<Value>(&stack).unwrap()["services"].take()
}

fn mount(service: &Value) -> Root {
    let root = Root::new();
    for volume in items(&service["volumes"]) {
        let source = volume["source"].as_str().unwrap();
        assert!(fs::exists(source).unwrap(), "{source}");
        symlink(source, root.prepare(volume["target"].as_str().unwrap())).unwrap();
    }
    root
}

#[test]
#[ignore = "needs Compose; run tests/run"]
fn every_exporter_is_validly_configured_probed_and_scraped() {
    let services = services();
    let mut exporters = BTreeSet::new();
    for (name, service) in services.as_object().unwrap() {
        if service["build"]["dockerfile"] == "deploy/Dockerfile" {
            let root = mount(service);
            let args = items(&service["command"]).iter();
            let args = args.map(|arg| root.relocate(arg.as_str().unwrap()));
            succeed(exporter_command().args(args).arg("--config.check"));
            exporters.insert(name.as_str());
        }
    }
    assert_eq!(exporters.len(), 3);

    let config = fs::read_to_string(repository("deploy/compose/config.toml")).unwrap();
    let config: Value = toml::from_str(&config).unwrap();
    let prometheus = yaml("deploy/compose/prometheus.yml");
    let scraped = &prometheus["scrape_configs"][0]["static_configs"][0]["targets"];
    for targets in [&config["peers"]["targets"], scraped] {
        let hosts = items(targets).iter();
        let hosts = hosts.map(|it| it.as_str().unwrap().trim_end_matches(":10123"));
        assert_eq!(hosts.collect::<BTreeSet<_>>(), exporters);
    }
}

#[test]
#[ignore = "needs Compose, promtool and amtool; run tests/run"]
fn prometheus_and_alertmanager_accept_what_is_mounted() {
    let services = services();
    let root = mount(&services["prometheus"]);
    let config = root.path("/etc/prometheus/prometheus.yml");
    let report = succeed(tool("promtool").args(["check", "config"]).arg(config));
    assert!(report.contains("2 rule files found"), "{report}");

    let root = mount(&services["alertmanager"]);
    let config = root.path("/etc/alertmanager/alertmanager.yml");
    succeed(tool("amtool").arg("check-config").arg(config));
}

#[test]
#[ignore = "needs Compose; run tests/run"]
fn grafana_s_provisioning_leads_to_the_dashboards_and_to_prometheus() {
    let services = services();
    let root = mount(&services["grafana"]);
    let provisioned = |file: &str| {
        let path = root.path("/etc/grafana/provisioning").join(file);
        yaml(path.to_str().unwrap())
    };

    let provider = provisioned("dashboards/clockskew.yml");
    let folder = root.path(
        provider["providers"][0]["options"]["path"]
            .as_str()
            .unwrap(),
    );
    assert!(folder.join("fleet.json").is_file() && folder.join("node.json").is_file());

    let port = &services["prometheus"]["ports"][0]["target"];
    let source = provisioned("datasources/prometheus.yml");
    let url = format!("http://prometheus:{port}");
    assert_eq!(source["datasources"][0]["url"], url);
}
