"""Walk the sections, flush at headings and protected blocks, and join the chunks that are small."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from crumbsplit.chunk import FlushReason, Removed
from crumbsplit.errors import OversizedError
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.lead_ins import bound_range
from crumbsplit.markdown.sentences import BLANK_LINE_IN_SENTENCE
from crumbsplit.packing.binding import before_step, last_step
from crumbsplit.packing.cutter import cut_block, cut_text
from crumbsplit.packing.draft import BlockPart, Draft, opening
from crumbsplit.packing.openers import TextOpeners
from crumbsplit.packing.ruler import Ruler

logger = logging.getLogger("crumbsplit")

Run = list[tuple[TreeSection, list[Block]]]  # the text between two flushes that are forced
_LONGEST_TOKEN = 5  # in characters, on average: a longer run is not worth measuring whole


def pack(ruler: Ruler, name: str | None) -> tuple[list[Draft], list[Removed]]:
    document, options = ruler.document, ruler.options
    drafts = _Packer(ruler).walk(document.sections)
    if options.joins_sections:
        drafts = _join_small_sections(ruler, drafts)
    for draft in drafts:
        if draft.oversized:
            offset, _ = document.source.extent(draft.start, draft.end)
            problem = (
                f"{name or 'text'!r}: the {draft.type} at offset {offset} is over max_size "
                f"({options.max_size})"
            )
            if options.oversized == "error":
                raise OversizedError(
                    f"{problem}. Raise max_size, or set oversized to 'split' or 'keep'."
                )
            logger.warning("%s, and was kept whole", problem)
    padding = [Removed(a, b, "table_padding") for draft in drafts for a, b in draft.padding]
    return drafts, document.source.located(padding)


class _Packer:
    def __init__(self, ruler: Ruler) -> None:
        self.ruler = ruler
        self.options = ruler.options
        self.openers = TextOpeners(ruler.document, ruler.longest_opener)
        self.run: Run = []
        self.drafts: list[Draft] = []
        self.reached = 0  # the end of the last block that was taken

    def walk(self, sections: list[TreeSection]) -> list[Draft]:
        flush_level, run = self.options.flush_level, self.run
        bare: TreeSection | None = None  # has a title, and so far nothing under it
        is_due = False
        for section in sections:
            if bare and section.shared_with(bare) is not bare:
                self._keep_heading(bare)
                bare = None
            if run and self._is_barrier(section):
                self._flush("heading")
            is_due |= section.level <= flush_level
            # Wait for text, so that a bare heading has a neighbour on either side.
            if is_due and (section.body or not self.options.by_section):
                if run:
                    self._flush_at(section)
                is_due = False
            if section.body:
                bare = None
                self._add_body(section)
            elif section.heading:
                bare = section
        if bare:
            self._keep_heading(bare)
        if run:
            self._flush("end")
        return self.drafts

    def _flush_at(self, section: TreeSection) -> None:
        """By section, a bare heading opens the next chunk, unless it ends its own parent."""
        if not self.options.by_section:
            return self._flush("heading")
        run, stop = self.run, self._bare_from()
        while 0 < stop < len(run) and run[stop][0].shared_with(section) is not run[stop][0]:
            stop += 1
        if stop:
            waiting = run[stop:]
            del run[stop:]
            self._flush("heading")
            run += waiting

    def _bare_from(self) -> int:
        index = len(self.run)
        while index and self.run[index - 1][1][0].kind == kinds.HEADING:
            index -= 1
        return index

    def _is_barrier(self, section: TreeSection) -> bool:
        """Whether a chunk must end before the section, however small the chunk is."""
        if section.level == 1:
            # An H1 that lost its line, as a repeat does, shows only in a chunk's breadcrumbs.
            return self.options.joins_sections or not section.heading
        return section.level == 0  # a file, a wrapper, or the text after one

    def _keep_heading(self, section: TreeSection) -> None:
        """A heading with nothing under it is in no breadcrumbs, so its line is content."""
        assert section.parent and section.heading
        if self.ruler.shortens(section.parent) and (
            left_out := self._left_out_headings(section.parent)
        ):
            self.run.append((section.parent, left_out))
        self.run.append((section.parent, [section.heading]))
        self.reached = section.heading.end

    def _left_out_headings(self, section: TreeSection) -> list[Block]:
        """The lines of the headings that a shortened context line lacks, for the first chunk."""
        line, lines = self.ruler.context(section), []
        above: TreeSection | None = section
        while above and self.ruler.document.format == "markdown":  # in text they are content
            if above.heading and above.heading.start >= self.reached and above.title not in line:
                lines.append(Block(kinds.PARAGRAPH, above.heading.start, above.heading.end))
            above = above.parent
        return lines[::-1]

    def _add_body(self, section: TreeSection) -> None:
        body, ruler, inline_size = section.body, self.ruler, self.options.inline_size
        if ruler.shortens(section) and (left_out := self._left_out_headings(section)):
            self.run.append((section, left_out))
        self.reached = body[-1].end
        taken = 0
        for index, block in enumerate(body):
            if block.kind not in kinds.PROTECTED:
                continue
            may_be_inline = inline_size and (self.options.by_section or block.kind != kinds.TABLE)
            if may_be_inline and ruler.is_range_within(block.start, block.end, inline_size):
                continue
            first, last, fits = self._bind(section, index, taken)
            before, start, end = body[taken:first], body[first].start, body[last].end
            if before and first == index and self.options.bind:
                step = last_step(ruler.text, before[-1], block.kind)
                if step is not None and (not fits or ruler.fits(section, ruler.text[step:end])):
                    before[-1:], start = before_step(ruler.text, before[-1], step), step
            if before:
                self.run.append((section, before))
            if self.run:
                self._flush("protected")
            if fits:
                content, kind = ruler.text[start:end], kinds.chunk_type(block.kind)
                self.drafts.append(Draft(content, kind, section, start, end, "protected"))
            else:
                large = BlockPart(block.kind, block.start, block.end, section)
                self.drafts += cut_block(ruler, self.openers, large, start, end)
            taken = last + 1
        if taken < len(body):
            self.run.append((section, body[taken:] if taken else body))

    def _bind(self, section: TreeSection, index: int, floor: int) -> tuple[int, int, bool]:
        """The first and last block of a protected block's chunk, and whether that fits."""
        body, ruler, distance = section.body, self.ruler, self.ruler.document.distance
        block_start, block_end = body[index].span
        first = last = index
        if self.options.bind:
            first, last = bound_range(ruler.text, body, index, floor)
        low, high = first, last
        while True:
            start, end = body[low].start, body[high].end
            if ruler.fits(section, ruler.text[start:end]):
                return low, high, True
            if low == high:
                return first, last, False  # too large anyway, so its captions do no harm
            if distance(start, block_start) > distance(block_end, end):
                low += 1
            else:
                high -= 1

    def _flush(self, reason: FlushReason) -> None:
        run = self.run
        # Headings with nothing under them trail a chunk under the preset, or as small sections do.
        fills = self.options.fills
        may_trail = self.options.by_section and not fills
        bare = self._bare_from() if len(run) > 1 else 0
        drafts = self._pack(run, reason) if may_trail or not 0 < bare < len(run) else []
        if 0 < bare < len(run) and not (drafts and self._names_its_start(drafts[-1])):
            drafts = self._pack(run[:bare], "heading" if fills else reason)
            drafts += self._pack(run[bare:], reason)
        self.drafts += drafts
        run.clear()

    def _pack(self, run: Run, reason: FlushReason) -> list[Draft]:
        ruler, short = self.ruler, self.options.target_size - 1
        whole = self._whole(run, reason)
        drafts = [whole] if whole else cut_text(ruler, self.openers, _parts(ruler, run), reason)
        last, block = drafts[-1], run[-1][1][-1]
        if (  # the last block reaches the target before any other rule is due
            self.options.target_size < self.options.max_size
            and last.opens_in
            and last.start <= block.start
            and not ruler.is_range_within(last.start, block.end, short)
            and ruler.size_of(ruler.text[last.start : block.start].rstrip()) <= short
        ):
            last.reason = "target"
        return drafts

    def _whole(self, run: Run, reason: FlushReason) -> Draft | None:
        """A run that fits is one chunk, unless a cut at the target would leave a sizeable rest."""
        ruler, options = self.ruler, self.options
        opens_in, closes_in, first, last = run[0][0], run[-1][0], run[0][1][0], run[-1][1][-1]
        if last.end - first.start > options.max_size * (
            1 if ruler.counts_chars else _LONGEST_TOKEN
        ):
            return None
        cover, start = opens_in, first.start
        if closes_in is not opens_in:
            cover = opens_in.shared_with(closes_in)
            start, _ = opening(ruler.text, opens_in, start, cover)
        content, most = ruler.text[start : last.end], options.target_size + options.min_size - 1
        spare = max(ruler.room(cover) - most, 0) if most < options.max_size else 0
        if not ruler.fits(cover, content, spare):
            return None
        kind = kinds.chunk_type(first.kind) if first is last else "text"
        return Draft(content, kind, cover, start, last.end, reason, opens_in)

    def _names_its_start(self, draft: Draft) -> bool:
        """Whether the heading that its first text stands under is in its path or its content."""
        first = draft.opens_in
        return (
            not first
            or first.path == draft.section.path
            or bool(first.heading and first.heading.start >= draft.start)
        )


