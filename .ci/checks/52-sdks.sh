#!/usr/bin/env bash
# Real SDKs and frameworks finish a tool loop through the proxy, with and without a store, and replicas share a real Valkey.
set -euo pipefail

lab=${SDKS_CACHE:-$PWD/.cache/sdks}
pins=$(cat "$0" checks/sdks/clients/{package-lock.json,requirements.txt} | sha256sum)
if [ "$(cat "$lab/ready" 2>/dev/null)" != "$pins" ]; then
  rm -rf "$lab" && mkdir -p "$lab"
  # The current majors of openai and ai need a newer Node than unbraid does.
  micromamba create -y -q -p "$lab/tools" -c conda-forge valkey-server=9.1 nodejs=24 uv
  cp checks/sdks/clients/package{,-lock}.json "$lab"
  (cd "$lab" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  "$lab/tools/bin/uv" venv --quiet --python "$(command -v python3)" "$lab/python"
  "$lab/tools/bin/uv" pip install --quiet --python "$lab/python" --no-deps --requirement checks/sdks/clients/requirements.txt
  echo "$pins" >"$lab/ready"
fi
cp checks/sdks/clients/clients.mjs "$lab"

# Runs a command where there is only loopback, with none of this user's settings. All that it starts ends with it.
isolated() {
  env -i PATH="$PATH:/usr/sbin" HOME="$lab/home" LANG=C.UTF-8 \
    DO_NOT_TRACK=1 OTEL_SDK_DISABLED=true LANGSMITH_TRACING=false OPENAI_AGENTS_DISABLE_TRACING=1 \
    LITELLM_LOCAL_MODEL_COST_MAP=True LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True \
    PYDANTIC_AI_NO_BANNER=1 PYTHONWARNINGS=ignore \
    unshare --map-root-user --net --pid --kill-child sh -c 'ip link set lo up && exec "$@"' - "$@"
}

isolated node checks/sdks/loops.mjs "$1" "$lab/tools/bin" \
  "'$lab/tools/bin/node' '$lab/clients.mjs'" "'$lab/python/bin/python' checks/sdks/clients/clients.py"
isolated node checks/sdks/replicas.mjs "$lab/tools/bin"
