"""The ledger as a file: stored, lost, damaged, and wanted by two writers."""

import json
import os
import pickle
import shutil
import sqlite3
import struct
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import CharacterTextSplitter
from llama_index.core import StorageContext, load_index_from_storage
from llama_index.core.node_parser import TokenTextSplitter

from crumbsplit import langchain
from crumbsplit.sync import SyncError
from crumbsplit.sync.index import Index
from crumbsplit.sync.ledger import database
from crumbsplit.sync.sources import LazySource
from crumbsplit.sync.sources import PlainDocument as Plain
from tests.helpers import ROOT
from tests.portable import not_on_windows
from tests.sync.rigs import page, titled

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay")}
SAMPLE = ROOT / "tests" / "data" / "ledger-v1.db"


def execute(path, sql):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


@pytest.mark.parametrize(
    ("framework", "splitter"),
    [
        ("langchain", CharacterTextSplitter(chunk_size=1000)),
        ("llama-index", TokenTextSplitter()),
    ],
)
def test_a_ledger_of_format_1_opens_whole(open_rig, framework, splitter):
    """The sample was left by a crash, with rows in every state. Never write it again."""
    rig = open_rig(f"{framework}-memory")
    shutil.copy(SAMPLE, rig.ledger)
    stored = json.loads(SAMPLE.with_suffix(".json").read_text())
    rig.index = rig.new_index(namespace=framework)
    rig.sync({}, rewrite=True)
    assert json.loads(json.dumps(rig.held())) == stored[framework]

    # Ids and vector keys still come out the same.
    report = rig.index.sync(rig.documents(stored["files"], version=1), rig.store, splitter)
    assert (report.rows_unchanged, report.rows_added, rig.model.texts) == (2, 1, [])


# One document to a heading: with several H1s, the file's name is now a title, and was none then.
SAVED_FILES = {"a.md": [page("ash"), page("bark")], "b.md": page("clay"), "c.md": page("dust")}


def open_saved(rig, run, release="0.2"):
    """A ledger and its store, as that release left them. Never write them again."""
    is_langchain = rig.module is langchain
    name = f"{'langchain' if is_langchain else 'llama-index'}-{run}"
    folder = ROOT / "tests" / "data" / f"sync-{release}" / name
    shutil.copytree(folder, rig.folder, dirs_exist_ok=True)
    saved = json.loads((folder / "store.json").read_text())
    if is_langchain:
        rig.store.store = saved
    else:
        context = StorageContext.from_dict(saved)
        options = {"embed_model": rig.embedder(), "transformations": [rig.splitter()]}
        rig.store = load_index_from_storage(context, **options)


@pytest.mark.parametrize("release", ["0.2", "0.3", "0.4"])
def test_what_a_release_stored_opens_with_nothing_embedded_or_written(rig, release):
    open_saved(rig, "finished", release)
    saved = rig.ledger.read_bytes()
    assert rig.sync(SAVED_FILES, dry_run=True).rows_unchanged == 4
    assert rig.index.verify(rig.store).ok and rig.ledger.read_bytes() == saved
    with patch.object(*rig.store_calls()[0], side_effect=AssertionError):
        assert rig.sync(SAVED_FILES, prune=True).rows_unchanged == 4
    assert execute(rig.ledger, "PRAGMA user_version") == [(4,)] and not rig.model.texts
    rig.sync({"a.md": page("dust")})
    assert rig.held() == rig.fresh(SAVED_FILES | {"a.md": page("dust")}) and not rig.model.texts


def test_a_run_of_release_0_2_that_was_killed_is_undone_and_keeps_its_vectors(rig):
    """It died in an add, with a.md complete and b.md in part."""
    open_saved(rig, "killed")
    files = SAVED_FILES | {"a.md": [page("ash"), page("elm")]}
    assert rig.sync({}).rows_added == 0
    assert rig.held() == rig.fresh(files)
    files["b.md"] = [page(word) for word in ("fern", "gorse", "hay", "ivy")]
    assert rig.sync(files).rows_unchanged == 3
    assert rig.held() == rig.fresh(files) and not rig.model.texts


def test_a_migration_that_fails_leaves_format_1(rig, monkeypatch):
    open_saved(rig, "finished")
    saved, (*earlier, last) = rig.ledger.read_bytes(), database._FORMATS
    for done in range(len(last) + 1):
        monkeypatch.setattr(database, "_FORMATS", (*earlier, (*last[:done], "fail here")))
        with pytest.raises(SyncError, match="syntax error"):
            rig.sync(SAVED_FILES)
        assert rig.ledger.read_bytes() == saved


@pytest.mark.parametrize("file_mode", [0o444, 0o666], ids=["file", "folder"])
@not_on_windows("seteuid")
def test_a_dry_run_and_verify_only_read_the_ledger(rig, file_mode):
    open_saved(rig, "finished")
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as folder:
        rig.index = rig.new_index(shutil.copy(rig.ledger, folder))
        foreseen = rig.sync({"a.md": page("elm")}, dry_run=True)
        Path(folder, "index.db").chmod(file_mode)
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)  # no file mode binds root
        try:
            assert rig.sync({"a.md": page("elm")}, dry_run=True) == foreseen
            assert rig.index.verify(rig.store).ok
            with pytest.raises(SyncError, match="writable"):
                rig.sync({"a.md": page("elm")})
        finally:
            os.seteuid(user)


