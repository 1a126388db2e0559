#!/usr/bin/env bash
# Installs every peer under .cache/. Needs cargo, Python 3.11, npm, `npm ci` done, and about 8 GB.
set -euo pipefail
cd "$(dirname "$0")/../.."

cargo build --release --locked --manifest-path bench/peers/rust/Cargo.toml --target-dir .cache/rust

# uv links one copy of torch, which both engines' parsers import, into both environments.
python3 -m venv .cache/uv
.cache/uv/bin/pip install --quiet uv
environment() {
  .cache/uv/bin/uv venv --quiet --allow-existing ".cache/$1"
  .cache/uv/bin/uv pip install --quiet --python ".cache/$1" --no-deps --requirement "bench/peers/python/$1.txt"
}
environment vllm
environment sglang
environment transformers

mkdir -p .cache/tiktoken
node bench/peers/o200k.mjs > .cache/tiktoken/o200k_base.tiktoken

npm install --prefix .cache/ai-sdk --ignore-scripts --save-exact @ai-sdk-tool/parser@4.1.26 ai@6.0.347
