//! Links optimised builds with `layout.ld`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=layout.ld");
    let variable = |name| env::var(name).unwrap_or_default();
    let linking = variable("CARGO_ENCODED_RUSTFLAGS") + &variable("RUSTC_LINKER");
    // These two refuse the script, and the binary works without it.
    let takes_scripts = !["mold", "gold"].iter().any(|it| linking.contains(it));
    if variable("PROFILE") == "release" && takes_scripts {
        let folder = variable("CARGO_MANIFEST_DIR");
        println!("cargo::rustc-link-arg-bins=-T{folder}/layout.ld");
    }
}
