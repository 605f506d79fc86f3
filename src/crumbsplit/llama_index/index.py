"""Sync for LlamaIndex's documents, embedding models and vector stores."""

import string
from contextlib import suppress
from typing import Any, cast
from urllib.parse import quote

from llama_index.core import VectorStoreIndex
from llama_index.core.base.embeddings.base import BaseEmbedding
from llama_index.core.node_parser import NodeParser
from llama_index.core.schema import (
    BaseNode,
    Document,
    MetadataMode,
    NodeRelationship,
    ObjectType,
    RelatedNodeInfo,
    TextNode,
)
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.core.vector_stores.types import BasePydanticVectorStore, VectorStoreQuery

from crumbsplit.adapters.digests import describe_splitter
from crumbsplit.adapters.inputs import SYNC_SOURCE_KEYS, SourceKey
from crumbsplit.adapters.settings import has_own_method
from crumbsplit.adapters.splitting import PlacedChunks
from crumbsplit.errors import OptionError
from crumbsplit.llama_index.parser import DedupNodeParser, excluded_keys
from crumbsplit.sync.calls import Calls
from crumbsplit.sync.embedding import Model
from crumbsplit.sync.index import Index, Name
from crumbsplit.sync.report import SyncError
from crumbsplit.sync.rows import Entry, Row, Vector
from crumbsplit.sync.sources import RowsAndChunks, Splitter
from crumbsplit.sync.store import Store, StoredRow

Target = BasePydanticVectorStore | VectorStoreIndex


class SyncedIndex(Index[Document, Target, NodeParser]):
    """Keeps a vector store equal to a set of documents, and embeds each distinct text once."""

    def __init__(
        self,
        ledger: Name,
        embed_model: BaseEmbedding,
        *,
        model: str,
        namespace: str = "default",
        source_key: SourceKey = None,
        batch_size: int | None = None,
        concurrency: int = 1,
    ) -> None:
        if not hasattr(embed_model, "get_text_embedding_batch"):
            kind = type(embed_model).__name__
            raise TypeError(f"embed_model must be a BaseEmbedding, not {kind}.")
        batch_size = embed_model.embed_batch_size if batch_size is None else batch_size
        embedder = Model(embed_model, "get_text_embedding_batch", "aget_text_embedding_batch")
        super().__init__(ledger, embedder, model, namespace, source_key, batch_size, concurrency)

    def _convert_splitter(self, splitter: NodeParser | None) -> Splitter:
        return _Splitter(DedupNodeParser(preset="retrieval") if splitter is None else splitter)

    def _convert_store(self, store: Target, calls: Calls) -> "_Store":
        if isinstance(store, VectorStoreIndex):
            if not store.vector_store.stores_text:
                return _StoreWithDocstore(store, calls)
            store = store.vector_store
        if not hasattr(store, "delete_nodes"):
            raise TypeError(f"store must be a vector store, not {type(store).__name__}.")
        return _Store(store, calls)


class _Splitter(Splitter):
    def __init__(self, parser: NodeParser) -> None:
        if not hasattr(parser, "get_nodes_from_documents"):
            raise TypeError(
                f"splitter must be one node parser, not {type(parser).__name__}. Sync takes the "
                "place of a pipeline: give the embedding model to SyncedIndex, and call "
                "sync(documents, store, parser). Run other transformations on the documents first, "
                "or on the nodes in a subclass of the parser."
            )
        settings = parser._all_settings() if type(parser) is DedupNodeParser else None
        self._parser, self.description = parser, describe_splitter(parser, settings)
        if isinstance(parser, DedupNodeParser) and not has_own_method(
            parser, DedupNodeParser, "split_text"
        ):
            self.settings = parser._resolved()

    def document(self, loaded: object) -> BaseNode | None:
        loaded = Document(text=loaded) if isinstance(loaded, str) else loaded
        return loaded if isinstance(loaded, BaseNode) else None

    def text(self, document: Document) -> str:
        return document.get_content()

    def content(self, document: Document) -> object:
        root = document.source_node  # of a node that is split again, whose metadata it inherits
        kind = type(document).__name__
        return kind, document.get_content(), _fields(document), root and repr(root.metadata)

    def split(self, source: str, documents: list[Document], unembedded: list[str]) -> RowsAndChunks:
        placed: list[PlacedChunks] = []
        hidden_keys = list(map(excluded_keys, documents))
        is_ours = isinstance(self._parser, DedupNodeParser)
        options: Any = {"hidden_keys": hidden_keys, "placed": placed} if is_ours else {}
        for document in documents:
            # With a path in the embedded string, no two files would share a vector.
            paths = [
                key
                for key, value in document.metadata.items()
                if key in SYNC_SOURCE_KEYS or (key != "title" and str(value) == source)
            ]
            hidden = [*document.excluded_embed_metadata_keys, *unembedded, *paths]
            document.excluded_embed_metadata_keys = hidden
        rows = [
            Row(text, node.get_content(MetadataMode.EMBED), _fields(node))
            for node in self._parser.get_nodes_from_documents(documents, **options)
            if (text := node.get_content(MetadataMode.NONE)).strip()
        ]
        if self.settings and not placed:  # an override did not pass its keywords on
            with suppress(OptionError):
                DedupNodeParser._parse_nodes(cast(Any, self._parser), documents, placed=placed)
        return rows, placed


