"""Several settings on one dataset."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crumbsplit.chunker import Chunker
from crumbsplit.evaluate.chunks import chunks_of
from crumbsplit.evaluate.dataset import Dataset
from crumbsplit.evaluate.retrievers import Retriever
from crumbsplit.evaluate.scoring import (
    Values,
    as_passages,
    mean_interval,
    returned_recall,
    score,
    search,
)


def compare(
    dataset: Dataset,
    chunkers: Mapping[str, Chunker],
    retriever: Retriever,
    budget: int,
    with_passages: bool,
) -> list[dict[str, Any]]:
    """A row for each setting, best first. Of two that tie, the smaller index is the better.

    The figures for passages go inside the first row, so that every row stays a setting.
    """
    scored = [
        (name, score(dataset, chunks_of(chunker, dataset), retriever, budget))
        for name, chunker in chunkers.items()
    ]
    scored.sort(key=lambda pair: (-pair[1].recall.mean(), pair[1].characters))
    rows: list[dict[str, Any]] = [
        {
            "setting": name,
            **_recall(scores.recall, scored[0][1].recall),
            "recall_at_5": float(scores.recall_at_5.mean()),
            "iou_at_5": float(scores.iou_at_5.mean()),
            "chunks": scores.chunks,
            "characters": scores.characters,
        }
        for name, scores in scored
    ]
    if with_passages:
        name, scores = scored[0]
        searches = search(dataset, chunks_of(chunkers[name], dataset), retriever)
        recalls = np.array(
            [
                returned_recall(question, as_passages(question, hits, budget))
                for question, hits in zip(dataset.questions, searches, strict=True)
            ]
        )
        rows[0]["passages"] = _recall(recalls, scores.recall)
    return rows


def _recall(recalls: Values, best: Values) -> dict[str, Any]:
    recall, *recall_interval = mean_interval([recalls])
    gap, *gap_interval = mean_interval([recalls - best])
    return {
        "recall": recall,
        "recall_interval": recall_interval,
        "against_best": gap,
        "against_best_interval": gap_interval,
    }
