"""The stages, in order."""

import gc
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Self, Unpack

from crumbsplit.checks import check_type, checked_strings
from crumbsplit.chunk import Removed
from crumbsplit.dedup.boilerplate import Boilerplate
from crumbsplit.dedup.chunks import drop_repeated_chunks, warn_if_mostly_repeats
from crumbsplit.dedup.sections import drop_repeated_sections
from crumbsplit.drafts.ruler import Ruler
from crumbsplit.markdown.document import Document, drop_noise
from crumbsplit.markdown.headings.outline import Trail
from crumbsplit.markdown.opening import Fits
from crumbsplit.markdown.pages.markers import PageNumbers
from crumbsplit.markdown.reading import read_document
from crumbsplit.options import (
    ChunkerOptions,
    DedupMode,
    LengthFunction,
    Markup,
    Options,
    OversizedPolicy,
    Preset,
    Site,
    options_for_model,
    resolve_options,
)
from crumbsplit.packing.packer import pack
from crumbsplit.rendering.chunks import render_chunks
from crumbsplit.rendering.citations import Origin, with_citations
from crumbsplit.result import SplitResult, Tally
from crumbsplit.stripping.stage import Stripper, strip_markup

# Raised by any release that gives other chunks for the same input and options.
ALGORITHM_VERSION = 4

_LARGE = 500_000  # characters


class Chunker:
    """Cuts Markdown into chunks. It keeps no state, so threads can share one.

    Args:
        preset: `"retrieval"` sets other defaults: a chunk for each section, without markup, within
            1,000 characters. Any option given beside it wins.
        chunk_size: A hard limit to fill, in place of `max_size`. Each section has chunks of its
            own, but a chunk under `min_size` joins a neighbour under the same parent heading.
        chunk_overlap: In place of `overlap`. Chunks leave room for it.
        target_size: A chunk ends once its content is this large.
        min_size: Smaller content is topped up, or joins the chunk before.
        max_size: The limit on a chunk's whole `text`. Sizes left out scale from this or from
            `target_size`, in the proportions of the defaults: 1500, 800 and 2500.
        length_function: Measures every size. See `crumbsplit.sizing` for tokens.
        overlap: How much of the previous chunk of the same section to repeat, room permitting.
        flush_level: Headings of this level or higher always start a chunk.
        inline_size: Code, images and maths up to this size stay in the running text.
        bind: Whether a protected block takes its lead-in and caption with it.
        oversized: What to do with a protected block over `max_size`.
        context: Whether `text` starts with the headings above the chunk.
        dedup: Whether to drop chunks whose content repeats an earlier chunk's.
        dedup_window: Compare with only this many of the last chunks kept.
        section_dedup: Whether to drop passages that repeat under the same headings.
        keep_comments: Treat blocks of HTML comments as text.
        infer_headings: Take bold lines for headings, and levels from section numbers.
        page_marker: A regular expression for page breaks, besides the built-in ones.
        markup: `"strip"` leaves only what a reader of the rendered page sees.
        prefix: What you put before each chunk when you embed it, such as `"passage: "`. It counts
            towards `max_size`, and is not in `text`.
        anchors: The kind of site that publishes the pages, whose rule makes each `anchor`.
        add_citations: Give each chunk a `citation`, from which hits can be cited and joined.
    """

    __slots__ = ("options",)

    def __init__(
        self,
        *,
        preset: Preset | None = None,
        chunk_size: int | None = None,
        chunk_overlap: int | None = None,
        target_size: int | None = None,
        min_size: int | None = None,
        max_size: int | None = None,
        length_function: LengthFunction = len,
        overlap: int | None = None,
        flush_level: int | None = None,
        inline_size: int | None = None,
        bind: bool = True,
        oversized: OversizedPolicy | None = None,
        context: bool = True,
        dedup: DedupMode = "exact",
        dedup_window: int | None = None,
        section_dedup: DedupMode = "exact",
        keep_comments: bool = False,
        infer_headings: bool = False,
        page_marker: str | None = None,
        markup: Markup | None = None,
        prefix: str = "",
        anchors: Site = "github",
        add_citations: bool = False,
    ) -> None:
        given = dict(locals())
        del given["self"]
        self.options = resolve_options(given)

    @classmethod
    def for_model(
        cls, name: str, max_tokens: int | None = None, **options: Unpack[ChunkerOptions]
    ) -> Self:
        """A chunker that counts in an embedding model's tokens and never passes its window."""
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
    document, menus = boilerplate.drop_from(document, name) if boilerplate else (document, [])
    document, repeats = drop_repeated_sections(document, name, options.section_dedup)
    document, noise = drop_noise(document, options.keep_comments)
    strips = options.markup == "strip"
    links = Stripper(document).links() if strips and options.add_citations else []
    document, markup = strip_markup(document) if strips else (document, [])
    ruler = Ruler(document, options)
    drafts, padding = pack(ruler, name)
    drafts, copies, distances = drop_repeated_chunks(drafts, ruler, name)
    chunks = render_chunks(drafts, ruler, text, name, pages or document.pages)

    removed = [*removed, *menus, *repeats.removed, *noise, *markup, *padding, *copies]
    removed.sort(key=lambda entry: entry.start)
    if options.add_citations:
        origin = origin or Origin(name or text, "", Counter())
        chunks = with_citations(chunks, drafts, ruler, removed, links, origin)
    repeated = sum([len(one.content) * len(one.copies) for one in drafts]) if copies else 0
    warn_if_mostly_repeats(name, repeats.chars + repeated, len(text))
    tally = Tally(block_count, repeats.blocks, repeats.chars, distances)
    return SplitResult(chunks, removed, document.front_matter, tally, last_trail, text, options)


def read(
    options: Options, text: str, name: str | None, trail: Trail = (), title: str | None = None
) -> tuple[Document, list[Removed]]:
    """The first stage. It asks the ruler which wrappers fit a chunk, as they will be embedded."""

    def fit_test(document: Document) -> Fits:
        ruler, stripper = Ruler(document, options), Stripper(document)
        return lambda section, start, end: (
            ruler.fits(section, start, end)
            or (options.markup == "strip" and ruler.holds(section, stripper.text_of(start, end)))
        )

    return read_document(text, name, options, fit_test, trail, title)


def trail_of(breadcrumbs: Sequence[str]) -> Trail:
    """Known headings count as levels 1, 2, 3 and so on."""
    if not breadcrumbs:
        return ()
    return tuple(enumerate(checked_strings("breadcrumbs", breadcrumbs), start=1))


def join_pages(pages: Iterable[str]) -> tuple[str, PageNumbers]:
    pages = checked_strings("pages", pages)
    starts = list(accumulate((len(page) + 1 for page in pages[:-1]), initial=0))
    return "\f".join(pages), PageNumbers(starts, list(range(1, len(starts) + 1)))
