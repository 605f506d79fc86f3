"""The chunks of any splitter, each with its place in the documents."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from crumbsplit.chunker import Chunker
from crumbsplit.evaluate.documents import Documents, Ink, ink_of

Peer = Callable[[str], Iterable[tuple[str, str]]]  # a document's chunks, as (context, content)


@dataclass(frozen=True, slots=True)
class PlacedChunk:
    text: str
    content_start: int  # what precedes it in `text` is context and overlap
    places: list[list[Ink]]  # where the content stands, then where each dropped copy stood
    path: str = ""  # the lines of context that name headings
    metadata: dict[str, Any] = field(default_factory=dict)  # as a store would hold it

    @property
    def content(self) -> str:
        return self.text[self.content_start :]


def chunks_of(chunker: Chunker, documents: Documents) -> list[PlacedChunk]:
    return [chunk for doc in documents.documents for chunk in split(chunker, documents, doc)]


def split(chunker: Chunker, documents: Documents, doc: str) -> Iterator[PlacedChunk]:
    for chunk in chunker.split(documents.documents[doc], source=doc).chunks:
        start = len(chunk.text) - chunk.char_count
        places = [
            [documents.ink(doc, *span) for span in spans]
            for spans in (chunk.spans, *(copy.spans for copy in chunk.duplicates))
        ]
        has_path = chunker.options.context and chunk.breadcrumbs
        path = chunk.text[:start].partition("\n\n")[0] if has_path else ""
        metadata = chunk.citation if chunker.options.add_citations else {}
        yield PlacedChunk(chunk.text, start, places, path, metadata)


def peer_chunks(peer: Peer, documents: Documents) -> list[PlacedChunk]:
    return [chunk for doc, text in documents.documents.items() for chunk in locate(peer, doc, text)]


def locate(peer: Peer, doc: str, text: str) -> Iterator[PlacedChunk]:
    """Peers give no offsets and some rewrite white space, so find each chunk's ink in order."""
    ink, position = ink_of(text), 0
    for context, content in peer(text):
        place = []
        # A peer may drop a heading or a control character between two lines.
        whole = ink_of(content)
        for part in [whole] if ink.find(whole, position) >= 0 else content.split("\n"):
            part = ink_of(part)
            if part and (start := ink.find(part, position)) >= 0:
                position = start + len(part)
                place.append((doc, start, position))
        yield PlacedChunk(context + content, len(context), [place], context.strip())
