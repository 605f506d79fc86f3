"""Each pairing of framework and store behind one face, with a model that counts.

`held` reads a store through its own client, and `fresh` only splits: neither passes through sync.
"""

import hashlib
import json
from types import SimpleNamespace
from typing import Any

from langchain_core.documents import Document as LangChainDocument
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import MetadataMode, TextNode

from crumbsplit import langchain, llama_index
from crumbsplit.sync import LazySource

DIMENSIONS = 16
LLAMA_INDEX_KEYS = {"_node_content", "_node_type", "doc_id", "document_id", "ref_doc_id"}


def vector_of(text):
    """Of length 1 and exact in 16 bits, so that no store rounds it."""
    bits = int.from_bytes(hashlib.md5(text.encode()).digest())
    return [0.25 if bits >> at & 1 else -0.25 for at in range(DIMENSIONS)]


def page(*words):
    """A document with one chunk for each word."""
    return "\n".join(f"# On {word}\n\nThe {word} was checked today.\n" for word in words)


def titled(*words):
    """A `page` whose chunks are the same in any file, since the file's name is not its title."""
    return "---\ntitle: Yard\n---\n\n" + page(*words)


def row(text, metadata, vector):
    metadata = {key: metadata[key] for key in metadata.keys() - LLAMA_INDEX_KEYS}
    vector = json.loads(vector) if isinstance(vector, str) else vector
    return metadata["source"], text, sorted(metadata.items()), [round(float(x), 4) for x in vector]


class Model:
    def __init__(self):
        self.texts = []

    def embed(self, texts):
        self.texts += texts
        return list(map(vector_of, texts))


class LangChainModel(Embeddings):
    def __init__(self, model):
        self.model = model

    def embed_documents(self, texts):
        return self.model.embed(texts)

    def embed_query(self, text):
        return vector_of(text)


class LlamaIndexModel(BaseEmbedding):
    counter: Any

    def _get_text_embeddings(self, texts):
        return self.counter.embed(texts)

    def _get_text_embedding(self, text):
        return self.counter.embed([text])[0]

    def _get_query_embedding(self, query):
        return vector_of(query)

    async def _aget_query_embedding(self, query):
        return vector_of(query)


class Rig:
    package = "crumbsplit"

    def __init__(self, folder, port=None):
        self.folder, self.port, self.ledger = folder, port, folder / "index.db"
        self.name = "docs_" + hashlib.md5(bytes(folder)).hexdigest()[:12]
        self.model, self.loaded = Model(), []
        self.index = self.new_index()
        self.connect()
        self.store = self.new_store(self.name)
        self.model.texts.clear()  # Qdrant embeds a word to learn the dimensions

    def new_index(self, ledger=None, model="fake", **options):
        return self.module.SyncedIndex(
            ledger or self.ledger, self.embedder(), model=model, **options
        )

    def documents(self, files, **metadata):
        return [
            self.document(text, source=name, **metadata)
            for name, texts in files.items()
            for text in (texts if isinstance(texts, list) else [texts])
        ]

    def lazy(self, files):
        """Each load is listed in `loaded`."""

        def load(source):
            self.loaded.append(source)
            return files[source]

        return [LazySource(name, f"etag of {text}", load) for name, text in files.items()]

    def sync(self, files, lazy=(), **flags):
        """The files that `lazy` names are given as lazy sources."""
        documents = self.documents({name: files[name] for name in files if name not in lazy})
        documents += self.lazy({name: files[name] for name in files if name in lazy})
        return self.index.sync(documents, self.store, **flags)

    def fresh(self, files, **metadata):
        return self.split(self.documents(files, **metadata))

    def store_calls(self):
        """The class and name of each method that sync calls on the store. The first adds."""
        store = getattr(self.store, "vector_store", self.store)
        return [(type(store), name) for name in self.store_methods]

    def connect(self):
        pass

    def close(self):
        pass


