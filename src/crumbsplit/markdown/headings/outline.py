"""Blocks grouped under their headings."""

from collections.abc import Sequence
from typing import Final

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.headings.titles import read_heading
from crumbsplit.markdown.inline.links import Definitions
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.wrappers.dividers import (
    BULLET,
    CLOSES,
    ENDS_LABEL,
    LABELS,
    OPENS,
    RESTARTS,
    Divider,
)

Headings = dict[Block, tuple[int, str]]  # the level and title of each heading, in order
Trail = tuple[tuple[int, str], ...]  # open headings as (level, title), outermost first

_FOOTNOTE = compile_pattern(r"(?m)^\[\^([^\]\s]{1,100}+)\]:")
_REFERENCE = compile_pattern(r"`[^`\n]++`|\[\^([^\]\s]{1,100}+)\]")


class TreeSection:
    """A heading and the blocks up to the next heading of any level.

    One of level 0 has no heading: it is a file, a labelled wrapper, a slide, a footnote, or
    the text after one of those.
    """

    __slots__ = (
        "anchor",
        "body",
        "depth",
        "heading",
        "is_footnote",
        "level",
        "parent",
        "path",
        "span",
        "title",
    )

    def __init__(
        self,
        parent: "TreeSection | None",
        level: int,
        title: str,
        heading: Block | None,
        body: list[Block],
    ) -> None:
        self.parent: Final = parent
        self.level: Final = level
        self.depth: Final[int] = parent.depth + 1 if parent else 0
        self.title: Final = title
        self.heading = heading
        self.body: Final = body
        self.is_footnote = False  # it stands far from its parent, which refers to it
        self.anchor: str | None = None
        self.span: Span | None = None  # with its subsections, in the caller's text
        above = parent.path if parent else ()
        self.path: Final[tuple[str, ...]] = (*above, title) if title else above

    def shared_with(self, other: "TreeSection") -> "TreeSection":
        """The innermost section that covers both."""
        mine = self
        while mine is not other:
            if mine.depth >= other.depth and mine.parent:
                mine = mine.parent
            elif other.parent:
                other = other.parent
        return mine

    def trail(self) -> Trail:
        trail: Trail = ()
        section = self
        while section.parent:
            if section.title:
                trail = ((section.level, section.title), *trail)
            section = section.parent
        return trail


def read_headings(text: str, blocks: list[Block], known: dict[str, tuple[int, str]]) -> Headings:
    """`known` remembers the lines that have been read."""
    headings: Headings = {}
    definitions: Definitions | None = None  # looked for only if a heading may use one
    for block in blocks:
        if block.kind == kinds.HEADING:
            line = text[block.start : block.end]
            heading = known.get(line)
            if heading is None:
                if "]" in line and not definitions and line.count("]") > line.count("]("):
                    definitions = Definitions(text, blocks)
                heading = known[line] = read_heading(
                    line, definitions.labels if definitions else {}
                )
            headings[block] = heading
    return headings


def find_footnotes(text: str, blocks: list[Block]) -> tuple[list[Block], dict[Block, int]]:
    """The blocks with footnotes apart, and for each the index of the first that refers to it."""
    if "^" not in text or "\n[^" not in text:
        return blocks, {}
    parted: list[Block] = []
    references: dict[str, int] = {}
    owners: dict[Block, int] = {}
    for block in blocks:
        if block.kind == kinds.PARAGRAPH and _FOOTNOTE.match(text, block.start, block.end):
            notes = list(_FOOTNOTE.finditer(text, block.start, block.end))
            for note, stop in zip(
                notes, [*(one.start() for one in notes[1:]), block.end], strict=True
            ):
                parted.append(
                    Block(
                        block.kind,
                        note.start(),
                        note.start() + len(text[note.start() : stop].rstrip()),
                    )
                )
                if note[1] in references:
                    owners[parted[-1]] = references.pop(note[1])  # a later file may use it again
            continue
        if parted and parted[-1] in owners and text.startswith(("    ", "\t"), block.start):
            owners[block] = owners[parted[-1]]  # the footnote goes on
        elif block.kind not in kinds.VERBATIM:
            for label in _REFERENCE.findall(text, block.start, block.end):
                references.setdefault(label, len(parted))
        parted.append(block)
    return (parted, owners) if owners else (blocks, {})


