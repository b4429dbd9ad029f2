//! Installing from source: with Cargo, and in the image's build stage.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use super::assert_runs_the_demo;
use crate::alerts::shipped::text;
use crate::support::{BINARY, repository, succeed};

const PACKAGE: &str = concat!(env!("CARGO_PKG_NAME"), "-", env!("CARGO_PKG_VERSION"));

/// A build may take longer than `succeed` waits.
#[track_caller]
fn complete(command: &mut Command) {
    let output = command.output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{log}");
}

/// Reuses the dependencies that were built for these tests, and leaves their binary in place.
fn install(source: &[&str], folder: &Path) -> PathBuf {
    let built = Path::new(BINARY).ancestors().nth(2).unwrap();
    complete(
        Command::new(env!("CARGO"))
            .current_dir(folder)
            .env("CARGO_BUILD_BUILD_DIR", built)
            .env("CARGO_INCREMENTAL", "0")
            .args(["install", "--locked", "--debug"])
            .args(["--target-dir=target", "--root=."])
            .args(source),
    );
    folder.join("bin/clockskew-exporter")
}

#[test]
#[ignore = "needs a second build of the crate; run tests/run"]
fn the_packaged_crate_installs_and_runs_the_demo() {
    let folder = TempDir::new().unwrap();
    complete(
        Command::new(env!("CARGO"))
            .current_dir(repository(""))
            .args(["package", "--locked", "--no-verify", "--allow-dirty"])
            .arg("--target-dir")
            .arg(folder.path()),
    );
    let archive = format!("package/{PACKAGE}.crate");
    succeed(
        Command::new("tar")
            .current_dir(&folder)
            .args(["-xf", &archive]),
    );

    let binary = install(&["--path", PACKAGE], folder.path());
    fs::remove_dir_all(folder.path().join(PACKAGE)).unwrap();
    assert_runs_the_demo(Command::new(binary));
}

#[test]
#[ignore = "needs git and a second build of the crate; run tests/run"]
fn the_repository_installs_by_its_url_and_runs_the_demo() {
    // A repository of the working tree, so that uncommitted changes are tested too. Cargo keeps
    // a clone for each URL, so the path is fixed.
    let origin = Path::new(env!("CARGO_TARGET_TMPDIR")).join("clockskew-origin.git");
    let git = |args: &[&str]| {
        succeed(
            Command::new("git")
                .current_dir(repository(""))
                .env("GIT_CONFIG_GLOBAL", "/dev/null")
                .env("GIT_DIR", &origin)
                .env("GIT_WORK_TREE", repository(""))
                .args(["-c", "user.name=test", "-c", "user.email=test@localhost"])
                .args(args),
        )
    };
    git(&["init"]);
    git(&["add", "--all"]);
    git(&["commit", "--allow-empty", "--message=test"]);

    let folder = TempDir::new().unwrap();
    let url = format!("file://{}", origin.display());
    let source = ["--git", &url, env!("CARGO_PKG_NAME")];
    assert_runs_the_demo(Command::new(install(&source, folder.path())));
}

#[test]
fn the_image_s_build_context_holds_every_target_of_the_manifest() {
    let context = TempDir::new().unwrap();
    for admitted in text(".dockerignore").lines() {
        if let Some(name) = admitted.strip_prefix('!') {
            std::os::unix::fs::symlink(repository(name), context.path().join(name)).unwrap();
        }
    }
    succeed(Command::new(env!("CARGO")).current_dir(&context).args([
        "metadata",
        "--no-deps",
        "--format-version=1",
    ]));
}

#[test]
fn the_image_does_not_run_as_root() {
    let dockerfile = text("deploy/Dockerfile");
    let (_, last_stage) = dockerfile.rsplit_once("\nFROM ").unwrap();
    let (_, user) = last_stage.rsplit_once("\nUSER ").unwrap();
    let (id, _group) = user.split_once(':').unwrap();
    assert_ne!(id.parse::<u32>().unwrap(), 0);
}