class LangChainRig(Rig):
    module = langchain
    store_methods = ("add_documents", "delete", "get_by_ids", "similarity_search_by_vector")

    def embedder(self):
        return LangChainModel(self.model)

    def splitter(self, **options):
        return langchain.SemanticBufferSplitter(preset="retrieval", **options)

    def document(self, text, **metadata):
        return LangChainDocument(text, metadata=metadata)

    def split(self, documents, splitter=None):
        chunks = (splitter or self.splitter()).split_documents(documents)
        return sorted(row(c.page_content, c.metadata, vector_of(c.page_content)) for c in chunks)

    def add_foreign(self, id, text, source):
        self.store.add_documents([self.document(text, source=source)], ids=[id])

    def new_store(self, name):
        return InMemoryVectorStore(self.index.embeddings)

    def held(self, store=None):
        rows = (store or self.store).store.values()
        return sorted(row(one["text"], one["metadata"], one["vector"]) for one in rows)


class LlamaIndexRig(Rig):
    module, store_methods = llama_index, ("add", "delete_nodes", "get_nodes", "query")

    def embedder(self):
        return LlamaIndexModel(counter=self.model)

    def splitter(self, **options):
        return llama_index.DedupNodeParser(preset="retrieval", **options)

    def document(self, text, **metadata):
        return Document(text=text, metadata=metadata, excluded_embed_metadata_keys=["version"])

    def split(self, documents, splitter=None):
        nodes = (splitter or self.splitter()).get_nodes_from_documents(documents)
        for node in nodes:
            node.excluded_embed_metadata_keys.append("source")
        return sorted(
            row(node.text, node.metadata, vector_of(node.get_content(MetadataMode.EMBED)))
            for node in nodes
        )

    def add_foreign(self, id, text, source):
        node = TextNode(id_=id, text=text, metadata={"source": source}, embedding=vector_of(text))
        (getattr(self.store, "insert_nodes", None) or self.store.add)([node])


class LlamaIndexMemory(LlamaIndexRig):
    def new_store(self, name):
        return VectorStoreIndex([], embed_model=self.embedder(), transformations=[self.splitter()])

    def held(self, store=None):
        store = store or self.store
        vectors, nodes = store.vector_store.data.embedding_dict, store.docstore.docs
        assert vectors.keys() == nodes.keys() == store.index_struct.nodes_dict.keys()
        return sorted(row(node.text, node.metadata, vectors[id]) for id, node in nodes.items())


class OnChroma:
    def connect(self):
        import chromadb

        settings = chromadb.Settings(anonymized_telemetry=False)
        self.client = chromadb.PersistentClient(str(self.folder / "chroma"), settings)

    def held(self, store=None):
        columns = ["documents", "metadatas", "embeddings"]
        found = (store or self.store)._collection.get(include=columns)
        return sorted(map(row, *(found[column] for column in columns)))


class LangChainChroma(OnChroma, LangChainRig):
    package = "langchain_chroma"

    def new_store(self, name):
        from langchain_chroma import Chroma

        return Chroma(name, self.index.embeddings, client=self.client)


class LlamaIndexChroma(OnChroma, LlamaIndexRig):
    package = "llama_index.vector_stores.chroma"

    def new_store(self, name):
        from llama_index.vector_stores.chroma import ChromaVectorStore

        return ChromaVectorStore(chroma_collection=self.client.get_or_create_collection(name))


class OnQdrant:
    def connect(self):
        from qdrant_client import QdrantClient

        self.client = QdrantClient(path=str(self.folder / "qdrant"))

    def close(self):
        self.client.close()

    def held(self, store=None):
        name = (store or self.store).collection_name
        if not self.client.collection_exists(name):
            return []
        points, _ = self.client.scroll(name, limit=10_000, with_vectors=True)
        return sorted(map(self.row, points))


class LangChainQdrant(OnQdrant, LangChainRig):
    package = "langchain_qdrant"

    def new_store(self, name):
        from langchain_qdrant import QdrantVectorStore
        from qdrant_client.models import VectorParams

        if not self.client.collection_exists(name):
            self.client.create_collection(name, VectorParams(size=DIMENSIONS, distance="Cosine"))
        return QdrantVectorStore(self.client, name, self.index.embeddings)

    def row(self, point):
        return row(point.payload["page_content"], point.payload["metadata"], point.vector)


