"""Stores that are wiped, swapped, built wrongly, or lack something."""

from unittest.mock import patch

import pytest
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore
from llama_index.core import StorageContext, VectorStoreIndex
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.core.vector_stores.types import BasePydanticVectorStore

from crumbsplit.sync import SyncError
from tests.sync.faults import small_batches
from tests.sync.rigs import MORE_RIGS, titled, vector_of

FILES = {"a.md": titled("ash", "bark"), "b.md": titled("clay")}


@pytest.mark.filterwarnings("error:Sync could not check")
@pytest.mark.parametrize("name", MORE_RIGS)
def test_the_life_of_a_new_collection(open_rig, name, slept):
    rig = open_rig(name)
    files = {f"{at}.md": titled(*(f"kiln {at} {n}" for n in range(10))) for at in range(12)}
    rig.sync(files)
    assert rig.held() == rig.fresh(files)
    files["0.md"] = titled("ash", "kiln 1 1")
    del files["1.md"]
    assert rig.sync(files, prune=True).rows_deleted == 20
    assert rig.held() == rig.fresh(files)
    assert rig.sync({}, rewrite=True).rows_added == 102
    assert rig.held() == rig.fresh(files) and rig.index.verify(rig.store).ok and not slept

    rig.store = rig.new_store(f"{rig.name}_new")
    with pytest.raises(SyncError, match="rewrite=True"):
        rig.sync(files)
    assert rig.sync(files, rewrite=True).texts_embedded == 0
    assert rig.held() == rig.fresh(files)


def test_lancedb_in_its_default_mode_is_caught_early_and_mended(open_rig):
    rig = open_rig("langchain-lancedb")
    rig.store.mode, files = "overwrite", {f"{n}.md": titled(f"kiln {n}") for n in range(300)}
    with pytest.raises(SyncError, match=r'lacks .* mode="append".*rewrite=True'):
        rig.sync(files)
    assert len(rig.model.texts) == 64
    with pytest.raises(SyncError, match="failed an earlier check"):
        rig.sync({})
    rig.store.mode = "append"
    rig.sync(files, rewrite=True)
    assert (rig.held(), len(rig.model.texts)) == (rig.fresh(files), 300)


def test_llama_indexs_lancedb_whose_deletes_fail_is_refused_at_the_first_load(open_rig):
    lancedb = pytest.importorskip("llama_index.vector_stores.lancedb")
    rig = open_rig("llama-index-memory")
    rig.store = lancedb.LanceDBVectorStore(uri=str(rig.folder / "lance"))
    for _ in range(2):
        with pytest.raises(SyncError, match="cannot delete by id"):
            rig.sync(FILES)
    assert rig.store.table.count_rows() == 2


def faiss_index(rig, kind):
    stores, faiss = map(pytest.importorskip, ("llama_index.vector_stores.faiss", "faiss"))
    store = getattr(stores, kind)(faiss.IndexIDMap2(faiss.IndexFlatL2(16)))
    context = StorageContext.from_defaults(vector_store=store)
    return VectorStoreIndex([], storage_context=context, embed_model=rig.embedder())


def test_llama_indexs_faiss_stores_are_refused(open_rig):
    rig = open_rig("llama-index-memory")
    rig.store = faiss_index(rig, "FaissVectorStore")
    with pytest.raises(SyncError, match="cannot delete by id"):
        rig.sync(FILES)
    rig.store = faiss_index(rig, "FaissMapVectorStore")
    rig.sync(FILES)
    rig.sync({"a.md": titled("ash")})
    for files in ({"c.md": titled("elm")}, {}):
        with pytest.raises(SyncError, match="two rows the same number"):
            rig.sync(files)


def test_the_in_memory_index_is_serialised_once_a_run(open_rig):
    rig = open_rig("llama-index-memory")
    saved = rig.store.storage_context.index_store
    with small_batches(), patch.object(saved, "add_index_struct", wraps=saved.add_index_struct):
        rig.sync({f"{n}.md": titled(f"kiln {n}") for n in range(10)})
        assert saved.add_index_struct.call_count == 1
    assert len(saved.get_index_struct().nodes_dict) == 10


def test_a_first_run_that_the_store_rejects_binds_no_model(open_rig, monkeypatch):
    rig = open_rig("langchain-qdrant")
    with monkeypatch.context() as patched, pytest.raises(Exception, match="while writing rows"):
        patched.setattr(rig.model, "embed", lambda texts: [[1.0, 0.0]] * len(texts))
        rig.sync(FILES)
    rig.index = rig.new_index(model="of 16 dimensions")
    rig.store = rig.new_store(rig.name)
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


