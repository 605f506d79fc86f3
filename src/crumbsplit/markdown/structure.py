"""A text's blocks, with what converters and docs platforms add to its outline."""

from operator import attrgetter
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.dividers import Divider, divide, in_order, parse_between
from crumbsplit.markdown.docfx import heading_tabs
from crumbsplit.markdown.headings.titles import CRAWLED_HEADING
from crumbsplit.markdown.opening import opened
from crumbsplit.markdown.outliner import headed_bullets
from crumbsplit.markdown.source import Source
from crumbsplit.markdown.tables.syntaxes import mark_tables
from crumbsplit.markdown.unseen import unseen_elements
from crumbsplit.markdown.wrappers import Wrapper, find_wrappers, join_wrappers
from crumbsplit.options import Options

_LONGEST_HASHES: Final = 7


class Structure:
    """Most texts have no dividers and no wrapper to open, and are parsed once."""

    def __init__(
        self, source: Source, start: int, dividers: list[Divider], options: Options
    ) -> None:
        text = source.text
        self.source = source
        self.dividers = dividers
        self._reads_outlines = options.rules.reads_outlines
        self._blocks = parse_between(text, start, len(text), dividers)  # with no wrapper joined
        self._divide_late()
        # In characters, two thirds of the limit are left beside any context line.
        short = options.max_size // 2 - len(options.prefix) if options.length_function is len else 0
        self.wrappers = find_wrappers(text, self._blocks, short)
        if "/" in text and "#tab/" in text:
            self._add(heading_tabs(text, self._blocks, self.wrappers))

    def blocks(self) -> list[Block]:
        text = self.source.text
        blocks = self._blocks
        if self.wrappers:
            barriers = [divider.start for divider in self.dividers]
            blocks = join_wrappers(text, blocks, self.wrappers, barriers)
        blocks = mark_tables(text, blocks)
        if self._reads_outlines:
            self._add(headed_bullets(text, blocks))
        return blocks

    def _add(self, wrappers: list[Wrapper]) -> None:
        if wrappers:
            self.wrappers = sorted(self.wrappers + wrappers, key=attrgetter("start"))

    def open(self, chosen: list[Wrapper]) -> None:
        edits, marks = opened(self.source.text, chosen)
        for wrapper in chosen:
            wrapper.is_open = True
        if edits:
            source = self.source.cut(edits)
            self.source, move = source, source.move_from(self.source)
            self._blocks = [
                Block(block.kind, move(block.start, False), move(block.end, True))
                for block in self._blocks
            ]
            self.dividers, marks = (
                [d.moved(move) for d in some] for some in (self.dividers, marks)
            )
            self.wrappers, chosen = (
                [w.moved(move) for w in some] for some in (self.wrappers, chosen)
            )
        self._divide(marks, [(wrapper.start, wrapper.end) for wrapper in chosen])
        self._divide_late()

    def _divide(self, dividers: list[Divider], ranges: list[tuple[int, int]]) -> None:
        self.dividers = in_order(self.dividers + dividers)
        self._blocks = divide(self.source.text, self._blocks, self.dividers, ranges)

    def _divide_late(self) -> None:
        """At what only the blocks show: a crawler's heading, or a style sheet inside HTML."""
        text = self.source.text
        found = [
            Divider(*heading.span(), kinds.HEADING)
            for block in self._blocks
            if block.end - block.start <= _LONGEST_HASHES
            and block.kind == kinds.HEADING
            and (heading := CRAWLED_HEADING.match(text, block.start))
        ]
        if "<" in text and "</s" in text:
            found += unseen_elements(text, self._blocks)
        if found:
            found = in_order(found)
            self._divide(found, [(divider.start, divider.end) for divider in found])
