"""Run the core on one call's inputs: whole documents, pages, or chunks that come back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from crumbsplit.adapters.inputs import Input, loader_numbers, page_groups
from crumbsplit.adapters.metadata import (
    InputCitations,
    chunk_metadata,
    document_metadata,
    header_metadata,
    origins,
    page_metadata,
)
from crumbsplit.adapters.settings import Settings
from crumbsplit.chunk import Chunk, store_key
from crumbsplit.chunker import join_pages, read, run_stages, trail_of
from crumbsplit.dedup.boilerplate import SAMPLED_DOCUMENTS, Boilerplate
from crumbsplit.dedup.chunks import Copies, copy_key
from crumbsplit.errors import OptionError
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.headings.outline import Trail
from crumbsplit.markdown.source import Lines
from crumbsplit.options import Options
from crumbsplit.plain.choice import choose_format
from crumbsplit.result import SplitResult

Pages = Sequence[Input]  # of one document


@dataclass(slots=True)
class Output:
    text: str
    metadata: dict[str, Any]  # ours alone, without the input's
    start: int  # in the input's text
    end: int
    key: str | None


class PlacedChunks(NamedTuple):
    """The chunks of one input. Their spans count from `offset` before its text."""

    number: int
    text: str
    chunks: Sequence[Chunk]
    offset: int


def split_inputs(
    inputs: Sequence[Input],
    settings: Settings,
    first_page: int,
    placed: list[PlacedChunks] | None = None,
) -> Iterator[list[Output]]:
    """The outputs of each input in turn.

    `placed` gains the chunks, whose spans sync needs and a framework's documents cannot hold.
    """
    own, options, copies = settings.own, settings.chunker.options, Copies()
    occurrences: dict[str, int] = {}
    parts = _chunks_by_input(inputs, settings, first_page)
    for number, (chunks, result, offset, page, first_line) in enumerate(parts):
        item = inputs[number]
        if placed is not None:
            placed.append(PlacedChunks(number, item.text, chunks, offset))
        shared = document_metadata(result, own)
        outputs: list[Output] = []
        citations = InputCitations(item, page, first_line) if options.add_citations else None
        for chunk in chunks:
            if own["dedup_scope"] == "corpus" and not copies.survives(copy_key(chunk)):
                continue
            # Where pages were joined, a chunk's range may reach beyond its first page.
            start, end = chunk._range[0] - offset, chunk._range[1] - offset
            if own["join_pages"]:
                start, end = max(start, 0), min(end, len(item.text))
            metadata = shared | chunk_metadata(chunk, item, options)
            # One of our chunks has its keys already, and no longer knows its headings' levels.
            if (headers := own["headers_to_split_on"]) and not item.is_our_chunk:
                metadata.update(header_metadata(chunk, headers))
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


class _InputChunks(NamedTuple):
    """The chunks that start in one input, whose text begins at `offset` in their spans."""

    chunks: Sequence[Chunk]
    result: SplitResult
    offset: int
    page: int | None = None  # the loader's number for an input that was split on its own
    first_line: int = 1  # of the input, as the chunks count lines


def _chunks_by_input(
    inputs: Sequence[Input], settings: Settings, first_page: int
) -> Iterator[_InputChunks]:
    """One part for each input."""
    options = settings.chunker.options
    documents = list(page_groups(inputs, settings.own["group_by"]))
    names, boilerplate = [pages[0].name for pages in documents], None
    if settings.own["drop_boilerplate"]:
        names = [*_distinct(names)]
        boilerplate = _learn(documents, names, options)
    numbered = loader_numbers(documents, first_page)
    for pages, name, numbers in zip(documents, names, numbered, strict=True):
        if pages[0].is_our_chunk:
            yield _split_again(pages[0], options)
        elif settings.own["join_pages"] and len(pages) > 1:
            yield from _split_joined(pages, name, options, boilerplate, numbers)
        else:
            trail: Trail = ()
            shared = _with_one_format(options, pages, name)
            for page, number, origin in zip(pages, numbers, origins(pages, options), strict=True):
                fitted = with_room_for_metadata(shared, [page])
                result = run_stages(
                    fitted, page.text, name, trail, None, boilerplate, page.title, origin
                )
                trail = result._trail
                yield _InputChunks(result.chunks, result, 0, None if page.page is None else number)


def _with_one_format(options: Options, pages: Pages, name: str | None) -> Options:
    if len(pages) == 1:
        return options
    text = JOINT.join([page.text for page in pages])
    return replace(options, format=choose_format(options.format, name, text))


def _split_again(chunk: Input, options: Options) -> _InputChunks:
    breadcrumbs, skipped = chunk.own_context()
    options = with_room_for_metadata(options, [chunk])
    if chunk.is_stripped:  # what looks like markup in it was escaped, and is text
        options = replace(options, markup="keep", keep_comments=True)
    text, trail = chunk.text[skipped:], trail_of(breadcrumbs)
    (origin,) = origins([chunk], options)
    result = run_stages(options, text, chunk.name, trail, title=chunk.title, origin=origin)
    return _InputChunks(result.chunks, result, -skipped)


def _split_joined(
    pages: Pages,
    name: str | None,
    options: Options,
    boilerplate: Boilerplate | None,
    numbers: list[int],
) -> Iterator[_InputChunks]:
    text, joined = join_pages([page.text for page in pages])
    options = with_room_for_metadata(options, pages)
    origin = origins(pages, options)[0]
    result = run_stages(options, text, name, (), joined, boilerplate, pages[0].title, origin)
    by_page: list[list[Chunk]] = [[] for _ in pages]
    for chunk in result.chunks:
        first, last = (chunk.page_number or 1) - 1, (chunk.page_end or 1) - 1
        by_page[first].append(replace(chunk, page_number=numbers[first], page_end=numbers[last]))
    lines = Lines(text)
    for chunks, start in zip(by_page, joined.starts, strict=True):
        yield _InputChunks(chunks, result, start, None, lines.at(start))


def _distinct(names: list[str | None]) -> Iterator[str]:
    """Boilerplate is kept in one named document, so no two inputs may share a name.

    The number goes in front, as a folder, since a title may be made from the end of the name.
    """
    counts = Counter(names)
    for index, name in enumerate(names):
        yield name if name and counts[name] == 1 else f"input {index}/./{name or '.txt'}"


def _learn(documents: list[Pages], names: list[str | None], options: Options) -> Boilerplate:
    named = [pair for pair in zip(names, documents, strict=True) if not pair[1][0].is_our_chunk]
    sample = named[:: -(-len(named) // SAMPLED_DOCUMENTS) or 1]
    texts = ((str(name), join_pages(page.text for page in pages)[0]) for name, pages in sample)
    parsed = ((name, read(options, text, name)[0]) for name, text in texts)
    return Boilerplate.learn(pair for pair in parsed if pair[1].format == "markdown")


def with_room_for_metadata(options: Options, pages: Sequence[Input]) -> Options:
    """Options whose limit covers the longest frame among the pages, as a chunk may get any."""
    framed = [page for page in pages if page.frame]
    if not framed:
        return options
    measure, prefix = options.length_function, options.prefix
    page = max(framed, key=lambda page: measure("".join(page.frame)))
    taken = measure(prefix + "".join(page.frame))
    if taken >= options.max_size:
        raise OptionError(
            f"The metadata that is embedded with {page.source or 'a document'!r} takes {taken} of "
            f"the limit of {options.max_size}, and leaves no room for text: add its long keys to "
            f"the document's excluded_embed_metadata_keys, or raise the limit."
        )
    if page.frame[1:] == ("",):
        return replace(options, prefix=prefix + page.frame[0])
    return replace(
        options, prefix="", length_function=lambda text: measure(prefix + text.join(page.frame))
    )
