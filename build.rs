//! Links optimised builds with `layout.ld`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=layout.ld");
    if variable("PROFILE") != "release" {
        return Ok(());
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    let script = folder.join("layout.ld");
    fs::write(&script, include_str!("layout.ld"))?;
    let argument = format!("-T{}", script.display());
    match links_with(&argument, &folder)? {
        true => println!("cargo::rustc-link-arg-bins={argument}"),
        false => println!("cargo::warning=the linker refuses layout.ld, which only saves memory"),
    }
    Ok(())
}

/// Tries an empty program, since nothing says whether `cc` leads to mold or gold, which refuse it.
fn links_with(argument: &str, folder: &Path) -> io::Result<bool> {
    let source = folder.join("empty.rs");
    fs::write(&source, "fn main() {}")?;
    let linker = env::var("RUSTC_LINKER").map(|it| format!("-Clinker={it}"));
    let trial = Command::new(variable("RUSTC"))
        .arg(source)
        .arg("--out-dir")
        .arg(folder)
        .args(["--target", &variable("TARGET")])
        .args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args(linker)
        .arg(format!("-Clink-arg={argument}"))
        .output()?;
    Ok(trial.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).expect("Cargo sets it for build scripts")
}
