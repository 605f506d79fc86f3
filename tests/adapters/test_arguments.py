"""The arguments of the splitters that ours replace."""

import json
import pickle

import numpy
import pytest
from langchain_text_splitters import (
    Language,
    MarkdownHeaderTextSplitter,
    RecursiveCharacterTextSplitter,
)

from crumbsplit import Chunker, DedupNodeParser, OptionError, SemanticBufferSplitter
from crumbsplit.sizing import TiktokenLength

PROSE = " ".join(f"Sentence {n} is about the kiln." for n in range(200))
RECORDS = " @@ ".join(
    f"Record {n} opens. {'It has a few more words. ' * 5}It ends" for n in range(9)
)
HEADERS = [("#", "Header 1"), ("##", "Header 2"), ("###", "Header 3")]


@pytest.mark.parametrize("language", Language)
def test_from_language(language):
    code = "# The depth.\n\nIt is `one`."
    (chunk,) = SemanticBufferSplitter.from_language(language, chunk_size=500).split_text(code)
    assert (chunk == code) == (language != Language.MARKDOWN)


def test_a_given_format_outranks_the_language():
    splitter = SemanticBufferSplitter.from_language(Language.MARKDOWN, format="text")
    assert splitter.split_text("# The depth\n\nOne.") == ["# The depth\n\nOne."]


def test_separators_for_a_language_are_langchains():
    ours = SemanticBufferSplitter.get_separators_for_language(Language.GO)
    assert ours == RecursiveCharacterTextSplitter.get_separators_for_language(Language.GO)


@pytest.mark.parametrize(
    ("adapter", "options"),
    [
        (SemanticBufferSplitter, {"separator": " @@ ", "keep_separator": False}),
        (SemanticBufferSplitter, {"separators": ["\n\n", " @@ ", ""], "strip_whitespace": False}),
        (SemanticBufferSplitter, {"separators": ["@{2}"], "is_separator_regex": True}),
        (DedupNodeParser, {"separator": " @@ ", "secondary_chunking_regex": "[^.]+"}),
        (DedupNodeParser, {"separator": " ", "paragraph_separator": " @@ "}),
        (DedupNodeParser, {"backup_separators": [" @@ "]}),
    ],
)
def test_separators_keep_records_whole_and_stay(adapter, options):
    chunks = adapter(chunk_size=400, length_function=len, **options).split_text(RECORDS)
    assert all(chunk.count("opens") == chunk.count("ends") for chunk in chunks)
    assert "".join(chunks).count("@@") == 8


@pytest.mark.parametrize("options", [{}, {"chunk_size": 500}, {"preset": "retrieval"}])
@pytest.mark.parametrize("source", ["pots.md", "kiln.md"])
@pytest.mark.parametrize("headers", [HEADERS, HEADERS[1:2]])
def test_header_keys_are_langchains(options, source, headers):
    text = (
        "# Kiln\n\nword1\n\n### Skipped\n\nword2\n\n## Bare\n\n## Load\n\nword3\n\n"
        "### Shelf\n\nword4\n\n#### Deep\n\nword5\n\n# Glaze\n\n## Mix\n\nword6"
    )
    splitter = SemanticBufferSplitter(headers_to_split_on=headers, **options)
    ours = splitter.create_documents([text], [{"source": source}])
    theirs = MarkdownHeaderTextSplitter(headers).split_text(text)
    for chunks in (ours, splitter.split_documents(ours)):
        for word in (f"word{n}" for n in range(1, 7)):
            (found,) = [one.metadata for one in chunks if word in one.page_content]
            (wanted,) = [one.metadata for one in theirs if word in one.page_content]
            assert {key: found[key] for key in found if key.startswith("Header")} == wanted


@pytest.mark.parametrize("headers", [["##"], [("h1", "Title")], [("#", 1)]])
def test_wrong_headers_are_explained(headers):
    with pytest.raises(OptionError, match="takes pairs"):
        SemanticBufferSplitter(headers_to_split_on=headers)


