#!/usr/bin/env bash
# The tools that render and check the deployment files.
source "$(dirname "$0")/lib.bash"

need dpkg-shlibdeps "install dpkg-dev"

conda_packages deploy kubernetes-helm=4.2.0 docker-compose=5.5.1
expose "$TOOLS/deploy/bin/helm"
expose "$TOOLS/deploy/bin/docker-compose"

debian_packages strace systemd libsystemd-shared
debian_programs strace
libraries=$(debian_library_path)
expose "$DEBIAN/usr/bin/systemd-analyze" \
    "LD_LIBRARY_PATH=$DEBIAN/usr/lib/$(uname -m)-linux-gnu/systemd:$libraries"
