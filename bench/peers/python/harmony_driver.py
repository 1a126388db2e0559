"""openai-harmony, which reads token ids. They are found before the timing starts."""

import functools

from driver import serve
from openai_harmony import HarmonyEncodingName, Role, StreamableParser, load_harmony_encoding

encoding = load_harmony_encoding(HarmonyEncodingName.HARMONY_GPT_OSS)
TURN_OPENER = "<|start|>assistant"


def harmony_ids(text):
    return encoding.encode(text, allowed_special="all")


def send(sink, index, channel, recipient, text):
    if recipient:
        sink.call(index, None, text)
    elif channel == "analysis":
        sink.reasoning(text)
    else:
        sink.content(text)


def prepare(turn):
    encode = functools.cache(harmony_ids)
    ids = [token for delta in [turn["prompt"], *turn["deltas"]] for token in encode(delta)]
    # Told no role, it expects the text to open the first message.
    role = None if "".join(turn["deltas"]).startswith(TURN_OPENER) else Role.ASSISTANT

    def name_calls(sink, messages):
        for index, message in enumerate(messages):
            if message.recipient:
                sink.call(index, message.recipient.removeprefix("functions."), "")

    def whole(sink):
        messages = encoding.parse_messages_from_completion_tokens(ids, role, strict=False)
        for index, message in enumerate(messages):
            send(sink, index, message.channel, message.recipient, message.content[0].text)
        name_calls(sink, messages)

    (body_opener,) = encode("<|message|>")

    def stream(sink):
        parser = StreamableParser(encoding, role, strict=False)
        index, channel, recipient = -1, None, None
        for token in ids:
            parser.process(token)
            if token == body_opener:
                index, channel, recipient = index + 1, parser.current_channel, parser.current_recipient
                if recipient:
                    sink.call(index, recipient.removeprefix("functions."), "")
            elif text := parser.last_content_delta:
                send(sink, index, channel, recipient, text)
        parser.process_eos()

    return whole if turn["whole"] else stream


if __name__ == "__main__":
    serve(prepare)
