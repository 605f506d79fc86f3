"""Split a protected block between rows, with its header or fence on every piece."""

from dataclasses import replace

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.packing.frames import Frame, frame_of, without_padding
from crumbsplit.packing.piece import Piece
from crumbsplit.packing.prose import FRAGMENT, cut_prose
from crumbsplit.rendering.draft import Draft
from crumbsplit.rendering.ruler import Ruler

_LONGEST_TOKEN = 8  # in characters, on average: a longer rest of a table is not worth measuring


def pack_alone(ruler: Ruler, section: Section, block: Block, start: int, end: int) -> list[Draft]:
    """A block that may not fit, with its lead-in from `start` and its caption up to `end`."""
    if ruler.options.oversized == "split" and block.kind in kinds.PROTECTED:
        return _split(ruler, section, block, start, end)
    content, kind = ruler.text[start:end], kinds.chunk_type(block.kind)
    is_over = not ruler.holds(section, content)
    return [Draft(content, kind, section, start, end, "protected", oversized=is_over)]


def _split(ruler: Ruler, section: Section, block: Block, start: int, end: int) -> list[Draft]:
    """The lead-in and the caption join the outer pieces."""
    splitter = _Splitter(ruler, section, block.kind, frame_of(ruler.text, block))
    splitter.choose_frame()
    lead = _trimmed(ruler.text, start, block.start)
    caption = _trimmed(ruler.text, block.end, end)
    drafts = []
    if lead and not splitter.can_lead(lead):
        drafts, lead = _as_text(ruler, section, lead), None
    drafts += splitter.pack(lead)
    if not caption:
        return drafts
    last = drafts[-1]
    content = last.content + ruler.text[last.parts[-1][1] : caption[1]]
    if not ruler.holds(section, content):
        return drafts + _as_text(ruler, section, caption)
    last = replace(last, content=content, end=caption[1], parts=(*last.parts, caption))
    return [*drafts[:-1], last]


def _trimmed(text: str, start: int, end: int) -> Span | None:
    solid = text[start:end].rstrip()
    end = start + len(solid)
    return (end - len(solid.lstrip("\n")), end) if solid else None


def _as_text(ruler: Ruler, section: Section, span: Span) -> list[Draft]:
    return _Splitter(ruler, section, FRAGMENT, Frame(ruler.document.stretches(*span))).pack(None)


class _Splitter:
    def __init__(self, ruler: Ruler, section: Section, kind: str, frame: Frame) -> None:
        self.ruler = ruler
        self.text = ruler.text
        self.section = section
        self.kind = kind
        self.frame = frame
        self.room = ruler.room(section)
        self.is_tight = False  # cell padding is dropped
        self.head = self.foot = ""
        self.head_ranges: list[Span] = []

    def choose_frame(self) -> None:
        """Repeat the frame while it takes at most half the room, without padding if need be."""
        frame, text, size_of = self.frame, self.text, self.ruler.size_of
        if frame.head is None:
            return
        self.head_ranges = [frame.head]
        self.head = text[slice(*frame.head)] + "\n"
        self.foot = "\n" + text[slice(*frame.foot)] if frame.foot else ""
        if frame.is_pipe_table:
            widest = text[slice(*max(frame.rows, key=lambda row: row[1] - row[0]))]
            if size_of(self.head) > self.room // 2 or size_of(self.head + widest) > self.room:
                self.is_tight = True
                edges = [
                    frame.head[0],
                    *(at for span in frame.surplus for at in span),
                    frame.head[1],
                ]
                pairs = zip(edges[::2], edges[1::2], strict=True)
                self.head_ranges = [(low, high) for low, high in pairs if low < high]
                self.head = without_padding("".join(text[a:b] for a, b in self.head_ranges)) + "\n"
        if size_of(self.head + self.foot) > self.room // 2:
            frame.rows = [frame.head, *frame.rows, *filter(None, [frame.foot])]
            frame.foot, frame.surplus = None, []
            self.head, self.foot, self.head_ranges = "", "", []
        if not self.is_tight:
            frame.surplus = []

    def can_lead(self, lead: Span) -> bool:
        """Whether the lead-in leaves room for the first row, or for a fair part of a long one."""
        first = self._render(None, *self.frame.rows[0])
        if self.ruler.holds(self.section, first):
            return self.ruler.holds(self.section, self._render(lead, *self.frame.rows[0]))
        return self.ruler.size_of(self._render(lead, 0, 0)) <= self.room * 2 // 3

    def pack(self, lead: Span | None) -> list[Draft]:
        ruler, stride = self.ruler, self.ruler.options.max_size // 16 + 1
        row_kind = kinds.CODE if self.kind == kinds.CODE else FRAGMENT
        todo = [Piece(row_kind, start, end, self.section) for start, end in self.frame.rows[::-1]]
        drafts = []
        while todo:
            rows = self._take(todo, lead)
            while rows:
                content = self._render(lead, rows[0].start, rows[-1].end)
                if fits := ruler.holds(self.section, content):
                    break
                todo.append(rows.pop())
            else:
                rows = [todo.pop()]
                if parts := cut_prose(self.text, rows[0], stride):
                    todo += reversed(parts)
                    continue
            drafts.append(self._draft(content, lead, rows[0].start, rows[-1].end, not fits))
            lead = None
        return [replace(drafts[0], padding=tuple(self.frame.surplus)), *drafts[1:]]

    def _take(self, todo: list[Piece], lead: Span | None) -> list[Piece]:
        """At least one row. Code reads best in few pieces, so only tables stop at the target."""
        size_of, options = self.ruler.size_of, self.ruler.options
        goal = options.target_size if self.kind == kinds.TABLE else self.room
        rows = [todo.pop()]
        size = size_of(self._render(lead, 0, 0)) + size_of(self._rows(rows[0].start, rows[0].end))
        while todo and (size < goal or self._is_short_tail(todo, rows[-1].end, size)):
            size += size_of(self._rows(rows[-1].end, todo[-1].end))
            if size > self.room:
                break
            rows.append(todo.pop())
        return rows

    def _is_short_tail(self, todo: list[Piece], start: int, size: int) -> bool:
        least = self.ruler.options.min_size
        if todo[0].end - start > _LONGEST_TOKEN * least:
            return False
        rest = self.ruler.size_of(self._rows(start, todo[0].end))
        return rest < least and size + rest <= self.room

    def _rows(self, start: int, end: int) -> str:
        rows = self.text[start:end]
        return without_padding(rows) if self.is_tight else rows

    def _render(self, lead: Span | None, start: int, end: int) -> str:
        opening = self.text[lead[0] : lead[1]] + JOINT if lead else ""
        return opening + self.head + self._rows(start, end) + self.foot

    def _draft(self, content: str, lead: Span | None, start: int, end: int, over: bool) -> Draft:
        parts = tuple(filter(None, [lead, *self.head_ranges, (start, end), self.frame.foot]))
        kind = kinds.chunk_type(self.kind)
        first = lead[0] if lead else start
        return Draft(content, kind, self.section, first, end, "protected", None, None, over, parts)
