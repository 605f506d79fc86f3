"""Rank chunks for questions, by keywords or by a local embedding model."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import pairwise
from typing import Any

import bm25s
import numpy as np

from crumbsplit.local_model import DEFAULT_MODEL, LocalModel, Vector
from crumbsplit.search.folder import cache_folder

Retriever = Callable[[list[str], list[str]], Iterator[Vector]]  # each question's chunk scores
_SAVED_AT_ONCE = 256
_CJK = "[\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af]"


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
    """Ranks by a local model, whose vectors are cached on disk."""

    def __init__(self, name: str = DEFAULT_MODEL) -> None:
        self._model = model = LocalModel(name)
        with model.weights.open("rb") as file:
            parts = [hashlib.file_digest(file, "sha1").hexdigest()[:16], str(model.window)]
        parts += model.modes if model.modes != ["mean"] else []
        parts += [] if model.pools_prompt else ["no-prompt"]
        self._cache = ResultCache(f"vectors-{'-'.join(parts)}")

    def __call__(self, chunks: list[str], questions: list[str]) -> Iterator[Vector]:
        vectors = self.embed(chunks, self._model.document_prompt)
        return (vectors @ question for question in self.embed(questions, self._model.query_prompt))

    def embed(self, texts: list[str], prompt: str = "") -> Vector:
        keys = [prompt + text for text in texts]
        return self._cache.get(keys, lambda at: self._model.embed(texts[at], prompt))