def test_another_store_is_noticed_and_rewrite_fills_it_with_every_source(any_rig):
    rig = any_rig
    rig.sync(FILES)
    old, rig.store = rig.store, rig.new_store(f"{rig.name}_new")
    with pytest.raises(SyncError, match="rewrite=True"):
        rig.sync(FILES)
    report = rig.sync({"b.md": titled("ash")}, rewrite=True)
    assert (report.rows_added, report.texts_embedded) == (3, 0)
    assert rig.held() == rig.fresh(FILES | {"b.md": titled("ash")})
    assert rig.held(old) == rig.fresh(FILES)


def test_a_row_deleted_behind_our_back_is_noticed(any_rig):
    rig = any_rig
    rig.sync(FILES)
    saved = rig.ledger.read_bytes()
    rig.index.remove(["b.md"], rig.store)
    rig.ledger.write_bytes(saved)
    with pytest.raises(SyncError, match=r"lacks 1 of 3 rows.*rewrite=True"):
        rig.sync(FILES)
    rig.sync({}, rewrite=True)
    assert rig.held() == rig.fresh(FILES)


def test_a_renamed_collection_is_the_same_store(open_rig):
    rig = open_rig("llama-index-chroma")
    rig.sync(FILES)
    rig.store.client.modify(name="renamed")
    rig.store = rig.new_store("renamed")
    assert rig.sync(FILES).rows_unchanged == 3


def test_two_ledgers_with_equal_rows_do_not_share_pgvectors_ids(open_rig):
    rig = open_rig("langchain-postgres")
    other = rig.new_store(f"{rig.name}_other")
    rig.sync(FILES)
    rig.new_index(rig.folder / "other.db").sync(rig.documents(FILES), other)
    assert rig.held() == rig.held(other) == rig.fresh(FILES)


def test_another_model_is_refused_while_the_namespace_has_rows(rig):
    rig.sync(FILES)
    index, store = rig.index, rig.store
    rig.index = rig.new_index(model="better")
    rig.store = rig.new_store("docs")
    with pytest.raises(SyncError, match=r"'fake', which cannot be mixed .* own namespace"):
        rig.sync(FILES, rewrite=True)
    index.remove(FILES, store)
    assert rig.sync(FILES).texts_embedded == 3


def test_a_langchain_store_needs_the_embeddings_of_the_index(open_rig):
    rig = open_rig("langchain-memory")
    for embeddings in (rig.embedder(), rig.new_index(model="another").embeddings):
        with pytest.raises(SyncError, match=r"index\.embeddings"):
            rig.index.sync(rig.documents(FILES), InMemoryVectorStore(embeddings))


class AddOnly(InMemoryVectorStore):
    delete = VectorStore.delete


class AddOnlyNodes(BasePydanticVectorStore):
    stores_text: bool = True
    client = add = delete = query = lambda *_: pytest.fail("the store was used")


def test_a_store_that_cannot_delete_is_refused_before_anything_is_paid(rig):
    store = AddOnly(rig.index.embeddings) if hasattr(rig.index, "embeddings") else AddOnlyNodes()
    with pytest.raises(SyncError, match=r"cannot delete by id.*Chroma"):
        rig.index.sync(rig.documents(FILES), store)
    assert not rig.model.texts


class Strict(InMemoryVectorStore):
    """Deletes as FAISS does."""

    def delete(self, ids):
        if not ids or set(ids) - self.store.keys():
            raise ValueError("Some specified ids do not exist in the current store.")
        super().delete(ids)


class SearchOnly(InMemoryVectorStore):
    get_by_ids = VectorStore.get_by_ids
    embeddings = None


@pytest.mark.parametrize("kind", [Strict, SearchOnly])
def test_stores_with_less_to_offer(open_rig, kind):
    rig = open_rig("langchain-memory")
    rig.store = kind(rig.index.embeddings)
    rig.sync(FILES)
    rig.store.store.popitem()
    rig.sync({}, rewrite=True)
    rig.sync({"a.md": titled("elm")})
    assert rig.held() == rig.fresh(FILES | {"a.md": titled("elm")})


def test_a_name_tells_stores_apart_that_cannot_fetch(open_rig):
    rig = open_rig("langchain-memory")
    rig.store = SearchOnly(rig.index.embeddings)
    rig.store.collection_name = "first"
    rig.sync(FILES)
    rig.store.collection_name = "second"
    with pytest.raises(SyncError, match="collection 'first', not to 'second'"):
        rig.sync(FILES)


