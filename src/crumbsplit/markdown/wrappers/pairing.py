"""Pair the marks that open and close wrappers, and join the blocks between them."""

import re
from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import Final

from crumbsplit.markdown.blocks import kinds
from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Move
from crumbsplit.markdown.wrappers import dialects
from crumbsplit.markdown.wrappers.dialects import Mark, mark_at
from crumbsplit.markdown.wrappers.labels import WrapperLabel, is_aside, read_label

_PAD = r"[ \t>]*+(?:(?:[-+*]|\d++[.)])[ ]++)?+"
_OPENS_LINE = rf"(?:{dialects.MARKER_LINE}|{dialects.INDENTED_LABEL}|<[A-Z][a-z]|\{{[{{%]|\[!)"
# A line that starts with a mark or with something to pass over, and one that may end in a mark.
_STARTS = (
    rf"(?P<pad>{_PAD})(?=[:/!?=<{{`~\[])(?:(?P<fence>```++(?!.*`)|~~~++|<!--)|(?={_OPENS_LINE}))"
)
_FIRST_LINE = compile_pattern(_STARTS, re.MULTILINE)
_LINE = compile_pattern(rf"\n{_STARTS}", re.MULTILINE)
_LINE_OR_END = compile_pattern(rf"\n(?:{_STARTS}|(?P<ending>.++)(?<=[>}}]))", re.MULTILINE)
_CLOSING_TAG = compile_pattern(r"</(?:[A-Z][a-z]|details)")
_SHORTCODE = compile_pattern(r"\{(?:%|\{[<%][ ]*+/|(?<=:::\{))")
# A fence inside other blocks ends with them, at the latest.
_NESTED_FENCE = compile_pattern(
    r"(```++|~~~++).*+(?:\n(?![ \t>]*+\1[`~]*+[ \t]*+$)(?:[ \t>].*+|$))*+(?:\n[ \t>]*+\1.*+)?+",
    re.MULTILINE,
)
_TAG_OR_CODE = compile_pattern(r"`[^`\n]++`|(<(?=/?(?:[A-Z][a-z]|details))|\{(?=[{%]))")
_INDENTED_BODY = compile_pattern(
    r"(?P<pad>[ \t>]*+).*+(?:(?:\n[ \t>]*+$)*+\n(?P=pad)(?:[ ]{4}|[ ]{0,3}\t).*+)*+", re.MULTILINE
)
_QUOTED_BODY = compile_pattern(r".*+(?:\n[ \t]*+>.*+)*+")
_BLANK = compile_pattern(r"\s*+")
_MAY_CLOSE: Final = frozenset({kinds.LIST, kinds.QUOTE, kinds.HTML, kinds.TABLE, kinds.IMAGE})
_NESTING: Final = frozenset({kinds.CONTAINER, kinds.LIST, kinds.QUOTE})
_START = attrgetter("start")


class Wrapper:
    """Its opening mark runs up to `body_start`, and its closing one, if any, from `body_end`."""

    __slots__ = ("body_end", "body_start", "end", "given", "is_open", "mark", "scope", "start")

    def __init__(
        self, mark: str, scope: str, start: int, body_start: int, body_end: int, end: int
    ) -> None:
        self.mark: Final = mark  # the opening one, as written
        self.scope: Final = scope
        self.start: Final = start
        self.body_start: Final = body_start
        self.body_end: Final = body_end
        self.end: Final = end
        self.given = ""  # a label that is not in the mark, as when a group names its tabs
        self.is_open = False  # its body has been made blocks, under a section of its own

    @property
    def label(self) -> WrapperLabel:
        return (
            read_label(self.mark)
            if self.mark and not self.given
            else WrapperLabel(self.given, self.given)
        )

    @property
    def is_verbatim(self) -> bool:
        return dialects.VERBATIM.match(self.mark) is not None

    def moved(self, move: Move) -> "Wrapper":
        opening = move(self.start, False), move(self.body_start, True)
        closing = move(self.body_end, self.body_end == self.end), move(self.end, True)
        twin = Wrapper(self.mark, self.scope, *opening, *closing)
        twin.given, twin.is_open = self.given, self.is_open
        return twin


