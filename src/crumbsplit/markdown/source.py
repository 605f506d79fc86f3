"""The text that the stages work on, and the way back to the caller's offsets."""

from array import array
from bisect import bisect_left, bisect_right
from codecs import utf_32_encode
from operator import attrgetter

from crumbsplit.chunk import RemovalReason, Removed, Span, new_removed
from crumbsplit.errors import LimitError
from crumbsplit.markdown.patterns import compile_pattern

MAX_CHARS = 500_000_000

Edit = tuple[int, int, str]  # a range, and the white space that replaces it

_START = attrgetter("start")
_CRLF = compile_pattern("\r\n")
_SURROGATE = compile_pattern("[\ud800-\udfff]")
_ENCODED_AT_ONCE = 1 << 20


class Source:
    """A document with `\\n` line ends, no BOM, NUL or lone surrogate, and later cuts made."""

    __slots__ = ("_bom", "_crlfs", "_cuts", "is_verbatim", "removed", "text")

    def __init__(self, original: str) -> None:
        if len(original) > MAX_CHARS:
            raise LimitError(
                f"The text has {len(original):,} characters, and the limit is {MAX_CHARS:,}. "
                f"Divide it into several documents."
            )
        text = original.lstrip("\ufeff")
        self._bom = len(original) - len(text)
        self.removed = [Removed(0, self._bom, "byte_order_mark")] if self._bom else []
        self._crlfs: array[int] | tuple[()] = ()
        if "\r" in text:
            found = enumerate(_CRLF.finditer(text))
            self._crlfs = array("q", (crlf.start() - count for count, crlf in found))
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.text = storable(text)
        self._cuts: list[_Cuts] = []
        self.is_verbatim = not (self._bom or self._crlfs)

    def cut(self, edits: list[Edit]) -> None:
        """Apply edits, given in order. Record the text that they lose with `remove` first."""
        if edits:
            cuts = _Cuts(self.text, edits)
            self.text, cuts.text = cuts.text, ""
            self._cuts.insert(0, cuts)
            self.is_verbatim = False

    def remove(self, start: int, end: int, reason: RemovalReason, kept: Span | None = None) -> None:
        if self.is_verbatim:
            self.removed.append(new_removed(start, end, reason, kept))
        else:
            kept = kept and self.extent(*kept)
            self.removed += (Removed(*span, reason, kept) for span in self.spans(start, end))

    def removed_in_order(self) -> list[Removed]:
        return sorted(self.removed, key=_START) if len(self.removed) > 1 else self.removed

    def spans(self, start: int, end: int) -> list[Span]:
        """The caller's ranges that make up a range of `text`."""
        spans = [(start, end)]
        for cuts in self._cuts:
            spans = [before for span in spans for before in cuts.undo(*span)]
        crlfs, bom = self._crlfs, self._bom
        return [
            (start + bom + bisect_left(crlfs, start), end + bom + bisect_left(crlfs, end))
            for start, end in spans
        ]

    def extent(self, start: int, end: int) -> Span:
        spans = self.spans(start, end)
        return spans[0][0], spans[-1][1]


class _Cuts:
    """One round of edits, as the stretches of text that it kept."""

    __slots__ = ("lengths", "new_starts", "old_starts", "text")

    def __init__(self, text: str, edits: list[Edit]) -> None:
        self.old_starts: list[int] = []
        self.new_starts: list[int] = []
        self.lengths: list[int] = []
        parts = []
        old = new = 0
        for start, end, replacement in (*edits, (len(text), len(text), "")):
            parts += [text[old:start], replacement]
            self.old_starts.append(old)
            self.new_starts.append(new)
            self.lengths.append(start - old)
            old, new = end, new + start - old + len(replacement)
        self.text = "".join(parts)

    def undo(self, start: int, end: int) -> list[Span]:
        spans = []
        first = bisect_right(self.new_starts, start) - 1
        for index in range(first, bisect_left(self.new_starts, end)):
            new, old = self.new_starts[index], self.old_starts[index]
            low, high = max(start - new, 0), min(end - new, self.lengths[index])
            if low < high:
                spans.append((old + low, old + high))
        return spans


def storable(text: str) -> str:
    """Replace what vector stores refuse, keeping the length."""
    if not text.isascii():
        try:  # encoding finds a surrogate many times faster than a search does
            for start in range(0, len(text), _ENCODED_AT_ONCE):
                utf_32_encode(text[start : start + _ENCODED_AT_ONCE])
        except UnicodeEncodeError:
            text = _SURROGATE.sub("\ufffd", text)
    return text.replace("\0", "\ufffd") if "\0" in text else text
