//! The release files, and their binaries on the oldest glibc that they promise.

use std::process::Command;

use tempfile::TempDir;

use super::{NAME, VERSION, released};
use crate::deploy::assert_runs_the_demo;
use crate::support::{repository, succeed, tool, tool_path};

#[test]
#[ignore = "needs the release files; run tests/installed"]
fn each_of_the_six_files_has_its_checksum() {
    let mut check = Command::new("sha256sum");
    check.current_dir(repository("target/dist"));
    let checked = succeed(check.args(["--check", "--strict", "SHA256SUMS"]));
    let files = [
        "x86_64.tar.gz",
        "aarch64.tar.gz",
        "amd64.deb",
        "arm64.deb",
        "x86_64.rpm",
        "aarch64.rpm",
    ];
    for ending in files {
        assert!(checked.contains(&format!("{ending}: OK\n")), "{checked}");
    }
}

/// `launcher` gets the folder of glibc 2.17 for the architecture, and the libraries' search path.
fn assert_the_archive_runs(architecture: &str, launcher: impl Fn(&str, &str) -> Command) {
    let (folder, archive) = (TempDir::new().unwrap(), format!("{architecture}.tar.gz"));
    let mut tar = Command::new("tar");
    succeed(
        tar.current_dir(&folder)
            .args(["--strip-components=1", "-xf"])
            .arg(released(&archive)),
    );
    let binary = folder.path().join("usr/bin").join(NAME);
    let mut readelf = Command::new("readelf");
    let parts = succeed(
        readelf
            .args(["--dynamic", "--sections", "--wide"])
            .arg(&binary),
    );
    assert!(!parts.contains("PATH)"), "{parts}");
    assert!(parts.contains(".text.optional"), "no layout.ld in {parts}");

    let root = tool_path(&format!("cross/{architecture}-conda-linux-gnu/sysroot"));
    assert!(root.join("lib64/libc-2.17.so").exists());
    let root = root.to_str().unwrap();
    // libgcc_s is not part of glibc.
    let gcc = tool_path(&format!(
        "cross/lib/gcc/{architecture}-conda-linux-gnu/14.3.0"
    ));
    let libraries = format!("{root}/lib64:{}", gcc.display());
    let command = || {
        let mut command = launcher(root, &libraries);
        command.arg(&binary);
        command
    };
    assert_eq!(
        succeed(command().arg("--version")),
        format!("{NAME} {VERSION}\n")
    );
    assert_runs_the_demo(command());
}

#[test]
#[ignore = "needs the release files; run tests/installed"]
fn the_x86_64_binary_runs_on_glibc_2_17() {
    assert_the_archive_runs("x86_64", |root, libraries| {
        let mut loader = Command::new(format!("{root}/lib64/ld-2.17.so"));
        loader.args(["--library-path", libraries]);
        loader
    });
}

#[test]
#[ignore = "needs the release files and QEMU; run tests/installed"]
fn the_aarch64_binary_runs_on_glibc_2_17() {
    assert_the_archive_runs("aarch64", |root, libraries| {
        let mut qemu = tool("qemu-aarch64");
        qemu.args(["-L", root, "-E", &format!("LD_LIBRARY_PATH={libraries}")]);
        qemu
    });
}
