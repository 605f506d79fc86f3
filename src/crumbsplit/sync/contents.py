"""A document and its outline, which a sync saves so that search and read need not parse it."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from io import StringIO
from itertools import pairwise
from typing import Any, NamedTuple

from crumbsplit.chunk import Span
from crumbsplit.chunker import read
from crumbsplit.errors import LimitError
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.document import drop_noise
from crumbsplit.markdown.source import Edit, Lines, Source, storable
from crumbsplit.options import resolve_options
from crumbsplit.packing.draft import SEPARATOR
from crumbsplit.sync.batches import Saved, save, save_list

# At so small a size, tabs and other wrappers are opened, and the headings inside them count.
_SMALL = 200
_STRETCH = 32_000  # characters that are saved as one batch
_UNSEEN = ("comment", "front_matter", "page_marker", "byte_order_mark", "data_uri")
# A mark that starts its line may be closed anywhere. Any other, and code, ends with its paragraph.
_INLINE = re.compile(
    r"(`++)(?:(?!\n\s*\n).){1,500}?(?<!`)\1(?!`)|(?P<line>^[ \t>]*+)?(?<!\\)(?P<hidden>"
    r"<!--(?:(?!<!--)(?(line).|(?!\n\s*\n).))*?-->"
    r"|\{/\*(?(line)|\s)(?:(?!\{/\*)(?(line).|(?!\n\s*\n).))*?\*/\})",
    re.DOTALL | re.MULTILINE,
)
_SIGN = re.compile(r"<!--|\{/\*")
BLANK_LINES = re.compile(r"(?:[ \t]*+\r?\n)*+")


class Contents(NamedTuple):
    """The outline's offsets count in the text that a reader sees."""

    length: int  # as written
    # Stretches as written, each with the edits that take out what a reader does not see.
    stretches: list[Saved]
    starts: list[tuple[int, int]]  # the offset and the line of each
    sections: list[Saved]  # each one's range, path and anchor
    anchors: list[str | None]  # again, to find a section without loading any
    heading_lines: list[Saved]
    blocks: list[Saved]  # those before which a read may end
    pages: list[tuple[int, int, int]]  # each one's range and number


def contents_of(
    out: StringIO, source: str, text: str, page: int | None, options: dict[str, Any], is_plain: bool
) -> Contents:
    """Its batches are written to `out`."""
    reading = resolve_options(options | {"max_size": _SMALL})
    reading = replace(reading, format="text" if is_plain else "markdown")
    try:
        document, removed = read(reading, text, source)
    except LimitError:  # another splitter may take what is nested too deeply for ours
        document, removed = read(replace(reading, format="text"), text, source)
    hidden = [*removed, *drop_noise(document, reading.keep_comments)[1]]
    spans = [(one.start, one.end) for one in hidden if one.reason in _UNSEEN]
    whole = Source(storable(text), 0, ())
    if not (is_plain or reading.keep_comments):
        spans += _inline(whole.text, spans)
    edits = _without(whole.text, spans)
    move, extent = whole.cut(edits).move_from(whole), document.source.extent

    def moved(span: Span) -> Span:
        return move(span[0], False), move(span[1], False)

    starts, numbers = ([0], [page]) if page else document.pages or ([], [])
    blocks = [
        moved(extent(*block.span))
        for before, block in zip([None, *document.blocks], document.blocks, strict=False)
        if not (before and before.kind == kinds.HEADING)
    ]
    headed = [
        (*moved(one.span), SEPARATOR.join(one.path), one.anchor)
        for one in document.sections
        if one.level > 0 and one.span
    ]
    heading_lines = [moved(extent(*one.heading.span)) for one in document.sections if one.heading]
    stretches, lines = list(_stretches(len(text), edits)), Lines(text)
    return Contents(
        len(text),
        [save(out, move(b, False) - move(a, False), (text[a:b], own)) for a, b, own in stretches],
        [(start, lines.at(start)) for start, _, _ in stretches],
        save_list(out, headed),
        [anchor for *_, anchor in headed],
        save_list(out, heading_lines),
        save_list(out, blocks),
        [
            (*moved(span), n)
            for span, n in zip(pairwise([*starts, len(text)]), numbers, strict=False)
        ],
    )


def _stretches(length: int, edits: list[Edit]) -> Iterator[tuple[int, int, list[Edit]]]:
    """Ranges that part no edit, each with its own edits. An empty text has one too."""
    start = first = 0
    while start < length or not start:
        stop = bisect_left(edits, (start + _STRETCH,))
        end = max(start + _STRETCH, edits[stop - 1][1] if stop else 0)
        yield (
            start,
            min(end, length),
            [(a - start, b - start, new) for a, b, new in edits[first:stop]],
        )
        start, first = end, stop


def _inline(written: str, known: list[Span]) -> list[Span]:
    """Comments inside other blocks. In code, they are samples."""
    # The parser knows only `\n`, and these replacements move no offset.
    text = written.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", "\n")
    source = Source(text, 0, ())
    code, at, ends = CodeMap(source, 0), 0, dict(known)
    spans: list[Span] = []
    for sign in _SIGN.finditer(text):
        if sign.start() in ends:  # a whole block, which is hidden already
            at = max(at, ends[sign.start()])
        at = max(at, text.rfind("\n\n", at, sign.start()))  # no code span reaches over that
        while at <= sign.start():
            if not (found := _INLINE.search(text, at)):
                return spans
            (start, end), at = found.span("hidden"), found.end()
            if code.holds(source, max(start, found.start()) + 1):
                at = max(start, found.start()) + 1
            elif found["hidden"]:
                spans.append((start, end))
    return spans


def _without(text: str, spans: list[Span]) -> list[Edit]:
    """What fills its lines takes the blank lines after it along. A page break parts two lines."""
    edits, at = [], 0
    for start, end in sorted(spans):
        start, blank = max(start, at), BLANK_LINES.match(text, end)
        if blank and text[max(start - 3, 0) : start].replace("\r", "")[-2:] in ("", "\n\n"):
            end = blank.end()
        if start < end:
            is_break = "\f" in text[start:end] and text[start - 1 : start].strip()
            edits.append((start, at := end, "\n" if is_break else ""))
    return edits
