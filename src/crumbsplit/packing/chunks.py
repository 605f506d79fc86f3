"""Turn drafts into chunks: the text to embed, the caller's offsets and page numbers."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from crumbsplit.chunk import Chunk, Duplicate, Span, make_chunk
from crumbsplit.markdown.headings.outline import Trail, TreeSection
from crumbsplit.markdown.pages.markers import PageNumbers
from crumbsplit.markdown.source import Lines, Source
from crumbsplit.packing.citations import Citations
from crumbsplit.packing.draft import SEPARATOR, Draft, context_lines
from crumbsplit.packing.ruler import Ruler


def render_chunks(
    drafts: list[Draft],
    copies: Mapping[Draft, Sequence[Draft]],
    ruler: Ruler,
    original: str,
    name: str | None,
    pages: PageNumbers | None,
    citations: Citations | None,
) -> list[Chunk]:
    """`copies` has the repeats that were dropped in favour of a draft."""
    document, source = ruler.document, ruler.document.source
    occurrences: dict[int, int] = {}  # by hash, since the texts would be one more copy
    chunks: list[Chunk] = []
    line_numbers = Lines(original)
    # A chunk of joined sections starts with a heading's line, and cites that heading.
    headed = document.sections if ruler.options.fills else []
    anchors = {one.heading.start: one.anchor for one in headed if one.heading}
    contents: set[str] = set()
    with_text = [one for one in document.sections if one.body]
    text_ends = [one.body[-1].end for one in with_text]
    for draft in drafts:
        section, dropped = draft.section, copies.get(draft, ())
        also_in = _also_in(draft, dropped) if dropped else []
        prefix = lines = context_lines(ruler.context(section), also_in)
        content, ranges, overlap = draft.content, draft.parts, draft.overlap
        if overlap and also_in and not ruler.text_fits(lines + draft.with_overlap):
            overlap = None
        if overlap and draft.openers:
            # The openers stand before the overlap, and so leave the content. If that would give
            # two chunks the same content, and so the same id, the overlap is dropped.
            contents = contents or {one.content for one in drafts}
            if content[draft.openers :] in contents:
                overlap = None
            else:
                content, ranges = content[draft.openers :], ()
                contents.add(content)
        if overlap:
            prefix += overlap.text
        text = prefix + content
        occurrence = occurrences[hash(text)] = occurrences.get(hash(text), -1) + 1
        spans = _spans(source, ranges) if ranges else tuple(source.spans(draft.start, draft.end))
        start, end = (
            source.extent(draft.start, draft.end) if ranges else (spans[0][0], spans[-1][1])
        )
        # A chunk that runs across the first heading, or across the highest ones, has no other.
        whole = section.span if section.span and section.span[1] >= spans[-1][1] else document.span
        at = bisect_right(text_ends, draft.start)
        has_text = at < len(with_text) and with_text[at].body[0].start < draft.end
        chunks.append(
            make_chunk(
                content,
                prefix,
                draft.type,
                section.path,
                spans,
                draft.reason,
                name,
                pages.at(start) if pages else None,
                pages.at(end - 1) if pages else None,
                draft.oversized,
                _duplicates(dropped, source, name) if dropped else (),
                len(dropped),
                occurrence,
                anchors.get(draft.start, section.anchor),
                whole,
                line_numbers.at(start),
                line_numbers.at(end - 1),
                citations.of(draft, lines, text, spans, (start, end)) if citations else (),
                (source.extent(overlap.start, draft.end)[0] if overlap else start, end),
                _headings(with_text[at] if has_text else section),
            )
        )
    return chunks


def _headings(section: TreeSection) -> Trail:
    """An H1 that was raised to be the document's title still has level 1 here."""
    found: Trail = ()
    while section.parent:
        if section.title and (section.level or section.heading):
            found = ((section.level or 1, section.title), *found)
        section = section.parent
    return found


def _duplicates(copies: Sequence[Draft], source: Source, name: str | None) -> tuple[Duplicate, ...]:
    return tuple([Duplicate(name, one.section.path, _spans(source, one.ranges)) for one in copies])


def _spans(source: Source, ranges: tuple[Span, ...]) -> tuple[Span, ...]:
    return tuple([span for start, end in ranges for span in source.spans(start, end)])


def _also_in(draft: Draft, copies: Sequence[Draft]) -> list[str]:
    """The other headings that the content stood under. Dedup has seen to it that they fit."""
    others = dict.fromkeys(copy.section.path for copy in copies)
    return [SEPARATOR.join(path) for path in others if path and path != draft.section.path]
