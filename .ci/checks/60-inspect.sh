#!/usr/bin/env bash
# Drives the inspector's page in Debian's Chromium.
set -euo pipefail

if ! command -v chromium >/dev/null; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core >/dev/null
fi
CHROMIUM=$(command -v chromium) node --test --test-concurrency=1 checks/inspect/{page,summary}.mjs
