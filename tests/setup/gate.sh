#!/usr/bin/env bash
# The load balancer that asks the gate.
source "$(dirname "$0")/lib.bash"

debian_packages haproxy
debian_programs haproxy