def find_wrappers(text: str, blocks: list[Block], short: int) -> list[Wrapper]:
    """The wrappers at any depth, in order. Their marks are read by line, whatever the margin.

    A block of up to `short` characters is never cut, so it may be passed over if it is whole.
    """
    wrappers: list[Wrapper] = []
    marks = _marks(text, blocks, short)
    if not marks:
        return wrappers
    levels = [_Level(len(text) + 1)]  # the text, and each indented body that is open
    quote_end = 0
    for mark in marks:
        while levels[-1].end <= mark.start:
            levels.pop()
        if mark.dialect is dialects.ALERT and mark.start < quote_end:
            continue  # only a quote's first such line opens an alert
        if mark.dialect is dialects.INDENTED or mark.dialect is dialects.ALERT:
            lines = _INDENTED_BODY if mark.dialect is dialects.INDENTED else _QUOTED_BODY
            body = lines.match(text, text.rfind("\n", 0, mark.start) + 1)
            assert body
            end = mark.start + len(text[mark.start : body.end()].rstrip())
            wrappers.append(_wrapper(mark, end, end))
            levels.append(_Level(end))
            quote_end = end if mark.dialect is dialects.ALERT else quote_end
        elif wrapper := levels[-1].take(text, mark):
            wrappers.append(wrapper)
    wrappers.sort(key=_START)
    if any("items=" in wrapper.mark or "values=" in wrapper.mark for wrapper in wrappers):
        _name_tabs(wrappers)
    return wrappers


class _Level:
    """The marks that wait for their closing ones."""

    def __init__(self, end: int) -> None:
        self.end: Final = end
        self._open: list[tuple[str, Mark]] = []
        self._counts: dict[str, int] = {}

    def take(self, text: str, mark: Mark) -> Wrapper | None:
        """The wrapper that this mark closes. An `else` closes one and opens the next."""
        is_if = mark.dialect is dialects.TEMPLATE_IF
        key = mark.dialect.first + ("if" if is_if else mark.name)
        if mark.closes and mark.dialect is dialects.FENCE and not self._counts.get(key):
            shorter = self._open[-1][0] if self._open else ""
            key = shorter if key.startswith(shorter) else key  # as pandoc and Docusaurus allow
        wrapper = None
        is_else = is_if and mark.name.startswith("el")
        while (mark.closes or is_else) and not wrapper and self._counts.get(key):
            innermost, opening = self._open.pop()
            self._counts[innermost] -= 1
            if innermost == key and is_else:
                end = opening.end + len(text[opening.end : mark.start].rstrip())
                wrapper = _wrapper(opening, end, end)
            elif innermost == key:
                wrapper = _wrapper(opening, mark.start, mark.start + len(mark.found[0].rstrip()))
        if mark.opens and (wrapper or not is_else):
            self._open.append((key, mark))
            self._counts[key] = self._counts.get(key, 0) + 1
        return wrapper


def _wrapper(opening: Mark, body_end: int, end: int) -> Wrapper:
    written, start = opening.found[0].rstrip(), opening.start
    return Wrapper(written, opening.dialect.scope, start, start + len(written), body_end, end)


def _marks(text: str, blocks: list[Block], short: int) -> list[Mark]:
    """Without tags, only some blocks can hold marks. A tag may stand on any line."""
    closer, brace = text.find("</") if "<" in text else -1, text.find("{")
    if (closer >= 0 and _CLOSING_TAG.search(text, closer)) or (
        brace >= 0 and _SHORTCODE.search(text, brace, text.rfind("}"))
    ):
        code = {b.start: b.end for b in blocks if b.kind == kinds.CODE or b.kind == kinds.COMMENT}
        return _marks_in(text, blocks[0].start, len(text), code) if blocks else []
    marks: list[Mark] = []
    for block in blocks:
        kind = block.kind
        if kind == kinds.PARAGRAPH:
            continue
        start = block.start
        if kind == kinds.MARKER:
            marks += _marks_on_line(text, block.end - len(text[start : block.end].lstrip()))
        elif (kind in _NESTING and block.end - start > short) or (marks and kind in _MAY_CLOSE):
            marks += _marks_in(text, start, block.end, {})
    return marks


def _marks_in(text: str, at: int, end: int, code: dict[int, int]) -> list[Mark]:
    """`code` has the start and end of each top-level block of code or comments."""
    marks: list[Mark] = []
    pattern, line = _LINE, _FIRST_LINE.match(text, at, end)
    while line := line or pattern.search(text, at, end):
        pad = line["pad"]
        if pad is None:
            start, at = line.span("ending")
            marks += _tags(text, start, at, False)
        elif not line["fence"]:
            on_line = _marks_on_line(text, line.end())
            at = on_line[-1].end if on_line else line.end() + 1
            marks += on_line
            if text[line.end()] in "<{":
                pattern = _LINE_OR_END  # a closing tag may follow text
        elif len(pad.expandtabs(4)) < 4 and line.start("pad") in code:
            at = code[line.start("pad")]
        else:
            at = ((pad and _NESTED_FENCE.match(text, line.end("pad"), end)) or line).end()
        line = None
    return marks


