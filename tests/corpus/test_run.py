import os

import pytest

from crumbsplit import Chunker, OptionError
from crumbsplit.corpus import CorpusError, split_corpus
from tests.helpers import blocks, prose, run, table


def write(folder, texts):
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8", newline="")
    return folder


@pytest.fixture
def versions(tmp_path):
    shared = blocks("## Shared", "Same.", "## Again", "Same.", table(3000))
    return write(
        tmp_path, {f"v{n:02}.md": blocks("# Kiln", f"Own {n}.", shared) for n in range(30)}
    )


def fatal_length(text):
    if "fatal" in text:
        os._exit(1)
    return len(text)


@pytest.mark.parametrize("scope", ["document", "corpus"])
def test_output_and_warnings_are_the_same_bytes_for_any_number_of_workers(versions, scope):
    one, three = (run("split", versions, "--dedup-scope", scope, "--workers", n) for n in (1, 3))
    assert one.stdout and one.stderr.count(b"warning: ") == 30
    assert (one.stdout, one.stderr) == (three.stdout, three.stderr)


def test_the_first_copy_by_source_survives_and_lists_the_others(versions):
    files = sorted(versions.iterdir())
    corpus = split_corpus(files[::-1], dedup_scope="corpus")
    (survivor,) = (chunk for chunk in corpus if chunk.content_only == "Same.")
    alone = list(split_corpus(files[0]))[1]
    assert (survivor.source, survivor.text, survivor.uuid) == (alone.source, alone.text, alone.uuid)
    assert (len(survivor.duplicates), survivor.duplicates_total) == (21, 59)
    assert [copy.breadcrumbs for copy in survivor.duplicates[:3]] == [
        ("Kiln", "Again"),
        ("Kiln", "Shared"),
        ("Kiln", "Again"),
    ]
    stats = corpus.stats
    assert (stats.total_chunks_added, stats.duplicates_prevented) == (32, 88)
    assert stats.chunks_by_type == {"text": 31, "table": 1}


def test_a_copy_goes_only_if_the_survivor_names_its_headings(tmp_path):
    same = "## Errors\n\nSame.\n"
    a, b = (f"# {title}\n\n{same}" for title in "AB")
    write(tmp_path, {"1.md": a, "2.md": b, "3.md": a, "4.md": a + "## Limits\n\nSame."})
    chunks = split_corpus(tmp_path, Chunker(preset="retrieval"), dedup_scope="corpus")
    assert [(c.text.removesuffix("\n\nSame."), c.duplicates_total) for c in chunks] == [
        ("A > Errors", 1),
        ("B > Errors", 0),
        ("A > Errors\nAlso in: A > Limits", 1),
    ]


def test_text_that_looks_like_a_record_is_not_taken_for_one(tmp_path):
    lookalike = '"metadata": {}], "duplicates_total": 7, é'
    write(tmp_path, dict.fromkeys(["a.md", "b.md"], blocks(f"# {lookalike}", lookalike)))
    (chunk,) = split_corpus(tmp_path, dedup_scope="corpus")
    assert (chunk.content_only, chunk.duplicates_total) == (lookalike, 1)
    assert chunk.duplicates[0].breadcrumbs == (lookalike,)


def test_a_dead_worker_is_reported_by_file_and_nothing_else_is_lost(tmp_path):
    write(tmp_path, {f"{n}.md": "fatal" if n == 5 else f"Text {n}." for n in range(10)})
    chunks = []
    with pytest.raises(CorpusError, match="worker died") as raised:
        chunks.extend(
            split_corpus(tmp_path, Chunker(max_size=99, length_function=fatal_length), workers=2)
        )
    assert list(raised.value.failures) == [f"{tmp_path}/5.md"]
    assert [chunk.content_only for chunk in chunks] == [f"Text {n}." for n in range(10) if n != 5]


def test_workers_need_a_picklable_length_function(versions):
    with pytest.raises(OptionError, match="must be picklable"):
        split_corpus(versions, Chunker(max_size=9, length_function=lambda text: 1), workers=2)


def test_menus_and_footers_are_kept_once_and_articles_stay(tmp_path):
    def page(number):
        menu = [f"- Topic {n}" if n == number else f"- [Topic {n}](/{n})" for n in range(12)]
        menu.insert(number, f"  - [Part {number}](#part)")
        return blocks(
            "\n".join(menu), f"# Page {number}", prose(99, f"a{number}"), "Returns:",
            prose(99, f"b{number}"), "#### Cookies", "We use cookies.",
        )  # fmt: skip

    write(tmp_path, {f"{number}.md": page(number) for number in range(6)})
    text = "\n".join(chunk.text for chunk in split_corpus(tmp_path, drop_boilerplate=True))
    assert [text.count(part) for part in ("Topic 11", "Cookies", "We use", "Returns:")] == [
        1,
        1,
        1,
        6,
    ]
    assert all(prose(99, f"{part}{number}") in text for part in "ab" for number in range(6))
    assert run("view", tmp_path, "--drop-boilerplate").stdout.count(b'"why">boilerplate') == 15


def test_the_menus_of_a_real_crawl_go_and_its_code_stays(data):
    folder = data / "corpus" / "crawl-crawl4ai" / "docs"
    plain, clean = (list(split_corpus(folder, drop_boilerplate=drop)) for drop in (False, True))
    menus = [sum("* Blog & Changelog" in c.text for c in chunks) for chunks in (plain, clean)]
    assert menus[0] > 40 and menus[1] == 1
    assert {c.id for c in clean if c.type == "code"} == {c.id for c in plain if c.type == "code"}
