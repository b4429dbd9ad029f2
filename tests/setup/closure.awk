# Reads a Debian package index, and prints the checksum and path of each `wanted` package and of
# all that they depend on. Of alternatives it takes the first.

$1 == "Package:" { name = $2 }
$1 == "Filename:" { path[name] = $2 }
$1 == "SHA256:" { checksum[name] = $2 }
$1 ~ /Depends:$/ { needs[name] = needs[name] names($0) }
$1 == "Provides:" {
    for (i = split(names($0), provided); i > 0; i--)
        if (!(provided[i] in provider)) provider[provided[i]] = name
}

END {
    # Only installation scripts use these, or the tests take the machine's own.
    unused = "adduser ca-certificates-java daemon dbus debconf debianutils init-system-helpers"
    unused = unused " initramfs-tools kmod linux-base locales mount passwd perl postgresql-common"
    unused = unused " postgresql-client-common python3 python3-ntp ssl-cert tar ucf util-linux"
    for (i = split(unused, skipped); i > 0; i--) seen[skipped[i]]
    visit(wanted)
}

function names(field) {
    sub(/^[^ ]*/, "", field)
    gsub(/[(|:][^,]*/, "", field)
    gsub(/,/, " ", field)
    return field
}

function visit(list,    packages, count, package) {
    for (count = split(list, packages); count > 0; count--) {
        package = packages[count]
        if (!(package in path) && package in provider) package = provider[package]
        if (package in seen) continue
        if (!(package in path)) {
            print "no such package: " package >"/dev/stderr"
            exit 1
        }
        seen[package]
        print checksum[package], path[package]
        visit(needs[package])
    }
}