def _marks_on_line(text: str, start: int) -> list[Mark]:
    if text[start] in "<{":
        end = text.find("\n", start)
        return _tags(text, start, len(text) if end < 0 else end, True)
    mark = mark_at(text, start, len(text))
    return [mark] if mark else []


def _tags(text: str, start: int, end: int, starts_line: bool) -> list[Mark]:
    marks: list[Mark] = []
    for sign in _TAG_OR_CODE.finditer(text, start, end):
        is_new = sign[1] and (not marks or sign.start() >= marks[-1].end)
        mark = mark_at(text, sign.start(), len(text)) if is_new else None
        # In mid-sentence, `<Tab>` is a key to press.
        if mark and mark.dialect.scope and (starts_line or mark.closes or sign[1] == "{"):
            marks.append(mark)
    return marks


def _name_tabs(wrappers: list[Wrapper]) -> None:
    """Nextra, Fumadocs, Hextra and Docusaurus may list the names of tabs on their group."""
    around: list[tuple[int, list[str], dict[str, str]]] = []  # end, names to come, names by value
    for wrapper in wrappers:
        while around and around[-1][0] <= wrapper.start:
            around.pop()
        if around and around[-1][1]:
            name, own = around[-1][1].pop(), wrapper.label.title
            wrapper.given = around[-1][2].get(own, "") if own else name
        tabs = read_label(wrapper.mark).tabs if "s=" in wrapper.mark else ()
        around.append((wrapper.end, [name for _, name in reversed(tabs)], dict(tabs)))


def join_wrappers(
    text: str, blocks: list[Block], wrappers: list[Wrapper], barriers: list[int]
) -> list[Block]:
    """Make one block of each wrapper that is whole blocks, with no barrier among them.

    Of the marks that stay blocks of their own, say which open a wrapper and which close one.
    """
    if not wrappers:
        return blocks
    starts = [block.start for block in blocks]
    headings = [index for index, block in enumerate(blocks) if block.kind == kinds.HEADING]
    joined: list[Block] = []
    taken = 0
    for wrapper in wrappers:
        is_joinable = wrapper.scope == dialects.ENCLOSING or wrapper.scope == dialects.CONDITION
        if wrapper.is_open or not is_joinable or (joined and wrapper.end <= joined[-1].end):
            continue
        first, last = bisect_right(starts, wrapper.start) - 1, bisect_left(starts, wrapper.end) - 1
        top, bottom = blocks[first], blocks[last]
        is_first = top.kind == kinds.MARKER or (
            top.kind != kinds.CODE and _BLANK.fullmatch(text, top.start, wrapper.start)
        )
        if first < last:  # what follows the closing mark on its line goes along
            is_whole = (
                is_first
                and bottom.kind != kinds.HEADING
                and text.find("\n", wrapper.end, bottom.end) < 0
            )
        else:
            is_paragraph = top.kind == kinds.PARAGRAPH and is_first and top.end == wrapper.end
            is_whole = is_paragraph or top.kind == kinds.MARKER
        if not is_whole or (barriers and _holds(barriers, wrapper)):
            continue
        verbatim = dialects.VERBATIM.match(wrapper.mark)
        # A layout around whole sections must not hide their headings.
        has_heading = bisect_left(headings, first) < bisect_left(headings, last + 1)
        if has_heading and not (verbatim or is_aside(wrapper.mark)):
            continue
        kind = kinds.CODE if verbatim and verbatim[1] else kinds.CONTAINER
        if first < taken:  # it opens on the line that closed the one before
            top = joined.pop()
        joined += blocks[taken:first]
        joined.append(Block(kind, top.start, bottom.end))
        taken = last + 1
    joined += blocks[taken:]
    return [_with_side(text, block) if block.kind == kinds.MARKER else block for block in joined]


def _holds(positions: list[int], wrapper: Wrapper) -> bool:
    return bisect_left(positions, wrapper.start) < bisect_left(positions, wrapper.end)


def _with_side(text: str, block: Block) -> Block:
    start = block.end - len(text[block.start : block.end].lstrip())
    marks = [mark for mark in _marks_on_line(text, start) if not mark.is_empty]
    balance = sum([-1 if mark.closes else 1 for mark in marks])
    kind = kinds.OPENER if balance > 0 else kinds.CLOSER if balance < 0 else kinds.MARKER
    return Block(kind, block.start, block.end)


def with_wrappers(text: str, blocks: list[Block]) -> tuple[list[Block], list[Wrapper]]:
    """Both steps, for a text in which no wrapper will be opened or cut."""
    wrappers = find_wrappers(text, blocks, len(text))
    return join_wrappers(text, blocks, wrappers, []), wrappers