@pytest.mark.parametrize("options", [{"encoding_name": "cl100k_base"}, {"model_name": "gpt-4"}])
def test_an_encoding_counts_tokens(options):
    chunks = SemanticBufferSplitter(chunk_size=100, **options).split_text(PROSE)
    assert 80 <= max(map(TiktokenLength("cl100k_base"), chunks)) <= 100
    with pytest.raises(OptionError, match="both measure"):
        SemanticBufferSplitter(chunk_size=100, length_function=len, **options)


@pytest.mark.parametrize("kind", [Chunker, SemanticBufferSplitter, DedupNodeParser])
def test_whole_numbers_of_any_type_are_sizes(kind):
    made = kind(chunk_size=numpy.int64(1000), chunk_overlap=1000 * 0.1)
    options = getattr(made, "chunker", made).options
    assert json.dumps([options.max_size, options.overlap]) == "[1000, 100]"
    for wrong in (99.5, True, float("inf")):
        with pytest.raises(TypeError, match="must be int"):
            kind(chunk_size=wrong)


def test_assigning_langchains_own_attributes_takes_effect():
    splitter = SemanticBufferSplitter(2000, 10)
    splitter._chunk_size, splitter._chunk_overlap = 300, 80
    assert splitter.split_text(PROSE) == SemanticBufferSplitter(300, 80).split_text(PROSE)
    assert (splitter._chunk_size, splitter._chunk_overlap) == (300, 80)
    with pytest.raises(TypeError, match="both by position and by name"):
        SemanticBufferSplitter(300, chunk_size=400)


def test_metadata_takes_room():
    parser = DedupNodeParser(chunk_size=300, length_function=len)
    assert 150 < max(map(len, parser.split_text_metadata_aware(PROSE, "x" * 100))) <= 200


def test_a_parser_with_these_arguments_round_trips():
    parser = DedupNodeParser(paragraph_separator=" @@ ", headers_to_split_on=HEADERS, format="text")
    parser.chunk_size = numpy.int64(90)
    restored = DedupNodeParser.from_json(parser.to_json())
    assert restored.to_dict() == parser.to_dict()
    assert restored.split_text(RECORDS) == parser.split_text(RECORDS)


@pytest.mark.parametrize(
    ("title", "shown"),
    [
        ("Microsoft Word for Beginners", None),
        ("Microsoft Word - A Guide for Writers", None),
        ("Converting notes.docx", None),
        ("Microsoft Word - Document7.docx", "heating"),
        ("Microsoft Word - Document7", "heating"),
        ("Microsoft PowerPoint - Last talk.ppt [Compatibility Mode]", "heating"),
    ],
)
def test_a_printer_drivers_title_is_none(title, shown):
    metadata = {"title": title, "page": 0, "source": "heating.pdf"}
    (chunk,) = SemanticBufferSplitter().create_documents(["Bleed each radiator."], [metadata])
    assert chunk.page_content == f"Context: {shown or title}\n\nBleed each radiator."


def test_start_index_leads_to_a_pieces_own_text_and_not_to_its_lead_in():
    items = [f"- thing {n}, packed where you can reach it in the rain" for n in range(12)]
    text = "# Packing\n\nBring these things:\n\n" + "\n".join(items)
    splitter = SemanticBufferSplitter(chunk_size=400, chunk_overlap=80, add_start_index=True)
    first, *later = splitter.create_documents([text])
    assert later
    assert text.startswith("Bring these", first.metadata["start_index"])
    for piece in later:
        own = piece.page_content[piece.page_content.index("- thing") :]
        assert text.startswith(own, piece.metadata["start_index"])


def test_a_pickled_splitter_does_not_rely_on_its_resolved_settings():
    splitter = SemanticBufferSplitter(300)
    expected, splitter._settings = splitter.split_text(PROSE), None
    assert pickle.loads(pickle.dumps(splitter)).split_text(PROSE) == expected
