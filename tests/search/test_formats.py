"""`read` takes each document in the format that it was split in."""

import json
import sqlite3
from contextlib import closing

import pytest

from crumbsplit.search import Library
from crumbsplit.sync.ledger.database import open_database
from crumbsplit.sync.ledger.splits import migrate_splits

XML = "<gauge>\n\n<!-- in metres -->\n\n<alarm>4.2</alarm> <!-- at high tide -->\n</gauge>"
MARKLESS = "Oil the gauge. <!-- ask Bo -->"


@pytest.mark.parametrize(
    ("name", "text"),
    [("gauge.xml", XML), ("gauge.yaml", "---\ntitle: Gauge\n---\n# Metres\nalarm: 4.2")],
)
def test_read_hides_nothing_of_a_text_file(rig, name, text):
    rig.sync({name: text})
    assert Library(rig.ledger).read(name).text == text


def test_read_follows_the_splitters_format(rig):
    rig.index.sync(rig.documents({"a.md": XML}), rig.store, rig.splitter(format="text"))
    assert Library(rig.ledger).read("a.md").text == XML


def test_pages_share_a_format_even_where_a_reader_sees_only_one(rig):
    pages = [
        rig.document("# Gauge\n\nIt stands on the pier.", source="a.pdf", page=1, team="x"),
        rig.document(MARKLESS, source="a.pdf", page=2, team="open"),
    ]
    rig.index.sync(pages, rig.store, rig.splitter(context=False))
    assert "ask Bo" not in Library(rig.ledger).read("a.pdf").text
    assert Library(rig.ledger, where={"team": "open"}).read("a.pdf").text == "Oil the gauge."


def test_every_page_of_a_text_file_is_read_as_text(rig):
    pages = [rig.document(f"{MARKLESS} Page {n}.", source="a.pdf", page=n) for n in (1, 2)]
    rig.index.sync(pages, rig.store, rig.splitter())
    assert Library(rig.ledger).read("a.pdf").text.count("ask Bo") == 2


def test_what_an_earlier_release_stored_was_read_as_markdown(rig):
    rig.sync({"a.txt": MARKLESS})
    assert Library(rig.ledger).read("a.txt").text == MARKLESS
    with closing(sqlite3.connect(rig.ledger)) as ledger, ledger:
        saved = [{"anchors": "github"}, [[MARKLESS, {"source": "a.txt"}, None]]]
        ledger.execute("UPDATE texts SET text = ?", [json.dumps(saved)])
    with open_database(rig.ledger, save=True) as database:
        migrate_splits(database)
        database.commit()
    assert Library(rig.ledger).read("a.txt").text == "Oil the gauge."
