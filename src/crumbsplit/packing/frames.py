"""Take a protected block apart into rows, and the frame to repeat around them."""

from bisect import bisect_left
from dataclasses import dataclass, field

from crumbsplit.chunk import Span
from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.headings.outline import Section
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
from crumbsplit.packing.ruler import Ruler

_LONGEST_CELL = 500  # that is repeated for the rows that it spans

_OPENING_FENCE = compile_pattern(r"[-+*>0-9.) \t]*+(```++|~~~++)")
_TICKS = frozenset({"yes", "no", "true", "false", "x", "y", "*", "✓", "✔", "✅"})
_FIRST_CELL = compile_pattern(
    r"[ \t>]*+\|((?:[^|\\\n]|\\.)*+)\||<tr[^<>]*+>\s*+<t[dh][^<>]*+>((?s:.*?))</t[dh]>"
)
_CELL_PADDING = compile_pattern(r"(?<=\|[ ])[ ]++|(?<![ ])[ ]+(?=[ ]\|)")
_SURPLUS_DASHES = compile_pattern(r"(?<=---)-++|(?<====)=++")


@dataclass(slots=True)
class Frame:
    text: str
    rows: list[Span]  # a group of rows counts as one
    head: Span | None = None
    foot: Span | None = None
    groups: dict[Span, list[Span]] = field(default_factory=dict)
    inherited: dict[int, Inherited] = field(default_factory=dict)  # by the row's start
    # The first cell of the row, or of the group of rows, that a piece starts in the middle of.
    keys: dict[int, Span] = field(default_factory=dict)
    longest_key: int = 0
    bare: set[int] = field(default_factory=set)  # the starts of rows that go without the frame
    is_drawn: bool = False  # a row may have many lines
    is_tight: bool = False  # cell padding is dropped
    surplus: list[Span] = field(default_factory=list)  # dashes that only pad a rule

    def ranges(self, start: int, end: int) -> list[Span]:
        """What the piece with the rows from `start` to `end` is made of."""
        head, foot = self._around(start)
        rows = self._with_inherited(start, end)
        return [kept for span in (*head, *rows, *foot) for kept in self._less_surplus(*span)]

    def render(self, start: int, end: int) -> str:
        head, foot = self._around(start)
        rows = "".join([self.between(*span) for span in self._with_inherited(start, end)])
        above, below = ([self.between(*span) for span in spans] for spans in (head, foot))
        return "\n".join([*above, rows, *below])

    def seam(self, before: int, start: int) -> tuple[int, int] | None:
        """What a join takes off the pieces whose rows begin at `before` and at `start`."""
        head, _ = self._around(start)
        skip = sum([len(self.between(*span)) + 1 for span in head])
        if not self.head or (before in self.bare and start in self.bare):
            return (0, skip) if skip else None
        if before in self.bare or start in self.bare or start in self.inherited:
            return 0, 0  # each stays a table of its own
        return len(self.between(*self.foot)) + 1 if self.foot else 0, skip

    def key_of(self, start: int, end: int) -> Span | None:
        """A row's first cell, if it has words and is short enough to repeat."""
        is_row = self.text[start - 1 : start] in "\n>" and not self.is_drawn
        found = _FIRST_CELL.match(self.text, start, min(end, start + self.longest_key))
        return found.span() if is_row and found and plain(found[1] or found[2] or "") else None

    def between(self, start: int, end: int) -> str:
        if not self.is_tight:
            return self.text[start:end]
        kept = [self.text[low:high] for low, high in self._less_surplus(start, end)]
        return _CELL_PADDING.sub("", "".join(kept))

    def _around(self, start: int) -> tuple[list[Span], list[Span]]:
        key = [self.keys[start]] if start in self.keys else []
        if not self.head or start in self.bare:
            return key, []
        return [self.head, *key], [self.foot] if self.foot else []

    def _with_inherited(self, start: int, end: int) -> list[Span]:
        spans = []
        for at, cell in self.inherited.get(start, ()):
            if at <= end:
                spans += [(start, at), cell]
                start = at
        return [*spans, (start, end)]

    def _less_surplus(self, start: int, end: int) -> list[Span]:
        spans = []
        first = bisect_left(self.surplus, (start, start))
        if first and self.surplus[first - 1][1] > start:
            first -= 1
        for low, high in self.surplus[first : bisect_left(self.surplus, (end, end))]:
            spans.append((start, low))
            start = high
        return [(low, high) for low, high in [*spans, (start, end)] if low < high]


