import json
import shutil
from datetime import UTC, datetime

import pytest

from tests.helpers import ROOT, run
from tests.sync.rigs import LangChainRig, page

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay")}


def test_each_namespace_with_its_unfinished_work_and_last_run(tmp_path):
    rig = LangChainRig(tmp_path)
    rig.store.collection_name = "kilns"
    rig.sync(FILES)
    rig.model.embed = lambda texts: 1 / 0
    with pytest.raises(ZeroDivisionError):
        rig.new_index(namespace="new\x1b[2J").sync(rig.documents({"c.md": page("elm")}), rig.store)
    before = rig.ledger.read_bytes()
    done, failed = json.loads(run("status", rig.ledger, "--json").stdout)
    assert [done[key] for key in ("model", "store", "sources", "rows")] == ["fake", "kilns", 2, 3]
    assert datetime.fromisoformat(done["last_run"]["finished"]) <= datetime.now(UTC)
    assert (failed["unfinished"]["rows_to_write"], failed["last_run"]) == (1, None)
    first, second = run("status", rig.ledger).stdout.decode().split("\n\n")
    assert "Unfinished: nothing" in first and "3 rows added, 3 texts embedded" in first
    assert "new\\x1b[2J" in second and "Unfinished: 1 rows to write" in second
    assert rig.ledger.read_bytes() == before


def test_a_ledger_of_format_1_is_not_migrated(tmp_path):
    sample = ROOT / "tests" / "data" / "ledger-v1.db"
    shutil.copy(sample, tmp_path / "index.db")
    found = json.loads(run("status", tmp_path / "index.db", "--json").stdout)
    assert [one["namespace"] for one in found] == ["langchain", "llama-index"]
    assert all(one["rows"] and one["unfinished"]["rows_to_write"] for one in found)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [sample.read_bytes()]


def test_a_ledger_that_is_missing_or_being_synced(tmp_path):
    def loader():
        yield from rig.documents(FILES)
        assert b"no namespace yet" in run("status", rig.ledger).stdout

    rig = LangChainRig(tmp_path)
    assert b"no ledger at" in run("status", rig.ledger).stderr and not rig.ledger.exists()
    assert rig.index.sync(loader(), rig.store).rows_added == 3
