#!/usr/bin/env bash
# The parser's limits at their real sizes, in a heap smaller than one call, and looping models in every state.
set -euo pipefail

node --max-old-space-size=48 checks/limits/sizes.mjs
node checks/limits/run-loops.mjs
