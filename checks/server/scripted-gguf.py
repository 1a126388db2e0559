"""Writes a tiny GGUF model that llama.cpp can run, and that says a fixed turn whatever it is asked.

Usage: scripted-gguf.py OUT.gguf SPEC.json, where SPEC has `template`, `scripts`, `controls`, `markers`, `eos`,
and perhaps `eot`, a second token that ends a turn.

The model's attention and feed-forward weights are zero, so each token depends on the one before it alone.
A token of a script leads to the next, and any other token leads to the first. Where scripts part, the earlier one wins,
unless a grammar forbids it. If all are forbidden, the model tries to end its turn, and then to begin again.
"""

import json
import sys

import gguf
import numpy as np

out, spec_path = sys.argv[1:]
with open(spec_path, encoding="utf-8") as file:
    spec = json.load(file)
scripts = [[piece.replace(" ", "▁") for piece in script] for script in spec["scripts"]]
assert all(len(set(script)) == len(script) for script in scripts), "a token can have only one successor in a script"
pieces = list(dict.fromkeys(piece for script in scripts for piece in script))

Type = gguf.TokenType
vocabulary = {"<unk>": Type.UNKNOWN, "<s>": Type.CONTROL, "▁": Type.NORMAL}
vocabulary |= {f"<0x{byte:02X}>": Type.BYTE for byte in range(256)}
vocabulary |= {piece: Type.NORMAL for piece in pieces if piece not in vocabulary}
vocabulary |= {token: Type.USER_DEFINED for token in spec["markers"]}
vocabulary |= {token: Type.CONTROL for token in spec["controls"]}
ids = {token: at for at, token in enumerate(vocabulary)}

# Each piece has a dimension of its own, and every other token has the first.
WIDTH = 64
assert len(pieces) < WIDTH, "the scripts have too many pieces"
embedding = np.zeros((len(ids), WIDTH), np.float32)
output = np.zeros((len(ids), WIDTH), np.float32)
embedding[:, 0] = 1


def prefer(dimension, successors):
    """The steps are wide enough to outweigh sampling, and a penalty for repeats."""
    for rank, piece in enumerate(dict.fromkeys(successors)):
        output[ids[piece], dimension] = 10_000 * 0.8**rank


firsts = [script[0] for script in scripts]
prefer(0, [*firsts, spec["eos"]])
for dimension, piece in enumerate(pieces, 1):
    embedding[ids[piece]] = np.eye(WIDTH)[dimension]
    successors = [script[script.index(piece) + 1] for script in scripts if piece in script[:-1]]
    prefer(dimension, [*successors, spec["eos"], *firsts])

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
if "eot" in spec:
    writer.add_eot_token_id(ids[spec["eot"]])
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
