"""Sync for LangChain's documents, embeddings and vector stores."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from langchain_text_splitters import TextSplitter

from crumbsplit.adapters.digests import all_settings, describe_splitter
from crumbsplit.adapters.inputs import SourceKey
from crumbsplit.adapters.settings import has_own_method
from crumbsplit.adapters.splitting import PlacedChunks
from crumbsplit.chunk import store_key
from crumbsplit.errors import OptionError
from crumbsplit.langchain.splitter import SemanticBufferSplitter
from crumbsplit.sync.calls import Calls
from crumbsplit.sync.embedding import Model
from crumbsplit.sync.index import Index, Name
from crumbsplit.sync.report import SyncError
from crumbsplit.sync.rows import Entry, Row, Vector
from crumbsplit.sync.sources import RowsAndChunks, Splitter
from crumbsplit.sync.store import Store, StoredRow


class _SavedEmbeddings(Embeddings):
    """LangChain's stores embed for themselves, so this hands them the vectors that we have."""

    def __init__(self, inner: Embeddings, model: str) -> None:
        self.inner, self.model = inner, model
        self._offers: dict[int, dict[str, Vector]] = {}  # one for each run under way

    @contextmanager
    def offering(self, entries: list[Entry]) -> Iterator[None]:
        self._offers[id(entries)] = {entry.row.text: entry.vector for entry in entries}
        try:
            yield
        finally:
            del self._offers[id(entries)]

    def _offered(self, texts: list[str]) -> list[Vector]:
        for offer in list(self._offers.values()):
            if all(text in offer for text in texts):
                return [offer[text] for text in texts]
        return []

    def embed_documents(self, texts: list[str]) -> list[Vector]:
        return self._offered(texts) or self.inner.embed_documents(texts)

    async def aembed_documents(self, texts: list[str]) -> list[Vector]:
        return self._offered(texts) or await self.inner.aembed_documents(texts)

    def embed_query(self, text: str) -> Vector:
        return self.inner.embed_query(text)

    async def aembed_query(self, text: str) -> Vector:
        return await self.inner.aembed_query(text)


class SyncedIndex(Index[Document, VectorStore, TextSplitter]):
    """Keeps a vector store equal to a set of documents, and embeds each distinct text once."""

    def __init__(
        self,
        ledger: Name,
        embeddings: Embeddings,
        *,
        model: str,
        namespace: str = "default",
        source_key: SourceKey = None,
        batch_size: int = 64,
        concurrency: int = 1,
    ) -> None:
        embedder = Model(embeddings, "embed_documents", "aembed_documents")
        super().__init__(ledger, embedder, model, namespace, source_key, batch_size, concurrency)
        if not hasattr(embeddings, "embed_documents"):
            raise TypeError(f"embeddings must be an Embeddings, not {type(embeddings).__name__}.")
        self._embeddings = _SavedEmbeddings(embeddings, model)

    @property
    def embeddings(self) -> Embeddings:
        """Build the store with this, in place of the model."""
        return self._embeddings

    def _convert_splitter(self, splitter: TextSplitter | None) -> Splitter:
        return _Splitter(
            SemanticBufferSplitter(preset="retrieval") if splitter is None else splitter
        )

    def _convert_store(self, store: VectorStore, calls: Calls) -> "_Store":
        if not hasattr(store, "add_documents"):
            raise TypeError(f"store must be a VectorStore, not {type(store).__name__}.")
        # Not every store has the `embeddings` property.
        for held in (getattr(store, "embeddings", None), *vars(store).values()):
            if isinstance(held, _SavedEmbeddings) and held.model == self._model:
                return _Store(store, held, calls)
        raise SyncError(
            "This store would embed every row itself. Build it with the embeddings of this index, "
            "as in Chroma(embedding_function=index.embeddings)."
        )


class _Splitter(Splitter):
    first_page = 0

    def __init__(self, splitter: TextSplitter) -> None:
        if not hasattr(splitter, "split_documents"):
            raise TypeError(f"splitter must be a TextSplitter, not {type(splitter).__name__}.")
        settings = None
        if type(splitter) is SemanticBufferSplitter:  # a subclass may have settings of its own
            settings = all_settings(splitter._settings) | {"start": splitter._add_start_index}
        self._splitter, self.description = splitter, describe_splitter(splitter, settings)
        if isinstance(splitter, SemanticBufferSplitter) and not has_own_method(
            splitter, SemanticBufferSplitter, "split_text"
        ):
            self.settings = splitter._settings

    def document(self, loaded: object) -> Document | None:
        loaded = Document(loaded) if isinstance(loaded, str) else loaded
        return loaded if isinstance(loaded, Document) else None

    def text(self, document: Document) -> str:
        return document.page_content

    def content(self, document: Document) -> object:
        return document.page_content, document.metadata

    def split(self, source: str, documents: list[Document], unembedded: list[str]) -> RowsAndChunks:
        """LangChain's methods pass on no extra argument, so a copy of ours collects the chunks."""
        splitter, placed = self._splitter, list[PlacedChunks]()
        if self.settings and isinstance(splitter, SemanticBufferSplitter):
            plain = splitter._plain_copy(placed)
            if self.description.is_ours:
                splitter = plain
            else:
                # An override may redact, so it makes the rows. This split only tells their places.
                with suppress(OptionError):  # the override may supply what the documents lack
                    plain.split_documents(documents)
        rows = [
            Row(chunk.page_content, chunk.page_content, {"metadata": chunk.metadata})
            for chunk in splitter.split_documents(documents)
        ]
        return rows, placed


class _Store(Store):
    def __init__(self, store: VectorStore, embeddings: _SavedEmbeddings, calls: Calls) -> None:
        super().__init__(store, calls)
        self._store, self._embeddings = store, embeddings

    def given_id(self, id: str) -> str:
        """PGVector's collections share a table and its ids, and would take each other's rows."""
        return store_key(self.name, id) if self.is_a("PGVector") else id

    def add(self, entries: list[Entry]) -> list[str]:
        store, ids = self._store, [self.given_id(entry.id) for entry in entries]
        documents = [
            # A copy, since some stores put the text or the id into the metadata that they get.
            Document(entry.row.text, metadata=dict(entry.row.fields["metadata"]), id=id)
            for id, entry in zip(ids, entries, strict=True)
        ]
        with self._embeddings.offering(entries):
            return self.calls.write((store.add_documents, store.aadd_documents), documents, ids=ids)

    def delete(self, ids: list[Any]) -> None:
        self.calls.write((self._store.delete, self._store.adelete), ids)

    def fetch(self, ids: list[Any]) -> list[StoredRow]:
        return _hits(self.calls.read((self._store.get_by_ids, self._store.aget_by_ids), ids))

    def search(self, vector: Vector, count: int) -> list[StoredRow]:
        pair = (self._store.similarity_search_by_vector, self._store.asimilarity_search_by_vector)
        return _hits(self.calls.read(pair, vector, k=count))


def _hits(documents: Iterable[Document | None]) -> list[StoredRow]:
    """Stores older than `Document.id` put the id into the metadata, if anywhere."""
    return [
        StoredRow(
            one.id or one.metadata.get("pk", one.metadata.get("_id")),
            one.page_content,
            one.metadata,
        )
        for one in documents
        if one is not None
    ]
