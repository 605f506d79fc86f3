"""A passage is one place in one file, and a path narrows the search."""

from dataclasses import replace
from unicodedata import normalize

import pytest
from langchain_core.documents import Document

from crumbsplit import langchain, llama_index
from crumbsplit.search import Library
from tests.helpers import blocks, prose
from tests.search.test_library import SPLITTERS, citations, library_of
from tests.sync.rigs import page

NAMES = ["v1/a.md", "v1/sub/b.txt", "v10/a.md", "[id]/my notes.md", "a.md"]


def test_a_path_is_a_file_a_folder_or_a_glob(tmp_path):
    library = library_of(tmp_path, {name: f"Kiln {at}." for at, name in enumerate(NAMES)})
    for path, numbers in {
        "v1": [0, 1],
        "./v1/": [0, 1],
        "v1\\sub": [1],
        "*.txt": [1],
        "v*/a.md": [0, 2],
        "**/a.md": [0, 2, 4],
        "[id]": [3],
        "[id]/my%20notes.md": [3],
        ".": range(5),
        "v": [],
    }.items():
        found = library.search("kiln", path=path, floor=0)
        assert {one.metadata["source"] for one in found.passages} == {NAMES[n] for n in numbers}


def test_a_path_is_searched_though_other_rows_score_better(tmp_path, monkeypatch):
    monkeypatch.setattr("crumbsplit.sync.ledger.lookup._MOST_COPIES", 1)
    files = {"big.md": page(*(f"kiln kiln {n}" for n in range(150))), "b.md": prose(600) + " Oh."}
    assert citations(library_of(tmp_path, files).search("kiln", path="b.md")) == ["b.md"]


def test_both_frameworks_tools_take_a_path(tmp_path):
    library = library_of(tmp_path, {"v1/a.md": "Wait one hour.", "v2/a.md": "Wait two hours."})
    asked = {"question": "wait", "path": "v2"}
    expected = "[v2/a.md] (line 1)\na\n\nWait two hours."
    assert langchain.library_tools(library)[0].invoke(asked) == expected
    assert llama_index.library_tools(library)[0].call(**asked).content == expected


def test_no_absence_is_claimed_that_was_not_checked(tmp_path):
    library = library_of(tmp_path, {"a.md": "Ash.", "b.md": "Elm."})
    assert str(library.search("elm", path="a.md")).endswith("no document that was searched: elm")
    unread = [f"{n}.py" for n in range(5)]
    assert str(replace(library.search("ash oak"), unread=unread)).endswith(
        "that was searched: oak\n\nFiles that were not read (5): 0.py, 1.py, 2.py and 2 more"
    )
    assert "not read" not in str(replace(library.search("ash"), unread=unread))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_passage_has_its_lines_and_names_its_copies(tmp_path, line_end):
    text = "---\ntitle: T\n---\n<!-- a\nb -->\n\n## Ash\n\nGrey.\n\n## Elm\n\nTall\nand green.\n"
    files = dict.fromkeys(["a.md", "b.md"], text.replace("\n", line_end))
    found = library_of(tmp_path, files).search("tall")
    assert str(found).startswith("[a.md#elm] (lines 13-14; also in b.md)\n")


def test_lines_that_are_not_the_files_are_not_given(tmp_path):
    notes = [Document(text, metadata={"source": "n.md"}) for text in ("Ash.", "Elm.")]
    (passage,) = library_of(tmp_path, notes).search("elm").passages
    assert passage.metadata["start_line"] is passage.metadata["end_line"] is None


def test_a_sibling_section_has_its_own_address(tmp_path):
    text = blocks("## Ash", "A kiln of ash.", "### Bark", "A kiln of bark.", "## Elm", "A kiln.")
    library = library_of(tmp_path, {"a.md": text}, SPLITTERS["citations"])
    found = library.search("kiln", floor=0)
    assert sorted(citations(found)) == ["a.md#ash", "a.md#elm"]
    for one in found.passages:
        assert one.text.rpartition("\n")[2] in library.read(one.metadata["address"]).text


@pytest.mark.parametrize("name", SPLITTERS)
def test_a_passages_address_shows_it_in_a_long_section(tmp_path, name):
    text = blocks("## Long", *(prose(150, f"tree{n}") for n in range(60)))
    library = library_of(tmp_path, {"a.md": text}, SPLITTERS[name])
    for n in range(0, 60, 7):
        metadata = library.search(f"tree{n}").passages[0].metadata
        assert prose(150, f"tree{n}") in library.read(metadata["address"]).text
        assert metadata["citation"] == "a.md#long"  # which a browser can still follow
        assert n or metadata["address"] == "a.md#long"


@pytest.mark.parametrize(("saved", "asked"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_heading_as_written_and_a_name_in_either_form(tmp_path, saved, asked):
    text = blocks("# Top", "## Mixing `well`", "Whisk.", "## Not mixing well", "Wait.")
    library = library_of(tmp_path, {normalize(saved, "é/café tips.md"): text})
    name = normalize(asked, "é/café tips.md")
    for heading in ("Mixing `well`", "mixing%20well", "# Mixing well", "Top > Mixing well"):
        assert library.read(f"{name}#{heading}").text.endswith("Whisk.")
    assert library.search("whisk", path=normalize(asked, "é")).passages


def test_search_and_read_parse_nothing(tmp_path, monkeypatch):
    ledger = library_of(tmp_path, {"a.md": blocks("## A", prose(900), prose(900, "elm"))}).ledger
    monkeypatch.delattr("crumbsplit.chunker.read_document")
    assert Library(ledger).search("elm").passages and Library(ledger).read("a.md", budget=999).next


def test_a_part_of_a_long_row_is_read_where_it_is(tmp_path):
    text = "| Tree | Age |\n|---|---|\n" + "".join(f"| tree{n} | {n} |\n" for n in range(900))
    library = library_of(tmp_path, {"a.md": text}, langchain.SemanticBufferSplitter(50_000, 0))
    (passage,) = library.search("tree700", budget=1000).passages
    assert "| tree700 |" in library.read(passage.metadata["address"]).text


def test_text_that_was_put_together_from_rows_has_no_lines(tmp_path):
    library = library_of(tmp_path, {"a.md": "\n\n\nElm."}, SPLITTERS["langchain"])
    assert library.search("elm").passages[0].metadata["start_line"] is None
