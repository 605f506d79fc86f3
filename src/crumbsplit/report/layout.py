"""What the page shows, worked out apart from how it looks."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from crumbsplit.chunk import Chunk, Removed
from crumbsplit.options import Options
from crumbsplit.result import SplitResult

TINY_CHARS = 100  # less content than this seldom answers anything

_BARS = 30
_AXIS_PAST_MAX = 1.2
_SHOWN_PAYLOAD = 80

Place = tuple[str, int]  # a document's name and a chunk's number, from 1
# From boilerplate's text and its document's name, to the name and offset of the copy that stays.
KeptAt = Callable[[str, str], tuple[str, int] | None]

MEANINGS = {
    "oversized": "Over the maximum size, since its block was kept whole.",
    "tiny": f"Under {TINY_CHARS} characters beside its headings, which seldom answers a question.",
    "flush: target": "The chunk ended because it had reached the target size.",
    "flush: max": "The chunk ended because more would not fit the maximum size.",
    "flush: heading": "The chunk ended at a heading.",
    "flush: protected": "The chunk is a table, code, image or formula, or ended before one.",
    "flush: end": "The chunk ended with its document.",
    "duplicate_chunk": "Dropped, since another chunk has the same content.",
    "repeated_section": "Dropped, since the document has the same passage elsewhere.",
    "page_boundary_duplicate": "Dropped, since it stands on both sides of a page break.",
    "boilerplate": "A menu, notice or footer that many files share. One file keeps it.",
    "front_matter": "The metadata at the top of a file.",
    "byte_order_mark": "An invisible mark of the file's encoding.",
    "comment": "A comment, which readers do not see.",
    "rule": "A horizontal line.",
    "directive": "A line that only a site's generator reads, such as an MDX import.",
    "untitled_heading": "A heading with no text.",
    "data_uri": "A picture or other file, written out in base64.",
    "page_marker": "A converter's mark of a page break.",
    "page_furniture": "A page's running header, footer or number.",
    "continued_table_header": "A table's header, printed again after a page break.",
    "table_padding": "Dashes that only padded a split table's header.",
    "markup": "A block of nothing but markup, such as link definitions.",
}


class Stretch(NamedTuple):
    text: str
    is_content: bool = False
    removed: Removed | None = None
    kept_in: Place | None = None  # the chunk that holds the copy that stayed


@dataclass(slots=True)
class ChunkRow:
    """A chunk, and the source from the end of the chunk before."""

    number: int
    chunk: Chunk | None
    size: int = 0
    stretches: list[Stretch] = field(default_factory=list)
    repeats: str = ""  # the first line that it shares with an earlier chunk, as a table's header
    copies: int = 0  # how many were dropped for it
    survivor: Place | None = None  # the copy in another document for which it was dropped

    @property
    def stays(self) -> bool:
        return bool(self.chunk and not self.survivor)

    @property
    def tags(self) -> list[str]:
        if not self.chunk or self.survivor:
            return []
        tags = {"oversized": self.chunk.oversized, "tiny": self.chunk.char_count < TINY_CHARS}
        return [self.chunk.type, *(tag for tag, holds in tags.items() if holds)]

    @property
    def reasons(self) -> list[str]:
        reasons = {stretch.removed.reason for stretch in self.stretches if stretch.removed}
        return sorted(reasons | {"duplicate_chunk"} if self.survivor else reasons)


class Histogram(NamedTuple):
    bars: list[tuple[str, int, float]]  # the sizes, their count, and a height in percent
    marks: list[tuple[str, int, float]]  # a name, a size, and a position in percent


def lay_out(
    results: Mapping[str, SplitResult], survivors: Mapping[Place, Place], kept_at: KeptAt | None
) -> dict[str, list[ChunkRow]]:
    """The rows of each document, with each repeat linked to the copy that stays."""
    ends = {name: _span_ends(result) for name, result in results.items()}

    def holder(name: str, entry: Removed) -> Place | None:
        kept = (name, entry.kept[0]) if entry.kept else None
        if kept_at and entry.reason == "boilerplate":
            kept = kept_at(results[name]._text[entry.start : entry.end], name)
        if not kept or not (spans := ends.get(kept[0])):
            return None
        # The first chunk that ends past the copy's start, which may be the heading above it.
        index = bisect_left(spans, (kept[1] + 1,))
        place = (kept[0], spans[index][2]) if index < len(spans) else None
        return survivors.get(place, place) if place else None

    documents = {name: _rows_of(result, partial(holder, name)) for name, result in results.items()}
    for (name, number), (kept_name, kept_number) in survivors.items():
        row = documents[name][number - 1]
        documents[kept_name][kept_number - 1].copies += 1 + row.copies
        row.survivor, row.copies = (kept_name, kept_number), 0
    return documents


def _span_ends(result: SplitResult) -> list[tuple[int, int, int]]:
    """End, start and chunk number. A dropped copy's spans lead to the chunk that replaced it."""
    return sorted(
        (end, start, number)
        for number, chunk in enumerate(result.chunks, start=1)
        for spans in (chunk.spans, *(copy.spans for copy in chunk.duplicates))
        for start, end in spans
    )


