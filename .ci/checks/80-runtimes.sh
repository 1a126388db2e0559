#!/usr/bin/env bash
# The root entry runs on Node 20 and 24, Bun and Deno, and in Chromium.
set -euo pipefail
source checks/runtimes/chromium.sh

# Prints the path of a program from conda-forge: conda_program PACKAGE PROGRAM
conda_program() {
  local prefix="$PWD/.cache/runtime-${1/=/-}"
  [ -x "$prefix/bin/$2" ] || micromamba create -y -q -p "$prefix" -c conda-forge "$1" >&2
  echo "$prefix/bin/$2"
}

exercise() {
  echo "$(basename "$1"): $("$1" --version | sed -n 1p)"
  "$@" checks/runtimes/exercise.mjs
}

node20=node
[[ $(node --version) == v20.* ]] || node20=$(conda_program nodejs=20 node)
node24=$(conda_program nodejs=24 node)
bun=$(conda_program bun=1 bun)
deno=$(conda_program deno=2 deno)

exercise "$node20"
exercise "$node24"
exercise "$bun" --no-install
# With no permissions, so the library cannot be reading the environment, files or the network.
DENO_NO_UPDATE_CHECK=1 exercise "$deno" run --no-lock
node checks/runtimes/browser.mjs

"$node24" dist/src/cli/unbraid.cjs replay fixtures/qwen3
