"""Validates request bodies against an engine's own request models. Gives a fault or null for each."""

import copy
import json
import sys

import no_gpu  # noqa: F401

engine = sys.argv[1]
# The engines log to standard output as they load.
answers, sys.stdout = sys.stdout, sys.stderr

if engine == "vllm":
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
    from vllm.entrypoints.openai.completion.protocol import CompletionRequest
else:
    from sglang.srt.entrypoints.openai.protocol import ChatCompletionRequest, CompletionRequest


def fault_in(body):
    model = CompletionRequest if "prompt" in body else ChatCompletionRequest
    # Both engines ignore a field that they do not know, so a misspelt one would pass unseen.
    unknown = set(body) - set(model.model_fields)
    if unknown:
        return f"unknown fields: {sorted(unknown)}"
    try:
        request = model.model_validate(copy.deepcopy(body))
    except Exception as error:
        return f"{type(error).__name__}: {error}"[:400]
    sent = body.get("response_format", {}).get("format")
    if sent and request.response_format.model_dump(by_alias=True, exclude_unset=True)["format"] != sent:
        return "the engine's model changed the tag"
    return None


json.dump([fault_in(body) for body in json.load(sys.stdin)], answers)
