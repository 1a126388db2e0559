#!/usr/bin/env bash
# Through `unbraid serve`, the real SGLang, Dynamo, llama.cpp and Ollama do all that they do alone.
exec bash checks/engines/short-set.sh "$1" sglang,dynamo,llama,ollama
