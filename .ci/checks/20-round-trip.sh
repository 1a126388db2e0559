#!/usr/bin/env bash
# Random assistant turns, rendered by each real chat template under Python, parse back to what went in.
set -euo pipefail
source checks/tokens/python-env.sh
node checks/round-trip/run.mjs "$1"
