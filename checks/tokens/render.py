"""Renders conversations with transformers' apply_chat_template. Gives a text or an error for each job."""

import json
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

from jinja2.sandbox import ImmutableSandboxedEnvironment, SandboxedEnvironment
from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast
from transformers.utils import chat_template_utils

tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()))
is_safe_attribute = ImmutableSandboxedEnvironment.is_safe_attribute


def render(job):
    # A template that appends to a list runs in llama.cpp, but transformers' sandbox refuses it.
    ImmutableSandboxedEnvironment.is_safe_attribute = (
        SandboxedEnvironment.is_safe_attribute if job.get("mutatesLists") else is_safe_attribute
    )
    now = job.get("now")
    chat_template_utils.datetime = SimpleNamespace(now=lambda: datetime.fromisoformat(now)) if now else datetime
    if "json" in job:
        job["messages"] = json.loads(job["json"])
    elif not job.get("argumentsAsText"):
        for message in job["messages"]:
            for call in message.get("tool_calls", []):
                call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    try:
        source = job.get("source") or Path(job["path"]).read_text(encoding="utf-8")
        options = dict(chat_template=source, tokenize=False, **job["variables"])
        return {"text": tokenizer.apply_chat_template(job["messages"], **options)}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}


json.dump([render(job) for job in json.load(sys.stdin)], sys.stdout)
