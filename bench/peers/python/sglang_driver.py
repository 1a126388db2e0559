"""SGLang's reasoning parser feeding its function call parser, as in its chat route."""

import json

from driver import serve
from sglang.srt.entrypoints.openai.protocol import Tool
from sglang.srt.function_call.function_call_parser import FunctionCallParser
from sglang.srt.parser.reasoning_parser import ReasoningParser


def prepare(turn):
    tool_parser, reasoning_parser = turn["parsers"]
    tools = [Tool(**tool) for tool in turn["tools"]]

    def create():
        thoughts = reasoning_parser and ReasoningParser(
            reasoning_parser, force_reasoning=turn["inReasoning"], tool_call_parser_active=True
        )
        return thoughts, FunctionCallParser(tools, tool_parser)

    def whole(sink):
        thoughts, calls = create()
        text = turn["deltas"][0]
        if thoughts:
            reasoning, text = thoughts.parse_non_stream(text)
            sink.reasoning(reasoning or "")
        if text and calls.has_tool_call(text):
            text, items = calls.parse_non_stream(text)
            for index, item in enumerate(items):
                sink.call(index, item.name, item.parameters)
        sink.content(text or "")

    def stream(sink):
        thoughts, calls = create()

        def forward(reasoning, text, finished=False):
            if reasoning:
                sink.reasoning(reasoning)
            if text or finished:
                for content, items in calls.parse_stream_segments(text or "", finished=finished):
                    if content:
                        sink.content(content)
                    for item in items:
                        sink.call(item.tool_index, item.name, item.parameters)

        for delta in turn["deltas"]:
            reasoning, text = thoughts.parse_stream_chunk(delta) if thoughts else (None, delta)
            forward(reasoning, text)
        forward(*(thoughts.parse_stream_end() if thoughts else (None, None)), finished=True)
        send_unstreamed_arguments(calls.detector, sink)

    return whole if turn["whole"] else stream


def send_unstreamed_arguments(detector, sink):
    """The route, not the parser, sends what is left of the last call."""
    index = len(getattr(detector, "prev_tool_call_arr", ())) - 1
    if 0 <= index < len(detector.streamed_args_for_tool):
        arguments = detector.prev_tool_call_arr[index].get("arguments", {})
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        sent = detector.streamed_args_for_tool[index]
        if arguments.startswith(sent) and arguments != sent:
            sink.call(index, None, arguments[len(sent) :])


serve(prepare)
