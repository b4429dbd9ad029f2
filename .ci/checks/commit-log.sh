#!/usr/bin/env bash
# Reads real commit log segments of every version and kind, if a folder of them lies beside the
# repository, and compares the result with the table of future writes in the folder's README.md.
source "$(dirname "$0")/../../tests/setup/lib.bash"

samples=${COMMIT_LOG_SAMPLES:-../shared/commit-logs}
if [[ ! -d $samples ]]; then
    echo "no sample commit logs in $samples"
    exit 0
fi

# `cargo test` has built the binary with the features of the tests, which `cargo run` would change.
cargo test --locked --quiet --test e2e --no-run
binary=$(realpath "${CARGO_TARGET_DIR:-target}/debug/clockskew-exporter")
cd "$samples"

# There is no node to give the schema, so each update shows its base: the table's last column says
# how that differs from the timestamp.
expected=$(sed -n '/^## Expected future writes/,/^## Expected lost/p' README.md | tr -d '` ' |
    while IFS='|' read -r _ statement table _ key token _ timestamp base _; do
        [[ $statement == [0-9]* ]] || continue
        case $base in
        exact*) echo "$table $key $token $timestamp" ;;
        1low) echo "$table $key $token $((timestamp - 1))" ;;
        esac
    done | sort)
[[ -n $expected ]] || die "README.md lists no future writes"

count=0
for log in [0-9]*/; do
    json=$("$binary" scan data --commit-log "$log" --json) || true
    if [[ $log == *encrypted* ]]; then
        [[ $json == *'"verdict": "unknown"'*'encrypted segments are not supported'* ]] ||
            die "$log was not refused"
        continue
    fi
    [[ $json != *CommitLog-*'.log: '* ]] || die "$log was not read in full: $json"
    # The 64-bit values stay text: most JSON tools would round them.
    actual=$(awk -F '": ' '
        { value = $2; gsub(/[",]/, "", value) }
        /"(table|key_hex|token)"/ { printf "%s ", value }
        /"timestamp_us"/ { print value }' <<<"$json" | sort)
    diff <(echo "$expected") <(echo "$actual") || die "$log differs"
    count=$((count + 1))
done
echo "$count sample commit logs each give their $(wc -l <<<"$expected") expected writes"
