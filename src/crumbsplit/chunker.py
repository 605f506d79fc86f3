"""The stages, in order."""

import gc
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Self, Unpack

from crumbsplit.chunk import Removed
from crumbsplit.dedup.boilerplate import Boilerplate
from crumbsplit.dedup.chunks import drop_repeated_chunks, warn_if_mostly_repeats
from crumbsplit.dedup.sections import Repeats, drop_repeated_sections
from crumbsplit.errors import check_type, checked_strings
from crumbsplit.markdown.document import Document, drop_noise
from crumbsplit.markdown.headings.outline import Trail
from crumbsplit.markdown.inline.links import Link
from crumbsplit.markdown.pages.markers import PageNumbers
from crumbsplit.markdown.reading import read_document
from crumbsplit.markdown.stripping import strip_markup
from crumbsplit.options import (
    ChunkerOptions,
    Options,
    options_for_model,
    resolve_options,
)
from crumbsplit.packing.chunks import render_chunks
from crumbsplit.packing.citations import Citations, Origin
from crumbsplit.packing.packer import pack
from crumbsplit.packing.ruler import Ruler
from crumbsplit.packing.wrappers import keeps_h1_lines, wrappers_to_open
from crumbsplit.plain.choice import choose_format
from crumbsplit.plain.reading import read_plain
from crumbsplit.result import SplitResult, Tally

# Raised by any release that gives other chunks for the same input and options.
ALGORITHM_VERSION = 5

_LARGE = 500_000  # characters


class Chunker:
    """Cuts Markdown or any other text into chunks. It keeps no state, so threads can share one."""

    __slots__ = ("options",)

    def __init__(self, **options: Unpack[ChunkerOptions]) -> None:
        self.options = resolve_options(options)

    @classmethod
    def for_model(
        cls, name: str, max_tokens: int | None = None, **options: Unpack[ChunkerOptions]
    ) -> Self:
        """A chunker that counts in an embedding model's tokens and never passes its window.

        Args:
            name: A name on the Hugging Face Hub, a model's folder or an OpenAI embedding model.
            max_tokens: A limit below the window, or the window of a model that states none.
            **options: Any option but `max_size` and `length_function`. Sizes count tokens.
        """
        return cls(**options_for_model(name, max_tokens, options))

    def split(
        self, text: str, *, source: str | None = None, breadcrumbs: Sequence[str] = ()
    ) -> SplitResult:
        """Split one document, or a text that continues under `breadcrumbs`."""
        return run_stages(self.options, text, source, trail_of(breadcrumbs))

    def split_pages(
        self, pages: Iterable[str], *, source: str | None = None, breadcrumbs: Sequence[str] = ()
    ) -> SplitResult:
        """Split the pages of one document. Spans point into `"\\f".join(pages)`."""
        text, numbers = join_pages(pages)
        return run_stages(self.options, text, source, trail_of(breadcrumbs), numbers)


Chunker.__doc__ = f"{Chunker.__doc__}\n\nArgs:" + "".join(
    f"\n    {name}: {hint.__metadata__[0]}" for name, hint in ChunkerOptions.__annotations__.items()
)


def run_stages(
    options: Options,
    text: str,
    name: str | None,
    trail: Trail = (),
    pages: PageNumbers | None = None,
    boilerplate: Boilerplate | None = None,
    title: str | None = None,
    origin: Origin | None = None,
) -> SplitResult:
    check_type("text", text, str)
    if len(text) > _LARGE and gc.isenabled():
        # The stages make no cycles, and the collector would walk a large document again and again.
        gc.disable()
        try:
            return run_stages(options, text, name, trail, pages, boilerplate, title, origin)
        finally:
            gc.enable()
    if name is not None:
        check_type("source", name, str)
    document, removed = read(options, text, name, trail, title)
    block_count, last_trail = len(document.blocks), document.trail
    cites, repeats, links = options.add_citations, Repeats([], 0, 0), list[Link]()
    if document.format == "markdown":  # nothing is taken out of any other text
        document, menus = boilerplate.drop_from(document, name) if boilerplate else (document, [])
        document, repeats = drop_repeated_sections(document, name, options.section_dedup)
        document, noise = drop_noise(document, options.keep_comments)
        removed = [*removed, *menus, *repeats.removed, *noise]
        if options.markup == "strip":
            document, markup, links = strip_markup(document, cites)
            removed += markup
    ruler = Ruler(document, options)
    drafts, padding = pack(ruler, name)
    drafts, copies, dropped, distances = drop_repeated_chunks(drafts, ruler, name)
    removed = [*removed, *padding, *dropped]
    removed.sort(key=lambda entry: entry.start)
    citations = (
        Citations(ruler, removed, links, origin or Origin(name or text, "", {})) if cites else None
    )
    chunks = render_chunks(drafts, copies, ruler, text, name, pages or document.pages, citations)

    repeated = sum([len(kept.content) * len(others) for kept, others in copies.items()])
    warn_if_mostly_repeats(name, repeats.chars + repeated, len(text))
    tally = Tally(block_count, repeats.blocks, repeats.chars, distances)
    return SplitResult(
        chunks, removed, document.front_matter, document.format, tally, last_trail, text, options
    )


def read(
    options: Options, text: str, name: str | None, trail: Trail = (), title: str | None = None
) -> tuple[Document, list[Removed]]:
    if choose_format(options.format, name, text) == "text":
        return read_plain(text, name, options, trail, title)
    return read_document(text, name, options, trail, title, wrappers_to_open, keeps_h1_lines)


def trail_of(breadcrumbs: Sequence[str]) -> Trail:
    """Known headings count as levels 1, 2, 3 and so on."""
    if not breadcrumbs:
        return ()
    return tuple(enumerate(checked_strings("breadcrumbs", breadcrumbs), start=1))


def join_pages(pages: Iterable[str]) -> tuple[str, PageNumbers]:
    pages = checked_strings("pages", pages)
    starts = list(accumulate((len(page) + 1 for page in pages[:-1]), initial=0))
    return "\f".join(pages), PageNumbers(starts, list(range(1, len(starts) + 1)))
