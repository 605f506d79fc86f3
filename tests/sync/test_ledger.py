"""The ledger as a file: stored, lost, damaged, and wanted by two writers."""

import json
import shutil
import sqlite3
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from langchain_text_splitters import CharacterTextSplitter
from llama_index.core.node_parser import TokenTextSplitter

from crumbsplit.sync import SyncError
from tests.helpers import ROOT
from tests.sync.rigs import page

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
    execute(rig.ledger, "PRAGMA user_version = 2")
    with pytest.raises(SyncError, match=r"format 2, from a newer release.*upgrade"):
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
            rig.index.remove(["a.md"], rig.store)
        return embed(texts)

    monkeypatch.setattr("crumbsplit.sync.database.WAIT_SECONDS", 0.01)
    embed, rig.model.embed = rig.model.embed, embed_and_compete
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


def test_threads_take_turns(rig, monkeypatch):
    monkeypatch.setattr("crumbsplit.sync.database.WAIT_SECONDS", 300)
    files = {f"{number}.md": page("ash", f"bark {number}") for number in range(8)}
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda name: rig.sync({name: files[name]}), files))
    assert (rig.held(), len(rig.model.texts)) == (rig.fresh(files), 9)