def _fields(node: Any) -> dict[str, Any]:
    """No offsets and no links to neighbours, which an edit elsewhere would outdate."""
    is_renamed = "metadata_separator" in vars(node)
    return {
        "metadata": node.metadata,
        "excluded_embed_metadata_keys": sorted(set(node.excluded_embed_metadata_keys)),
        "excluded_llm_metadata_keys": sorted(set(node.excluded_llm_metadata_keys)),
        "text_template": node.text_template,
        "metadata_template": node.metadata_template,
        # Every release takes this spelling as an argument.
        "metadata_seperator": node.metadata_separator if is_renamed else node.metadata_seperator,
    }


def _node(entry: Entry, has_ascii_ids: bool = False) -> BaseNode:
    """Pinecone puts the source into a row's id, which must be up to 512 characters of ASCII."""
    name = quote(entry.source, string.punctuation + " ")[:400] if has_ascii_ids else entry.source
    source = RelatedNodeInfo(node_id=name, node_type=ObjectType.DOCUMENT)
    return TextNode(
        id_=entry.id,
        text=entry.row.text,
        embedding=entry.vector,
        relationships={NodeRelationship.SOURCE: source},
        **entry.row.fields,
    )


def _hit(node: BaseNode) -> StoredRow:
    return StoredRow(node.node_id, node.get_content(MetadataMode.NONE), node.metadata)


class _Store(Store):
    def __init__(self, store: BasePydanticVectorStore, calls: Calls) -> None:
        super().__init__(store, calls)
        self._store = store

    def add(self, entries: list[Entry]) -> list[str]:
        nodes = [_node(entry, self.is_a("PineconeVectorStore")) for entry in entries]
        return self.calls.write((self._store.add, self._store.async_add), nodes)

    def delete(self, ids: list[Any]) -> None:
        store = self._store
        if isinstance(store, SimpleVectorStore) and store.data.embedding_dict.keys().isdisjoint(
            ids
        ):
            return  # it would go through all its rows
        for some in self._batches(ids):
            self.calls.write((store.delete_nodes, store.adelete_nodes), node_ids=some)

    def fetch(self, ids: list[Any]) -> list[StoredRow]:
        store = self._store
        if isinstance(store, SimpleVectorStore):
            return [StoredRow(id, None, {}) for id in ids if id in store.data.embedding_dict]
        pair = (store.get_nodes, store.aget_nodes)
        found = (self.calls.read(pair, node_ids=some) for some in self._batches(ids))
        return [_hit(node) for nodes in found for node in nodes]

    def search(self, vector: Vector, count: int) -> list[StoredRow]:
        query = VectorStoreQuery(query_embedding=vector, similarity_top_k=count)
        result = self.calls.read((self._store.query, self._store.aquery), query)
        if result.nodes:
            return list(map(_hit, result.nodes))
        return [StoredRow(id, None, {}) for id in result.ids or ()]

    def _batches(self, ids: list[Any]) -> list[list[Any]]:
        """The Redis store nests a bracket for each id, and the server parses only so deep."""
        size = 90 if self.is_a("RedisVectorStore") else len(ids)
        return [ids[at : at + size] for at in range(0, len(ids), size)] if self._exists() else []

    def _exists(self) -> bool:
        """Qdrant's collection is made by the first add, and every other call fails until then."""
        store: Any = self._store
        if not hasattr(store, "_acollection_exists"):
            return True
        pair = (store._collection_exists, store._acollection_exists)
        return bool(self.calls.read(pair, self.name))


class _StoreWithDocstore(_Store):
    """The in-memory store holds no text: its index keeps that."""

    def __init__(self, index: VectorStoreIndex, calls: Calls) -> None:
        super().__init__(index.vector_store, calls)
        self._index, self._has_changed = index, False
        self._check_numbers()

    def add(self, entries: list[Entry]) -> list[str]:
        """As `insert_nodes`, which would serialise the whole index for every batch."""
        ids, self._has_changed = super().add(entries), True
        nodes = [_node(entry).model_copy(update={"embedding": None}) for entry in entries]
        for node, id in zip(nodes, ids, strict=False):
            self._index.index_struct.add_node(node, text_id=id)
        self._index.docstore.add_documents(nodes, allow_update=True)
        self._check_numbers()
        return ids

    def delete(self, ids: list[Any]) -> None:
        self._has_changed = True
        for id in ids:
            node_id = self._index.index_struct.nodes_dict.pop(id, id)
            self._index.docstore.delete_document(node_id, raise_error=False)
        super().delete(ids)  # last, since a row counts as held for as long as its vector is there

    def fetch(self, ids: list[Any]) -> list[StoredRow]:
        return [self._with_text(hit) for hit in super().fetch(ids)]

    def search(self, vector: Vector, count: int) -> list[StoredRow]:
        return [self._with_text(hit) for hit in super().search(vector, count)]

    def finish(self) -> None:
        if self._has_changed:
            self._index.storage_context.index_store.add_index_struct(self._index.index_struct)

    def _with_text(self, hit: StoredRow) -> StoredRow:
        """A vector whose node is lost counts as a wrong row, since a retriever fails on it."""
        node_id = self._index.index_struct.nodes_dict.get(str(hit.id))
        node = node_id and self._index.docstore.get_document(node_id, raise_error=False)
        return _hit(node) if node else StoredRow(hit.id, "(not in the docstore)", {})

    def _check_numbers(self) -> None:
        """After a delete, FaissMapVectorStore gives a new row the number of one that it holds.

        That can be any row, so a sample would miss it in a large store.
        """
        numbers = getattr(self._store, "_node_id_to_faiss_id_map", ())
        if len(numbers) > len(getattr(self._store, "_faiss_id_to_node_id_map", numbers)):
            raise SyncError(
                "This store has given two rows the same number, and answers a search for one with "
                "the text of the other. Move to another store, such as Chroma or Qdrant, with "
                "sync(..., rewrite=True), which uses the saved vectors."
            )