def _rows_of(result: SplitResult, holder: Callable[[Removed], Place | None]) -> list[ChunkRow]:
    text, measure = result._text, result._options.length_function
    rows = [
        ChunkRow(number, chunk, measure(chunk.text), copies=chunk.duplicates_total)
        for number, chunk in enumerate(result.chunks, start=1)
    ] or [ChunkRow(0, None)]
    claims: list[tuple[int, int, int, Removed | None]] = [
        (start, index, end, None)
        for index, chunk in enumerate(result.chunks)
        for start, end in chunk.spans
    ]
    claims += [(entry.start, len(rows), entry.end, entry) for entry in result.removed]

    position = current = 0
    waiting: list[Stretch] = []  # headings and removals go with the chunk after them
    for start, index, end, entry in sorted(claims, key=lambda claim: claim[:3]):
        if end <= position:
            if not entry and not rows[index].repeats:
                rows[index].repeats = text[start:end].strip().partition("\n")[0]
            continue
        start = max(start, position)
        waiting.append(Stretch(text[position:start]))
        position = end
        if entry:
            is_long = entry.reason == "data_uri" and end - start > _SHOWN_PAYLOAD
            shown = text[start : start + _SHOWN_PAYLOAD] + "…" if is_long else text[start:end]
            waiting.append(Stretch(shown, False, entry, holder(entry)))
        else:
            current = max(current, index)  # a closing fence is in every piece, but stands last
            rows[current].stretches += [*waiting, Stretch(text[start:end], True)]
            waiting = []
    rows[-1].stretches += [*waiting, Stretch(text[position:].rstrip())]
    for row in rows:
        if row.stretches and not row.stretches[0].is_content:
            row.stretches[0] = Stretch(row.stretches[0].text.lstrip())
    return rows


def histogram(sizes: list[int], options: Options) -> Histogram:
    width = max(round(options.max_size * _AXIS_PAST_MAX / _BARS), 1)
    counts = [0] * _BARS
    for size in sizes:
        counts[min(max(size - 1, 0) // width, _BARS - 1)] += 1
    labels = [f"{index * width + 1} to {(index + 1) * width}" for index in range(_BARS - 1)]
    labels.append(f"over {(_BARS - 1) * width}")
    # Equal sizes share one mark, under the last name.
    limits = {options.min_size: "min", options.target_size: "target", options.max_size: "max"}
    return Histogram(
        [(label, n, 100 * n / max(*counts, 1)) for label, n in zip(labels, counts, strict=True)],
        [(name, size, 100 * size / (width * _BARS)) for size, name in limits.items()],
    )
