//! Kubernetes manifests, read as a kubelet would read them, and the sidecar example.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::Root;
use crate::alerts::shipped::{items, text};
use crate::support::{Exporter, exporter_command, succeed, wait_until};

/// The entries that the chart's values ask of the user's Secrets.
const SECRET: [(&str, &str); 2] = [
    ("keys", "4000000000 AES128 ASCII:0123456789abcdef"),
    ("web.yml", "basic_auth_users: {}"),
];

pub struct Manifests(Vec<Value>);

impl Manifests {
    pub fn parse(text: &str) -> Self {
        Self(serde_saphyr::from_multiple(text).unwrap())
    }

    pub fn all(&self, kind: &str) -> impl Iterator<Item = &Value> {
        self.0.iter().filter(move |it| it["kind"] == kind)
    }

    #[track_caller]
    pub fn first(&self, kind: &str) -> &Value {
        self.all(kind).next().expect(kind)
    }

    /// The name under which the cluster's DNS lists the Service's pods.
    pub fn service_name(&self, namespace: &str) -> String {
        let service = self.first("Service");
        assert_eq!(service["spec"]["clusterIP"], "None");
        let name = service["metadata"]["name"].as_str().unwrap();
        format!("{name}.{namespace}.svc.cluster.local")
    }

    /// The exporter's container in the workload of this kind, which the Service must select.
    pub fn exporter(&self, kind: &str) -> Container {
        let pod = &self.first(kind)["spec"]["template"];
        let selector = &self.first("Service")["spec"]["selector"];
        for (label, value) in selector.as_object().unwrap() {
            assert_eq!(&pod["metadata"]["labels"][label], value);
        }

        let container = items(&pod["spec"]["containers"]).last().unwrap();
        let root = Root::new();
        for mount in items(&container["volumeMounts"]) {
            let mut volumes = items(&pod["spec"]["volumes"]).iter();
            let volume = volumes.find(|it| it["name"] == mount["name"]);
            for (name, content) in volume.map(|it| self.files(it)).unwrap_or_default() {
                let path = format!("{}/{name}", mount["mountPath"].as_str().unwrap());
                fs::write(root.prepare(&path), root.relocate(content)).unwrap();
            }
        }
        let args = items(&container["args"]).iter();
        let args = args.map(|arg| root.relocate(arg.as_str().unwrap()));
        Container {
            args: args.collect(),
            _root: root,
        }
    }

    fn config(&self) -> Value {
        let config = &self.first("ConfigMap")["data"]["config.toml"];
        toml::from_str(config.as_str().unwrap()).unwrap()
    }

    /// The volume that holds each of Cassandra's directories in the configuration, read-only.
    pub fn data_volumes(&self, kind: &str) -> Vec<Value> {
        let (config, pod) = (self.config(), &self.first(kind)["spec"]["template"]["spec"]);
        let mounts = items(&items(&pod["containers"]).last().unwrap()["volumeMounts"]);
        let data = config["sstables"]["directories"]
            .as_array()
            .into_iter()
            .flatten();
        let directories = data.chain([&config["commit_log"]["directory"]]);
        let volume = |directory: &str| {
            let holds = |mount: &&Value| {
                Path::new(directory).starts_with(mount["mountPath"].as_str().unwrap())
            };
            let mount = mounts.iter().find(holds).expect(directory);
            assert_eq!(mount["readOnly"], true);
            let claims = self.first(kind)["spec"]["volumeClaimTemplates"].as_array();
            let mut volumes = items(&pod["volumes"])
                .iter()
                .chain(claims.into_iter().flatten());
            let is_it =
                |it: &&Value| [&it["name"], &it["metadata"]["name"]].contains(&&mount["name"]);
            volumes.find(is_it).expect(directory).clone()
        };
        directories.filter_map(Value::as_str).map(volume).collect()
    }

    fn files(&self, volume: &Value) -> Vec<(&str, &str)> {
        if volume["secret"].is_object() {
            return SECRET.into();
        }
        self.all("ConfigMap")
            .filter(|it| it["metadata"]["name"] == volume["configMap"]["name"])
            .flat_map(|it| it["data"].as_object().unwrap())
            .map(|(name, content)| (name.as_str(), content.as_str().unwrap()))
            .collect()
    }
}

/// The exporter's flags, with the files that they name.
pub struct Container {
    pub args: Vec<String>,
    _root: Root,
}

impl Container {
    #[track_caller]
    pub fn check(&self) {
        succeed(exporter_command().args(&self.args).arg("--config.check"));
    }
}

#[test]
fn the_sidecar_is_validly_configured_and_discovers_its_own_service() {
    let manifests = Manifests::parse(&text("deploy/kubernetes/sidecar.yaml"));
    manifests.exporter("StatefulSet").check();
    assert_eq!(manifests.data_volumes("StatefulSet").len(), 2);

    let name = manifests.service_name("default") + ".";
    assert_eq!(manifests.config()["peers"]["dns"][0]["name"], name);
}

#[test]
fn the_sidecars_readiness_probe_fails_on_the_wrong_host_alone() {
    let manifests = Manifests::parse(&text("deploy/kubernetes/sidecar.yaml"));
    let pod = &manifests.first("StatefulSet")["spec"]["template"]["spec"];
    let container = items(&pod["containers"]).last().unwrap();
    let probe = &container["readinessProbe"]["httpGet"];
    let mut ports = items(&container["ports"]).iter();
    let port = ports.find(|port| port["name"] == probe["port"]).unwrap();
    assert_eq!(port["protocol"], "TCP");
    // Or the others would lose sight of a pod as soon as its gate shuts.
    assert_eq!(
        manifests.first("Service")["spec"]["publishNotReadyAddresses"],
        true
    );

    let hosts = Exporter::mesh(["0s", "0s", "200ms"]);
    let ask = |host: &Exporter| host.get(probe["path"].as_str().unwrap());
    wait_until("the fast host is unready", || {
        hosts.each_ref().map(|host| ask(host).status) == [200, 200, 503]
    });
    let answer = ask(&hosts[0]);
    assert_eq!(answer.header("cache-control"), Some("no-store"));
    assert!(answer.body.starts_with("Open.\nOver budget"), "{answer:?}");
}
