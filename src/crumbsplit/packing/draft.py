"""A chunk in the making, its parts, and the text that it will embed."""

from collections.abc import Sequence
from typing import Final

from crumbsplit.chunk import ChunkType, FlushReason, Span
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.tokens.counters import TokenCounter

CLASSIC_LABEL = "Context: "  # the preset has none, since a word in every vector tells none apart
ALSO_IN = "Also in: "
SEPARATOR = " > "
ELLIPSIS = "…"

# The kinds of part, besides those of blocks.
ITEM: Final = "item"
ROW: Final = "row"
GROUP: Final = "group"

Openers = tuple[Span, ...]  # outermost first
_BLANK = compile_pattern(r"\s*+")


class BlockPart(Block):
    """A block, or an item or row of one that a limit falls inside."""

    __slots__ = ("above", "depth", "is_block", "leaves", "parts", "section")

    def __init__(
        self, kind: str, start: int, end: int, section: TreeSection, above: Openers = ()
    ) -> None:
        Block.__init__(self, kind, start, end)
        self.section: Final = section
        self.above = above  # the items and wrappers that it stands in
        self.is_block = False
        self.depth = 0  # of a leaf's start in its container
        self.leaves: list[BlockPart] | None = None  # of a group
        self.parts: list[BlockPart] | None = None  # the next finer ones, once it has been divided


class Overlap:
    """An earlier start of a chunk, and the text from there with its openers."""

    def __init__(self, start: int, text: str) -> None:
        self.start: Final = start
        self.text: Final = text


class Draft:
    """A chunk in the making, whose fields only packing sets."""

    # Few drafts have any of these.
    oversized = False
    parts: tuple[Span, ...] = ()  # set where the content is more than `start:end`
    padding: tuple[Span, ...] = ()  # dashes that a split table's header lost
    overlap: Overlap | None = None  # is embedded in place of the openers, if it has room
    # The content is this much of openers, of a repeated header or fence, the range, and a footer.
    openers = 0
    header = 0
    footer = 0
    inherits = False  # its first row repeats a merged cell

    def __init__(
        self,
        content: str,
        type: ChunkType,
        section: TreeSection,
        start: int,
        end: int,
        reason: FlushReason,
        opens_in: TreeSection | None = None,
    ) -> None:
        self.content: Final = content
        self.type: Final = type
        self.section: Final = section  # covers the whole content
        self.start: Final = start
        self.end: Final = end
        self.reason = reason
        self.opens_in: Final = opens_in  # the section of its first text, if it is running text

    @property
    def ranges(self) -> tuple[Span, ...]:
        return self.parts or ((self.start, self.end),)

    @property
    def with_overlap(self) -> str:
        return self.overlap.text + self.content[self.openers :] if self.overlap else self.content


def opening(
    text: str, section: TreeSection, start: int, cover: TreeSection
) -> tuple[int, TreeSection]:
    """Where a chunk under `cover` starts, if its text starts at `start` in `section`.

    The headings just above that text are not in its breadcrumbs, so they are content. The
    second value is the innermost section whose title they lack, which is `cover` at best.
    """
    unnamed: TreeSection | None = None
    while section is not cover and section.parent:
        if heading := section.heading:
            if heading.end < start and not _BLANK.fullmatch(text, heading.end, start):
                break
            start = heading.start
        elif section.title:
            unnamed = unnamed or section
        section = section.parent
    return start, unnamed or section


def context_lines(context: str, also_in: Sequence[str] = ()) -> str:
    """What stands above a chunk's text. Packing measures this, and a chunk starts with it."""
    if also_in:
        context += ("\n" if context else "") + ALSO_IN + "; ".join(also_in)
    return context and context + JOINT


def context_line(label: str, path: tuple[str, ...], counter: TokenCounter, limit: int) -> str:
    """The line for `path`, shortened from the middle to `limit`. Empty if nothing fits."""
    longest = 20 * limit  # no token is that long, and a huge title must not cost every chunk
    titles = [title if len(title) <= longest else _clip(title, longest) for title in path]
    line = label + SEPARATOR.join(titles)
    kept = len(titles) - 1
    while not counter.is_within(line, limit):
        kept -= 1
        if kept <= 0:
            return _clipped_to_fit(label, line.removeprefix(label), counter, limit)
        line = label + SEPARATOR.join([titles[0], ELLIPSIS, *titles[-kept:]])
    return line


def _clipped_to_fit(label: str, joined: str, counter: TokenCounter, limit: int) -> str:
    line, low, high = "", 2, len(joined)
    while low < high:
        middle = (low + high) // 2
        candidate = label + _clip(joined, middle)
        if counter.is_within(candidate, limit):
            line, low = candidate, middle + 1
        else:
            high = middle
    return line


def _clip(text: str, kept: int) -> str:
    return text[: (kept + 1) // 2].rstrip() + ELLIPSIS + text[len(text) - kept // 2 :].lstrip()