def _parts(ruler: Ruler, run: Run) -> list[BlockPart]:
    """One for each block, but a list's last step goes with its code, and a sentence stays one."""
    text = ruler.text
    parts: list[BlockPart] = []
    for section, blocks in run:
        before = ""
        for block in blocks:
            start, kind = block.start, block.kind
            if before == kind == kinds.PARAGRAPH and text[start].islower():
                if BLANK_LINE_IN_SENTENCE.match(text, parts[-1].end):
                    start = parts.pop().start
            elif before == kinds.LIST and kind == kinds.CODE and ruler.options.bind:
                step = last_step(text, parts[-1], kind)
                if step and (earlier := before_step(text, parts[-1], step)):
                    spans = (earlier[0].span, (step, parts.pop().end))
                    parts += [BlockPart(before, low, high, section) for low, high in spans]
            parts.append(BlockPart(kind, start, block.end, section))
            before = kind
    for part in parts:
        part.is_block = True
    return parts


def _join_small_sections(ruler: Ruler, drafts: list[Draft]) -> list[Draft]:
    # No chunk runs across an H1, or into or out of a wrapper or a file, which have level 0.
    barriers = [
        (section.heading or section.body[0]).start
        for section in ruler.document.sections
        if section.level <= 1 and (section.heading or section.body)
    ] + [len(ruler.text)]
    joined: list[Draft] = []
    at = 0
    while at < len(drafts):
        first, count = drafts[at], 0
        if first.reason == "heading":
            overlap = first.overlap.text if first.overlap else ""
            barrier = barriers[bisect_right(barriers, first.start)]
            joins = list(_possible_joins(ruler, drafts, at, barrier, ruler.size_of(overlap)))
            count = _count_that_fit(ruler, joins, overlap) if joins else 0
        if count:
            (cover, start, end), last = joins[count - 1], drafts[at + count]
            draft = Draft(
                ruler.text[start:end], "text", cover, start, end, last.reason, first.opens_in
            )
            draft.overlap, first = first.overlap, draft
        joined.append(first)
        at += count + 1
    return joined


