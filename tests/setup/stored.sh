#!/usr/bin/env bash
# The databases: PostgreSQL from Debian's package and Cassandra from its jars on Maven Central.
# CLOCKSKEW_CASSANDRA=4.1 picks that release in place of 5.0.
source "$(dirname "$0")/lib.bash"

debian_packages openjdk-17-jdk-headless
debian_programs usr/lib/jvm/java-17-openjdk-amd64/bin/{java,javac,keytool}

# fetch_cassandra RELEASE FOLDER CHECKSUM
# The checksum in the arguments makes `once` repeat the work when a source changes.
fetch_cassandra() {
    local jars=$TOOLS/$2
    echo "fetching Cassandra $1" >&2
    rm -rf "$jars"
    download "$jars" "${MAVEN_MIRROR:-https://repo.maven.apache.org/maven2}" \
        <"tests/setup/cassandra/$1.jars"
    javac --release 11 -proc:none -Xlint:all,-path,-classfile -Werror -cp "$jars/*" -d "$jars" \
        tests/setup/cassandra/*.java
}

sources=$(cat tests/setup/cassandra/* | sha256sum)
case ${CLOCKSKEW_CASSANDRA:-5.0} in
5.0) once cassandra fetch_cassandra 5.0 cassandra "$sources" ;;
4.1)
    # It does not run on Java 17.
    conda_packages jdk11 openjdk=11
    once cassandra fetch_cassandra 4.1 cassandra-4.1 "$sources"
    ;;
*) die "CLOCKSKEW_CASSANDRA must be 4.1 or 5.0" ;;
esac

# The recipes of docs/repair.md use jq and xxd, and the databases' guides use openssl.
debian_packages jq openssl xxd
debian_programs jq xxd
expose "$DEBIAN/usr/bin/openssl" "OPENSSL_CONF=$DEBIAN/etc/ssl/openssl.cnf"

debian_packages postgresql-15
for program in usr/lib/postgresql/15/bin/{initdb,postgres}; do
    debian_programs "$program"
    # The tests put a link beside the data directory.
    relative "$program" {/usr/share,..////////}/zoneinfo
done
