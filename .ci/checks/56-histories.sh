#!/usr/bin/env bash
# Random histories reach every real template whole, and on the real llama.cpp and Ollama a full context is each API's own error.
set -euo pipefail

bash checks/engines/install.sh "$1"
status=0
node checks/tokens/histories.mjs "$1" || status=1
for setup in llama-qwen3.8 ollama-qwen3; do
  SHARED=$1 node checks/engines/run.mjs exec $setup -- node "$PWD/checks/engines/long-task.mjs" $setup || status=1
done
exit $status
