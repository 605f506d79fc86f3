"""The real classes of hosted stores, each with a stand-in for its client. None is contacted."""

import sqlite3
from collections import defaultdict
from contextlib import closing, nullcontext
from functools import partial
from types import SimpleNamespace as Object
from unittest.mock import MagicMock

import pytest
from llama_index.core.vector_stores.types import BasePydanticVectorStore

from crumbsplit.langchain import DistinctRetriever, PassageRetriever
from crumbsplit.sync import SyncError
from tests.sync.rigs import page

pytestmark = pytest.mark.filterwarnings("error:Sync could not check")

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay")}
EDITED = FILES | {"a.md": page("ash", "elm")}


def texts(rig, files):
    return sorted(text for _, text, *_ in rig.fresh(files))


def nearest(rows, vector, count):
    """Of rows that are an id, a vector and the rest."""
    return sorted(rows, key=lambda row: -sum(map(float.__mul__, row[1], vector)))[:count]


class PineconeIndex:
    """The first upsert makes the namespace."""

    rows = None

    def upsert(self, vectors, **_):
        self.rows = (self.rows or {}) | {v["id"]: tuple(v.values()) for v in vectors}

    def delete(self, ids, **_):
        if self.rows is None:
            raise LookupError("(404) Namespace not found")
        self.rows = {id: row for id, row in self.rows.items() if id not in ids}

    def query(self, vector, top_k, **_):
        rows = nearest((self.rows or {}).values(), vector, top_k)
        return Object(matches=[Object(id=i, values=v, metadata=m, score=1) for i, v, m in rows])


def test_llama_indexs_pinecone_store_which_changes_ids(open_rig):
    pinecone = pytest.importorskip("llama_index.vector_stores.pinecone")
    rig, client = open_rig("llama-index-memory"), PineconeIndex()
    rig.store = pinecone.PineconeVectorStore(client)
    rig.sync(FILES)
    rig.sync(EDITED)
    assert sorted(id.split("#")[0] for id in client.rows) == ["a.md", "a.md", "b.md"]
    assert "bark" not in str(client.rows) and rig.index.verify(rig.store).ok

    with closing(sqlite3.connect(rig.ledger)) as ledger, ledger:
        ledger.execute("UPDATE rows SET store_id = NULL")  # as after the migration from format 1
    rig.sync(FILES)
    assert len(client.rows) == 3 and "On elm" not in str(client.rows)


def test_langchains_mongodb_store_whose_fetch_fails_under_custom_keys(open_rig):
    mongodb, mongomock = map(pytest.importorskip, ("langchain_mongodb", "mongomock"))
    rig, saved = open_rig("langchain-memory"), mongomock.MongoClient().db.docs

    def aggregate(pipeline):
        if (search := pipeline[0].get("$vectorSearch")) is None:
            return saved.aggregate(pipeline)
        rows = [(one["_id"], one.pop("vector"), one) for one in saved.find()]
        found = nearest(rows, search["queryVector"], search["limit"])
        return [one | {"score": 1} for *_, one in found]

    def bulk_write(operations):
        ids = [saved.insert_one(operation._doc).inserted_id for operation in operations]
        return Object(upserted_ids=dict(enumerate(ids)))

    collection = MagicMock(aggregate=aggregate, bulk_write=bulk_write)
    collection.delete_many = saved.delete_many
    rig.store = mongodb.MongoDBAtlasVectorSearch(
        collection, rig.index.embeddings, text_key="body", embedding_key="vector"
    )
    rig.sync(FILES)
    rig.sync(EDITED)
    assert sorted(one["body"] for one in saved.find()) == texts(rig, EDITED)


def test_langchains_weaviate_store_which_only_logs_a_rejected_row(open_rig):
    weaviate = pytest.importorskip("langchain_weaviate")
    rig, client, rows = open_rig("langchain-memory"), MagicMock(), {}

    def add_object(properties, uuid, vector, **_):
        if "elm" not in properties["text"]:
            rows[uuid] = uuid, vector, properties

    def hybrid(vector, limit, **_):
        found = [dict(properties) for *_, properties in nearest(rows.values(), vector, limit)]
        return Object(
            objects=[Object(properties=p, metadata=Object(score=1), vector=None) for p in found]
        )

    client.batch.dynamic = lambda: nullcontext(Object(add_object=add_object))
    collection = client.collections.get()
    collection.config.get().multi_tenancy_config.enabled = False
    collection.query.hybrid = hybrid
    collection.data.delete_many = lambda where: [rows.pop(str(id), None) for id in where.value]
    rig.store = weaviate.WeaviateVectorStore(client, "Docs", "text", rig.index.embeddings)
    rig.sync(FILES | {"c.md": page("dust")})
    rig.sync(FILES, prune=True)
    with pytest.raises(SyncError, match=r"lacks 1 of .*'a\.md'.*rejected rows"):
        rig.sync(EDITED)
    assert sorted(row[2]["text"] for row in rows.values()) == texts(rig, FILES)


