"""A protected block as a chunk of its own, or as several if it is too large."""

import logging

from crumbsplit.errors import OversizedError
from crumbsplit.markdown import kinds
from crumbsplit.markdown.kinds import Block
from crumbsplit.markdown.outline import Section
from crumbsplit.packing.draft import Draft
from crumbsplit.packing.oversize import split_block
from crumbsplit.packing.ruler import Ruler

logger = logging.getLogger("crumbsplit")


class ProtectedPacker:
    def __init__(self, ruler: Ruler, name: str | None) -> None:
        self.ruler = ruler
        self.name = name

    def whole(self, section: Section, kind: str, start: int, end: int) -> Draft:
        content = self.ruler.document.content(start, end)
        return Draft(content, kinds.chunk_type(kind), section, start, end, "protected")

    def pack(self, section: Section, block: Block, start: int, end: int) -> list[Draft]:
        """Apply the `oversized` policy to a block, whose lead-in and caption reach `start:end`."""
        ruler, kind = self.ruler, block[0]
        options = ruler.options
        if options.oversized == "split" and kind in kinds.PROTECTED:
            return split_block(ruler, section, block, start, end)
        draft = self.whole(section, kind, start, end)
        draft.oversized = not ruler.holds(section, draft.content)
        if draft.oversized and options.oversized == "error":
            raise OversizedError(
                f"{self.describe(draft)}. Raise max_size, or set oversized to 'split' or 'keep'."
            )
        return [draft]

    def describe(self, draft: Draft) -> str:
        offset = self.ruler.document.source.extent(draft.start, draft.end)[0]
        return (
            f"{self.name or 'text'!r}: the {draft.type} at offset {offset} is over max_size "
            f"({self.ruler.options.max_size})"
        )

    def warn(self, draft: Draft) -> None:
        if logger.isEnabledFor(logging.WARNING):
            logger.warning("%s, and was kept whole", self.describe(draft))
