"""One document, read into sections, and the blocks that later stages take out of it."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, cast

from crumbsplit.chunk import RemovalReason, Span
from crumbsplit.markdown import kinds
from crumbsplit.markdown.blocks import parse_blocks
from crumbsplit.markdown.front_matter import read_front_matter
from crumbsplit.markdown.infer import infer_headings
from crumbsplit.markdown.kinds import Block
from crumbsplit.markdown.outline import Section, outline, read_headings
from crumbsplit.markdown.pages import PageNumbers, stitch_pages
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.payloads import drop_payloads
from crumbsplit.markdown.source import Source, storable
from crumbsplit.options import Options
from crumbsplit.result import Trail

JOINT = "\n\n"  # stands in for the blocks that were dropped between two that stay

_BLANK = compile_pattern(r"\s*+")


@dataclass(slots=True)
class Document:
    source: Source
    blocks: list[Block]  # as parsed; `sections` holds those that stay
    sections: list[Section]
    front_matter: dict[str, Any]
    pages: PageNumbers | None
    dropped: set[int] = field(default_factory=set)  # starts of blocks
    # Each hole reaches from the end of one block that stays to the start of the next.
    hole_starts: list[int] = field(default_factory=list)
    hole_ends: list[int] = field(default_factory=list)

    def drop_boilerplate(self, starts: Collection[int]) -> None:
        if starts:
            for _, start, end in self.blocks:
                if start in starts:
                    self.source.remove(start, end, "boilerplate")
            self.drop(starts)

    def drop(self, starts: Collection[int]) -> None:
        """Take blocks out of their sections. A heading may go only with all that is under it."""
        self.dropped.update(starts)
        self.sections = [
            section
            for section in self.sections
            if not (section.heading and section.heading[1] in starts)
        ]
        for section in self.sections:
            section.body = [block for block in section.body if block[1] not in starts]

    def drop_noise(self, keep_comments: bool) -> None:
        """Drop the blocks that say nothing, and work out the holes that all drops have left."""
        noise = kinds.NOISE - {kinds.COMMENT} if keep_comments else kinds.NOISE
        starts = set()
        for kind, start, end in [block for block in self.blocks if block[0] in noise]:
            if start not in self.dropped:
                self.source.remove(start, end, cast(RemovalReason, kind))
                starts.add(start)
        if starts:
            self.drop(starts)
        for section in self.sections:
            if not section.title and section.heading:
                self.source.remove(*section.heading[1:], "untitled_heading")
                self.dropped.add(section.heading[1])
                section.heading = None
        for before, after in self.gaps() if self.dropped else ():
            if before and after:
                self.hole_starts.append(before[2])
                self.hole_ends.append(after[1])

    def gaps(self) -> Iterator[tuple[Block | None, Block | None]]:
        """For each run of dropped blocks, the blocks that stay on either side."""
        dropped, before, in_gap = self.dropped, None, False
        for block in self.blocks:
            if block[1] in dropped:
                in_gap = True
                continue
            if in_gap:
                yield before, block
            before, in_gap = block, False
        if in_gap:
            yield before, None

    def ranges(self, start: int, end: int) -> list[Span]:
        """What is left of a range of the text."""
        first, stop = bisect_left(self.hole_starts, start), bisect_left(self.hole_starts, end)
        if first == stop:
            return [(start, end)]
        starts = [start, *self.hole_ends[first:stop]]
        return list(zip(starts, [*self.hole_starts[first:stop], end], strict=True))

    def content(self, start: int, end: int) -> str:
        text = self.source.text
        holes = self.hole_starts
        if not holes or bisect_left(holes, start) == bisect_left(holes, end):
            return text[start:end]
        return JOINT.join([text[low:high] for low, high in self.ranges(start, end)])

    def trimmed(self, start: int, end: int) -> Span | None:
        """A range less the white space and holes at its edges, or None if nothing is left."""
        text = self.source.text
        solid = [span for span in self.ranges(start, end) if text[span[0] : span[1]].strip()]
        if not solid:
            return None
        (start, stop), (last, end) = solid[0], solid[-1]
        return stop - len(text[start:stop].lstrip("\n")), last + len(text[last:end].rstrip())

    def opening(self, section: Section, start: int, cover: Section) -> int:
        """Where a chunk under `cover` starts, if its text starts at `start` in `section`.

        The headings just above that text are not in its breadcrumbs, so they are content.
        """
        while section is not cover and section.parent:
            if heading := section.heading:
                if not self._touches(heading[2], start):
                    break
                start = heading[1]
            section = section.parent
        return start

    def _touches(self, end: int, start: int) -> bool:
        """Whether nothing stays between the block that ends at `end` and a later position."""
        index = bisect_left(self.hole_starts, end)
        if self.hole_starts[index : index + 1] == [end]:
            end = self.hole_ends[index]
        return end >= start or _BLANK.fullmatch(self.source.text, end, start) is not None


def read_document(original: str, name: str | None, options: Options, trail: Trail) -> Document:
    """Clean and parse a text that continues under the headings in `trail`."""
    source = Source(original)
    front_matter, start = read_front_matter(source.text, name)
    if front_matter:
        source.remove(0, start, "front_matter")
    drop_payloads(source, start)
    pages = stitch_pages(source, start, options.page_marker)

    text = source.text
    blocks = parse_blocks(text, start)
    if front_matter is None:
        blocks.insert(0, (kinds.PARAGRAPH, 0, len(text[:start].rstrip())))
    if options.infer_headings:
        blocks, headings = infer_headings(text, blocks)
    else:
        headings = read_headings(text, blocks)

    title = front_matter.get("title") if front_matter else None
    if type(title) in (str, int, float) and all(level > 1 for level, _ in headings.values()):
        trail = trail or ((0, " ".join(str(title).split())),)
    trail = tuple((level, storable(title)) for level, title in trail) if trail else ()
    return Document(source, blocks, outline(blocks, headings, trail), front_matter or {}, pages)


def read_verbatim(original: str) -> Document:
    """Parse a text without cleaning it, for output that must keep all of it."""
    source = Source(original)
    _, start = read_front_matter(source.text, None)
    blocks = parse_blocks(source.text, start)
    return Document(source, blocks, outline(blocks, read_headings(source.text, blocks)), {}, None)
