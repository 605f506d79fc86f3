"""Cut a run of text that is too long for one chunk.

A chunk is its openers, a range of the text, and what closes them. For each chunk we go to the
limit, and look back for the best boundary that leaves the chunk reasonably full:

    We do not pay for:      the chunk starts here
    - floods                an item's end, but the chunk would be too short
    - theft                 the cut: the last end of an item before the limit
    - war, riots and unr|   the limit
    Claims are made by…

No block ends between the start and the limit, except the lead-in, after which a cut is barred.
So the block across the limit is divided into its items. Had none of those served, the item across
the limit would have been divided into sentences, and so on down to graphemes. The next chunk is
the opener "We do not pay for:" and the range from "- war", or from "- theft" with overlap.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import Final

from crumbsplit.chunk import FlushReason
from crumbsplit.markdown.blocks import kinds
from crumbsplit.packing.binding import binds_to
from crumbsplit.packing.boundaries import (
    Cut,
    Window,
    cut_inside,
    overlap_starts,
    solid_after,
    start_after,
)
from crumbsplit.packing.draft import BlockPart, Draft, Openers, Overlap, opening
from crumbsplit.packing.frames import Frame, frame_of
from crumbsplit.packing.openers import TextOpeners
from crumbsplit.packing.parts import DIVISIBLE, is_wrapper, parts_of, running_text_from
from crumbsplit.packing.ruler import Ruler

_END = attrgetter("end")
_TOPS_UP: Final = frozenset({kinds.PARAGRAPH, kinds.LIST, kinds.QUOTE, kinds.PLAIN, kinds.SOURCE})
_PROSE: Final = frozenset({kinds.PARAGRAPH, kinds.PLAIN, kinds.SOURCE})
_SAMPLE: Final = 400  # characters, which give a first estimate of the characters per token
_TOLERANCE: Final = 1.1  # an estimate may be off by this factor


def cut_text(
    ruler: Ruler, openers: TextOpeners, parts: list[BlockPart], reason: FlushReason
) -> list[Draft]:
    return _Cutter(ruler, openers, parts, None).cut(reason)


def cut_block(
    ruler: Ruler, openers: TextOpeners, block: BlockPart, start: int, end: int
) -> list[Draft]:
    """A protected block that fits no chunk, with its lead-in from `start` and caption to `end`."""
    if ruler.options.oversized != "split":
        content, kind = ruler.text[start:end], kinds.chunk_type(block.kind)
        draft = Draft(content, kind, block.section, start, end, "protected")
        draft.oversized = not ruler.fits(block.section, content)
        return [draft]
    frame = frame_of(ruler, block)
    drafts = _Cutter(ruler, openers, frame.parts(start, end), frame).cut("protected")
    drafts[0].padding = tuple(frame.surplus)
    return drafts


class _Front:
    """What stands before a chunk's range."""

    __slots__ = ("has_keys", "lines", "openers", "overlap")

    def __init__(self, openers: Openers = (), lines: str = "", has_keys: bool = False) -> None:
        self.openers: Final = openers
        self.lines: Final = lines  # their text
        self.has_keys: Final = has_keys  # a table's row repeats its key and its merged cells
        self.overlap: Overlap | None = None  # for which the chunk leaves room


_NO_FRONT: Final = _Front()


