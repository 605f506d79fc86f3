"""Questions as people write them down."""

import csv
import io
import json

import pytest

from crumbsplit import Chunker, CrumbsplitError
from crumbsplit.evaluate.dataset import Dataset
from crumbsplit.evaluate.retrievers import bm25
from crumbsplit.evaluate.scoring import score
from crumbsplit.evaluate.splitters import chunks_of
from tests.helpers import blocks, prose, run

SETUP = blocks(
    "# Setup",
    "## On Linux {#linux}",
    "Don't run [the **installer**](get.md) as `root` -- it's R&amp;D's rule.",
    "1. Open it.\n2. Close it.",
    "## Notes",
    "| Size | Price |\n|---|---|\n| Large | 5 € |",
)
FILES = {"guide/set up.md": SETUP, "pets/index.md": f"# Pets\n\n## Notes\n\n{prose(3000, 'dog')}"}
FILES["index.md"] = blocks(
    "# Home",
    "## C",
    ":::tip[Hot]\nOne.\n:::",
    "## Use",
    "Once.",
    "## Use",
    "Two.",
    "## C++",
    "Three.",
)


@pytest.fixture
def docs(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text, "utf-8", newline="")
    return tmp_path / "site"


def dataset_of(docs, *records):
    (file := docs.parent / "questions.jsonl").write_text("\n".join(map(json.dumps, records)))
    return Dataset(docs, questions=file)


@pytest.mark.parametrize(
    ("label", "first", "last"),
    [
        ("guide/set up.md", "Setup", "€"),
        ("SET UP.md", "Setup", "€"),
        ("C:\\docs\\guide\\set up.md", "Setup", "€"),
        ("https://example.org/docs/pets/", "Pets", "x."),
        ("https://example.org/guide/set%20up.html#linux", "Don't", "Close it."),
        ("guide/set up.md#On Linux", "Don't", "Close it."),
        ("pets", "Pets", "x."),
        ("https://example.org/pets/#_top", "Pets", "x."),
        ("https://example.org/", "Home", "Three."),
        ("index.md#use_1", "Two.", "Two."),
        ("C++", "Three.", "Three."),
        ("Hot\nOne.", "Hot", "One"),
        ("Don’t run … R&D’s rule", "Don't", "rule"),
        ("Setup > Notes", "Size", "€"),
        ("## on linux", "Don't", "Close it."),
        ("Don’t run the installer as root – it’s R&D’s rule", "Don't", "rule"),
        ("rule.\nOpen it.\nClose it.", "rule", "Close it"),
        ("Size\tPrice\nLarge\t5 €", "Size", "5"),
        ({"file": "set up.md", "heading": "Notes"}, "Size", "€"),
    ],
)
def test_each_form_of_evidence(docs, label, first, last):
    dataset = dataset_of(docs, {"question": "Why?", "evidence": label})
    text = dataset.text_of(dataset.questions[0].evidence).strip("# |\n")
    assert text.startswith(first) and text.endswith(last) and not dataset.problems


def test_a_chunk_from_a_file_finds_it_and_any_place_of_a_label_will_do(docs):
    labels = ["pets/index.md", "Notes", "pets/index.md; guide/set up.md#linux"]
    dataset = dataset_of(docs, *({"question": "Why?", "evidence": one} for one in labels))
    some_dog = [dataset.ink("pets/index.md", 500, 700)]
    assert [question.recall(some_dog) for question in dataset.questions] == [100, 100, 50]
    assert [question.recall([]) for question in dataset.questions] == [0, 0, 0]


def test_a_short_section_is_found_without_its_heading_line(docs):
    dataset = dataset_of(docs, {"question": "Three?", "evidence": "index.md#C++"})
    assert (
        score(dataset, chunks_of(Chunker(preset="retrieval"), dataset), bm25, hits=1).recall == 100
    )


@pytest.mark.parametrize(
    ("delimiter", "encoding", "hint"),
    [
        (",", "utf-8-sig", ""),
        (";", "cp1252", ""),
        ("\t", "utf-16", ""),
        (";", "utf-8", "sep=;\r\n"),
    ],
)
def test_a_sheet_as_it_is_saved(docs, delimiter, encoding, hint):
    rows = [
        ["Question ", "File", "Quote", ""],
        ["Is it 5 €, or “more”; why?", "", "Open it.\nClose it.", ""],
        ["", "", "", ""],
        ["Who knows?", "", "", ""],
        ["Which pets?", "pets/index.md", "", ""],
    ]
    csv.writer(sheet := io.StringIO(), delimiter=delimiter).writerows(rows)
    (file := docs / "questions.csv").write_bytes((hint + sheet.getvalue()).encode(encoding))
    dataset = Dataset(docs, questions=file)
    assert [question.text for question in dataset.questions] == [rows[1][0], rows[4][0]]
    assert (dataset.unlabelled, dataset.problems) == (1, [])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "Why?,pets/index.md\nHow?,pets/index.md", "needs a column or key 'question'"),
        ("a.csv", "", "holds no question"),
        ("a.xlsx", "PK", "save its sheet as CSV"),
        ("a.jsonl", '{"question": ', "line 1: Expecting"),
    ],
)
def test_a_file_without_usable_questions(docs, name, text, message):
    (docs.parent / name).write_text(text, "utf-8", newline="")
    with pytest.raises(CrumbsplitError, match=message):
        Dataset(docs, questions=docs.parent / name)


def test_the_command_scores_the_peers_at_a_number_of_hits_and_lists_what_was_missed(docs):
    lines = ["question,evidence", "Which dog?,pets/index.md", "Was a dog\x1b[2J checked?,On Linux"]
    (file := docs.parent / "q.csv").write_text("\n".join([*lines, "Why?,", "How?,no such words"]))
    flags = [
        "eval",
        docs,
        "--questions",
        file,
        "--hits=1",
        "-s",
        "chunk_size=500,chunk_overlap=100",
    ]
    done = run(*flags, "--json")
    rows = json.loads(done.stdout)
    assert {"LangChain recursive", "LlamaIndex sentence"} < {row["setting"] for row in rows}
    for row in rows:
        (missed,) = row["missed"]
        assert (row["recall"], row["questions_without_evidence"]) == (50, 1)
        assert missed["evidence"] == ["On Linux"] and row["characters_retrieved"] < 600
        assert [hit["source"] for hit in missed["found"]] == ["pets/index.md"]
    assert done.returncode == 1 and b"line 5: 'no such words'" in done.stderr
    output = run(*flags).stdout.decode()
    assert "Missed: Was a dog\\x1b[2J" in output and "Found pets/index.md: " in output
    assert "within 1 hit(s), over 2 questions" in output and "1 question(s) have no" in output
