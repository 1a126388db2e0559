#!/usr/bin/env bash
# Through `unbraid serve`, the real vLLM, SGLang, Dynamo, llama.cpp and Ollama do all that they do alone.
set -euo pipefail

bash checks/engines/install.sh "$1"
# Each API once, whole or streamed. `node checks/engines/run.mjs --all` has every form and every setup.
SHARED=$1 node checks/engines/run.mjs --forms chat-whole,responses-stream,messages-stream
