//! The chart and the sidecar, on a real API server. There is no node, so no pod starts.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

use crate::support::{Process, ip, isolated, repository, run, succeed, tool, tool_path};

const CHART: &str = "deploy/helm/clockskew-exporter";
const KUBECONFIG: &str = "
clusters: [{name: test, cluster: {server: 'https://127.0.0.1:6443', insecure-skip-tls-verify: true}}]
users: [{name: test, user: {token: secret}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
";
const SERVER_FLAGS: &str = "--etcd-servers=http://127.0.0.1:2379 --cert-dir=.
    --bind-address=127.0.0.1 --advertise-address=10.0.0.1 --service-cluster-ip-range=10.96.0.0/24
    --token-auth-file=tokens --service-account-issuer=https://127.0.0.1:6443
    --service-account-key-file=public --service-account-signing-key-file=key";

struct Cluster {
    _servers: [Process; 2],
    folder: TempDir,
}

impl Cluster {
    /// With the Prometheus Operator's definitions.
    fn start() -> Self {
        ip("address add 10.0.0.1/32 dev lo");
        let folder = TempDir::new().unwrap();
        let key = rcgen::KeyPair::generate().unwrap();
        let tokens = "secret,admin,admin,system:masters\n";
        for (name, text) in [
            ("key", &*key.serialize_pem()),
            ("public", &key.public_key_pem()),
            ("tokens", tokens),
            ("config", KUBECONFIG),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let start = |program, flags: &str| {
            Process::spawn(
                tool(program)
                    .current_dir(&folder)
                    .args(flags.split_whitespace()),
            )
        };
        let mut cluster = Self {
            _servers: [
                start("etcd", "--unsafe-no-fsync"),
                start("kube-apiserver", SERVER_FLAGS),
            ],
            folder,
        };
        let mut ready = cluster.client("kubectl get --raw /readyz");
        cluster._servers[1].wait_for("it is ready", |_| {
            (run(&mut ready).code == Some(0)).then_some(())
        });
        succeed(
            cluster
                .client("kubectl create --filename")
                .arg(tool_path("operator")),
        );
        cluster.ask("kubectl wait --for=condition=established --all customresourcedefinitions");
        cluster
    }

    fn client(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = tool(words.next().unwrap());
        command.args(words).current_dir(repository(""));
        command.env("KUBECONFIG", self.folder.path().join("config"));
        command.env("HOME", self.folder.path());
        command
    }

    #[track_caller]
    fn ask(&self, line: &str) -> String {
        succeed(&mut self.client(line))
    }

    /// Unlike Helm, it refuses unknown fields, and pods that the namespace's policy warns of.
    fn apply_strictly(&self, manifest: &str) -> Command {
        let file = self.folder.path().join("manifest.yaml");
        fs::write(&file, manifest).unwrap();
        let mut apply =
            self.client("kubectl apply --dry-run=server --validate=strict --warnings-as-errors -f");
        apply.arg(file);
        apply
    }
}

#[test]
#[ignore = "needs kube-apiserver; run tests/installed"]
fn the_chart_installs_upgrades_and_uninstalls() {
    isolated(|| {
        let cluster = Cluster::start();
        let values = |name| format!("clocks {CHART} --values={CHART}/ci/{name}-values.yaml");
        let full = cluster.ask(&format!("helm template {}", values("full")));
        succeed(&mut cluster.apply_strictly(&full));
        let misspelt =
            run(&mut cluster.apply_strictly(&full.replace("relabelings:", "relabellings:")));
        assert!(misspelt.stderr.contains("unknown field"), "{misspelt:?}");

        let kinds = "daemonsets,services,servicemonitors,prometheusrules";
        let count = || {
            let names = cluster.ask(&format!("kubectl get {kinds} --output=name"));
            names.lines().filter(|it| it.contains("/clocks-")).count()
        };
        cluster.ask(&format!("helm install {}", values("minimal")));
        assert_eq!(count(), 2);
        cluster.ask(&format!("helm upgrade {}", values("full")));
        assert_eq!(count(), 4);
        cluster.ask("helm uninstall clocks");
        assert_eq!(count(), 0);
    });
}

#[test]
#[ignore = "needs kube-apiserver; run tests/installed"]
fn the_default_chart_meets_the_restricted_policy_and_the_sidecar_is_accepted() {
    isolated(|| {
        let cluster = Cluster::start();
        let sidecar = fs::read_to_string(repository("deploy/kubernetes/sidecar.yaml"));
        succeed(&mut cluster.apply_strictly(&sidecar.unwrap()));

        cluster.ask("kubectl label namespace default pod-security.kubernetes.io/warn=restricted");
        let render =
            format!("helm template clocks {CHART} --values={CHART}/ci/minimal-values.yaml");
        succeed(&mut cluster.apply_strictly(&cluster.ask(&render)));
        let on_host = cluster.ask(&format!("{render} --set=hostNetwork=true"));
        let refused = run(&mut cluster.apply_strictly(&on_host));
        assert!(refused.stderr.contains("PodSecurity"), "{refused:?}");
    });
}
