"""A search's hits: which are copies of one chunk, and how neighbours make one cited passage."""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from crumbsplit.adapters.inputs import ANCHOR, BREADCRUMBS, CONTENT_MD5, SourceKey, source_of
from crumbsplit.packing.citations import CHUNK_KEY, FOLLOWS, SEAM, Adjacency

ALSO_IN, CITATION, PARTIAL = "also_in", "citation", "partial"
SECTION_KEY = "section_key"

LinkFunction = Callable[[str], str]

_URL = re.compile("https?://", re.IGNORECASE)
_PDF = re.compile(r"\.pdf(?:[?#]|\Z)", re.IGNORECASE)
_WEB_PAGE = re.compile(r"(?:\.(?:mdx?|markdown|[qr]md|html?)|/)(?:[?#][^/]*)?\Z", re.IGNORECASE)
_OF_SECTION = (BREADCRUMBS, ANCHOR, SECTION_KEY)
_STARTS = ("start_line", "start_index", "page_number", "chunk_index")
_ENDS = ("end_line", "end_index", "page_end")


class Hit(NamedTuple):
    text: str
    metadata: Mapping[str, Any]
    source: str | None = None
    adjacency: Adjacency | None = None  # where it is known other than from the metadata


def hit_of(text: str, document: Any, source_key: SourceKey) -> Hit:
    """`document` is either framework's, since a user's `source_key` may be a function of it."""
    return Hit(text, document.metadata, source_of(document, source_key))


def fold(hits: Iterable[Hit]) -> list[list[int]]:
    """For each distinct chunk, the ranks of its copies. All is best first."""
    copies: dict[Hashable, list[int]] = {}
    by_text: dict[Hashable, Hashable] = {}  # equal texts may differ in where their overlap ends
    for rank, (text, metadata, *_) in enumerate(hits):
        # The last line tells apart pieces that another splitter cut from one of our chunks,
        # which all inherit its digest.
        content = str(metadata.get(CONTENT_MD5) or text), text.rpartition("\n")[2]
        path = str(metadata.get(BREADCRUMBS))
        identity = by_text.setdefault((text, path), (content, path))
        copies.setdefault(identity if text else rank, []).append(rank)  # images have no text
    return list(copies.values())


def sources_of(hits: Sequence[Hit], ranks: Iterable[int]) -> set[str]:
    return {source for rank in ranks if (source := hits[rank].source)}


def distinct(hits: Sequence[Hit]) -> list[tuple[int, list[str]]]:
    """For each distinct chunk, the rank of its best copy and the other copies' sources."""
    return [
        (best, sorted(sources_of(hits, others) - {hits[best].source}))
        for best, *others in fold(hits)
    ]


@dataclass(frozen=True, slots=True)
class Passage:
    """One hit, or several that adjoin in their document.

    Attributes:
        text: The hits' text in document order, without what one repeats of the one before.
        metadata: The best hit's, with `citation` and `also_in`. Lines and pages cover all, and
            a passage of several sections has the heading and citation of the first.
        score: The best hit's. It compares only with others for the same question.
        ranks: The hits' places among those given, from 0, in document order.
        best: The one of `ranks` that has the best score.
    """

    text: str
    metadata: dict[str, Any]
    score: float
    ranks: tuple[int, ...]
    best: int


class Candidate(NamedTuple):
    rank: int
    hit: Hit
    adjacency: Adjacency
    score: float
    sources: set[str]  # of all its copies


def join(run: Sequence[Candidate], link: LinkFunction | None) -> Passage:
    best = max(run, key=lambda one: (one.score, -one.rank))
    metadata = {k: v for k, v in best.hit.metadata.items() if k not in (CHUNK_KEY, FOLLOWS, SEAM)}
    if len(run) > 1:
        metadata.pop(CONTENT_MD5, None)
        metadata |= _extent([one.hit.metadata for one in run])
    cited = best.hit
    if run[0].hit.metadata.get(SECTION_KEY) != run[-1].hit.metadata.get(SECTION_KEY):
        cited = run[0].hit
        metadata |= {k: v for k, v in cited.metadata.items() if k in _OF_SECTION}
    metadata[CITATION] = citation(cited, link)
    metadata[ALSO_IN] = sorted(
        best.sources.intersection(*(one.sources for one in run)) - {best.hit.source}
    )
    return Passage(_text(run), metadata, best.score, tuple(one.rank for one in run), best.rank)


def _text(run: Sequence[Candidate]) -> str:
    parts, start = [], 0
    for at, after in enumerate(run[1:]):
        text, seam = run[at].hit.text, after.adjacency
        parts += [text[start : len(text) - seam.trim], seam.glue]
        start = seam.skip
    return "".join([*parts, run[-1].hit.text[start:]])


def _extent(metadatas: list[Mapping[str, Any]]) -> dict[str, Any]:
    """The keys that must tell of all the chunks."""
    extent: dict[str, Any] = {}
    for keys, pick in ((_STARTS, min), (_ENDS, max)):
        for key in keys:
            with suppress(KeyError, TypeError):
                extent[key] = pick([one[key] for one in metadatas])
    with suppress(KeyError, TypeError, ValueError):
        links = [link for one in metadatas for link in json.loads(one["links"])]
        extent["links"] = json.dumps(links, ensure_ascii=False)
    return extent


def citation(hit: Hit, link: LinkFunction | None) -> str:
    if hit.source is None:
        return ""
    address = link(hit.source) if link else hit.source
    if not isinstance(address, str):
        raise TypeError(f"link must return str, and gave {address!r} for {hit.source!r}.")
    page = str(hit.metadata.get("page_number")).removesuffix(".0")  # some stores give floats
    # A web page has no pages to lead to, though it may have breaks for printing.
    has_pages = _PDF.search(address) or not _WEB_PAGE.search(hit.source)
    is_paged = has_pages and page.isdecimal() and page != "0"
    fragment = f"page={page}" if is_paged else hit.metadata.get(ANCHOR)
    # In a file's name these signs are text. In a URL they have a meaning already.
    signs = "" if _URL.match(hit.source) else "".join(set("#?").intersection(hit.source))
    signs += "" if link or "://" in hit.source else "%"  # a link may have escaped the name
    address = re.sub(rf"[\s{signs}]|%(?![0-9A-Fa-f]{{2}})", lambda sign: quote(sign[0]), address)
    path, _, own = address.partition("#")
    is_route = own.startswith(("/", "!"))  # on such a site, the fragment names the page
    return f"{path}#{fragment}" if fragment and not is_route else address
