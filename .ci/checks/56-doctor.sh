#!/usr/bin/env bash
# `unbraid doctor` blames what was broken on purpose in the real llama-server and Ollama, and nothing else.
set -euo pipefail

bash checks/engines/install.sh "$1"
node checks/engines/doctor/parser-names.mjs
SHARED=$1 node checks/engines/doctor/run.mjs 'llama-(?!healthy-)'
