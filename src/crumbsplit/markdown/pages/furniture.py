"""Running headers, footers and page numbers: lines that recur at the edges of pages.

Verdicts, scores and slide titles recur there too. A line is surely furniture if it stands in the
middle of a sentence on some page. Otherwise it goes only if it tells no page from another:

| "Page 3 of 9"         | always                                                          |
| "Page 3"              | if it rises with the pages                                      |
| "3", "Report | 3"     | if it rises with the pages, from under 100                      |
| "3/5"                 | if it rises with the pages, and a total up to 10 is their count |
| a heading             | if its section is still open, or it has nothing under it        |
| "Result: negative"    | never                                                           |
| any other line        | if 75% of the pages have it, and none has a like line there     |
"""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from crumbsplit.chunk import Removed
from crumbsplit.markdown.blocks.kinds import PARAGRAPH, Block
from crumbsplit.markdown.lead_ins import caption_in, ends_in_colon
from crumbsplit.markdown.pages.seams import LIST_ITEM, NOT_PROSE, Page
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.dialects import MARK_START

_LONGEST_LINE = 160
_SOME = 0.4  # of the pages; under half, since odd and even pages often differ
_MOST = 0.75
_FEW_WORDS = 2

_STRUCTURE = compile_pattern(rf"\s*+(?:[|>]|```|~~~|\$\$|{MARK_START}|</|<t|[-=]++\s*+$)")
_FIELD = compile_pattern(r"[^:：]{1,40}+(?::[*_]*+\s|：)")
_HASHES = compile_pattern(r"(?<![^\n\f])[ ]{0,3}+(#{1,6}+)[ \t]")
_NEXT_HASHES = compile_pattern(r"\s*+(#{1,6}+)[ \t]")
_COMMENT = r'<!--[ ]Page(?:Header|Footer|Number)="(?:(?!-->|<!--)[^\f]){0,2000}+-->'
_RUN = compile_pattern(rf"{_COMMENT}(?:\s*+{_COMMENT})*+")

_LABEL = r"(?i:\b(?:page|p\.|seite|p[áa]gina|strona|sida|side|стр\.|страница))[ ]*+"
_ALONE = compile_pattern(
    rf"[-–—*_\[( ]*+(?P<label>{_LABEL}|第[ ]*+(?=.*[页頁]))?(?P<number>\d{{1,5}})"
    r"(?:[ ]*+(?i:of|/|von|de|sur|di|van|av|из|z)[ ]*+(?P<total>\d{1,5}))?[-–—*_\]) 页頁]*+"
)
_IN_LINE = (
    compile_pattern(r"(?P<label>(?i:\bpage[ ]))(?P<number>\d{1,5})\b(?!.*\.$)"),
    compile_pattern(r"(?:(?P<bar>[|·•])[ ]|[–—-][ ]|[ ]{2})\**(?P<number>\d{1,5})\**$"),
    compile_pattern(r"^\**(?P<number>\d{1,5})\**(?:[ ](?P<bar>[|·•])|[ ][–—-]|[ ]{2})"),
)
_HIGHEST_SCORE = 10
_HIGHEST_FIRST_PAGE = 99

DEEPEST_LINE = 4

_DIGITS = compile_pattern(r"\d++")
_UNFINISHED = compile_pattern(r"(?:\S++[ ]++){3}\S*(?:[^\W\d_]|[,-])\Z")
_FIRST_WORD = compile_pattern(r"[^\W\d_]++(?=[ ,.;])")
_CJK_RUN = compile_pattern("[\u3040-\u30ff\u3400-\u9fff，、]{12}\\Z")
_ENDING = 120  # characters
_FULL_LINE = 8  # words


class Numbered(NamedTuple):
    """What the lines of one count have in common."""

    words: str  # the rest of the line
    first: int | None  # the number that the first page would have; None if that is no matter
    total: int | None
    is_labelled: bool
    is_set_off: bool  # unlike the number in "Invoice - 12"

    def counts_pages(self, lines: int, pages: int) -> bool:
        """Whether so many lines are page numbers, where no sentence runs across one."""
        if self.is_labelled or self.first is None:
            return True
        if self.total is not None and self.total <= _HIGHEST_SCORE:
            return (self.first, self.total) == (1, pages)
        is_likely = self.first == 1 or (lines > 2 and self.first <= _HIGHEST_FIRST_PAGE)
        return self.is_set_off and is_likely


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
    """Remove the comments at a page's edges, so that its text can join the next page's."""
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


def numbered(line: str, page_index: int) -> Numbered | None:
    if found := _ALONE.fullmatch(line):
        if found["label"] and found["total"]:
            return Numbered("", None, None, True, True)
        total = int(found["total"]) if found["total"] else None
        return Numbered("", int(found["number"]) - page_index, total, bool(found["label"]), True)
    for pattern in _IN_LINE if not line.startswith("#") else ():
        if found := pattern.search(line):
            words = line[: found.start("number")] + line[found.end("number") :]
            marks = found.groupdict()
            first = int(found["number"]) - page_index
            return Numbered(words, first, None, "label" in marks, bool(marks.get("bar")))
    return None


def cut_breaks(text: str, pages: list[Page]) -> set[int]:
    """The indexes of the pages that open in mid-sentence, not counting lines that recur."""
    edges = [_edges(text[page.start : page.end]) for page in pages]
    counts = Counter(
        shape for top, foot in edges for shape in {_DIGITS.sub("0", line) for line in top + foot}
    )

    def outermost_own(lines: list[str]) -> str:
        return next((line for line in lines if counts[_DIGITS.sub("0", line)] == 1), "")

    firsts = [outermost_own(top) for top, _ in edges]
    # Where a page ends in footnotes, its unfinished sentence is out of sight. A next page that
    # opens in lower case still shows the cut, unless most pages open so.
    lower = {index for index, first in enumerate(firsts) if _opens_in_lower_case(first)}
    is_telling = 2 * len(lower) < len(pages)
    cut = set()
    for index, (_, foot) in enumerate(edges[:-1], start=1):
        first, last = firsts[index], outermost_own(foot)
        ending = "" if NOT_PROSE.match(last) else last[-_ENDING:]
        if index in lower:
            if _UNFINISHED.search(ending) or (is_telling and first.count(" ") >= _FULL_LINE):
                cut.add(index)
        elif _CJK_RUN.search(ending) and "。" in first and not NOT_PROSE.match(first):
            cut.add(index)
    return cut


def _edges(page: str) -> tuple[list[str], list[str]]:
    lines = [line for line in map(str.strip, page.split("\n")) if line]
    return lines[: DEEPEST_LINE + 1], lines[: -DEEPEST_LINE - 2 : -1]


def _opens_in_lower_case(line: str) -> bool:
    word = _FIRST_WORD.match(line)
    return word is not None and word[0].islower()
