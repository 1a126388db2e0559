"""Times the template that transformers compiles, with none of its other work. Gives a text and nanoseconds for each input."""

import json
import sys
from time import process_time_ns

from transformers.utils.chat_template_utils import _compile_jinja_template

SAMPLE_NS = 20_000_000


def sample(render):
    start, runs = process_time_ns(), 0
    while process_time_ns() - start < SAMPLE_NS:
        for _ in range(runs + 1):
            render()
        runs += runs + 1
    return (process_time_ns() - start) / runs


def timed(template, variables):
    try:
        text = template.render(**variables)
    except Exception:
        return {}
    return {"text": text, "ns": min(sample(lambda: template.render(**variables)) for _ in range(3))}


job = json.load(sys.stdin)
template = _compile_jinja_template(job["source"])
json.dump([timed(template, variables) for variables in job["inputs"]], sys.stdout)
