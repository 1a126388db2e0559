"""models.py TOKENIZERS: writes the missing models, which have no weights, to $LAB/models. Needs real-engines/ on its path."""

import json
import os
import shutil
import sys
from pathlib import Path

from make_models import GPT_OSS, MODELS, QWEN3, TEMPLATES, make

KIMI_ROLES = ["<|im_system|>", "<|im_user|>", "<|im_assistant|>", "<|im_middle|>"]
KIMI_CALLS = "calls_section_begin call_begin call_argument_begin call_end calls_section_end".split()

RECIPES = {
    **MODELS,
    # GLM ends a turn by beginning the next speaker's.
    "GLM-4.7-Flash": {**MODELS["GLM-4.7-Flash"], "ends": ["<|endoftext|>", "<|user|>", "<|observation|>"]},
    "Kimi-K2.5": dict(
        template="kimi-k2--Kimi-K2.5",
        ends=["<|im_end|>"],
        special=KIMI_ROLES,
        plain=[f"<|tool_{name}|>" for name in KIMI_CALLS],
    ),
    "Zorblat-9B": dict(
        template=Path(__file__).resolve().with_name("made-up"),
        ends=["<|halt|>"],
        special=["<|lane|>", "<|halt|>"],
        plain=["<mull>", "</mull>", "<gadget>", "</gadget>"],
    ),
    # SGLang cannot build gpt-oss's layers without its kernels, and knows the family by `model_type` alone.
    "dense/gpt-oss-20b": {
        **MODELS["gpt-oss-20b"],
        "config": {
            **GPT_OSS,
            "architectures": ["Qwen3ForCausalLM"],
            "layer_types": ["full_attention"] * 2,
            "hidden_act": "silu",
        },
    },
}


def make_mistral(folder):
    """The vocabulary that mistral_common ships, as version 13, in the maker's form and in Hugging Face's."""
    import mistral_common
    from mistral_common.tokens.tokenizers.tekken import Tekkenizer
    from transformers.integrations.mistral.tokenizer import MistralConverter

    tekken = json.loads((Path(mistral_common.__file__).parent / "data" / "tekken_240911.json").read_bytes())
    names = [token["token_str"].value for token in Tekkenizer.DEPRECATED_SPECIAL_TOKENS]
    names += ["[ARGS]", "[CALL_ID]", "[THINK]", "[/THINK]"]
    tekken["special_tokens"] = [dict(rank=rank, token_str=name, is_control=True) for rank, name in enumerate(names)]
    tekken["config"]["version"] = "v13"
    tekken.pop("multimodal", None)

    ends = {"bos_token_id": 1, "eos_token_id": 2}
    template = (TEMPLATES / "mistral--Ministral-3-14B-Reasoning-2512.jinja").read_text(encoding="utf-8")
    files = {
        "tekken.json": tekken,
        "config.json": {**QWEN3, **ends, "vocab_size": tekken["config"]["default_vocab_size"]},
        "generation_config.json": {"eos_token_id": [2]},
        "tokenizer_config.json": dict(
            bos_token="<s>", eos_token="</s>", tokenizer_class="PreTrainedTokenizerFast", chat_template=template
        ),
    }
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    MistralConverter(str(folder / "tekken.json")).converted().save(str(folder / "tokenizer.json"))


def ensure(name, write):
    """A folder gets its name only once it is whole."""
    folder = Path(os.environ["LAB"]) / "models" / name
    draft = folder.with_name("draft")
    if not folder.exists():
        shutil.rmtree(draft, ignore_errors=True)
        write(draft)
        draft.rename(folder)


for name, recipe in RECIPES.items():
    ensure(name, lambda folder: make(folder, Path(sys.argv[1]), **recipe))
ensure("Ministral-3-14B-Reasoning-2512", make_mistral)
