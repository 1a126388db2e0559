#!/usr/bin/env bash
# With checkCalls, no call to a pydantic model is invalid without a diagnostic.
set -euo pipefail

venv=.cache/pydantic-venv
if [ ! -e "$venv/ready" ]; then
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check pydantic==2.14.4 jsonschema==4.26.0
  touch "$venv/ready"
fi
"$venv/bin/python" checks/calls/models.py
