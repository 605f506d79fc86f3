"""What `add_citations` stores with a chunk: its section, its links, and how it joins the last."""

import hashlib
import json
import zlib
from bisect import bisect_left
from collections.abc import Mapping
from json.encoder import encode_basestring
from typing import Any, Final, NamedTuple

from crumbsplit.chunk import Removed, Span
from crumbsplit.markdown.document import JOINT
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.inline.links import Link
from crumbsplit.packing.draft import Draft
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


class Citations:
    """Gives each chunk of a document, in order, its values of `CITATION_KEYS`."""

    def __init__(
        self, ruler: Ruler, removed: list[Removed], links: list[Link], origin: Origin
    ) -> None:
        """`links` are in order."""
        self._ruler, self._links = ruler, links
        self._section_keys = _section_keys(ruler.document.sections, origin)
        # Front matter begins another file, unless it is the rest of a description's own.
        self._breaks = sorted(
            [entry.start for entry in removed if entry.reason in _REPEATS]
            + [entry.start - 1 for entry in removed if entry.reason == "front_matter"]
        )
        self._key = _digest(origin.document, origin.page)
        self._index, self._end, self._lines = 0, 0, ""  # of the chunk before
        self._before: Draft | None = None

    def of(
        self, draft: Draft, lines: str, text: str, spans: tuple[Span, ...], extent: Span
    ) -> tuple[str | int, ...]:
        """`lines` are the context lines that `text` starts with."""
        follows, seam, before = "", (0, 0, ""), self._before
        if before and bisect_left(self._breaks, self._end) >= bisect_left(self._breaks, extent[0]):
            follows, seam = self._key, self._seam(before, draft, lines, len(text))
        # A key covers all the chunks before it, so that no run mixes two versions of a source.
        self._key = _digest(self._key, text) + _checksum(text)
        self._index, self._end, self._lines, self._before = self._index + 1, extent[1], lines, draft
        return (
            self._index - 1,
            self._section_keys[draft.section],
            _links_in(spans, self._links) if self._links else "[]",
            self._key,
            follows,
            f"[{seam[0]}, {seam[1]}, {encode_basestring(seam[2])}]",  # faster than json.dumps
        )

    def _seam(self, before: Draft, draft: Draft, lines: str, length: int) -> tuple[int, int, str]:
        skip = length - len(draft.content) + draft.openers  # the lines, openers and overlap
        news = lines
        if draft.section.path == before.section.path:
            context = self._ruler.context(draft.section)
            news = "" if lines == self._lines else lines.removeprefix(context).lstrip("\n")
        if news:  # a table or fence needs its frame again under them
            return (0, skip - len(news), JOINT) if skip == len(lines) else (0, skip, JOINT + news)
        if draft.inherits:  # each stays a table of its own
            return 0, skip, JOINT
        gap = self._ruler.text[before.end : draft.start]
        gap = JOINT if gap.strip() or len(gap) > _LONGEST_GAP else gap
        return before.footer, skip + draft.header, gap


def _section_keys(sections: list[TreeSection], origin: Origin) -> dict[TreeSection, str]:
    """A tab or other wrapper is part of the section of the heading that it stands under."""
    keys: dict[TreeSection, str] = {}

    def key_of(section: TreeSection) -> str:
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
