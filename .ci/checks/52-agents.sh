#!/usr/bin/env bash
# Claude Code, Codex and opencode, set up by `unbraid connect`, each finish a task through the proxy.
set -euo pipefail

folder=${AGENTS:-$PWD/.cache/agents}
pins="claude-2.1.358 codex-0.177.4 opencode-1.19.5 xgrammar-0.2.8"
if [ "$(cat "$folder/ready" 2>/dev/null)" != "$pins" ]; then
  mkdir -p "$folder/bin"
  # The programs themselves, without the launchers, whose install scripts would be run outside the namespace.
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error \
    @anthropic-ai/claude-code-linux-x64@2.1.358 @openai/codex@0.177.4-linux-x64 opencode-linux-x64-baseline@1.19.5
  ln -sf ../node_modules/{@anthropic-ai/claude-code-linux-x64/claude,opencode-linux-x64-baseline/bin/opencode} "$folder/bin"
  ln -sf ../node_modules/@openai/codex/vendor/x86_64-unknown-linux-musl/bin/codex "$folder/bin"
  python3 -m venv "$folder/python"
  pip=("$folder/python/bin/pip" install --quiet --disable-pip-version-check)
  "${pip[@]}" apache-tvm-ffi==0.1.16 numpy pydantic jinja2==3.1.6
  "${pip[@]}" --no-deps xgrammar==0.2.8
  echo "$pins" >"$folder/ready"
fi

# The agents call home by default, so they get a network of nothing but loopback. Whatever they start ends with the run.
unshare --map-root-user --net --pid --mount-proc --kill-child node checks/agents/run.mjs "$folder" "$@"
