#!/usr/bin/env bash
# By its name alone, each family reads its real templates' turns, which the real xgrammar accepts; and every name that vLLM
# and SGLang give to a parser is known.
set -euo pipefail
source checks/request/environments.sh

status=0
node checks/families/run.mjs "$1" || status=1
node checks/families/names.mjs || status=1
exit $status
