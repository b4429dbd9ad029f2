//! Kubernetes manifests, read as a kubelet would read them, and the sidecar example.

use std::fs;

use serde_json::Value;

use super::Root;
use crate::alerts::shipped::{items, text};
use crate::support::{exporter_command, succeed};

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

    let config = &manifests.first("ConfigMap")["data"]["config.toml"];
    let config: Value = toml::from_str(config.as_str().unwrap()).unwrap();
    let name = manifests.service_name("default") + ".";
    assert_eq!(config["peers"]["dns"][0]["name"], name);
}
