"""A protected block that is cut: its rows, and the header or fence that is open between them."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import Final

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.document import whole_lines
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.tables.model import (
    DASHED,
    GRID,
    PIPES,
    Inherited,
    Table,
    is_complete,
    is_placeholder,
    plain,
)
from crumbsplit.markdown.tables.syntaxes import lines_of, read_table
from crumbsplit.packing.boundaries import solid_after
from crumbsplit.packing.draft import ROW, BlockPart, Draft, Openers
from crumbsplit.packing.parts import group
from crumbsplit.packing.ruler import Ruler

_LONGEST_CELL = 500  # that is repeated for the rows that it spans

_OPENING_FENCE = compile_pattern(r"[-+*>0-9.) \t]*+(```++|~~~++)")
_TICKS = frozenset({"yes", "no", "true", "false", "x", "y", "*", "✓", "✔", "✅"})
_FIRST_CELL = compile_pattern(
    r"[ \t>]*+\|((?:[^|\\\n]|\\.)*+)\||<tr[^<>]*+>\s*+<t[dh][^<>]*+>((?s:.*?))</t[dh]>"
)
_CELL_PADDING = compile_pattern(r"(?<=\|[ ])[ ]++|(?<![ ])[ ]+(?=[ ]\|)")
_SURPLUS_DASHES = compile_pattern(r"(?<=---)-++|(?<====)=++")
_BEFORE_TEXT = compile_pattern(r"</table>(?:\s*+</\w++>)*+(?=[ \t]*+\n\s*+[^<|])")


class Frame:
    def __init__(
        self, ruler: Ruler, block: BlockPart, head: Span | None, foot: Span | None
    ) -> None:
        self.ruler: Final = ruler
        self.text: Final = ruler.text
        self.block: Final = block
        self.head, self.foot = head, foot
        self.title: list[Span] = []  # what stands above the first row, and may be a piece alone
        self.rows = [(head[1] if head else block.start, foot[0] if foot else block.end)]
        self.row_kind = kinds.CODE  # that of a row which is cut between its lines
        # By a row's start: the cells from rows above that span it, and its key if that is above.
        self.inherited: dict[int, Inherited] = {}
        self.keys: dict[int, Span] = {}
        self.bare: set[int] = set()  # the starts of rows that fit only without the header
        self.is_tight = False  # cell padding is dropped
        self.surplus: list[Span] = []  # dashes that only pad a rule

    def parts(self, start: int, end: int) -> list[BlockPart]:
        """The lead-in from `start`, the rows, and the caption up to `end`.

        The first row takes in the header, and the last the footer. Rows that share a cell are
        one group.
        """
        block, spans = self.block, [*self.title, *self.rows]
        first = len(self.title)
        if self.head and self.rows[0][0] in self.bare:
            spans.insert(first, self.head)
        elif self.head:
            spans[first] = self.head[0], spans[first][1]
        spans[-1] = spans[-1][0], block.end
        rows = [BlockPart(self.row_kind, *span, block.section, block.above) for span in spans]
        cuts = [at for at, row in enumerate(rows) if not at or row.start not in self.inherited]
        groups = [group(rows[low:high]) for low, high in pairwise([*cuts, len(rows)])]
        return [*self._prose(start, block.start), *groups, *self._prose(block.end, end)]

    def _prose(self, start: int, end: int) -> list[BlockPart]:
        lines, block = whole_lines(self.text, start, end), self.block
        if not lines:
            return []
        return [
            BlockPart(kinds.PARAGRAPH, max(lines[0], start), lines[1], block.section, block.above)
        ]

    def drop_head(self) -> None:
        self.head = self.foot = None

    def inside(self, start: int, end: int) -> Span:
        """Where the rest of a row may be cut: in the header or the footer only if that is all."""
        if self.head and start < self.head[1] < end:
            start = self.head[1]
        if self.foot and solid_after(self.text, start) < self.foot[0] < end:
            end = self.foot[0]
        return start, end

    def stop(self, start: int, limit: int) -> int:
        """A piece that lacks the header, or repeats a cell, takes in no row that differs."""
        for low, high in self._below(start, self.rows[0][1]):
            if limit + 1 >= low:  # the room that was kept for the footer is now the range's own
                limit += high - low + 1
        index = self._row_at(start)
        if index < 0:
            return limit
        alike = self.bare if self.rows[index][0] in self.bare else self.inherited
        while self.rows[index][0] in alike and self.rows[index][1] < limit:
            if index + 1 == len(self.rows):
                break
            if self.rows[index + 1][0] not in alike:
                return self.rows[index][1]
            index += 1
        return limit

    def around(self, start: int, has_keys: bool) -> str:
        """All that a piece from `start` adds to its range, if it ends before the block does."""
        foot = self._below(start, self.rows[0][1])
        return "".join(self._texts(self._above(start, has_keys), [], foot))

    def render(self, start: int, end: int, has_keys: bool) -> str:
        above, own = self._above(start, has_keys), self._own(start, end, has_keys)
        return "".join(self._texts(above, own, self._below(start, end)))

    def _texts(self, above: list[Span], own: list[Span], below: list[Span]) -> tuple[str, str, str]:
        return (
            "".join([self._text_of(low, high) + "\n" for low, high in above]),
            "".join([self._text_of(low, high) for low, high in own]),
            "\n" + self._text_of(*below[0]) if below else "",
        )

    def draft(self, start: int, end: int, openers: Openers, lines: str, has_keys: bool) -> Draft:
        block = self.block
        kind = kinds.chunk_type(block.kind) if start < block.end and block.start < end else "text"
        above, below = self._above(start, has_keys), self._below(start, end)
        own = self._own(start, end, has_keys)
        header, rows, footer = self._texts(above, own, below)
        draft = Draft(lines + header + rows + footer, kind, block.section, start, end, "protected")
        spans = [kept for span in (*above, *own, *below) for kept in self._less_surplus(*span)]
        draft.parts, draft.openers, draft.inherits = (*openers, *spans), len(lines), len(own) > 1
        draft.header, draft.footer = len(header), len(footer)
        return draft

    def fits_with_head(self, start: int, end: int) -> bool:
        return self.ruler.fits(self.block.section, self.render(start, end, False))

    def is_wide(self) -> bool:
        """Whether the header and the footer take over half of a chunk."""
        size = self.ruler.size_of(self.around(self.rows[0][0], False))
        return size > self.ruler.room(self.block.section) // 2

    def key_of(self, start: int, end: int) -> Span | None:
        """A row's first cell, if it has words and is short enough to repeat."""
        is_row = self.text[start - 1 : start] in "\n>" and self.row_kind == ROW
        found = _FIRST_CELL.match(self.text, start, min(end, start + self.ruler.longest_opener))
        return found.span() if is_row and found and plain(found[1] or found[2] or "") else None

    def _row_at(self, position: int) -> int:
        """The index of the row that a piece from here starts in, or -1 outside the rows."""
        index = bisect_right(self.rows, (position, self.block.end)) - 1
        return index if position < self.block.end else -1

    def _above(self, start: int, has_keys: bool) -> list[Span]:
        if (index := self._row_at(start)) < 0:
            return []
        row = self.rows[index]
        spans = [self.head] if self.head and row[0] not in self.bare else []
        key = (
            (self.keys.get(row[0]) or (start > row[0] and self.key_of(*row))) if has_keys else None
        )
        return [*spans, key] if key and key[1] <= start else spans

    def _below(self, start: int, end: int) -> list[Span]:
        index = self._row_at(start)
        is_bare = index >= 0 and self.rows[index][0] in self.bare
        return (
            [self.foot]
            if self.foot and self.rows[0][0] < end <= self.foot[0] and not is_bare
            else []
        )

    def _own(self, start: int, end: int, has_keys: bool) -> list[Span]:
        """The range, with the cells that its first row inherits in their columns."""
        spans = []
        for at, cell in self.inherited.get(start, ()) if has_keys else ():
            if at <= end:
                spans += [(start, at), cell]
                start = at
        return [*spans, (start, end)]

    def _text_of(self, start: int, end: int) -> str:
        if not self.is_tight or end <= self.block.start or start >= self.block.end:
            return self.text[start:end]
        low, high = max(start, self.block.start), min(end, self.block.end)
        kept = "".join([self.text[a:b] for a, b in self._less_surplus(low, high)])
        return self.text[start:low] + _CELL_PADDING.sub("", kept) + self.text[high:end]

    def _less_surplus(self, start: int, end: int) -> list[Span]:
        if not self.surplus:
            return [(start, end)] if start < end else []
        spans = []
        first = bisect_left(self.surplus, (start, start))
        if first and self.surplus[first - 1][1] > start:
            first -= 1
        for low, high in self.surplus[first : bisect_left(self.surplus, (end, end))]:
            spans.append((start, low))
            start = high
        return [(low, high) for low, high in [*spans, (start, end)] if low < high]


