"""Load, query, filter, edit and load again, in real stores with a real embedding model."""

import chromadb
import pytest
from langchain_chroma import Chroma
from langchain_core.documents import Document as LangChainDocument
from langchain_core.embeddings import Embeddings
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_qdrant import QdrantVectorStore as LangChainQdrant
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters
from llama_index.vector_stores.chroma import ChromaVectorStore
from llama_index.vector_stores.qdrant import QdrantVectorStore
from qdrant_client import QdrantClient, models

from crumbsplit import Chunker, DedupNodeParser, SemanticBufferSplitter
from crumbsplit.evaluate.retrievers import Embedder
from tests.helpers import EXAMPLES, read

SHARED = "\n## Contact\n\nRing the office.\0\n"
BEFORE = {path.name: read(path) + SHARED for path in EXAMPLES.glob("*.md")}
AFTER = BEFORE | {"kiln.md": read(EXAMPLES / "kiln.md").replace("## Safety", "## Staying safe")}
OPTIONS = [{}, {"stable_ids": True, "add_front_matter": True, "add_positions": True}]
QUESTION = "Can I bring my dog?"

embed = Embedder().embed


class LangChainModel(Embeddings):
    def embed_documents(self, texts):
        return embed(texts).tolist()

    def embed_query(self, text):
        return embed([text])[0].tolist()


class LlamaIndexModel(BaseEmbedding):
    def _get_text_embedding(self, text):
        return embed([text])[0].tolist()

    _get_query_embedding = _get_text_embedding

    async def _aget_query_embedding(self, query):
        return self._get_text_embedding(query)


def expected(texts, kind=None):
    chunks = [chunk for text in texts.values() for chunk in Chunker().split(text).chunks]
    return sorted(chunk.text for chunk in chunks if kind in (None, chunk.type))


def chroma(folder):
    return chromadb.PersistentClient(str(folder), chromadb.Settings(anonymized_telemetry=False))


def langchain_store(name, folder):
    """A store, and its filter for tables."""
    if name == "chroma":
        return Chroma("docs", LangChainModel(), client=chroma(folder)), {"chunk_type": "table"}
    client = QdrantClient(path=str(folder))
    client.create_collection("docs", models.VectorParams(size=384, distance=models.Distance.COSINE))
    tables = models.FieldCondition(
        key="metadata.chunk_type", match=models.MatchValue(value="table")
    )
    return LangChainQdrant(client, "docs", LangChainModel()), models.Filter(must=[tables])


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("name", ["chroma", "qdrant"])
def test_through_langchain(name, options, tmp_path):
    store, tables = langchain_store(name, tmp_path)
    splitter, manager = SemanticBufferSplitter(**options), InMemoryRecordManager("docs")

    def search(**arguments):
        return [one.page_content for one in store.similarity_search(QUESTION, 99, **arguments)]

    for texts, changed in ((BEFORE, BEFORE), (AFTER, ["kiln.md"])):
        documents = [LangChainDocument(texts[one], metadata={"source": one}) for one in changed]
        chunks = splitter.split_documents(documents)
        index(chunks, manager, store, cleanup="scoped_full", source_id_key="source")
        assert sorted(search()) == expected(texts)
        assert "Dogs are welcome" in search()[0]
        assert sorted(search(filter=tables)) == expected(texts, "table")


@pytest.mark.parametrize("name", ["chroma", "qdrant"])
def test_stable_ids_are_store_keys(name, tmp_path):
    store, _ = langchain_store(name, tmp_path)
    splitter = SemanticBufferSplitter(stable_ids=True)
    for _ in range(2):
        store.add_documents(
            splitter.create_documents([*BEFORE.values()], [{"source": s} for s in BEFORE])
        )
    assert sorted(one.page_content for one in store.similarity_search("a", 99)) == expected(BEFORE)


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("name", ["chroma", "qdrant"])
def test_through_llama_index(name, options, tmp_path):
    if name == "chroma":
        store = ChromaVectorStore(chroma_collection=chroma(tmp_path).create_collection("docs"))
    else:
        store = QdrantVectorStore("docs", client=QdrantClient(path=str(tmp_path)))
    pipeline = IngestionPipeline(
        transformations=[DedupNodeParser(**options), LlamaIndexModel()],
        docstore=SimpleDocumentStore(),
        vector_store=store,
    )
    tables = MetadataFilters(filters=[MetadataFilter(key="chunk_type", value="table")])

    def search(**arguments):
        vectors = VectorStoreIndex.from_vector_store(store, LlamaIndexModel())
        retriever = vectors.as_retriever(similarity_top_k=99, **arguments)
        return [node.text for node in retriever.retrieve(QUESTION)]

    for texts in (BEFORE, AFTER):
        documents = [
            Document(text=texts[one], id_=one, metadata={"file_name": one}) for one in texts
        ]
        pipeline.run(documents=documents)
        assert sorted(search()) == expected(texts)
        assert "Dogs are welcome" in search()[0]
        assert sorted(search(filters=tables)) == expected(texts, "table")
