"""The flat metadata that the adapters give a chunk, citations included."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from copy import deepcopy
from dataclasses import replace
from typing import Any

from crumbsplit.adapters.inputs import (
    ANCHOR,
    BREADCRUMBS,
    CHUNK_MARKUP,
    CHUNK_TYPE,
    CONTENT_MD5,
    Input,
)
from crumbsplit.adapters.settings import OwnOptions
from crumbsplit.chunk import CITATION_KEYS, Chunk
from crumbsplit.markdown.source import Lines, storable
from crumbsplit.options import Options
from crumbsplit.packing.citations import Origin
from crumbsplit.packing.draft import SEPARATOR
from crumbsplit.result import SplitResult

_IMMUTABLE = frozenset({str, int, float, bool, type(None)})

# A chunk that is split again no longer has the user's text, so its pieces cite what it cites.
_INHERITED = ("start_line", "end_line", "page_number", "page_end", "section_key", "links")


def merged_metadata(inherited: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    if _IMMUTABLE.issuperset(map(type, inherited.values())):
        return {**inherited, **ours}
    return {**deepcopy(dict(inherited)), **ours}


def chunk_metadata(chunk: Chunk, item: Input, options: Options) -> dict[str, Any]:
    metadata = {
        BREADCRUMBS: SEPARATOR.join(chunk.breadcrumbs),
        CHUNK_TYPE: chunk.type,
        CONTENT_MD5: chunk.id,
    }
    inherited = item.metadata if item.is_our_chunk else {}
    if options.preset or options.add_citations:
        metadata[ANCHOR] = chunk.anchor or inherited.get(ANCHOR, "")
    # A chunk that comes back to be split again must not be stripped twice. The preset's chunks
    # are stripped and have an anchor, so only a chunk that breaks that pattern needs this key.
    is_stripped = options.markup == "strip" or item.is_stripped
    if is_stripped != (ANCHOR in metadata or ANCHOR in inherited) or CHUNK_MARKUP in inherited:
        metadata[CHUNK_MARKUP] = "strip" if is_stripped else "keep"
    return metadata


def header_metadata(chunk: Chunk, headers: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The keys that LangChain's `MarkdownHeaderTextSplitter` would add."""
    titles = dict(chunk._headings)
    return {key: titles[len(marks)] for marks, key in headers if len(marks) in titles}


def page_metadata(chunk: Chunk, item: Input) -> dict[str, int]:
    """Pages from 1, or 0 where unknown. A loader's own `page_number` is never changed."""
    first, last = chunk.page_number or 0, chunk.page_end or 0
    own = item.metadata.get("page_number")
    if own is None:
        return {"page_number": first, "page_end": last}
    return {"page_end": own + last - first if isinstance(own, int) else last}


def document_metadata(result: SplitResult, own: OwnOptions) -> dict[str, Any]:
    metadata = result.stats.section_metrics() if own["add_dedup_metrics"] else {}
    if own["add_front_matter"]:
        for key, value in result.front_matter.items():
            metadata[storable(f"front_matter_{key}")] = _flat(value)
    return metadata


def _flat(value: object) -> str | int:
    """The value as a str or an int, which every vector store takes. Redis takes no boolean."""
    if type(value) is int and abs(value) < 2**63:
        return value
    if isinstance(value, bool | list | dict):
        try:
            value = json.dumps(value, ensure_ascii=False, default=str)
        except TypeError:  # YAML allows dates as keys
            value = str(value)
    return "" if value is None else storable(str(value))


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
    headings: dict[tuple[str, ...], int] = {}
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


class InputCitations:
    """The keys for the chunks that start in one input."""

    def __init__(self, item: Input, page: int | None, first_line: int) -> None:
        self._item, self._page, self._shift = item, page, first_line - 1
        self._last_line = Lines(item.text).at(len(item.text.rstrip()))

    def metadata(self, chunk: Chunk, index: int) -> dict[str, Any]:
        item = self._item
        if self._page is not None:
            chunk = replace(chunk, page_number=self._page, page_end=self._page)
        metadata: dict[str, Any] = dict(zip(CITATION_KEYS, chunk._citation, strict=True))
        # As with offsets, the lines of a chunk of joined pages refer to the first of them.
        for key, line in (("start_line", chunk.start_line), ("end_line", chunk.end_line)):
            metadata[key] = min(max((line or 1) - self._shift, 1), self._last_line)
        metadata.update(page_metadata(chunk, item), chunk_index=index)
        if item.is_our_chunk:
            metadata |= {key: item.metadata[key] for key in _INHERITED if key in item.metadata}
        return metadata
