"""Split a source, and note what search and read need: its text, and each row's place in it."""

import json
import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from io import StringIO
from itertools import chain, pairwise
from typing import Any, NamedTuple

from crumbsplit.adapters.inputs import BREADCRUMBS, Input, loader_numbers, page_groups
from crumbsplit.adapters.splitting import PlacedChunks
from crumbsplit.chunk import Span
from crumbsplit.markdown.document import JOINT
from crumbsplit.options import Format
from crumbsplit.packing.citations import CHUNK_KEY
from crumbsplit.plain.choice import choose_format
from crumbsplit.sync.contents import contents_of
from crumbsplit.sync.pages import Pages
from crumbsplit.sync.rows import Row, documents_of, starts_of, to_json
from crumbsplit.sync.sources import Splitter

# The options that decide which headings, anchors and pages a text has.
_READING = ("anchors", "infer_headings", "keep_comments", "page_marker")
_DIGITS = 12
_FARTHEST = 100_000  # characters from one row to the next, so that searching stays linear
_HEADING_LINES = re.compile(r"(?:\s++|#{1,6}+[ \t].*+)*+")


class RowPlace(NamedTuple):
    spans: list[Span]  # in the source's documents, joined by one character each
    seam: tuple[int, str] | None = None  # to join the row before: what to skip, and put between
    # The documents that it draws on, if they are more than one. Formats 1 and 2 did not note them.
    pages: Sequence[int] | None = ()


class Text(NamedTuple):
    """What the ledger keeps of a source besides its rows.

    It is saved as the length of its JSON, that JSON, and the batches that `contents` point into.
    """

    options: dict[str, Any]  # for reading it
    documents: list[Any]  # each one's text, metadata and page. Once saved, the text is in batches.
    is_from_rows: bool = False  # the documents hold only what the rows do
    given_keys: Sequence[str] = ()  # of a lazy source's own metadata
    plain: Sequence[int] = ()  # the documents that were read as text, and not as Markdown
    contents: Sequence[Any] = ()  # each document's `Contents`

    def saved(self, batches: str) -> str:
        head = to_json(self)
        return f"{len(head):0{_DIGITS}}{head}{batches}"

    @classmethod
    def parse(cls, saved: Any) -> tuple["Text", int]:
        """From a string or a blob. Also tells where the batches start."""
        end = _DIGITS + int(saved[:_DIGITS])
        return cls(*json.loads(saved[_DIGITS:end])), end


class Split(NamedTuple):
    rows: list[Row]
    places: list[RowPlace]
    text: str | None  # a saved `Text`. Formats 1 and 2 kept none.


class _Found(NamedTuple):
    row: Input
    spans: list[Span]
    prefix: int | None  # the length of the context lines and overlap, if our splitter made the row


_Known = dict[str, deque[tuple[list[Span], int]]]  # by a chunk's text: its spans and prefix


def split_source(splitter: Splitter, source: str, documents: list[Any], hidden: list[str]) -> Split:
    """The metadata keys in `hidden` must not reach the model."""
    inputs = [Input(splitter.text(one), dict(one.metadata)) for one in documents]
    rows, placed = splitter.split(source, documents, hidden)
    text = "\f".join([one.text for one in inputs])
    starts = starts_of(len(one.text) for one in inputs)
    found = list(_find(rows, text, _known(placed, inputs, starts)))
    places = [RowPlace(found[0].spans)] if rows else []
    for before, one in pairwise(found):
        documents = [bisect_right(starts, at.spans[0][0]) for at in (before, one) if at.spans]
        is_near = len(documents) == 2 and documents[0] == documents[1]
        places.append(RowPlace(one.spans, _seam(before, one, text) if is_near else None))
    numbers = loader_numbers(list(page_groups(inputs, None)), splitter.first_page)
    saved = [
        (one.text, one.metadata, None if one.page is None else page)
        for one, page in zip(inputs, (n for run in numbers for n in run), strict=True)
    ]
    settings = splitter.settings
    options = {name: getattr(settings.chunker.options, name) for name in _READING if settings}
    runs = list(page_groups(inputs, settings.own["group_by"] if settings else None))
    is_ours = splitter.description.is_ours and all(one.prefix is not None for one in found)
    plain = list(_plain(runs, settings.chunker.options.format if settings else "auto"))
    return _guarded(source, rows, places, Text(options, saved, not is_ours, hidden, plain), runs)


def _plain(runs: Sequence[Sequence[Input]], given: Format) -> Iterator[int]:
    """The pages of one file share a format, which a reader who sees only some could not tell."""
    first = 0
    for run in runs:
        if choose_format(given, run[0].name, JOINT.join([one.text for one in run])) == "text":
            yield from range(first, first + len(run))
        first += len(run)


def migrated(source: str, split: Split, *, is_ours: bool) -> tuple[Split, bool]:
    """Format 3 did not note which documents were split together, so all of them may have been.

    Also tells whether that hides rows which a new split may show.
    """
    text = Text(*json.loads(split.text or ""))._replace(is_from_rows=not is_ours)
    inputs = [Input(content, metadata) for content, metadata, _ in text.documents]
    runs = list(page_groups(inputs, None))
    split = _guarded(source, split.rows, split.places, text, [inputs] if text.options else runs)
    return split, len(runs) > 1 and any(place.pages for place in split.places)


