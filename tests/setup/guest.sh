#!/usr/bin/env bash
# A QEMU guest's parts: emulator, kernel, shell and the time daemons that run inside it.
source "$(dirname "$0")/lib.bash"

[[ $(uname -m) == x86_64 ]] || die "the guest tests need an x86-64 machine"

kernel=linux-image-cloud-amd64
if grep -qi ubuntu /etc/os-release; then
    kernel=linux-image-virtual
fi

debian_packages qemu-system-x86 busybox-static cpio "$kernel"
debian_programs qemu-system-x86_64

# Time daemons conflict with each other, so apt must not be asked for two at once.
debian_packages ntpsec
debian_packages systemd-timesyncd
debian_packages linuxptp