class Outline:
    """The sections in order. The first holds what precedes every heading, under `trail`."""

    def __init__(
        self,
        blocks: list[Block],
        headings: Headings,
        trail: Trail,
        turns: Sequence[Divider],
        footnotes: dict[Block, int],
    ) -> None:
        self._current = self._root = TreeSection(None, -1, "", None, [])
        for level, title in trail:
            self._current = TreeSection(self._current, level, title, None, [])
        self.sections: Final = [self._current]
        self._outside: list[TreeSection] = []  # of each wrapper that is open
        self._labels: list[str] = []  # of the conditions that are open
        self._bullets: set[TreeSection] = (
            set()
        )  # headings that only the end of their list item ends
        self._in_bullet = False
        body = self._current.body
        to_come = list(reversed(turns))
        filed: list[TreeSection] = []  # of each block, if there are footnotes
        for block in blocks:
            while to_come and _comes_before(to_come[-1], block):
                body = self._enter(self._turn(to_come.pop()))
            if block.kind == kinds.HEADING:
                body = self._enter(self._heading(headings[block], block))
            else:
                if footnotes and block.kind not in kinds.NOISE:
                    body = self._body_under(filed[footnotes[block]] if block in footnotes else None)
                body.append(block)
            if footnotes:
                filed.append(self.sections[-1])
        while to_come:
            self._turn(to_come.pop())
        self.trail: Final = self._current.trail()  # for a text that continues this one

    def _heading(self, heading: tuple[int, str], block: Block) -> TreeSection:
        (level, title), above = heading, self._current
        while above.level >= level and above.parent and above not in self._bullets:
            above = above.parent
        self._current = TreeSection(above, level, title, block, [])
        if self._in_bullet:
            self._outside[-1], self._in_bullet = above, False
            self._bullets.add(self._current)
        return self._current

    def _body_under(self, owner: TreeSection | None) -> list[Block]:
        """For a footnote that `owner` refers to, or for other text."""
        last = self.sections[-1]
        if owner is None or owner.path == self._current.path:
            return (
                self._enter(TreeSection(self._current, 0, "", None, []))
                if last.is_footnote
                else last.body
            )
        if not (last.is_footnote and last.parent is owner):
            self.sections.append(TreeSection(owner, 0, "", None, []))
            self.sections[-1].is_footnote = True
        return self.sections[-1].body

    def _turn(self, divider: Divider) -> TreeSection:
        if divider.turn == RESTARTS:
            self._outside, self._labels = [], []
            self._current = TreeSection(self._root, 0, divider.title, None, [])
            return self._current
        if divider.turn == OPENS:
            self._outside.append(self._current)
            self._current = TreeSection(self._current, 0, divider.title, None, [])
            return self._current
        if divider.turn == BULLET:
            self._outside.append(self._current)
            self._in_bullet = True
        elif divider.turn == LABELS:
            self._labels.append(divider.title)
        elif divider.turn == ENDS_LABEL and self._labels:
            self._labels.pop()
        elif divider.turn == CLOSES and self._outside:
            self._current, self._in_bullet = self._outside.pop(), False
        return TreeSection(self._current, 0, "", None, [])

    def _enter(self, section: TreeSection) -> list[Block]:
        """Returns the body for the blocks that follow. A condition's label ends every path."""
        self.sections.append(section)
        for label in self._labels:
            section = TreeSection(section, 0, label, None, [])
            self.sections.append(section)
        return section.body


def _comes_before(turn: Divider, block: Block) -> bool:
    """A wrapper's own marks are inside it, and front matter is in no file's section."""
    return (turn.start if turn.turn in (OPENS, LABELS, BULLET) else turn.end) <= block.start
