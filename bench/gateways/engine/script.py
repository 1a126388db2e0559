"""script.mjs for the engines that are written in Python: the same files, and the same log."""

import json
import re
import time
from pathlib import Path

from tokenizers import Tokenizer

STEP = 0.02
TAIL_TOKENS = 48


def now():
    return time.monotonic_ns() / 1e6


class Script:
    def __init__(self, folder):
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self.answers = json.loads(Path("answers.json").read_bytes())
        self.log = open("turns.jsonl", "a", buffering=1)
        self.turns = {}
        self.stepped = time.monotonic()

    def begin(self, key, prompt):
        begun = now()
        name, answer = re.search(r"@@((\w+)-\d+)", self.tokenizer.decode(list(prompt[-TAIL_TOKENS:]))).groups()
        self.turns[key] = self.answers[answer]["ids"], dict(name=name, begun=begun, size=len(prompt), written=[])

    def step(self, keys):
        """Waits for the pace, and gives each turn's next token."""
        while (left := self.stepped + STEP * int(Path("pace").read_text()) - time.monotonic()) > 0:
            time.sleep(min(left, STEP))
        self.stepped = time.monotonic()
        return [self.next_token(key) for key in keys]

    def next_token(self, key):
        ids, turn = self.turns[key]
        turn["written"].append(now())
        if len(turn["written"]) == len(ids):
            print(json.dumps(turn), file=self.log)
            del self.turns[key]
        return ids[len(turn["written"]) - 1]
