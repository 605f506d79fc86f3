import json

import pytest

from crumbsplit.search import Library
from crumbsplit.sync.index import Index
from crumbsplit.sync.sources import PlainDocument
from tests.helpers import ROOT, read


def test_the_best_of_hundreds_of_matches_comes_first(tmp_path):
    texts = [f"Note {n} names the kiln once, among a great many other words." for n in range(300)]
    texts[150] = "Kiln, kiln, kiln."
    texts += [f"Note {n} is on glaze." for n in range(400)]
    documents = [PlainDocument(text, {"source": f"{n}.md"}) for n, text in enumerate(texts)]
    Index(tmp_path / "index.db", None, "none").sync(documents, None)
    assert Library(tmp_path / "index.db").search("kiln").passages[0].metadata["source"] == "150.md"


def library_of(tmp_path, texts, **options):
    documents = [PlainDocument(text, {"source": name}) for name, text in texts.items()]
    Index(tmp_path / "index.db", None, "none").sync(documents, None)
    return Library(tmp_path / "index.db", **options)


def sources(found):
    return [passage.metadata["source"] for passage in found.passages]


@pytest.mark.parametrize(
    "case", json.loads(read(ROOT / "tests/data/words.json")), ids=lambda case: case["name"]
)
def test_exact_things_match_exactly(tmp_path, case):
    library = library_of(tmp_path, case["documents"])
    for question, source in case["expect"]["first"]:
        found = library.search(question)
        assert sources(found)[0] == source
        assert set(found.missing_words) <= {"What", "is", "new", "in"}


@pytest.mark.parametrize("sign", ["??=", "??", "$?", "$_", "%", "::"])
@pytest.mark.parametrize("question", ["{}", "What is {} for?", "What is `{}`?", "What is {}?"])
def test_an_operator_is_found(tmp_path, sign, question):
    signs = ["??=", "??", "$?", "$_", "%", "::"]
    library = library_of(tmp_path, {f"{n}.md": f"Write `{s}` here." for n, s in enumerate(signs)})
    assert f"{signs.index(sign)}.md" in sources(library.search(question.format(sign)))


PHRASES = {
    "loose.md": "Size, size, max and max.",
    "stems.md": "Max sizes.",
    "exact.md": "A maxAge comes long before the **max**\nsize, among a great many other words.",
}


@pytest.mark.parametrize("question", ['"max size"', "the “Max Size”", '"max size" "'])
def test_only_rows_with_a_quoted_phrase_are_shown(tmp_path, question):
    assert sources(library_of(tmp_path, PHRASES).search(question)) == ["exact.md"]


def test_a_phrase_is_found_behind_hundreds_of_better_matches(tmp_path):
    texts = {f"{n}.md": f"Size, size, max and max {n}." for n in range(150)} | PHRASES
    assert sources(library_of(tmp_path, texts).search('"max size"')) == ["exact.md"]


def test_a_phrase_is_not_found_where_it_is_hidden(tmp_path):
    library = library_of(tmp_path, PHRASES, where={"source": "loose.md"})
    assert sources(library.search('"max size"')) == ["loose.md"]
    row = Library(tmp_path / "index.db").search("max and").passages[0]
    hits = [(row.text, row.metadata)]
    assert "exact.md" not in str(Library(tmp_path / "index.db").search('"max size"', hits=hits))


@pytest.mark.parametrize("question", ['"max', 'max" size', '"" max', "heading: max*", '"?" max'])
def test_a_question_is_no_query_syntax(tmp_path, question):
    assert library_of(tmp_path, PHRASES).search(question).passages


def test_a_file_is_found_by_its_name(tmp_path):
    library = library_of(tmp_path, {"a/kiln.md": "# Care\n\nKeep it dry.", "kiln/b.md": "Other."})
    assert sources(library.search("kiln")) == ["a/kiln.md"]


def test_of_equal_rows_that_in_the_better_document_comes_first(tmp_path):
    between = "\n\n# Two\n\n" + "It is far off. " * 300 + "\n\n# Six\n\n"
    texts = {
        "a.md": f"# One\n\nThe kiln is hot.{between}The floor is wet.",
        "b.md": f"# One\n\nThe kiln is big.{between}The glaze is wet.",
    }
    found = library_of(tmp_path, texts).search("kiln glaze", floor=0)
    assert str(found).index("is big") < str(found).index("is hot")


def test_the_section_that_a_question_names_comes_first(tmp_path):
    flags = ["Path", "Force", "Owner"]
    texts = {}
    for name in ("Rename-Kiln", "Rename-KilnDoor", "Copy-Kiln", "Move-Kiln", "Open-Kiln"):
        usage = "".join(f"## Way {n}\n\n`{name} -Way{n} [-Force] [-Path]`\n\n" for n in range(4))
        prose = f"It changes how command {len(texts)} treats each object that it meets. " * 6
        sections = "".join(f"## -{flag}\n\n{n}: {prose}\n\n" for n, flag in enumerate(flags))
        texts[f"{name}.md"] = f"# {name}\n\n{usage}{sections}"
    found = library_of(tmp_path, texts).search("Rename-Kiln -Force")
    assert found.passages[0].metadata["citation"] == "Rename-Kiln.md#-force"


def test_a_release_is_found_in_a_changelog(tmp_path):
    versions = [f"{a}.{b}.{c}" for a in (1, 2, 3) for b in (1, 2, 3) for c in (1, 2, 3)]
    notes = [f"## Version {v}\n\nWe changed {'a lid, ' * n}a door." for n, v in enumerate(versions)]
    library = library_of(tmp_path, {"changes.md": "\n\n".join(notes)})
    for version in versions:
        assert version in library.search(f"What changed in {version}?").passages[0].text


def test_the_word_as_typed_comes_before_the_accented_one(tmp_path):
    library = library_of(tmp_path, {"a.md": "La côte monte.", "b.md": "La cote monte très vite."})
    assert sources(library.search("cote", floor=0)) == ["b.md", "a.md"]


@pytest.mark.parametrize(
    ("question", "missing"),
    [
        ("kiln 2.1.4", ["2.1.4"]),
        ("kiln 2.4.1", []),
        ("kiln 3.7", []),
        ('"kiln hot"', ['"kiln hot"']),
        ('"Hot kiln"', []),
        ('"zebra"', ["zebra"]),
    ],
)
def test_a_version_or_phrase_that_no_row_has_is_named(tmp_path, question, missing):
    library = library_of(tmp_path, {"a.md": "A hot kiln came in v2.4.1, and 2 more in 3.7.1."})
    assert library.search(question).missing_words == missing
    assert library.search(question, hits=[]).missing_words == []


def test_a_path_that_matches_no_source_is_told_from_a_missing_word(tmp_path):
    library = library_of(tmp_path, {"a.md": "Ash.", "b.md": "Elm."})
    assert str(library.search("elm", path="c.md")) == (
        "Nothing found.\n\nThe path matches no searchable document: try another, or none."
    )
    assert not library.search("elm", path="a.md").is_path_empty
    assert not library.search("elm", path="c.md", hits=[]).is_path_empty
    hiding = Library(library.ledger, where={"source": "a.md"})
    assert hiding.search("elm", path="b.md").is_path_empty
