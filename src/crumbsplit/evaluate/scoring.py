"""Evidence recall, and how sure a difference in it is."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crumbsplit.chunker import Chunker
from crumbsplit.errors import CrumbsplitError, OptionError
from crumbsplit.evaluate.dataset import Dataset, Question
from crumbsplit.evaluate.documents import Documents, Ink, ink_of, overlap, size, words_of
from crumbsplit.evaluate.retrievers import Retriever
from crumbsplit.evaluate.splitters import PlacedChunk, chunks_of, installed_peers, peer_chunks
from crumbsplit.passages import select_passages
from crumbsplit.passages.scoring import DEFAULT_CANDIDATES
from crumbsplit.passages.selection import DEFAULT_BUDGET

TOP_CHUNKS = 5
MISSED_UNDER = 50  # percent of the evidence

_FOUND_LISTED = 3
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
    characters_retrieved: int  # for a question, on average
    firsts: list[list[PlacedChunk]]  # each question's best hits


class Returned(NamedTuple):
    """A text for the prompt, and the chunks that it was made of."""

    text: str
    chunks: list[PlacedChunk]


def score(
    dataset: Dataset,
    chunks: list[PlacedChunk],
    retriever: Retriever,
    budget: int = DEFAULT_BUDGET,
    hits: int | None = None,
) -> Scores:
    """With `hits`, so many whole chunks take the place of the budget."""
    if not chunks:
        raise CrumbsplitError(f"The documents of {dataset.name} hold no text to retrieve.")
    texts = [chunk.text for chunk in chunks]
    rankings = retriever(texts, [question.text for question in dataset.questions])
    rows, firsts = [], []
    for question, similarity in zip(dataset.questions, rankings, strict=True):
        order = np.argsort(-similarity, kind="stable")
        room = sum(len(texts[index]) for index in order[:hits]) if hits else budget
        covered = _covered(dataset, question, (chunks[index] for index in order), room)
        top = [chunks[index] for index in order[:TOP_CHUNKS]]
        in_top = _covered(dataset, question, top, sum(len(chunk.text) for chunk in top))
        found, retrieved = overlap(question.evidence, in_top), sum(len(ink_of(c.text)) for c in top)
        iou = 100 * found / (size(question.evidence) + max(retrieved - found, 0))
        rows.append((question.recall(covered), question.recall(in_top), iou, room))
        firsts.append(top[: min(hits or _FOUND_LISTED, _FOUND_LISTED)])
    recall, recall_at_5, iou_at_5, rooms = np.array(rows).T
    sizes = len(texts), sum(map(len, texts)), round(rooms.mean())
    return Scores(recall, recall_at_5, iou_at_5, *sizes, firsts)


def search(
    dataset: Dataset, chunks: list[PlacedChunk], retriever: Retriever
) -> Iterator[list[PlacedChunk]]:
    """Each question's hits, as many as `PassageRetriever` takes from a store."""
    texts, questions = [one.text for one in chunks], [one.text for one in dataset.questions]
    for similarity in retriever(texts, questions):
        yield [chunks[at] for at in np.argsort(-similarity, kind="stable")[:DEFAULT_CANDIDATES]]


def as_passages(
    question: Question, hits: list[PlacedChunk], budget: int, **options: Any
) -> list[Returned]:
    pairs = [(hit.text, hit.metadata) for hit in hits]
    try:
        passages = select_passages(question.text, pairs, budget=budget, **options)
    except OptionError:  # no hit fits
        return []
    return [Returned(one.text, [hits[rank] for rank in one.ranks]) for one in passages]


def returned_recall(question: Question, returned: Iterable[Returned]) -> float:
    """The percentage of the evidence in texts that a retriever returned.

    A chunk counts only if each of its lines is really in the text, so a faulty join loses recall.
    """
    covered: list[Ink] = []
    for text, chunks in returned:
        ink = ink_of(text)
        for chunk in chunks:
            if all(ink_of(line) in ink for line in chunk.content.split("\n")):
                path = chunk.path if chunk.path.partition("\n")[0] in text else ""
                for place in chunk.places:
                    covered += [*place, *_named_titles(question, path, place)]
    return question.recall(covered)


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


