#!/usr/bin/env bash
# The tools that render and check the deployment files.
source "$(dirname "$0")/lib.bash"

debian_packages strace dnsmasq-base systemd dpkg
debian_programs strace dnsmasq systemd-analyze dpkg-deb

helm=4.2.0 compose=5.5.1

# Debian has neither, so without micromamba they take some minutes to compile.
compile() {
    local go=v0.0.1-go1.26.8.linux-amd64 folder=$TOOLS/go
    echo "building Helm $1 and Compose $2" >&2
    debian_packages unzip
    download "$folder" "$GO_MIRROR" \
        <<<"30c2b1bf7dcc88d3eb0a1364e47ddd9128edb3110a30e8a0ef61cd5856b31de7 golang.org/toolchain/@v/$go.zip"
    "$DEBIAN/usr/bin/unzip" -oq "$folder/$go.zip" -d "$folder"
    export GOROOT=$folder/golang.org/toolchain@$go GOPATH=$folder GOCACHE=$folder/cache
    export GOFLAGS='-modcacherw -buildvcs=false' GOTOOLCHAIN=local GOWORK=off CGO_ENABLED=0
    chmod -R u+x "$GOROOT"/{bin,pkg/tool}
    PATH=$GOROOT/bin:$PATH
    go_program helm "helm.sh/helm/v4@v$1" ./cmd/helm
    go_program docker-compose "github.com/docker/compose/v5@v$2" ./cmd
    rm -rf "$folder"
}

if command -v micromamba >/dev/null; then
    conda_packages deploy "kubernetes-helm=$helm" "docker-compose=$compose"
    expose "$TOOLS/deploy/bin/helm"
    expose "$TOOLS/deploy/bin/docker-compose"
else
    once go compile "$helm" "$compose"
fi
