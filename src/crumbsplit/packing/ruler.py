"""All measuring: the size of a range, and whether a chunk fits with its context line."""

from crumbsplit.markdown.document import JOINT, Document
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.options import Options
from crumbsplit.packing.draft import CLASSIC_LABEL, ELLIPSIS, context_line, context_lines
from crumbsplit.sizing import counter_for

_CHARS_PER_TOKEN = 3  # a low guess


class Ruler:
    """Characters add up. Tokens nearly do, so their sums are estimates to be checked."""

    def __init__(self, document: Document, options: Options) -> None:
        self.document = document
        self.text = document.source.text
        self.options = options
        self.counts_chars = options.length_function is len
        self._counter = counter_for(options.length_function)
        self._base = self._counter.count("")  # special tokens, counted once per chunk
        prefix_size = self._counter.count(options.prefix) - self._base if options.prefix else 0
        self._longest_context = (options.max_size - prefix_size) // 3
        self._least_room = options.max_size - prefix_size - self._longest_context - len(JOINT)
        self._label = "" if options.preset else CLASSIC_LABEL
        self.longest_opener = (
            options.max_size * (1 if self.counts_chars else _CHARS_PER_TOKEN) // 6 + 8
        )
        self._contexts: dict[TreeSection, str] = {}
        self._rooms: dict[TreeSection, int] = {}

    def is_range_within(self, start: int, end: int, limit: int) -> bool:
        """Whether a range's size is at most `limit`, which often takes less counting to tell."""
        if self.counts_chars:
            return end - start <= limit
        return self._counter.is_within(self.text[start:end], limit + self._base)

    def size_of(self, text: str) -> int:
        return self._counter.count(text) - self._base if text else 0

    def context(self, section: TreeSection) -> str:
        line = self._contexts.get(section)
        if line is None:
            line = ""
            if self.options.context and section.path:
                line = context_line(self._label, section.path, self._counter, self._longest_context)
            self._contexts[section] = line
        return line

    def shortens(self, section: TreeSection) -> bool:
        """Whether the section's context line leaves out words of its path."""
        line = self.context(section)
        return self.options.context and bool(section.path) and (not line or ELLIPSIS in line)

    def room(self, section: TreeSection) -> int:
        """How much content a chunk under `section` can hold."""
        room = self._rooms.get(section)
        if room is None:
            taken = self._counter.count(self.options.prefix + context_lines(self.context(section)))
            room = self._rooms[section] = self.options.max_size - taken
        return room

    def size(self, section: TreeSection, content: str) -> int:
        """What the content takes of that room, by a count of the final text."""
        if self.counts_chars:
            return len(content)
        text = self.options.prefix + context_lines(self.context(section)) + content
        return self._counter.count(text) - self.options.max_size + self.room(section)

    def fits(self, section: TreeSection, content: str, spare: int = 0) -> bool:
        """Whether the final text is within the limit, with so much to spare."""
        if self.counts_chars:
            size = len(content) + spare
            return size <= self._least_room or size <= self.room(section)
        return self.text_fits(context_lines(self.context(section)) + content, spare)

    def text_fits(self, text: str, spare: int = 0) -> bool:
        return self._counter.is_within(self.options.prefix + text, self.options.max_size - spare)
