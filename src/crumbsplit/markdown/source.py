"""The text that the stages work on, and the way from each edit back to the caller's offsets."""

from array import array
from bisect import bisect_left, bisect_right
from codecs import utf_32_encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Final

from crumbsplit.chunk import Removed, Span, make_removed
from crumbsplit.errors import LimitError
from crumbsplit.markdown.patterns import compile_pattern

Edit = tuple[int, int, str]  # a range, and what replaces it
Move = Callable[[int, bool], int]  # takes a position, and whether it ends a range, to a later text

_BATCHES, _LEAST_BATCH = 16, 1_000_000
_START = attrgetter("start")
_BLANK = compile_pattern(r"\s*+")

MAX_CHARS = 500_000_000

_CRLF = compile_pattern("\r\n")
_SURROGATE = compile_pattern(r"[\ud800-\udfff]")
_ENCODED_AT_ONCE = 1 << 20


def apply_edits(text: str, start: int, end: int, edits: list[Edit]) -> str:
    """A range of the text after edits, which are in order and inside it."""
    # All the parts of a huge text would be one more copy of it, so they are added in batches.
    edited, parts, batch = "", [], (end - start) // _BATCHES + _LEAST_BATCH
    full = start + batch
    for low, high, replacement in edits:
        parts += [text[start:low], replacement]
        start = high
        if start > full:
            edited += "".join(parts)
            parts, full = [], start + batch
    parts.append(text[start:end])
    edited += "".join(parts)
    return edited


class Cuts:
    """Edits that take text out: a range that crosses one comes back in parts."""

    def __init__(self, edits: list[Edit], length: int) -> None:
        self.old_starts: list[int] = []  # of the stretches that were kept
        self.new_starts: list[int] = []
        self.lengths: list[int] = []
        old = new = 0
        for start, end, replacement in [*edits, (length, length, "")]:
            self.old_starts.append(old)
            self.new_starts.append(new)
            self.lengths.append(start - old)
            old, new = end, new + start - old + len(replacement)

    def undo(self, start: int, end: int) -> list[Span]:
        spans = []
        index = bisect_right(self.new_starts, start) - 1
        while index < len(self.new_starts) and (new := self.new_starts[index]) < end:
            old, length = self.old_starts[index], self.lengths[index]
            low = start - new if start > new else 0
            high = end - new if end - new < length else length
            if low < high:
                spans.append((old + low, old + high))
            index += 1
        return spans

    def back(self, position: int, is_end: bool) -> int:
        index = max(bisect_right(self.new_starts, position - is_end) - 1, 0)
        return self.old_starts[index] + min(position - self.new_starts[index], self.lengths[index])

    def forward(self, position: int, is_end: bool) -> int:
        """A position in what was cut goes to where the cut is."""
        index = bisect_right(self.old_starts, position) - 1
        return self.new_starts[index] + min(position - self.old_starts[index], self.lengths[index])


class Rewrite:
    """A block after edits, and less the blank lines that they left at its edges."""

    def __init__(self, text: str, start: int, end: int, edits: list[Edit]) -> None:
        self.start: Final = start
        self.end: Final = end
        self._edits = edits
        edited = apply_edits(text, start, end, edits).rstrip()
        self._lead = edited.rfind("\n", 0, len(edited) - len(edited.lstrip())) + 1
        self.content: Final = edited[self._lead :]
        self._starts: list[int] = []

    def old_start(self, at: int) -> int:
        if _BLANK.fullmatch(self.content, 0, at):  # a cut may leave the indentation behind
            return self.start
        count = bisect_left(self._new_starts(), at)
        past = self._past(count, at)
        return self._edits[count - 1][0] if past < 0 else self._old_end(count) + past

    def old_end(self, at: int) -> int:
        """Markup that touches the next word is that word's. Any before it ends this range."""
        if at >= len(self.content):
            return self.end
        blank = _BLANK.match(self.content, at)
        count = bisect_right(self._new_starts(), max(at, blank.end() - 1 if blank else 0))
        return self._old_end(count) + max(self._past(count, at), 0)

    def forward(self, position: int, is_end: bool) -> int:
        """Where a position of the block is in the content. A range takes in edits it cuts."""
        count = bisect_left(self._edits, (position, 0, ""))
        at = position - self.start - self._lead
        if count:
            _, end, new = self._edits[count - 1]
            at = self._new_starts()[count - 1]
            if position >= end:
                at += len(new) + position - end
            elif is_end:  # an end inside an edit takes in all of its new text
                at += len(new)
        return min(max(at, 0), len(self.content))

    def _old_end(self, count: int) -> int:
        return self._edits[count - 1][1] if count else self.start

    def _past(self, count: int, at: int) -> int:
        """How far a position in the content is past the first `count` edits."""
        if not count:
            return at + self._lead
        return at - self._starts[count - 1] - len(self._edits[count - 1][2])

    def _new_starts(self) -> list[int]:
        """Worked out on demand, since few blocks are ever cut."""
        if not self._starts:
            shift = -self.start - self._lead
            for start, end, replacement in self._edits:
                self._starts.append(start + shift)
                shift += len(replacement) - (end - start)
        return self._starts


