"""Evidence recall, and how sure a difference in it is."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from crumbsplit.errors import CrumbsplitError
from crumbsplit.evaluate.dataset import Dataset, Question
from crumbsplit.evaluate.documents import Documents, Ink, ink_of, overlap, size, words_of
from crumbsplit.evaluate.passages import Passage, passages_of
from crumbsplit.evaluate.retrievers import Retriever

__all__ = ["Passage", "Scores", "mean_interval", "passages_of", "score"]

DEFAULT_BUDGET = 4000
TOP_CHUNKS = 5

_ROUNDS, _RESAMPLES_AT_ONCE = 20, 100

Values = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Scores:
    """Percentages by question, and the size of the index."""

    recall: Values
    recall_at_5: Values
    iou_at_5: Values
    chunks: int
    characters: int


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
        evidence = size(question.evidence)
        ranked = (passages[index] for index in order)
        top = [passages[index] for index in order[:TOP_CHUNKS]]
        found = _found(dataset, question, top, sum(len(passage.text) for passage in top))
        retrieved = sum(len(ink_of(passage.text)) for passage in top)
        rows.append(
            (
                _found(dataset, question, ranked, budget) / evidence,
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
        [
            generator.choice(values, (_RESAMPLES_AT_ONCE, len(values))).mean(1)
            for _ in range(_ROUNDS)
        ]
        for values in sets
    ]
    low, high = np.percentile(np.mean(means, axis=0), [2.5, 97.5])
    return float(np.mean([values.mean() for values in sets])), float(low), float(high)


def _found(documents: Documents, question: Question, ranked: Iterable[Passage], budget: int) -> int:
    """How much of the evidence the first `budget` characters show."""
    covered: list[Ink] = []
    for passage in ranked:
        for place in passage.places:
            covered += _named_titles(question, passage.path[:budget], place)
            if len(passage.text) <= budget:
                covered += place
            elif overlap(place, question.evidence):
                covered += _shown(documents, passage, place, budget)
        budget -= len(passage.text)
        if budget <= 0:
            break
    return overlap(question.evidence, covered)


def _named_titles(question: Question, path: str, place: list[Ink]) -> list[Ink]:
    return [
        title.line
        for title in question.titles
        if path and title.words <= words_of(path) and overlap([title.section], place)
    ]


def _shown(documents: Documents, passage: Passage, place: list[Ink], budget: int) -> Iterator[Ink]:
    """The start of `place`, as far as the passage shows it when it is cut to `budget`."""
    whole = len(ink_of(passage.content))
    bare = [part for ink in place for part in documents.without_markup(ink)]
    # The content has its source's markup or lacks it. Any other difference is spread evenly.
    held = min(place, bare, key=lambda ranges: abs(size(ranges) - whole))
    left = len(ink_of(passage.text[passage.content_start : budget])) * size(held) // max(whole, 1)
    for doc, start, end in held:
        yield doc, start, min(end, start + left)
        left = max(left - (end - start), 0)
