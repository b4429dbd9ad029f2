#!/usr/bin/env bash
# The browser that the status page is tested in.
source "$(dirname "$0")/lib.bash"

debian_packages chromium-headless-shell fonts-inter
