#!/usr/bin/env bash
# The tools that render and check the deployment files.
source "$(dirname "$0")/lib.bash"

need dpkg-shlibdeps "install dpkg-dev"

conda_packages deploy kubernetes-helm=4.2.0 docker-compose=5.5.1
expose "$TOOLS/deploy/bin/helm"
expose "$TOOLS/deploy/bin/docker-compose"

debian_packages strace dnsmasq-base systemd libsystemd-shared
debian_programs strace dnsmasq
libraries=$DEBIAN/usr/lib/$(uname -m)-linux-gnu/systemd:$(debian_library_path)
for program in systemd-analyze systemd-sysusers; do
    expose "$(find "$DEBIAN" -type f -path "*/bin/$program")" "LD_LIBRARY_PATH=$libraries"
done
