"""Split a protected block between rows, with its header or fence on every piece."""

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.packing.cuts import FRAGMENT, Piece, cut_prose
from crumbsplit.packing.draft import Draft
from crumbsplit.packing.frames import Frame, frame_of
from crumbsplit.packing.openers import Openers, fitting, lead_in_of
from crumbsplit.packing.ruler import Ruler

_BEFORE_TEXT = compile_pattern(r"</table>(?:\s*+</\w++>)*+(?=[ \t]*+\n\s*+[^<|])")
_LONGEST_TOKEN = 8  # in characters, on average: a longer rest of a table is not worth measuring


def pack_alone(
    ruler: Ruler, section: Section, block: Block, start: int, end: int, above: Openers = ()
) -> list[Draft]:
    """A block that may not fit, with its lead-in from `start` and its caption up to `end`."""
    if ruler.options.oversized == "split" and block.kind in kinds.PROTECTED:
        return _split(ruler, section, block, start, end, above)
    content, kind = ruler.text[start:end], kinds.chunk_type(block.kind)
    draft = Draft(content, kind, section, start, end, "protected")
    draft.oversized = not ruler.content_fits(section, content)
    return [draft]


def _split(
    ruler: Ruler, section: Section, block: Block, start: int, end: int, above: Openers
) -> list[Draft]:
    """Lead-in and caption join the outer pieces, and a table's lead-in opens its later ones."""
    last_tag = ruler.text.rfind("</table>", *block.span) if block.kind == kinds.TABLE else -1
    if last_tag > 0 and (tags := _BEFORE_TEXT.match(ruler.text, last_tag, block.end)):
        block = Block(block.kind, block.start, tags.end())  # or every piece would repeat that text
    splitter = _Splitter(ruler, section, block.kind, frame_of(ruler, section, block))
    lead = introduction = _trimmed(ruler.text, start, block.start)
    caption = _trimmed(ruler.text, block.end, end)
    drafts = []
    if lead and not splitter.can_lead(lead):
        drafts, lead = _as_text(ruler, section, lead), None
    is_parted = ":\n" in ruler.text[block.start : block.end]  # by another lead-in
    if block.kind == kinds.TABLE and introduction and not (above or is_parted):
        length = len(ruler.text[slice(*introduction)].rpartition(JOINT)[2])
        paragraph = Block(kinds.PARAGRAPH, introduction[1] - length, introduction[1])
        above = lead_in_of(ruler.text, paragraph, block, section, ruler.longest_opener)
    drafts += splitter.pack(lead, above)
    if not caption:
        return drafts
    last = drafts[-1]
    content = last.content + ruler.text[block.end : caption[1]]
    if not ruler.content_fits(section, content):
        return drafts + _as_text(ruler, section, caption)
    last.content, last.end, last.parts = content, caption[1], (*last.parts, caption)
    return drafts


def _trimmed(text: str, start: int, end: int) -> Span | None:
    solid = text[start:end].rstrip()
    end = start + len(solid)
    return (end - len(solid.lstrip("\n")), end) if solid else None


def _as_text(ruler: Ruler, section: Section, span: Span) -> list[Draft]:
    frame = Frame(ruler.text, ruler.document.stretches(*span))
    return _Splitter(ruler, section, FRAGMENT, frame).pack(None, ())