class _Cutter:
    """`frame` is given if the parts are the rows of one protected block."""

    def __init__(
        self, ruler: Ruler, openers: TextOpeners, parts: list[BlockPart], frame: Frame | None
    ) -> None:
        self.ruler: Final = ruler
        self.options: Final = ruler.options
        self.text: Final = ruler.text
        self.openers: Final = openers
        self.parts: Final = parts
        self.frame: Final = frame
        self.end: Final = parts[-1].end
        self.inner_ends: Final = [part.end for part in parts[:-1]]
        self.drafts: list[Draft] = []
        self.last = Cut(parts[0].start)
        self.first = parts[0]  # the part in which the next chunk starts
        # Sizes are turned into positions by this many characters for each unit.
        self.ratio = 1.0
        self.is_exact: Final = ruler.counts_chars and not (frame and frame.is_tight)
        if not self.is_exact:
            start = parts[0].start
            sample = self.text[start : min(start + _SAMPLE, self.end)]
            self.ratio = len(sample) / max(ruler.size_of(sample), 1)

    def cut(self, reason: FlushReason) -> list[Draft]:
        while (solid := solid_after(self.text, self.last.end)) < self.end:
            end = self.last.end
            self.first = self._part_at(solid, end)
            self._take(self.first.start if self.first.start >= end else start_after(self.text, end))
        if self.drafts and self.drafts[-1].opens_in:
            self.drafts[-1].reason = reason
        return self.drafts

    def _take(self, start: int) -> None:
        """Add the chunk from `start`. What precedes it gives way to anything that fits alone."""
        fronts = self._fronts(start, self.first)
        front = next(fronts)
        overlaps = bool(self.options.overlap and self.drafts and not self.frame)
        if overlaps and self.options.reserves_overlap:
            front.overlap = next(self._overlaps(start, front, self.options.max_size), None)
            if front.overlap and self._fill(start, front):
                return
            overlaps, front.overlap = front.overlap is not None, None
        while not self._fill(start, front):
            if not (front.openers or front.has_keys):
                return self._take_anything(start)
            front = next(fronts)
        draft = self.drafts[-1]
        if overlaps and draft.type == "text" and draft.opens_in:  # it takes the room that is left
            self.drafts.pop()
            spare = self.ruler.room(draft.section) - self.ruler.size(draft.section, draft.content)
            for overlap in self._overlaps(start, front, spare + self.ruler.size_of(front.lines)):
                if self.ruler.fits(draft.section, overlap.text + self.text[start : draft.end]):
                    draft.overlap = overlap
                    break
            self.drafts.append(draft)

    def _take_anything(self, start: int) -> None:
        """Not one character fits. So the indentation goes, then the frame, and then the limit."""
        if (solid := solid_after(self.text, start)) > start:
            return self._take(solid)
        if self.frame and self.frame.head:
            self.frame.drop_head()
            return self._take(start)
        self.last = Cut(start + 1)
        self.drafts.append(self._draft(start, start + 1, _NO_FRONT, "max"))
        self.drafts[-1].oversized = True

    def _fill(self, start: int, front: _Front) -> bool:
        """Add the best chunk with this front, if there is one.

        In tokens the limit's position is an estimate. So the final text is measured, and if it is
        over, or the estimate was low, we go again with what that count has taught us.
        """
        ruler, best, ceiling = self.ruler, None, self.end
        while True:
            ratio, window = self.ratio, self._window(start, front, ceiling)
            goal, cut = window.goal, self._separator(window) or self._boundary(window)
            if (best and cut.end <= self.last.end) or (
                front.overlap and (cut.is_barred or cut.obstacle)
            ):
                break
            if cut.obstacle and not best:
                self.last = cut
                self.drafts += cut_block(ruler, self.openers, cut.obstacle, start, cut.end)
                return True
            draft = self._draft(start, cut.end, front, "target" if cut.end >= goal else "max")
            embedded = draft.with_overlap
            size = ruler.size(draft.section, embedded)
            if not self.is_exact:
                self.ratio = max(len(embedded), cut.end - start) / max(size, 1)
            excess = size - ruler.room(draft.section)
            if excess <= 0 and self._fits_without_overlap(draft):
                best, self.last = draft, cut
                if self.ratio <= ratio * _TOLERANCE:
                    break
            elif cut.end > window.limit:  # nothing shorter is allowed
                break
            else:
                ceiling = cut.end - max(int(excess * self.ratio), 1)
        if best:
            self.drafts.append(best)
        return best is not None

    def _fits_without_overlap(self, draft: Draft) -> bool:
        """Its openers then have lines of their own, and tokens do not add up across a join."""
        return not (draft.overlap and draft.openers) or self.ruler.fits(
            draft.section, draft.content
        )

    def _window(self, start: int, front: _Front, ceiling: int) -> Window:
        ruler, options, ratio, frame = self.ruler, self.options, self.ratio, self.frame
        section, least, target = self.first.section, options.min_size, options.target_size
        room = ruler.room(section)
        taken = ruler.size_of(front.overlap.text if front.overlap else front.lines)
        origin = start  # from where the chunk's size counts
        if frame:
            taken += ruler.size_of(frame.around(start, front.has_keys))
            origin -= int(taken * ratio)
            if frame.block.kind != kinds.TABLE:  # code reads best in few pieces
                least, target = room * 4 // 5, room
        elif section is not self.parts[-1].section:  # the chunk may take in its own heading
            cover = section.shared_with(self._block_at(start + int(target * ratio)).section)
            origin, _ = opening(self.text, section, start, cover)
        limit = start + int((room - taken) * ratio)
        if not self.is_exact and self.end - start <= (limit - start) * _TOLERANCE:
            limit = self.end  # the rest may just fit
        return Window(
            start,
            origin + int(least * ratio),
            origin + int(target * ratio),
            min(frame.stop(start, limit) if frame else limit, ceiling),
            2 * int(room * ratio),
            self.last.fineness,
            self._fits_alone,
        )

    def _separator(self, window: Window) -> Cut | None:
        """The user's separators rank above all our boundaries, but only in prose."""
        if self.frame or window.limit >= self.end:
            return None
        for separator in self.options.separators:
            low, high = solid_after(self.text, window.start), window.limit + window.reach
            found = re.compile(separator, re.MULTILINE).finditer(self.text, low, high)
            ends = [
                mark.start()
                for mark in found
                if low < mark.start() <= window.limit
                and self._block_at(mark.start()).kind in _PROSE
            ]
            if ends:
                end = ends[window.best_of(ends, lambda _: True)]
                return Cut(low + len(self.text[low:end].rstrip()))
        return None

    def _boundary(self, window: Window) -> Cut:
        """The best place to end the chunk, among blocks first and then among ever finer parts."""
        parts = self.parts
        fallback: Cut | None = None  # the best so far, although it is early or barred
        while True:
            first = bisect_right(parts, window.start, 0, len(parts) - 1, key=_END)
            across = bisect_right(parts, window.limit, first, len(parts) - 1, key=_END)
            part, ends = parts[across], [one.end for one in parts[first:across]]
            best = self._best_end(window, parts, first, ends) if ends else -1
            if part.end <= window.limit:  # all the rest fits, so it takes a short tail along
                is_done = best >= 0 and ends[best] >= window.goal
                tail = part.end - parts[first + best + 1].start
                is_long = tail >= self.options.min_size * self.ratio
                return Cut(ends[best] if is_done and is_long else part.end)
            if best >= 0:
                fallback = Cut(ends[best])
                held = parts[first + best + 1]
                if held is not part and ends[best] < window.goal and self._leaves(held, part):
                    return Cut(ends[-1])
                if ends[best] >= window.floor:
                    return fallback
                if not self.options.by_section:  # the classic rules only top a chunk up
                    window.goal = window.floor
            elif ends and (not fallback or (fallback.is_barred and ends[-1] >= window.floor)):
                fallback = Cut(ends[-1], is_barred=True)
            if fallback and not fallback.is_barred and self.frame:
                return fallback  # a row that has to be cut starts a piece
            if not self._may_divide(part, window, fallback):
                return fallback or Cut(part.end)
            if part.kind in kinds.PROTECTED and not self.frame:
                is_led = fallback and fallback.is_barred and part.section is self.first.section
                return fallback if fallback and not is_led else self._past_obstacle(part)
            if part.kind not in DIVISIBLE:
                rest = max(part.start, window.start), part.end
                low, high = self.frame.inside(*rest) if self.frame else rest
                return cut_inside(self.text, part.kind, low, high, window, fallback)
            parts = parts_of(self.ruler, part)

    def _best_end(self, window: Window, parts: list[BlockPart], first: int, ends: list[int]) -> int:
        def is_free(at: int) -> bool:
            if self.frame:
                return self.frame.block.start < ends[at] < self.frame.block.end
            return not binds_to(self.text, parts[first + at], parts[first + at + 1], self.options)

        return window.best_of(ends, is_free)

    def _stays_whole(self, part: BlockPart) -> bool:
        is_protected = part.kind in kinds.PROTECTED
        return bool(self.frame) or is_protected or is_wrapper(self.ruler.document, part)

    def _leaves(self, lead_in: BlockPart, part: BlockPart) -> bool:
        """Whether a lead-in stays behind, since it would stand alone in the next chunk."""
        return (
            self._stays_whole(part)
            and self._fits_alone(part.start, part.end)
            and not self._fits_alone(lead_in.start, part.end)
        )

    def _may_divide(self, part: BlockPart, window: Window, fallback: Cut | None) -> bool:
        """What fits a chunk of its own is divided only to top up one that would be short."""
        if part.start < window.start:
            return True
        if self._stays_whole(part):
            return not self._fits_alone(part.start, part.end)
        is_led = fallback is not None and fallback.is_barred
        if is_led or (part.is_block and part.kind in _TOPS_UP):
            return True
        if part.end - part.start > window.reach:
            return True
        lines = next(self._fronts(part.start, part)).lines
        return not self.ruler.fits(part.section, lines + self.text[part.start : part.end])

    def _fits_alone(self, start: int, end: int) -> bool:
        content = self.frame.render(start, end, False) if self.frame else self.text[start:end]
        return self.ruler.fits(self._block_at(start).section, content)

    def _past_obstacle(self, block: BlockPart) -> Cut:
        """The cut after a block, and after the lines that close the wrappers around it."""
        end = block.end
        while (solid := solid_after(self.text, end)) < self.end:
            following = self._part_at(solid, end)
            if following.kind != kinds.CLOSER or following.section is not block.section:
                break
            end = following.end
        cut = Cut(end)
        cut.obstacle = block
        return cut

    def _block_at(self, position: int) -> BlockPart:
        return self.parts[bisect_right(self.inner_ends, position)]

    def _part_at(self, solid: int, start: int) -> BlockPart:
        """The largest part that begins at or after `start` and holds `solid`, or else the leaf."""
        part = self._block_at(solid)
        while part.start < start and part.kind in DIVISIBLE:
            parts = parts_of(self.ruler, part)
            part = parts[bisect_right(parts, solid, key=_END)]
        return part

    def _fronts(self, start: int, part: BlockPart) -> Iterator[_Front]:
        """What is open at `start`, and then ever less of it. The outermost opener goes first."""
        openers = self.openers.at(part, start)
        while openers:
            lines = "".join([self.text[low:high] + "\n" for low, high in openers])
            if 3 * self.ruler.size_of(lines) <= self.ruler.room(part.section):
                yield _Front(openers, lines + "\n" if self.frame else lines, bool(self.frame))
            openers = openers[1:]
        if self.frame:
            yield _Front(has_keys=True)
        yield _Front()

    def _overlaps(self, start: int, front: _Front, room: int) -> Iterator[Overlap]:
        """Earlier starts for the chunk, the best first. `room` is roughly what they may take."""
        most, before = self.options.overlap, self.drafts[-1]
        is_definition = (
            self.first.kind == kinds.SOURCE and self.text.count("\n", before.end, start) > 1
        )
        if before.type != "text" or is_definition:
            return
        low = max(before.end - int(most * self.ratio), start - int(room * self.ratio))
        floor = running_text_from(self.ruler, self.parts, self.first, low, start)
        floor = solid_after(self.text, max(floor, before.start))
        for early in (
            overlap_starts(self.text, self.first.kind, floor, low, before.end)
            if floor < before.end
            else ()
        ):
            if self.ruler.size_of(self.text[early : before.end]) > most:
                continue
            # Openers must be those of the earlier start, or they might skip a parent of its text.
            opened = _NO_FRONT
            if front.openers:
                part = self._part_at(solid_after(self.text, early), early)
                opened = next(self._fronts(early, part))
            if all(one in opened.openers or one[0] >= early for one in front.openers):
                yield Overlap(early, opened.lines + self.text[early:start])

    def _draft(self, start: int, end: int, front: _Front, reason: FlushReason) -> Draft:
        if self.frame:
            return self.frame.draft(start, end, front.openers, front.lines, front.has_keys)
        part, cover = self.first, self.first.section
        if cover is not (last := self._block_at(end - 1).section):
            cover = cover.shared_with(last)
            start, _ = opening(self.text, part.section, start, cover)
        kind = kinds.chunk_type(part.kind) if part.end == end else "text"
        content = front.lines + self.text[start:end]
        draft = Draft(content, kind, cover, start, end, reason, part.section)
        draft.overlap = front.overlap if kind == "text" else None
        if front.openers:
            draft.parts, draft.openers = (*front.openers, (start, end)), len(front.lines)
        return draft
