"""Documents, and questions with the evidence that answers them."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from crumbsplit.corpus.files import find_inputs, read_input, read_text
from crumbsplit.errors import CrumbsplitError
from crumbsplit.evaluate.documents import Documents, Ink, overlap, size, words_of
from crumbsplit.evaluate.labels import HEADING_ID, Label, Labels

# The names that people give to the columns of a sheet, or the keys of a record.
_NAMES = {
    "question": ("question", "questions", "query"),
    "doc": ("doc", "document", "file", "source", "url", "path"),
    "heading": ("heading", "section", "anchor"),
    "quote": ("quote", "quotation"),
}
_KEYS = {name: key for key, names in _NAMES.items() for name in names}
_LEAST_SEEN = 50  # non-blank characters of a file or section, for it to count as found


class Title(NamedTuple):
    """A heading, which a chunk of its section shows by naming it."""

    line: Ink
    section: Ink
    words: set[str]


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    labels: list[Label]
    evidence: list[Ink]  # of all the labels
    titles: list[Title]  # those that hold evidence

    def recall(self, covered: list[Ink]) -> float:
        """In percent. Of a label with several places, the best counts."""
        single = [one for one in self.labels if len(one.places) == 1 and not one.is_area]
        exact = [ink for one in single for ink in one.places[0]]
        total = len(single) * overlap(exact, covered) / max(size(exact), 1)
        for places, is_area, _ in (one for one in self.labels if one not in single):
            total += max(
                overlap(place, covered) >= min(size(place) / 4, _LEAST_SEEN)
                if is_area
                else overlap(place, covered) / size(place)
                for place in places
            )
        return 100 * total / len(self.labels)


class Dataset(Documents):
    """Documents and a file of questions, or a folder with `docs/` and `questions.jsonl`.

    `problems` names the files and questions that could not be used.
    """

    def __init__(
        self, folder: Path, encoding: str | None = None, questions: Path | None = None
    ) -> None:
        docs = folder if questions else folder / "docs"
        if not docs.is_dir():
            raise CrumbsplitError(f"{docs} is no folder: give the one that holds the documents.")
        file, texts = questions or folder / "questions.jsonl", {}
        self.name, self.problems, self.unlabelled = folder.resolve().name, [], 0
        for item in find_inputs([docs]):
            try:
                texts[Path(item.source).relative_to(docs).as_posix()] = read_input(item, encoding)[
                    0
                ]
            except CrumbsplitError as error:
                self.problems.append(f"{item.source}: {error}")
        super().__init__(texts)
        self.questions: list[Question] = []
        labels = Labels(self)
        for number, record in _records(file):
            try:
                self._add(json.loads(record) if isinstance(record, str) else record, labels)
            except (KeyError, TypeError, ValueError) as error:
                problem = f"{error} is missing" if isinstance(error, KeyError) else error
                self.problems.append(f"{file}, line {number}: {problem}")
        if not self.questions:
            first = "".join(f" {problem}" for problem in self.problems[:1])
            raise CrumbsplitError(
                f"{file} holds no question with evidence. It needs a column or key 'question', and "
                f"'evidence' with a file, a heading or a quotation.{first}"
            )

    def _add(self, given: object, labels: Labels) -> None:
        record = _normalised(given)
        if not record:
            return
        if not isinstance(text := record["question"], str):
            raise ValueError("a question must be text")
        beside = {key: record[key] for key in ("doc", "heading", "quote") if key in record}
        items = record.get("evidence", [{}] if beside else [])
        found = [
            label
            for item in (items if isinstance(items, list) else [items])
            for label in labels.find(
                beside | ({"any": item} if isinstance(item, str) else _normalised(item))
            )
        ]
        if not found:
            self.unlabelled += 1
            return
        evidence = [ink for one in found for place in one.places for ink in place]
        quoted = [ink for one in found if not one.is_area for place in one.places for ink in place]
        titles = [
            title for doc in {ink[0] for ink in quoted} for title in self._titles(doc, quoted)
        ]
        self.questions.append(Question(text, found, evidence, titles))

    def _titles(self, doc: str, evidence: list[Ink]) -> Iterator[Title]:
        headings = self.structure(doc).headings
        for index, (level, span) in enumerate(headings):
            line = self.ink(doc, *span)
            if overlap([line], evidence):
                ends = (later.line[0] for later in headings[index + 1 :] if later.level <= level)
                section = self.ink(doc, span[0], next(ends, len(self.documents[doc])))
                shown = "".join(self.text_of([part]) for part in self.without_markup(line))
                yield Title(line, section, words_of(HEADING_ID.sub("", shown)))


def _normalised(record: object) -> dict[str, Any]:
    """With our own names for its keys, and without its blank cells."""
    if not isinstance(record, dict):
        raise ValueError(f"{record!r:.40} is no JSON object")
    names = {key: str(key).strip().casefold() for key in record}
    return {
        _KEYS.get(names[key], names[key]): value
        for key, value in record.items()
        if key is not None and value is not None and str(value).strip()
    }


def _records(file: Path) -> Iterator[tuple[int, str | dict[str, Any]]]:
    """Each with the number of its line: a line of JSON, or a row of a sheet."""
    if file.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise CrumbsplitError(f"{file} is a workbook: save its sheet as CSV.")
    try:
        text = read_text(str(file)).lstrip("\ufeff")
        if text.lstrip().startswith("{"):
            yield from ((at, line) for at, line in enumerate(text.split("\n"), 1) if line.strip())
            return
        # A spreadsheet takes its separator from the user's language, and may say so first.
        head = re.match(r"(?P<hint>sep=.\r?\n)?(?P<names>.*)", text)
        hint, names = head.groups("") if head else ("", "")
        lines = io.StringIO(text[len(hint) :], newline="")
        rows = csv.DictReader(lines, delimiter=max(",;\t", key=names.count))
        yield from ((rows.line_num + bool(hint), row) for row in rows)
    except (CrumbsplitError, csv.Error) as error:
        raise CrumbsplitError(f"{file}: {error}") from error
