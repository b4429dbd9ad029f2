//! The image, built and run by podman. Nothing is pulled, and no container has a network.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

use super::{NAME, released};
use crate::support::{Process, repository, succeed, tool_path, wait_for};

const LIMITS: [&str; 3] = [
    "--network=none",
    "--ulimit=nofile=1024",
    "--ulimit=nproc=1024",
];

/// With storage of its own, in which Debian with a C compiler and lintian is the image `builder`.
struct Podman(TempDir);

impl Podman {
    fn new() -> Self {
        let podman = Self(TempDir::new().unwrap());
        // Unoptimised, because the release files prove the optimised build.
        let settings = [
            "PATH=/rust/bin:/usr/bin",
            "CARGO_HOME=/cargo",
            "CARGO_NET_OFFLINE=true",
            "CARGO_PROFILE_RELEASE_OPT_LEVEL=0",
            "CARGO_PROFILE_RELEASE_LTO=off",
        ];
        let mut import = podman.command(&["import"]);
        import.args(settings.map(|it| format!("--change=ENV {it}")));
        succeed(
            import
                .arg(tool_path("builder.tar"))
                .arg("localhost/builder"),
        );
        podman
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("podman");
        for (flag, folder) in [
            ("--root", "root"),
            ("--runroot", "run"),
            ("--tmpdir", "tmp"),
        ] {
            command.arg(flag).arg(self.0.path().join(folder));
        }
        command.args([
            "--storage-driver=vfs",
            "--cgroup-manager=cgroupfs",
            "--runtime=runc",
        ]);
        command.args(arguments);
        command
    }
}

impl Drop for Podman {
    fn drop(&mut self) {
        let _ = self.command(&["rm", "--all", "--force"]).output();
        let _ = self.command(&["rmi", "--all", "--force"]).output();
    }
}

/// For what may take longer than `succeed` waits.
#[track_caller]
fn complete(command: &mut Command) {
    let output = command.output().unwrap();
    let log = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&log));
}

#[test]
#[ignore = "needs podman; run tests/installed"]
fn the_image_builds_and_runs_without_root_on_a_read_only_file_system() {
    let podman = Podman::new();
    let rust = succeed(Command::new("rustc").args(["--print", "sysroot"]));
    let cargo = env::var_os("CARGO_HOME").map(PathBuf::from);
    let crates =
        (cargo.unwrap_or_else(|| env::home_dir().unwrap().join(".cargo"))).join("registry");
    complete(
        podman
            .command(&[
                "build",
                "--pull=never",
                "--layers=false",
                "--file=deploy/Dockerfile",
            ])
            .args(["--build-arg=BUILDER=localhost/builder", "--tag=exporter"])
            .arg(format!("--volume={}:/rust:ro", rust.trim()))
            .arg(format!("--volume={}:/cargo/registry:ro", crates.display()))
            .args(LIMITS)
            .arg(".")
            .current_dir(repository("")),
    );

    let mut run = podman.command(&[
        "run",
        "--name=demo",
        "--read-only",
        "--read-only-tmpfs=false",
    ]);
    run.args(LIMITS)
        .args(["--cap-drop=ALL", "--security-opt=no-new-privileges"]);
    let mut demo = Process::spawn(run.args(["exporter", "demo"]));
    demo.wait_for("the demo prints its address", |demo| {
        demo.stdout().contains("http://").then_some(())
    });
    let rights = succeed(&mut podman.command(&["top", "demo", "user", "capeff"]));
    assert_eq!(
        rights.split_whitespace().rev().take(2).collect::<Vec<_>>(),
        ["none", "65532"]
    );

    // A name needs the C library's resolver, and a second exporter shows that probes are answered.
    let mut check = podman.command(&["exec", "demo", NAME, "--simulate-offset=1s"]);
    check.args(["--web.listen-address=:1024", "--peers.listen-address=:1024"]);
    let _ahead = Process::spawn(&mut check);
    let table = wait_for("the skew is proven", || {
        let mut check = podman.command(&["exec", "demo", NAME, "check", "--peer=localhost:1024"]);
        Some(crate::support::run(&mut check)).filter(|it| it.code == Some(2))
    });
    assert!(table.stdout.contains("localhost:1024"), "{table:?}");

    succeed(&mut podman.command(&["stop", "demo"]));
    assert!(demo.wait().success());
}

#[test]
#[ignore = "needs podman and the release files; run tests/installed"]
fn lintian_finds_no_error_and_no_warning() {
    let podman = Podman::new();
    let mut run = podman.command(&["run", "--rm"]);
    let packages = ["amd64.deb", "arm64.deb"];
    run.args(packages.map(|it| format!("--volume={}:/{it}:ro", released(it).display())));
    run.args(LIMITS)
        .args(["builder", "lintian", "--fail-on=error,warning"]);
    complete(run.args(packages));
}
