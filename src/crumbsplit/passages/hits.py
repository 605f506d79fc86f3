"""A search's hits, and which of them are copies of one chunk."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from crumbsplit.adapting.inputs import BREADCRUMBS, CONTENT_MD5
from crumbsplit.sync.sources import SourceKey, source_of

ALSO_IN = "also_in"


class Hit(NamedTuple):
    text: str
    metadata: Mapping[str, Any]
    source: str | None = None


def hit_of(text: str, document: Any, source_key: SourceKey) -> Hit:
    """`document` is either framework's, since a user's `source_key` may be a function of it."""
    return Hit(text, document.metadata, source_of(document, source_key))


def fold(hits: Iterable[Hit]) -> list[list[int]]:
    """For each distinct chunk, the ranks of its copies. All is best first."""
    copies: dict[Hashable, list[int]] = {}
    for rank, (text, metadata, _) in enumerate(hits):
        # The last line tells apart pieces that another splitter cut from one of our chunks,
        # which all inherit its digest.
        content = str(metadata.get(CONTENT_MD5) or text), text.rpartition("\n")[2]
        identity = content, str(metadata.get(BREADCRUMBS))
        copies.setdefault(identity if text else rank, []).append(rank)  # images have no text
    return list(copies.values())


def sources_of(hits: Sequence[Hit], ranks: Iterable[int]) -> set[str]:
    return {source for rank in ranks if (source := hits[rank].source)}


def distinct(hits: Sequence[Hit]) -> list[tuple[int, list[str]]]:
    """For each distinct chunk, the rank of its best copy and the other copies' sources."""
    return [
        (best, sorted(sources_of(hits, others) - {hits[best].source}))
        for best, *others in fold(hits)
    ]
