# Fetches test tools into one folder, without root and without installing anything.
# Sourced by tests/setup/*.sh and .ci/checks/*.sh. Every function is idempotent.
#
#   $REPO    the repository, which is also the working directory
#   $TOOLS   the tools folder; $TOOLS/bin is where the tests look, and leads $PATH
#   $DEBIAN  the root that Debian packages are unpacked into

set -euo pipefail

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=$(realpath -m "${CLOCKSKEW_TOOLS:-$REPO/target/tools}")
DEBIAN=$TOOLS/debian
export CLOCKSKEW_TOOLS=$TOOLS PATH=$TOOLS/bin:$PATH
mkdir -p "$TOOLS"/{bin,stamps} "$DEBIAN"
cd "$REPO"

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

# debian_packages PACKAGE...: unpacks them into $DEBIAN, with the dependencies this machine lacks.
debian_packages() {
    need apt-get "the real servers come from Debian or Ubuntu packages"
    once apt _unpack "$@"
}

# debian_programs NAME...: makes tools of unpacked programs. A name with a slash is a path in $DEBIAN.
debian_programs() {
    local name folder libraries
    libraries=$(debian_library_path)
    for name; do
        for folder in usr/bin usr/sbin bin sbin .; do
            [[ -f $DEBIAN/$folder/$name && ! -L $DEBIAN/$folder/$name ]] && break
        done
        expose "$DEBIAN/$folder/$name" "LD_LIBRARY_PATH=$libraries"
    done
}

debian_library_path() {
    local triplet
    triplet=$(uname -m)-linux-gnu
    echo "$DEBIAN/usr/lib/$triplet:$DEBIAN/lib/$triplet:$DEBIAN/usr/lib"
}

# python_venv NAME REQUIREMENT...: a virtual environment in $TOOLS/NAME.
python_venv() {
    once "$1" _python_venv "$@"
}

# conda_packages NAME PACKAGE...: a conda-forge environment in $TOOLS/NAME.
conda_packages() {
    once conda _conda_packages "$@"
}

# apt with lists and a cache of our own, and without the hooks that act on the system.
_apt() {
    local state=$TOOLS/apt
    mkdir -p "$state"/{lists,archives}/partial
    cat >"$state/apt.conf" <<CONF
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear Acquire::IndexTargets::deb::DEP-11;
Dir::State::Lists "$state/lists";
Dir::Cache "$state";
Dir::Cache::pkgcache "pkgcache.bin";
Debug::NoLocking "true";
Acquire::Languages "none";
Acquire::Retries "3";
APT::Sandbox::User "$(id -un)";
CONF
    apt-get -qq -c "$state/apt.conf" "$@"
}

_unpack() {
    local archive updated=$TOOLS/apt/updated
    echo "fetching $*" >&2
    if [[ ! -e $updated || -n $(find "$updated" -mmin +720) ]]; then
        # One unreachable third-party source fails the update, yet leaves the lists we need.
        _apt update && touch "$updated"
    fi
    _apt install --download-only --reinstall --no-install-recommends "$@"
    for archive in "$TOOLS"/apt/archives/*.deb; do
        # A package that is already there may be in use, or relocated by a setup script.
        dpkg-deb --fsys-tarfile "$archive" | tar --extract --skip-old-files --directory "$DEBIAN"
        rm "$archive"
    done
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
