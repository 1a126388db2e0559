#!/usr/bin/env bash
# Formats learned from real chat templates read their turns, and pass all that a built-in format must.
set -euo pipefail
source checks/tokens/python-env.sh
source checks/request/environments.sh

status=0
node checks/learn/run.mjs "$1" || status=1
node checks/learn/whole.mjs "$1" || status=1
node checks/learn/responses.mjs || status=1
exit $status
