"""Prints the names in an installed engine's tables of parsers. It reads their source, since importing them needs a GPU's libraries."""

import ast
import json
import sys
from importlib.util import find_spec
from pathlib import Path

TABLES = {
    "vllm": {
        "tool_parsers/__init__.py": "_TOOL_PARSERS_TO_REGISTER",
        "reasoning/__init__.py": "_REASONING_PARSERS_TO_REGISTER",
    },
    "sglang": {
        "srt/function_call/function_call_parser.py": "ToolCallParserEnum",
        "srt/parser/reasoning_parser.py": "DetectorMap",
    },
}


def keys_of(table, path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if getattr(target, "id", None) == table:
                return [key.value for key in node.value.keys]
    sys.exit(f"{path} has no {table}")


engine = sys.argv[1]
root = Path(find_spec(engine).origin).parent
print(json.dumps({f"{engine} {table}": keys_of(table, root / file) for file, table in TABLES[engine].items()}))
