"""A sentence-transformers model, run through its ONNX build, which needs no torch."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crumbsplit.errors import OptionError, missing_extra
from crumbsplit.tokens.huggingface import load_tokenizer
from crumbsplit.tokens.models import model_config, model_file, model_prompts, model_window

# ONNX Runtime reports to its maker, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

try:
    import numpy as np
    import onnxruntime
    from numpy.typing import NDArray
except ImportError as error:
    raise missing_extra("A local embedding model", "models") from error

Vector = NDArray[np.float32]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_ONNX_BUILDS = {DEFAULT_MODEL: "Xenova/all-MiniLM-L6-v2"}
_INPUTS = {"input_ids", "attention_mask", "token_type_ids", "position_ids"}
_LAYERS = ("Transformer", "Pooling", "Normalize")
_LARGEST_GRAPH = 50_000_000  # bytes: a larger file holds its weights itself
_WEIGHTS_FILE = re.compile(rb"model\.onnx[_.]data(?:_\d+)?")
# By sentence-transformers' name for the mode: its older key, and the vector of a text's tokens.
_POOLINGS: dict[str, tuple[str, Callable[[Vector], Any]]] = {
    "cls": ("cls_token", lambda states: states[0]),
    "max": ("max_tokens", lambda states: states.max(axis=0)),
    "mean": ("mean_tokens", lambda states: states.mean(axis=0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda s: s.sum(axis=0) / len(s) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda s: np.average(s, 0, np.arange(len(s)) + 1)),
    "lasttoken": ("lasttoken", lambda states: states[-1]),
}


class LocalModel:
    """Its prompts and pooling apply. Vectors have length 1."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self._encode = load_tokenizer(name).encode
        self.window = model_window(name) or 512
        self.query_prompt, self.document_prompt = model_prompts(name)
        pooling = model_config(name, "1_Pooling/config.json")
        self.modes = _pooling_modes(name, pooling)
        self.pools_prompt = pooling.get("include_prompt", True)
        _check_layers(name)
        self.weights = _fetch_build(_ONNX_BUILDS.get(name, name))
        self._session = onnx_session(self.weights)
        if unknown := {entry.name for entry in self._session.get_inputs()} - _INPUTS:
            raise OptionError(
                f"The model {name!r} needs the input {min(unknown)!r}, which we do not give: "
                f"choose a plain encoder, such as {DEFAULT_MODEL}."
            )

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """On a CPU, one text at a time is as fast as a padded batch."""
        return [self.embed(text, self.document_prompt).tolist() for text in texts]

    def embed_query(self, text: str) -> list[float]:
        return list(self.embed(text, self.query_prompt).tolist())

    def embed(self, text: str, prompt: str) -> Vector:
        # A prompt that is left out of the pooling ends before the closing special token.
        skipped = len(self._encode(prompt)) - 1 if prompt and not self.pools_prompt else 0
        tokens = self._encode(prompt + text)
        if len(tokens) > self.window:
            tokens = tokens[: self.window - 1] + tokens[-1:]
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        feed["position_ids"] = np.arange(len(tokens), dtype=np.int64)[None]
        wanted = {entry.name: feed[entry.name] for entry in self._session.get_inputs()}
        states = self._session.run(None, wanted)[0][0]
        states = states[min(skipped, len(states) - 1) :] if self.modes != ["cls"] else states
        vector = np.concatenate([_POOLINGS[mode][1](states) for mode in self.modes])
        return np.asarray(vector / np.linalg.norm(vector), np.float32)


def _check_layers(model: str) -> None:
    """Without a layer such as `Dense`, the vectors would not be the model's."""
    path = model_file(model, "modules.json")
    for layer in json.loads(path.read_bytes()) if path else ():
        if (kind := layer["type"].rpartition(".")[2]) not in _LAYERS:
            raise OptionError(
                f"The model {model!r} has a layer {kind!r}, which we do not run: "
                f"choose one without, such as {DEFAULT_MODEL}."
            )


def _fetch_build(model: str) -> Path:
    """A large model's graph names the files beside it that hold its weights."""
    graph = model_file(model, "onnx/model.onnx")
    if graph is None:
        raise OptionError(f"The model {model!r} has no onnx/model.onnx: choose one that has.")
    if graph.stat().st_size < _LARGEST_GRAPH:
        for name in {found.decode() for found in _WEIGHTS_FILE.findall(graph.read_bytes())}:
            if not model_file(model, f"onnx/{name}"):
                raise OptionError(f"The model {model!r} lacks its weights, onnx/{name}: add them.")
    return graph


def onnx_session(weights: Path) -> Any:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
    return onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])


def _pooling_modes(model: str, config: dict[str, Any]) -> list[str]:
    older = [mode for mode, (key, _) in _POOLINGS.items() if config.get(f"pooling_mode_{key}")]
    stated = config.get("pooling_mode") or older or "mean"
    modes = [stated] if isinstance(stated, str) else list(stated)
    if not set(modes) <= set(_POOLINGS):
        known = ", ".join(_POOLINGS)
        raise OptionError(f"The model {model!r} pools by {stated!r}: choose one that uses {known}.")
    return modes
