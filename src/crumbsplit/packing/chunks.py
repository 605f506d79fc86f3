"""Turn drafts into chunks: the text to embed, the caller's offsets and page numbers."""

from crumbsplit.chunk import Chunk, Duplicate, Span, make_chunk
from crumbsplit.markdown.pages.markers import PageNumbers
from crumbsplit.markdown.source import Lines, Source
from crumbsplit.packing.draft import SEPARATOR, Draft, embedded_text
from crumbsplit.packing.ruler import Ruler


def render_chunks(
    drafts: list[Draft], ruler: Ruler, original: str, name: str | None, pages: PageNumbers | None
) -> list[Chunk]:
    document, source = ruler.document, ruler.document.source
    occurrences: dict[int, int] = {}  # by hash, since the texts would be one more copy
    chunks: list[Chunk] = []
    lines = Lines(original)
    # A chunk of joined sections starts with a heading's line, and cites that heading.
    headed = document.sections if ruler.options.fills else []
    anchors = {one.heading.start: one.anchor for one in headed if one.heading}
    prefixes = [_prefix(draft, ruler) for draft in drafts]
    lengths = {len(prefix) + len(d.content) for prefix, d in zip(prefixes, drafts, strict=True)}
    for prefix, draft in zip(prefixes, drafts, strict=True):
        occurrence = 0
        if len(lengths) < len(drafts):  # or no two texts can be equal
            key = hash(prefix + draft.content)
            occurrence = occurrences[key] = occurrences.get(key, -1) + 1
        first_page = last_page = None
        section, spans = draft.section, _spans(draft, source)
        start, end = (
            source.extent(draft.start, draft.end) if draft.parts else (spans[0][0], spans[-1][1])
        )
        if pages:
            first_page, last_page = pages.at(start), pages.at(end - 1)
        # A chunk that runs across the first heading, or across the highest ones, has no other.
        whole = section.span if section.span and section.span[1] >= spans[-1][1] else document.span
        copies = _duplicates(draft, source, name) if draft.copies else ()
        chunks.append(
            make_chunk(
                draft.content,
                prefix,
                draft.type,
                section.path,
                spans,
                draft.reason,
                name,
                first_page,
                last_page,
                draft.oversized,
                copies,
                len(copies),
                occurrence,
                anchors.get(draft.start, section.anchor),
                whole,
                lines.at(start),
                lines.at(end - 1),
            )
        )
    return chunks


def _duplicates(draft: Draft, source: Source, name: str | None) -> tuple[Duplicate, ...]:
    return tuple(Duplicate(name, copy.section.path, _spans(copy, source)) for copy in draft.copies)


def _spans(draft: Draft, source: Source) -> tuple[Span, ...]:
    if not draft.parts:
        return tuple(source.spans(draft.start, draft.end))
    return tuple([span for start, end in draft.parts for span in source.spans(start, end)])


def _prefix(draft: Draft, ruler: Ruler) -> str:
    """What precedes the content. Overlap takes the room that is left."""
    context = ruler.context(draft.section)
    also_in = _also_in(draft) if draft.copies else []
    overlap = _overlap(draft, also_in, ruler) if draft.previous else ""
    return embedded_text(context, "", also_in, overlap)


def _also_in(draft: Draft) -> list[str]:
    """The other headings that the content stood under. Dedup has seen to it that they fit."""
    others = dict.fromkeys(copy.section.path for copy in draft.copies)
    return [SEPARATOR.join(path) for path in others if path and path != draft.section.path]


def _overlap(draft: Draft, also_in: list[str], ruler: Ruler) -> str:
    def is_short_enough(tail: str) -> bool:
        text = embedded_text(ruler.context(draft.section), draft.content, also_in, tail)
        return ruler.size_of(tail) <= ruler.options.overlap and ruler.text_fits(text)

    return ruler.tails(draft.previous).longest(is_short_enough)
