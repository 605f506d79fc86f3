"""A source as a reader gets it: its text without what is hidden, and an address for each part."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from itertools import accumulate
from operator import itemgetter
from typing import Any, NamedTuple
from urllib.parse import unquote

from crumbsplit.adapters.inputs import ANCHOR
from crumbsplit.chunk import Span
from crumbsplit.chunker import read
from crumbsplit.errors import OptionError
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.code import CodeMap
from crumbsplit.markdown.document import JOINT, Document, drop_noise
from crumbsplit.markdown.source import Move, Source, storable
from crumbsplit.options import resolve_options
from crumbsplit.packing.draft import SEPARATOR
from crumbsplit.passages.hits import Hit, Link, citation

# At so small a size, tabs and other wrappers are opened, and the headings inside them count.
_SMALL = 200
_UNSEEN = ("comment", "front_matter", "page_marker", "byte_order_mark", "data_uri")
# A mark that starts its line may be closed anywhere. Any other, and code, ends with its paragraph.
_INLINE = re.compile(
    r"(`++)(?:(?!\n\s*\n).){1,500}?(?<!`)\1(?!`)|(?P<line>^[ \t>]*+)?(?<!\\)(?P<hidden>"
    r"<!--(?:(?!<!--)(?(line).|(?!\n\s*\n).))*?-->"
    r"|\{/\*(?(line)|\s)(?:(?!\{/\*)(?(line).|(?!\n\s*\n).))*?\*/\})",
    re.DOTALL | re.MULTILINE,
)
_SIGN = re.compile(r"<!--|\{/\*")
_BLANK_LINES = re.compile(r"(?:[ \t]*+\r?\n)*+")
_LONGEST_PATH = 100
_LEFT = "Subsections not shown:"
_START = itemgetter(0)


@dataclass(frozen=True, slots=True)
class Section:
    """Where to read more. `size` counts characters, and covers the subsections."""

    address: str
    path: str
    size: int

    def __str__(self) -> str:
        title = _short(self.path.rpartition(SEPARATOR)[2])
        return f"- {self.address} ({title}{', ' * bool(title)}{self.size:,} characters)"


@dataclass(frozen=True, slots=True)
class Part:
    """What `Library.read` gives. As a string, it is what a model should see.

    Attributes:
        subsections: Those of the section that did not fit.
        next: The address to go on from, or None at the section's end.
    """

    text: str
    citation: str
    subsections: list[Section]
    next: str | None
    _shown: str = field(repr=False)

    def __str__(self) -> str:
        return self._shown


class _Range(NamedTuple):
    start: int
    end: int
    path: str
    metadata: dict[str, Any]  # what `citation` makes its address from


class SourceText:
    """Offsets count in `text`, which has only the documents that a reader may see."""

    def __init__(
        self, source: str, options: dict[str, Any], documents: list[Any], link: Link | None
    ):
        self._source, self._link, self.text = source, link, ""
        self._headings: list[_Range] = []
        self._pages: list[_Range] = []
        self._lines: list[Span] = []  # of the headings
        self._documents: list[tuple[int, Document]] = []
        self._moves: list[tuple[int, int, int, Move]] = []  # a document's range, and its new start
        reading, parts, at = resolve_options(options | {"max_size": _SMALL}), [], 0
        for start, text, page, is_plain in documents:
            own = replace(reading, format="text" if is_plain else "markdown")
            document, removed = read(own, text, source)
            hidden = [*removed, *drop_noise(document, reading.keep_comments)[1]]
            spans = [(one.start, one.end) for one in hidden if one.reason in _UNSEEN]
            whole = Source(storable(text), 0, ())
            if not (is_plain or reading.keep_comments):
                spans += _inline(whole, spans)
            shown = _without(whole, spans)
            self._moves.append((start, start + len(text), at, shown.move_from(whole)))
            self._outline(document, page, start, start + len(text))
            parts.append(shown.text)
            at += len(shown.text) + len(JOINT)
        self.text = JOINT.join(parts)
        self._whole = _Range(0, len(self.text), "", {})
        self._first = {self._cite(one): one for one in reversed(self._ranges())}

    def _outline(self, document: Document, page: int | None, start: int, end: int) -> None:
        def moved(span: Span) -> Span:
            return self._moved(start + span[0]), self._moved(start + span[1])

        for section in document.sections:
            if section.level > 0 and section.span:
                path = SEPARATOR.join(section.path)
                self._headings.append(_Range(*moved(section.span), path, {ANCHOR: section.anchor}))
            if section.heading:
                self._lines.append(moved(document.source.extent(*section.heading.span)))
        self._documents.append((start, document))
        starts, numbers = ([0], [page]) if page else document.pages or ([], [])
        for low, high, number in zip(starts, [*starts[1:], end - start], numbers, strict=False):
            self._pages.append(_Range(*moved((low, high)), "", {"page_number": number}))

    def _moved(self, offset: int) -> int:
        low, high, at, move = self._moves[bisect_right(self._moves, offset, key=_START) - 1]
        return at + move(min(max(offset - low, 0), high - low), False)

    def spans_of(self, spans: Iterable[Span]) -> list[Span]:
        """A row's place in `text`. It has none if its document may not be read."""
        return [
            (self._moved(start), self._moved(end))
            for start, end in spans
            if (at := bisect_right(self._moves, start, key=_START))
            and start < self._moves[at - 1][1]
        ]

    def _cite(self, part: _Range) -> str:
        return citation(Hit("", part.metadata, self._source), self._link)

    def _ranges(self) -> list[_Range]:
        return [self._whole, *self._pages, *self._headings]

    def _address(self, part: _Range) -> str:
        """Where a citation leads to another part, an offset tells them apart."""
        cited = self._cite(part)
        return cited if self._first[cited] is part else _with_offset(cited, part.start)

    def _around(self, offset: int) -> _Range:
        """The page, if the source is cited by its pages, or else the innermost section."""
        for ranges in (self._pages, self._headings):
            for at in range(bisect_right(ranges, offset, key=_START) - 1, -1, -1):
                if offset < ranges[at].end and self._cite(ranges[at]) != self._cite(self._whole):
                    return ranges[at]
        return self._whole

    def _section(self, part: _Range) -> Section:
        return Section(self._address(part), part.path, len(self.text[slice(*part[:2])].strip()))

    def section_at(self, offset: int) -> Section:
        return self._section(self._around(offset))

    def not_shown(self, offset: int, shown: list[Span]) -> int:
        """How much of the section at an offset is outside these spans, and is no heading."""
        at, end, *_ = self._around(offset)
        left = 0
        for start, stop in [*sorted(shown + self._lines), (end, end)]:
            left += len(self.text[at : min(start, end)].strip())
            at = max(at, stop)
        return left

    def find(self, fragment: str, offset: int | None) -> _Range | None:
        """The part that a citation's fragment names. An anchor works in a paged source too."""
        names = {fragment, unquote(fragment)}
        named = [
            part
            for part in self._ranges()
            if self._cite(part).partition("#")[2] in names or part.metadata.get(ANCHOR) in names
        ] or ([] if fragment else [self._whole])
        if offset is not None:
            inside = [part for part in named if part.start <= offset < part.end]
            named = [part for part in inside if part.start == offset] or inside
        return named[0] if named else None

    def nearest(self, fragment: str) -> list[str]:
        addresses = {address.partition("#")[2]: address for address in self._first}
        return [addresses[name] for name in get_close_matches(fragment, addresses, 5, 0)]

    def read(self, part: _Range, offset: int | None, budget: int) -> Part:
        start, cited = part.start if offset is None else offset, self._cite(part)
        head = f"[{cited}] {_short(part.path)}".strip() + JOINT
        if len(head) + len(text := _trimmed(self.text[start : part.end])) <= budget:
            return Part(text, cited, [], None, head + text)

        def going_on(end: int) -> str:
            address = _with_offset(cited, end)
            return f"{JOINT}{part.end - end:,} more characters. To go on, read {address}"

        room = budget - len(head) - len(going_on(start)) - len(str(part.end))
        if room < 20:
            raise OptionError(f"A budget of {budget:,} leaves no room for text: raise it.")
        has_subsections = next(self._subsections(part, start + 1), None)
        end = self._cut(start, start + room - (room // 5 if has_subsections else 0))
        text, left = _trimmed(self.text[start:end]), list(self._subsections(part, end))
        listed = listing(_LEFT, fitting_sections(_LEFT, left, room - len(text)))
        shown = head + text + going_on(end) + listed
        return Part(text, cited, left, _with_offset(cited, end), shown)

    def _subsections(self, part: _Range, start: int) -> Iterator[Section]:
        """From an offset on, less those inside another of them."""
        for one in self._headings[bisect_left(self._headings, start, key=_START) :]:
            if start <= one.start < part.end:
                yield self._section(one)
                start = one.end

    def _cut(self, start: int, limit: int) -> int:
        """At a subsection or a block if one starts far enough on, or else inside the long block."""
        blocks = [
            self._moved(at + document.source.extent(*block.span)[0])
            for at, document in self._documents
            for before, block in zip([None, *document.blocks], document.blocks, strict=False)
            if not (before and before.kind == kinds.HEADING)
        ]
        for starts, least in (([one.start for one in self._headings], 0.5), (blocks, 0)):
            at = bisect_right(starts, limit) - 1
            if at >= 0 and self.text[start + int(least * (limit - start)) : starts[at]].strip():
                return starts[at]
        least = (start + limit) // 2
        return (
            self.text.rfind("\n", least, limit) + 1
            or self.text.rfind(" ", least, limit) + 1
            or limit
        )


def listing(title: str, sections: list[Section]) -> str:
    return "\n".join(map(str, [JOINT + title, *sections])) if sections else ""


def fitting_sections(title: str, sections: list[Section], room: int) -> list[Section]:
    """The first of them, as many as have room in a listing."""
    ends = list(accumulate(len(f"\n{section}") for section in sections))
    return sections[: bisect_right(ends, room - len(JOINT + title))]


def address_readings(address: str) -> Iterator[tuple[str, str, int | None]]:
    """What leads to the source, the fragment, and the offset. An anchor too may end in "@12"."""
    path, _, fragment = address.partition("#")
    yield path, fragment, None
    if found := re.search(r"@([0-9]{1,12})\Z", fragment):
        yield path, fragment[: found.start()], int(found[1])


def _with_offset(address: str, offset: int) -> str:
    return f"{address}{'' if '#' in address else '#'}@{offset}"


def _short(path: str) -> str:
    return path if len(path) <= _LONGEST_PATH else "…" + path[-_LONGEST_PATH:]


def _trimmed(text: str) -> str:
    """The first line keeps its indentation."""
    blank = _BLANK_LINES.match(text)
    return text[blank.end() if blank else 0 :].rstrip()


def _inline(source: Source, known: list[Span]) -> list[Span]:
    """Comments inside other blocks. In code, they are samples."""
    text, code, at, ends = source.text, CodeMap(source, 0), 0, dict(known)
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


def _without(source: Source, spans: list[Span]) -> Source:
    """What fills its lines takes the blank lines after it along. A page break parts two lines."""
    text, edits, at = source.text, [], 0
    for start, end in sorted(spans):
        start, blank = max(start, at), _BLANK_LINES.match(text, end)
        if blank and text[max(start - 3, 0) : start].replace("\r", "")[-2:] in ("", "\n\n"):
            end = blank.end()
        if start < end:
            is_break = "\f" in text[start:end] and text[start - 1 : start].strip()
            edits.append((start, at := end, "\n" if is_break else ""))
    return source.cut(edits)