def test_a_delete_that_reports_failure_is_tried_again_by_the_next_run(open_rig, monkeypatch):
    rig = open_rig("langchain-memory")
    rig.sync(FILES)
    with monkeypatch.context() as patch, pytest.raises(SyncError, match="failed to delete"):
        patch.setattr(rig.store, "delete", lambda ids: False)
        rig.index.remove(["a.md"], rig.store)
    rig.sync({})
    assert rig.held() == rig.fresh({"b.md": FILES["b.md"]})


def test_a_bare_simple_vector_store(open_rig):
    rig, store = open_rig("llama-index-memory"), SimpleVectorStore()
    rig.index.sync(rig.documents(FILES), store)
    rig.index.remove(["a.md"], store)
    assert list(store.data.text_id_to_ref_doc_id.values()) == ["b.md"]


def test_metadata_that_milvus_drops_is_a_failed_check(open_rig):
    rig = open_rig("langchain-milvus")
    rig.sync(FILES)
    with pytest.raises(SyncError, match=r"drops the metadata 'secret'.*enable_dynamic_field"):
        rig.index.sync(rig.documents(FILES, secret=True), rig.store)
    assert rig.held() == rig.fresh(FILES)


def test_a_milvus_collection_that_has_none_of_our_keys_is_a_failed_check(open_rig):
    rig = open_rig("langchain-milvus")
    rig.store.add_embeddings(["Another program's row."], [vector_of("theirs")], ids=["theirs"])
    with pytest.raises(SyncError, match=r"drops the metadata .*'source'"):
        rig.sync(FILES)


@pytest.mark.parametrize("sign", [1, -1], ids=["the same vectors", "other vectors"])
def test_another_model_object_under_the_same_name_must_give_the_same_vectors(rig, sign):
    rig.sync(FILES)
    first, embed = rig.embedder(), rig.model.embed
    rig.model.embed = lambda texts: [[sign * x for x in vector] for vector in embed(texts)]
    other = type("Other", (type(first),), {"__module__": __name__})
    rig.embedder = lambda: other(rig.model) if hasattr(first, "model") else other(counter=rig.model)
    rig.index = rig.new_index()
    if hasattr(rig.store, "embedding"):
        rig.store.embedding = rig.index.embeddings
    if sign < 0:
        with pytest.raises(SyncError, match=r"Other .*gives other vectors"):
            rig.sync({"c.md": titled("elm")})
    else:
        rig.sync(FILES), rig.sync(FILES)
    assert (rig.held(), len(rig.model.texts)) == (rig.fresh(FILES), 4)


@pytest.mark.parametrize("at", [0, 1, -1])
def test_any_row_that_is_deleted_from_outside_is_noticed_within_30_runs(open_rig, monkeypatch, at):
    rig = open_rig("langchain-memory")
    rig.sync({f"{n}.md": titled(*(f"kiln {n} {m}" for m in range(20))) for n in range(50)})
    for _ in range(7):
        rig.sync({})
    del rig.store.store[sorted(rig.store.store)[at]]
    with pytest.raises(SyncError, match="lacks 1 of"):
        for _ in range(30):
            rig.sync({})


def test_a_read_that_worked_and_now_fails_is_an_error(open_rig):
    rig = open_rig("langchain-postgres")
    rig.sync(FILES)
    from sqlalchemy import create_engine
    from sqlalchemy.exc import OperationalError

    gone = rig.url("+psycopg") + "_gone"  # the client fails as it does when the server is down
    rig.store.session_maker.remove()
    rig.store.session_maker.configure(bind=create_engine(gone))
    for run in (lambda: rig.index.verify(rig.store), lambda: rig.sync(FILES)):
        with pytest.raises(SyncError, match="now fails to") as caught:
            run()
        assert isinstance(caught.value.__cause__, OperationalError)


def test_a_batch_stays_within_the_300_000_tokens_that_openai_takes(rig):
    sizes, embed = [], rig.model.embed
    rig.model.embed = lambda texts: sizes.append(len("".join(texts).encode())) or embed(texts)
    files = {f"{n}.md": f"{n} " + "窯" * 7000 for n in range(40)}
    rig.index = rig.new_index(batch_size=100)
    if hasattr(rig.store, "embedding"):
        rig.store.embedding = rig.index.embeddings
    rig.index.sync(rig.documents(files), rig.store, rig.splitter(max_size=8000))
    assert max(sizes) <= 300_000 and sum(sizes) > 840_000
