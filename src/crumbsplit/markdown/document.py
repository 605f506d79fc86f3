"""One document as sections of blocks. A stage that takes blocks out gets a new one."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, Final, cast

from crumbsplit.chunk import RemovalReason, Removed, Span, make_removed
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.nested import protected_inside
from crumbsplit.markdown.headings.outline import Trail, TreeSection
from crumbsplit.markdown.pages.markers import PageNumbers
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Move, Rewrite, Rewrites, Source, apply_edits
from crumbsplit.markdown.wrappers.pairing import Wrapper
from crumbsplit.options import TextFormat

JOINT: Final = "\n\n"  # stands in for the blocks that were dropped between two that stay
_SOLID = compile_pattern(r"\S")
_START = attrgetter("start")


class Document:
    def __init__(
        self,
        source: Source,
        blocks: list[Block],
        sections: list[TreeSection],
        front_matter: dict[str, Any],
        pages: PageNumbers | None,
        span: Span,
        wrappers: list[Wrapper],
    ) -> None:
        self.source: Final = source
        self.blocks: Final = blocks  # all that are in the text; `sections` holds those that stay
        self.sections: Final = sections
        self.front_matter: Final = front_matter
        self.pages: Final = pages
        self.span: Final = span  # of all its blocks, in the caller's text
        self.trail: Trail = ()  # the headings that are open at its end
        self.format: TextFormat = "markdown"
        self.header: Span | None = None  # of a CSV file
        self.unstripped: Source | None = None  # the source, before markup was taken out of it
        self._wrappers = wrappers
        self._moves: tuple[Move, ...] = ()  # not yet applied to them, since few are ever asked for
        self.dropped: frozenset[Block] = frozenset()
        self._joints: list[int] = []  # where dropped blocks were cut out
        self._saved: list[int] = []  # how much shorter each of those made the text

    @property
    def wrappers(self) -> list[Wrapper]:
        """At any depth, in order of their starts."""
        for move in self._moves:
            self._wrappers = [wrapper.moved(move) for wrapper in self._wrappers]
        self._moves = ()
        return self._wrappers

    def wrappers_in(self, start: int, end: int) -> list[Wrapper]:
        wrappers = self.wrappers
        first, stop = (bisect_left(wrappers, at, key=_START) for at in (start, end))
        return [wrapper for wrapper in wrappers[first:stop] if wrapper.start < wrapper.end <= end]

    def protected_in(self, block: Block) -> list[Block]:
        """At any depth. They are read before stripping, which can make code look like prose."""
        source, old = self.source, self.unstripped
        if not old:
            return protected_inside(source.text, block)
        start = old.text.rfind("\n", 0, source.back_to(old, block.start, False)) + 1
        written = Block(block.kind, start, source.back_to(old, block.end, True))
        move, found = source.move_from(old), []
        for leaf in protected_inside(old.text, written):
            start, end = max(move(leaf.start, False), block.start), move(leaf.end, True)
            if leaf.kind != kinds.IMAGE and (lines := whole_lines(source.text, start, end)):
                found.append(Block(leaf.kind, max(lines[0], block.start), min(lines[1], block.end)))
        return found

    def without(self, blocks: Iterable[Block]) -> "Document":
        """A titled heading may go only with all that is under it."""
        dropped = self.dropped.union(blocks)
        if len(dropped) == len(self.dropped):
            return self
        staying = [section for section in self.sections if section.heading not in dropped]
        sections = _refiled(staying, {b: b for b in self.blocks if b not in dropped})
        smaller = self._over(self.source, self.blocks, sections)
        smaller.dropped = dropped
        return smaller

    def closed_up(self, blocks: Iterable[Block]) -> "Document":
        """Without `blocks`, and with all dropped text cut out, so that a range is its content."""
        dropped = self.dropped.union(blocks)
        if not dropped:
            return self
        edits = [(a.end, b.start, JOINT) for a, b in _gaps(self.blocks, dropped) if a and b]
        saved = {end: end - start - len(JOINT) for start, end, _ in edits}
        moved, joints, shift = {}, [], 0
        for block in self.blocks:
            if block not in dropped:
                if block.start in saved:
                    shift -= saved[block.start]
                    joints.append(block.start + shift - len(JOINT))
                moved[block] = (
                    Block(block.kind, block.start + shift, block.end + shift) if shift else block
                )
        sections = _refiled(self.sections, moved)
        closed = self._over(self.source.cut(edits), list(moved.values()), sections)
        closed._joints, closed._saved = joints, list(saved.values())
        return closed

    def rewritten(self, rewrites: dict[Block, Rewrite]) -> "Document":
        """With other content in some blocks."""
        if not rewrites:
            return self
        moved, new_starts, shift = {}, [], 0
        for block in self.blocks:
            start = block.start + shift
            if rewrite := rewrites.get(block):
                new_starts.append(start)
                shift += len(rewrite.content) - (block.end - block.start)
            moved[block] = (
                Block(block.kind, start, block.end + shift) if shift or rewrite else block
            )
        edits = [(rewrite.start, rewrite.end, rewrite.content) for rewrite in rewrites.values()]
        text = apply_edits(self.source.text, 0, len(self.source.text), edits)
        source = self.source.after(text, Rewrites(list(rewrites.values()), new_starts))
        return self._over(source, list(moved.values()), _refiled(self.sections, moved))

    def _over(self, source: Source, blocks: list[Block], sections: list[TreeSection]) -> "Document":
        other = Document(
            source,
            blocks,
            sections,
            self.front_matter,
            self.pages,
            self.span,
            self._wrappers,
        )
        other.trail, other.unstripped, other._moves = self.trail, self.unstripped, self._moves
        if self._wrappers and source is not self.source:
            other._moves += (source.move_from(self.source),)
        return other

    def distance(self, start: int, end: int) -> int:
        """How long a range was with the dropped blocks in it."""
        first, stop = bisect_left(self._joints, start), bisect_left(self._joints, end)
        return end - start + sum(self._saved[first:stop])

    def gaps(self) -> Iterator[tuple[Block | None, Block | None]]:
        """For each run of dropped blocks, the blocks that stay on either side."""
        return _gaps(self.blocks, self.dropped)


def whole_lines(text: str, start: int, end: int) -> Span | None:
    """A range from the start of its first line of text to its last character, if it has any."""
    first = _SOLID.search(text, start, end)
    while first and text[end - 1].isspace():
        end -= 1
    return (text.rfind("\n", 0, first.start()) + 1, end) if first else None


def _gaps(
    blocks: list[Block], dropped: frozenset[Block]
) -> Iterator[tuple[Block | None, Block | None]]:
    before: Block | None = None
    in_gap = False
    for block in blocks:
        if block in dropped:
            in_gap = True
            continue
        if in_gap:
            yield before, block
        before, in_gap = block, False
    if in_gap:
        yield before, None


def _refiled(sections: list[TreeSection], moved: dict[Block, Block]) -> list[TreeSection]:
    """The same outline over other blocks. One that is not in `moved` is left out."""
    twins: dict[TreeSection, TreeSection] = {}
    for section in sections:
        parent = section.parent and twins.get(section.parent, section.parent)
        heading = section.heading and moved.get(section.heading)
        body = [moved[block] for block in section.body if block in moved]
        twin = twins[section] = TreeSection(parent, section.level, section.title, heading, body)
        twin.anchor, twin.span, twin.is_footnote = section.anchor, section.span, section.is_footnote
    return list(twins.values())


def drop_noise(document: Document, keep_comments: bool) -> tuple[Document, list[Removed]]:
    """The last stage to drop blocks, so it also closes the gaps that all of them have left."""
    noise = kinds.NOISE - {kinds.COMMENT} if keep_comments else kinds.NOISE
    going = {
        block: cast(RemovalReason, block.kind)
        for block in document.blocks
        if block.kind in noise and block not in document.dropped
    }
    for section in document.sections:
        if section.heading and not section.title:
            going[section.heading] = "untitled_heading"
    if not (going or document.dropped):
        return document, []
    removed = [make_removed(block.start, block.end, reason) for block, reason in going.items()]
    return document.closed_up(going), document.source.located(removed)
