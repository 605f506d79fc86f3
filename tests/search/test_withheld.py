"""Text that was redacted, revoked or removed is neither shown nor kept."""

import random
import sqlite3
from contextlib import closing

import pytest
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core.node_parser import HierarchicalNodeParser

from crumbsplit.langchain import SemanticBufferSplitter
from crumbsplit.search import Library
from crumbsplit.sync import LazySource, SyncError
from crumbsplit.sync.index import Index
from crumbsplit.sync.sources import PlainDocument
from tests.sync.rigs import LangChainRig, LlamaIndexMemory, page
from tests.sync.test_ledger import open_saved

PAY = "# Pay\n\nPay by card.\n\n## Card 4111\n\nThe card is 4111.\n\n## Cash\n\nCoins are fine."


def files_of(ledger):
    return b"".join(file.read_bytes() for file in ledger.parent.glob("index.db*"))


def redacted(chunks):
    for chunk in chunks:
        chunk.page_content = chunk.page_content.replace("4111", "****")
        chunk.metadata = {k: v for k, v in chunk.metadata.items() if "4111" not in str(v)}
    return chunks


def subclass(base):
    class Redacting(base):
        def split_documents(self, documents):
            return redacted(super().split_documents(documents))

    return Redacting(chunk_size=35, chunk_overlap=0)


def with_replaced_method(change):
    splitter = SemanticBufferSplitter(preset="retrieval", max_size=50)
    inner = splitter.split_documents
    splitter.split_documents = lambda documents: change(inner(documents))
    return splitter


@pytest.mark.parametrize(
    "splitter",
    [
        subclass(RecursiveCharacterTextSplitter),
        subclass(SemanticBufferSplitter),
        with_replaced_method(redacted),
        with_replaced_method(
            lambda all: redacted([c for c in all if "4111" not in c.page_content])
        ),
    ],
    ids=["another class", "subclass", "replaced method", "dropped rows"],
)
def test_what_a_splitter_withholds_is_not_in_the_ledger(tmp_path, splitter):
    rig = LangChainRig(tmp_path)
    rig.index.sync([rig.document(PAY, source="pay.md", card="No. 4111")], rig.store, splitter)
    library = Library(rig.ledger)
    assert "Coins are fine." in library.read("pay.md").text
    assert b" 4111" not in files_of(rig.ledger)
    found = library.search("card coins", floor=0)
    assert "4111" not in str(found) + str(library.read("pay.md"))
    assert all(library.read(one.metadata["citation"]).text for one in found.passages)


def test_a_ledger_of_release_0_4_loses_what_a_splitter_withheld(tmp_path):
    open_saved(rig := LangChainRig(tmp_path), "hidden", "0.4")
    assert b"ard 4111" in files_of(rig.ledger)
    library = Library(rig.ledger)
    assert library.read("pay.md").text == PAY.replace("4111", "****")
    assert library.search("coins").passages[0].metadata["citation"] == "pay.md#cash"
    assert b" 4111" not in files_of(rig.ledger)
    assert library.read("heading.pdf").text.startswith("# Layoffs in Leeds")  # in no row, but ours


@pytest.mark.parametrize(
    ("kind", "splitter"),
    [
        (LangChainRig, RecursiveCharacterTextSplitter(chunk_size=90, chunk_overlap=40)),
        (LlamaIndexMemory, HierarchicalNodeParser.from_defaults([200, 80], chunk_overlap=10)),
    ],
)
def test_rows_that_hold_all_of_a_text_are_read_as_that_text(tmp_path, kind, splitter):
    rig, text = kind(tmp_path), page(*(f"tree{n}" for n in range(40))).strip()
    rig.index.sync(rig.documents({"a.md": text}), rig.store, splitter)
    assert Library(rig.ledger).read("a.md", budget=9000).text == text


@pytest.mark.parametrize("rights", [{"acl": "hr"}, {"group": "hr"}, {}])
def test_new_rights_apply_to_a_source_that_fails_to_load(rig, rights):
    def load(_):
        if is_down:
            raise PermissionError("403")
        return page("ash", "elm")

    is_down = False
    rig.index.sync([LazySource("a.md", 1, load, metadata={"acl": "all"})], rig.store)
    before, source = (
        str(Library(rig.ledger).search("checked")),
        LazySource("a.md", 1, load, metadata=rights),
    )
    is_down, rig.model.texts = True, []
    for rows_added in (2, 0):
        with pytest.raises(SyncError, match="403") as caught:
            rig.index.sync([source], rig.store)
        assert caught.value.report.rows_added == rows_added
    assert not Library(rig.ledger, where={"acl": "all"}).search("checked").passages
    allowed = Library(rig.ledger, where=rights)
    assert str(allowed.search("checked")) == before and allowed.read("a.md#on-elm").text
    assert len(rig.held()) == 2 and all(("acl", "all") not in row[2] for row in rig.held())
    is_down = False
    assert rig.index.sync([source], rig.store).rows_unchanged == 2 and not rig.model.texts


def test_removed_text_is_not_left_where_sqlite_moved_a_row_from(tmp_path):
    """Whether a copy is left depends on how the rows fill the file's pages."""
    for seed in range(12):
        rng, ledger = random.Random(seed), tmp_path / str(seed) / "index.db"
        ledger.parent.mkdir()
        index = Index(ledger, None, "none")
        texts = [f"Private{n}x note. " * rng.randint(1, 25) for n in range(300)]
        index.sync([PlainDocument(text, {"source": str(n)}) for n, text in enumerate(texts)], None)
        for first in (0, 1):
            index.remove(map(str, range(first, 300, 3)), None)
        data = files_of(ledger)
        assert [n for n in range(300) if b"Private%dx" % n in data] == [*range(2, 300, 3)]


def test_the_file_is_written_anew_only_after_text_has_gone(tmp_path):
    def rewrites_after(text):
        Index(tmp_path / "index.db", None, "none").sync(
            [LazySource("a", None, lambda _: text)], None
        )
        with closing(sqlite3.connect(tmp_path / "index.db")) as database:
            return database.execute("PRAGMA schema_version").fetchone()[0]  # VACUUM adds one

    first = rewrites_after("Text. <!-- secret -->")
    assert rewrites_after("Text. <!-- secret -->") == first
    assert rewrites_after("Text.") == first + 1
