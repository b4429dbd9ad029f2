# Unpacks programs of Debian 12 with all their libraries, so that they run on any distribution.
# Sourced by lib.bash.

DEBIAN=$TOOLS/debian
DEBIAN_MIRROR=${DEBIAN_MIRROR:-https://deb.debian.org/debian}
# The package index of 12.15. It holds every package's checksum, so this one pins them all.
DEBIAN_INDEX=6777ea16514725f9427f48c240d92e0a6b8496138e37a1491d8597e66774e309

# debian_packages PACKAGE...: unpacks them into $DEBIAN, with what they depend on.
debian_packages() {
    [[ $(uname -m) == x86_64 ]] || die "the real servers need an x86-64 machine"
    once debian _debian_begin "$DEBIAN_INDEX"
    once debian _debian_add "$DEBIAN_INDEX" "$@"
}

# debian_programs NAME...: makes tools of unpacked programs. A name with a slash is a path in $DEBIAN.
debian_programs() {
    local name folder
    for name; do
        for folder in usr/bin usr/sbin bin sbin .; do
            [[ -f $DEBIAN/$folder/$name ]] && break
        done
        expose "$DEBIAN/$folder/$name"
    done
}

_debian_begin() {
    rm -rf "$DEBIAN" "$TOOLS/patchelf"
    mkdir -p "$DEBIAN"
    download "$DEBIAN" "$DEBIAN_MIRROR" <<<"$1 dists/bookworm/main/binary-amd64/by-hash/SHA256/$1"
    gzip -dc <"$DEBIAN/$1" | grep -E '^(Package|Provides|(Pre-)?Depends|Filename|SHA256):' >"$DEBIAN/index"
    : >"$DEBIAN/unpacked"
    _debian_closure patchelf | _debian_unpack "$TOOLS/patchelf"
}

_debian_add() {
    local wanted draft=$TOOLS/debian.draft
    shift
    wanted=$(_debian_closure "$@")
    wanted=$(grep -vxFf "$DEBIAN/unpacked" <<<"$wanted") || return 0
    echo "fetching $*" >&2
    _debian_unpack "$draft" <<<"$wanted"
    _debian_relocate "$draft"
    cp --archive --link --remove-destination "$draft/." "$DEBIAN"
    rm -rf "$draft"
    echo "$wanted" >>"$DEBIAN/unpacked"
}

_debian_closure() {
    awk -v wanted="$*" -f "$REPO/tests/setup/closure.awk" "$DEBIAN/index"
}

# _debian_unpack FOLDER < FILES
_debian_unpack() {
    local archive
    rm -rf "$1"
    download "$1/.debs" "$DEBIAN_MIRROR"
    for archive in "$1"/.debs/*.deb; do
        # Debian's family may lack xz, and the others lack dpkg.
        if command -v dpkg-deb >/dev/null; then
            dpkg-deb --fsys-tarfile "$archive"
        else
            ar p "$archive" data.tar.xz | xz --decompress
        fi | tar --extract --no-same-owner --directory "$1" --exclude=./usr/share/{doc,man,locale}
    done
    rm -r "$1/.debs"
}

# Points the links, loaders and search paths in a folder at $DEBIAN. A variable such as
# LD_LIBRARY_PATH would also reach the machine's own programs, which these start.
_debian_relocate() {
    local file own search folder
    for folder in usr/lib/x86_64-linux-gnu{,/systemd,/pulseaudio} lib/x86_64-linux-gnu usr/lib; do
        search+=${search:+:}$DEBIAN/$folder
    done
    find "$1" -lname '/*' -print0 | while IFS= read -r -d '' file; do
        ln --symbolic --force --no-dereference "$DEBIAN$(readlink "$file")" "$file"
    done
    find "$1" -type f \( -perm -u+x -o -name '*.so*' \) -print0 | while IFS= read -r -d '' file; do
        # That fails for scripts and static programs.
        own=$(_patchelf --print-rpath "$file" 2>/dev/null) || continue
        if [[ ${file##*/} != *.so* ]]; then
            _patchelf --set-interpreter "$DEBIAN/lib64/ld-linux-x86-64.so.2" "$file"
        elif [[ -z $own ]]; then
            # A library without a search path uses its program's.
            continue
        fi
        _patchelf --force-rpath --set-rpath "$search${own:+:$own}" "$file"
    done
}

_patchelf() {
    local root=$TOOLS/patchelf libraries=lib/x86_64-linux-gnu
    "$root/$libraries/ld-linux-x86-64.so.2" --library-path "$root/$libraries:$root/usr/$libraries" \
        "$root/usr/bin/patchelf" "$@"
}
