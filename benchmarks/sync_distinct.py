"""Copies and recall in the top five, on a site in several versions, with all-MiniLM-L6-v2."""

import json

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core.schema import NodeWithScore, TextNode

from crumbsplit import Chunker
from crumbsplit.evaluate.retrievers import Embedder
from crumbsplit.evaluate.scoring import mean_interval
from crumbsplit.langchain import DistinctRetriever, SyncedIndex
from crumbsplit.llama_index import DistinctPostprocessor

TOP = 5


class MiniLM(Embeddings):
    def __init__(self):
        self.embed = Embedder().embed

    def embed_documents(self, texts):
        return self.embed(texts).tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]


def evidence_recall(files, version):
    """A hit of any version covers the places where the asked version has the very same text."""
    chunker, places = Chunker(preset="retrieval"), {}
    texts = {n.partition("/")[2]: t for n, t in files.items() if n.startswith(f"{version}/")}
    for doc, text in texts.items():
        for chunk in chunker.split(text, source=doc).chunks:
            spans = chunk.spans + tuple(span for copy in chunk.duplicates for span in copy.spans)
            places.setdefault(chunk.text, []).extend((doc, *span) for span in spans)

    def ink(ranges):
        return {(d, at) for d, a, b in ranges for at in range(a, b) if not texts[d][at].isspace()}

    def recall(question, hits):
        wanted = ink((one["doc"], one["start"], one["end"]) for one in question["evidence"])
        found = ink(place for hit in hits for place in places.get(hit, ()))
        return 100 * len(wanted & found) / len(wanted)

    return recall


def searches(store, version):
    """Each gives the texts of its top five."""

    def plain(question, **arguments):
        return [hit.page_content for hit in store.similarity_search(question, TOP, **arguments)]

    def postprocessed(question):
        nodes = [
            NodeWithScore(node=TextNode(text=hit.page_content, metadata=hit.metadata), score=score)
            for hit, score in store.similarity_search_with_score(question, 4 * TOP)
        ]
        return [hit.text for hit in DistinctPostprocessor(k=TOP).postprocess_nodes(nodes)]

    retriever = DistinctRetriever(vectorstore=store, k=TOP)
    return {
        "Plain": plain,
        "`DistinctRetriever`": lambda text: [hit.page_content for hit in retriever.invoke(text)],
        f"`DistinctPostprocessor` on {4 * TOP} hits": postprocessed,
        f"Plain, filtered to {version}": lambda text: plain(
            text, filter=lambda one: one.metadata["source"].startswith(f"{version}/")
        ),
    }


def main(files, dataset, folder):
    index = SyncedIndex(folder / "distinct.db", MiniLM(), model="all-MiniLM-L6-v2")
    store = InMemoryVectorStore(index.embeddings)
    index.sync((Document(text, metadata={"source": name}) for name, text in files.items()), store)
    version = max(name.partition("/")[0] for name in files)
    recall, baseline = evidence_recall(files, version), None
    questions = list(map(json.loads, (dataset / "questions.jsonl").read_bytes().splitlines()))
    print(f"\n| {len(questions)} questions | Copies | Evidence recall | Gain (95% interval) |")
    print("|---|--:|--:|--:|")
    for label, search in searches(store, version).items():
        found = [search(question["question"]) for question in questions]
        copies = np.mean([1 - len(set(hits)) / len(hits) for hits in found])
        scores = np.array(list(map(recall, questions, found)))
        baseline = scores if baseline is None else baseline
        gain = "{:+.1f} ({:+.1f} to {:+.1f})".format(*mean_interval([scores - baseline]))
        print(f"| {label} | {copies:.0%} | {scores.mean():.1f} | {gain} |", flush=True)
