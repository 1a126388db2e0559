"""Serves the protocol of driver.mjs for a Python peer."""

import gc
import json
import os
import signal
import sys
import time

# Libraries log to standard output, which here carries the answers.
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)


class OverCap(BaseException):
    """Not an Exception, which parsers catch."""


class Sink:
    """Takes a parser's output. A timed run only adds up its size."""

    def __init__(self):
        self.size = 0

    def reasoning(self, text):
        self.size += len(text)

    content = reasoning

    def call(self, index, name, arguments):
        self.size += len(arguments or "")


class KeepingSink(Sink):
    def __init__(self):
        super().__init__()
        self.strands = {"reasoning": [], "content": []}
        self.calls = {}

    def reasoning(self, text):
        super().reasoning(text)
        self.strands["reasoning"].append(text)

    def content(self, text):
        super().content(text)
        self.strands["content"].append(text)

    def call(self, index, name, arguments):
        super().call(index, name, arguments)
        self.calls.setdefault(index, []).append((name or "", arguments or ""))

    def message(self):
        calls = {
            index: dict(zip(("name", "arguments"), map("".join, zip(*pieces))))
            for index, pieces in enumerate(self.calls.values())
        }
        return {strand: "".join(pieces) for strand, pieces in self.strands.items()} | {"calls": calls}


def stop(*_):
    raise OverCap


# Parsers run on one thread, and the clock of the whole process turns coarse once its timer has been set.
def check(run, cap_ns):
    sink = KeepingSink()
    start = time.thread_time_ns()
    try:
        signal.setitimer(signal.ITIMER_PROF, cap_ns / 1e9)
        run(sink)
    except OverCap:
        return {"overCap": True}
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return {"ns": time.thread_time_ns() - start, "size": sink.size, "message": sink.message()}


def sample(run, runs):
    start = time.thread_time_ns()
    for _ in range(runs):
        sink = Sink()
        run(sink)
    return {"ns": (time.thread_time_ns() - start) / runs, "size": sink.size}


def serve(prepare):
    """`prepare(turn)` does what an engine does before any parser runs, and returns `run(sink)`."""
    # The libraries leave millions of objects behind, which a full collection would charge to some turn.
    gc.freeze()
    signal.signal(signal.SIGPROF, stop)
    print(json.dumps({"ready": True}), file=answers, flush=True)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        try:
            if "turn" in request:
                run = prepare(request["turn"])
            answer = check(run, request["capNs"]) if "capNs" in request else sample(run, request["runs"])
        except Exception as error:
            answer = {"error": repr(error)[:200]}
        print(json.dumps(answer), file=answers, flush=True)