def _possible_joins(
    ruler: Ruler, drafts: list[Draft], at: int, barrier: int, reserved: int
) -> Iterator[tuple[TreeSection, int, int]]:
    """The covering section and the range, with one more draft each time. Sizes are estimates."""
    last, small = drafts[at], ruler.options.min_size
    cover, start, size = last.section, last.start, -1
    for index in range(at + 1, len(drafts)):
        draft = drafts[index]
        are_running_text = last.opens_in and draft.opens_in and not (last.parts or draft.parts)
        if last.reason != "heading" or draft.end > barrier or not are_running_text:
            return
        size = ruler.size(cover, last.content) if size < 0 else size
        own = ruler.size(draft.section, draft.content)
        if size >= small and own >= small:
            return
        wider = cover.shared_with(draft.section)
        earlier, named_from = opening(ruler.text, cover, start, wider)
        if named_from is not wider:  # a heading would be lost
            return
        size += own + ruler.size_of(ruler.text[earlier:start] + ruler.text[last.end : draft.start])
        if size + reserved > ruler.room(wider):
            return
        last, cover, start = draft, wider, earlier
        yield cover, start, draft.end


def _count_that_fit(ruler: Ruler, joins: list[tuple[TreeSection, int, int]], overlap: str) -> int:
    """Tokens do not add up across a join, so the final text is measured."""

    def overflows(join: tuple[TreeSection, int, int]) -> bool:
        return not ruler.fits(join[0], overlap + ruler.text[join[1] : join[2]])

    return bisect_left(joins, True, key=overflows) if overflows(joins[-1]) else len(joins)
