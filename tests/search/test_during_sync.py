"""What a reader sees of a ledger that is being synced, was left by a kill, or is old."""

import multiprocessing
import os
import re
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import pytest

from crumbsplit import CrumbsplitError
from crumbsplit.search import Library
from crumbsplit.sync import SyncError
from tests.portable import not_on_windows
from tests.sync.faults import failing, small_batches
from tests.sync.rigs import LangChainRig, page
from tests.sync.test_ledger import SAMPLE, SAVED_FILES, open_saved

BEFORE = {"a.md": ("ash", "bark"), "b.md": ("clay", "dust"), "c.md": ("elm",)}
AFTER = {"a.md": ("fern", "gorse", "hay", "ivy", "ash"), "b.md": ("dust",), "d.md": ("oak",)}


def pages(files):
    return {name: page(*words) for name, words in files.items()}


def seen(ledger):
    """Each source's words. Search, its citations and read must agree on them."""
    library, words = Library(ledger), {}
    for passage in library.search("checked", floor=0).passages:
        source, found = passage.metadata["source"], re.findall(r"The (\w+)", passage.text)
        assert passage.metadata["citation"] == f"{source}#on-{found[0]}"
        words[source] = words.get(source, set()) | set(found)
    for source in BEFORE | AFTER:
        text = ""
        with suppress(CrumbsplitError):
            text = library.read(source).text
        assert set(re.findall(r"The (\w+)", text)) == words.get(source, set())
        assert words.get(source, set()) in [set(one.get(source, ())) for one in (BEFORE, AFTER)]
    return words


def test_a_reader_never_waits_and_sees_each_source_whole(rig, monkeypatch):
    def embed(texts):
        states.append(seen(rig.ledger))
        return inner(texts)

    def commit(database):
        states.append(seen(rig.ledger))
        committing(database)
        states.append(seen(rig.ledger))

    from crumbsplit.sync.ledger.connection import Database

    rig.sync(pages(BEFORE))
    states, inner, committing, rig.model.embed = [], rig.model.embed, Database.commit, embed
    monkeypatch.setattr("crumbsplit.sync.ledger.database.WAIT_SECONDS", 0)
    monkeypatch.setattr(Database, "commit", commit)
    with small_batches():
        rig.sync(pages(AFTER), lazy=["b.md"], prune=True)
    assert states[-1] == {name: set(words) for name, words in AFTER.items()}
    assert len({repr(sorted(map(sorted, state.values()))) for state in states}) > 2


def sync_and_die(folder, at):
    rig = LangChainRig(folder)
    rig.sync(pages(BEFORE))
    with (
        small_batches(),
        failing(rig, at, lambda: os.kill(os.getpid(), signal.SIGKILL), every_statement=False),
    ):
        rig.sync(pages(AFTER), prune=True)


@pytest.mark.skipif(os.name == "nt", reason="needs fork and SIGKILL")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_kill_each_source_is_whole(tmp_path):
    for at in count(0, 3):
        (folder := tmp_path / str(at)).mkdir()
        child = multiprocessing.get_context("fork").Process(target=sync_and_die, args=(folder, at))
        child.start()
        child.join()
        seen(folder / "index.db")
        if child.exitcode == 0:
            break
        assert child.exitcode == -signal.SIGKILL
    assert at > 20


@pytest.mark.parametrize("how", ["remove", "prune", "edit"])
@pytest.mark.parametrize("others", [0, 1, 60])
def test_no_word_of_a_removed_source_is_in_any_file(rig, how, others):
    secret = {"a.md": "# Zyxqv\n\nThe qwjkz was ζζφψ. <!-- vvkkx -->"}
    files = {f"{n}.md": page(f"tree{n}") for n in range(others)}
    rig.sync(secret | files, lazy=["a.md"])
    with closing(sqlite3.connect(rig.ledger)) as reader:  # while it is open, the log is not deleted
        reader.execute("SELECT 1 FROM rows").fetchall()
        assert Library(rig.ledger).search("qwjkz").passages
        if how == "remove":
            rig.index.remove(["a.md"], rig.store)
        else:
            rig.sync(files | {"a.md": "New."} if how == "edit" else files, prune=True, force=True)
        data = b"".join(file.read_bytes() for file in rig.folder.glob("index.db*")).lower()
    assert not re.search(rb"yxqv|wjkz|vkkx|u03c6|" + "ζφψ".encode(), data)


@pytest.mark.parametrize("release", ["0.2", "0.3"])
def test_an_older_ledger_is_searched_at_once_and_read_after_a_sync(rig, release):
    open_saved(rig, "finished", release)
    library = Library(rig.ledger)
    assert library.search("clay").passages[0].metadata["citation"] == "b.md#on-clay"
    with pytest.raises(CrumbsplitError, match="sync once more"):
        library.read("b.md")
    assert rig.sync(SAVED_FILES).rows_unchanged == 4 and not rig.model.texts
    assert library.read("b.md#on-clay").text == page("clay").strip()


@pytest.mark.parametrize("is_old", [False, True])
@not_on_windows("seteuid")
def test_a_copy_in_a_read_only_folder_is_searched(tmp_path, is_old):
    rig, user = LangChainRig(tmp_path), os.geteuid()
    rig.new_index(namespace="langchain").sync(rig.documents(pages(BEFORE)), rig.store)
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(SAMPLE if is_old else rig.ledger, Path(folder, "what? #1.db"))
        expected = str(Library(shutil.copy(copy, tmp_path), namespace="langchain").search("the"))
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)  # no file mode binds root
        try:
            assert str(Library(copy, namespace="langchain").search("the")) == expected
        finally:
            os.seteuid(user)
        assert expected.startswith("[") and list(Path(folder).iterdir()) == [copy]


def test_a_damaged_ledger_is_named(rig):
    rig.sync(pages(BEFORE))
    rig.ledger.write_bytes(rig.ledger.read_bytes()[:10_000])
    with pytest.raises(SyncError, match="is damaged"):
        Library(rig.ledger).search("ash")
