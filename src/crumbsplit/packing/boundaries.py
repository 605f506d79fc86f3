"""The boundaries inside one paragraph or run of lines, from the best to the worst.

A line, a sentence, a clause, a word, a grapheme. Only the text near the limit is searched.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from typing import Final

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.lead_ins import ANSWER, is_label
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import (
    BLANK_LINE_IN_SENTENCE,
    SENTENCE_MARK,
    ends_sentence,
    may_be_abbreviation,
)
from crumbsplit.marks import is_question_mark
from crumbsplit.packing.draft import BlockPart

_LOOK_AHEAD: Final = 200  # characters past the limit, which show what follows a boundary
_MOST_INDENTS: Final = 8
_GRAPHEMES_AT_ONCE: Final = 256

# Links, images, code spans, tags and formulas. Each branch starts with a letter to search for.
_LINK = r"(?:[^\[\]]|\[[^\[\]]*+\])*+\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
_INLINE = compile_pattern(
    rf"\[{_LINK}|!\[{_LINK}|`(?<!``)(`{{0,7}}+)(?!`).+?(?<!`)`\1(?!`)"
    r"|<[A-Za-z][^<>]*+>|\$\$[^$]++\$\$",
    re.DOTALL,
)
_BLANK = compile_pattern(r"\s*+")
_INDENT = compile_pattern(r"\n([ \t]++)")
_BLOCK_OR_ITEM = compile_pattern(r"\n(?:[ \t\r>]*+\n|(?=[ \t>]*+(?:[-+*]|\d{1,9}+[.)])[ \t]))")
_LOWER = "a-zß-ÿа-яα-ω"
_WRAP = compile_pattern(
    rf"\n(?:(?<=[{_LOWER},-]\n)|(?<=[{_LOWER},-][ \r]\n))[ \t]*+[{_LOWER}]++[ ,.]"
)
_UNSPACED = "\u3041-\u30fa\u3400-\u9fff"  # in Chinese and Japanese, any character may start a word
_WORD_START = compile_pattern(rf"(?<=\s)\S|[{_UNSPACED}]")


class Cut:
    """Where a chunk ends. `fineness` is 0 between blocks and items, and more inside them."""

    __slots__ = ("end", "fineness", "is_barred", "obstacle")

    def __init__(self, end: int, fineness: int = 0, is_barred: bool = False) -> None:
        self.end: Final = end
        self.fineness: Final = fineness
        self.is_barred: Final = is_barred  # it parts a lead-in from what that introduces
        self.obstacle: BlockPart | None = None  # a protected block before `end` that fits no chunk


class Window:
    """Where a chunk may end: past `floor` it is full enough, and past `goal` it is done."""

    __slots__ = ("fineness", "fits", "floor", "goal", "limit", "reach", "start")

    def __init__(
        self,
        start: int,
        floor: int,
        goal: int,
        limit: int,
        reach: int,
        fineness: int,
        fits: Callable[[int, int], bool],
    ) -> None:
        self.start: Final = start
        self.floor: Final = floor
        self.goal = goal
        self.limit: Final = limit
        self.reach: Final = reach  # no longer range can fit a chunk
        self.fineness: Final = fineness  # of the cut before `start`
        self.fits: Final = fits  # whether a range fits a chunk of its own

    def best_of(self, ends: list[int], is_free: Callable[[int], bool]) -> int:
        """The index of the first free end at or past the goal, or else of the last one, or -1."""
        reached = bisect_left(ends, self.goal)
        for index in range(reached, len(ends)):
            if is_free(index):
                return index
        for index in range(reached - 1, -1, -1):
            if is_free(index):
                return index
        return -1


class _Rank:
    """One kind of boundary. It lies at the first group of `marks`, if `holds` agrees."""

    def __init__(
        self,
        fineness: int,
        marks: re.Pattern[str],
        holds: Callable[[str, int, int], bool] | None = None,
        keeps_whole: bool = True,
    ) -> None:
        self.fineness: Final = fineness
        self.marks: Final = marks
        self.holds: Final = holds  # takes the text, the mark's start and the boundary
        # Whether a chunk rather stays short than takes a part of the very first such unit.
        self.keeps_whole: Final = keeps_whole


def _ends_thought(text: str, mark: int, end: int) -> bool:
    """Whether a sentence surely ends, and is no question that waits for its answer."""
    return not (
        is_question_mark(text[mark])
        or not ends_sentence(text, mark, end)
        or may_be_abbreviation(text, mark + 1)
        or ANSWER.match(text, solid_after(text, end))
    )


def _ends_paragraph(text: str, _: int, end: int) -> bool:
    """A short line that stands alone and is no sentence may be the title of what follows."""
    *above, line = text[max(end - _LOOK_AHEAD, 0) : end].rstrip().split("\n")
    if not above:
        return True
    if title := above[-1].strip():
        return len(line) < len(title) or len(set(line)) > 1  # or else it is an underline
    return not is_label(line, Block(kinds.PARAGRAPH, 0, len(line)))


def _ends_word(text: str, _: int, end: int) -> bool:
    return not may_be_abbreviation(text, end)


_SPACE = compile_pattern(r"()\s++")
_LINES: Final = _Rank(1, compile_pattern(r"()\n"))
_SENTENCES: Final = [
    _Rank(2, SENTENCE_MARK, _ends_thought, keeps_whole=False),
    _Rank(2, SENTENCE_MARK, ends_sentence),
]
_WORDS: Final = [
    _Rank(4, compile_pattern(r"[,;:，；：、](?:(?<![,;:])|(?=\s))()")),
    _Rank(5, _SPACE, _ends_word),
    _Rank(5, _SPACE),
]
_GRAPHEME: Final = 6
# A line's end is a good boundary where it ends a sentence, as after each turn of a transcript.
_IN_PROSE: Final = [
    _Rank(1, compile_pattern(SENTENCE_MARK.pattern + r"(?=[ \t\r]*+\n)"), _ends_thought, False),
    *_SENTENCES,
    _Rank(3, _LINES.marks),
    *_WORDS,
]
_BLANK_LINES: Final = _Rank(0, compile_pattern(r"()\n[ \t\r\f]*+\n"), keeps_whole=False)
_IN_WRAPPED_TEXT: Final = [_BLANK_LINES, *_SENTENCES, *_WORDS]


@cache
def _indented(most: int) -> list[_Rank]:
    """Before a line that is indented no further and closes nothing, best after a blank one."""
    line = rf"[ \t]{{0,{most}}}+(?![\s)\]}}]|</|end\b)"
    return [
        _Rank(0, compile_pattern(rf"()\n{blank}{line}"), keeps_whole=False)
        for blank in (r"[ \t\r\f]*+\n", "")
    ]


_PARAGRAPHS: Final = _Rank(0, _indented(0)[0].marks, _ends_paragraph, keeps_whole=False)


def _ranks(text: str, kind: str, low: int, high: int) -> Iterator[_Rank]:
    if kind not in (kinds.CODE, kinds.HTML, kinds.PLAIN, kinds.SOURCE):
        yield from _IN_PROSE
        return
    after_blank, at_margin = _indented(0)
    yield _PARAGRAPHS if kind == kinds.PLAIN else after_blank
    if kind == kinds.PLAIN and _is_wrapped(text, low, high):
        yield from _IN_WRAPPED_TEXT
        return
    yield at_margin
    indents = set(map(len, _INDENT.findall(text, low, high)))
    for indent in sorted(indents)[:_MOST_INDENTS]:
        yield from _indented(indent)
    yield from (_LINES, *_SENTENCES, *_WORDS)


def _is_wrapped(text: str, low: int, high: int) -> bool:
    """Whether the lines are prose that was wrapped to a width, and not one record each."""
    return 4 * len(_WRAP.findall(text, low, high)) >= max(text.count("\n", low, high), 1)


def solid_after(text: str, position: int) -> int:
    blank = _BLANK.match(text, position)
    assert blank
    return blank.end()


def start_after(text: str, end: int) -> int:
    """Where the text goes on after a cut. A new line keeps its indentation."""
    solid = solid_after(text, end)
    return text.rfind("\n", end, solid) + 1 or solid


class _Search:
    """The boundaries from `low` to `high`, which lie in one paragraph or run of lines."""

    def __init__(self, text: str, low: int, high: int, window: Window) -> None:
        self._text: Final = text
        self._low: Final = low
        self._high: Final = min(high, max(window.limit, solid_after(text, low) + 1) + window.reach)
        self._seen: Final = min(self._high, window.limit + _LOOK_AHEAD)
        self._last: Final = min(self._high - 1, window.limit)
        self._window: Final = window
        self._inline: list[Span] | None = None

    def best(self, rank: _Rank, after: int) -> int:
        """The best boundary of this rank from `after` to the limit, or 0."""
        found = list(rank.marks.finditer(self._text, after, self._seen))
        if not found:
            return 0
        ends = [mark.start(1) for mark in found]
        del ends[bisect_right(ends, self._last) :]
        index = self._window.best_of(ends, lambda at: self._is_free(rank, found[at]))
        return self.trimmed(ends[index]) if index >= 0 else 0

    def first(self, rank: _Rank, after: int) -> int:
        """The first boundary of this rank past `after`, or else the end of the search."""
        for mark in rank.marks.finditer(self._text, after, self._high):
            if self._is_free(rank, mark):
                return self.trimmed(mark.start(1))
        return self.trimmed(self._high)

    def trimmed(self, end: int) -> int:
        while end > self._low and self._text[end - 1].isspace():
            end -= 1
        return end

    def inline_around(self, position: int) -> Span | None:
        """The link or code span that a cut here would break, if that fits a chunk."""
        if self._inline is None:
            self._inline = _inline_spans(self._text, self._low, self._high)
        span = _around(self._inline, position)
        return span if span and self._window.fits(*span) else None

    def _is_free(self, rank: _Rank, mark: re.Match[str]) -> bool:
        end = mark.start(1)
        if rank.holds and not rank.holds(self._text, mark.start(), end):
            return False
        return not (rank.fineness and self.inline_around(end))


def cut_inside(
    text: str, kind: str, low: int, high: int, window: Window, fallback: Cut | None
) -> Cut:
    """The best cut of the text from `low` to `high`, or else `fallback`, which lies before it.

    A line, sentence or word that fits a chunk of its own is not cut. If the chunk starts with
    it, the result is its end, although that is past the limit.
    """
    search = _Search(text, low, high, window)
    is_cut_already, solid = low == window.start, solid_after(text, low)
    for rank in _ranks(text, kind, low, window.limit):
        if end := search.best(rank, solid):
            fallback = Cut(end, rank.fineness)
            if end >= window.floor:
                return fallback
            is_cut_already, low, solid = False, start_after(text, end), solid_after(text, end)
        elif not rank.keeps_whole or (is_cut_already and window.fineness > rank.fineness):
            continue
        end = search.first(rank, solid)
        if window.fits(low, end):
            return fallback or Cut(end, rank.fineness)
    for position in (min(window.goal, window.limit), window.limit):
        end = _grapheme_start(text, solid, max(min(position, high - 1), solid))
        if span := search.inline_around(end):
            end = span[0] if span[0] > solid or fallback else span[1]
        if end > solid:
            return Cut(search.trimmed(end), _GRAPHEME)
    return fallback or Cut(search.trimmed(max(min(window.limit, high), solid + 1)), _GRAPHEME)


def _grapheme_start(text: str, low: int, position: int) -> int:
    """Of the one at `position`. It goes in slices, since `\\X` looks back over runs of flags."""
    if text[max(position - 1, 0) : position + 1].isascii():
        return position
    import regex

    while True:
        stop = min(low + _GRAPHEMES_AT_ONCE, position + 1)
        start = stop - len(regex.findall(r"\X", text[low:stop])[-1])
        if stop > position or start == low:
            return start
        low = start


def overlap_starts(text: str, kind: str, floor: int, low: int, high: int) -> Iterator[int]:
    """Where an overlap may start from `low` on: at blocks, items and sentences, then at words.

    The text from `floor` to `high` is running text, and `floor` itself starts something.
    """
    if low <= floor:
        yield floor
    if kind == kinds.PLAIN and text.count("\n", high, solid_after(text, high)) > 1:
        # A part of the paragraph before would only blur what the next one is about.
        for blank in _BLANK_LINES.marks.finditer(text, max(low - 2, floor), high):
            yield start_after(text, blank.start())
        return
    if kind == kinds.SOURCE or (kind == kinds.PLAIN and not _is_wrapped(text, floor, high)):
        for line in _LINES.marks.finditer(text, max(low - 1, floor), high):
            yield start_after(text, line.start())
    near = max(low - 4, floor)  # the mark stands just before the start
    ends = [
        found.start()
        for found in _BLOCK_OR_ITEM.finditer(text, near, high)
        if not BLANK_LINE_IN_SENTENCE.match(text, found.start())
    ]
    marks = {found.start(1): found.start() for found in SENTENCE_MARK.finditer(text, near, high)}
    inline = _inline_spans(text, max(text.rfind("\n\n", floor, near), floor), high)
    for end in sorted([*ends, *marks]):
        start = start_after(text, end)
        is_start = low <= start < high and not _around(inline, start)
        if is_start and (end in ends or ends_sentence(text, marks[end], end)):
            yield start
    for word in _WORD_START.finditer(text, max(low, floor), high):
        if not _around(inline, word.start()):
            yield word.start()


def _inline_spans(text: str, low: int, high: int) -> list[Span]:
    return [found.span() for found in _INLINE.finditer(text, low, high)]


def _around(spans: list[Span], position: int) -> Span | None:
    index = bisect_right(spans, (position, position)) - 1
    return spans[index] if index >= 0 and position < spans[index][1] else None
