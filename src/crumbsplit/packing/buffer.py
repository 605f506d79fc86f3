"""The buffer: running text gathers here until a rule flushes it into a chunk."""

from functools import partial

from crumbsplit.chunk import FlushReason
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.nested import NESTING_KINDS
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.sentences import BLANK_LINE_IN_SENTENCE
from crumbsplit.packing.binding import binds_to, parted_at_step
from crumbsplit.packing.containers import cut_container
from crumbsplit.packing.cuts import GROUP, WHOLE_SENTENCES, Piece, cut_prose
from crumbsplit.packing.draft import Draft
from crumbsplit.packing.openers import Openers, TextOpeners, fitting, note_parts
from crumbsplit.packing.oversize import pack_alone
from crumbsplit.packing.ruler import CHARS_PER_TOKEN, Ruler

RunningText = list[tuple[Section, list[Block]]]  # the text between two flushes that are forced
_BLANK = compile_pattern(r"\s*+")
_TOPS_UP = frozenset({kinds.PARAGRAPH, kinds.LIST, kinds.QUOTE})


class Buffered:
    """A piece, and the chunk that would end with it."""

    __slots__ = ("cover", "head", "overlap", "piece", "size", "start")

    def __init__(
        self, piece: Piece, cover: Section, start: int, size: int, head: str, overlap: str
    ) -> None:
        self.piece = piece
        self.cover = cover
        self.start = start
        self.size = size
        self.head = head  # the openers that the chunk starts with, each on a line
        self.overlap = overlap  # the end of the chunk before, for which this one leaves room


def pack_run(
    ruler: Ruler, openers: TextOpeners, run: RunningText, reason: FlushReason
) -> list[Draft]:
    if draft := _under_target(ruler, run, reason):
        return [draft]
    drafts = _Buffer(ruler, openers, run, trust=True).pack(reason)
    # Counts need not add up across a join, so only the count of the final text is sure.
    if not ruler.counts_chars and not all(
        draft.oversized or ruler.content_fits(draft.section, draft.content) for draft in drafts
    ):
        drafts = _Buffer(ruler, openers, run, trust=False).pack(reason)
    return drafts


def _under_target(ruler: Ruler, run: RunningText, reason: FlushReason) -> Draft | None:
    """A run that measures under the target is one chunk, whatever its blocks add up to."""
    opens_in, closes_in, first, last = run[0][0], run[-1][0], run[0][1][0], run[-1][1][-1]
    target = ruler.options.target_size
    if last.end - first.start >= target * (1 if ruler.counts_chars else CHARS_PER_TOKEN):
        return None
    cover, start = opens_in, first.start
    if closes_in is not opens_in:
        cover = opens_in.shared_with(closes_in)
        start, _ = opening(ruler.text, opens_in, start, cover)
    content = ruler.text[start : last.end]
    if not (
        ruler.is_range_within(start, last.end, target - 1) and ruler.content_fits(cover, content)
    ):
        return None
    kind = kinds.chunk_type(first.kind) if first is last else "text"
    return Draft(content, kind, cover, start, last.end, reason, opens_in, closes_in)


def opening(text: str, section: Section, start: int, cover: Section) -> tuple[int, Section]:
    """Where a chunk under `cover` starts, if its text starts at `start` in `section`.

    The headings just above that text are not in its breadcrumbs, so they are content. The
    second value is the innermost section whose title they lack, which is `cover` at best.
    """
    unnamed: Section | None = None
    while section is not cover and section.parent:
        if heading := section.heading:
            if heading.end < start and not _BLANK.fullmatch(text, heading.end, start):
                break
            start = heading.start
        elif section.title:
            unnamed = unnamed or section
        section = section.parent
    return start, unnamed or section


def _pieces(text: str, run: RunningText) -> list[Piece]:
    """One for each block. A blank line in mid-sentence is no better a place to cut than a space."""
    pieces: list[Piece] = []
    for section, blocks in run:
        follows_prose = False
        for block in blocks:
            start, is_prose = block.start, block.kind == kinds.PARAGRAPH
            may_go_on = follows_prose and is_prose and text[start].islower()
            if may_go_on and BLANK_LINE_IN_SENTENCE.match(text, pieces[-1].end):
                start = pieces.pop().start
            pieces.append(Piece(block.kind, start, block.end, section, True))
            follows_prose = is_prose
    return pieces