@pytest.mark.parametrize("is_serverless", [False, True])
def test_langchains_opensearch_store(open_rig, monkeypatch, is_serverless):
    pytest.importorskip("opensearchpy")
    from langchain_community.vectorstores import opensearch_vector_search as opensearch

    rig, rows = open_rig("langchain-memory"), {}

    def bulk(client, actions, **_):
        for action in actions:
            id = action.get("_id") or f"made by the service {len(rows)}"
            if action["_op_type"] == "delete":
                rows.pop(id, None)
            else:
                rows[id] = id, action["vector_field"], action

    def search(body, **_):
        found = nearest(rows.values(), body["query"]["knn"]["vector_field"]["vector"], body["size"])
        return {"hits": {"hits": [{"_id": i, "_source": s, "_score": 1} for i, _, s in found]}}

    monkeypatch.setattr("opensearchpy.helpers.bulk", bulk)
    for name in ("_get_opensearch_client", "_get_async_opensearch_client"):
        monkeypatch.setattr(opensearch, name, lambda *_, **__: MagicMock(search=search))
    auth = Object(service="aoss" if is_serverless else "es")
    rig.store = opensearch.OpenSearchVectorSearch("", "docs", rig.index.embeddings, http_auth=auth)
    rig.sync(FILES)
    if is_serverless:
        with pytest.raises(SyncError, match=r"still holds rows .* OpenSearch Serverless"):
            rig.sync(EDITED)
    else:
        rig.sync(EDITED)
        assert sorted(row[2]["text"] for row in rows.values()) == texts(rig, EDITED)


def test_pinecone_gets_ascii_ids_whatever_the_source_is_called(open_rig):
    pinecone = pytest.importorskip("llama_index.vector_stores.pinecone")
    rig, client = open_rig("llama-index-memory"), PineconeIndex()
    rig.store = pinecone.PineconeVectorStore(client)
    rig.sync({"café.md": page("ash"), "窯" * 200: page("elm")})
    assert all(id.isascii() and len(id) <= 512 for id in client.rows)
    rig.index.remove(["café.md"], rig.store)
    assert [metadata["source"] for *_, metadata in client.rows.values()] == ["窯" * 200]


def test_llama_indexs_redis_store_gets_at_most_90_ids_in_a_call(open_rig):
    rig, rows, counts = open_rig("llama-index-memory"), {}, []

    class RedisVectorStore(BasePydanticVectorStore):  # the real one needs an older numpy
        stores_text: bool = True
        client = delete = query = property()

        def add(self, nodes):
            rows.update({node.id_: node for node in nodes})
            return [node.id_ for node in nodes]

        def get_nodes(self, node_ids):
            counts.append(len(node_ids))
            return [rows[id] for id in node_ids if id in rows]

        def delete_nodes(self, node_ids):
            for node in self.get_nodes(node_ids):
                del rows[node.id_]

    rig.store = RedisVectorStore()
    rig.sync({"a.md": page(*map(str, range(300)))})
    rig.index.remove(["a.md"], rig.store)
    assert (max(counts), rows) == (90, {})


@pytest.fixture
def elasticsearch(open_rig, monkeypatch):
    """A rig whose `new_store` makes LangChain's store. Each index's rows are in `indexes`."""
    stores = pytest.importorskip("langchain_elasticsearch")
    rig, client = open_rig("langchain-memory"), MagicMock(_headers={})
    rig.indexes, client.options.return_value = defaultdict(dict), client

    def bulk(client, actions, **_):
        for action in actions:
            rig.indexes[action["_index"]][action["_id"]] = action
            if action["_op_type"] == "delete":
                del rig.indexes[action["_index"]][action["_id"]]
        return len(actions), []

    def search(index, knn, **_):
        assert knn["num_candidates"] >= knn["k"], "the server refuses this"
        rows = [*rig.indexes[index].items()][: knn["k"]]
        return {"hits": {"hits": [{"_id": i, "_score": 1, "_source": dict(r)} for i, r in rows]}}

    monkeypatch.setattr("elasticsearch.helpers.vectorstore._sync.vectorstore.bulk", bulk)
    client.search, embeddings = search, rig.index.embeddings
    rig.new_store = partial(stores.ElasticsearchStore, embedding=embeddings, client=client)
    rig.store = rig.new_store("staging")
    return rig


def test_elasticsearch_is_known_by_its_index_and_gives_many_hits(elasticsearch):
    rig, files = elasticsearch, {f"{n}.md": page(f"kiln {n}") for n in range(120)}
    with pytest.warns(UserWarning, match="could not check"):
        rig.sync(files)
    assert len(PassageRetriever(vectorstore=rig.store, budget=10**6, floor=0).invoke("kiln")) == 100
    assert len(DistinctRetriever(vectorstore=rig.store, k=13).invoke("kiln")) == 13
    rig.store = rig.new_store("production")
    with pytest.raises(SyncError, match="collection 'staging', not to 'production'"):
        rig.sync(files)
