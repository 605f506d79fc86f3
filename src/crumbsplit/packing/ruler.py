"""All measuring: the size of a range, and whether a chunk fits with its context line."""

from bisect import bisect_left
from itertools import accumulate

from crumbsplit.markdown.document import JOINT, Document
from crumbsplit.markdown.outline import Section
from crumbsplit.options import Options
from crumbsplit.packing.context import CONTEXT, SEPARATOR, context_line
from crumbsplit.sizing import NAMED_LENGTHS


class Ruler:
    """Characters add up. Tokens nearly do, so their sums are estimates that `fits` checks."""

    __slots__ = (
        "_base",
        "_gaps",
        "_lost",
        "_prefixes",
        "_rooms",
        "counts_chars",
        "document",
        "is_predictable",
        "measure",
        "options",
    )

    def __init__(self, document: Document, options: Options) -> None:
        self.document = document
        self.options = options
        self.measure = options.length_function
        self.counts_chars = self.measure is len
        # For these, an estimate well under the limit needs no second count.
        self.is_predictable = self.counts_chars or type(self.measure) in NAMED_LENGTHS
        self._base = self.measure("")  # special tokens, counted once per chunk
        self._prefixes: dict[Section, str] = {}
        self._rooms: dict[Section, int] = {}
        self._gaps: dict[str, int] = {"": 0}
        self._lost: list[int] = []
        if document.hole_starts:
            holes = zip(document.hole_starts, document.hole_ends, strict=True)
            self._lost += accumulate((end - start - len(JOINT) for start, end in holes), initial=0)

    def size(self, start: int, end: int) -> int:
        if not self.counts_chars:
            return self.size_of(self.document.content(start, end))
        if not self._lost:
            return end - start
        holes = self.document.hole_starts
        return (
            end
            - start
            - self._lost[bisect_left(holes, end)]
            + self._lost[bisect_left(holes, start)]
        )

    def size_of(self, text: str) -> int:
        if len(text) > 2:
            return self.measure(text) - self._base
        if text not in self._gaps:
            self._gaps[text] = self.measure(text) - self._base
        return self._gaps[text]

    def prefix(self, section: Section) -> str:
        """The context line of a section, and the blank line after it."""
        prefix = self._prefixes.get(section)
        if prefix is None:
            prefix, limit = "", self.options.max_size // 3
            if self.options.context and (path := section.path):
                if self.counts_chars and sum(map(len, path)) <= limit:
                    prefix = f"{CONTEXT}{SEPARATOR.join(path)}{JOINT}"
                if not 0 < len(prefix) <= limit:
                    line = context_line(path, self.measure, limit)
                    prefix = line and line + JOINT
            self._prefixes[section] = prefix
        return prefix

    def room(self, section: Section) -> int:
        """How much content a chunk under `section` can hold."""
        room = self._rooms.get(section)
        if room is None:
            room = self._rooms[section] = self.options.max_size - self.measure(self.prefix(section))
        return room

    def fits(self, section: Section, start: int, end: int, estimate: int, trust: bool) -> bool:
        """With `trust`, an estimate that is not close to the limit settles it."""
        room = self.room(section)
        if self.counts_chars or (trust and abs(estimate - room) > room // 10 + 8):
            return estimate <= room
        return self.holds(section, self.document.content(start, end))

    def holds(self, section: Section, content: str) -> bool:
        """Whether the final text is within the limit, by measuring it."""
        return self.measure(self.prefix(section) + content) <= self.options.max_size
