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
from crumbsplit.packing.citations import CHUNK_KEY
from crumbsplit.sync.rows import Row, to_json
from crumbsplit.sync.sources import Splitter

# The options that decide which headings, anchors and pages a text has.
_READING = ("anchors", "infer_headings", "keep_comments", "page_marker")
_FARTHEST = 100_000  # characters from one row to the next, so that searching stays linear
_HEADING_LINES = re.compile(r"(?:\s++|#{1,6}+[ \t].*+)*+")


class Place(NamedTuple):
    spans: list[Span]  # in the source's documents, joined by one character each
    seam: tuple[int, str] | None = None  # to join the row before: what to skip, and put between


class Split(NamedTuple):
    rows: list[Row]
    places: list[Place]
    text: str  # JSON: the reading options, and each document's text, metadata and page


def split_source(splitter: Splitter, source: str, documents: list[Any], hidden: list[str]) -> Split:
    """The metadata keys in `hidden` must not reach the model."""
    inputs = [Input(splitter.text(one), dict(one.metadata)) for one in documents]
    with listening() as heard:
        rows = splitter.rows(source, documents, hidden)
    text = "\f".join([one.text for one in inputs])
    starts = list(accumulate((len(one.text) + 1 for one in inputs), initial=0))
    spans = list(_spans(rows, text, _known_spans(heard, inputs, starts)))
    places = [Place(spans[0])] if rows else []
    for (before, earlier), (row, own) in pairwise(zip(rows, spans, strict=True)):
        is_near = (
            earlier and own and len({bisect_right(starts, s[0][0]) for s in (earlier, own)}) == 1
        )
        places.append(
            Place(own, _seam(before, earlier[-1][1], row, own, text) if is_near else None)
        )
    numbers = page_numbers(list(page_groups(inputs, None)), splitter.first_page)
    saved = [
        (one.text, one.metadata, None if one.page is None else page)
        for one, page in zip(inputs, (n for run in numbers for n in run), strict=True)
    ]
    options = {name: getattr(heard[0].options, name) for name in _READING} if heard else {}
    return Split(rows, places, to_json([options, saved]))


def _known_spans(
    heard: list[Heard], inputs: list[Input], starts: list[int]
) -> dict[str, deque[list[Span]]]:
    """By a chunk's text. A subclass may have given our splitter other texts than the source's."""
    known: dict[str, deque[list[Span]]] = defaultdict(deque)
    for index, given, chunks, offset, _ in heard:
        if index < len(inputs) and inputs[index].text == given:
            shift = starts[index] - offset
            for chunk in chunks:
                known[chunk.text].append([(a + shift, b + shift) for a, b in chunk.spans])
    return known


def _spans(
    rows: Sequence[Row], text: str, known: dict[str, deque[list[Span]]]
) -> Iterator[list[Span]]:
    """Other splitters tell no places, so their rows are looked for: whole, or line by line."""
    after = 0
    for row in rows:
        spans = known[row.text].popleft() if known.get(row.text) else []
        for parts in ([row.text], row.text.split("\n")):
            at = after
            for part in filter(None, map(str.strip, () if spans else parts)):
                if (start := text.find(part, at, at + len(part) + _FARTHEST)) >= 0:
                    spans.append((start, at := start + len(part)))
                elif not spans and len(part) > 100:
                    break
        after = spans[0][0] + 1 if spans else after
        yield spans


def _seam(before: Row, end: int, row: Row, spans: list[Span], text: str) -> tuple[int, str] | None:
    """None where a row does not go on from the one before, or has citation keys that say so."""
    metadata = row.fields["metadata"]
    if CHUNK_KEY in metadata or spans[-1][1] <= end:
        return None
    start = next(start for start, stop in spans if stop > end)
    gap, chunk = text[end:start], Input(row.text, metadata)
    if not chunk.is_our_chunk:
        if start < end and text[start : spans[-1][1]] == row.text:
            return end - start, ""
        return None if start < end or gap.strip() else (0, gap)
    line = row.text[: chunk.own_context()[1]]
    if metadata[BREADCRUMBS] == before.fields["metadata"].get(BREADCRUMBS) and not gap.strip():
        return len(line) if before.text.startswith(line) else 0, "\n\n"
    return (0, "\n\n") if line and _HEADING_LINES.fullmatch(gap) else None
