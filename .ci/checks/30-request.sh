#!/usr/bin/env bash
# Structural tags hold under the real xgrammar, and adjusted requests pass vLLM's and SGLang's own request models.
set -euo pipefail
source checks/tokens/python-env.sh
source checks/request/environments.sh

status=0
node checks/request/templates.mjs "$1" || status=1
node checks/request/abridged.mjs "$1" || status=1
node checks/request/sampled.mjs || status=1
node checks/request/schemas.mjs || status=1
node checks/request/schemas.mjs xgrammar-0.1.34 || status=1
node checks/request/odd.mjs || status=1
node checks/request/odd.mjs xgrammar-0.1.34 || status=1
node checks/request/text-grammars.mjs || status=1
node checks/request/text-grammars.mjs xgrammar-0.1.34 || status=1
node checks/request/engines.mjs || status=1
exit $status