class _Splitter:
    def __init__(self, ruler: Ruler, section: Section, kind: str, frame: Frame) -> None:
        self.ruler = ruler
        self.section = section
        self.kind = kind
        self.frame = frame
        self.room = ruler.room(section)

    def can_lead(self, span: Span) -> bool:
        """Whether the lead-in leaves room for the first row, or for a fair part of a long one."""
        start, end = self.frame.rows[0]
        lead = self.frame.text[span[0] : span[1]] + JOINT
        if self.ruler.content_fits(self.section, self._render("", start, end)):
            return self.ruler.content_fits(self.section, self._render(lead, start, end))
        first = end - len(self.frame.text[start:end].lstrip())
        has_room = self.ruler.content_fits(self.section, self._render(lead, first, first + 1))
        return (
            has_room and self.ruler.size_of(self._render(lead, start, start)) <= self.room * 2 // 3
        )

    def pack(self, lead_in: Span | None, above: Openers) -> list[Draft]:
        todo = self._pieces(self.frame.rows)[::-1]
        drafts: list[Draft] = []
        before: int | None = None  # where the rows of the last piece start
        while todo:
            openers, lead = self._opening(lead_in, above, todo[-1])
            rows = self._take(todo, lead)
            while rows:
                content = self._render(lead, rows[0].start, rows[-1].end)
                if fits := self.ruler.content_fits(self.section, content):
                    break
                todo.append(rows.pop())
            else:
                rows = [todo.pop()]
                if parts := self._smaller(rows[0]):
                    todo += reversed(parts)
                    continue
            start, end = rows[0].start, rows[-1].end
            ranges = (*openers, *self.frame.ranges(start, end))
            # The header or fence is the outer pieces' own. The others only repeat it.
            own = (
                (start if drafts else ranges[0 if lead_in else len(openers)][0]),
                (end if todo else ranges[-1][1]),
            )
            draft = Draft(content, kinds.chunk_type(self.kind), self.section, *own, "protected")
            draft.oversized, draft.parts = not fits, ranges
            draft.openers = 0 if lead_in else len(lead)
            draft.seam = None if before is None else self.frame.seam(before, start)
            drafts.append(draft)
            lead_in, before = None, start
        drafts[0].padding = tuple(self.frame.surplus)
        return drafts

    def _opening(self, lead_in: Span | None, above: Openers, row: Piece) -> tuple[Openers, str]:
        """What stands above a piece that starts with `row`: the whole lead-in, or openers."""
        if lead_in:
            return (lead_in,), self.frame.text[lead_in[0] : lead_in[1]] + JOINT
        if not above:
            return (), ""

        def fits(lead: str, end: int = row.end) -> bool:
            return self.ruler.content_fits(self.section, self._render(lead, row.start, end))

        # A row that must be cut in any case needs room only for its start.
        end = row.end if fits("") else min(row.start + self.ruler.longest_opener, row.end)
        openers, lines = fitting(
            self.ruler, self.section, above, lambda lines: fits(lines + "\n", end)
        )
        return openers, lines and lines + "\n"

    def _pieces(self, rows: list[Span]) -> list[Piece]:
        by_lines = self.kind == kinds.CODE or self.frame.is_drawn
        kind = kinds.CODE if by_lines else FRAGMENT
        return [Piece(kind, start, end, self.section) for start, end in rows]

    def _smaller(self, row: Piece) -> list[Piece]:
        """A group's rows, or a row without the cells that it inherits, or parts of it."""
        frame = self.frame
        if row.span in frame.groups:
            return self._pieces(frame.groups.pop(row.span))
        if frame.inherited.pop(row.start, None):
            return [row]
        key = frame.keys.get(row.start)
        if key:  # it gives way, but only to what then fits whole
            del frame.keys[row.start]
            if self.ruler.content_fits(self.section, frame.render(*row.span)):
                return [row]
            frame.keys[row.start] = key
        parts = cut_prose(frame.text, row, self.ruler.options.max_size // 16 + 1)
        if self.kind == kinds.TABLE and (key := key or frame.key_of(*row.span)):
            frame.keys.update({part.start: key for part in parts if part.start >= key[1]})
            if not parts and row.start in frame.keys:
                del frame.keys[row.start]
                return [row]
        if row.start in frame.bare:
            frame.bare.update([part.start for part in parts])
        return parts

    def _take(self, todo: list[Piece], lead: str) -> list[Piece]:
        """At least one row. Code reads best in few pieces, so only tables stop at the target."""
        size_of, options, frame = self.ruler.size_of, self.ruler.options, self.frame
        goal = options.target_size if self.kind == kinds.TABLE else self.room
        rows = [todo.pop()]
        start = rows[0].start
        size = size_of(self._render(lead, start, start)) + size_of(frame.between(*rows[0].span))
        while todo and (size < goal or self._is_short_tail(todo, rows[-1].end, size)):
            size += size_of(frame.between(rows[-1].end, todo[-1].end))
            if size > self.room or not self._may_share(start, todo[-1].start):
                break
            rows.append(todo.pop())
        return rows

    def _may_share(self, first: int, later: int) -> bool:
        """A cell that is repeated from above must not seem to span the rows of the next group."""
        bare, inherited = self.frame.bare, self.frame.inherited
        return (first in bare) == (later in bare) and (first not in inherited or later in inherited)

    def _is_short_tail(self, todo: list[Piece], start: int, size: int) -> bool:
        least = self.ruler.options.min_size
        if todo[0].end - start > _LONGEST_TOKEN * least:
            return False
        rest = self.ruler.size_of(self.frame.between(start, todo[0].end))
        return rest < least and size + rest <= self.room

    def _render(self, lead: str, start: int, end: int) -> str:
        return lead + self.frame.render(start, end)
