#!/usr/bin/env bash
# install.sh [SHARED]: makes .cache/in-process a project that has the libraries, some models and this checkout of unbraid.
# The checks and the examples are copied there, so that they find the libraries as a user's program would.
set -euo pipefail
cd "$(dirname "$0")/../.."
project=${PROJECT:-.cache/in-process}
mkdir -p "$project"

if ! cmp -s checks/in-process/package.json "$project/installed.json"; then
  cp checks/in-process/package.json "$project"
  # The optional packages have 700 MB of builds for GPUs, so package.json names the few that are needed.
  (cd "$project" && npm install --omit=optional --ignore-scripts --no-audit --no-fund --loglevel=error && cp package.json installed.json)
fi
ln -sfn "$PWD" "$project/node_modules/unbraid"
cp -r checks/in-process/*.{mjs,ts} checks/in-process/tsconfig.json examples/in-process "$project"
cp bench/in-process.mjs "$project/bench.mjs"

bash checks/engines/trained/install.sh HuggingFaceTB/SmolLM2-135M-Instruct Q8_0 "${1:-}"

[ -e "$project/models/done" ] && exit
python3 -m venv "$project/venv"
"$project/venv/bin/pip" install --quiet --disable-pip-version-check --no-compile onnx==1.20.1 gguf==0.19.0 huggingface-hub==2.9.0
HF_HUB_DISABLE_TELEMETRY=1 "$project/venv/bin/hf" download --quiet HuggingFaceTB/SmolLM2-135M-Instruct \
  --local-dir "$project/models/trained" --include '*.json' --include model.safetensors
node "$project/scripts.mjs" "$project/models"
"$project/venv/bin/python" -B checks/in-process/onnx_models.py "$project/models"
"$project/venv/bin/python" -B checks/server/scripted-gguf.py "$project/models/scripted.gguf" "$project/models/gguf.json"
touch "$project/models/done"
