"""The retrieval benchmark's models, built in 8 bits from their published weights, without torch.

The builds, their vectors and their scores are kept in crumbsplit's cache.
"""

import json
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # before ONNX Runtime is imported

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime.quantization import quantize_dynamic
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from crumbsplit.evaluate.retrievers import Embedder, ResultCache, cache_folder
from crumbsplit.local_model import DEFAULT_MODEL, onnx_session
from crumbsplit.tokens.models import model_config, model_file

EMBEDDERS = {"MiniLM": DEFAULT_MODEL, "e5-small-v2": "intfloat/e5-small-v2"}
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"

# The model card asks for these prompts, but no file of the model states them.
_PROMPTS = {"intfloat/e5-small-v2": {"query": "query: ", "passage": "passage: "}}

# BERT in ONNX's text syntax, for one text with no padding. A dotted name is a published weight.
_EMBEDDINGS = """
    words = Gather("embeddings.word_embeddings.weight", input_ids)
    positions = Gather("embeddings.position_embeddings.weight", position_ids)
    types = Gather("embeddings.token_type_embeddings.weight", token_type_ids)
    summed = Sum(words, positions, types)
    x0 = LayerNormalization<epsilon = 1e-12>(
        summed, "embeddings.LayerNorm.weight", "embeddings.LayerNorm.bias")
"""
_LAYER = """
    heads{n} = com.microsoft.Attention<num_heads = {heads}>(x{n}, "{at}.qkv", "{at}.qkv.bias")
    mixed{n} = MatMul(heads{n}, "{at}.attention.output.dense.weight")
    y{n} = com.microsoft.SkipLayerNormalization<epsilon = 1e-12>(
        mixed{n}, x{n}, "{at}.attention.output.LayerNorm.weight",
        "{at}.attention.output.LayerNorm.bias", "{at}.attention.output.dense.bias")
    wide{n} = MatMul(y{n}, "{at}.intermediate.dense.weight")
    active{n} = com.microsoft.BiasGelu(wide{n}, "{at}.intermediate.dense.bias")
    narrow{n} = MatMul(active{n}, "{at}.output.dense.weight")
    x{next} = com.microsoft.SkipLayerNormalization<epsilon = 1e-12>(
        narrow{n}, y{n}, "{at}.output.LayerNorm.weight",
        "{at}.output.LayerNorm.bias", "{at}.output.dense.bias")
"""
_MODEL = """
<ir_version: 9, opset_import: ["" : 20, "com.microsoft" : 1]>
bert (int64[1, n] input_ids, int64[1, n] position_ids, int64[1, n] token_type_ids)
    => (float[1, n, size] x{layers}) {{ {body} }}
"""


@cache
def embedder(name):
    return Embedder(str(_build(EMBEDDERS[name])))


class CrossEncoder:
    def __init__(self):
        folder = _build(CROSS_ENCODER)
        self._session = onnx_session(folder / "onnx/model.onnx")
        self._weights = _weights(CROSS_ENCODER)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(512)
        self._cache = ResultCache(f"scores-{folder.name}")

    def score(self, question, text):
        """Not from the cache, so that it can be timed."""
        pair, weights = self._tokenizer.encode(question, text), self._weights
        feed = {"input_ids": [pair.ids], "token_type_ids": [pair.type_ids]}
        feed["position_ids"] = [range(len(pair.ids))]
        states = self._session.run(None, {name: np.array(ids) for name, ids in feed.items()})[0]
        pooled = weights["pooler.dense.weight"] @ states[0, 0] + weights["pooler.dense.bias"]
        return weights["classifier.weight"] @ np.tanh(pooled) + weights["classifier.bias"]

    def scores(self, question, texts):
        keys = [f"{question}\0{text}" for text in texts]
        return self._cache.get(keys, lambda at: self.score(question, texts[at]))[:, 0]


def _build(model):
    """A folder that `Embedder` can load. It appears whole or not at all."""
    folder = cache_folder() / f"{model.replace('/', '--')}-8-bit"
    if folder.exists():
        return folder
    with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
        draft = Path(scratch, "model")
        (draft / "onnx").mkdir(parents=True)
        for name in ("tokenizer.json", "config.json", "sentence_bert_config.json"):
            if path := model_file(model, name):
                shutil.copyfile(path, draft / name)
        prompts = json.dumps({"prompts": _PROMPTS.get(model)})
        (draft / "config_sentence_transformers.json").write_text(prompts)
        quantize_dynamic(
            _bert(_weights(model), model_config(model, "config.json")),
            draft / "onnx/model.onnx",
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            reduce_range=True,  # or sums overflow on a CPU without VNNI
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        draft.rename(folder)
    return folder


def _weights(model):
    published = load_file(model_file(model, "model.safetensors"))
    return {name.removeprefix("bert."): value for name, value in published.items()}


def _bert(weights, config):
    # torch keeps the matrix of a linear layer transposed.
    weights = {name: w.T if name.startswith("encoder") else w for name, w in weights.items()}
    layers, body = config["num_hidden_layers"], _EMBEDDINGS
    for n in range(layers):
        at = f"encoder.layer.{n}"
        body += _LAYER.format(n=n, next=n + 1, at=at, heads=config["num_attention_heads"])
        for kind, joined in (("weight", f"{at}.qkv"), ("bias", f"{at}.qkv.bias")):
            parts = [f"{at}.attention.self.{part}.{kind}" for part in ("query", "key", "value")]
            weights[joined] = np.concatenate([weights[part] for part in parts], axis=-1)
    model = onnx.parser.parse_model(_MODEL.format(layers=layers, body=body))
    model.graph.initializer.extend(
        numpy_helper.from_array(np.ascontiguousarray(value), name)
        for name, value in weights.items()
        if f'"{name}"' in body
    )
    return model
