#!/usr/bin/env bash
# The servers and network tools that the end-to-end tests share.
source "$(dirname "$0")/lib.bash"

debian_packages chrony prometheus prometheus-alertmanager stress-ng nftables iproute2
debian_programs chronyd chronyc prometheus promtool prometheus-alertmanager amtool stress-ng nft ip

# The tests put a link in its working directory.
relative usr/bin/prometheus-alertmanager {/usr/,.////}share/prometheus/alertmanager
