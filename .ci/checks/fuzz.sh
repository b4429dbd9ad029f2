#!/usr/bin/env bash
# Lints the fuzz targets, which are a package of their own.
source "$(dirname "$0")/../../tests/setup/lib.bash"

cp Cargo.lock fuzz/.package
rustfmt --check --edition 2024 fuzz/*.rs
cargo clippy --manifest-path fuzz/.package/Cargo.toml --target-dir target -- -D warnings
