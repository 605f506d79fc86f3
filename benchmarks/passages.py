"""Passages beside other ways to fill a prompt from the same index. All return whole chunks."""

import re
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import Stemmer
from bm25s.stopwords import STOPWORDS_EN
from langchain_classic.retrievers import EnsembleRetriever
from langchain_community.retrievers import BM25Retriever
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda

from benchmarks.models import CrossEncoder
from benchmarks.peers import LANGCHAIN_PAIR, peers
from crumbsplit import Chunker
from crumbsplit.adapters.settings import resolve
from crumbsplit.evaluate.scoring import (
    Returned,
    as_passages,
    mean_interval,
    returned_recall,
    search,
)
from crumbsplit.evaluate.splitters import chunks_of
from crumbsplit.passages.scoring import DEFAULT_CANDIDATES
from crumbsplit.passages.selection import DEFAULT_BUDGET
from crumbsplit.search import Library
from crumbsplit.sync import sources
from crumbsplit.sync.index import Index

PRESET = Chunker(preset="retrieval", add_citations=True)
BASELINE, OURS = "The preset, top hits", "**The preset, passages**"
RERANKED = 20
# Hits from each side of the ensemble: of 4, 10 and 100, what served it best on documentation.
PLAIN_DEPTH, STEMMED_DEPTH = 10, 100
# The cross-encoder is slow, so it gets a sample of a set that has more than this many questions.
LARGE_SET, SAMPLE = 250, 60
TIMED_QUESTIONS = 3  # of each set

_stemmer = Stemmer.Stemmer("english")
cross_encoder = cache(CrossEncoder)


def stemmed(text):
    words = re.findall(r"\w\w+", text.lower())
    return _stemmer.stemWords([word for word in words if word not in STOPWORDS_EN])


def as_top_hits(question, hits, budget):
    """Best first, passing over those that do not fit, as passages do."""
    returned = []
    for hit in hits:
        if len(hit.text) <= budget:
            returned.append(Returned(hit.text, [hit]))
            budget -= len(hit.text)
    return returned


def hybrid(dataset, chunks, searches, k, **options):
    """The hits of LangChain's ensemble of this search and a BM25 index of all chunks."""
    rows = {id(one): Document(one.text, metadata={"chunk": one}) for one in chunks}
    keywords = BM25Retriever.from_documents(rows.values(), k=k, **options)
    for question, hits in zip(dataset.questions, searches, strict=True):
        vectors = RunnableLambda(lambda _, hits=hits: [rows[id(hit)] for hit in hits[:k]])
        fused = EnsembleRetriever(retrievers=[vectors, keywords]).invoke(question.text)
        yield [row.metadata["chunk"] for row in fused]


def sampled(searches):
    """None for a question outside the sample."""
    count = len(searches)
    sample = np.random.default_rng(0).permutation(count)[: SAMPLE if count > LARGE_SET else None]
    return [hits if at in sample else None for at, hits in enumerate(searches)]


def as_reranked_hits(question, hits, budget):
    scores = cross_encoder().scores(question.text, [hit.text for hit in hits[:RERANKED]])
    return as_top_hits(question, [hits[at] for at in np.argsort(-scores, kind="stable")], budget)


def as_reranked_passages(question, hits, budget):
    return as_passages(question, hits, budget, reranker=cross_encoder().scores)


def library_of(documents, ledger, **metadata):
    splitter = sources.Splitter(resolve({"preset": "retrieval", "add_citations": True}))
    given = (
        sources.PlainDocument(text, {"source": name} | metadata) for name, text in documents.items()
    )
    Index(ledger, None, "none").sync(given, None, splitter)
    return Library(ledger)


def as_found(library, rows, more, question, hits, budget):
    """The budget also covers the citations, and the list of more sections."""
    pairs = [(hit.text, hit.metadata) for hit in hits]
    found = library.search(question.text, hits=pairs, only_hits=False, budget=budget, more=more)
    assert len(str(found)) <= budget
    starts = [(one.metadata["source"], one.metadata["chunk_index"]) for one in found.passages]
    return [
        Returned(one.text, [rows[source, first + at] for at in range(len(one.ranks))])
        for one, (source, first) in zip(found.passages, starts, strict=True)
    ]