@dataclass(frozen=True, slots=True)
class Rewrites:
    """Edits that take markup out: a range comes back whole, with the markup at its edges."""

    blocks: list[Rewrite]
    new_starts: list[int]

    def undo(self, start: int, end: int) -> list[Span]:
        low, high = self.back(start, is_end=False), self.back(end, is_end=True)
        if low >= high and start < end:  # all of it was put in, as the dash before a label is
            block = self.blocks[bisect_right(self.new_starts, start) - 1]
            return [(block.start, block.end)]
        return [(low, high)]

    def forward(self, position: int, is_end: bool) -> int:
        index = bisect_right(self.blocks, position, key=_START) - 1
        if index < 0:
            return position
        block, start = self.blocks[index], self.new_starts[index]
        if position >= block.end:
            return start + len(block.content) + position - block.end
        return start + block.forward(position, is_end)

    def back(self, position: int, is_end: bool) -> int:
        index = bisect_right(self.new_starts, position - is_end) - 1
        if index < 0:
            return position
        block, at = self.blocks[index], position - self.new_starts[index]
        if at >= len(block.content):
            return block.end + at - len(block.content)
        return block.old_end(at) if is_end else block.old_start(at)


class Source:
    """A document with `\\n` line ends, no BOM, NUL or lone surrogate, and later cuts made."""

    def __init__(
        self, text: str, bom: int, crlfs: Sequence[int], rounds: tuple[Cuts | Rewrites, ...] = ()
    ) -> None:
        self.text: Final = text
        self._bom: Final = bom
        self._crlfs: Final = crlfs
        self._rounds: Final = rounds  # of edits, the last first
        self._is_moved: Final = bool(rounds or crlfs or bom)

    def cut(self, edits: list[Edit]) -> "Source":
        """The text after edits, which are in order."""
        if not edits:
            return self
        length = len(self.text)
        return self.after(apply_edits(self.text, 0, length, edits), Cuts(edits, length))

    def after(self, text: str, edits: Cuts | Rewrites) -> "Source":
        return Source(text, self._bom, self._crlfs, (edits, *self._rounds))

    def back_to(self, earlier: "Source", position: int, is_end: bool) -> int:
        for edits in self._since(earlier):
            position = edits.back(position, is_end)
        return position

    def move_from(self, earlier: "Source") -> Move:
        """What takes a position in a source that this one was made from to its place here."""
        rounds = self._since(earlier)[::-1]

        def move(position: int, is_end: bool) -> int:
            for edits in rounds:
                position = edits.forward(position, is_end)
            return position

        return move

    def _since(self, earlier: "Source") -> tuple[Cuts | Rewrites, ...]:
        return self._rounds[: len(self._rounds) - len(earlier._rounds)]

    def spans(self, start: int, end: int) -> list[Span]:
        """The caller's ranges that make up a range of `text`."""
        spans = [(start, end)]
        if not self._is_moved:
            return spans
        for edits in self._rounds:
            spans = (
                edits.undo(*spans[0])
                if len(spans) == 1
                else [span for later in spans for span in edits.undo(*later)]
            )
        crlfs, bom = self._crlfs, self._bom
        if not (crlfs or bom):
            return spans
        return [
            (low + bom + bisect_left(crlfs, low), high + bom + bisect_left(crlfs, high))
            for low, high in spans
        ]

    def extent(self, start: int, end: int) -> Span:
        if not self._is_moved:
            return start, end
        spans = self.spans(start, end)
        return spans[0][0], spans[-1][1]

    def located(self, removals: list[Removed]) -> list[Removed]:
        """Removals from `text`, in the caller's offsets."""
        if not (removals and self._is_moved):
            return removals
        return [
            make_removed(start, end, entry.reason, entry.kept and self.extent(*entry.kept))
            for entry in removals
            for start, end in self.spans(entry.start, entry.end)
        ]


class Lines:
    """Line numbers in the caller's text, from 1. Offsets that come in order cost one pass."""

    def __init__(self, original: str) -> None:
        self._text = original
        self._has_returns = "\r" in original
        self._offset, self._line = 0, 1

    def at(self, offset: int) -> int:
        start, end = (self._offset, offset) if offset >= self._offset else (offset, self._offset)
        count = self._text.count("\n", start, end)
        if self._has_returns:
            count += self._text.count("\r", start, end) - self._text.count("\r\n", start, end + 1)
        self._line += count if offset >= self._offset else -count
        self._offset = offset
        return self._line


def read_source(original: str, keeps_line_ends: bool = False) -> tuple[Source, list[Removed]]:
    if len(original) > MAX_CHARS:
        raise LimitError(
            f"The text has {len(original):,} characters, and the limit is {MAX_CHARS:,}. "
            f"Divide it into several documents."
        )
    text = original.lstrip("\ufeff")
    bom = len(original) - len(text)
    crlfs: Sequence[int] = ()
    if "\r" in text and not keeps_line_ends:
        found = enumerate(_CRLF.finditer(text))
        crlfs = array("q", (crlf.start() - count for count, crlf in found))
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Source(storable(text), bom, crlfs), [Removed(0, bom, "byte_order_mark")] if bom else []


def storable(text: str) -> str:
    """Replace what vector stores refuse, keeping the length."""
    if not text.isascii():
        try:  # encoding finds a surrogate many times faster than a search does
            for start in range(0, len(text), _ENCODED_AT_ONCE):
                utf_32_encode(text[start : start + _ENCODED_AT_ONCE])
        except UnicodeEncodeError:
            text = _SURROGATE.sub("\ufffd", text)
    return text.replace("\0", "\ufffd") if "\0" in text else text
