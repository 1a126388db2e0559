"""vLLM's parser, called as its chat route calls it."""

import functools
import os

from driver import serve
from transformers import PreTrainedTokenizerFast
from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
from vllm.parser.parser_manager import ParserManager
from vllm.tokenizers.hf import get_cached_tokenizer

from harmony_driver import harmony_ids


@functools.cache
def tokenizer_with(tokens):
    """vLLM finds markers by id, so the formats' own are added to the vocabulary that cut the deltas."""
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=os.environ["TOKENIZER_FILE"])
    tokenizer.add_tokens(list(tokens))
    return get_cached_tokenizer(tokenizer)


def prepare(turn):
    tool_parser, reasoning_parser, *absent_tokens = turn["parsers"]
    is_harmony = tool_parser == "openai"
    tokenizer = tokenizer_with(tuple(token for token in turn["tokens"] if token not in absent_tokens))
    encode = functools.cache(harmony_ids if is_harmony else lambda text: tokenizer.encode(text))
    parser_class = ParserManager.get_parser(tool_parser, reasoning_parser, True, is_harmony=is_harmony)

    thinks = turn["thinks"]
    toggles = {"thinking": thinks, "enable_thinking": thinks}
    toggles["thinking_mode"] = "enabled" if turn["inReasoning"] else "adaptive"
    request = ChatCompletionRequest(messages=[], tools=turn["tools"], tool_choice="auto", chat_template_kwargs=toggles)
    prompt_ids = encode(turn["prompt"] if thinks else turn["closedPrompt"])
    deltas = [(delta, encode(delta)) for delta in turn["deltas"]]

    def whole(sink):
        parser = parser_class(tokenizer, request.tools, chat_template_kwargs=toggles)
        parser.set_prompt_token_ids(prompt_ids)
        text, ids = deltas[0]
        reasoning, content, calls = parser.parse(text, request, True, ids)
        sink.reasoning(reasoning or "")
        sink.content(content or "")
        for index, call in enumerate(calls or ()):
            sink.call(index, call.name, call.arguments)

    def stream(sink):
        parser = parser_class(tokenizer, request.tools, chat_template_kwargs=toggles)
        for position, (text, ids) in enumerate(deltas, 1):
            message = parser.parse_delta(text, ids, request, prompt_ids, finished=position == len(deltas))
            if message is None:
                continue
            if message.reasoning:
                sink.reasoning(message.reasoning)
            if message.content:
                sink.content(message.content)
            for call in message.tool_calls or ():
                if call.function:
                    sink.call(call.index, call.function.name, call.function.arguments)

    return whole if turn["whole"] else stream


serve(prepare)
