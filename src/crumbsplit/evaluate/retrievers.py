"""Rank chunks for questions, by keywords or by a local embedding model."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from crumbsplit.errors import OptionError
from crumbsplit.tokens.files import model_config, model_file
from crumbsplit.tokens.huggingface import huggingface_encoder
from crumbsplit.tokens.models import model_prompts, model_window

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

Vector = NDArray[np.float32]
Retriever = Callable[[list[str], list[str]], Iterator[Vector]]  # each question's chunk scores

_ONNX_BUILDS = {DEFAULT_MODEL: "Xenova/all-MiniLM-L6-v2"}
_SAVED_AT_ONCE = 256
_CJK = "[\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af]"
# By sentence-transformers' name for the mode: its older key, and the vector of a text's tokens.
_POOLINGS: dict[str, tuple[str, Callable[[Vector], Any]]] = {
    "cls": ("cls_token", lambda states: states[0]),
    "max": ("max_tokens", lambda states: states.max(axis=0)),
    "mean": ("mean_tokens", lambda states: states.mean(axis=0)),
    "mean_sqrt_len_tokens": ("mean_sqrt_len_tokens", lambda s: s.sum(axis=0) / len(s) ** 0.5),
    "weightedmean": ("weightedmean_tokens", lambda s: np.average(s, 0, np.arange(len(s)) + 1)),
    "lasttoken": ("lasttoken", lambda states: states[-1]),
}


def bm25(chunks: list[str], questions: list[str]) -> Iterator[Vector]:
    def words(texts: list[str]) -> Any:
        return bm25s.tokenize(
            [re.sub(f"{_CJK}+", _characters_and_pairs, text) for text in texts],
            token_pattern=rf"\b\w\w+\b|{_CJK}",
            stopwords="en",
            return_ids=False,
            show_progress=False,
        )

    index = bm25s.BM25()
    index.index([chunk or ["_"] for chunk in words(chunks)], show_progress=False)
    for question in words(questions):
        yield index.get_scores(question) if question else np.zeros(len(chunks), np.float32)


def _characters_and_pairs(run: re.Match[str]) -> str:
    """No space marks where a word ends in these scripts, and pairs need no dictionary."""
    return " ".join(["", *run[0], *map("".join, pairwise(run[0])), ""])


def cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crumbsplit"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def onnx_session(weights: Path) -> Any:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
    return onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])


class ResultCache:
    """A model's results on disk, saved as they come, so that a killed run loses few."""

    def __init__(self, name: str) -> None:
        self._file = cache_folder() / f"{name}.sqlite"

    def get(self, keys: list[str], compute: Callable[[int], Vector]) -> Vector:
        """A row for each key. `compute` gets the index of each key that is not saved yet."""
        rows = []
        with closing(sqlite3.connect(self._file, timeout=60)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            for start in range(0, len(keys), _SAVED_AT_ONCE):
                new: dict[bytes, bytes] = {}
                for at, text in enumerate(keys[start : start + _SAVED_AT_ONCE], start):
                    key = hashlib.sha1(text.encode(), usedforsecurity=False).digest()
                    saved = db.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchall()
                    if not saved and key not in new:
                        new[key] = compute(at).tobytes()
                    rows.append(np.frombuffer(saved[0][0] if saved else new[key], np.float32))
                with db:
                    db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
        return np.stack(rows)


class Embedder:
    """A sentence-transformers model, run through its ONNX build. Vectors are cached on disk."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._encode = huggingface_encoder(model)
        self._window = model_window(model) or 512
        self._query_prompt, self._document_prompt = model_prompts(model)
        pooling = model_config(model, "1_Pooling/config.json")
        self._modes = _pooling_modes(model, pooling)
        self._pools_prompt = pooling.get("include_prompt", True)
        weights = model_file(_ONNX_BUILDS.get(model, model), "onnx/model.onnx")
        if weights is None:
            raise OptionError(f"The model {model!r} has no onnx/model.onnx: choose one that has.")
        self._session = onnx_session(weights)
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha1").hexdigest()
        # Plain mean pooling adds nothing to the name, so that existing caches stay valid.
        name = [digest[:16], str(self._window), *(self._modes if self._modes != ["mean"] else ())]
        self._cache = ResultCache(f"vectors-{'-'.join(name)}")

    def __call__(self, chunks: list[str], questions: list[str]) -> Iterator[Vector]:
        vectors = self.embed(chunks, self._document_prompt)
        return (vectors @ question for question in self.embed(questions, self._query_prompt))

    def embed(self, texts: list[str], prompt: str = "") -> Vector:
        # A prompt that is left out of the pooling ends before the closing special token.
        skipped = len(self._encode(prompt)) - 1 if prompt and not self._pools_prompt else 0
        keyed_prompt = f"{skipped}\0{prompt}" if skipped else prompt
        keys = [keyed_prompt + text for text in texts]
        return self._cache.get(keys, lambda at: self._embed_one(prompt + texts[at], skipped))

    def _embed_one(self, text: str, skipped: int) -> Vector:
        """On a CPU, one text at a time is as fast as a padded batch."""
        tokens = list(self._encode(text))
        if len(tokens) > self._window:
            tokens = tokens[: self._window - 1] + tokens[-1:]
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        feed["position_ids"] = np.arange(len(tokens), dtype=np.int64)[None]
        wanted = {entry.name: feed[entry.name] for entry in self._session.get_inputs()}
        states = self._session.run(None, wanted)[0][0]
        states = states[min(skipped, len(states) - 1) :] if self._modes != ["cls"] else states
        vector = np.concatenate([_POOLINGS[mode][1](states) for mode in self._modes])
        return np.asarray(vector / np.linalg.norm(vector), np.float32)


def _pooling_modes(model: str, config: dict[str, Any]) -> list[str]:
    older = [mode for mode, (key, _) in _POOLINGS.items() if config.get(f"pooling_mode_{key}")]
    stated = config.get("pooling_mode") or older or "mean"
    modes = [stated] if isinstance(stated, str) else list(stated)
    if not set(modes) <= set(_POOLINGS):
        known = ", ".join(_POOLINGS)
        raise OptionError(f"The model {model!r} pools by {stated!r}: choose one that uses {known}.")
    return modes
