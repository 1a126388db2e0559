#!/usr/bin/env bash
# install.sh REPOSITORY QUANTIZATION [SHARED]: downloads a SmolLM model from the Hugging Face Hub, and leaves it as
# .cache/trained/NAME.gguf, with its makers' template. What is already there is left alone.
set -euo pipefail
cd "$(dirname "$0")/../../.."
stubs=$(realpath "${3:-${SHARED:-../shared}}")/real-engines
cache=$(realpath -m .cache)
venv=$cache/trained/venv
model=$cache/trained/$(basename "$1")

[ -x "$cache/llama/bin/llama-server" ] || micromamba create -y -q -p "$cache/llama" -c conda-forge 'llama.cpp=*=cpu*'
[ -e "$model.gguf" ] && exit

python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check --no-compile gguf==0.19.0 huggingface-hub==2.9.0
HF_HUB_DISABLE_TELEMETRY=1 "$venv/bin/hf" download --quiet "$1" --local-dir "$model" \
  --include config.json --include 'tokenizer*.json' --include '*.jinja' --include 'model*.safetensors'
"$venv/bin/python" -B "$stubs/to_gguf.py" "$model" "$model/whole.gguf"
"$cache/llama/bin/llama-quantize" --token-embedding-type q8_0 "$model/whole.gguf" "$model/small.gguf" "$2" >"$model/log" 2>&1 ||
  { tail "$model/log" >&2; exit 1; }
mv "$model/small.gguf" "$model.gguf"
rm -r "$model"
