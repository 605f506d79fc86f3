"""Several settings on one dataset."""

from collections.abc import Mapping
from typing import Any

from crumbsplit.chunker import Chunker
from crumbsplit.evaluate.dataset import Dataset
from crumbsplit.evaluate.passages import passages_of
from crumbsplit.evaluate.retrievers import Retriever
from crumbsplit.evaluate.scoring import mean_interval, score


def compare(
    dataset: Dataset, chunkers: Mapping[str, Chunker], retriever: Retriever, budget: int
) -> list[dict[str, Any]]:
    """A row for each setting, best first. Of two that tie, the smaller index is the better."""
    scored = [
        (name, score(dataset, passages_of(chunker, dataset), retriever, budget))
        for name, chunker in chunkers.items()
    ]
    scored.sort(key=lambda pair: (-pair[1].recall.mean(), pair[1].characters))
    rows = []
    for name, scores in scored:
        recall, *recall_interval = mean_interval([scores.recall])
        gap, *gap_interval = mean_interval([scores.recall - scored[0][1].recall])
        rows.append(
            {
                "setting": name,
                "recall": recall,
                "recall_interval": recall_interval,
                "against_best": gap,
                "against_best_interval": gap_interval,
                "recall_at_5": float(scores.recall_at_5.mean()),
                "iou_at_5": float(scores.iou_at_5.mean()),
                "chunks": scores.chunks,
                "characters": scores.characters,
            }
        )
    return rows
