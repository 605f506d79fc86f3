"""A source as a reader gets it: its text without what is hidden, and an address for each part."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import accumulate
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from crumbsplit.adapters.inputs import ANCHOR
from crumbsplit.chunk import Span
from crumbsplit.errors import OptionError
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.source import Lines, Source, storable
from crumbsplit.packing.draft import SEPARATOR
from crumbsplit.passages.hits import Hit, LinkFunction, citation
from crumbsplit.sync.batches import Batches, Load, Saved
from crumbsplit.sync.contents import BLANK_LINES, Contents

_LONGEST_PATH = 100
_LEAST_READ = 300  # characters, which leave room for text beside a read's first and last lines
_SAMPLE_SIZE = 60  # characters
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
    path: str = ""
    anchor: str | None = None
    page: int | None = None


class _Stretch:
    """A batch of a document's text. `start` is its place as written, and `at` as it is shown."""

    def __init__(self, start: int, line: int, end: int, at: int, load: Callable[[], Any]) -> None:
        self.start, self._line, self._at, self._load = start, line, at, load
        self.document_end = end

    @cached_property
    def _sources(self) -> tuple[Source, Source]:
        text, edits = self._load()
        written = Source(storable(text), 0, ())
        return written, written.cut(edits)

    def shown(self) -> str:
        return self._sources[1].text

    def moved(self, offset: int) -> int:
        written, shown = self._sources
        return self._at + shown.move_from(written)(
            min(offset, self.document_end) - self.start, False
        )

    def line_at(self, offset: int) -> int:
        return self._line - 1 + Lines(self._sources[0].text).at(offset - self.start)


def _shifted(load: Load, saved: list[Saved], at: int) -> list[tuple[int, Callable[[], Any]]]:
    def ranges(batch: Saved) -> list[_Range]:
        return [_Range(at + start, at + end, *rest) for start, end, *rest in load(batch)]

    return [(batch[0], partial(ranges, batch)) for batch in saved]


