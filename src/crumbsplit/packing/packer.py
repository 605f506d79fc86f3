"""Walk the sections, and flush at major headings, at protected blocks and at the end."""

from crumbsplit.chunk import FlushReason
from crumbsplit.markdown import kinds
from crumbsplit.markdown.binding import bound_range
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.kinds import PROTECTED
from crumbsplit.markdown.outline import Section
from crumbsplit.packing.buffer import Buffer
from crumbsplit.packing.draft import Draft, Piece
from crumbsplit.packing.overlap import link_overlaps
from crumbsplit.packing.protected import ProtectedPacker
from crumbsplit.packing.ruler import Ruler
from crumbsplit.packing.shortcuts import Run, pack_as_one, pack_whole_blocks


def pack(document: Document, ruler: Ruler, name: str | None) -> list[Draft]:
    packer = _Packer(document, ruler, name)
    packer.walk()
    for draft in packer.drafts:
        if draft.oversized:
            packer.protected.warn(draft)
        for start, end in draft.padding or ():
            document.source.remove(start, end, "table_padding")
    if ruler.options.overlap:
        link_overlaps(packer.drafts)
    return packer.drafts


class _Packer:
    __slots__ = ("document", "drafts", "options", "protected", "ruler", "run", "shortcut")

    def __init__(self, document: Document, ruler: Ruler, name: str | None) -> None:
        self.document = document
        self.ruler = ruler
        self.options = ruler.options
        self.protected = ProtectedPacker(ruler, name)
        self.shortcut = pack_whole_blocks if ruler.counts_chars else pack_as_one
        self.run: Run = []
        self.drafts: list[Draft] = []

    def walk(self) -> None:
        flush_level, run = self.options.flush_level, self.run
        bare: Section | None = None  # has a title, and so far nothing under it
        for section in self.document.sections:
            if bare and section.level <= bare.level:
                self._keep_heading(bare)
                bare = None
            if run and section.level <= flush_level:
                self._flush("heading")
            if section.body:
                bare = None
                self._add_body(section)
            elif section.heading:
                bare = section
        if bare:
            self._keep_heading(bare)
        if run:
            self._flush("end")

    def _keep_heading(self, section: Section) -> None:
        """A heading with nothing under it is in no breadcrumbs, so its line is content."""
        assert section.parent and section.heading
        self.run.append((section.parent, [section.heading]))

    def _add_body(self, section: Section) -> None:
        body, ruler, inline_size = section.body, self.ruler, self.options.inline_size
        taken = 0
        for index, block in enumerate(body):
            if block[0] not in PROTECTED:
                continue
            kind, start, end = block
            size = ruler.size(start, end)
            if size <= inline_size and kind != kinds.TABLE and inline_size:
                continue
            first, last, fits = self._bind(section, index, taken, size)
            if first > taken:
                self.run.append((section, body[taken:first]))
            if self.run:
                self._flush("protected")
            start, end = body[first][1], body[last][2]
            if fits:
                self.drafts.append(self.protected.whole(section, kind, start, end))
            else:
                self.drafts += self.protected.pack(section, block, start, end)
            taken = last + 1
        if taken < len(body):
            self.run.append((section, body[taken:] if taken else body))

    def _bind(self, section: Section, index: int, floor: int, size: int) -> tuple[int, int, bool]:
        """The first and last block of a protected block's chunk, and whether that fits."""
        body, ruler = section.body, self.ruler
        _, block_start, block_end = body[index]
        first = last = index
        if self.options.bind:
            first, last = bound_range(self.document.source.text, body, index, floor)
        low, high = first, last
        while True:
            start, end = body[low][1], body[high][2]
            estimate = size
            if low < high:
                estimate += ruler.size(start, block_start) + ruler.size(block_end, end)
            if ruler.fits(section, start, end, estimate, ruler.is_predictable):
                return low, high, True
            if low == high:
                return first, last, False  # too large anyway, so its captions do no harm
            if block_start - start > end - block_end:
                low += 1
            else:
                high -= 1

    def _flush(self, reason: FlushReason) -> None:
        run = self.run
        # Headings with nothing under them never trail a chunk.
        trailing = len(run)
        while trailing and run[trailing - 1][1][0][0] == kinds.HEADING:
            trailing -= 1
        for part in (run[:trailing], run[trailing:]) if 0 < trailing < len(run) else (run,):
            drafts = self.shortcut(self.ruler, part, reason)
            self.drafts += drafts or self._through_buffer(part, reason)
        run.clear()

    def _through_buffer(self, run: Run, reason: FlushReason) -> list[Draft]:
        ruler = self.ruler
        pieces = [
            Piece(kind, start, end, section, True)
            for section, blocks in run
            for kind, start, end in blocks
        ]
        drafts = Buffer(ruler, self.protected, trust=True).pack(pieces, reason)
        # A user's length function may count a join in any way at all.
        if not ruler.is_predictable and not all(
            draft.oversized or ruler.holds(draft.section, draft.content) for draft in drafts
        ):
            drafts = Buffer(ruler, self.protected, trust=False).pack(pieces, reason)
        return drafts
