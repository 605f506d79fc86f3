"""What each kind of change costs, and what it leaves in the store."""

import sqlite3
from contextlib import closing

import pytest

from crumbsplit.sync import SyncError, SyncReport
from tests.helpers import EXAMPLES, read
from tests.sync.rigs import titled

FILES = {"a.md": titled("ash", "bark", "clay"), "b.md": titled("clay", "dust")}


def cost(rig, files, **flags):
    """Texts embedded, rows added and rows deleted, with the report checked against the facts."""
    rig.model.texts.clear()
    before = rig.held()
    report = rig.sync(files, prune=True, **flags)
    assert rig.held() == rig.fresh(files)
    assert report.texts_embedded == len(rig.model.texts)
    assert report.characters_embedded == len("".join(rig.model.texts))
    assert report.rows_added + report.rows_unchanged == len(rig.held())
    assert report.rows_added - report.rows_deleted == len(rig.held()) - len(before)
    return report.texts_embedded, report.rows_added, report.rows_deleted


def saved_vectors(rig):
    with closing(sqlite3.connect(rig.ledger)) as ledger:
        return ledger.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_each_distinct_text_is_embedded_once(any_rig):
    rig, files = any_rig, dict(FILES)
    assert cost(rig, files) == (4, 5, 0)
    assert cost(rig, files) == (0, 0, 0)
    files["a.md"] = files["a.md"].replace("bark was checked", "bark was burnt")
    assert cost(rig, files) == (1, 1, 1)
    files["moved/c.md"] = files.pop("b.md")
    assert cost(rig, files) == (0, 2, 2)
    files["copy.md"] = files["a.md"]
    assert cost(rig, files) == (0, 3, 0)
    files |= {f"v2/{name}": text.replace("dust", "elm") for name, text in files.items()}
    assert cost(rig, files) == (1, 8, 0)
    files["copy.md"] = " \n"
    assert cost(rig, files) == (0, 0, 3)


def test_a_file_whose_name_is_its_title_is_embedded_again_under_another_name(rig):
    assert cost(rig, {"kiln.md": "It is hot."}) == (1, 1, 0)
    assert cost(rig, {"moved/kiln.md": "It is hot."}) == (0, 1, 1)
    assert cost(rig, {"moved/oven.md": "It is hot."}) == (1, 1, 1)


def test_real_documents(any_rig):
    files = {
        path.name: read(path) + "\nA NUL\0, which Postgres refuses." for path in EXAMPLES.iterdir()
    }
    assert cost(any_rig, files)[0] > len(files)


def test_new_metadata_reaches_the_rows_and_embeds_nothing(any_rig):
    rig = any_rig
    rig.index.sync(rig.documents(FILES, version="1"), rig.store)
    report = rig.index.sync(rig.documents(FILES, version="2"), rig.store)
    assert (report.texts_embedded, report.rows_added, report.rows_deleted) == (0, 5, 5)
    assert rig.held() == rig.fresh(FILES, version="2")


def test_the_report(rig):
    rig.sync(FILES | {"gone.md": titled("elm")})
    files = {"a.md": titled("ash", "dust", "fern"), "b.md": FILES["b.md"]}
    report = rig.sync(files, prune=True)
    fern, dust = (len(rig.fresh({"a.md": titled(word)})[0][1]) for word in ("fern", "dust"))
    assert report == SyncReport(2, 1, 2, 3, 3, 1, fern, 1, dust)
    assert str(report).splitlines()[:3] == [
        "Sources:    2 given, 1 removed",
        "Rows:       2 added, 3 deleted, 3 unchanged",
        "Texts:      1 embedded, 1 reused",
    ]


def test_progress_is_shown_on_request(rig, capsys):
    rig.sync(FILES)
    assert capsys.readouterr() == ("", "")
    rig.sync({"c.md": titled("ash", "elm", "fern")}, show_progress=True)
    output, bars = capsys.readouterr()
    assert not output and "Embed texts" in bars and "2/2" in bars and "3/3" in bars