def frame_of(ruler: Ruler, section: Section, block: Block) -> Frame:
    text = ruler.text
    table = read_table(text, *block.span) if block.kind == kinds.TABLE else None
    if table and table.body:
        return _table_frame(ruler, section, table)
    lines = lines_of(text, *block.span)
    fence = block.kind == kinds.CODE and _OPENING_FENCE.match(text, *block.span)
    if not fence or len(lines) <= 2:
        return Frame(text, lines)
    last = text[slice(*lines[-1])].lstrip(" \t>")
    frame = Frame(text, lines[1:], lines[0])
    if last.startswith(fence[1]) and not last.strip(fence[1][0]):
        frame = Frame(text, lines[1:-1], lines[0], lines[-1])
    return Frame(text, lines) if _is_wide(frame, ruler, section) else frame


def _is_wide(frame: Frame, ruler: Ruler, section: Section) -> bool:
    return ruler.size_of(frame.render(-1, -1)) > ruler.room(section) // 2


def _table_frame(ruler: Ruler, section: Section, table: Table) -> Frame:
    """The header goes on every piece, without its padding and its title rows if need be."""
    groups = {(rows[0].start, rows[-1].end): [row.span for row in rows] for rows in table.groups()}
    frame = Frame(ruler.text, list(groups), table.head, table.foot)
    frame.groups = {span: rows for span, rows in groups.items() if len(rows) > 1}
    frame.inherited = {
        row.start: tuple([(at, (a, b)) for at, (a, b) in row.inherited if b - a <= _LONGEST_CELL])
        for row in table.body
        if row.inherited
    }
    frame.is_drawn, frame.longest_key = table.syntax in (GRID, DASHED), ruler.longest_opener
    # A merged cell is written once, with blanks under it. Under "yes", a blank means no.
    piped = table.body if table.syntax == PIPES else []
    firsts = [cell.lower() for row in piped if (cell := plain(row.cells[0] if row.cells else ""))]
    may_merge = len(set(firsts) - _TICKS) == len(firsts)
    key = None
    for row in piped if may_merge else ():
        if plain(row.cells[0]):
            key = row
        elif key and (span := frame.key_of(*key.span)):
            frame.keys[row.start] = span
    if table.syntax in (PIPES, GRID):
        widest = frame.render(*max(frame.rows, key=lambda row: row[1] - row[0]))
        if _is_wide(frame, ruler, section) or ruler.size_of(widest) > ruler.room(section):
            found = (_SURPLUS_DASHES.finditer(ruler.text, *rule) for rule in table.rules)
            frame.is_tight, frame.surplus = True, [run.span() for runs in found for run in runs]
    if not table.head or not _is_wide(frame, ruler, section):
        return frame
    shortest = min(table.body, key=lambda row: row.end - row.start)
    is_too_tall = len(table.header) > 1 and not ruler.content_fits(
        section, frame.render(*shortest.span)
    )
    may_part = table.syntax == PIPES and (is_too_tall or is_placeholder(table.rows[0]))
    above = _cut_to_names(frame, table) if may_part else []
    if is_too_tall and not above:
        return _table_frame(ruler, section, table.with_top_header())
    if _is_wide(frame, ruler, section):
        _keep_head_where_it_fits(frame, ruler, section)
    frame.rows[:0] = above
    frame.bare.update([start for start, _ in above])
    return frame


def _cut_to_names(frame: Frame, table: Table) -> list[Span]:
    """Leave only the last header row to repeat, and return the title rows above it."""
    if len(table.header) < 2 or not is_complete(names := table.header[-1]):
        return []
    start = table.header[0].start
    title = frame.text[start : names.start].rstrip()
    if not any(map(str.isalnum, title)):
        return []
    frame.head = names.span
    return [(start, start + len(title))]


def _keep_head_where_it_fits(frame: Frame, ruler: Ruler, section: Section) -> None:
    """A row that does not fit under a wide header goes without it, rather than in shreds."""
    rows, bare = frame.rows, {start for start, _ in frame.rows}
    if ruler.content_fits(section, frame.render(-1, -1)):
        rows, bare = [], set()
        for group in frame.rows:
            is_whole = ruler.content_fits(section, frame.render(*group))
            for row in [group] if is_whole else frame.groups.get(group, [group]):
                rows.append(row)
                if not (is_whole or ruler.content_fits(section, frame.render(*row))):
                    bare.add(row[0])
    if len(bare) < len(rows):
        frame.rows, frame.bare = rows, bare
    else:
        frame.rows = [*filter(None, [frame.head, *frame.rows, frame.foot])]
        frame.head, frame.foot, frame.surplus = None, None, []
