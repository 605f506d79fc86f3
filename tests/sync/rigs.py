"""Each pairing of framework and store behind one face, with a model that counts.

`held` reads a store through its own client, and `fresh` only splits: neither passes through sync.
"""

import hashlib
import json
from typing import Any

from langchain_core.documents import Document as LangChainDocument
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.schema import MetadataMode, TextNode

from crumbsplit import langchain, llama_index

DIMENSIONS = 16
LLAMA_INDEX_KEYS = {"_node_content", "_node_type", "doc_id", "document_id", "ref_doc_id"}


def vector_of(text):
    """Of length 1 and exact in 16 bits, so that no store rounds it."""
    bits = int.from_bytes(hashlib.md5(text.encode()).digest())
    return [0.25 if bits >> at & 1 else -0.25 for at in range(DIMENSIONS)]


def page(*words):
    """A document with one chunk for each word."""
    return "\n".join(f"# On {word}\n\nThe {word} was checked today.\n" for word in words)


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
        self.model = Model()
        self.index = self.new_index()
        self.connect()
        self.store = self.new_store(self.name)
        self.model.texts.clear()  # Qdrant embeds a word to learn the dimensions

    def new_index(self, ledger=None, model="fake", **options):
        return self.module.SyncedIndex(
            ledger or self.ledger, self.embedder(), model=model, **options
        )

    def documents(self, files, **metadata):
        return [self.document(text, source=name, **metadata) for name, text in files.items()]

    def sync(self, files, **flags):
        return self.index.sync(self.documents(files), self.store, **flags)

    def fresh(self, files, **metadata):
        return self.split(self.documents(files, **metadata))

    def connect(self):
        pass

    def close(self):
        pass


class LangChainRig(Rig):
    module, store_methods = langchain, ("add_documents", "delete", "get_by_ids")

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
    module, store_methods = llama_index, ("add", "delete_nodes", "get_nodes")

    def embedder(self):
        return LlamaIndexModel(counter=self.model)

    def splitter(self, **options):
        return llama_index.DedupNodeParser(preset="retrieval", **options)

    def document(self, text, **metadata):
        return Document(text=text, metadata=metadata, excluded_embed_metadata_keys=["version"])

    def split(self, documents, splitter=None):
        for document in documents:
            document.excluded_embed_metadata_keys.append("source")
        return sorted(
            row(node.text, node.metadata, vector_of(node.get_content(MetadataMode.EMBED)))
            for node in (splitter or self.splitter()).get_nodes_from_documents(documents)
        )

    def add_foreign(self, id, text, source):
        node = TextNode(id_=id, text=text, metadata={"source": source}, embedding=vector_of(text))
        getattr(self.store, self.store_methods[0])([node])


class LlamaIndexMemory(LlamaIndexRig):
    store_methods = ("insert_nodes",)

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
IN_MEMORY = [name for name in RIGS if name.endswith("memory")]
ON_DISK = [name for name in RIGS if name not in IN_MEMORY]