def test_a_dry_run_gives_the_same_report_and_changes_nothing(rig):
    foreseen = rig.sync(FILES, dry_run=True)
    assert not rig.ledger.exists() and not rig.model.texts and not rig.held()
    assert rig.sync(FILES) == foreseen
    files, before = {"a.md": titled("ash", "elm")}, (rig.ledger.read_bytes(), rig.held())
    foreseen = rig.sync(files, prune=True, rewrite=True, dry_run=True)
    assert rig.index.remove(["a.md"], rig.store, dry_run=True).rows_deleted == 3
    assert (rig.ledger.read_bytes(), rig.held()) == before
    assert rig.sync(files, prune=True, rewrite=True) == foreseen


def test_a_partial_run_touches_no_other_source(rig):
    rig.sync(FILES)
    rig.sync({"a.md": titled("elm")})
    assert rig.held() == rig.fresh(FILES | {"a.md": titled("elm")})


def test_removing_evicts_the_vectors_that_no_row_uses(any_rig):
    rig = any_rig
    rig.sync(FILES)
    report = rig.index.remove(["a.md", "a.md", "unknown.md"], rig.store)
    assert (report.sources_removed, report.rows_deleted, saved_vectors(rig)) == (1, 3, 2)
    assert rig.held() == rig.fresh({"b.md": FILES["b.md"]})


@pytest.mark.parametrize("others", [{}, {"b.md": "", "c.md": ""}], ids=["missing", "blank"])
def test_a_prune_that_leaves_under_half_needs_force(rig, others):
    files = {f"{name}.md": titled("ash") for name in "abcde"}
    rig.sync(files)
    few = {"a.md": titled("elm"), "e.md": titled("ash")} | others
    with pytest.raises(SyncError, match=r"leave 2 sources where there were 5.*force=True"):
        rig.sync(few, prune=True)
    assert rig.held() == rig.fresh(files)
    assert cost(rig, few, force=True) == (1, 1, 4)
    assert cost(rig, {"a.md": titled("elm")}) == (0, 0, 1)  # exactly half


def test_sources_that_all_come_back_blank_count_as_gone(rig):
    rig.sync(FILES)
    with pytest.raises(SyncError, match=r"leave 0 sources where there were 2"):
        rig.sync(dict.fromkeys(FILES, ""), prune=True)
    assert rig.held() == rig.fresh(FILES)


def test_two_namespaces_share_a_store_and_a_ledger(any_rig):
    rig, other = any_rig, any_rig.new_index(namespace="other")
    rig.sync(FILES)
    assert other.sync(rig.documents(FILES), rig.store, prune=True).texts_embedded == 0
    assert rig.held() == sorted(2 * rig.fresh(FILES))
    rig.sync({}, prune=True, force=True)
    assert rig.held() == rig.fresh(FILES)
    assert (saved_vectors(rig), len(rig.model.texts)) == (4, 4)


def test_rows_that_others_wrote_stay(any_rig):
    rig = any_rig
    rig.add_foreign("7f8e2a10-0000-4000-8000-000000000001", "By another program.", "a.md")
    foreign = rig.held()
    rig.sync(FILES, prune=True, rewrite=True)
    assert rig.held() == sorted(foreign + rig.fresh(FILES))
    rig.sync({}, prune=True, force=True)
    assert rig.held() == foreign != []


@pytest.mark.parametrize("error", [ConnectionError, KeyboardInterrupt])
def test_no_paid_batch_is_lost(rig, error, monkeypatch):
    rig.index, embed = rig.new_index(batch_size=3), rig.model.embed

    def limited(texts):
        if rig.model.texts:
            raise error
        return embed(texts)

    with monkeypatch.context() as patch, pytest.raises(error):
        patch.setattr(rig.model, "embed", limited)
        rig.sync(FILES)
    assert len(rig.model.texts) == 3
    rig.sync({"between.md": titled("elm")})
    assert rig.sync(FILES).texts_embedded == 1
    assert len(rig.model.texts) == 5
