//! What the chart renders. `.ci/checks/deploy.sh` lints it and checks Kubernetes' schemas.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::pod::Manifests;
use crate::alerts::shipped::{ROUTING, RULE_FILES, items, yaml};
use crate::support::{
    Alertmanager, Exporter, Process, Prometheus, Webhook, exporter_command, free_address,
    free_port, repository, run, succeed, tool,
};

const CHART: &str = "deploy/helm/clockskew-exporter";

/// `values` is `minimal` or `full`.
fn template(chart: &Path, values: &str) -> Command {
    let mut helm = tool("helm");
    helm.args(["template", "orders", "--namespace=shop"])
        .arg(chart)
        .arg("--values")
        .arg(repository(&format!("{CHART}/ci/{values}-values.yaml")));
    helm
}

fn render(values: &str, flags: &[&str]) -> Manifests {
    Manifests::parse(&succeed(template(&repository(CHART), values).args(flags)))
}

#[test]
#[ignore = "needs Helm; run tests/run"]
fn every_rendered_pod_is_validly_configured() {
    render("minimal", &[]).exporter("DaemonSet").check();
    let full = render("full", &[]);
    full.exporter("DaemonSet").check();
    full.exporter("Deployment").check();
}

#[test]
#[ignore = "needs Helm; run tests/run"]
fn cassandras_directories_are_mounted_from_the_node_only_when_asked_for() {
    let on_the_node = |manifests: Manifests| -> Vec<Value> {
        let volumes = manifests.data_volumes("DaemonSet").into_iter();
        volumes.map(|it| it["hostPath"]["path"].clone()).collect()
    };
    assert_eq!(on_the_node(render("minimal", &[])), [""; 0]);
    let log = "/mnt/fast disk/commitlog";
    let alone = render("minimal", &[&format!("--set=commitLog.hostPath={log}")]);
    alone.exporter("DaemonSet").check();
    assert_eq!(on_the_node(alone), [log]);
    let all = ["/var/lib/cassandra/data", "/mnt/disk 2/data", log];
    assert_eq!(on_the_node(render("full", &[])), all);
}

#[test]
#[ignore = "needs Helm; run tests/run"]
fn wrong_values_are_refused_by_name() {
    for (setting, named) in [
        ("budget=5", "budget"),
        ("peers.target={db-1}", "target"),
        ("peers.keyId=1", "peers.keySecret"),
        ("prometheusRule.runbookUrl=docs/runbook.md", "runbookUrl"),
        ("commitLog.hostPath=commitlog", "hostPath"),
        ("commitLog.memory=64", "memory"),
        ("image.repository=", "image.repository"),
    ] {
        let helm = run(template(&repository(CHART), "minimal").args(["--set", setting]));
        assert!(helm.code != Some(0), "{setting}");
        assert!(helm.stderr.contains(named), "{helm:?}");
    }
}

#[test]
fn the_chart_links_to_the_rules_and_dashboards_and_has_the_crate_s_version() {
    for folder in ["rules", "dashboards"] {
        for file in fs::read_dir(repository(&format!("{CHART}/files/{folder}"))).unwrap() {
            let path = file.unwrap().path();
            assert!(path.is_symlink() && path.is_file(), "{}", path.display());
        }
    }
    let chart = yaml(&format!("{CHART}/Chart.yaml"));
    assert_eq!(chart["appVersion"], env!("CARGO_PKG_VERSION"));
}

#[test]
#[ignore = "needs Helm; run tests/run"]
fn the_packaged_chart_adds_only_labels_and_runbook_links_to_the_rules_and_dashboards() {
    let folder = TempDir::new().unwrap();
    let mut helm = tool("helm");
    succeed(
        helm.current_dir(&folder)
            .arg("package")
            .arg(repository(CHART)),
    );
    let archive = fs::read_dir(&folder).unwrap().next().unwrap().unwrap();
    let manifests = Manifests::parse(&succeed(&mut template(&archive.path(), "full")));

    let groups = RULE_FILES[..2].iter();
    let groups = groups.flat_map(|file| items(&yaml(file)["groups"]).to_vec());
    let mut groups: Vec<_> = groups.collect();
    let rules = groups
        .iter_mut()
        .flat_map(|it| it["rules"].as_array_mut().unwrap());
    for rule in rules.filter(|rule| rule["alert"].is_string()) {
        let anchor = rule["alert"].as_str().unwrap().to_lowercase();
        let url = format!("https://wiki.example/clocks/runbook.md#{anchor}");
        rule["annotations"]["runbook_url"] = url.into();
        rule["labels"]["namespace"] = "shop".into();
        rule["labels"]["team"] = "storage".into();
    }
    let rules = &manifests.first("PrometheusRule")["spec"];
    assert_eq!(*rules, json!({"groups": groups}));

    let mut maps = manifests.all("ConfigMap");
    let map = maps.find(|it| it["metadata"]["labels"]["grafana_dashboard"] == "1");
    for name in ["fleet", "node"] {
        let json = map.unwrap()["data"][format!("clockskew-{name}.json")].as_str();
        let rendered: Value = serde_json::from_str(json.unwrap()).unwrap();
        assert_eq!(rendered, yaml(&format!("dashboards/{name}.json")));
    }
}