def contenders(dataset, retriever):
    """Each row's name, its hits for each question, and how it fills the budget from them."""
    pair = peers(PRESET.options.max_size)[LANGCHAIN_PAIR](dataset)
    for name, chunks in (("LangChain's pair", pair), ("The preset", chunks_of(PRESET, dataset))):
        dense = list(search(dataset, chunks, retriever))
        plain = hybrid(dataset, chunks, dense, PLAIN_DEPTH)
        stemming = hybrid(dataset, chunks, dense, STEMMED_DEPTH, preprocess_func=stemmed)
        yield f"{name}, top hits", dense, as_top_hits
        yield f"{name}, `EnsembleRetriever`", plain, as_top_hits
        yield f"{name}, that with stemming", stemming, as_top_hits
        if chunks is pair:
            yield f"{name}, passages", dense, as_passages
    yield OURS, dense, as_passages
    yield "The preset, passages with `floor=0`", dense, partial(as_passages, floor=0)
    rows = {(one.metadata["source"], one.metadata["chunk_index"]): one for one in chunks}
    with tempfile.TemporaryDirectory() as folder:
        found = partial(as_found, library_of(dataset.documents, Path(folder, "index.db")), rows)
        for name, more in (("`LibraryRetriever`", 0), ("`Library.search`", 5)):
            yield f"{name}, with the hits", dense, partial(found, more)
            yield f"{name}, keywords alone", [[]] * len(dense), partial(found, more)
    yield f"The preset, cross-encoder on {RERANKED} hits", sampled(dense), as_reranked_hits
    yield "The preset, passages with that `reranker`", sampled(dense), as_reranked_passages


def recalls(dataset, searches, fill, sizes):
    """NaN for a question that has no search. `sizes` gains the characters returned for each."""
    found = np.full(len(dataset.questions), np.nan)
    for at, (question, hits) in enumerate(zip(dataset.questions, searches, strict=True)):
        if hits is not None:
            returned = fill(question, hits, DEFAULT_BUDGET)
            sizes.append(sum(len(one.text) for one in returned))
            assert sizes[-1] <= DEFAULT_BUDGET
            found[at] = returned_recall(question, returned)
    return found


def gain(sets, baselines):
    gaps = [mine - theirs for mine, theirs in zip(sets, baselines, strict=True)]
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*mean_interval([g[~np.isnan(g)] for g in gaps]))


def compare_passages(title, datasets, retriever):
    rows, sizes = {}, {}
    for dataset in datasets:
        for name, searches, fill in contenders(dataset, retriever):
            found = recalls(dataset, searches, fill, sizes.setdefault(name, []))
            rows.setdefault(name, []).append(found)
    columns = [f"{title}, whole chunks", *(dataset.name for dataset in datasets), "Mean"]
    columns += ["Against the preset's top hits", "Passages against it", "Characters"]
    print("\n| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1))
    for name, sets in rows.items():
        means = [np.nanmean(one) for one in sets]
        marks = ["†" if np.isnan(one).any() else "" for one in sets]
        cells = [f"{mean:.1f}{mark}" for mean, mark in zip(means, marks, strict=True)]
        cells.append(f"{np.mean(means):.1f}{max(marks)}")
        cells.append("" if name == BASELINE else gain(sets, rows[BASELINE]))
        cells.append("" if name == OURS else gain(rows[OURS], sets))
        print("| " + " | ".join([name, *cells, f"{np.mean(sizes[name]):.0f}"]) + " |")
    print(f"\n† A sample of {SAMPLE} questions, where a set has more than {LARGE_SET}.")
    for dataset, ours, top in zip(datasets, rows[OURS], rows[BASELINE], strict=True):
        changed = f"{(ours > top).sum()} questions better, {(ours < top).sum()} worse"
        print(f"Passages against the top hits on {dataset.name}: {gain([ours], [top])}, {changed}")
    print_times(datasets, retriever)


def print_times(datasets, retriever):
    """CPU time on the same questions, without the search and without any cache."""
    counts = (DEFAULT_CANDIDATES // 4, DEFAULT_CANDIDATES // 2, DEFAULT_CANDIDATES)
    times = []
    for dataset in datasets:
        searches = search(dataset, chunks_of(PRESET, dataset), retriever)
        for question, hits in zip(dataset.questions[:TIMED_QUESTIONS], searches, strict=False):
            marks = [time.process_time()]
            for count in counts:
                as_passages(question, hits[:count], DEFAULT_BUDGET)
                marks.append(time.process_time())
            for hit in hits[:RERANKED]:
                cross_encoder().score(question.text, hit.text)
            times.append(np.diff([*marks, time.process_time()]))
    *ours, theirs = 1000 * np.mean(times, axis=0)
    growth = ", ".join(f"{ms:.1f} ms for {count}" for count, ms in zip(counts, ours, strict=True))
    print(
        f"Passages take {growth} hits. The cross-encoder takes {theirs:.0f} ms for {RERANKED}, "
        f"or {theirs / ours[-1]:.0f} times as long as they do for {counts[-1]}.",
        flush=True,
    )
