"""Renders chats with Jinja as transformers sets it up, and holds texts to tags with xgrammar. A line of JSON each way."""

import json
import sys
from datetime import datetime
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "request"))
import no_gpu  # noqa: E402, F401
import xgrammar  # noqa: E402
from jinja2.sandbox import ImmutableSandboxedEnvironment  # noqa: E402


def raise_exception(message):
    raise ValueError(message)


jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"])
jinja.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False, **options})
jinja.globals.update(raise_exception=raise_exception, strftime_now=lambda form: datetime.now().strftime(form))
compiler = xgrammar.GrammarCompiler(xgrammar.TokenizerInfo(["a", "<stop>"], stop_token_ids=[1]), max_threads=1)


@cache
def template(path):
    return jinja.from_string(Path(path).read_text(encoding="utf-8"))


def run(job):
    if "template" in job:
        return {"text": template(job["template"]).render(**job["variables"])}
    grammar = compiler.compile_structural_tag(json.dumps(job["tag"]))
    matcher = xgrammar.GrammarMatcher(grammar, terminate_without_stop_token=False)
    return {"isAllowed": matcher.accept_string(job["text"]) and matcher.accept_token(1)}


for line in sys.stdin:
    try:
        answer = run(json.loads(line))
    except Exception as error:
        answer = {"error": str(error)}
    print(json.dumps(answer), flush=True)
