"""A run in which nothing changed, and a first load with a slow model, beside both peers.

Every store is the framework's in-memory one. The peers keep their records in memory too, while
sync writes its ledger to disk.
"""

import asyncio
import gc
import tempfile
import time
from pathlib import Path

from langchain_classic.embeddings import CacheBackedEmbeddings
from langchain_core.documents import Document as LangChainDocument
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_core.stores import InMemoryByteStore
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores import SimpleVectorStore

from benchmarks.sync_models import LangChainModel, LlamaIndexModel
from benchmarks.sync_scale import SIZES, cpu_seconds, files
from crumbsplit import langchain, llama_index

LATENCY, CALLS, FIRST_LOAD_CHUNKS = 0.2, 8, 10_000
SPLITTER = langchain.SemanticBufferSplitter(preset="retrieval")
PARSER = llama_index.DedupNodeParser(preset="retrieval")


def langchain_documents(pages):
    return [LangChainDocument(text, metadata=metadata) for text, metadata in pages]


def llama_index_documents(pages):
    """With their paths as ids, which upserts need, and out of the embedded text, as in sync."""
    hidden = {"excluded_embed_metadata_keys": ["source"]}
    return [Document(id_=m["source"], text=text, metadata=m, **hidden) for text, m in pages]


def langchain_sync(folder, latency=0.0, **options):
    synced = langchain.SyncedIndex(folder / "db", LangChainModel(latency), model="m", **options)
    store = InMemoryVectorStore(synced.embeddings)
    return lambda documents: synced.sync(documents, store, SPLITTER, prune=True)


def llama_index_sync(folder, latency=0.0, **options):
    model, store = LlamaIndexModel(latency=latency), SimpleVectorStore()
    synced = llama_index.SyncedIndex(folder / "db", model, model="m", **options)
    return lambda documents: synced.sync(documents, store, PARSER, prune=True)


def langchain_index(_):
    cached = CacheBackedEmbeddings.from_bytes_store(
        LangChainModel(), InMemoryByteStore(), key_encoder="sha256"
    )
    store, records = InMemoryVectorStore(cached), InMemoryRecordManager("docs")
    options = {"cleanup": "full", "source_id_key": "source", "key_encoder": "sha256"}
    return lambda documents: index(SPLITTER.split_documents(documents), records, store, **options)


def pipeline(model):
    return IngestionPipeline(
        transformations=[PARSER, model],
        docstore=SimpleDocumentStore(),
        docstore_strategy=DocstoreStrategy.UPSERTS_AND_DELETE,
        vector_store=SimpleVectorStore(),
    )


def llama_index_pipeline(_):
    run = pipeline(LlamaIndexModel()).run
    return lambda documents: run(documents=documents)


def llama_index_async_pipeline(_, latency, concurrency):
    run = pipeline(LlamaIndexModel(latency=latency, num_workers=concurrency)).arun
    return lambda documents: asyncio.run(run(documents=documents))


FRAMEWORKS = {
    "LangChain": (langchain_documents, SPLITTER.split_documents, langchain_sync, langchain_index),
    "LlamaIndex": (llama_index_documents, PARSER, llama_index_sync, llama_index_pipeline),
}


def least_cpu_seconds(run, documents):
    gc.collect()
    gc.freeze()  # or a collection that walks the store's rows would count
    seconds = min(cpu_seconds(lambda: run(documents))[0] for _ in range(3))
    gc.unfreeze()
    return seconds


def unchanged(pages):
    print("\n| Unchanged run | Files | Splitting alone | `SyncedIndex` | The framework's own |")
    print("|---|--:|--:|--:|--:|")
    for name, (to_documents, split, *contenders) in FRAMEWORKS.items():
        documents = to_documents(pages)
        alone = least_cpu_seconds(split, documents)
        cells = []
        for contender in contenders:
            with tempfile.TemporaryDirectory() as folder:
                load = contender(Path(folder))
                load(documents)
                again = least_cpu_seconds(load, documents)
            cells.append(f"{again:.3f} s ({again / alone:.2f}×)")
        print(f"| {name} | {len(pages):,} | {alone:.2f} s |", " | ".join(cells), "|", flush=True)


def first_load(pages):
    def seconds(contender, to_documents, calls):
        with tempfile.TemporaryDirectory() as folder:
            load = contender(Path(folder), LATENCY, concurrency=calls)
            documents, start = to_documents(pages), time.perf_counter()
            load(documents)
            return time.perf_counter() - start

    print(f"\n| First load | 1 call | {CALLS} calls |\n|---|--:|--:|")
    for name, (to_documents, _, contender, _) in FRAMEWORKS.items():
        one, many = (seconds(contender, to_documents, calls) for calls in (1, CALLS))
        print(f"| `SyncedIndex`, {name} | {one:.1f} s | {many:.1f} s ({one / many:.1f}× as fast) |")
    theirs = seconds(llama_index_async_pipeline, llama_index_documents, CALLS)
    print(f"| LlamaIndex's async pipeline | | {theirs:.1f} s |", flush=True)


def main():
    unchanged(list(files(SIZES[-1])))
    first_load(list(files(FIRST_LOAD_CHUNKS)))
