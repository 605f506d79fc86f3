"""Sync's own time and memory, with a fake model and a store that keeps nothing."""

import multiprocessing
import random
import resource
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from langchain_core.documents import Document as LangChainDocument
from langchain_core.vectorstores import VectorStore
from llama_index.core import Document
from llama_index.core.vector_stores.types import BasePydanticVectorStore

from benchmarks.sync_models import LangChainModel, LlamaIndexModel
from crumbsplit import langchain, llama_index

SIZES = (10_000, 100_000)
CHUNKS_IN_A_FILE = 20


class LangChainSink(VectorStore):
    def __init__(self, embeddings):
        self.model = embeddings

    def add_documents(self, documents, ids):
        self.model.embed_documents([document.page_content for document in documents])

    delete = similarity_search = from_texts = lambda *_, **__: None


class LlamaIndexSink(BasePydanticVectorStore):
    stores_text: bool = True
    client = add = delete = delete_nodes = query = lambda *_, **__: None


def files(chunks):
    """Each section is one distinct chunk of about 500 characters."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(2000)]
    lines = [" ".join(rng.choices(words, k=12)).capitalize() + "." for _ in range(999)]
    for number in range(chunks // CHUNKS_IN_A_FILE):
        sections = (
            f"## Part {part}\n\n{' '.join(rng.choices(lines, k=4))} See [this](a.md).\n\n"
            f"- {rng.choice(lines)}\n- {rng.choice(lines)}\n\n"
            for part in range(CHUNKS_IN_A_FILE)
        )
        yield f"# Page {number}\n\n{''.join(sections)}", {"source": f"docs/{number}.md"}


def cpu_seconds(run):
    start = time.process_time()
    result = run()
    return time.process_time() - start, result


def measure(framework, chunks, ledger):
    warnings.filterwarnings("ignore", "Sync could not check")  # the store has nothing to show
    if framework == "LangChain":
        index = langchain.SyncedIndex(ledger, LangChainModel(), model="fake")
        store, kind, field = LangChainSink(index.embeddings), LangChainDocument, "page_content"
    else:
        index = llama_index.SyncedIndex(ledger, LlamaIndexModel(), model="fake")
        store, kind, field = LlamaIndexSink(), Document, "text"

    def documents():
        return (kind(**{field: text}, metadata=metadata) for text, metadata in files(chunks))

    first, loaded = cpu_seconds(lambda: index.sync(documents(), store, prune=True))
    kept = index.sync(documents(), store, prune=True)
    if not chunks == loaded.texts_embedded == kept.rows_unchanged:
        raise SystemExit(f"The runs disagree: {chunks} chunks\n{loaded}\n{kept}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return (
        f"| {framework} | {chunks:,} | {first:.1f} s | {peak:.0f} MB "
        f"| {ledger.stat().st_size / 1e6:.0f} MB |"
    )


def main():
    print("\n| | Chunks | First load | Peak memory | Ledger |")
    print("|---|--:|--:|--:|--:|")
    # A process inherits its parent's peak memory, unless a small server starts it.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([])
    for framework in ("LangChain", "LlamaIndex"):
        for chunks in SIZES:
            with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as pool:
                ledger = Path(folder, "index.db")
                print(pool.submit(measure, framework, chunks, ledger).result(), flush=True)