class LlamaIndexQdrant(OnQdrant, LlamaIndexRig):
    package = "llama_index.vector_stores.qdrant"

    def new_store(self, name):
        from llama_index.vector_stores.qdrant import QdrantVectorStore

        return QdrantVectorStore(name, client=self.client, index_doc_id=False)

    def row(self, point):
        (vector,) = point.vector.values() if isinstance(point.vector, dict) else [point.vector]
        return row(json.loads(point.payload["_node_content"])["text"], point.payload, vector)


class OnPostgres:
    def connect(self):
        import psycopg

        self.client = psycopg.connect(self.url(""), autocommit=True)

    def url(self, driver):
        return f"postgresql{driver}://test@127.0.0.1:{self.port}/postgres"

    def close(self):
        self.client.close()

    def select(self, sql, *values):
        return sorted(row(*found) for found in self.client.execute(sql, values))


class LangChainPostgres(OnPostgres, LangChainRig):
    package = "langchain_postgres"

    def new_store(self, name, **options):
        from langchain_postgres import PGVector

        url = self.url("+psycopg")
        return PGVector(self.index.embeddings, connection=url, collection_name=name, **options)

    def held(self, store=None):
        return self.select(
            """SELECT document, e.cmetadata, embedding::text FROM langchain_pg_embedding e
            JOIN langchain_pg_collection c ON c.uuid = collection_id WHERE name = %s""",
            (store or self.store).collection_name,
        )


class LlamaIndexPostgres(OnPostgres, LlamaIndexRig):
    package = "llama_index.vector_stores.postgres"

    def new_store(self, name):
        from llama_index.vector_stores.postgres import PGVectorStore

        urls = self.url("+psycopg2"), self.url("+asyncpg")
        return PGVectorStore(*urls, table_name=name, schema_name="public", embed_dim=DIMENSIONS)

    def held(self, store=None):
        table = f"data_{(store or self.store).table_name}"
        if self.client.execute("SELECT to_regclass(%s)", [table]).fetchone() == (None,):
            return []
        return self.select(f"SELECT text, metadata_, embedding::text FROM {table}")


class LangChainPGVectorStore(OnPostgres, LangChainRig):
    package = "langchain_postgres"

    def new_store(self, name):
        from langchain_postgres import PGEngine, PGVectorStore

        engine = PGEngine.from_connection_string(self.url("+asyncpg"))
        engine.init_vectorstore_table(name, DIMENSIONS)
        return PGVectorStore.create_sync(engine, self.index.embeddings, name)

    def held(self):
        table = self.store.get_table_name()
        return self.select(f"SELECT content, langchain_metadata, embedding::text FROM {table}")


def sparse_vector(text):
    return [len(text)], [1.0]


class LangChainSparseQdrant(LangChainQdrant):
    def new_store(self, name):
        from langchain_qdrant import QdrantVectorStore, RetrievalMode, SparseVector
        from qdrant_client.models import SparseVectorParams, VectorParams

        def embed_documents(texts):
            return [SparseVector(indices=i, values=v) for i, v in map(sparse_vector, texts)]

        dense = VectorParams(size=DIMENSIONS, distance="Cosine")
        self.client.create_collection(name, dense, {"langchain-sparse": SparseVectorParams()})
        return QdrantVectorStore(
            self.client,
            name,
            self.index.embeddings,
            RetrievalMode.HYBRID,
            sparse_embedding=SimpleNamespace(embed_documents=embed_documents),
        )

    def row(self, point):
        text = point.payload["page_content"]
        assert point.vector["langchain-sparse"].indices == [len(text)]
        return row(text, point.payload["metadata"], point.vector[""])


class LlamaIndexSparseQdrant(LlamaIndexQdrant):
    def new_store(self, name):
        from llama_index.vector_stores.qdrant import QdrantVectorStore

        def embed(texts):
            return tuple(zip(*map(sparse_vector, texts), strict=True))

        hybrid = {"enable_hybrid": True, "sparse_doc_fn": embed, "sparse_query_fn": embed}
        return QdrantVectorStore(name, client=self.client, index_doc_id=False, **hybrid)

    def row(self, point):
        assert point.vector.pop(self.store.sparse_vector_name).values == [1.0]
        return super().row(point)


