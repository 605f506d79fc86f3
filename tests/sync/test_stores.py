"""Stores that are wiped, swapped, built wrongly, or lack something."""

import pytest
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore
from llama_index.core.vector_stores import SimpleVectorStore
from llama_index.core.vector_stores.types import BasePydanticVectorStore

from crumbsplit.sync import SyncError
from tests.sync.rigs import page

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay")}


def test_another_store_is_noticed_and_rewrite_fills_it_with_every_source(any_rig):
    rig = any_rig
    rig.sync(FILES)
    old, rig.store = rig.store, rig.new_store(f"{rig.name}_new")
    with pytest.raises(SyncError, match="rewrite=True"):
        rig.sync(FILES)
    report = rig.sync({"b.md": page("ash")}, rewrite=True)
    assert (report.rows_added, report.texts_embedded) == (3, 0)
    assert rig.held() == rig.fresh(FILES | {"b.md": page("ash")})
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


class Blind(InMemoryVectorStore):
    get_by_ids = VectorStore.get_by_ids
    embeddings = None


@pytest.mark.parametrize("kind", [Strict, Blind])
def test_stores_with_less_to_offer(open_rig, kind):
    rig = open_rig("langchain-memory")
    rig.store = kind(rig.index.embeddings)
    rig.sync(FILES)
    rig.store.store.popitem()
    rig.sync({}, rewrite=True)
    rig.sync({"a.md": page("elm")})
    assert rig.held() == rig.fresh(FILES | {"a.md": page("elm")})


def test_a_name_tells_stores_apart_that_cannot_fetch(open_rig):
    rig = open_rig("langchain-memory")
    rig.store = Blind(rig.index.embeddings)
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
