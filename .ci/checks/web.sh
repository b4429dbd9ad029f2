#!/usr/bin/env bash
# Lints the status page's script and styles, and checks the script's types.
source "$(dirname "$0")/../../tests/setup/lib.bash"

need npm "install Node.js"
once web npm install --prefix "$TOOLS/web" --silent --no-audit --no-fund --ignore-scripts \
    @biomejs/biome@2.6.11 typescript@7.1.2
bin=$TOOLS/web/node_modules/.bin
assets=src/web/page/assets

# That rule compares selectors of unrelated sections, such as a list's and a table's.
"$bin/biome" lint --error-on-warnings --skip style/noDescendingSpecificity "$assets"/*.{css,js}
"$bin/tsc" --noEmit --strict --allowJs --checkJs --moduleDetection force \
    --target es2022 --module es2022 --lib es2022,dom "$assets"/*.js