def _covered(
    documents: Documents, question: Question, ranked: Iterable[PlacedChunk], budget: int
) -> list[Ink]:
    """What the first `budget` characters show."""
    covered: list[Ink] = []
    for chunk in ranked:
        for place in chunk.places:
            covered += _named_titles(question, chunk.path[:budget], place)
            if len(chunk.text) <= budget:
                covered += place
            elif overlap(place, question.evidence):
                covered += _shown(documents, chunk, place, budget)
        budget -= len(chunk.text)
        if budget <= 0:
            break
    return covered


def _named_titles(question: Question, path: str, place: list[Ink]) -> list[Ink]:
    return [
        title.line
        for title in question.titles
        if path and title.words <= words_of(path) and overlap([title.section], place)
    ]


def _shown(
    documents: Documents, chunk: PlacedChunk, place: list[Ink], budget: int
) -> Iterator[Ink]:
    """The start of `place`, as far as the chunk shows it when it is cut to `budget`."""
    whole = len(ink_of(chunk.content))
    bare = [part for ink in place for part in documents.without_markup(ink)]
    # The content has its source's markup or lacks it. Any other difference is spread evenly.
    held = min(place, bare, key=lambda ranges: abs(size(ranges) - whole))
    left = len(ink_of(chunk.text[chunk.content_start : budget])) * size(held) // max(whole, 1)
    for doc, start, end in held:
        yield doc, start, min(end, start + left)
        left = max(left - (end - start), 0)


def compare(
    dataset: Dataset,
    chunkers: Mapping[str, Chunker],
    retriever: Retriever,
    budget: int,
    hits: int | None,
    with_passages: bool,
) -> list[dict[str, Any]]:
    """A row for each setting and each peer, best first. In a tie, the smaller index wins.

    The figures for passages go inside the first row, so that every row stays a setting.
    """
    first = next(iter(chunkers.values())).options
    splits = {name: partial(chunks_of, chunker, dataset) for name, chunker in chunkers.items()}
    for name, peer in installed_peers(first.max_size, first.length_function, first.overlap).items():
        splits[name] = partial(peer_chunks, peer, dataset, first.overlap > 0)
    scored = [(n, score(dataset, split(), retriever, budget, hits)) for n, split in splits.items()]
    scored.sort(key=lambda pair: (-pair[1].recall.mean(), pair[1].characters))
    rows: list[dict[str, Any]] = [
        {
            "setting": name,
            **_recall(scores.recall, scored[0][1].recall),
            "recall_at_5": float(scores.recall_at_5.mean()),
            "iou_at_5": float(scores.iou_at_5.mean()),
            "chunks": scores.chunks,
            "characters": scores.characters,
            "characters_retrieved": scores.characters_retrieved,
            "questions": len(dataset.questions),
            "questions_without_evidence": dataset.unlabelled,
            "missed": list(_missed(dataset, scores)),
        }
        for name, scores in scored
    ]
    if with_passages:
        name, scores = scored[0]
        searches = search(dataset, splits[name](), retriever)
        recalls = np.array(
            [
                returned_recall(question, as_passages(question, hits, budget))
                for question, hits in zip(dataset.questions, searches, strict=True)
            ]
        )
        rows[0]["passages"] = _recall(recalls, scores.recall)
    return rows


def _missed(dataset: Dataset, scores: Scores) -> Iterator[dict[str, Any]]:
    for question, recall, hits in zip(dataset.questions, scores.recall, scores.firsts, strict=True):
        if recall < MISSED_UNDER:
            yield {
                "question": question.text,
                "recall": float(recall),
                "evidence": [label.name for label in question.labels],
                "found": [{"source": hit.source, "text": hit.text} for hit in hits],
            }


def _recall(recalls: Values, best: Values) -> dict[str, Any]:
    recall, *recall_interval = mean_interval([recalls])
    gap, *gap_interval = mean_interval([recalls - best])
    return {
        "recall": recall,
        "recall_interval": recall_interval,
        "against_best": gap,
        "against_best_interval": gap_interval,
    }
