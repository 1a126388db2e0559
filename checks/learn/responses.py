"""Reads turns with transformers' own parser of response templates. Given nothing, it lists those that its server ships."""

import ast
import json
import sys
from pathlib import Path

import transformers
from transformers.utils.chat_parsing import parse_response
from transformers.utils.chat_parsing.content_parsers import CONTENT_PARSERS


def shipped():
    # To import the server would take all of its dependencies.
    source = (Path(transformers.__file__).parent / "cli/serving/utils.py").read_text()
    assigned = {ast.unparse(node.targets[0]): node.value for node in ast.parse(source).body if isinstance(node, ast.Assign)}
    templates = ast.literal_eval(assigned["_RESPONSE_TEMPLATE_FALLBACKS"])
    return [{"name": types[0], "template": template} for types, template in templates.items()]


def read(template, prompt, text, tools):
    if any(field.get("content", "text") not in CONTENT_PARSERS for field in template["fields"].values()):
        return None
    message = parse_response(text, template, prefix=prompt, tools=tools)
    calls = [call["function"] for call in message.get("tool_calls", [])]
    return [message.get("reasoning_content", message.get("thinking", "")), message.get("content", ""), calls]


jobs = json.load(sys.stdin)
json.dump(shipped() if jobs is None else [read(**job) for job in jobs], sys.stdout)
