#!/usr/bin/env bash
# Checks the libraries' licences, versions and sources, and lints the build without the drivers.
source "$(dirname "$0")/../../tests/setup/lib.bash"

conda_packages cargo-deny cargo-deny=0.19.0
"$TOOLS/cargo-deny/bin/cargo-deny" --locked check --deny warnings licenses bans sources

cargo clippy --locked --no-default-features -- -D warnings
