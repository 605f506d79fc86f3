"""Fold the search hits that are copies of one passage."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from crumbsplit.adapting.inputs import BREADCRUMBS, CONTENT_MD5
from crumbsplit.sync.sources import SourceKey, source_of

ALSO_IN = "also_in"


class Distinct(NamedTuple):
    rank: int  # of the best copy
    also_in: list[str]


def fold(hits: Iterable[tuple[str, Any]], source_key: SourceKey) -> list[Distinct]:
    """`hits` are each a text and its document, best first."""
    passages: dict[Hashable, tuple[int, list[str | None]]] = {}
    for rank, (text, document) in enumerate(hits):
        identity = document.metadata.get(CONTENT_MD5) or text, document.metadata.get(BREADCRUMBS)
        _, sources = passages.setdefault(identity, (rank, []))
        sources.append(source_of(document, source_key))
    return [
        Distinct(rank, sorted({source for source in others if source and source != own}))
        for rank, (own, *others) in passages.values()
    ]
