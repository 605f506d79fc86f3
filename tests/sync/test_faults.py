"""Fail a run at each point, then sync other input and compare with a fresh split.

Every point is tried in memory and on one real store, and a few on each of the others.
CRUMBSPLIT_ALL_FAULTS=1 tries them all everywhere, with every SQL statement, a rewrite and LanceDB.
"""

import multiprocessing
import os
import signal
from contextlib import suppress
from itertools import count
from unittest.mock import patch

import pytest

from crumbsplit.sync import SyncError
from tests.portable import not_on_windows
from tests.sync.faults import Fault, failing, small_batches
from tests.sync.rigs import IN_MEMORY, ON_DISK, RIGS, titled

pytestmark = pytest.mark.filterwarnings("ignore:Sync could not check")

EXHAUSTIVE = bool(os.environ.get("CRUMBSPLIT_ALL_FAULTS"))
SLOW = ["langchain-lancedb"] if EXHAUSTIVE else []
SWEPT = [*IN_MEMORY, "llama-index-qdrant"]

BEFORE = {"a.md": titled("ash", "bark"), "b.md": titled("bark", "clay"), "c.md": titled("dust")}
AFTER = {"a.md": titled("ash", "elm", "fern"), "renamed.md": BEFORE["b.md"], "c.md": ""}
ASIDE = {"aside.md": titled("ash")}


def points(name):
    return count(0, 1 if EXHAUSTIVE or name in SWEPT else 7)


def check_recovery(rig, turn):
    """Leaves the rig at BEFORE."""
    if turn % 4 < 2:
        rig.sync(ASIDE)
        held = rig.held()
        for source in BEFORE | AFTER | ASIDE:
            texts = {files.get(source, "") for files in (BEFORE | ASIDE, AFTER | ASIDE)}
            versions = [rig.fresh({source: text}) for text in texts]
            assert [row for row in held if row[0] == source] in versions
    rig.sync(BEFORE, prune=True)
    assert rig.held() == rig.fresh(BEFORE)


@pytest.mark.parametrize(
    ("name", "rewrite"),
    [(name, False) for name in RIGS]
    + [(name, False) for name in ["langchain-faiss", *SLOW]]
    + [(name, True) for name in RIGS if EXHAUSTIVE or name in IN_MEMORY],
)
def test_an_error_at_each_point(name, rewrite, open_rig):
    rig, kinds = open_rig(name), set()
    every_statement = EXHAUSTIVE or (name, rewrite) == (IN_MEMORY[0], False)
    with small_batches():
        rig.sync(BEFORE)
        for at in points(name):
            with failing(rig, at, every_statement=every_statement) as passed, suppress(Fault):
                rig.sync(AFTER, prune=True, rewrite=rewrite)
                assert rig.held() == rig.fresh(AFTER)
                if len(passed) <= at:
                    break
                assert passed[at].split()[1] in rig.store_methods[1:], "a fault was swallowed"
            kinds.add(passed[at])
            check_recovery(rig, at)
    assert len(kinds) > 3
    if name in SWEPT:
        assert kinds >= {"before embed", "after commit", f"after {rig.store_methods[0]}"}


def test_errors_among_loads_and_concurrent_calls(rig):
    """A digest that was saved too early or too late would skip one of the runs that follow."""
    rig.index = rig.new_index(concurrency=2, batch_size=1)
    after = AFTER | {"d.md": titled("gorse", "hay", "ivy", "juniper")}
    options = {"lazy": {*BEFORE, *after}, "prune": True, "force": True}
    with small_batches(), patch("crumbsplit.sync.run._FIRST_TEXTS", 1):
        for at in count(0, 1 if EXHAUSTIVE else 3):
            rig.sync(BEFORE, **options)
            assert rig.held() == rig.fresh(BEFORE)
            rig.loaded.clear()
            with failing(rig, at, every_statement=EXHAUSTIVE) as passed, suppress(Fault):
                rig.sync(after, **options)
            if at % 2:
                rig.sync(after, **options)
                assert rig.held() == rig.fresh(after) and len(rig.loaded) <= len(after) + 1
            if len(passed) <= at:
                break
    assert at > 40


@pytest.mark.parametrize("name", [*IN_MEMORY, *SLOW])
def test_an_error_at_each_point_of_a_first_load(name, open_rig):
    rig = open_rig(name)
    for at in count():
        rig.index, rig.store = rig.new_index(rig.folder / f"{at}.db"), rig.new_store(f"d{at}")
        with (
            small_batches(),
            failing(rig, at, every_statement=EXHAUSTIVE) as passed,
            suppress(Fault, SyncError),  # a first delete that fails twice is taken for a refusal
        ):
            rig.sync(BEFORE)
            assert rig.held() == rig.fresh(BEFORE)
            if len(passed) <= at:
                break
        assert len(passed) > at
        rig.sync(AFTER, prune=True)
        assert rig.held() == rig.fresh(AFTER)
    assert at > 20


def test_an_error_before_the_store_has_made_its_collection(any_rig):
    rig = any_rig
    with pytest.MonkeyPatch.context() as patches, pytest.raises(ZeroDivisionError):
        patches.setattr(*rig.store_calls()[0], lambda *_, **__: 1 / 0)
        rig.sync(BEFORE)
    rig.sync(ASIDE)
    assert rig.held() == rig.fresh(ASIDE)


def recover_then_die(kind, folder, port, at):
    rig = kind(folder, port)
    with small_batches():
        check_recovery(rig, at) if at else rig.sync(BEFORE)
        rig.index = rig.new_index(concurrency=2, batch_size=1)
        options = {"every_statement": False, "after": EXHAUSTIVE}
        with failing(rig, at, lambda: os.kill(os.getpid(), signal.SIGKILL), **options):
            rig.sync(AFTER, prune=True, lazy=["a.md"])
    assert rig.held() == rig.fresh(AFTER)


@pytest.mark.parametrize("name", ON_DISK)
@not_on_windows("SIGKILL")
def test_kill_9_at_each_point(name, recipe):
    """With no handler left to run, the point after one call is the point before the next."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload([__name__, "psycopg", *(r.package for r in RIGS.values())])
    for at in points(name):
        process = processes.Process(target=recover_then_die, args=(*recipe(name), at))
        process.start()
        process.join()
        if process.exitcode != -signal.SIGKILL:
            break
    assert process.exitcode == 0 and at > 10


def test_a_forced_run_that_dies_lets_no_later_run_empty_a_source_without_force(rig):
    rig.sync({"a.md": titled("ash")}, lazy=["a.md"])
    blank = {"a.md": "", "b.md": titled("elm")}
    with patch.object(rig.model, "embed", side_effect=Fault), pytest.raises(Fault):
        rig.sync(blank, lazy=blank, force=True)
    with pytest.raises(SyncError, match="now gives no text"):
        rig.sync(blank, lazy=blank)
    assert rig.held() == rig.fresh(blank | {"a.md": titled("ash")})
