#!/usr/bin/env bash
# The browser that the status page is tested in, with a font that is the same on every machine.
source "$(dirname "$0")/lib.bash"

debian_packages chromium-headless-shell fonts-inter

cat >"$TOOLS/fonts.conf" <<CONF
<fontconfig>
  <dir>$DEBIAN/usr/share/fonts/opentype/inter</dir>
  <cachedir>$TOOLS/font-cache</cachedir>
  <match><edit name="family" mode="assign" binding="same"><string>Inter</string></edit></match>
</fontconfig>
CONF
expose "$DEBIAN/usr/lib/chromium/chromium-headless-shell" "FONTCONFIG_FILE=$TOOLS/fonts.conf"
