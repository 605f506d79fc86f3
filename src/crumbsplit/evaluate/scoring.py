"""Evidence recall, and how sure a difference in it is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crumbsplit.chunker import Chunker
from crumbsplit.errors import CrumbsplitError
from crumbsplit.evaluate.dataset import Dataset, Ink
from crumbsplit.evaluate.retrievers import Retriever

DEFAULT_BUDGET = 4000
TOP_CHUNKS = 5

_RESAMPLES = 2000

Values = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Passage:
    """A chunk of any splitter."""

    text: str
    content_start: int  # what precedes it in `text` is context: it costs, and covers nothing
    places: list[list[Ink]]  # where the content stands, then where each dropped copy stood


@dataclass(frozen=True, slots=True)
class Scores:
    """Percentages by question, and the size of the index."""

    recall: Values
    recall_at_5: Values
    iou_at_5: Values
    chunks: int
    characters: int


def passages_of(chunker: Chunker, dataset: Dataset) -> list[Passage]:
    return [
        Passage(
            chunk.text,
            len(chunk.text) - chunk.char_count,
            [
                [dataset.ink(doc, *span) for span in spans]
                for spans in (chunk.spans, *(copy.spans for copy in chunk.duplicates))
            ],
        )
        for doc, text in dataset.documents.items()
        for chunk in chunker.split(text, source=doc).chunks
    ]


def score(
    dataset: Dataset, passages: list[Passage], retriever: Retriever, budget: int = DEFAULT_BUDGET
) -> Scores:
    if not passages:
        raise CrumbsplitError(f"The documents of {dataset.name} hold no text to retrieve.")
    texts = [passage.text for passage in passages]
    rankings = retriever(texts, [question.text for question in dataset.questions])
    rows = []
    for question, similarity in zip(dataset.questions, rankings, strict=True):
        order = np.argsort(-similarity, kind="stable")
        evidence = _size(question.evidence)
        within_budget = _within_budget((passages[index] for index in order), budget)
        top = [passages[index] for index in order[:TOP_CHUNKS]]
        found = _overlap(
            question.evidence, [ink for p in top for place in p.places for ink in place]
        )
        retrieved = sum(_ink_count(passage.text) for passage in top)
        rows.append(
            (
                _overlap(question.evidence, within_budget) / evidence,
                found / evidence,
                found / (evidence + max(retrieved - found, 0)),
            )
        )
    recall, recall_at_5, iou_at_5 = 100 * np.array(rows).T
    return Scores(recall, recall_at_5, iou_at_5, len(texts), sum(map(len, texts)))


def mean_interval(sets: Sequence[Values]) -> tuple[float, float, float]:
    """The mean of the sets' means, and its 95% bootstrap interval over questions.

    Given differences question by question, this is a paired interval.
    """
    generator = np.random.default_rng(0)
    means = [
        [generator.choice(values, len(values)).mean() for _ in range(_RESAMPLES)] for values in sets
    ]
    low, high = np.percentile(np.mean(means, axis=0), [2.5, 97.5])
    return float(np.mean([values.mean() for values in sets])), float(low), float(high)


def _within_budget(ranked: Iterable[Passage], budget: int) -> list[Ink]:
    covered = []
    for passage in ranked:
        shown = _ink_count(passage.text[passage.content_start : budget])
        for place in passage.places:
            left = shown
            for doc, start, end in place:
                covered.append((doc, start, min(end, start + left)))
                left = max(left - (end - start), 0)
        budget -= len(passage.text)
        if budget <= 0:
            break
    return covered


def _ink_count(text: str) -> int:
    return sum(map(len, text.split()))


def _size(ranges: list[Ink]) -> int:
    """How many characters the ranges cover together."""
    total, last_doc, reach = 0, None, 0
    for doc, start, end in sorted(ranges):
        reach = max(reach, start) if doc == last_doc else start
        total += max(end - reach, 0)
        last_doc, reach = doc, max(reach, end)
    return total


def _overlap(left: list[Ink], right: list[Ink]) -> int:
    return _size(left) + _size(right) - _size(left + right)
