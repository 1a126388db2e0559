#!/usr/bin/env bash
# Through `unbraid serve`, the real vLLM does all that it does alone. It has as many setups as a step has time for.
exec bash checks/engines/short-set.sh "$1" vllm