class _Buffer:
    def __init__(self, ruler: Ruler, openers: TextOpeners, run: RunningText, trust: bool) -> None:
        self.ruler = ruler
        self.options = ruler.options
        self.text = ruler.text
        self.trust = trust
        self.entries: list[Buffered] = []
        self.flushed: list[Buffered] = []  # of the last draft, if that is running text
        blocks = _pieces(self.text, run)
        self.todo = blocks[::-1]  # last first
        self.openers = openers
        self.drafts: list[Draft] = []
        self.is_topping_up = False

    def pack(self, reason: FlushReason) -> list[Draft]:
        todo = self.todo
        while todo:
            piece = todo.pop()
            entry = self._extend(self.entries, piece)
            if entry is None:
                self._overflow(piece)
                continue
            if entry.overlap and not self.entries and (parts := self._cut_for_overlap(entry)):
                todo += reversed(parts)
                continue
            self.entries.append(entry)
            goal = self.options.min_size if self.is_topping_up else self.options.target_size
            if entry.size >= goal and not (todo and self._holds(piece, todo[-1])):
                self._flush("max" if self.is_topping_up else "target")
        if self.entries:
            self._join_short_tail()
            self._flush(reason)
        return self.drafts

    def _extend(self, entries: list[Buffered], piece: Piece) -> Buffered | None:
        """The state of `entries` with `piece` added, or None if that would not fit."""
        ruler, cover, start = self.ruler, piece.section, piece.start
        before = entries[-1] if entries else None
        head = before.head if before else self._openers(piece) if self._above(piece) else ""
        overlap = before.overlap if before else self._overlap(piece)
        if before:
            cover, start = before.cover, before.start
            if piece.section is not before.piece.section:
                cover = cover.shared_with(piece.section)
                start, _ = opening(self.text, before.cover, start, cover)
        size = piece.end - start if ruler.counts_chars else self._estimate(before, piece, start)
        estimate = size if self.trust else None
        if not ruler.range_fits(cover, start, piece.end, estimate, head):
            return None
        # Overlap gives way to a chunk's first piece, and to what must stay with the piece before.
        if (
            overlap
            and before
            and not ruler.range_fits(cover, start, piece.end, estimate, overlap + head)
            and not self._holds(before.piece, piece)
        ):
            return None
        return Buffered(piece, cover, start, size, head, overlap)

    def _overlap(self, first: Piece) -> str:
        """What a chunk that starts with `first` leaves room for."""
        if self.options.overlap and self.drafts and self.drafts[-1].closes_in is first.section:
            return self.ruler.overlap_after(self.drafts[-1])
        return ""

    def _cut_for_overlap(self, first: Buffered) -> list[Piece]:
        """The sentences or items of a first block that would crowd out the overlap."""
        above = first.overlap + first.head
        if self.ruler.range_fits(first.cover, first.start, first.piece.end, None, above):
            return []
        parts = self._cut(first.piece, fits_alone=True, is_led=False)
        return parts if len(parts) > 1 else []

    def _above(self, piece: Piece) -> Openers:
        return self.openers.at(piece.section, piece.start, piece.above)

    def _openers(self, piece: Piece) -> str:
        """They give way to a sentence or a protected block that fits only without them."""
        fits = partial(self.ruler.range_fits, piece.section, piece.start, piece.end, None)
        is_whole = piece.kind in kinds.PROTECTED or piece.fineness >= WHOLE_SENTENCES
        if not fits("") and (piece.kind in kinds.PROTECTED or piece.end - piece.start > 1):
            is_whole = False  # it is cut in any case
        piece.opened, lines = fitting(
            self.ruler, piece.section, self._above(piece), fits if is_whole else bool
        )
        return lines

    def _estimate(self, before: Buffered | None, piece: Piece, start: int) -> int:
        """The sum of the parts of a chunk that runs from `start` to the end of `piece`."""
        size_of, text = self.ruler.size_of, self.text
        if piece.size < 0:
            piece.size = size_of(text[piece.start : piece.end])
        if not before:
            return piece.size
        headings = size_of(text[start : before.start]) if start < before.start else 0
        return headings + before.size + size_of(text[before.piece.end : piece.start]) + piece.size

    def _overflow(self, piece: Piece) -> None:
        """Make way for a piece that does not fit, or cut it."""
        entries = self.entries
        fits_alone = bool(entries) and self._extend([], piece) is not None
        free = self._first_holding(piece)
        if fits_alone and free < len(entries):
            parts = parted_at_step(self.text, entries[-1].piece, piece.kind)
            if parts and not self._fit([*(entry.piece for entry in entries[free:]), piece]):
                entries.pop()  # the list is too long to go with its code, so its last step goes
                self.todo += [piece, *reversed(parts)]
                return
        is_short = free == 0 or entries[free - 1].size < self.options.min_size
        if is_short and (parts := self._cut(piece, fits_alone, is_led=free == 0)):
            self.todo += reversed(parts)
            self.is_topping_up |= free > 0
            return
        if free == 0 and not fits_alone:
            self._set_apart(piece)
            return
        held = [entry.piece for entry in entries[free:]] if free else []
        stays_whole = held and (piece.kind in kinds.PROTECTED or self._is_wrapper(piece))
        if stays_whole and fits_alone and not self._fit([*held, piece]):
            held = []  # a lead-in stays behind rather than alone
        self.todo += [piece, *reversed(held)]
        del entries[len(entries) - len(held) :]
        if not fits_alone and piece.kind in kinds.PROTECTED:
            self._join_short_tail()
        self._flush("max")

    def _first_holding(self, piece: Piece) -> int:
        """The index from which the entries hold on to `piece`."""
        index = len(self.entries)
        while index and self._holds(self.entries[index - 1].piece, piece):
            index -= 1
            piece = self.entries[index].piece
        return index

    def _holds(self, piece: Piece, following: Piece) -> bool:
        return binds_to(self.text, piece, following, self.options)

    def _fit(
        self, pieces: list[Piece], before: list[Buffered] | None = None
    ) -> list[Buffered] | None:
        entries = list(before or ())
        for piece in pieces:
            if not (entry := self._extend(entries, piece)):
                return None
            entries.append(entry)
        return entries

    def _cut(self, piece: Piece, fits_alone: bool, is_led: bool) -> list[Piece]:
        """A piece that would fit alone is cut only to top up, and only at items or sentences."""
        tops_up = piece.is_block and piece.kind in _TOPS_UP
        if piece.kind in kinds.PROTECTED or (
            fits_alone and (not (tops_up or is_led) or self._is_wrapper(piece))
        ):
            return []
        if piece.kind in NESTING_KINDS or piece.kind == GROUP:
            parts = cut_container(self.ruler.document, piece, self.ruler.longest_opener)
            parts[0].is_block = piece.is_block and len(parts) == 1
            return parts
        parts = cut_prose(self.text, piece, self.options.max_size // 16 + 1, fits_alone)
        note_parts(self.text, piece, parts, self.ruler.longest_opener)
        return parts

    def _is_wrapper(self, piece: Piece) -> bool:
        """Whether it is one wrapper, whose later parts would lack its label if it were cut."""
        if piece.kind != GROUP:
            return piece.kind == kinds.CONTAINER
        return any(
            wrapper.end == piece.end and _BLANK.fullmatch(self.text, piece.start, wrapper.start)
            for wrapper in self.ruler.document.wrappers_in(piece.start, piece.end)[:2]
        )

    def _set_apart(self, piece: Piece) -> None:
        """Hand over what cannot be cut, with the label before it and the closing lines after."""
        if self.entries and self.entries[0].piece.section is not piece.section:
            self._flush("max")
        start = self.entries[0].start if self.entries else piece.start
        end = piece.end
        while self.todo and self.todo[-1].section is piece.section:
            if self.todo[-1].kind != kinds.CLOSER:
                break
            end = self.todo.pop().end
        self.drafts += pack_alone(self.ruler, piece.section, piece, start, end, self._above(piece))
        self.entries, self.flushed = [], []

    def _join_short_tail(self) -> None:
        if self.flushed and self.entries[-1].size < self.options.min_size:
            joined = self._fit([entry.piece for entry in self.entries], self.flushed)
            if joined:
                self.drafts.pop()
                self.entries = joined

    def _flush(self, reason: FlushReason) -> None:
        entries = self.flushed = self.entries
        last, cover, start = entries[-1].piece, entries[-1].cover, entries[-1].start
        head = entries[0].head
        content = head + self.text[start : last.end]
        kind = kinds.chunk_type(last.kind) if len(entries) == 1 else "text"
        first = entries[0].piece
        draft = Draft(content, kind, cover, start, last.end, reason, first.section, last.section)
        if head:
            draft.parts, draft.openers = (*first.opened, (start, last.end)), len(head)
        self.drafts.append(draft)
        self.entries, self.is_topping_up = [], False
