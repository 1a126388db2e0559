"""Runs structural tags under the real xgrammar.

Each job has a `tag`, and `texts` to accept or reject, or `samples` to draw with a vocabulary of `pieces`.
"""

import json
import random
import sys

import no_gpu  # noqa: F401
import numpy
import xgrammar

CHARACTERS = [chr(code) for code in range(32, 127)] + list("\né日")
MAX_TOKENS = 1500


def compile_tag(tag, vocabulary):
    info = xgrammar.TokenizerInfo(vocabulary + ["<stop>"], stop_token_ids=[len(vocabulary)])
    compiler = xgrammar.GrammarCompiler(info, max_threads=1, cache_enabled=False)
    if tag.get("type") != "structural_tag":
        return compiler.compile_json_schema(json.dumps(tag))
    return compiler.compile_structural_tag(json.dumps(tag))


def accepts(grammar, text):
    matcher = xgrammar.GrammarMatcher(grammar, terminate_without_stop_token=True)
    return matcher.accept_string(text) and matcher.is_terminated()


def sample(grammar, vocabulary, weights, rng):
    """Draws tokens that the matcher allows, until it allows the stop token and that is drawn."""
    matcher = xgrammar.GrammarMatcher(grammar)
    mask = numpy.zeros((1, len(vocabulary) // 32 + 1), dtype=numpy.int32)
    text = ""
    for _ in range(MAX_TOKENS):
        matcher.fill_next_token_bitmask(mask)
        allowed = numpy.flatnonzero(numpy.unpackbits(mask.view(numpy.uint8), bitorder="little")[: len(weights)])
        if len(allowed) == 0:
            raise RuntimeError(f"The grammar is stuck after {text!r}")
        token = rng.choices(allowed.tolist(), weights[allowed].tolist())[0]
        if token == len(vocabulary):
            return text
        assert matcher.accept_token(token)
        text += vocabulary[token]
    return None


def draw(job, rng):
    vocabulary = sorted({*CHARACTERS, *job["pieces"], *"".join(job["pieces"])})
    # Markers and closing punctuation are favoured, so that samples reach calls and come to an end.
    weight = lambda token: 6 if len(token) > 1 else 12 if token in "\"'}])," else 1  # noqa: E731
    weights = numpy.array([*map(weight, vocabulary), 8])
    grammar = compile_tag(job["tag"], vocabulary)
    return [sample(grammar, vocabulary, weights, rng) for _ in range(job["samples"])]


def run(job, rng):
    try:
        if "samples" in job:
            return {"samples": draw(job, rng)}
        grammar = compile_tag(job["tag"], ["a"])
        return {"accepted": [accepts(grammar, text) for text in job["texts"]]}
    except RuntimeError as error:
        return {"error": str(error)}


given = json.load(sys.stdin)
generator = random.Random(given.get("seed", 1))
json.dump([run(job, generator) for job in given["jobs"]], sys.stdout)
