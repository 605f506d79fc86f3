"""Where a text holds code, in which page markers, payloads and comments are only samples."""

from bisect import bisect_right
from operator import attrgetter

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.nested import NESTING_KINDS, protected_inside
from crumbsplit.markdown.blocks.top_level import parse_blocks
from crumbsplit.markdown.source import Source
from crumbsplit.markdown.wrappers.pairing import with_wrappers

_START = attrgetter("start")


class CodeMap:
    """Parses the text when first asked, and then answers for every later edit of it too."""

    def __init__(self, source: Source, start: int) -> None:
        self._source, self._start = source, start
        self._text = ""
        self._blocks: list[Block] | None = None
        self._nested: dict[Block, list[Block]] = {}

    def holds(self, source: Source, position: int) -> bool:
        return self.kind_at(source, position) == kinds.CODE

    def kind_at(self, source: Source, position: int) -> str:
        """Of the protected block around a position at any depth, else of the top-level one."""
        if self._blocks is None:
            text = self._text = self._source.text.replace("\f", "\n").replace("\ufeff", " ")
            self._blocks, _ = with_wrappers(text, parse_blocks(text, self._start))
        position = source.back_to(self._source, position, False)
        block = _around(self._blocks, position)
        if block and block.kind in NESTING_KINDS:
            if block not in self._nested:
                self._nested[block] = protected_inside(self._text, block)
            block = _around(self._nested[block], position) or block
        return block.kind if block else ""


def _around(blocks: list[Block], position: int) -> Block | None:
    index = bisect_right(blocks, position - 1, key=_START) - 1
    return blocks[index] if index >= 0 and position < blocks[index].end else None
