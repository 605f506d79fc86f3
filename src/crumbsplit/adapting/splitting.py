"""Split one call's inputs, and give each chunk flat metadata."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from crumbsplit.adapting.inputs import BREADCRUMBS, CHUNK_TYPE, CONTENT_MD5, Input
from crumbsplit.adapting.metadata import document_metadata
from crumbsplit.adapting.pages import page_groups, page_numbers
from crumbsplit.adapting.room import with_room_for_metadata
from crumbsplit.adapting.settings import Settings
from crumbsplit.chunk import Chunk, store_key
from crumbsplit.chunker import join_pages, run_stages, trail_of
from crumbsplit.dedup.copies import Copies
from crumbsplit.errors import OptionError
from crumbsplit.rendering.context import SEPARATOR
from crumbsplit.result import SplitResult, Trail


@dataclass(slots=True)
class Output:
    text: str
    metadata: dict[str, Any]  # ours alone, without the input's
    start: int  # in the input's text
    end: int
    key: str | None


class _Part(NamedTuple):
    """The chunks that start in one input, whose text begins at `offset` in their spans."""

    chunks: Sequence[Chunk]
    result: SplitResult
    offset: int = 0


def split_inputs(
    inputs: Sequence[Input], settings: Settings, first_page: int
) -> Iterator[list[Output]]:
    """The outputs of each input in turn."""
    own, copies = settings.own, Copies()
    occurrences: dict[str, int] = {}
    parts = (
        part
        for group in page_groups(inputs, own["group_by"])
        for part in _split_group(group, settings, first_page)
    )
    for item, (chunks, result, offset) in zip(inputs, parts, strict=True):
        shared = document_metadata(result, own)
        outputs: list[Output] = []
        for chunk in chunks:
            content_md5, text = chunk.id, chunk.text
            if own["dedup_scope"] == "corpus" and not copies.survives(content_md5):
                continue
            # Where pages were joined, a chunk's spans may reach beyond its first page.
            start, end = chunk.spans[0][0] - offset, chunk.spans[-1][1] - offset
            if own["join_pages"]:
                start, end = max(start, 0), min(end, len(item.text))
            metadata = {
                **shared,
                BREADCRUMBS: SEPARATOR.join(chunk.breadcrumbs),
                CHUNK_TYPE: chunk.type,
                CONTENT_MD5: content_md5,
            }
            if own["add_positions"]:
                metadata.update(start_index=start, end_index=end, chunk_index=len(outputs))
            if own["add_positions"] or own["join_pages"]:
                metadata.update(_pages(chunk, item))
            key = _stable_id(item, text, occurrences) if own["stable_ids"] else None
            outputs.append(Output(text, metadata, start, end, key))
        yield outputs


def _split_group(pages: Sequence[Input], settings: Settings, first_page: int) -> Iterator[_Part]:
    options = settings.chunker.options
    if settings.own["join_pages"] and len(pages) > 1:
        text, joined = join_pages([page.text for page in pages])
        result = run_stages(with_room_for_metadata(options, pages), text, pages[0].file, (), joined)
        numbers = page_numbers(pages, first_page)
        by_page: list[list[Chunk]] = [[] for _ in pages]
        for chunk in result.chunks:
            first, last = (chunk.page_number or 1) - 1, (chunk.page_end or 1) - 1
            by_page[first].append(
                replace(chunk, page_number=numbers[first], page_end=numbers[last])
            )
        for chunks, start in zip(by_page, joined.starts, strict=True):
            yield _Part(chunks, result, start)
        return
    trail: Trail = ()
    for page in pages:
        skipped = 0
        if page.is_our_chunk:
            breadcrumbs, skipped = page.own_context()
            trail = trail_of(breadcrumbs)
        result = run_stages(
            with_room_for_metadata(options, [page]), page.text[skipped:], page.file, trail
        )
        trail = result._trail
        yield _Part(result.chunks, result, -skipped)


def _pages(chunk: Chunk, item: Input) -> dict[str, int]:
    """Pages from 1, or 0 where unknown. A loader's own `page_number` is never changed."""
    first, last = chunk.page_number or 0, chunk.page_end or 0
    own = item.metadata.get("page_number")
    if own is None:
        return {"page_number": first, "page_end": last}
    return {"page_end": own + last - first if isinstance(own, int) else last}


def _stable_id(item: Input, text: str, occurrences: dict[str, int]) -> str:
    if item.source is None:
        raise OptionError(
            "stable_ids needs a source: put file_path, source, file_name or url in the metadata."
        )
    place = [item.source] if item.page is None else [item.source, str(item.page)]
    first = store_key(*place, text, 0)
    occurrence = occurrences[first] = occurrences.get(first, -1) + 1
    return store_key(*place, text, occurrence) if occurrence else first
