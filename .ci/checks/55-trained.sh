#!/usr/bin/env bash
# A trained model makes forced calls and keeps to a schema through the proxy, on the real llama-server and Ollama.
set -euo pipefail

bash checks/engines/trained/install.sh HuggingFaceTB/SmolLM2-135M-Instruct Q8_0 "$1"
ollama=.cache/engines/ollama
[ -x "$ollama/bin/ollama" ] || micromamba create -y -q -p "$PWD/$ollama" -c conda-forge 'ollama=0.24.0=cpu*'

SHARED=$1 unshare --map-root-user --net sh -c 'ip link set lo up && exec node checks/engines/trained/forced.mjs'
