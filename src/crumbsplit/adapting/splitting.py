"""Split one call's inputs, and give each chunk flat metadata."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from crumbsplit.adapting.citations import Citations
from crumbsplit.adapting.inputs import Input
from crumbsplit.adapting.metadata import chunk_metadata, document_metadata, page_metadata
from crumbsplit.adapting.settings import Settings
from crumbsplit.adapting.stages import parts_of
from crumbsplit.chunk import store_key
from crumbsplit.dedup.copies import Copies, copy_key
from crumbsplit.errors import OptionError


@dataclass(slots=True)
class Output:
    text: str
    metadata: dict[str, Any]  # ours alone, without the input's
    start: int  # in the input's text
    end: int
    key: str | None


def split_inputs(
    inputs: Sequence[Input], settings: Settings, first_page: int
) -> Iterator[list[Output]]:
    """The outputs of each input in turn."""
    own, options, copies = settings.own, settings.chunker.options, Copies()
    occurrences: dict[str, int] = {}
    parts = parts_of(inputs, settings, first_page)
    for item, (chunks, result, offset, page, first_line) in zip(inputs, parts, strict=True):
        shared = document_metadata(result, own)
        outputs: list[Output] = []
        citations = Citations(item, page, first_line) if options.add_citations else None
        for chunk in chunks:
            if own["dedup_scope"] == "corpus" and not copies.survives(copy_key(chunk, options)):
                continue
            # Where pages were joined, a chunk's spans may reach beyond its first page.
            start, end = chunk.spans[0][0] - offset, chunk.spans[-1][1] - offset
            if own["join_pages"]:
                start, end = max(start, 0), min(end, len(item.text))
            metadata = shared | chunk_metadata(chunk, item, options)
            if own["add_positions"]:
                metadata.update(start_index=start, end_index=end, chunk_index=len(outputs))
            if own["add_positions"] or own["join_pages"]:
                metadata.update(page_metadata(chunk, item))
            if citations:
                metadata.update(citations.metadata(chunk, len(outputs)))
            key = _stable_id(item, chunk.text, occurrences) if own["stable_ids"] else None
            outputs.append(Output(chunk.text, metadata, start, end, key))
        yield outputs


def _stable_id(item: Input, text: str, occurrences: dict[str, int]) -> str:
    if item.source is None:
        raise OptionError(
            "stable_ids needs a source: put file_path, source, file_name or url in the metadata."
        )
    place = [item.source] if item.page is None else [item.source, str(item.page)]
    first = store_key(*place, text, 0)
    occurrence = occurrences[first] = occurrences.get(first, -1) + 1
    return store_key(*place, text, occurrence) if occurrence else first
