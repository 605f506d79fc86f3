"""Rank passages for questions, by keywords or by a local embedding model."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import bm25s
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from crumbsplit.errors import OptionError
from crumbsplit.sizing import huggingface_encoder, model_config, model_file, model_window

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

Vector = NDArray[np.float32]
Retriever = Callable[[list[str], list[str]], Iterator[Vector]]  # each question's passage scores

_ONNX_BUILDS = {DEFAULT_MODEL: "Xenova/all-MiniLM-L6-v2"}
_SAVED_AT_ONCE = 256


def bm25(passages: list[str], questions: list[str]) -> Iterator[Vector]:
    def words(texts: list[str]) -> Any:
        return bm25s.tokenize(texts, stopwords="en", return_ids=False, show_progress=False)

    index = bm25s.BM25()
    index.index([passage or ["_"] for passage in words(passages)], show_progress=False)
    for question in words(questions):
        yield index.get_scores(question) if question else np.zeros(len(passages), np.float32)


class Embedder:
    """A sentence-transformers model, run through its ONNX build. Vectors are cached on disk."""

    def __init__(self, model: str = DEFAULT_MODEL) -> None:
        self._encode = huggingface_encoder(model)
        self._window = model_window(model) or 512
        self._uses_first_token = model_config(model, "1_Pooling/config.json").get(
            "pooling_mode_cls_token"
        )
        weights = model_file(_ONNX_BUILDS.get(model, model), "onnx/model.onnx")
        if weights is None:
            raise OptionError(f"The model {model!r} has no onnx/model.onnx: choose one that has.")
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "0"))
        self._session = onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])
        with weights.open("rb") as file:
            digest = hashlib.file_digest(file, "sha1").hexdigest()
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crumbsplit"
        cache.mkdir(parents=True, exist_ok=True)
        self._cache_file = cache / f"vectors-{digest[:16]}-{self._window}.sqlite"

    def __call__(self, passages: list[str], questions: list[str]) -> Iterator[Vector]:
        vectors = self.embed(passages)
        return (vectors @ question for question in self.embed(questions))

    def embed(self, texts: list[str]) -> Vector:
        vectors = []
        with closing(sqlite3.connect(self._cache_file, timeout=60)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            for start in range(0, len(texts), _SAVED_AT_ONCE):
                new = {}
                for text in texts[start : start + _SAVED_AT_ONCE]:
                    key = hashlib.sha1(text.encode(), usedforsecurity=False).digest()
                    rows = cache.execute(
                        "SELECT vector FROM vectors WHERE key = ?", [key]
                    ).fetchall()
                    if not rows:
                        new[key] = self._embed_one(text).tobytes()
                    vectors.append(np.frombuffer(rows[0][0] if rows else new[key], np.float32))
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", new.items())
        return np.stack(vectors)

    def _embed_one(self, text: str) -> Vector:
        """On a CPU, one text at a time is as fast as a padded batch."""
        tokens = list(self._encode(text))
        if len(tokens) > self._window:
            tokens = tokens[: self._window - 1] + tokens[-1:]
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
        wanted = {entry.name: feed[entry.name] for entry in self._session.get_inputs()}
        states = self._session.run(None, wanted)[0][0]
        vector = states[0] if self._uses_first_token else states.mean(axis=0)
        return np.asarray(vector / np.linalg.norm(vector), np.float32)
