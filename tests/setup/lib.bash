# Fetches test tools into one folder, without root and without installing anything.
# Sourced by tests/setup/*.sh and .ci/checks/*.sh. Every function is idempotent.
#
#   $REPO    the repository, which is also the working directory
#   $TOOLS   the tools folder; $TOOLS/bin is where the tests look, and leads $PATH
#   $DEBIAN  the root that Debian packages are unpacked into

set -euo pipefail

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=$(realpath -m "${CLOCKSKEW_TOOLS:-$REPO/target/tools}")
export GO_MIRROR=${GO_MIRROR:-https://proxy.golang.org}
export CLOCKSKEW_TOOLS=$TOOLS PATH=$TOOLS/bin:$PATH
mkdir -p "$TOOLS"/{bin,stamps}
cd "$REPO"
# shellcheck source=debian.bash
source tests/setup/debian.bash

die() {
    echo "error: $*" >&2
    exit 1
}

# need PROGRAM ADVICE: stops unless the machine has PROGRAM.
need() {
    command -v "$1" >/dev/null || die "$1 is missing: $2"
}

# once LOCK COMMAND...: runs COMMAND unless it has already succeeded with these arguments.
# Commands that name the same LOCK take turns.
once() {
    local lock=$TOOLS/stamps/$1.lock stamp
    shift
    stamp=$TOOLS/stamps/$(sha256sum <<<"$*" | cut -c-16)
    [[ -e $stamp ]] || (
        flock 9
        [[ -e $stamp ]] && exit
        "$@"
        echo "$*" >"$stamp"
    ) 9>"$lock"
}

# expose PROGRAM [VARIABLE=VALUE...]: makes PROGRAM a tool, run with that environment.
expose() {
    local program=$1 draft
    shift
    [[ -x $program ]] || die "$program was not fetched"
    draft=$(mktemp "$TOOLS/bin/.XXXXXX")
    printf '#!/bin/bash\nexec env %s"$@"\n' "$(printf '%q ' "$@" "$program")" >"$draft"
    chmod 755 "$draft"
    mv "$draft" "$TOOLS/bin/${program##*/}"
}

# download FOLDER BASE_URL < LINES: each line has a file's SHA-256 and its path below the URL.
download() (
    files=$(grep -v '^#')
    mkdir -p "$1"
    cd "$1"
    cut -d ' ' -f 2 <<<"$files" |
        xargs -P 8 -I {} curl --fail --silent --show-error --location --retry 3 --remote-name "$2/{}"
    awk '{ sub(/.*\//, "", $2); print $1 "  " $2 }' <<<"$files" | sha256sum --check --quiet
)

# python_venv NAME REQUIREMENT...: a virtual environment in $TOOLS/NAME.
python_venv() {
    once "$1" _python_venv "$@"
}

# conda_packages NAME PACKAGE...: a conda-forge environment in $TOOLS/NAME.
conda_packages() {
    once conda _conda_packages "$@"
}

# go_program NAME MODULE@VERSION PACKAGE. `go install` refuses modules that replace dependencies.
go_program() {
    local source
    echo "building $2" >&2
    go mod download "$2"
    source=$(go list -m -f '{{.Dir}}' "$2")
    GOWORK=off CGO_ENABLED=0 go build -C "$source" -mod=readonly -buildvcs=false -ldflags='-s -w' \
        -o "$TOOLS/bin/$1" "$3"
}

# relative PROGRAM ABSOLUTE RELATIVE: replaces a path that Debian has compiled in.
relative() {
    ((${#2} == ${#3})) || die "$3 must be as long as $2"
    once debian sed -i "s|$2|$3|g" "$DEBIAN/$1"
}

_python_venv() {
    local venv=$TOOLS/$1
    shift
    echo "fetching $*" >&2
    python3 -m venv "$venv" || die "Python with venv is missing: install python3-venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check "$@"
}

_conda_packages() {
    local prefix=$TOOLS/$1
    shift
    need micromamba "it fetches $* from conda-forge; see https://mamba.readthedocs.io"
    echo "fetching $*" >&2
    rm -rf "$prefix"
    micromamba create --quiet --yes --root-prefix "$TOOLS/mamba" --prefix "$prefix" \
        --override-channels --channel conda-forge "$@"
}
