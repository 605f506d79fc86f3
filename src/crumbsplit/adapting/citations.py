"""Citations in terms of a framework's inputs: their metadata, their pages and their lines."""

from collections import Counter
from collections.abc import Sequence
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
        {repr(pair) for pair in page.metadata.items() if isinstance(pair[1], str | int | float)}
        for page in pages
    ]
    shared = set.intersection(*facts)
    document = "".join(sorted(shared)) + ("" if pages[0].source else pages[0].text)
    headings: Counter[tuple[str, ...]] = Counter()
    return [Origin(document, "".join(sorted(own - shared)), headings) for own in facts]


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
