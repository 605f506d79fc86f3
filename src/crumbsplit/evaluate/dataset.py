"""Documents, and questions with the evidence that answers them."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crumbsplit.corpus.discovery import find_inputs
from crumbsplit.corpus.reading import read_text
from crumbsplit.errors import CrumbsplitError

# A range of a document's non-blank characters. Splitters differ in the white space they keep.
Ink = tuple[str, int, int]

_SPACES = np.array([code for code in range(0x3001) if chr(code).isspace()])


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: list[Ink]


class Dataset:
    """A folder that holds `docs/` and `questions.jsonl`."""

    def __init__(self, folder: Path) -> None:
        docs, questions = folder / "docs", folder / "questions.jsonl"
        if not docs.is_dir() or not questions.is_file():
            raise CrumbsplitError(f"{folder} must hold a folder docs and a file questions.jsonl.")
        self.name = folder.resolve().name
        self.documents = {
            Path(item.source).relative_to(docs).as_posix(): _read(item.source)
            for item in find_inputs([docs])
        }
        self._ink_before = {name: _ink_before(text) for name, text in self.documents.items()}
        self.questions: list[Question] = []
        lines = _read(str(questions)).lstrip("\ufeff").split("\n")
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    self.questions.append(self._question(json.loads(line)))
            except (KeyError, TypeError, ValueError) as error:
                problem = f"{error} is missing" if isinstance(error, KeyError) else error
                raise CrumbsplitError(f"{questions}, line {number}: {problem}") from error
        if not self.questions:
            raise CrumbsplitError(f"{questions} holds no question: add one on each line.")

    def ink(self, doc: str, start: int, end: int) -> Ink:
        before = self._ink_before[doc]
        return doc, int(before[start]), int(before[end])

    def _question(self, record: dict[str, Any]) -> Question:
        if not isinstance(record["question"], str) or not record["evidence"]:
            raise ValueError("a line needs a question as text, and a list of evidence")
        return Question(record["question"], [self._evidence(item) for item in record["evidence"]])

    def _evidence(self, item: dict[str, Any]) -> Ink:
        doc = item["doc"]
        if doc not in self.documents:
            raise ValueError(f"there is no document {doc!r}: give its path below docs")
        text = self.documents[doc]
        start, end = (
            _locate(item["quote"], text) if "quote" in item else (item["start"], item["end"])
        )
        if not 0 <= start < end <= len(text) or not text[start:end].strip():
            raise ValueError(f"{start} to {end} is no text in {doc!r}, of {len(text)} characters")
        return self.ink(doc, start, end)


def _read(path: str) -> str:
    try:
        return read_text(path)
    except CrumbsplitError as error:
        raise CrumbsplitError(f"{path}: {error}") from error


def _locate(quote: str, text: str) -> tuple[int, int]:
    places = list(re.finditer(r"\s+".join(map(re.escape, str(quote).split())), text))
    if len(places) != 1:
        fix = "quote more of it" if places else "copy it from the Markdown source"
        raise ValueError(f"the quote {quote!r} occurs {len(places)} times in its document: {fix}")
    return places[0].span()


def _ink_before(text: str) -> NDArray[np.int32]:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)
    return np.concatenate(([0], np.cumsum(~np.isin(codes, _SPACES)))).astype(np.int32)