class SourceText:
    """Offsets count in the text of the documents that a reader may see, less what is hidden."""

    def __init__(
        self, source: str, documents: list[tuple[int, Contents, Load]], link: LinkFunction | None
    ) -> None:
        self._source, self._link = source, link
        self._stretches: list[_Stretch] = []
        self._pages: list[_Range] = []
        self._anchors: list[str | None] = []  # of the headings
        texts: list[tuple[int, Callable[[], Any]]] = []
        headings, lines, blocks, at = [], [], [], 0
        for start, contents, load in documents:
            headings += _shifted(load, contents.sections, at)
            lines += _shifted(load, contents.heading_lines, at)
            blocks += _shifted(load, contents.blocks, at)
            self._anchors += contents.anchors
            self._pages += [_Range(at + a, at + b, page=number) for a, b, number in contents.pages]
            end = start + contents.length
            for batch, (offset, line) in zip(contents.stretches, contents.starts, strict=True):
                self._stretches.append(
                    _Stretch(start + offset, line, end, at, partial(load, batch))
                )
                texts.append((batch[0], self._stretches[-1].shown))
                at += batch[0]
            texts.append((len(JOINT), lambda: JOINT))
            at += len(JOINT)
        self._text, self._headings = Batches(texts[:-1]), Batches(headings)
        self._lines, self._blocks = Batches(lines), Batches(blocks)
        self._whole = _Range(0, len(self._text))
        self.is_empty = not self._text
        self._first_pages = {one.page: one for one in reversed(self._pages)}

    @cached_property
    def _first_headings(self) -> dict[str | None, int]:
        return dict(zip(reversed(self._anchors), reversed(range(len(self._anchors))), strict=True))

    def between(self, start: int, end: int) -> str:
        return "".join(self._text.parts(start, end))

    def _stretch_at(self, offset: int) -> _Stretch:
        return self._stretches[bisect_right(self._stretches, offset, key=attrgetter("start")) - 1]

    def line_at(self, offset: int) -> int:
        """Of an offset in the text as it was written."""
        return self._stretch_at(offset).line_at(offset)

    def spans_of(self, spans: Iterable[Span]) -> list[Span]:
        """A row's place. It has none if its document may not be read."""
        return [
            (stretch.moved(start), self._stretch_at(end).moved(end))
            for start, end in (spans if self._stretches else ())
            if (stretch := self._stretch_at(start)).start <= start < stretch.document_end
        ]

    def _cite(self, part: _Range) -> str:
        return citation(
            Hit("", {ANCHOR: part.anchor, "page_number": part.page}, self._source), self._link
        )

    def _ranges(self) -> list[_Range]:
        return [self._whole, *self._pages, *self._headings]

    def _address(self, part: _Range) -> str:
        """Where a citation leads to another part, an offset tells them apart."""
        cited = self._cite(part)
        if cited == self._cite(self._whole):
            first = self._whole
        elif part.page is not None:
            first = self._first_pages[part.page]
        else:
            first = self._headings[self._first_headings[part.anchor]]
        return cited if first is part else _with_offset(cited, part.start)

    def _around(self, offset: int) -> _Range:
        """The page, if the source is cited by its pages, or else the innermost section."""
        for ranges in (self._pages, self._headings):
            for at in range(bisect_right(ranges, offset, key=_START) - 1, -1, -1):
                if offset < ranges[at].end and self._cite(ranges[at]) != self._cite(self._whole):
                    return ranges[at]
        return self._whole

    def _section(self, part: _Range) -> Section:
        return Section(self._address(part), part.path, len(self.between(*part[:2]).strip()))

    def section_at(self, offset: int) -> Section:
        return self._section(self._around(offset))

    def sections_after(self, start: int, end: int) -> list[str]:
        """The addresses of what a span runs into, after the section that it starts in."""
        addresses, part = [], self._around(start)
        while (rest := self.between(part.end, end).lstrip()) and part is not self._whole:
            part = self._around(end - len(rest))
            addresses.append(self._address(part))
        return addresses

    def end_of_section(self, offset: int) -> int:
        return self._around(offset).end

    def address_of(self, start: int, end: int, budget: int) -> str:
        """Where a read shows a span: at its section, or at an offset if it is far into that."""
        part = self._around(start)
        seen = self.read(part, None, max(budget, _LEAST_READ + 2 * len(self._cite(part)))).next
        is_seen = not seen or int(seen.rpartition("@")[2]) >= min(end, part.end)
        if is_seen or not self.not_shown(start, [(start, part.end)]):
            return self._address(part)
        return _with_offset(self._cite(part), start)

    def not_shown(self, offset: int, shown: list[Span]) -> int:
        """How much of the section at an offset is outside these spans, and is no heading."""
        at, end, *_ = self._around(offset)
        left = 0
        first, last = (bisect_left(self._lines, edge, key=_START) for edge in (at, end))
        lines = [line[:2] for some in self._lines.parts(first, last) for line in some]
        for start, stop in [*sorted(shown + lines), (end, end)]:
            left += len(self.between(at, min(start, end)).strip())
            at = max(at, stop)
        return left

    def find(self, fragment: str, offset: int | None) -> _Range | None:
        """The part that a fragment names: a page, an anchor, or else a heading as it is written."""
        names = {fragment, unquote(fragment)}
        whole = self._cite(self._whole)
        if fragment in ("", whole.partition("#")[2]):  # some sites cite every part as the whole
            parts = [self._whole] if offset is None else self._ranges()
            named = [part for part in parts if self._cite(part) == whole]
        else:
            named = [part for part in self._pages if f"page={part.page}" in names]
            named += [
                self._headings[at] for at, anchor in enumerate(self._anchors) if anchor in names
            ]
        if not named:
            titles = tuple(SEPARATOR + _plain(name) for name in names)
            named = [
                one for one in self._headings if (SEPARATOR + _plain(one.path)).endswith(titles)
            ]
        if offset is not None:
            inside = [part for part in named if part.start <= offset < part.end]
            named = [part for part in inside if part.start == offset] or inside
        return named[0] if named else None

    def nearest(self, fragment: str) -> list[str]:
        addresses = {
            address.partition("#")[2]: address for address in map(self._cite, self._ranges())
        }
        return [addresses[name] for name in get_close_matches(fragment, addresses, 5, 0)]

    def read(self, part: _Range, offset: int | None, budget: int) -> Part:
        start, cited = part.start if offset is None else offset, self._cite(part)
        head = f"[{cited}] {_short(part.path)}".strip() + JOINT
        # Twice the budget tells that it does not fit, unless most of that is blank.
        seen = min(part.end, start + 2 * budget)
        text = _trimmed(self.between(start, seen))
        if seen < part.end and len(text) <= budget:
            text = _trimmed(self.between(start, part.end))
        if len(head) + len(text) <= budget:
            return Part(text, cited, [], None, head + text)

        def going_on(end: int) -> str:
            address = _with_offset(cited, end)
            return f"{JOINT}{part.end - end:,} more characters. To go on, read {address}"

        room = budget - len(head) - len(going_on(start)) - len(str(part.end))
        if room < 20:
            raise OptionError(f"A budget of {budget:,} leaves no room for text: raise it.")
        has_subsections = next(self._subsections(part, start + 1), None)
        end = self._cut(start, start + room - (room // 5 if has_subsections else 0))
        text, left = _trimmed(self.between(start, end)), list(self._subsections(part, end))
        listed = listing(_LEFT, fitting_sections(_LEFT, left, room - len(text)))
        shown = head + text + going_on(end) + listed
        return Part(text, cited, left, _with_offset(cited, end), shown)

    def _subsections(self, part: _Range, start: int) -> Iterator[Section]:
        """From an offset on, less those inside another of them."""
        at = bisect_left(self._headings, start, key=_START)
        while at < len(self._headings) and (one := self._headings[at]).start < part.end:
            yield self._section(one)
            at = bisect_left(self._headings, one.end, at + 1, key=_START)

    def _cut(self, start: int, limit: int) -> int:
        """At a subsection or a block if one starts far enough on, or else inside the long block."""
        for ranges, least in ((self._headings, 0.5), (self._blocks, 0)):
            at = bisect_right(ranges, limit, key=_START) - 1
            cut: int = ranges[at].start if at >= 0 else start
            if self.between(start + int(least * (limit - start)), cut).strip():
                return cut
        least = (start + limit) // 2
        text = self.between(least, limit)
        return least + (text.rfind("\n") + 1 or text.rfind(" ") + 1 or len(text))

    def narrowed(self, start: int, end: int, part: str) -> Span:
        """About where a part of a row lies, by its middle: its start may be a repeated header."""
        half = len(part) // 2
        at = start + self.between(start, end).find(part[half : half + _SAMPLE_SIZE])
        return (start, end) if at < start else (max(at - half, start), min(at + half, end))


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


def _plain(heading: str) -> str:
    """Without what differs between a heading's line and its title: marks, case and Unicode form."""
    return " ".join(re.sub(r"[#`*_]", "", normalize("NFC", heading)).casefold().split())


def _short(path: str) -> str:
    return path if len(path) <= _LONGEST_PATH else "…" + path[-_LONGEST_PATH:]


def _trimmed(text: str) -> str:
    """The first line keeps its indentation."""
    blank = BLANK_LINES.match(text)
    return text[blank.end() if blank else 0 :].rstrip()
