"""Running headers, footers and page numbers: lines that recur at the edges of pages.

Verdicts, scores and slide titles recur there too. A line is surely furniture if it stands in the
middle of a sentence on some page. Otherwise it goes only if it tells no page from another.
"""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.blocks.kinds import PARAGRAPH
from crumbsplit.markdown.lead_ins import caption_in, ends_in_colon
from crumbsplit.markdown.pages.edges import DEEPEST_LINE, cut_breaks
from crumbsplit.markdown.pages.numbering import Numbered, numbered
from crumbsplit.markdown.pages.page import Page
from crumbsplit.markdown.pages.seams import LIST_ITEM
from crumbsplit.markdown.patterns import compile_pattern

_LONGEST_LINE = 160
_SOME = 0.4  # of the pages; under half, since odd and even pages often differ
_MOST = 0.75
_FEW_WORDS = 2

_STRUCTURE = compile_pattern(r"\s*+(?:[|>]|```|~~~|\$\$|:::|///|</|<t|\{%|[-=]++\s*+$)")
_FIELD = compile_pattern(r"[^:：]{1,40}+(?::[*_]*+\s|：)")
_HASHES = compile_pattern(r"(?<![^\n\f])[ ]{0,3}+(#{1,6}+)[ \t]")
_NEXT_HASHES = compile_pattern(r"\s*+(#{1,6}+)[ \t]")
_COMMENT = r'<!--[ ]Page(?:Header|Footer|Number)="(?:(?!-->|<!--)[^\f]){0,2000}+-->'
_RUN = compile_pattern(rf"{_COMMENT}(?:\s*+{_COMMENT})*+")


class _Line(NamedTuple):
    page: int
    start: int
    end: int
    text: str
    at_top: bool
    interrupts: bool  # a sentence


def strip_furniture(text: str, pages: list[Page]) -> tuple[list[Page], list[Removed]]:
    """Peel recurring lines off both edges, outermost first. One copy of their words stays."""
    pages = list(pages)
    count = sum(not page.is_blank for page in pages)
    cut = cut_breaks(text, pages)
    removed: list[Removed] = []
    copies: list[Page] = []
    for _ in range(DEEPEST_LINE):
        peeled = len(removed)
        for at_top in (True, False):
            for lines, kept in _furniture(text, pages, _edge(text, pages, at_top, cut), count):
                for line in lines:
                    page = pages[line.page]
                    left = (line.end, page.end) if at_top else (page.start, line.start)
                    pages[line.page] = page.narrowed(text, *left)
                    if line is kept:
                        copies.append(Page(line.start, line.end, False, False, is_furniture=True))
                    else:
                        span = kept and (kept.start, kept.end)
                        removed.append(Removed(line.start, line.end, "page_furniture", span))
        if len(removed) == peeled:
            break
    left_over = [page for page in pages if not page.is_blank]
    return sorted(left_over + copies, key=lambda page: page.start), removed


def _edge(text: str, pages: list[Page], at_top: bool, cut: set[int]) -> list[_Line]:
    lines = []
    for index, page in enumerate(pages):
        if not (page.is_blank or (page.starts_in_code if at_top else page.ends_in_code)):
            start, end = page.first_line(text) if at_top else page.last_line(text)
            interrupts = (index if at_top else index + 1) in cut
            lines.append(_Line(index, start, end, text[start:end].strip(), at_top, interrupts))
    return lines


def _furniture(
    text: str, pages: list[Page], edge: list[_Line], count: int
) -> list[tuple[list[_Line], _Line | None]]:
    """Each set of lines that is furniture, with the one that stays."""
    groups: dict[Numbered | str, list[_Line]] = defaultdict(list)
    for line in edge:
        if key := _key(text, line, pages[line.page]):
            groups[key].append(line)
    numbers = Counter(key.words for key in groups if isinstance(key, Numbered) for _ in groups[key])
    found: list[tuple[list[_Line], _Line | None]] = []
    for key, lines in groups.items():
        has_words = isinstance(key, str) or bool(key.words)
        if len(lines) < max(3 if has_words else 2, _SOME * count):
            continue
        is_sure = any(line.interrupts for line in lines)
        if isinstance(key, Numbered):
            is_in_step = key.is_labelled or len(lines) >= _MOST * numbers[key.words]
            if is_sure or (is_in_step and key.counts_pages(len(lines), len(pages))):
                found.append((lines, _least_in_the_way(text, lines) if has_words else None))
        elif _HASHES.match(key):
            found.append((lines if is_sure else _idle_headings(text, lines), lines[0]))
        elif is_sure or _tells_nothing(key, lines, edge, count):
            found.append((lines, _least_in_the_way(text, lines)))
    return found


def _key(text: str, line: _Line, page: Page) -> Numbered | str | None:
    """What a line shares with its copies on other pages."""
    if line.end - line.start > _LONGEST_LINE:
        return None
    number = numbered(line.text, line.page)
    if number and not number.words:
        return number
    block = Block(PARAGRAPH, line.start, line.end)
    if (
        block.span == (page.start, page.end)
        or _STRUCTURE.match(line.text)
        or LIST_ITEM.match(line.text)
        or ends_in_colon(text, block)
        or caption_in(text, block)
    ):
        return None
    return number or line.text


def _tells_nothing(words: str, lines: list[_Line], edge: list[_Line], count: int) -> bool:
    """Not so for a field of a record, or where other pages give another answer in its place."""
    if _FIELD.match(words) or len(lines) < _MOST * count:
        return False
    own = words.split()
    for line in edge:
        other = line.text.split()
        if line.text != words and not _HASHES.match(line.text):
            is_alike = abs(len(own) - len(other)) <= _FEW_WORDS
            if line.page == 0 and line.at_top:  # a title often stands in for the header
                is_alike &= max(len(own), len(other)) <= _FEW_WORDS
            if is_alike or own[0] == other[0]:
                return False
    return True


def _idle_headings(text: str, lines: list[_Line]) -> list[_Line]:
    """The first of equal headings, and those that head nothing or name a section still open."""
    level = len(lines[0].text) - len(lines[0].text.lstrip("#"))
    idle = lines[:1]
    for before, line in pairwise(lines):
        following = _NEXT_HASHES.match(text, line.end)
        between = _HASHES.findall(text, before.end, line.start)
        if (following and len(following[1]) <= level) or all(len(h) > level for h in between):
            idle.append(line)
    return idle


def _least_in_the_way(text: str, lines: list[_Line]) -> _Line:
    """At an end of the document if it can be, else above a heading, else between sentences."""
    return min(
        lines if lines[0].at_top else lines[::-1],
        key=lambda line: (
            line.interrupts,
            line.at_top and line.page > 0 and not _NEXT_HASHES.match(text, line.end),
        ),
    )


def strip_page_comments(text: str, pages: list[Page]) -> tuple[list[Page], list[Removed]]:
    """Those at a page's edges go first, or they would keep its text from the next page's."""
    stripped, removed = [], []
    for page in pages:
        for run in _RUN.finditer(text, page.start, page.end):
            if run.start() == page.start and not page.starts_in_code:
                page = page.narrowed(text, run.end(), page.end)
            elif run.end() == page.end and not page.ends_in_code:
                page = page.narrowed(text, page.start, run.start())
            else:
                continue
            removed.append(Removed(*run.span(), "page_furniture"))
        stripped.append(page)
    return stripped, removed
