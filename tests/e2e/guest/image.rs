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

    for script in ["init", "obey"] {
        place(&repository("tests/e2e/guest").join(script), script);
    }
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

    let adjust = folder.join("adjust");
    succeed(
        Command::new("cc")
            .args(["-Wall", "-Wextra", "-Werror", "-o"])
            .arg(&adjust)
            .arg(repository("tests/e2e/guest/adjust.c")),
    );
    let programs = programs.iter().map(|name| unpacked(name));
    for program in programs.chain([BINARY.into(), adjust]) {
        place(&program, &format!("bin/{}", file_name(&program)));
        // Debian's programs and ours each find their own C library, where they do outside.
        for library in libraries(&program) {
            place(Path::new(&library), &library[1..]);
        }
    }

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

/// With the loader, which lists them in place of running the program.
fn libraries(program: &Path) -> Vec<String> {
    let listing = succeed(Command::new(program).env("LD_TRACE_LOADED_OBJECTS", "1"));
    let paths = listing.lines().filter_map(|line| {
        let (path, _address) = line[line.find('/')?..].rsplit_once(" (")?;
        Some(path.to_owned())
    });
    paths.collect()
}

fn file_name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}
