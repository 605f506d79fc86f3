"""Documents as the judge sees them, measured in non-blank characters.

Their structure comes from stock markdown-it-py, so that every splitter meets the same judge.
"""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

from crumbsplit.chunk import Span
from crumbsplit.plain.choice import choose_format

_PARSER = MarkdownIt("commonmark", {"inline_definitions": True}).enable("table")
_PARSER.disable("text_join")  # so that each token's text is as the source has it

_FRONT_MATTER = re.compile(r"\ufeff?(?:(---|\+\+\+)\r?\n(?=\w+ ?[:=]).*?\n\1(?=\s|\Z))?", re.DOTALL)
_INLINE_TAGS = "a|abbr|b|br|code|em|font|i|img|kbd|mark|picture|small|source|span|strong|u|var"
_TABLE_TAGS = {"table", "tr", "td", "th"}
# Other names are mostly placeholders and type parameters, as in List<String>.
_TAGS = "|".join([_INLINE_TAGS, *sorted(set(block_names) - _TABLE_TAGS)])
_HTML = re.compile(rf"<!--(?:(?!<!--).)*?-->|</?(?:{_TAGS})(?=[\s/>])[^<>]*>", re.DOTALL | re.I)
_LINK_END = re.compile(r"\](?:\((?:\\.|[^()\\]|\([^()]*\))*\)|\[[^\[\]]*\])?")
_PADDING = re.compile(r"(?<= ) +|(?<=---)-+")

Ink = tuple[str, int, int]  # a document's name, and a range of its non-blank characters


class Heading(NamedTuple):
    level: int
    line: Span


@dataclass(slots=True)
class Structure:
    """Ranges of the source, each list in order."""

    tables: list[Span] = field(default_factory=list)
    code: list[Span] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    # Link targets and definitions, tags, comments, emphasis marks, escapes and cell padding.
    markup: list[Span] = field(default_factory=list)


def read_structure(text: str) -> Structure:
    front = _FRONT_MATTER.match(text)
    if front:  # blanked, or it would read as a rule and a heading
        text = re.sub(r"[^\r\n]", " ", front[0]) + text[front.end() :]
    lines = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", text)), len(text)]
    found, cursor = Structure(), _Cursor(text)
    for token in _PARSER.parse(text):
        if not token.map:
            continue
        span = start, end = lines[token.map[0]], lines[token.map[1]]
        if token.type == "inline":  # the cells of a row share one line
            cursor.position, cursor.end = max(cursor.position, start), end
            found.markup += cursor.markup_of(token.children or [])
        elif token.type in ("fence", "code_block"):
            found.code.append(span)
        elif token.type == "table_open":
            found.tables.append(span)
            found.markup += (padding.span() for padding in _PADDING.finditer(text, *span))
        elif token.type == "heading_open":
            found.headings.append(Heading(int(token.tag[1]), span))
        elif token.type == "html_block":
            found.markup += (tag.span() for tag in _HTML.finditer(text, *span))
            if "<table" in token.content.lower():
                found.tables.append(span)
        elif token.type == "definition" and not token.meta["label"].startswith("^"):  # a footnote
            found.markup.append(span)
    found.markup = _merged(found.markup)
    return found


@dataclass(slots=True)
class _Cursor:
    """Inline tokens have no offsets, so follow them through the source."""

    text: str
    position: int = 0
    end: int = 0

    def markup_of(self, tokens: list[Token]) -> Iterator[Span]:
        for token in tokens:
            kind = token.type
            if kind == "image":
                yield self._pass("![")
                yield from self.markup_of(token.children or [])
                yield self._pass_match(_LINK_END)
            elif kind == "link_open" and token.markup != "autolink":
                yield self._pass("[")
            elif kind == "link_close" and token.markup != "autolink":
                yield self._pass_match(_LINK_END)
            elif kind.startswith(("em_", "strong_")):
                yield self._pass(token.markup)
            elif kind == "html_inline" and _HTML.fullmatch(token.content):
                yield self._pass_match(_HTML)
            elif kind == "code_inline":
                ticks = re.compile(f"(?<!`){token.markup}(?!`)")
                self._pass_match(ticks)
                self._pass_match(ticks)
            elif kind == "text_special":
                start, end = self._pass(token.markup)
                if token.info == "escape" and start < end and token.content != token.markup:
                    yield start, start + 1
            else:
                self._pass(token.content)

    def _pass(self, piece: str) -> Span:
        start = self.text.find(piece, self.position, self.end)
        if start < 0:
            return 0, 0
        self.position = start + len(piece)
        return start, self.position

    def _pass_match(self, pattern: re.Pattern[str]) -> Span:
        found = pattern.search(self.text, self.position, self.end)
        if not found:
            return 0, 0
        self.position = found.end()
        return found.span()


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged


class Documents:
    def __init__(self, documents: dict[str, str]) -> None:
        self.documents = documents
        self.structure = cache(self._structure)
        self._markup = cache(lambda doc: [self.ink(doc, *s) for s in self.structure(doc).markup])
        self._ink_before = {
            doc: array("i", accumulate((not char.isspace() for char in text), initial=0))
            for doc, text in documents.items()
        }

    def _structure(self, doc: str) -> Structure:
        """Outside Markdown, a comment is no heading and a tag is evidence."""
        text = self.documents[doc]
        return Structure() if choose_format("auto", doc, text) == "text" else read_structure(text)

    def ink(self, doc: str, start: int, end: int) -> Ink:
        before = self._ink_before[doc]
        return doc, before[start], before[end]

    def text_of(self, ranges: Iterable[Ink]) -> str:
        return " ".join(
            self.documents[doc][slice(*(bisect_left(self._ink_before[doc], at) for at in ends))]
            for doc, *ends in ranges
        )

    def markup_in(self, ink: Ink) -> Iterator[Ink]:
        doc, start, end = ink
        markup = self._markup(doc)
        first = bisect_right(markup, start, key=lambda mark: mark[2])
        for _, low, high in markup[first : bisect_left(markup, (doc, end, 0))]:
            yield doc, max(low, start), min(high, end)

    def without_markup(self, ink: Ink) -> list[Ink]:
        doc, start, end = ink
        edges = [start, *(edge for _, *ends in self.markup_in(ink) for edge in ends), end]
        return [(doc, a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def ink_of(text: str) -> str:
    return "".join(text.split())


def words_of(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def size(ranges: list[Ink]) -> int:
    """How many characters the ranges cover together."""
    total, last_doc, reach = 0, None, 0
    for doc, start, end in sorted(ranges):
        reach = max(reach, start) if doc == last_doc else start
        total += max(end - reach, 0)
        last_doc, reach = doc, max(reach, end)
    return total


def overlap(left: list[Ink], right: list[Ink]) -> int:
    return size(left) + size(right) - size(left + right)
