#!/usr/bin/env bash
# Puts the dashboards through Grafana's own code, and lints those tests.
source "$(dirname "$0")/../../tests/setup/lib.bash"

need npm "install Node.js"
cd dashboards/tests
packages=$TOOLS/grafana

# The argument only makes `once` run this again when the lock file changes.
install_locked() {
    mkdir -p "$packages"
    cp package.json package-lock.json "$packages"
    npm ci --prefix "$packages" --silent --no-audit --no-fund --ignore-scripts
}
once grafana install_locked "$(sha256sum package-lock.json)"

"$packages/node_modules/.bin/biome" check --error-on-warnings ./*.mjs
NODE_PATH=$packages/node_modules node --test --test-reporter=spec ./*.test.mjs
