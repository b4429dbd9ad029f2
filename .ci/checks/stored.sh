#!/usr/bin/env bash
# Reads real Statistics.db files of every format, if a folder of them lies beside the repository,
# and compares the result with the folder's expected.tsv.
source "$(dirname "$0")/../../tests/setup/lib.bash"

samples=${SSTABLE_SAMPLES:-../shared/sstables}
if [[ ! -d $samples ]]; then
    echo "no sample SSTables in $samples"
    exit 0
fi

# `cargo test` has built the binary with the features of the tests, which `cargo run` would change.
cargo test --locked --quiet --test e2e --no-run
binary=$(realpath "${CARGO_TARGET_DIR:-target}/debug/clockskew-exporter")
cd "$samples"

# The 64-bit values stay text: most JSON tools would round them.
found() {
    "$binary" scan --json . | awk -F '": ' '
        { value = $2; gsub(/^"\.\/|[",]/, "", value) }
        /"path"/ { path = value }
        /"min_timestamp_us"/ { min = value }
        /"max_timestamp_us"/ { print path, min, value }' | sort
}
expected=$(awk -F '\t' 'NR > 1 { print $1, $3, $4 }' expected.tsv |
    sed 's/-9223372036854775808 9223372036854775807$/null null/' | sort)

actual=$(found)
diff <(echo "$expected") <(echo "$actual")
echo "$(wc -l <<<"$actual") sample SSTables give their expected timestamps"
