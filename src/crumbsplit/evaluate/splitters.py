"""The chunks of our splitter and of the frameworks' own, each with its place in the documents."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from crumbsplit.chunker import Chunker
from crumbsplit.evaluate.documents import Documents, Ink, ink_of

Peer = Callable[[str], Iterable[tuple[str, str]]]  # a document's chunks, as (context, content)

LANGCHAIN_PAIR = "LangChain header + recursive, with path"
HEADERS = [("#" * level, f"h{level}") for level in range(1, 7)]

Length = Callable[[str], int]


@dataclass(frozen=True, slots=True)
class PlacedChunk:
    text: str
    content_start: int  # what precedes it in `text` is context and overlap
    places: list[list[Ink]]  # where the content stands, then where each dropped copy stood
    path: str = ""  # the lines of context that name headings
    metadata: dict[str, Any] = field(default_factory=dict)  # as a store would hold it

    @property
    def source(self) -> str:
        return next((doc for place in self.places for doc, _, _ in place), "")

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
        if chunk._range[0] < chunk.spans[0][0]:  # it stands for its overlap too
            places[0].insert(0, documents.ink(doc, chunk._range[0], chunk.spans[0][0]))
        yield PlacedChunk(chunk.text, start, places, path, metadata)


def peer_chunks(peer: Peer, documents: Documents, overlaps: bool = False) -> list[PlacedChunk]:
    texts = documents.documents.items()
    return [chunk for doc, text in texts for chunk in locate(peer, doc, text, overlaps)]


def locate(peer: Peer, doc: str, text: str, overlaps: bool = False) -> Iterator[PlacedChunk]:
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
        position = place[0][1] + 1 if overlaps and place else position
        yield PlacedChunk(context + content, len(context), [place], context.strip())


def installed_peers(limit: int, length: Length = len, overlap: int = 0) -> dict[str, Peer]:
    """Each at the same limit and overlap. A heading path comes on top of the limit."""
    fixed = length("")  # a model's special tokens, which the peers would count for every word
    peers: dict[str, Peer] = {}
    for framework in (_langchain, _llama_index):
        with suppress(ImportError):
            peers |= framework(max(limit - fixed, 1), lambda text: length(text) - fixed, overlap)
    return peers


def _langchain(limit: int, length: Length, overlap: int) -> dict[str, Peer]:
    from langchain_text_splitters import MarkdownHeaderTextSplitter, RecursiveCharacterTextSplitter

    by_header = MarkdownHeaderTextSplitter(HEADERS)
    by_size = RecursiveCharacterTextSplitter(
        chunk_size=limit, chunk_overlap=overlap, length_function=length
    )

    def pair(text: str) -> Iterator[tuple[str, str]]:
        for part in by_size.split_documents(by_header.split_text(text)):
            path = " > ".join(part.metadata.values())
            yield path and path + "\n\n", part.page_content

    return {
        "LangChain recursive": lambda text: [("", part) for part in by_size.split_text(text)],
        LANGCHAIN_PAIR: pair,
    }


def _llama_index(limit: int, length: Length, overlap: int) -> dict[str, Peer]:
    from llama_index.core import Document
    from llama_index.core.node_parser import MarkdownNodeParser, SentenceSplitter
    from nltk.tokenize import PunktSentenceTokenizer

    def sentences(text: str) -> list[str]:
        """As LlamaIndex finds them, but without its check for NLTK's data, which may download."""
        starts = [start for start, _ in PunktSentenceTokenizer().span_tokenize(text)]
        return [text[start:end] for start, end in pairwise([*starts, len(text)])]

    by_section = MarkdownNodeParser()
    by_size = SentenceSplitter(
        chunk_size=limit,
        chunk_overlap=overlap,
        tokenizer=lambda text: range(length(text)),
        chunking_tokenizer_fn=sentences,
    )

    def pair(text: str) -> Iterator[tuple[str, str]]:
        for section in by_section.get_nodes_from_documents([Document(text=text)]):
            # LlamaIndex embeds this metadata, the headings above the section's own.
            path = section.metadata.get("header_path", "").strip("/")
            for part in by_size.split_text(section.get_content()):
                yield path and f"header_path: /{path}/\n\n", part

    return {
        "LlamaIndex sentence": lambda text: [("", part) for part in by_size.split_text(text)],
        "LlamaIndex Markdown + sentence, with path": pair,
    }
