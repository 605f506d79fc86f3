"""Turn drafts into chunks: the caller's offsets, page numbers, context lines and overlap."""

from itertools import accumulate, takewhile

from crumbsplit.chunk import Chunk, Duplicate, Span, new_chunk
from crumbsplit.markdown.document import JOINT, Document
from crumbsplit.markdown.pages import PageNumbers
from crumbsplit.options import Options
from crumbsplit.packing.context import ALSO_IN, CONTEXT, SEPARATOR
from crumbsplit.packing.draft import Draft
from crumbsplit.packing.overlap import overlap_text
from crumbsplit.packing.ruler import Ruler


def finish_chunks(
    drafts: list[Draft],
    document: Document,
    ruler: Ruler,
    name: str | None,
    pages: PageNumbers | None,
) -> list[Chunk]:
    may_repeat = _texts_may_repeat(drafts, ruler.options)
    occurrences: dict[str, int] = {}
    chunks = []
    for draft in drafts:
        prefix = ruler.prefix(draft.section)
        duplicates: tuple[Duplicate, ...] = ()
        if draft.copies:
            duplicates = tuple(
                Duplicate(name, copy.section.path, spans_of(copy, document))
                for copy in draft.copies
            )
            prefix = _with_also_in(prefix, draft, duplicates, ruler)
        if draft.overlap_from:
            prefix = _with_overlap(prefix, draft.content, draft.overlap_from.content, ruler)
        occurrence = 0
        if may_repeat:
            key = prefix + draft.content
            occurrence = occurrences[key] = occurrences.get(key, -1) + 1
        first_page = last_page = None
        if pages:
            start, end = document.source.extent(draft.start, draft.end)
            first_page, last_page = pages.at(start), pages.at(end - 1)
        chunks.append(
            new_chunk(
                draft.content,
                prefix,
                draft.type,
                draft.section.path,
                spans_of(draft, document),
                draft.reason,
                name,
                first_page,
                last_page,
                draft.oversized,
                duplicates,
                len(duplicates),
                occurrence,
            )
        )
    return chunks


def _texts_may_repeat(drafts: list[Draft], options: Options) -> bool:
    """Distinct contents give distinct texts, unless one's prefix can pass for another's content."""
    if options.dedup == "off" or options.dedup_window or options.overlap:
        return True
    return len(drafts) > 1 and any(draft.content.startswith((CONTEXT, ALSO_IN)) for draft in drafts)


def spans_of(draft: Draft, document: Document) -> tuple[Span, ...]:
    source = document.source
    if source.is_verbatim and not (draft.ranges or document.hole_starts):
        return ((draft.start, draft.end),)
    ranges = draft.ranges or document.ranges(draft.start, draft.end)
    if source.is_verbatim:
        return tuple(ranges)
    return tuple(span for start, end in ranges for span in source.spans(start, end))


def _with_also_in(prefix: str, draft: Draft, copies: tuple[Duplicate, ...], ruler: Ruler) -> str:
    """Name the other headings that the content stood under, as far as there is room."""
    if not ruler.options.context:
        return prefix
    others = dict.fromkeys(copy.breadcrumbs for copy in copies)
    paths = [SEPARATOR.join(path) for path in others if path and path != draft.section.path]
    spare = ruler.room(draft.section) - ruler.size_of(draft.content)
    sizes = accumulate(ruler.size_of(path) + ruler.size_of("; ") for path in paths)
    for count in range(sum(1 for _ in takewhile(spare.__ge__, sizes)), 0, -1):
        lines = prefix.removesuffix("\n") + ALSO_IN + "; ".join(paths[:count]) + JOINT
        if ruler.measure(lines + draft.content) <= ruler.options.max_size:
            return lines
    return prefix


def _with_overlap(prefix: str, content: str, previous: str, ruler: Ruler) -> str:
    def is_short_enough(tail: str) -> bool:
        return (
            ruler.size_of(tail) <= ruler.options.overlap
            and ruler.measure(prefix + tail + JOINT + content) <= ruler.options.max_size
        )

    tail = overlap_text(previous, is_short_enough)
    return prefix + tail + JOINT if tail else prefix
