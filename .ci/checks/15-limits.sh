#!/usr/bin/env bash
# The parser's limits at their real sizes, in a heap smaller than one call; looping models in every state;
# and the parser's own tests at every two-way split.
set -euo pipefail

node --max-old-space-size=48 checks/limits/sizes.mjs
node checks/limits/run-loops.mjs
EVERY_SPLIT=1 npx vitest run test/parser test/catalog
