#!/usr/bin/env bash
# Models that run in JavaScript: the real node-llama-cpp and transformers.js, WebLLM's types and engine, version 7 of
# the AI SDK, and a page in Chromium.
set -euo pipefail
source checks/runtimes/chromium.sh
project=${PROJECT:-.cache/in-process}

bash checks/in-process/install.sh "$1"
# The AI SDK needs Node 22 from version 7 on.
node24=$PWD/.cache/runtime-nodejs-24
[ -x "$node24/bin/node" ] || micromamba create -y -q -p "$node24" -c conda-forge nodejs=24

npx tsc -p "$project"
unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' - \
  "$node24/bin/node" --test --test-concurrency=1 --test-timeout=240000 "$project"/{ai-sdk,browser,libraries}.mjs