def test_the_ledger_keeps_the_last_deleted_ids_and_none_of_their_text(rig, monkeypatch):
    monkeypatch.setattr("crumbsplit.sync.ledger.namespace.DELETIONS_KEPT", 2)
    rig.sync(FILES)
    (last,) = execute(rig.ledger, "SELECT id FROM rows WHERE source = 'b.md'")
    for source in FILES:
        rig.index.remove([source], rig.store)
    deleted = execute(rig.ledger, "SELECT id FROM deleted")
    assert len(deleted) == 2 and last in deleted
    assert b"checked today" not in rig.ledger.read_bytes()
    rig.sync({"b.md": FILES["b.md"]})
    assert last not in execute(rig.ledger, "SELECT id FROM deleted")


def test_an_index_that_has_run_can_be_pickled(tmp_path):
    index = langchain.SyncedIndex(tmp_path / "db", DeterministicFakeEmbedding(size=4), model="m")
    index.sync([], InMemoryVectorStore(index.embeddings))
    copy = pickle.loads(pickle.dumps(index))
    assert copy.verify(InMemoryVectorStore(copy.embeddings)).ok


def test_losing_the_ledger_costs_the_embedding_and_doubles_no_row(any_rig):
    rig = any_rig
    rig.sync(FILES)
    rig.ledger.unlink()
    assert rig.sync(FILES).texts_embedded == 3
    assert rig.held() == rig.fresh(FILES)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text("# Notes\n" * 100),
        lambda path: path.write_bytes(path.read_bytes()[:10_000]),
        lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"x")),
        lambda path: execute(path, "DROP TABLE vectors"),
    ],
    ids=["text", "cut short", "overwritten", "table dropped"],
)
def test_a_damaged_ledger(rig, damage):
    rig.sync(FILES)
    damage(rig.ledger)
    damaged = rig.ledger.read_bytes()
    with pytest.raises(SyncError, match=r"index\.db is damaged.*restore a backup"):
        rig.sync({"a.md": page("elm")}, prune=True)
    assert (rig.held(), rig.ledger.read_bytes()) == (rig.fresh(FILES), damaged)


def test_a_damaged_vector_never_reaches_the_store(rig):
    rig.sync(FILES)
    quarter, half = struct.pack("<f", 0.25), struct.pack("<f", 0.5)
    rig.ledger.write_bytes(rig.ledger.read_bytes().replace(quarter, half))
    with pytest.raises(SyncError, match=r"is damaged.*checksum"):
        rig.sync({"copy.md": FILES["a.md"]})
    assert rig.held() == rig.fresh(FILES)


def test_a_ledger_from_a_newer_release(rig):
    rig.sync(FILES)
    execute(rig.ledger, "PRAGMA user_version = 5")
    with pytest.raises(SyncError, match=r"format 5, from a newer release.*upgrade"):
        rig.sync(FILES)


def test_another_programs_database_is_left_alone(rig):
    execute(rig.ledger, "CREATE TABLE upsertion_record (key)")
    with pytest.raises(SyncError, match="another program's database"):
        rig.sync(FILES)
    assert execute(rig.ledger, "SELECT name FROM sqlite_master") == [("upsertion_record",)]


def test_a_missing_folder(rig):
    with pytest.raises(SyncError, match="its folder exists"):
        rig.new_index(rig.folder / "missing" / "index.db").sync([], rig.store)


def test_a_second_writer_that_has_waited_gets_an_error(rig, monkeypatch):
    def embed_and_compete(texts):
        with pytest.raises(SyncError, match="in use by another sync"):
            rig.new_index().remove(["a.md"], rig.store)
        with pytest.raises(SyncError, match="waiting would never end"):
            rig.index.remove(["a.md"], rig.store)
        return embed(texts)

    monkeypatch.setattr("crumbsplit.sync.ledger.database.WAIT_SECONDS", 0.01)
    embed, rig.model.embed = rig.model.embed, embed_and_compete
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


def test_threads_take_turns(rig, monkeypatch):
    monkeypatch.setattr("crumbsplit.sync.ledger.database.WAIT_SECONDS", 0)
    files = {f"{number}.md": titled("ash", f"bark {number}") for number in range(8)}
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: rig.sync({name: files[name]}), files))
    assert (rig.held(), len(rig.model.texts)) == (rig.fresh(files), 9)


def test_the_index_needs_no_framework_model_or_store(tmp_path):
    index = Index(tmp_path / "index.db", None, "none")
    first = [Plain(titled("ash", "elm"), {"source": name}) for name in ("a.md", "b.md")]
    assert index.sync(first, None).rows_added == 4
    report = index.sync([LazySource("a.md", 1, lambda _: titled("ash"))], None, prune=True)
    assert (report.rows_deleted, report.rows_unchanged, index.sources()) == (3, 1, ["a.md"])
