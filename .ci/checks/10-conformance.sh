#!/usr/bin/env bash
# Replays the shared corpus whole, in its own chunks, by character and at random splits,
# and then the scenario suite as each real chat template spells it.
set -euo pipefail
corpus="$1/conformance"

report=$(node dist/src/cli/unbraid.cjs replay "$corpus" --random-splits 12) || { echo "$report"; exit 1; }
echo "$report"

# A reader that skipped lines would pass too, so count them another way.
cases=$(find "$corpus/" -name '*.jsonl' -exec cat {} + | grep -c .)
grep -q "$cases passed, 0 failed" <<<"$report" || { echo "Expected all $cases cases to run." >&2; exit 1; }

node dist/src/cli/unbraid.cjs replay "$1/slips" --all-splits --random-splits 12

node checks/replay/as-json.mjs "$corpus"
node checks/replay/templates.mjs "$1/templates"
