"""transformers' ResponseParser, with the templates that its own server carries."""

import json

from driver import serve
from transformers.cli.serving.utils import _RESPONSE_TEMPLATE_FALLBACKS
from transformers.utils.chat_parsing.response_parser import ResponseParser
from transformers.utils.chat_parsing.response_templates import load_response_template

templates = {
    model_type: load_response_template(template)
    for model_types, template in _RESPONSE_TEMPLATE_FALLBACKS.items()
    for model_type in model_types
}


def prepare(turn):
    template = templates[turn["parsers"][0]]
    prefix = turn["parsers"][1] + turn["prompt"]

    def run(sink):
        parser = ResponseParser(template, prefix=prefix, tools=turn["tools"])
        calls = []

        def send(events):
            for event in events:
                kind, field = event["type"], event["field"]
                if field == "tool_calls":
                    if kind == "region_close":
                        calls.append(event["value"]["function"])
                elif kind == "region_chunk":
                    (sink.content if field == "content" else sink.reasoning)(event["text"])

        for delta in turn["deltas"]:
            send(parser.feed(delta))
        send(parser.finalize()[1])
        for index, call in enumerate(calls):
            sink.call(index, call["name"], json.dumps(call.get("arguments", {})))

    return run


serve(prepare)
