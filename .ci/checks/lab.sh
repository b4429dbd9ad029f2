#!/usr/bin/env bash
# Runs shellcheck on every shell script, found by its name or its first line.
source "$(dirname "$0")/../../tests/setup/lib.bash"

debian_packages shellcheck
debian_programs shellcheck

scripts=()
while IFS= read -r -d '' file; do
    if [[ $file =~ \.(sh|bash)$ ]] || head -n 1 "$file" | grep -qaE '^#!.*[/ ](ba)?sh$'; then
        scripts+=("$file")
    fi
done < <(git ls-files -z)

shellcheck --external-sources --source-path=SCRIPTDIR "${scripts[@]}"