def with_metadata(split: Split, given: Mapping[str, Any]) -> Split:
    """A lazy source's old rows, with `given` in place of the metadata that it had then."""
    text, end = Text.parse(split.text) if split.text else (Text({}, []), 0)

    def renewed(metadata: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in metadata.items() if k not in text.given_keys} | dict(given)

    rows = []
    for row in split.rows:
        fields = row.fields | {"metadata": renewed(row.fields["metadata"])}
        if (key := "excluded_embed_metadata_keys") in fields:
            fields[key] = sorted({*fields[key]}.difference(text.given_keys).union(given))
        rows.append(row._replace(fields=fields))
    documents = [(content, renewed(metadata), page) for content, metadata, page in text.documents]
    text = text._replace(documents=documents, given_keys=list(given))
    return Split(rows, split.places, split.text and text.saved(split.text[end:]))


def _guarded(
    source: str,
    rows: list[Row],
    places: list[RowPlace],
    text: Text,
    runs: Sequence[Sequence[Input]],
) -> Split:
    """Note each row's pages, and leave out any text that another splitter may have withheld."""
    inputs, pages = list(chain(*runs)), list[Pages]()
    for run in runs:
        pages += [Pages(run, len(pages))] * len(run)
    whole = "\f".join(one.text for one in inputs)
    starts = starts_of(len(one.text) for one in inputs)
    homes, noted = [0], []
    for row, place in zip(rows, places, strict=True):
        one = Input(row.text, row.fields["metadata"])
        own = range(*documents_of(place.spans, starts)) if place.spans else range(0)
        body = " ".join(whole[start:end] for start, end in place.spans)
        if text.is_from_rows:  # it was found by its text, which another document may have too
            home = _home(one, inputs, own[0] if own else homes[-1])
            if home not in own[:1] or (len(own) > 1 and row.text in inputs[home].text):
                own, body = range(home, home + 1), ""
        homes.append(own[0])
        drawn = pages[own[0]].drawn_on(one, own, body)
        noted.append(place._replace(pages=sorted(drawn) if len(drawn) > 1 else ()))
    if text.is_from_rows:
        noted, text = _from_rows(rows, noted, text, homes[1:])
    plain, batches = set(text.plain), StringIO()
    contents = [
        contents_of(batches, source, content, page, text.options, at in plain)
        for at, (content, _, page) in enumerate(text.documents)
    ]
    documents = [("", metadata, page) for _, metadata, page in text.documents]
    text = text._replace(documents=documents, contents=contents)
    return Split(rows, noted, text.saved(batches.getvalue()))


def _home(row: Input, inputs: list[Input], likely: int) -> int:
    """The document whose metadata a row has."""
    order = chain(range(likely, len(inputs)), range(likely))
    return next((at for at in order if inputs[at].metadata.items() <= row.metadata.items()), likely)


def _from_rows(
    rows: list[Row], places: list[RowPlace], text: Text, homes: list[int]
) -> tuple[list[RowPlace], Text]:
    """Put the documents together again from the rows, and the white space between them."""
    contents = [content for content, *_ in text.documents]
    starts, cuts, at = starts_of(map(len, contents)), [], 0
    for number, (row, place, home) in enumerate(zip(rows, places, homes, strict=True)):
        content, low = contents[home], -1
        if place.spans and starts[home] <= place.spans[0][0] < starts[home + 1]:
            at = place.spans[0][0] - starts[home]
            low = max(at - len(row.text) + len(row.text.lstrip()), 0)
        start = low if low >= 0 and content.startswith(row.text, low) else -1
        if start < 0 and not text.options:  # some splitters give their rows out of order
            start = content.find(row.text)
        at = at if start < 0 else start
        cuts.append((home, at, number, start >= 0))
    parts: list[list[str]] = [[] for _ in contents]
    sizes, spans = [0] * len(parts), dict[int, Span]()
    ends = dict[int, int]()  # how far a document is copied, while its rows are word for word
    for home, start, number, is_copy in sorted(cuts):
        part, end = rows[number].text, ends.pop(home, None)
        stop = start + len(part)
        if is_copy and end is not None and not contents[home][end:start].strip():
            part, ends[home] = contents[home][end:stop], max(end, stop)
        else:
            part = JOINT * bool(sizes[home]) + part
            ends |= {home: stop} if is_copy else {}
        parts[home].append(part)
        sizes[home] += len(part)
        shift = sizes[home] - ends.get(home, stop)
        spans[number] = start + shift, stop + shift
    held = {repr(item) for row in rows for item in row.fields["metadata"].items()}
    documents: list[Any] = [
        # A value that no row has may have been withheld too. The empty list passes no filter.
        ("".join(own), {k: v if repr((k, v)) in held else [] for k, v in metadata.items()}, page)
        for own, (_, metadata, page) in zip(parts, text.documents, strict=True)
    ]
    starts = starts_of(len(content) for content, *_ in documents)
    places = [
        place._replace(spans=[(starts[home] + spans[at][0], starts[home] + spans[at][1])])
        for at, (place, home) in enumerate(zip(places, homes, strict=True))
    ]
    return places, text._replace(documents=documents)


def _known(placed: list[PlacedChunks], inputs: list[Input], starts: list[int]) -> _Known:
    """A subclass may have given our splitter other texts than the source's."""
    known: _Known = defaultdict(deque)
    for index, given, chunks, offset in placed:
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
