#!/usr/bin/env bash
# The databases: PostgreSQL from Debian's package and Cassandra from its Maven artifact.
source "$(dirname "$0")/lib.bash"

need mvn "install maven"
need javac "install openjdk-17-jdk-headless"

# The checksum in the arguments makes `once` repeat the work when a source changes.
fetch_cassandra() {
    local jars=$TOOLS/cassandra
    echo "fetching Cassandra" >&2
    rm -rf "$jars"
    # Maven reports errors in the descriptions of optional dependencies even when it succeeds.
    MAVEN_OPTS="${MAVEN_OPTS:-} -XX:TieredStopAtLevel=1 -XX:+UseSerialGC" \
        mvn --batch-mode --quiet --file tests/setup/cassandra/pom.xml \
        -Dmaven.repo.local="$TOOLS/maven" -DoutputDirectory="$jars" -DincludeScope=runtime \
        org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
        >"$TOOLS/maven.log" 2>&1 || die "Maven failed: $(tail -n 20 "$TOOLS/maven.log")"
    javac -proc:none -Xlint:all,-path,-classfile -Werror -cp "$jars/*" -d "$jars" tests/setup/cassandra/*.java
}
once cassandra fetch_cassandra "$(cat tests/setup/cassandra/* | sha256sum)"

debian_packages '?name(^postgresql-[0-9]+$)'
newest=$(find "$DEBIAN/usr/lib/postgresql" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | tail -n 1)
debian_programs "usr/lib/postgresql/$newest/bin/"{initdb,postgres}
