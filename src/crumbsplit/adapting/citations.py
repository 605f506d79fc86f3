"""Citations in terms of a framework's inputs: their metadata, their pages and their lines."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from crumbsplit.adapting.inputs import Input
from crumbsplit.adapting.metadata import page_metadata
from crumbsplit.chunk import CITATION_KEYS, Chunk
from crumbsplit.markdown.source import Lines
from crumbsplit.options import Options
from crumbsplit.rendering.citations import Origin

# A chunk that is split again no longer has the user's text, so its pieces cite what it cites.
_INHERITED = ("start_line", "end_line", "page_number", "page_end", "section_key", "links")


def origins(pages: Sequence[Input], options: Options) -> list[Origin | None]:
    """Metadata tells two versions of one source apart. What all pages share is the document's."""
    if not options.add_citations:
        return [None] * len(pages)
    facts = [
        {repr((key, _stable(value))) for key, value in page.metadata.items() if value is not None}
        for page in pages
    ]
    shared = set.intersection(*facts)
    document = "".join(sorted(shared)) + ("" if pages[0].source else pages[0].text)
    headings: Counter[tuple[str, ...]] = Counter()
    return [Origin(document, "".join(sorted(own - shared)), headings) for own in facts]


def _stable(value: object) -> object:
    """The same in every process, which a set's order and an object's address are not."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        return sorted(repr(_stable(item)) for item in items)
    if isinstance(value, list | tuple):
        return [_stable(item) for item in value]
    return re.sub(r" at 0x\w+", "", str(value))


class Citations:
    """The keys for the chunks that start in one input."""

    def __init__(self, item: Input, page: int | None, first_line: int) -> None:
        self._item, self._page, self._shift = item, page, first_line - 1
        self._last_line = Lines(item.text).at(len(item.text.rstrip()))

    def metadata(self, chunk: Chunk, index: int) -> dict[str, Any]:
        item, citation = self._item, chunk.citation
        if self._page is not None:
            chunk = replace(chunk, page_number=self._page, page_end=self._page)
        # As with offsets, the lines of a chunk of joined pages refer to the first of them.
        lines = {
            key: min(max(citation[key] - self._shift, 1), self._last_line)
            for key in ("start_line", "end_line")
        }
        metadata = {key: citation[key] for key in CITATION_KEYS} | lines
        metadata |= page_metadata(chunk, item) | {"chunk_index": index}
        if item.is_our_chunk:
            metadata |= {key: item.metadata[key] for key in _INHERITED if key in item.metadata}
        return metadata
