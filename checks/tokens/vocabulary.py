"""Encodes and decodes texts with the Rust tokenizers library."""

import json
import sys

from tokenizers import Tokenizer

job = json.load(sys.stdin)
tokenizer = Tokenizer.from_file(job["tokenizer"])
encoded = [tokenizer.encode(text, add_special_tokens=False).ids for text in job["texts"]]
json.dump([{"ids": ids, "text": tokenizer.decode(ids, skip_special_tokens=False)} for ids in encoded], sys.stdout)
