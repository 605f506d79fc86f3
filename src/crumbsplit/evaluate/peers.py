"""LangChain's and LlamaIndex's splitters, as far as they are installed."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise

from crumbsplit.evaluate.chunks import Peer

LANGCHAIN_PAIR = "LangChain header + recursive, with path"
HEADERS = [("#" * level, f"h{level}") for level in range(1, 7)]

Length = Callable[[str], int]


def installed_peers(limit: int, length: Length = len) -> dict[str, Peer]:
    """Each at the same limit, with no overlap. A heading path comes on top of the limit."""
    fixed = length("")  # a model's special tokens, which the peers would count for every word
    peers: dict[str, Peer] = {}
    for framework in (_langchain, _llama_index):
        with suppress(ImportError):
            peers |= framework(max(limit - fixed, 1), lambda text: length(text) - fixed)
    return peers


def _langchain(limit: int, length: Length) -> dict[str, Peer]:
    from langchain_text_splitters import MarkdownHeaderTextSplitter, RecursiveCharacterTextSplitter

    by_header = MarkdownHeaderTextSplitter(HEADERS)
    by_size = RecursiveCharacterTextSplitter(
        chunk_size=limit, chunk_overlap=0, length_function=length
    )

    def pair(text: str) -> Iterator[tuple[str, str]]:
        for part in by_size.split_documents(by_header.split_text(text)):
            path = " > ".join(part.metadata.values())
            yield path and path + "\n\n", part.page_content

    return {
        "LangChain recursive": lambda text: [("", part) for part in by_size.split_text(text)],
        LANGCHAIN_PAIR: pair,
    }


def _llama_index(limit: int, length: Length) -> dict[str, Peer]:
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
        chunk_overlap=0,
        tokenizer=lambda text: range(length(text)),
        chunking_tokenizer_fn=sentences,
    )

    def pair(text: str) -> Iterator[tuple[str, str]]:
        for section in by_section.get_nodes_from_documents([Document(text=text)]):
            # LlamaIndex embeds this metadata, the headings above the section's own.
            path = section.metadata.get("header_path", "").strip("/")
            for part in by_size.split_text(section.get_content()):
                yield path and f"header_path: /{path}/\n\n", part

    return {"LlamaIndex Markdown + sentence, with path": pair}
