"""Writes a tiny GGUF model that llama.cpp can run, and that says one fixed turn whatever it is asked.

Usage: scripted-gguf.py OUT.gguf SPEC.json, where SPEC has `template`, `script`, `controls`, `markers` and `eos`.

The model's attention and feed-forward weights are zero, so each token depends on the one before it alone.
A token of the script leads to the next, and any other token leads to the first.
"""

import json
import sys

import gguf
import numpy as np

out, spec_path = sys.argv[1:]
with open(spec_path, encoding="utf-8") as file:
    spec = json.load(file)
script = spec["script"]
assert len(set(script)) == len(script), "a token can have only one successor"

Type = gguf.TokenType
vocabulary = {"<unk>": Type.UNKNOWN, "<s>": Type.CONTROL, "▁": Type.NORMAL}
vocabulary |= {f"<0x{byte:02X}>": Type.BYTE for byte in range(256)}
vocabulary |= {piece.replace(" ", "▁"): Type.NORMAL for piece in script}
vocabulary |= {token: Type.USER_DEFINED for token in spec["markers"]}
vocabulary |= {token: Type.CONTROL for token in spec["controls"]}
ids = {token: at for at, token in enumerate(vocabulary)}
script_ids = [ids[piece.replace(" ", "▁")] for piece in script]

WIDTH = 64
embedding = np.zeros((len(ids), WIDTH), np.float32)
output = np.zeros((len(ids), WIDTH), np.float32)
embedding[:, 0] = 1
for step, token in enumerate(script_ids):
    output[token, step] = 10
    if step + 1 < len(script_ids):
        embedding[token] = np.eye(WIDTH)[step + 1]

writer = gguf.GGUFWriter(out, "llama")
writer.add_context_length(16384)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(WIDTH)
writer.add_block_count(1)
writer.add_head_count(1)
writer.add_head_count_kv(1)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list(list(vocabulary))
writer.add_token_types(list(vocabulary.values()))
writer.add_token_scores([0.0] * len(ids))
writer.add_unk_token_id(ids["<unk>"])
writer.add_bos_token_id(ids["<s>"])
writer.add_eos_token_id(ids[spec["eos"]])
writer.add_add_bos_token(True)
writer.add_add_space_prefix(False)
writer.add_chat_template(spec["template"])

writer.add_tensor("token_embd.weight", embedding)
writer.add_tensor("output.weight", output)
for name in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]:
    writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
for name in ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]:
    writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
