import hashlib

import pytest

from crumbsplit import Chunker, OptionError
from tests.helpers import MODEL, blocks, fence, markdown_chunker, prose, removed, table

PRESET = markdown_chunker(preset="retrieval")


def texts(text, source=None, **options):
    return [
        c.text
        for c in markdown_chunker(preset="retrieval", **options).split(text, source=source).chunks
    ]


def test_the_preset_sets_defaults_and_any_option_beside_it_wins():
    options = PRESET.options
    assert (options.max_size, options.oversized, options.markup) == (1000, "split", "strip")
    given = {"max_size": 700, "oversized": "keep", "markup": "keep", "flush_level": 2}
    options = markdown_chunker(preset="retrieval", **given).options
    assert {name: getattr(options, name) for name in given} == given
    assert markdown_chunker(preset="retrieval", min_size=1200).options.max_size == 1200
    with pytest.raises(OptionError, match="preset must be one of 'retrieval'"):
        markdown_chunker(preset="rag")
    with pytest.raises(OptionError, match="markup must be one of"):
        markdown_chunker(markup="drop")


@pytest.mark.parametrize(
    ("model", "given", "limit"),
    [
        (MODEL, {}, 256),
        ("text-embedding-3-small", {}, 256),
        ("text-embedding-3-small", {"max_tokens": 512}, 512),
        ("text-embedding-3-small", {"target_size": 600}, 8191),
    ],
)
def test_with_a_model_the_limit_is_256_tokens_unless_a_size_is_given(model, given, limit):
    assert Chunker.for_model(model, preset="retrieval", **given).options.max_size == limit


def test_every_heading_starts_a_chunk_under_its_bare_path():
    text = "# A\n\nOne.\n\n### B\n\nTwo.\n\n###### C\n\nThree."
    assert texts(text) == ["A\n\nOne.", "A > B\n\nTwo.", "A > B > C\n\nThree."]


def test_a_section_that_fits_is_one_chunk_with_its_code_and_table():
    body = blocks(prose(330), fence(16), table(200), prose(130, "door")).strip()
    assert 950 < len(body) < 997
    assert texts(f"# A\n\n{body}") == [f"A\n\n{body}"]


def test_a_block_that_fits_is_not_cut_to_fill_a_chunk():
    code, rows = fence(40), table(800)
    chunks = texts(blocks("# A", prose(500), "Run this:", code, rows))
    assert any(f"Run this:\n\n{code}" in chunk for chunk in chunks)
    assert any(rows in chunk for chunk in chunks)


def test_a_bold_line_stays_with_the_text_after_it_without_its_marks():
    chunks = texts(blocks("# A", prose(595), "**Key points**", prose(600, "door")))
    assert chunks[1].startswith("A\n\nKey points\n\nThe door")


def test_an_inline_size_beside_the_preset_sets_larger_blocks_apart():
    chunks = (
        markdown_chunker(preset="retrieval", inline_size=50)
        .split(blocks(prose(200), table(99)))
        .chunks
    )
    assert [chunk.type for chunk in chunks] == ["text", "table"]


@pytest.mark.parametrize(
    ("text", "source", "path"),
    [
        ("## B\n\nText.", "notes/Tomato blight.md", ("Tomato blight", "B")),
        ("Text.", "C:\\notes\\v1.2 plans.markdown", ("v1.2 plans",)),
        ("Text.", "https://example.org/a/cast%20iron.html?page=2#top", ("cast iron",)),
        ("Text.", "https://example.org/guide/", ("guide",)),
        ("Text.", "release 3.10", ("release 3.10",)),
        ("Text.", "-", ()),
        ("Text.", None, ()),
        ("# Own\n\nText.", "a.md", ("Own",)),
        ("---\ntitle: Own\n---\n\nText.", "a.md", ("Own",)),
    ],
)
def test_a_document_with_no_title_takes_its_files_name(text, source, path):
    assert PRESET.split(text, source=source).chunks[0].breadcrumbs == path


def test_the_classic_rules_take_the_files_name_too():
    assert markdown_chunker().split("Text.", source="a.md").chunks[0].text == "Context: a\n\nText."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## f()\n## f(x)\nText.", ["T\n\n## f()\n## f(x)\nText."]),
        ("## A\nOne.\n## E\n## B\nTwo.", ["T > A\n\nOne.", "T\n\n## E\n## B\nTwo."]),
        ("## A\nOne.\n### E\n## B\nTwo.", ["T > A\n\nOne.\n### E", "T > B\n\nTwo."]),
        ("## A\nOne.\n## E", ["T\n\n## A\nOne.\n## E"]),
        ("## A\nOne.\n## E\n\n[a]: /b", ["T\n\n## A\nOne.\n## E"]),
    ],
)
def test_a_heading_with_nothing_under_it_joins_a_neighbour(text, expected):
    assert texts(f"# T\n{text}") == expected


def test_a_last_heading_takes_some_text_along_rather_than_stand_alone():
    *_, last = texts(blocks("# T", prose(495), prose(495, "door"), "## Nothing yet"))
    assert last == f"T\n\n{prose(495, 'door')}\n\n## Nothing yet"


def test_a_repeat_goes_only_if_the_survivor_names_its_heading():
    body = prose(800)
    text = "# API\n\n" + "".join(f"## GET /orders/{n}/items\n\n{body}\n\n" for n in range(100))
    chunks = PRESET.split(text).chunks
    assert 1 < len(chunks) < 25 and len({chunk.id for chunk in chunks}) == 1
    assert len({chunk.uuid for chunk in chunks}) == len(chunks)
    assert all(any(f"/orders/{n}/items" in chunk.text for chunk in chunks) for n in range(100))
    assert max(len(chunk.text) for chunk in chunks) <= 1000
    assert len(texts(text, context=False)) == 100


def test_sizes_are_measured_after_stripping_and_spans_keep_the_markup():
    passage = f"[Start]({'u' * 2000}) with **care** and [stop](/b)"
    text = f"\ufeff# A\r\n\r\n{passage}\r\n\r\n[unused]: /c\r\n"
    result = markdown_chunker(markup="strip", max_size=60).split(text)
    (chunk,) = result.chunks
    assert chunk.text == "Context: A\n\nStart with care and stop"
    assert chunk.id == hashlib.md5(b"Start with care and stop").hexdigest()
    assert [text[start:end] for start, end in chunk.spans] == [passage]
    assert removed(text, result)[1:] == [("markup", "[unused]: /c")]


def test_the_spans_of_a_cut_paragraph_each_take_their_own_markup():
    sentences = [f"**Part {n}** is [in the &amp; guide.](/page/{n})" for n in range(6)]
    text = " ".join(sentences)
    chunks = markdown_chunker(markup="strip", max_size=30).split(text).chunks
    assert [c.text for c in chunks] == [f"Part {n} is in the & guide." for n in range(6)]
    assert [text[slice(*chunk.spans[0])] for chunk in chunks] == sentences
