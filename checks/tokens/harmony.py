"""Runs OpenAI's own Harmony library. Renders and parses the turns that it is given, or times its parser on ids."""

import base64
import json
import os
import sys
import tempfile
import time

from openai_harmony import HarmonyEncodingName, Message, Role, StreamableParser, load_harmony_encoding
from transformers.convert_slow_tokenizer import bytes_to_unicode

job = json.load(sys.stdin)


def load_encoding():
    """The library would download its vocabulary. It is rebuilt from tokenizer.json, and the library checks its hash."""
    with open(job["tokenizer"], encoding="utf-8") as file:
        vocabulary = json.load(file)["model"]["vocab"]
    byte_of = {char: byte for byte, char in bytes_to_unicode().items()}
    with tempfile.TemporaryDirectory() as folder:
        with open(os.path.join(folder, "o200k_base.tiktoken"), "w", encoding="ascii") as file:
            for token, rank in sorted(vocabulary.items(), key=lambda entry: entry[1])[:199998]:
                print(base64.b64encode(bytes(byte_of[char] for char in token)).decode(), rank, file=file)
        os.environ["TIKTOKEN_ENCODINGS_BASE"] = folder
        return load_harmony_encoding(HarmonyEncodingName.HARMONY_GPT_OSS)


encoding = load_encoding()


def render_and_parse(turn):
    ids = []
    for part in turn:
        message = Message.from_role_and_content(Role.ASSISTANT, part["text"]).with_channel(part["channel"])
        if "recipient" in part:
            message = message.with_recipient(part["recipient"])
        if part.get("type"):
            message = message.with_content_type(part["type"])
        ids += encoding.render(message)
    ids = ids[len(encoding.encode("<|start|>assistant", allowed_special="all")) :]  # The prompt holds these.
    parser = StreamableParser(encoding, Role.ASSISTANT)
    for token in ids:
        parser.process(token)
    messages = [{"channel": m.channel, "recipient": m.recipient, "text": m.content[0].text} for m in parser.messages]
    return {"ids": ids, "messages": messages}


def seconds_to_stream(ids):
    parser = StreamableParser(encoding, Role.ASSISTANT)
    start = time.process_time()
    for token in ids:
        parser.process(token).last_content_delta
    return time.process_time() - start


if "turns" in job:
    json.dump([render_and_parse(turn) for turn in job["turns"]], sys.stdout)
else:
    json.dump([min(seconds_to_stream(ids) for _ in range(7)) for ids in job["timed"]], sys.stdout)
