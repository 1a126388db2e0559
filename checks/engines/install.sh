#!/usr/bin/env bash
# install.sh [SHARED]: installs the five engines, and their models, under .cache/. What is already there is left alone.
set -euo pipefail
cd "$(dirname "$0")/../.."
stubs=$(realpath "${1:-${SHARED:-../shared}}")/real-engines
cache=$(realpath -m .cache)
lab=$cache/engines

# conda_env FOLDER PROGRAM PACKAGE...
conda_env() {
  [ -x "$1/bin/$2" ] || micromamba create -y -q -p "$1" -c conda-forge "${@:3}"
}

# python_env NAME PINS...: the environments share their files, which uv links to one copy.
python_env() {
  local folder=$lab/$1 wanted
  wanted=$(cat "${@:2}")
  [ "$(cat "$folder/pins" 2>/dev/null)" = "$wanted" ] && return
  "$lab/tools/bin/uv" venv --quiet --allow-existing --python "$lab/tools/bin/python" "$folder"
  "$lab/tools/bin/uv" pip install --quiet --cache-dir "$lab/wheels" --python "$folder" --no-deps --requirement - <<<"$wanted"
  echo "$wanted" >"$folder/pins"
}

conda_env "$lab/tools" uv python=3.12 uv
# Dynamo's worker needs the xgrammar and transformers that vLLM brings.
python_env vllm "$stubs/vllm.txt" <(grep ^ai-dynamo "$stubs/dynamo.txt")
python_env sglang "$stubs/sglang.txt"
conda_env "$cache/llama" llama-server 'llama.cpp=*=cpu*'
conda_env "$lab/ollama" ollama 'ollama=0.24.0=cpu*'

LAB=$lab PYTHONPATH=$stubs "$lab/vllm/bin/python" -B checks/engines/models.py node_modules/@lenml
