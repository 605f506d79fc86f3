"""Run the core on one call's inputs: whole documents, pages, or chunks that come back."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from crumbsplit.adapting.citations import origins
from crumbsplit.adapting.inputs import Input
from crumbsplit.adapting.pages import page_groups, page_numbers
from crumbsplit.adapting.room import with_room_for_metadata
from crumbsplit.adapting.settings import Settings
from crumbsplit.chunk import Chunk
from crumbsplit.chunker import join_pages, read, run_stages, trail_of
from crumbsplit.dedup.boilerplate import SAMPLED_DOCUMENTS, Boilerplate
from crumbsplit.markdown.headings.outline import Trail
from crumbsplit.markdown.source import Lines
from crumbsplit.options import Options
from crumbsplit.result import SplitResult

Pages = Sequence[Input]  # of one document


class Part(NamedTuple):
    """The chunks that start in one input, whose text begins at `offset` in their spans."""

    chunks: Sequence[Chunk]
    result: SplitResult
    offset: int
    page: int | None = None  # the loader's number for an input that was split on its own
    first_line: int = 1  # of the input, as the chunks count lines


def parts_of(inputs: Sequence[Input], settings: Settings, first_page: int) -> Iterator[Part]:
    """One part for each input."""
    options = settings.chunker.options
    documents = list(page_groups(inputs, settings.own["group_by"]))
    names, boilerplate = [pages[0].source for pages in documents], None
    if settings.own["drop_boilerplate"]:
        names = [*_distinct(names)]
        boilerplate = _learn(documents, names, options)
    numbered = page_numbers(documents, first_page)
    for pages, name, numbers in zip(documents, names, numbered, strict=True):
        if pages[0].is_our_chunk:
            yield _split_again(pages[0], options)
        elif settings.own["join_pages"] and len(pages) > 1:
            yield from _split_joined(pages, name, options, boilerplate, numbers)
        else:
            trail: Trail = ()
            for page, number, origin in zip(pages, numbers, origins(pages, options), strict=True):
                fitted = with_room_for_metadata(options, [page])
                result = run_stages(
                    fitted, page.text, name, trail, None, boilerplate, page.title, origin
                )
                trail = result._trail
                yield Part(result.chunks, result, 0, None if page.page is None else number)


def _split_again(chunk: Input, options: Options) -> Part:
    breadcrumbs, skipped = chunk.own_context(keep_also_in=options.rules.names_copies)
    options = with_room_for_metadata(options, [chunk])
    if chunk.is_stripped:  # what looks like markup in it was escaped, and is text
        options = replace(options, markup="keep", keep_comments=True)
    text, trail = chunk.text[skipped:], trail_of(breadcrumbs)
    (origin,) = origins([chunk], options)
    result = run_stages(options, text, chunk.source, trail, title=chunk.title, origin=origin)
    return Part(result.chunks, result, -skipped)


def _split_joined(
    pages: Pages,
    name: str | None,
    options: Options,
    boilerplate: Boilerplate | None,
    numbers: list[int],
) -> Iterator[Part]:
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
        yield Part(chunks, result, start, None, lines.at(start))


def _distinct(names: list[str | None]) -> Iterator[str]:
    """Boilerplate stays in the document of a certain name. A folder in front changes no title."""
    counts = Counter(names)
    for index, name in enumerate(names):
        yield name if name and counts[name] == 1 else f"input {index}/./{name or '.md'}"


def _learn(documents: list[Pages], names: list[str | None], options: Options) -> Boilerplate:
    named = [pair for pair in zip(names, documents, strict=True) if not pair[1][0].is_our_chunk]
    sample = named[:: -(-len(named) // SAMPLED_DOCUMENTS) or 1]
    texts = ((str(name), join_pages(page.text for page in pages)[0]) for name, pages in sample)
    return Boilerplate.learn((name, read(options, text, name)[0]) for name, text in texts)
