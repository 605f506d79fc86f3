"""The one-line swap: a framework's own splitter against ours, at equal arguments and hits."""

from functools import partial
from typing import NamedTuple

import numpy as np
from langchain_core.documents import Document
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core import Document as LlamaDocument
from llama_index.core.node_parser import SentenceSplitter

from crumbsplit import DedupNodeParser, SemanticBufferSplitter
from crumbsplit.evaluate.documents import ink_of
from crumbsplit.evaluate.scoring import Returned, mean_interval, returned_recall, search
from crumbsplit.evaluate.splitters import PlacedChunk, split


def langchain_texts(splitter, doc, text):
    documents = splitter.split_documents([Document(text, metadata={"source": doc})])
    return [document.page_content for document in documents]


def llama_index_texts(parser, doc, text):
    """Neither side embeds metadata."""
    document = LlamaDocument(text=text, metadata={"source": doc}, metadata_template="")
    return [node.text for node in parser.get_nodes_from_documents([document])]


class Swap(NamedTuple):
    theirs: type
    ours: type
    texts: object
    arguments: dict
    hits: int  # the framework's default
    model: str  # one whose window holds such chunks


SWAPS = {
    "LangChain": Swap(
        RecursiveCharacterTextSplitter,
        SemanticBufferSplitter,
        langchain_texts,
        {"chunk_size": 1000, "chunk_overlap": 200},
        4,
        "MiniLM",
    ),
    "LlamaIndex": Swap(
        SentenceSplitter, DedupNodeParser, llama_index_texts, {"chunk_size": 512}, 2, "e5-small-v2"
    ),
}


def their_chunks(swap, dataset):
    """Each is a slice of its document that ends after the one before, and may overlap it."""
    splitter = swap.theirs(**swap.arguments)
    for doc, text in dataset.documents.items():
        ink, start, end = ink_of(text), 0, 0
        for chunk in swap.texts(splitter, doc, text):
            own = ink_of(chunk)
            start = ink.index(own, max(start, end - len(own)))
            end = start + len(own)
            yield PlacedChunk(chunk, 0, [[(doc, start, end)]])


def our_chunks(swap, dataset, **options):
    """The texts are the adapter's. Its chunker gives their places."""
    splitter = swap.ours(**swap.arguments, **options)
    for doc, text in dataset.documents.items():
        chunks = list(split(splitter.chunker, dataset, doc))
        assert [chunk.text for chunk in chunks] == swap.texts(splitter, doc, text)
        yield from chunks


def measure(chunks, dataset, retriever, hits):
    """For each question, its recall and the characters in its hits."""
    rows = []
    for question, found in zip(dataset.questions, search(dataset, chunks, retriever), strict=True):
        returned = [Returned(chunk.text, [chunk]) for chunk in found[:hits]]
        rows.append((returned_recall(question, returned), sum(len(one.text) for one in returned)))
    return np.array(rows).T


def compare_swap(framework, title, datasets, retriever):
    swap = SWAPS[framework]
    contenders = {
        swap.theirs.__name__: their_chunks,
        swap.ours.__name__: our_chunks,
        "with the preset": partial(our_chunks, preset="retrieval"),
    }
    columns = [f"{title}, {framework}, {swap.hits} hits", *(one.name for one in datasets)]
    columns += ["Mean", "Against the peer", "Characters in the hits", "Index (M chars)"]
    print("\n| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1))
    peer = None
    for name, chunks_of in contenders.items():
        indexes = [list(chunks_of(swap, dataset)) for dataset in datasets]
        scores = [
            measure(*pair, retriever, swap.hits) for pair in zip(indexes, datasets, strict=True)
        ]
        recalls, characters = zip(*scores, strict=True)
        peer = peer or recalls
        means = [recall.mean() for recall in recalls]
        gaps = [mine - theirs for mine, theirs in zip(recalls, peer, strict=True)]
        cells = [name, *(f"{mean:.1f}" for mean in (*means, np.mean(means)))]
        cells.append("{:+.1f} ({:+.1f} to {:+.1f})".format(*mean_interval(gaps)))
        cells.append(f"{np.mean([one.mean() for one in characters]):.0f}")
        cells.append(f"{sum(len(chunk.text) for index in indexes for chunk in index) / 1e6:.2f}")
        print("| " + " | ".join(cells) + " |", flush=True)
