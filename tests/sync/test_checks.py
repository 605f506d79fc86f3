"""Stores that misbehave are caught, and stores that are only odd are not refused.

Each store here is LangChain's in-memory one with one habit, read back in each way that stores
offer: by id, by a search that gives ids, and by a search that gives none.
"""

import asyncio
import copy
import random
import warnings
from collections import Counter
from contextlib import suppress
from itertools import count

import pytest
from langchain_core.documents import Document
from langchain_core.vectorstores import InMemoryVectorStore, VectorStore

from crumbsplit.sync import SyncError
from tests.sync.faults import Fault, failing, small_batches
from tests.sync.rigs import page

pytestmark = pytest.mark.filterwarnings("error:Sync could not check")

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay"), "c.md": page("dust")}
EDITED = FILES | {"a.md": page("ash", "elm")}


def many(number):
    return {f"{at}.md": page(*(f"kiln {at} {n}" for n in range(10))) for at in range(number // 10)}


class Fetching(InMemoryVectorStore):
    async def aadd_documents(self, documents, ids):
        return self.add_documents(documents, ids)


class Searching(Fetching):
    get_by_ids, aget_by_ids = VectorStore.get_by_ids, VectorStore.aget_by_ids


class Nameless(Searching):
    def similarity_search_by_vector(self, embedding, k):
        hits = super().similarity_search_by_vector(embedding, k)
        return [Document(hit.page_content, metadata=hit.metadata | {"score": 1}) for hit in hits]


@pytest.fixture(params=[Fetching, Searching, Nameless])
def rig_with(request, open_rig):
    def rig_with(*habits):
        rig = open_rig("langchain-memory")
        rig.store = type("Store", (*habits, request.param), {})(rig.index.embeddings)
        return rig

    return rig_with


class Rejects:
    word = "elm"

    def add_documents(self, documents, ids):
        super().add_documents(documents, ids)
        self.store = {id: row for id, row in self.store.items() if self.word not in row["text"]}
        return ids


class Overwrites:
    def add_documents(self, documents, ids):
        self.store.clear()
        return super().add_documents(documents, ids)


class ShortensMetadata:
    def add_documents(self, documents, ids):
        for document in documents:
            document.metadata["breadcrumbs"] = document.metadata["breadcrumbs"][:6]
        return super().add_documents(documents, ids)


class DeletesNothing:
    def delete(self, ids):
        return True


class DeletesWholeSources:
    def delete(self, ids):
        sources = [self.store[id]["metadata"]["source"] for id in ids if id in self.store]
        self.store = {k: v for k, v in self.store.items() if v["metadata"]["source"] not in sources}


def test_a_rejected_row_is_named_and_its_source_keeps_the_old_rows(rig_with, slept):
    rig = rig_with(Rejects)
    rig.sync(FILES)
    for _ in range(2):
        with pytest.raises(SyncError, match=r"lacks 1 of .*'a\.md'.*rejected rows"):
            rig.sync(EDITED)
        assert rig.held() == rig.fresh(FILES)
    assert sum(slept) == pytest.approx(120, abs=1)
    rig.store.word = "no such word"
    assert rig.sync(EDITED).texts_embedded == 0
    assert rig.held() == rig.fresh(EDITED)


def test_a_store_that_takes_no_row_costs_one_batch_and_binds_no_model(rig_with):
    rig = rig_with(Rejects)
    rig.store.word = "kiln"
    with pytest.raises(SyncError, match="rejected rows"):
        rig.sync(many(300))
    assert len(rig.model.texts) == 64
    rig.index = rig.new_index(model="another")
    rig.store.embedding = rig.index.embeddings
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


def test_a_store_that_shortens_metadata_is_refused(rig_with):
    with pytest.raises(SyncError, match=r"'a\.md'.*the collection's schema"):
        rig_with(ShortensMetadata).sync(FILES)


def test_a_store_that_drops_all_metadata_is_refused(rig_with):
    class DropsMetadata:
        def add_documents(self, documents, ids):
            return super().add_documents([Document(one.page_content) for one in documents], ids)

    with pytest.raises(SyncError, match=r"drops the metadata .*'breadcrumbs'.*'source'"):
        rig_with(DropsMetadata).sync(FILES)


def test_a_store_that_only_fetches_no_metadata_works(rig_with):
    class FetchesTexts:
        def get_by_ids(self, ids):
            return [Document(one.page_content, id=one.id) for one in super().get_by_ids(ids)]

    rig = rig_with(FetchesTexts)
    rig.sync(FILES)
    assert rig.index.verify(rig.store).ok


def test_a_search_proves_a_miss_in_a_large_store(rig_with):
    rig = rig_with(Rejects)
    rig.model.embed = lambda texts: [gaussian(text) for text in texts]
    rig.sync(many(200))
    with pytest.raises(SyncError, match=r"lacks 1 of .*'new\.md'"):
        rig.sync({"new.md": page("elm")})


@pytest.mark.parametrize(
    ("habit", "message"),
    [
        (Overwrites, "lacks .* overwrites its table"),
        (DeletesWholeSources, "lacks .* a later add or delete"),
        (DeletesNothing, "still holds rows that were deleted.* another key"),
    ],
)
def test_a_store_that_loses_or_keeps_rows_is_refused_until_it_is_right(rig_with, habit, message):
    rig = rig_with(habit)
    with pytest.raises(SyncError, match=message):
        for files in (FILES, EDITED):
            rig.sync(files)
    with pytest.raises(SyncError):
        rig.sync({})
    rows, rig.store = rig.store.store, type(rig.store).__bases__[-1](rig.index.embeddings)
    rig.store.store = rows
    rig.sync(EDITED, rewrite=True)
    assert rig.held() == rig.fresh(EDITED)


def test_a_missing_row_that_was_seen_once_stops_every_later_run(rig_with):
    rig, files = rig_with(), many(200)
    rig.model.embed = lambda texts: [gaussian(text) for text in texts]
    rig.sync(files)
    rig.store.store.popitem()
    with pytest.raises(SyncError, match="lacks 1 of"):
        rig.sync(files)
    for _ in range(3):
        with pytest.raises(SyncError, match="lacks 1 of"):
            rig.sync({"0.md": files["0.md"]})


def test_another_empty_store_without_a_name_is_refused_at_once(rig_with, slept):
    rig = rig_with()
    rig.sync(FILES)
    rig.store.store = {}
    with pytest.raises(SyncError, match=r"lacks 4 of 4 .* another store"):
        rig.sync(FILES)
    assert sum(slept) == pytest.approx(2)


@pytest.mark.parametrize("later", [EDITED, {"a.md": FILES["a.md"], "b.md": FILES["b.md"]}])
def test_a_store_that_fell_behind_is_noticed_and_mended(rig_with, later):
    rig = rig_with()
    rig.sync(FILES)
    backup = copy.deepcopy(rig.store.store)
    rig.sync(later, prune=True)
    rig.store.store = backup
    if later is EDITED or not isinstance(rig.store, Nameless):  # a deleted row has only its id
        assert not rig.index.verify(rig.store).ok
        for _ in range(2):
            with pytest.raises(SyncError, match=r"restored from a backup.*rewrite=True"):
                rig.sync(later)
    rig.sync({}, rewrite=True)
    assert rig.held() == rig.fresh(later) and rig.index.verify(rig.store).ok


def test_verify_names_each_fault_and_changes_nothing(open_rig):
    rig = open_rig("langchain-memory")
    rig.sync(FILES | {"d.md": page("elm")})
    rows = rig.store.store
    ids = {row["metadata"]["source"]: id for id, row in rows.items()}
    deleted = rows[ids["d.md"]]
    rig.index.remove(["d.md"], rig.store)
    rows[ids["d.md"]] = deleted
    del rows[ids["a.md"]]
    rows[ids["b.md"]]["text"] = "Another text."
    rows[ids["c.md"]]["metadata"]["source"] = "another.md"
    before = rig.ledger.read_bytes(), rig.held()
    report = rig.index.verify(rig.store)
    assert (report.missing, report.undeleted) == ({ids["a.md"]: "a.md"}, [ids["d.md"]])
    assert report.wrong == {ids["b.md"]: "b.md", ids["c.md"]: "c.md"}
    assert "4 expected, 1 missing, 2 wrong" in str(report) and not report.ok
    assert (rig.ledger.read_bytes(), rig.held()) == before
    with pytest.raises(SyncError, match="gives another text"):
        rig.sync({})
    with pytest.raises(SyncError, match="no ledger at"):
        rig.new_index(rig.folder / "mistyped.db").verify(rig.store)


class ChangesIds:
    def add_documents(self, documents, ids):
        return super().add_documents(documents, [f"row#{id}" for id in ids])


class ChangesIdsAndTheirOrder(ChangesIds):
    def add_documents(self, documents, ids):
        return super().add_documents(documents, ids)[::-1]


class ReturnsOtherKeys:
    def add_documents(self, documents, ids):
        return [f"table:{id}" for id in super().add_documents(documents, ids)]

    get_by_ids = InMemoryVectorStore.get_by_ids


class MadeByItsFirstAdd:
    exists = False

    def add_documents(self, documents, ids):
        if any("rejected" in one.page_content for one in documents):
            raise ValueError("rejected")
        self.exists = True
        return super().add_documents(documents, ids)

    def __getattribute__(self, name):
        if name in ("delete", "similarity_search_by_vector", "get_by_ids") and not self.exists:
            return lambda *_, **__: {}["no such collection"]
        return super().__getattribute__(name)


class FalseForAbsentIds:
    def delete(self, ids):
        return bool([self.store.pop(id) for id in ids if id in self.store])


class FetchFails:
    def get_by_ids(self, ids):
        raise KeyError("text")


class FetchFindsNothing:
    def get_by_ids(self, ids):
        return []


class FetchesTwoAtATime:
    def get_by_ids(self, ids):
        return InMemoryVectorStore.get_by_ids(self, ids)[:2]


class RefusesWideSearches:
    def similarity_search_by_vector(self, embedding, k):
        assert k <= 20
        return super().similarity_search_by_vector(embedding, k)


@pytest.mark.parametrize(
    "habit",
    [
        ChangesIds,
        ChangesIdsAndTheirOrder,
        ReturnsOtherKeys,
        MadeByItsFirstAdd,
        FalseForAbsentIds,
        FetchFails,
        FetchFindsNothing,
        FetchesTwoAtATime,
        RefusesWideSearches,
    ],
)
def test_an_odd_store_that_works_is_not_refused(rig_with, habit, slept):
    rig = rig_with(habit)
    rig.sync(FILES)
    rig.sync(EDITED)
    assert rig.held() == rig.fresh(EDITED)
    rig.index.remove(["b.md", "c.md"], rig.store)
    rig.sync({}, rewrite=True)
    assert rig.held() == rig.fresh({"a.md": EDITED["a.md"]})
    assert rig.index.verify(rig.store).ok and not slept


@pytest.mark.filterwarnings("ignore:Sync could not check")
def test_a_rejected_first_add_that_made_no_collection_blocks_no_other_run(rig_with):
    rig = rig_with(MadeByItsFirstAdd)
    with pytest.raises(ValueError, match="rejected"):
        rig.sync({"bad.md": page("rejected")})
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


@pytest.mark.filterwarnings("ignore:Sync could not check")
def test_no_crash_loses_the_ids_that_a_store_changed(rig_with):
    rig = rig_with(ChangesIds)
    rig.sync(FILES)
    for at in count():
        with small_batches(), failing(rig, at, every_statement=False) as passed, suppress(Fault):
            rig.sync(EDITED | {"d.md": page("fern", "gorse", "hay", "ivy")})
        rig.sync(FILES, prune=True)
        assert rig.held() == rig.fresh(FILES)
        if len(passed) <= at:
            break
    assert at > 20


def test_rows_whose_made_up_ids_a_crash_lost_are_not_passed_over(rig_with):
    class MakesUpIds:
        dies = False

        def add_documents(self, documents, ids):
            ids = super().add_documents(documents, [f"row {next(numbers)}" for _ in ids])
            if self.dies:
                raise KeyboardInterrupt
            return ids

    rig, numbers = rig_with(MakesUpIds), count()
    rig.sync(FILES)
    rig.store.dies = True
    with pytest.raises(KeyboardInterrupt):
        rig.sync(EDITED)
    rig.store.dies = False
    for _ in range(2):
        with pytest.raises(SyncError, match=r"makes up its own ids .* empty the collection"):
            rig.sync(FILES)
    rig.store.store.clear()
    rig.sync(EDITED, rewrite=True)
    assert rig.held() == rig.fresh(EDITED)


def test_dates_that_are_spelt_anew_and_a_stores_own_keys_are_no_fault(rig_with):
    class Rewrites:
        def add_documents(self, documents, ids):
            for document in documents:
                document.metadata |= {"day": "2020-01-02", "_collection_name": "new"}
            return super().add_documents(documents, ids)

    rig, metadata = rig_with(Rewrites), {"day": "2020-01-02T00:00:00", "_collection_name": "old"}
    for files in (FILES, EDITED):
        rig.index.sync(rig.documents(files, **metadata), rig.store)
    assert len(rig.store.store) == 4 and rig.index.verify(rig.store).ok


def test_a_search_with_a_limit_of_its_own_may_hide_copies_of_a_text(rig_with):
    class GivesTwentyHits:
        def similarity_search_by_vector(self, embedding, k):
            return super().similarity_search_by_vector(embedding, 20)

    rig, files = rig_with(GivesTwentyHits), {f"{n}.md": page("ash") for n in range(30)}
    with warnings.catch_warnings(action="ignore"):  # that it could not check them
        rig.sync(files)
    assert rig.held() == rig.fresh(files)


def test_ids_that_only_async_adds_change(rig_with):
    class ChangesIdsIfAsync:
        async def aadd_documents(self, documents, ids):
            return self.add_documents(documents, [f"row#{id}" for id in ids])

    rig = rig_with(ChangesIdsIfAsync)
    rig.sync(FILES)
    asyncio.run(rig.index.async_sync(rig.documents(EDITED), rig.store))
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


def test_equal_rows_of_others_are_not_taken_for_ones_that_were_deleted(rig_with):
    rig = rig_with()
    rig.index.sync(2 * rig.documents(FILES), rig.store)
    rig.new_index(rig.folder / "other.db", namespace="b").sync(rig.documents(FILES), rig.store)
    rig.sync(FILES)
    rig.sync({}, prune=True, force=True)
    assert rig.held() == rig.fresh(FILES)


def test_rows_that_show_late_are_waited_for_but_not_in_each_batch(rig_with, slept):
    class Late:
        """Shows what it held 45 seconds ago."""

        def __getattribute__(self, name):
            if name not in ("get_by_ids", "similarity_search_by_vector"):
                return super().__getattribute__(name)
            history.append((sum(slept), dict(self.store)))
            shown = type(self).__bases__[-1](self.embedding)
            shown.store = [rows for at, rows in history if at <= sum(slept) - 45][-1]
            return getattr(shown, name)

    rig, history = rig_with(Late), [(-45, {})]
    with small_batches():
        for files in (many(100), many(50) | FILES):
            rig.sync(files, prune=True)
            assert rig.held() == rig.fresh(files)
    assert 45 < sum(slept) < 4 * 50  # a first check, the rest, and the next run's adds and deletes


def gaussian(text):
    numbers = random.Random(text)
    return [numbers.gauss(0, 1) for _ in range(8)]


class RanksByDotProduct(Searching):
    def similarity_search_by_vector(self, embedding, k):
        def score(row):
            return -sum(x * y for x, y in zip(embedding, row["vector"], strict=True))

        rows = sorted(self.store.values(), key=score)[:k]
        return [Document(row["text"], id=row["id"], metadata=row["metadata"]) for row in rows]


class IgnoresTheVector(Searching):
    def similarity_search_by_vector(self, embedding, k):
        return InMemoryVectorStore.get_by_ids(self, list(self.store)[:k])


class Blind(Searching):
    similarity_search_by_vector = VectorStore.similarity_search_by_vector


@pytest.mark.parametrize(
    ("kind", "vector"),
    [
        (Nameless, lambda text: [1.0, 1.0]),
        (RanksByDotProduct, lambda text: [abs(x) for x in gaussian(text)]),
        (IgnoresTheVector, gaussian),
        (Blind, gaussian),
    ],
)
def test_without_proof_sync_warns_once_and_goes_on(open_rig, kind, vector, slept):
    rig = open_rig("langchain-memory")
    rig.store, rig.model.embed = kind(rig.index.embeddings), lambda texts: list(map(vector, texts))
    with pytest.warns(UserWarning, match="could not check") as warned:
        rig.sync(many(250))
    # Collecting another test's garbage may give a ResourceWarning at any time.
    ours = [one for one in warned if one.category is not ResourceWarning]
    assert (len(rig.store.store), len(ours), slept) == (250, 1, [])


def test_a_batch_costs_a_fixed_number_of_calls_and_none_to_the_model(rig_with):
    rig = rig_with()
    rig.index.embeddings.inner.embed_query = None
    rig.model.embed = lambda texts: list(map(gaussian, texts))
    with failing(rig, -1, every_statement=False, after=False) as passed:
        rig.sync(many(320))
    calls = Counter(name.removeprefix("before ") for name in passed)
    assert (calls["add_documents"], calls["embed"]) == (3, 5)
    assert calls["get_by_ids"] <= 5 and calls["similarity_search_by_vector"] <= 50
