"""What changes cost: python -m benchmarks.sync [FOLDER [QUESTIONS]]

FOLDER has a subfolder of Markdown for each version of a site. QUESTIONS is a question set on the
last of them. Without either, only time and memory are measured, on generated documents.
"""

import argparse
import tempfile
from pathlib import Path

from langchain_classic.embeddings import CacheBackedEmbeddings
from langchain_core.documents import Document as LangChainDocument
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_core.stores import InMemoryByteStore
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.storage.kvstore import SimpleKVStore
from llama_index.core.vector_stores import SimpleVectorStore

from benchmarks import sync_distinct, sync_scale, sync_time
from benchmarks.sync_models import LangChainModel, LlamaIndexModel
from crumbsplit import langchain, llama_index

SPLITTER = langchain.SemanticBufferSplitter(preset="retrieval")
PARSER = llama_index.DedupNodeParser(preset="retrieval")


def history(files):
    """Each step's name, files and release label. The file that changes is of the median size."""
    last = max(name.partition("/")[0] for name in files)
    yield "First load", {n: text for n, text in files.items() if not n.startswith(f"{last}/")}, 1
    yield "Add a version", files, 1
    yield "Nothing", files, 1
    own = [name for name in files if name.startswith(f"{last}/") and " the " in files[name]]
    name = sorted(own, key=lambda name: len(files[name]))[len(own) // 2]
    files = files | {name: " one ".join(files[name].rsplit(" the ", 1))}
    yield "One word", files, 1
    files = {f"{last}/renamed.md" if old == name else old: text for old, text in files.items()}
    yield "Rename a file", files, 1
    yield "All metadata", files, 2


def langchain_documents(files, release):
    return [
        LangChainDocument(text, metadata={"source": name, "release": release})
        for name, text in files.items()
    ]


def llama_index_documents(files, release, hidden=()):
    """Like `SimpleDirectoryReader`'s, they have their path embedded unless it is hidden."""
    return [
        Document(
            id_=name,
            text=text,
            metadata={"file_path": name, "release": release},
            excluded_embed_metadata_keys=["release", *hidden],
        )
        for name, text in files.items()
    ]


def langchain_sync(folder):
    model = LangChainModel()
    synced = langchain.SyncedIndex(folder / "langchain.db", model, model="fake")
    store = InMemoryVectorStore(synced.embeddings)
    return model, store.store, lambda *s: synced.sync(langchain_documents(*s), store, prune=True)


def langchain_index(*, cached):
    model = embeddings = LangChainModel()
    if cached:
        embeddings = CacheBackedEmbeddings.from_bytes_store(
            model, InMemoryByteStore(), key_encoder="sha256"
        )
    store, records = InMemoryVectorStore(embeddings), InMemoryRecordManager("docs")

    def load(*step):
        chunks = SPLITTER.split_documents(langchain_documents(*step))
        index(chunks, records, store, cleanup="full", source_id_key="source", key_encoder="sha256")

    return model, store.store, load


def llama_index_sync(folder):
    model, store = LlamaIndexModel(), SimpleVectorStore()
    synced = llama_index.SyncedIndex(folder / "llama-index.db", model, model="fake")
    rows = store.data.embedding_dict
    return model, rows, lambda *step: synced.sync(llama_index_documents(*step), store, prune=True)


def llama_index_upserts(*, cached):
    model = LlamaIndexModel(embeddings_cache=SimpleKVStore() if cached else None)
    store, hidden = SimpleVectorStore(), ["file_path"] if cached else []
    pipeline = IngestionPipeline(
        transformations=[PARSER, model],
        docstore=SimpleDocumentStore(),
        docstore_strategy=DocstoreStrategy.UPSERTS_AND_DELETE,
        vector_store=store,
        disable_cache=True,
    )
    rows = store.data.embedding_dict
    return model, rows, lambda *step: pipeline.run(documents=llama_index_documents(*step, hidden))


def changes(files, folder):
    steps = list(history(files))
    print("Texts embedded, and in brackets their characters in thousands\n")
    print("| |", " | ".join(name for name, *_ in steps), "| Rows at the end |")
    print("|---|" + "--:|" * (len(steps) + 1))
    for label, (model, rows, load) in {
        "`SyncedIndex`, LangChain": langchain_sync(folder),
        "`SyncedIndex`, LlamaIndex": llama_index_sync(folder),
        '`index(cleanup="full")`': langchain_index(cached=False),
        "with `CacheBackedEmbeddings`": langchain_index(cached=True),
        "LlamaIndex upserts": llama_index_upserts(cached=False),
        "with `embeddings_cache`, paths excluded": llama_index_upserts(cached=True),
    }.items():
        cells = []
        for _, *step in steps:
            model.paid.clear()
            load(*step)
            texts, characters = model.paid["texts"], model.paid["characters"]
            cells.append(f"{texts:,} ({characters / 1000:,.1f})" if texts else "0")
        print(f"| {label} |", " | ".join(cells), f"| {len(rows):,} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("questions", type=Path, nargs="?")
    parser.add_argument("--no-scale", action="store_true")
    arguments = parser.parse_args()
    if site := arguments.folder:
        paths = sorted(site.glob("*/**/*.md"))
        files = {path.relative_to(site).as_posix(): path.read_bytes().decode() for path in paths}
        if len({name.partition("/")[0] for name in files}) < 2:
            parser.error(f"{site} must have a subfolder of Markdown for each of several versions")
        with tempfile.TemporaryDirectory() as folder:
            changes(files, Path(folder))
            sync_time.unchanged([(text, {"source": name}) for name, text in files.items()])
            if arguments.questions:
                sync_distinct.main(files, arguments.questions, Path(folder))
    if not arguments.no_scale:
        sync_time.main()
        sync_scale.main()


if __name__ == "__main__":
    main()
