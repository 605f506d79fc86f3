"""Documents, and questions with the evidence that answers them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from crumbsplit.corpus.files import find_inputs, read_text
from crumbsplit.errors import CrumbsplitError
from crumbsplit.evaluate.documents import Documents, Ink, overlap, words_of

_HEADING_ID = re.compile(r"\{[ :]*[#.][^{}]*\}")


class Title(NamedTuple):
    """A heading, which a chunk of its section shows by naming it."""

    line: Ink
    section: Ink
    words: set[str]


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: list[Ink]
    titles: list[Title]  # those that hold evidence


class Dataset(Documents):
    """A folder that holds `docs/` and `questions.jsonl`."""

    def __init__(self, folder: Path, encoding: str | None = None) -> None:
        docs, questions = folder / "docs", folder / "questions.jsonl"
        if not docs.is_dir() or not questions.is_file():
            raise CrumbsplitError(f"{folder} must hold a folder docs and a file questions.jsonl.")
        self.name = folder.resolve().name
        files = [Path(item.source) for item in find_inputs([docs])]
        super().__init__(
            {file.relative_to(docs).as_posix(): _read(str(file), encoding) for file in files}
        )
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

    def _question(self, record: dict[str, Any]) -> Question:
        if not isinstance(record["question"], str) or not record["evidence"]:
            raise ValueError("a line needs a question as text, and a list of evidence")
        marked = [self._evidence(item) for item in record["evidence"]]
        # Markup is no evidence, so that a splitter neither gains nor loses by stripping it.
        evidence = [part for ink in marked for part in self.without_markup(ink)] or marked
        docs = {doc for doc, _, _ in evidence}
        titles = [title for doc in docs for title in self._titles(doc, evidence)]
        return Question(record["question"], evidence, titles)

    def _titles(self, doc: str, evidence: list[Ink]) -> Iterator[Title]:
        headings = self.structure(doc).headings
        for index, (level, span) in enumerate(headings):
            line = self.ink(doc, *span)
            if overlap([line], evidence):
                ends = (later.line[0] for later in headings[index + 1 :] if later.level <= level)
                section = self.ink(doc, span[0], next(ends, len(self.documents[doc])))
                shown = "".join(self.text_of([part]) for part in self.without_markup(line))
                yield Title(line, section, words_of(_HEADING_ID.sub("", shown)))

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


def _read(path: str, encoding: str | None = None) -> str:
    try:
        return read_text(path, encoding)
    except CrumbsplitError as error:
        raise CrumbsplitError(f"{path}: {error}") from error


def _locate(quote: str, text: str) -> tuple[int, int]:
    places = list(re.finditer(r"\s+".join(map(re.escape, str(quote).split())), text))
    if len(places) != 1:
        fix = "quote more of it" if places else "copy it from the Markdown source"
        raise ValueError(f"the quote {quote!r} occurs {len(places)} times in its document: {fix}")
    return places[0].span()
