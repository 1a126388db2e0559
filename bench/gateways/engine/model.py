"""model.py FOLDER TOKENIZERS: writes a Qwen3.8 with no weights, and with room for an agent's 2 MB prompt."""

import json
import sys
from pathlib import Path

from make_models import MODELS, QWEN3, make

CONTEXT = 1 << 20

folder, tokenizers = map(Path, sys.argv[1:])
# Narrow heads keep SGLang's cache of keys and values small.
make(folder, tokenizers, **MODELS["Qwen3.8-27B"], config={**QWEN3, "max_position_embeddings": CONTEXT, "head_dim": 8})
settings = folder / "tokenizer_config.json"
settings.write_text(json.dumps({**json.loads(settings.read_bytes()), "model_max_length": CONTEXT}))
