"""Split a source, and note what search and read need: its text, and each row's place in it."""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from crumbsplit.adapters.inputs import BREADCRUMBS, Input, page_groups, page_numbers
from crumbsplit.adapters.splitting import Heard, listening
from crumbsplit.chunk import Span
from crumbsplit.markdown.document import JOINT
from crumbsplit.packing.citations import CHUNK_KEY
from crumbsplit.sync.rows import Row, documents_of, to_json
from crumbsplit.sync.sources import Splitter

# The options that decide which headings, anchors and pages a text has.
_READING = ("anchors", "infer_headings", "keep_comments", "page_marker")
_FARTHEST = 100_000  # characters from one row to the next, so that searching stays linear
_HEADING_LINES = re.compile(r"(?:\s++|#{1,6}+[ \t].*+)*+")


class Place(NamedTuple):
    spans: list[Span]  # in the source's documents, joined by one character each
    seam: tuple[int, str] | None = None  # to join the row before: what to skip, and put between
    # Where pages were joined, the metadata that the row would have on each of its later pages.
    others: Sequence[dict[str, Any]] = ()


class Split(NamedTuple):
    rows: list[Row]
    places: list[Place]
    text: str  # JSON: the reading options, and each document's text, metadata and page


class _Found(NamedTuple):
    row: Input
    spans: list[Span]
    prefix: int | None  # the length of the context lines and overlap, if our splitter made the row


_Known = dict[str, deque[tuple[list[Span], int]]]  # by a chunk's text: its spans and prefix


def split_source(splitter: Splitter, source: str, documents: list[Any], hidden: list[str]) -> Split:
    """The metadata keys in `hidden` must not reach the model."""
    inputs = [Input(splitter.text(one), dict(one.metadata)) for one in documents]
    with listening() as heard:
        rows = splitter.rows(source, documents, hidden)
    text = "\f".join([one.text for one in inputs])
    starts = list(accumulate((len(one.text) + 1 for one in inputs), initial=0))
    found = list(_find(rows, text, _known(heard, inputs, starts)))
    places = [Place(found[0].spans)] if rows else []
    for before, one in pairwise(found):
        documents = [bisect_right(starts, at.spans[0][0]) for at in (before, one) if at.spans]
        is_near = len(documents) == 2 and documents[0] == documents[1]
        places.append(Place(one.spans, _seam(before, one, text) if is_near else None))
    if len(inputs) > 1:
        places = [
            place._replace(others=list(_on_later_pages(one, inputs, starts)))
            for place, one in zip(places, found, strict=True)
        ]
    numbers = page_numbers(list(page_groups(inputs, None)), splitter.first_page)
    saved = [
        (one.text, one.metadata, None if one.page is None else page)
        for one, page in zip(inputs, (n for run in numbers for n in run), strict=True)
    ]
    options = {name: getattr(heard[0].options, name) for name in _READING} if heard else {}
    return Split(rows, places, to_json([options, saved]))


def _known(heard: list[Heard], inputs: list[Input], starts: list[int]) -> _Known:
    """A subclass may have given our splitter other texts than the source's."""
    known: _Known = defaultdict(deque)
    for index, given, chunks, offset, _ in heard:
        if index < len(inputs) and inputs[index].text == given:
            shift = starts[index] - offset
            for chunk in chunks:
                spans = [(start + shift, end + shift) for start, end in chunk.spans]
                known[chunk.text].append((spans, len(chunk._prefix)))
    return known


def _find(rows: Sequence[Row], text: str, known: _Known) -> Iterator[_Found]:
    """Other splitters tell no places, so their rows are looked for: whole, or line by line."""
    after = 0
    for row in rows:
        spans, prefix = known[row.text].popleft() if known.get(row.text) else ([], None)
        for parts in ([row.text], row.text.split("\n")) if prefix is None else ():
            at = after
            for part in filter(None, map(str.strip, () if spans else parts)):
                if (start := text.find(part, at, at + len(part) + _FARTHEST)) >= 0:
                    spans.append((start, at := start + len(part)))
        after = spans[0][0] + 1 if spans else after
        yield _Found(Input(row.text, row.fields["metadata"]), spans, prefix)


def _on_later_pages(
    one: _Found, inputs: list[Input], starts: list[int]
) -> Iterator[dict[str, Any]]:
    first, *later = inputs[slice(*documents_of(one.spans, starts))] if one.spans else inputs[:1]
    for page in later:
        added = {k: v for k, v in one.row.metadata.items() if k not in first.metadata}
        yield {**added, **page.metadata}


def _seam(before: _Found, one: _Found, text: str) -> tuple[int, str] | None:
    """None where a row does not go on from the one before, or has citation keys that say so."""
    (row, spans, prefix), end = one, before.spans[-1][1]
    if CHUNK_KEY in row.metadata or spans[-1][1] <= end:
        return None
    start = next(start for start, stop in spans if stop > end)
    gap = text[end:start]
    if prefix is None or not row.is_our_chunk:
        if start < end and text[start : spans[-1][1]] == row.text:
            return end - start, ""
        return None if start < end or gap.strip() else (0, gap)
    line = row.text[: row.own_context()[1]]
    if row.metadata[BREADCRUMBS] == before.row.metadata.get(BREADCRUMBS) and not gap.strip():
        return prefix if before.row.text.startswith(line) else 0, gap or JOINT
    return (0, JOINT) if line and _HEADING_LINES.fullmatch(gap) else None
