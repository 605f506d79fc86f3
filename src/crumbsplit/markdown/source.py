"""The text that the stages work on, and the way back to the caller's offsets."""

from array import array
from bisect import bisect_left
from codecs import utf_32_encode
from collections.abc import Sequence
from typing import Final

from crumbsplit.chunk import Removed, Span, make_removed
from crumbsplit.errors import LimitError
from crumbsplit.markdown.offsets import Cuts, Edit, Move, Rewrites, apply_edits
from crumbsplit.markdown.patterns import compile_pattern

MAX_CHARS = 500_000_000

_CRLF = compile_pattern("\r\n")
_SURROGATE = compile_pattern(r"[\ud800-\udfff]")
_ENCODED_AT_ONCE = 1 << 20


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
            later, spans = spans, []
            for low, high in later:
                spans += edits.undo(low, high)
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


def read_source(original: str) -> tuple[Source, list[Removed]]:
    if len(original) > MAX_CHARS:
        raise LimitError(
            f"The text has {len(original):,} characters, and the limit is {MAX_CHARS:,}. "
            f"Divide it into several documents."
        )
    text = original.lstrip("\ufeff")
    bom = len(original) - len(text)
    crlfs: Sequence[int] = ()
    if "\r" in text:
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
