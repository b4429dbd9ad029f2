#!/usr/bin/env bash
# A QEMU guest's parts: emulator, kernel, shell and the time daemons that run inside it.
source "$(dirname "$0")/lib.bash"

debian_packages qemu-system-x86 busybox-static cpio linux-image-cloud-amd64 \
    ntpsec systemd-timesyncd linuxptp
debian_programs qemu-system-x86_64
