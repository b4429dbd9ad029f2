//! The guest's kernel and root file system.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{BINARY, repository, succeed, tool_path};

/// Builds an initramfs in `folder`, with the exporter and these unpacked programs in `/bin`.
pub fn build_initramfs(folder: &Path, programs: &[&str]) -> PathBuf {
    let root = folder.join("root");
    let place = |source: &Path, path: &str| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if !path.exists() {
            symlink(fs::canonicalize(source).unwrap(), path).unwrap();
        }
    };

    place(&repository("tests/e2e/guest/init"), "init");
    let busybox = unpacked("bin/busybox");
    place(&busybox, "bin/busybox");
    place(&busybox, "bin/sh");

    let modules = unpacked("lib/modules/*");
    let release = file_name(&modules);
    for name in ["virtio*", "failover", "net_failover", "veth"] {
        for module in matching(&modules.join(format!("**/{name}.ko*"))) {
            let name = file_name(&module);
            place(&module, &format!("lib/modules/{release}/{name}"));
        }
    }

    let programs = programs.iter().map(|name| unpacked(name));
    for program in programs.chain([BINARY.into()]) {
        place(&program, &format!("bin/{}", file_name(&program)));
        for library in libraries(&program) {
            place(&library, &format!("lib/{}", file_name(&library)));
        }
    }
    succeed(
        Command::new("cc")
            .args(["-Wall", "-Wextra", "-Werror", "-o"])
            .arg(root.join("bin/adjust"))
            .arg(repository("tests/e2e/guest/adjust.c")),
    );
    let loader = "lib64/ld-linux-x86-64.so.2";
    place(&Path::new("/").join(loader), loader);

    let archive = "find . | \"$0\" -o -L -H newc -R 0:0 > ../initramfs";
    let cpio = unpacked("bin/cpio");
    succeed(
        Command::new("sh")
            .args(["-c", archive])
            .arg(cpio)
            .current_dir(&root),
    );
    folder.join("initramfs")
}

pub fn kernel() -> PathBuf {
    unpacked("boot/vmlinuz-*")
}

/// The last match of a pattern among the unpacked Debian packages.
pub fn unpacked(pattern: &str) -> PathBuf {
    let root = tool_path("debian");
    // Packages are moving from / to /usr.
    [root.join("usr"), root]
        .iter()
        .find_map(|root| matching(&root.join(pattern)).pop())
        .unwrap_or_else(|| panic!("{pattern} is missing; run tests/run"))
}

fn matching(pattern: &Path) -> Vec<PathBuf> {
    let paths = glob::glob(pattern.to_str().unwrap()).unwrap();
    paths.map(Result::unwrap).collect()
}

fn libraries(program: &Path) -> Vec<PathBuf> {
    let folders =
        ["usr/lib", "lib"].map(|lib| tool_path("debian").join(lib).join("x86_64-linux-gnu"));
    let folders = folders.into_iter().flat_map(|it| [it.join("systemd"), it]);
    let search_path = std::env::join_paths(folders).unwrap();
    succeed(
        Command::new("ldd")
            .arg(program)
            .env("LD_LIBRARY_PATH", search_path),
    )
    .lines()
    .filter_map(|line| line.split_once("=> ")?.1.rsplit_once(" ("))
    .map(|(path, _address)| path.into())
    .collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
