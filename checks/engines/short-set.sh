#!/usr/bin/env bash
# short-set.sh SHARED ENGINES: installs the engines, and runs the short set on these, with each API once, whole or streamed.
set -euo pipefail

bash checks/engines/install.sh "$1"
SHARED=$1 node checks/engines/run.mjs --engines "$2" --forms chat-whole,responses-stream,messages-stream
