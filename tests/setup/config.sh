#!/usr/bin/env bash
# A real DNS server for the discovery tests.
source "$(dirname "$0")/lib.bash"

debian_packages dnsmasq-base
debian_programs dnsmasq
