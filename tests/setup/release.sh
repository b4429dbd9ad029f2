#!/usr/bin/env bash
# The release that later versions must stay compatible with: its files, and its binary.
source "$(dirname "$0")/lib.bash"

build_release() {
    local commit=$1 tree=$TOOLS/release name=clockskew-release
    local target
    target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
    need git "the release is built from the repository's history"
    git cat-file -e "$commit^{commit}" 2>/dev/null ||
        die "release ${commit::7} is not in this copy's history: run 'git fetch --unshallow', or clone in full"

    echo "building release ${commit::7}" >&2
    rm -rf "$tree"
    mkdir -p "$tree/examples"
    git archive "$commit" | tar --extract --touch --directory "$tree"
    cd "$tree"

    # It shares the project's target folder, where cargo's lock makes the two builds take turns.
    # With a version of its own it overwrites nothing there, and as an example it gets the
    # dependencies with the same features as the tests do, so none is compiled twice.
    sed -i "/^name = \"clockskew-exporter\"/{n;s/\"$/+${commit::7}\"/}" Cargo.toml Cargo.lock
    mv src/main.rs "examples/$name.rs"
    CARGO_INCREMENTAL=0 cargo build --quiet --locked --example "$name" --target-dir "$target"
    cp "$target/debug/examples/$name" clockskew-exporter
}

once release build_release 0f58278eea084bbad0aa40b629519ce47dd9b192
