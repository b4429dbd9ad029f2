#!/usr/bin/env bash
# Lints the dashboards' source and the rule benchmark, and checks that the JSON is current.
source "$(dirname "$0")/../../tests/setup/lib.bash"

mapfile -t requirements <dashboards/source/requirements.txt
python_venv dashboards "${requirements[@]}" ruff==0.17.8 mypy==2.5.0
bin=$TOOLS/dashboards/bin
sources=(dashboards/source benches/rules.py)
style=(--no-cache --config dashboards/source/ruff.toml)

"$bin/ruff" check "${style[@]}" "${sources[@]}"
"$bin/ruff" format --check "${style[@]}" "${sources[@]}"
"$bin/mypy" --strict --cache-dir "$TOOLS/dashboards/mypy" "${sources[@]}"

fresh=$(mktemp -d)
trap 'rm -r "$fresh"' EXIT
"$bin/python" dashboards/source/generate.py "$fresh"
for file in fleet.json node.json; do
    diff -u "dashboards/$file" "$fresh/$file" ||
        die "dashboards/$file is out of date; run dashboards/source/generate.py"
done
