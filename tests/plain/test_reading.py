"""Text comes back as it is written, and is cut where a reader would cut it."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit import Chunker, OptionError, SemanticBufferSplitter
from tests.helpers import blocks, fence, prose

LINES = [
    *("# a comment", "---", "import a from 'b'", "<!-- hidden -->", "```", "**bold** [a](b.md)"),
    *(
        "Title\n=====",
        "\nPart\n----",
        "def fire():",
        "    return 1",
        "\t}",
        "",
        "",
        "\f",
        "窑很热。",
    ),
    "it was wrapped to a width, and so it",
    prose(130),
    "x" * 70,
]


@given(
    st.lists(st.sampled_from(LINES), max_size=30),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([None, "a.py", "a.rst", "a.adoc"]),
    st.sampled_from([None, "retrieval"]),
    st.sampled_from([(40, 0), (120, 30), (400, 80)]),
)
def test_the_slices_cover_the_source_in_order(lines, newline, name, preset, sizes):
    text = "\n".join(lines).replace("\n", newline)
    options = {"format": "text", "preset": preset, "dedup": "off", "add_start_index": True}
    splitter, reached = SemanticBufferSplitter(*sizes, context=False, **options), 0
    for chunk in splitter.create_documents([text], [{"source": name}]):
        start = chunk.metadata["start_index"]
        assert text.startswith(chunk.page_content, start) and len(chunk.page_content) <= sizes[0]
        assert not text[reached:start].strip() and start + len(chunk.page_content) > reached
        reached = start + len(chunk.page_content)
    assert not text[reached:].strip()


def texts(text, source=None, **options):
    chunker = Chunker(context=False, **{"chunk_size": 200, "chunk_overlap": 60} | options)
    return [chunk.text for chunk in chunker.split(text, source=source).chunks]


def test_a_definition_that_fits_is_whole_and_has_no_overlap():
    methods = [
        f"    def m{n}(self):\n        a = {n}\n\n" + "        a += 1\n" * n for n in range(1, 9)
    ]
    found = texts("class Kiln:\n" + "\n".join(methods), "kiln.py")
    assert all(any(method.rstrip() in chunk for chunk in found) for method in methods)
    assert all(chunk.startswith(("class", "    def")) for chunk in found)


def test_records_overlap_by_whole_lines():
    lines = [f"10:{n:02} Gate shut. It took {n} s" for n in range(30)]
    first, *others = (chunk.split("\n") for chunk in texts("\n".join(lines)))
    assert others[0][0] in first and all(set(chunk) <= set(lines) for chunk in others)


@pytest.mark.parametrize(
    ("name", "header", "is_repeated"),
    [("a.csv", "tool,days", True), ("a.txt", "tool,days", False), ("a.csv", "tool: a,b", False)],
)
def test_only_a_sheets_header_opens_its_later_pieces(name, header, is_repeated):
    found = texts("\n".join([header, *(f"rake {n},3" for n in range(60))]), name)
    assert len(found) > 2 and all(one.startswith(header) == is_repeated for one in found[1:])


def titles(text, source):
    return [chunk.breadcrumbs for chunk in Chunker(flush_level=6).split(text, source=source).chunks]


def test_a_title_names_its_section_and_stays_in_the_text():
    text = "====\nKiln\n====\n\nLoad\n----\n\nStack it.\n\nFire\n----\n\nTurn it on."
    first, second = Chunker().split(text, source="a.rst").chunks
    assert (first.breadcrumbs, first.anchor) == (("Kiln", "Load"), "load")
    assert f"{first.content_only}\n\n{second.content_only}" == text


def test_asciidoc_has_titles_outside_its_listings():
    text = "= Kiln\n\nHot.\n\n----\n== no title\n----\n\n== Fire\n\nTurn it on."
    assert titles(text, "a.adoc") == [("Kiln",), ("Kiln", "Fire")]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("A sentence that goes on.\n===\n\nMore.", "a.txt"),
        ("It ends\nhere\n----\n\nMore.", "a.txt"),
        ("Regards\n" + "-" * 60 + "\n\nMore.", "a.txt"),
        ("    Sum\n-------\n\nMore.", "a.txt"),
        ("name\n----\n\nMore.", "a.sql"),
        ("== Fire\n\nMore.", "a.txt"),
    ],
)
def test_what_only_resembles_a_title_is_none(text, name):
    assert titles(text, name) == [("a",)]


@pytest.mark.parametrize("format", ["text", "markdown"])
@pytest.mark.parametrize(("separator", "is_regex"), [("|", False), (r"\|(?= [A-Z])", True)])
def test_a_separator_ranks_first_and_stays(format, separator, is_regex):
    records = [f"| {prose(130, f'pot{n}')}" for n in range(4)]
    options = {"separators": ["\n\n", separator, ". ", ""], "is_separator_regex": is_regex}
    assert texts(" ".join(records), format=format, chunk_overlap=0, **options) == records


def test_separators_cut_no_code_and_the_usual_ones_change_nothing():
    text = blocks(prose(120), fence(6), prose(300, "pot"))
    assert texts(text, separators=["--now", "\n\n", "\n", " ", ""]) == texts(text)


def test_a_broken_separator_is_named():
    with pytest.raises(OptionError, match="separator is not a regular expression"):
        Chunker(separators=["(a"], is_separator_regex=True)


def test_the_pages_of_one_file_share_a_format():
    pages = ["# Kiln\n\nIt is hot.", "import a from 'b'\n\nIt cools."]
    metadata = [{"source": "a.pdf", "page": page} for page in (0, 1)]
    found = SemanticBufferSplitter().create_documents(pages, metadata)
    assert found[1].page_content == "Context: Kiln\n\nIt cools."


def test_a_form_feed_starts_a_page():
    chunks = Chunker(chunk_size=12).split("It is hot.\n\f\nIt cools.").chunks
    assert [(chunk.text[-6:], chunk.page_number) for chunk in chunks] == [
        ("s hot.", 1),
        ("cools.", 2),
    ]


def test_wrapped_prose_is_cut_at_a_sentences_end():
    text = textwrap.fill(prose(900), 47, initial_indent="    ", subsequent_indent="    ")
    assert all(chunk.endswith(".") for chunk in texts(text))


def of_prose(text, overlap=0):
    chunker = Chunker(chunk_size=300, chunk_overlap=overlap, format="text")
    return [chunk.text for chunk in chunker.split(text).chunks]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "goes_on"),
    [("Methods", True), ("We tried these:", True), ("It was late.", False), ("Ann\nBob", False)],
)
def test_only_a_lone_line_that_is_no_sentence_goes_with_the_text_below(line, goes_on, newline):
    text = blocks(prose(200), line, prose(250).replace("kiln", "oven")).replace("\n", newline)
    first, second = of_prose(text)
    assert line.replace("\n", newline) in (second if goes_on else first)


def test_an_underlined_title_is_no_chunk_of_its_own():
    title = "Version 1\n---------\n\nReleased in May"
    chunker = Chunker(chunk_size=300, chunk_overlap=80)
    first, _ = chunker.split(f"{title}\n\n{prose(255)}", source="a.rst").chunks
    assert first.content_only == title


def test_between_paragraphs_the_overlap_is_whole_paragraphs():
    long, last = prose(200), prose(200).replace("kiln", "oven")
    assert of_prose(blocks(long, last), 80) == [long, last]
    assert of_prose(blocks(long, "It was late.", last), 80)[1] == f"It was late.\n\n{last}"
    first, second = of_prose(f"{long} {last}", 80)
    assert second.partition(". ")[0] in first


@pytest.mark.parametrize(("overlap", "start"), [(12, "It was late."), (11, "The oven")])
def test_a_paragraph_as_long_as_the_overlap_is_repeated(overlap, start):
    text = blocks(prose(200), "It was late.", prose(200).replace("kiln", "oven"))
    assert of_prose(text, overlap)[1].startswith(start)


def test_a_separator_that_starts_a_chunk_is_no_place_to_end_it():
    chunks = Chunker(chunk_size=100, separators=["@@"]).split("@@ " + prose(150)).chunks
    assert len(chunks) == 2 and chunks[0].text.startswith("@@ The kiln")


def test_an_overlap_holds_nothing_from_before_the_chunk_before():
    text = "Oil it.\n\nMind this\nNever open the door while it runs.\n\nThe end"
    chunks = Chunker(chunk_size=50, chunk_overlap=20, format="text").split(text).chunks
    assert any(chunk.text.startswith("Mind this\nNever") for chunk in chunks)
