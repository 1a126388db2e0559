"""Writes the two models that transformers.js runs: onnx_models.py FOLDER.

`trained` is a Llama model from its safetensors. `scripted` says one turn of onnx.json, or the other once it has seen a
tool's result. Its cache holds the ids so far.
"""

import json
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

FLOAT, INT64, INT32 = TensorProto.FLOAT, TensorProto.INT64, TensorProto.INT32


class Graph:
    def __init__(self):
        self.nodes, self.constants = [], []

    def op(self, kind, *inputs, outputs=None, **attributes):
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        outputs = outputs or [f"value{len(self.nodes)}"]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs[0]

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def save(self, folder, layers, heads, head_size):
        tensor = helper.make_tensor_value_info
        cached = [f"{layer}.{kind}" for layer in range(layers) for kind in ("key", "value")]
        inputs = [tensor("input_ids", INT64, ["batch_size", "new"]), tensor("attention_mask", INT64, ["batch_size", "all"])]
        inputs += [tensor(f"past_key_values.{name}", FLOAT, ["batch_size", heads, "past_sequence_length", head_size]) for name in cached]
        outputs = [tensor(name, FLOAT, None) for name in ["logits", *(f"present.{name}" for name in cached)]]
        graph = helper.make_graph(self.nodes, folder.name, inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        (folder / "onnx").mkdir(exist_ok=True)
        save(helper.make_model(graph, opset_imports=opsets, ir_version=9), folder / "onnx/model.onnx")


def read_bfloat16(path):
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    entries = {name: entry for name, entry in json.loads(data[8:start]).items() if name != "__metadata__"}
    halves = {name: np.frombuffer(data[start + e["data_offsets"][0] : start + e["data_offsets"][1]], np.uint16) for name, e in entries.items()}
    return {name: (halves[name].astype(np.uint32) << 16).view(np.float32).reshape(e["shape"]) for name, e in entries.items()}


def trained(folder):
    config = json.loads((folder / "config.json").read_text())
    weights = read_bfloat16(folder / "model.safetensors")
    heads, cached_heads = config["num_attention_heads"], config["num_key_value_heads"]
    head_size = config["hidden_size"] // heads
    angles = np.outer(np.arange(config["max_position_embeddings"]), config["rope_theta"] ** (-np.arange(0, head_size, 2) / head_size))
    g = Graph()
    rotation = [g.constant(each(angles).astype(np.float32)) for each in (np.cos, np.sin)]
    total = g.op("Cast", g.op("Gather", g.op("Shape", "attention_mask"), 1), to=INT32)
    lengths = g.op("Unsqueeze", g.op("Sub", total, np.int32(1)), [0])

    def linear(x, name):
        return g.op("MatMul", x, weights[f"model.{name}.weight"].T.copy())

    def norm(x, name):
        return g.op("SimplifiedLayerNormalization", x, weights[f"model.{name}.weight"], epsilon=config["rms_norm_eps"], axis=-1)

    embedding = g.constant(weights["model.embed_tokens.weight"])
    x = g.op("Gather", embedding, "input_ids")
    for n in range(config["num_hidden_layers"]):
        h = norm(x, f"layers.{n}.input_layernorm")
        attended = g.op(
            "GroupQueryAttention",
            *(linear(h, f"layers.{n}.self_attn.{part}_proj") for part in "qkv"),
            *(f"past_key_values.{n}.key", f"past_key_values.{n}.value", lengths, total, *rotation),
            outputs=[f"attended{n}", f"present.{n}.key", f"present.{n}.value"],
            domain="com.microsoft", num_heads=heads, kv_num_heads=cached_heads, do_rotary=1,
        )  # fmt: skip
        x = g.op("Add", x, linear(attended, f"layers.{n}.self_attn.o_proj"))
        h = norm(x, f"layers.{n}.post_attention_layernorm")
        gate = linear(h, f"layers.{n}.mlp.gate_proj")
        gated = g.op("Mul", g.op("Mul", gate, g.op("Sigmoid", gate)), linear(h, f"layers.{n}.mlp.up_proj"))
        x = g.op("Add", x, linear(gated, f"layers.{n}.mlp.down_proj"))
    last = g.op("Gemm", norm(g.op("Gather", x, -1, axis=1), "norm"), embedding, transB=1)
    g.op("Unsqueeze", last, [1], outputs=["logits"])
    g.save(folder, config["num_hidden_layers"], cached_heads, head_size)
    (folder / "model.safetensors").unlink()


def scripted(folder, header, result, turns):
    size = max(map(len, turns))
    table = np.array([turn + turn[-1:] * (size - len(turn)) for turn in turns])
    g = Graph()
    new = g.op("Reshape", g.op("Cast", "input_ids", to=FLOAT), [1, 1, -1, 1])
    for kind in ("key", "value"):
        g.op("Concat", f"past_key_values.0.{kind}", new, axis=2, outputs=[f"present.0.{kind}"])

    def places_of(token):
        return g.op("Cast", g.op("Equal", g.op("Reshape", "present.0.key", [-1]), np.float32(token)), to=FLOAT)

    turn = g.op("Gather", table, g.op("Cast", g.op("ReduceMax", places_of(result), keepdims=0), to=INT64))
    written = g.op("Sub", g.op("Size", "present.0.key"), g.op("ArgMax", places_of(header), select_last_index=1))
    logits = g.op("OneHot", g.op("Gather", turn, written), int(table.max()) + 1, np.float32([0, 100]))
    g.op("Unsqueeze", logits, [0], outputs=["logits"])
    g.save(folder, 1, 1, 1)
    sizes = dict.fromkeys(["num_hidden_layers", "num_attention_heads", "num_key_value_heads", "hidden_size", "head_dim"], 1)
    (folder / "config.json").write_text(json.dumps({"model_type": "qwen3", "max_position_embeddings": 4096, **sizes}))
    (folder / "generation_config.json").write_text("{}")


models = Path(sys.argv[1])
scripted(models / "scripted", **json.loads((models / "onnx.json").read_text()))
trained(models / "trained")
