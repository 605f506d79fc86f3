"""Cut prose into pieces at its best boundaries: sentences, lines, clauses, words, graphemes."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import may_be_abbreviation, sentence_starts
from crumbsplit.marks import with_plain_stops

# The kinds of piece, besides those of blocks.
FRAGMENT, ITEM, GROUP = "fragment", "item", "group"

_INLINE = compile_pattern(
    r"(?=[!\[`<$])(?:!?\[(?:[^\[\]]|\[[^\[\]]*+\])*+\](?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\[\]]*+\])"
    r"|(?<!`)(`{1,8}+)(?!`).+?(?<!`)\1(?!`)|<[A-Za-z][^<>]*+>|\$\$[^$]++\$\$)",
    re.DOTALL,
)
_STOP_AT_LINE_END = compile_pattern(r"""[.!?。]["'”’)）」*_]*+(?=[ \t]*+\n\s*+(\S))""")
_CLAUSE_MARK = compile_pattern(r"[,;:](?=\s)|[，；：、]")
_NEWLINE = compile_pattern("\n")
_SPACE = compile_pattern(r"\s++")
_LEADING_SPACE = compile_pattern(r"(?P<lines>\s*\n)?\s*+")


class Piece(Block):
    """A block, or a part of one that was too large."""

    __slots__ = ("above", "fineness", "is_block", "opened", "parts", "section", "size")

    def __init__(
        self,
        kind: str,
        start: int,
        end: int,
        section: Section,
        is_block: bool = False,
        fineness: int = 0,
        parts: "list[tuple[int, Piece]] | None" = None,
    ) -> None:
        Block.__init__(self, kind, start, end)
        self.section = section
        self.is_block = is_block
        self.fineness = fineness  # how many ways of cutting prose were tried already
        self.parts = parts  # of a container, each with its depth
        self.above: tuple[Span, ...] = ()  # its openers, outermost first
        self.opened: tuple[Span, ...] = ()  # those of them that a chunk has room for
        self.size = -1  # measured when first needed


def cut_prose(text: str, piece: Piece, stride: int, sentences_only: bool = False) -> list[Piece]:
    """The next finer parts of `piece`, or none if it cannot be cut.

    Words come in groups of about `stride` characters first, to keep huge lines cheap.
    """
    body = text[piece.start : piece.end]
    cutters = _LINES_FIRST if piece.kind in (kinds.HTML, kinds.CODE) else _CUTTERS
    inline = [found.span() for found in _INLINE.finditer(body)]
    for fineness in range(piece.fineness, WHOLE_SENTENCES if sentences_only else len(cutters)):
        cuts: Iterable[int] = cutters[fineness](body, stride)
        if inline and fineness < _CUTS_INLINE:
            cuts = [cut for cut in cuts if not _is_within(inline, cut)]
        parts = list(_between(body, cuts, keep_indent=fineness < _LOSES_INDENT))
        if parts != [(0, len(body))]:
            kind, at = piece.kind if cutters is _LINES_FIRST else FRAGMENT, piece.start
            return [
                Piece(kind, at + start, at + end, piece.section, False, fineness + 1)
                for start, end in parts
            ]
    return []


def _sentence_lines(body: str, _: int) -> Iterator[int]:
    """The line ends that end a sentence, as after each turn of a transcript."""
    for found in _STOP_AT_LINE_END.finditer(with_plain_stops(body) if "\n" in body else ""):
        if not (found[1].islower() or may_be_abbreviation(body, found.start() + 1)):
            yield found.end()


def _clauses(body: str, _: int) -> Iterator[int]:
    return (found.end() for found in _CLAUSE_MARK.finditer(body))


def _sentences(body: str, _: int) -> Iterator[int]:
    return sentence_starts(body)


def _lines(body: str, _: int) -> Iterator[int]:
    return (found.start() for found in _NEWLINE.finditer(body))


def _word_groups(body: str, stride: int) -> Iterator[int]:
    end = 0
    while found := _SPACE.search(body, end + stride):
        yield found.start()
        end = found.end()


def _words(body: str, _: int) -> Iterator[int]:
    return _word_groups(body, 0)


def _inline_edges(body: str, _: int) -> Iterator[int]:
    return (edge for found in _INLINE.finditer(body) for edge in found.span())


def _grapheme_groups(body: str, stride: int) -> Iterator[int]:
    if body.isascii():
        return iter(range(stride, len(body), stride))
    import regex

    # Each group is matched in a slice of its own, since `\X` looks back over runs of flags.
    group, ends = regex.compile(rf"\X{{1,{stride}}}"), [0]
    while found := group.match(body[ends[-1] : ends[-1] + 32 * stride]):
        ends.append(ends[-1] + found.end())
    return iter(ends)


def _graphemes(body: str, _: int) -> Iterator[int]:
    return _grapheme_groups(body, 1)


def _code_points(body: str, _: int) -> Iterator[int]:
    return iter(range(len(body)))


_Cutter = Callable[[str, int], Iterator[int]]
_FINE: tuple[_Cutter, ...] = (
    _word_groups,
    _words,
    _inline_edges,
    _words,
    _grapheme_groups,
    _graphemes,
    _code_points,
)
_CUTTERS = (_sentence_lines, _sentences, _lines, _clauses, *_FINE)
_LINES_FIRST = (_lines, _lines, _sentences, _clauses, *_FINE)  # each index means the same in both
WHOLE_SENTENCES = 2  # the cutters before this index cut no sentence
_LOSES_INDENT = 5  # the index of the first `_words`
_CUTS_INLINE = 7  # the index of the second


def _between(body: str, cuts: Iterable[int], keep_indent: bool) -> Iterator[Span]:
    """The text between cuts, trimmed. A part that starts a line may keep its indentation."""
    start = 0
    for previous, cut in pairwise((0, *cuts, len(body))):
        if solid := len(body[previous:cut].rstrip()):
            end = previous + solid
            space = _LEADING_SPACE.match(body, start, end)
            assert space
            starts_line = keep_indent and (start == 0 or space["lines"])
            yield (max(space.end("lines"), start) if starts_line else space.end()), end
            start = end


def _is_within(ranges: list[Span], position: int) -> bool:
    index = bisect_right(ranges, (position, position))
    return index > 0 and position < ranges[index - 1][1]