def frame_of(ruler: Ruler, block: BlockPart) -> Frame:
    text = ruler.text
    if block.kind == kinds.TABLE:
        last_tag = text.rfind("</table>", *block.span)
        if last_tag > 0 and (tags := _BEFORE_TEXT.match(text, last_tag, block.end)):
            # End the table at its closing tags, or each piece would repeat the text after them.
            block = BlockPart(block.kind, block.start, tags.end(), block.section, block.above)
        if (table := read_table(text, *block.span)) and table.body:
            return _table_frame(ruler, block, table)
    fence = block.kind == kinds.CODE and _OPENING_FENCE.match(text, *block.span)
    if fence and len(lines := lines_of(text, *block.span)) > 2:
        last = text[slice(*lines[-1])].lstrip(" \t>")
        is_closed = last.startswith(fence[1]) and not last.strip(fence[1][0])
        frame = Frame(ruler, block, lines[0], lines[-1] if is_closed else None)
        if not frame.is_wide():
            return frame
    return Frame(ruler, block, None, None)


def _table_frame(ruler: Ruler, block: BlockPart, table: Table) -> Frame:
    """The header goes on every piece, without its padding and its title rows if need be."""
    frame = Frame(ruler, block, table.head, table.foot)
    frame.rows = [row.span for row in table.body]
    frame.row_kind = kinds.CODE if table.syntax in (GRID, DASHED) else ROW
    frame.inherited = {
        row.start: tuple([(at, (a, b)) for at, (a, b) in row.inherited if b - a <= _LONGEST_CELL])
        for row in table.body
        if row.inherited
    }
    if table.syntax == PIPES:
        _note_merged_cells(frame, table)
    if table.syntax in (PIPES, GRID):
        widest = max(frame.rows, key=lambda row: row[1] - row[0])
        if frame.is_wide() or not frame.fits_with_head(*widest):
            found = (_SURPLUS_DASHES.finditer(ruler.text, *rule) for rule in table.rules)
            frame.is_tight, frame.surplus = True, [run.span() for runs in found for run in runs]
    if not table.head or not frame.is_wide():
        return frame
    shortest = min(frame.rows, key=lambda row: row[1] - row[0])
    is_too_tall = len(table.header) > 1 and not frame.fits_with_head(*shortest)
    if table.syntax == PIPES and (is_too_tall or is_placeholder(table.rows[0])):
        _cut_to_names(frame, table)
    if is_too_tall and not frame.title:
        return _table_frame(ruler, block, table.with_top_header())
    if frame.is_wide():  # a row that does not fit under it goes without, rather than in shreds
        has_room = ruler.fits(block.section, frame.around(frame.rows[0][0], False))
        frame.bare = {row[0] for row in frame.rows if not (has_room and frame.fits_with_head(*row))}
    return frame


def _note_merged_cells(frame: Frame, table: Table) -> None:
    """A merged cell is written once, with blanks under it. Under "yes", a blank means no."""
    firsts = [plain(row.cells[0] if row.cells else "").lower() for row in table.body]
    filled = [cell for cell in firsts if cell]
    key = None
    for row, cell in zip(table.body, firsts, strict=True):
        if cell:
            key = row
        elif key and (span := frame.key_of(*key.span)):
            frame.keys[row.start] = span
    if len(set(filled) - _TICKS) < len(filled):
        frame.keys.clear()


def _cut_to_names(frame: Frame, table: Table) -> None:
    """Leave only the last header row to repeat, if title rows stand above it."""
    if len(table.header) < 2 or not is_complete(names := table.header[-1]):
        return
    start = table.header[0].start
    title = frame.text[start : names.start].rstrip()
    if any(map(str.isalnum, title)):
        frame.head, frame.title = names.span, [(start, start + len(title))]
