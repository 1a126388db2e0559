"""Validates the requests on standard input with an engine's own models. A field that it would ignore is a fault too."""

import json
import sys

engine = sys.argv[1]
if engine == "vllm":
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
    from vllm.entrypoints.openai.completion.protocol import CompletionRequest
    from vllm.entrypoints.serve.tokenize.protocol import DetokenizeRequest
    from vllm.entrypoints.serve.tokenize.protocol import TokenizeChatRequest as TokenizeRequest
else:
    from sglang.srt.entrypoints.openai.protocol import (
        ChatCompletionRequest,
        CompletionRequest,
        DetokenizeRequest,
        TokenizeRequest,
    )

MODELS = {
    "/chat/completions": ChatCompletionRequest,
    "/completions": CompletionRequest,
    "/tokenize": TokenizeRequest,
    "/detokenize": DetokenizeRequest,
}

# SGLang takes continue_final_message to imply it.
NEEDLESS = {"add_generation_prompt"}

requests = json.load(sys.stdin)
faults = set()
for request in requests:
    path, body = request["path"], request["body"]
    model = MODELS[path.removeprefix("/v1")]
    faults |= {f"{path}: unknown field {field}" for field in body.keys() - model.model_fields.keys() - NEEDLESS}
    try:
        model.model_validate(body)
    except Exception as error:
        faults.add(f"{path}: {error}")

print(f"{engine}: {len(requests)} requests, {len(faults)} faults", *sorted(faults), sep="\n  ")
sys.exit(bool(faults))
