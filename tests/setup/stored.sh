#!/usr/bin/env bash
# The databases: PostgreSQL from Debian's package and Cassandra from its Maven artifact.
# CLOCKSKEW_CASSANDRA=4.1 picks that release in place of 5.0.
source "$(dirname "$0")/lib.bash"

need mvn "install maven"
need javac "install openjdk-17-jdk-headless"

# fetch_cassandra VERSION FOLDER CHECKSUM
# The checksum in the arguments makes `once` repeat the work when a source changes.
fetch_cassandra() {
    local jars=$TOOLS/$2
    echo "fetching Cassandra $1" >&2
    rm -rf "$jars"
    # Maven reports errors in the descriptions of optional dependencies even when it succeeds.
    MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" \
        mvn --batch-mode --quiet --file tests/setup/cassandra/pom.xml \
        -Dmaven.repo.local="$TOOLS/maven" -DoutputDirectory="$jars" -DincludeScope=runtime \
        -Dcassandra.version="$1" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
        >"$TOOLS/maven.log" 2>&1 || die "Maven failed: $(tail -n 20 "$TOOLS/maven.log")"
    javac --release 11 -proc:none -Xlint:all,-path,-classfile -Werror -cp "$jars/*" -d "$jars" \
        tests/setup/cassandra/*.java
}

sources=$(cat tests/setup/cassandra/* | sha256sum)
case ${CLOCKSKEW_CASSANDRA:-5.0} in
5.0) once cassandra fetch_cassandra 5.0.9 cassandra "$sources" ;;
4.1)
    # It does not run on Java 17.
    conda_packages jdk11 openjdk=11
    once cassandra fetch_cassandra 4.1.10 cassandra-4.1 "$sources"
    ;;
*) die "CLOCKSKEW_CASSANDRA must be 4.1 or 5.0" ;;
esac

# The recipes of docs/repair.md use jq and xxd, and the databases' guides use openssl.
debian_packages jq openssl xxd
debian_programs jq openssl xxd

debian_packages '?name(^postgresql-[0-9]+$)'
newest=$(find "$DEBIAN/usr/lib/postgresql" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | tail -n 1)
debian_programs "usr/lib/postgresql/$newest/bin/"{initdb,postgres}
