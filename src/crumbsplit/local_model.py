"""A sentence-transformers model, run through its ONNX build, which needs no torch."""

import os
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
    raise missing_extra("A local embedding model", "eval") from error

Vector = NDArray[np.float32]

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

_ONNX_BUILDS = {DEFAULT_MODEL: "Xenova/all-MiniLM-L6-v2"}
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
    """Its prompts and pooling apply, but no later layer. Vectors have length 1."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self._encode = load_tokenizer(name).encode
        self.window = model_window(name) or 512
        self.query_prompt, self.document_prompt = model_prompts(name)
        pooling = model_config(name, "1_Pooling/config.json")
        self.modes = _pooling_modes(name, pooling)
        self.pools_prompt = pooling.get("include_prompt", True)
        weights = model_file(_ONNX_BUILDS.get(name, name), "onnx/model.onnx")
        if weights is None:
            raise OptionError(f"The model {name!r} has no onnx/model.onnx: choose one that has.")
        self.weights, self._session = weights, onnx_session(weights)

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
