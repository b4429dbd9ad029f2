#!/usr/bin/env bash
# The servers and network tools that the end-to-end tests share.
source "$(dirname "$0")/lib.bash"

debian_packages chrony prometheus prometheus-alertmanager stress-ng nftables iproute2
debian_programs chronyd chronyc prometheus promtool prometheus-alertmanager amtool stress-ng nft ip

# Debian compiles in the absolute path of Alertmanager's templates. Our copy gets a relative
# path of the same length, which the tests satisfy with a link in its working directory.
once apt sed -i 's|/usr/\(share/prometheus/alertmanager\)|.////\1|g' \
    "$DEBIAN/usr/bin/prometheus-alertmanager"