class LangChainFaiss(LangChainRig):
    package = "faiss"

    def new_store(self, name):
        import faiss
        from langchain_community.docstore import InMemoryDocstore
        from langchain_community.vectorstores import FAISS

        return FAISS(self.index.embeddings, faiss.IndexFlatL2(DIMENSIONS), InMemoryDocstore(), {})

    def held(self):
        store = self.store
        return sorted(
            row(one.page_content, one.metadata, store.index.reconstruct(number))
            for number in range(store.index.ntotal)
            for one in [store.docstore.search(store.index_to_docstore_id[number])]
        )


class LangChainLanceDB(LangChainRig):
    package = "lancedb"

    def new_store(self, name):
        from langchain_community.vectorstores import LanceDB

        uri = str(self.folder / "lance")
        return LanceDB(uri=uri, embedding=self.index.embeddings, table_name=name, mode="append")

    def held(self):
        table = self.store.get_table()
        rows = [] if table is None else table.to_arrow().to_pylist()
        return sorted(row(one["text"], one["metadata"], one["vector"]) for one in rows)


class OnMilvus:
    def connect(self):
        self.uri = str(self.folder / "milvus.db")

    def close(self):
        from milvus_lite.server_manager import server_manager_instance

        server_manager_instance.release_server(self.uri)

    def held(self):
        client, name = self.store.client, self.store.collection_name
        rows = client.query(name, limit=10_000, output_fields=["*"])
        return sorted(self.row(dict(one)) for one in rows)


class LangChainMilvus(OnMilvus, LangChainRig):
    package, auto_id = "langchain_milvus", False

    def new_store(self, name):
        from langchain_milvus import Milvus
        from pymilvus import connections

        options = {"connection_args": {"uri": self.uri}, "auto_id": self.auto_id}
        store = Milvus(self.index.embeddings, name, **options)
        connections.connect(alias=store.alias, uri=self.uri)  # langchain-milvus 0.3.3 forgets to
        return store

    def row(self, one):
        text, vector, _ = map(one.pop, ("text", "vector", "pk"))
        return row(text, one, vector)


class LangChainMilvusWithItsOwnIds(LangChainMilvus):
    auto_id = True


class LlamaIndexMilvus(OnMilvus, LlamaIndexRig):
    package = "llama_index.vector_stores.milvus"

    def new_store(self, name):
        from llama_index.vector_stores.milvus import MilvusVectorStore

        options = {"collection_name": name, "dim": DIMENSIONS, "use_async_client": False}
        return MilvusVectorStore(self.uri, **options)

    def row(self, one):
        text, vector, _ = map(one.pop, ("text", "embedding", "id"))
        return row(text, one, vector)


RIGS = {
    "langchain-memory": LangChainRig,
    "langchain-chroma": LangChainChroma,
    "langchain-qdrant": LangChainQdrant,
    "langchain-postgres": LangChainPostgres,
    "llama-index-memory": LlamaIndexMemory,
    "llama-index-chroma": LlamaIndexChroma,
    "llama-index-qdrant": LlamaIndexQdrant,
    "llama-index-postgres": LlamaIndexPostgres,
}
# Only some tests run on these, to keep the suite quick.
MORE_RIGS = {
    "langchain-faiss": LangChainFaiss,
    "langchain-lancedb": LangChainLanceDB,
    "langchain-milvus": LangChainMilvus,
    "langchain-milvus-auto-id": LangChainMilvusWithItsOwnIds,
    "langchain-postgres-v2": LangChainPGVectorStore,
    "langchain-qdrant-sparse": LangChainSparseQdrant,
    "llama-index-milvus": LlamaIndexMilvus,
    "llama-index-qdrant-sparse": LlamaIndexSparseQdrant,
}
IN_MEMORY = [name for name in RIGS if name.endswith("memory")]
ON_DISK = [name for name in RIGS if name not in IN_MEMORY]
