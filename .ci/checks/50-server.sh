#!/usr/bin/env bash
# The proxy works with the real llama-server, restarts behind the real nginx, keeps its limits and survives a short soak.
set -euo pipefail

llama=.cache/llama
[ -x "$llama/bin/llama-server" ] || micromamba create -y -q -p "$PWD/$llama" -c conda-forge 'llama.cpp=*=cpu*'

venv=.cache/gguf-venv
if [ ! -e "$venv/ready" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check gguf==0.19.0
  touch "$venv/ready"
fi

if [ ! -x /usr/sbin/nginx ]; then
  sudo=$([ "$(id -u)" = 0 ] || echo sudo)
  $sudo apt-get update -qq
  $sudo apt-get install -y -qq --no-install-recommends nginx-light >/dev/null
fi

node checks/server/llama.mjs "$llama/bin/llama-server" "$venv/bin/python" "$1"
node checks/server/nginx.mjs /usr/sbin/nginx
node checks/server/limits.mjs
node checks/server/soak.mjs 10000
