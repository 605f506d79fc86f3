"""What `add_citations` stores with a chunk: its section, its links, and how it joins the last."""

import hashlib
import json
import zlib
from bisect import bisect_left
from collections.abc import Mapping
from json.encoder import encode_basestring
from typing import Any, Final, NamedTuple

from crumbsplit.chunk import Chunk, Removed, Span
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.inline.links import Link
from crumbsplit.packing.draft import ALSO_IN, Draft
from crumbsplit.packing.ruler import Ruler

CHUNK_KEY: Final = "chunk_key"
FOLLOWS: Final = "follows"
SEAM: Final = "seam"

_MOST_LINK_BYTES = 2000  # since some stores limit a row's metadata
_LONGEST_GAP = 80
# The text on either side of one of these was not one run.
_REPEATS: Final = ("duplicate_chunk", "repeated_section", "boilerplate")


class Origin:
    """What tells an input from any other that may share a store with it."""

    def __init__(self, document: str, page: str, headings: dict[tuple[str, ...], int]) -> None:
        self.document: Final = _digest(document)
        self.page: Final = page
        self.headings: Final = headings  # how often each path has opened, on earlier pages too


class Adjacency(NamedTuple):
    """Chunk `b` joins `a` where `b.follows == a.key`: `a[:len(a) - trim] + glue + b[skip:]`."""

    key: str
    follows: str
    trim: int  # a closing fence or tag, which the chunk before has only because it was cut
    skip: int  # the context lines, overlap, and openers, and a repeated header or fence
    glue: str


def read_adjacency(text: str, metadata: Mapping[str, Any]) -> Adjacency | None:
    """None for a row without sound keys, or whose text is not the one that they were made for."""
    key, follows = metadata.get(CHUNK_KEY), metadata.get(FOLLOWS) or ""
    if not (isinstance(key, str) and isinstance(follows, str) and key.endswith(_checksum(text))):
        return None
    try:
        trim, skip, glue = json.loads(metadata[SEAM])
    except (KeyError, TypeError, ValueError, RecursionError):
        return None
    if type(trim) is int and type(skip) is int and type(glue) is str and min(trim, skip) >= 0:
        return Adjacency(key, follows, trim, skip, glue)
    return None


def add_citations(
    chunks: list[Chunk],
    drafts: list[Draft],
    ruler: Ruler,
    removed: list[Removed],
    links: list[Link],
    origin: Origin,
) -> None:
    """Completes chunks that nobody has seen yet. `removed` and `links` are in order."""
    source, section_keys = ruler.document.source, _section_keys(ruler.document.sections, origin)
    breaks = [entry.start for entry in removed if entry.reason in _REPEATS]
    # Front matter begins another file, unless it is the rest of a description's own.
    breaks = sorted(
        breaks + [entry.start - 1 for entry in removed if entry.reason == "front_matter"]
    )
    key, last_end = _digest(origin.document, origin.page), 0
    for index, (chunk, draft) in enumerate(zip(chunks, drafts, strict=True)):
        spans, text = chunk.spans, chunk.text
        start, end = (
            source.extent(draft.start, draft.end) if draft.parts else (spans[0][0], spans[-1][1])
        )
        follows, seam = "", (0, 0, "")
        if index and bisect_left(breaks, last_end) >= bisect_left(breaks, start):
            follows, seam = key, _seam(chunks[index - 1], drafts[index - 1], chunk, draft, ruler)
        # A key covers all the chunks before it, so that no run mixes two versions of a source.
        key, last_end = _digest(key, text) + _checksum(text), end
        values = (
            index,
            section_keys[draft.section],
            _links_in(spans, links) if links else "[]",
            key,
            follows,
            f"[{seam[0]}, {seam[1]}, {encode_basestring(seam[2])}]",  # faster than json.dumps
        )
        object.__setattr__(chunk, "_citation", values)


def _seam(
    before: Chunk, before_draft: Draft, chunk: Chunk, draft: Draft, ruler: Ruler
) -> tuple[int, int, str]:
    prefix = len(chunk._prefix)
    lines = _context_lines(chunk, draft, ruler)
    if chunk.breadcrumbs == before.breadcrumbs:
        is_said = lines == _context_lines(before, before_draft, ruler)
        lines = "" if is_said else lines.removeprefix(ruler.context(draft.section)).lstrip("\n")
    if lines:
        # A table or fence needs its frame again under new context lines. Openers do not.
        if chunk._prefix.endswith(lines + JOINT) and not draft.openers:
            return 0, prefix - len(lines + JOINT), JOINT
        return 0, prefix + draft.openers, JOINT + lines + JOINT
    gap = ruler.text[before_draft.end : draft.start]
    gap = JOINT if gap.strip() or len(gap) > _LONGEST_GAP else gap
    if draft.seam is None:
        return 0, prefix + draft.openers, gap
    trim, skip = draft.seam
    return trim, prefix + draft.openers + skip, gap if skip else JOINT


def _context_lines(chunk: Chunk, draft: Draft, ruler: Ruler) -> str:
    has_lines = ruler.context(draft.section) or (draft.copies and chunk.text.startswith(ALSO_IN))
    return chunk._prefix.partition(JOINT)[0] if has_lines else ""


def _section_keys(sections: list[Section], origin: Origin) -> dict[Section, str]:
    """A tab or other wrapper is part of the section of the heading that it stands under."""
    keys: dict[Section, str] = {}

    def key_of(section: Section) -> str:
        is_wrapper = section.level == 0 and not section.heading
        if section.parent and is_wrapper and (section.parent in keys or not section.title):
            return keys.get(section.parent) or key_of(section.parent)
        return _digest(origin.document, str(origin.headings.get(section.path, 0)), *section.path)

    for section in sections:
        if section.heading:
            origin.headings[section.path] = origin.headings.get(section.path, 0) + 1
        keys[section] = key_of(section)
    above = sections[0].parent
    while above:  # a chunk that runs across headings may stand under one from an earlier page
        keys[above], above = key_of(above), above.parent
    return keys


def _links_in(spans: tuple[Span, ...], links: list[Link]) -> str:
    """As JSON. Those that would pass the limit are left out."""
    entries: dict[str, None] = {}
    room = _MOST_LINK_BYTES
    for start, end in spans:
        first, stop = bisect_left(links, (start, "", "")), bisect_left(links, (end, "", ""))
        for _, text, target in links[first:stop]:
            entry = f'{{"text": {encode_basestring(text)}, "target": {encode_basestring(target)}}}'
            if entry not in entries and (size := len(entry.encode()) + len(", ")) <= room:
                entries[entry], room = None, room - size
    return f"[{', '.join(entries)}]"


def _digest(*parts: str) -> str:
    data = "\0".join(parts).encode(errors="surrogatepass")
    return hashlib.sha1(data, usedforsecurity=False).hexdigest()[:20]


def _checksum(text: str) -> str:
    return f"-{zlib.crc32(text.encode(errors='surrogatepass')):08x}"