/// The ServiceMonitor's relabelings, under the names that the operator gives them.
fn relabel_configs(manifests: &Manifests) -> Value {
    let relabelings = &manifests.first("ServiceMonitor")["spec"]["endpoints"][0]["relabelings"];
    let text = relabelings.to_string();
    let text = text.replace("sourceLabels", "source_labels");
    serde_json::from_str(&text.replace("targetLabel", "target_label")).unwrap()
}

/// The operator puts an `AlertmanagerConfig`'s routes under one that matches its namespace.
#[test]
#[ignore = "needs Helm, Prometheus and Alertmanager; run tests/run"]
fn a_page_passes_the_operator_s_routing_and_keeps_the_external_cluster_label() {
    let enable = "--set=serviceMonitor.enabled=true,prometheusRule.enabled=true";
    let manifests = render("minimal", &[enable]);
    let webhook = Webhook::start();
    let mut route = yaml(ROUTING)["route"].take();
    route["matchers"] = json!([r#"namespace = "shop""#]);
    let receiver = |name| json!({"name": name, "webhook_configs": [{"url": webhook.url()}]});
    let routing = json!({
        "route": {"receiver": "null", "routes": [route]},
        "receivers": [{"name": "null"}, receiver("pager"), receiver("tickets")],
    });
    let alertmanager = Alertmanager::start(&routing.to_string());

    let nodes = Exporter::mesh(["0s", "200ms"]);
    let targets = nodes.each_ref().map(|node| {
        json!({"targets": [node.web], "labels": {"__meta_kubernetes_pod_node_name": node.web}})
    });
    let folder = TempDir::new().unwrap();
    let rules = &manifests.first("PrometheusRule")["spec"];
    fs::write(folder.path().join("rules.yml"), rules.to_string()).unwrap();
    let external =
        json!({"cluster": "prod-eu", "clockskew_runbook": "https://wiki.example/clocks"});
    let config = json!({
        "global": {"scrape_interval": "1s", "external_labels": external},
        "rule_files": ["rules.yml"],
        "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager.address]}]}]},
        "scrape_configs": [{
            "job_name": "serviceMonitor/shop/orders-clockskew/0",
            "static_configs": targets,
            "relabel_configs": relabel_configs(&manifests),
        }],
    });
    let prometheus = Prometheus::start_in(folder, &config.to_string());
    prometheus.wait_for(r#"ALERTS{alertstate="firing"}"#);

    let page = webhook.wait_for("a page", |it| it["receiver"] == "pager");
    assert_eq!(page["commonLabels"]["cluster"], "prod-eu");
    let link = "https://wiki.example/clocks#clockskewoverbudget";
    assert_eq!(page["commonAnnotations"]["runbook_url"], link);
}

/// Loopback addresses stand in for the pods', and dnsmasq for the cluster's DNS.
#[test]
#[ignore = "needs Helm, dnsmasq and Prometheus; run tests/run"]
fn pods_find_each_other_through_the_service_and_the_drill_is_named() {
    let (port, dns) = (free_port(), free_address());
    let manifests = render(
        "minimal",
        &[
            &format!("--set=port={port},drill.offset=200ms,serviceMonitor.enabled=true"),
            // This lands in the configuration's last table, the Service's [[peers.dns]].
            &format!("--set-literal=extraConfig=name_server = \"{dns}\""),
            "--set=peers.refreshInterval=1s,serviceMonitor.cluster=orders",
        ],
    );
    let pods = [(2, "DaemonSet"), (3, "DaemonSet"), (4, "Deployment")].map(|(host, kind)| {
        let address = SocketAddr::from(([127, 0, 0, host], port));
        (address, kind, manifests.exporter(kind))
    });

    let service = manifests.service_name("shop");
    let records = pods.iter();
    let records = records.map(|(at, ..)| format!("--host-record={service},{}", at.ip()));
    let _dnsmasq = Process::spawn(
        tool("dnsmasq")
            .args(["--no-daemon", "--conf-file=/dev/null", "--no-hosts"])
            .args(["--no-resolv", "--local=/cluster.local/"])
            .args(["--bind-interfaces", "--listen-address=127.0.0.1"])
            .arg(format!("--port={}", dns.port()))
            .args(records),
    );
    let _running = pods.each_ref().map(|(address, _, container)| {
        Process::spawn(
            exporter_command()
                .args(&container.args)
                .arg(format!("--web.listen-address={address}"))
                .arg(format!("--peers.listen-address={address}")),
        )
    });

    let targets = pods.each_ref().map(|(address, kind, _)| {
        let labels = &manifests.first(kind)["spec"]["template"]["metadata"]["labels"];
        json!({"targets": [address], "labels": {
            "__meta_kubernetes_pod_node_name": format!("node-{}", address.ip()),
            "__meta_kubernetes_pod_label_app_kubernetes_io_component":
                labels["app.kubernetes.io/component"],
        }})
    });
    let config = json!({"scrape_configs": [{
        "job_name": "serviceMonitor/shop/orders-clockskew/0",
        "scrape_interval": "1s",
        "static_configs": targets,
        "relabel_configs": relabel_configs(&manifests),
    }]});
    let prometheus = Prometheus::start(&config.to_string());
    for (instance, outlier) in [("node-127.0.0.2", 0), ("node-127.0.0.3", 0), ("drill", 1)] {
        let labels = format!(r#"job="clockskew", cluster="orders", instance="{instance}""#);
        prometheus.wait_for(&format!(
            "clockskew_node_outlier{{{labels}}} == {outlier} \
             and on (instance) sum by (instance) (clockskew_peer_up) == 2"
        ));
    }
}
