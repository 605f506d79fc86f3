"""An overlap is an earlier start in the source, and a chunk's position is that start."""

import textwrap
from itertools import pairwise

import pytest
from langchain_core.documents import Document as LangChainDocument
from llama_index.core import Document

from crumbsplit import DedupNodeParser, SemanticBufferSplitter
from tests.helpers import blocks, fence, prose, split

SIZES = {"chunk_size": 300, "chunk_overlap": 80}
LEAD_IN = "We do not pay for:"
LIST = blocks(LEAD_IN, "\n".join(f"- damage of kind {n} to the kiln" for n in range(40)))


@pytest.mark.parametrize("gap", [" ", "  ", "\n", "\n\n", "\n\n\n"])
@pytest.mark.parametrize("unit", ["word{}", "The pot {} is dry."])
def test_a_chunk_with_its_overlap_is_one_slice_of_the_source(unit, gap):
    text = gap.join(map(unit.format, range(200)))
    chunks = split(text, **SIZES)
    assert len(chunks) > 3
    for before, chunk in pairwise(chunks):
        assert chunk.text in text
        assert 50 < before.spans[-1][1] - text.index(chunk.text) <= 80


def nested(lead, indent):
    return lead + "\n\n" + textwrap.indent(fence(2, "GLAZE"), indent, lambda line: True)


@pytest.mark.parametrize(
    "block",
    [
        "<table>\n<tr><td>One. GLAZE one.</td></tr>\n<tr><td>Two. GLAZE two.</td></tr>\n</table>",
        "    run GLAZE one\n\n    run GLAZE two",
        nested("- Fire it.", "  "),
        nested("- Load it.\n- Fire it.\n  - Slowly.", "    "),
        textwrap.indent(fence(2, "GLAZE"), "> "),
        f":::note\n{fence(2, 'GLAZE')}\n:::",
    ],
)
@pytest.mark.parametrize("after", ["", "It is done."])
def test_overlap_repeats_no_part_of_a_table_or_code(block, after):
    for size in range(40, 300, 13):
        chunks = split(blocks(prose(size), block, after, prose(600, "pot")), **SIZES)
        overlaps = [chunk.text.removesuffix(chunk.content_only) for chunk in chunks]
        assert any(overlaps)
        assert not [one for one in overlaps if "GLAZE" in one or "```" in one or "</" in one]


def test_openers_are_those_of_the_start_of_the_overlap():
    lines = []
    for group in "ABCDEFGH":
        lines += [f"- Group {group}", *(f"  - pot {group}{n} is in the kiln" for n in range(14))]
    text = "\n".join(lines)
    crossings = 0
    for chunk in split(text, chunk_size=300, chunk_overlap=120)[1:]:
        if chunk.content_only.startswith("- Group"):  # it needs no opener
            continue
        opener, rest = chunk.text.split("\n", 1)
        assert rest.lstrip() in text
        assert opener == f"- Group {rest.split('pot ')[1][0]}"
        crossings += "Group" in chunk.text.removesuffix(chunk.content_only).removeprefix(opener)
    assert crossings


def langchain_starts(text, **sizes):
    splitter = SemanticBufferSplitter(format="markdown", add_start_index=True, **sizes)
    documents = splitter.split_documents([LangChainDocument(text)])
    return [(one.page_content, one.metadata["start_index"]) for one in documents]


def llama_index_starts(text, **sizes):
    parser = DedupNodeParser(format="markdown", length_function=len, **sizes)
    nodes = parser.get_nodes_from_documents([Document(text=text)])
    return [(node.text, node.start_char_idx) for node in nodes]


@pytest.mark.parametrize("starts", [langchain_starts, llama_index_starts])
@pytest.mark.parametrize("overlap", [0, 80])
@pytest.mark.parametrize(("text", "opener"), [(prose(1500), ""), (LIST, LEAD_IN + "\n")])
def test_a_position_takes_in_the_overlap_and_no_opener(starts, overlap, text, opener):
    first, *rest = starts(text, chunk_size=300, chunk_overlap=overlap)
    assert first[1] == 0 and len(rest) > 3
    for piece, start in rest:
        assert piece.startswith(opener)
        assert start == text.index(piece.removeprefix(opener))


def test_an_overlap_is_measured_and_not_only_estimated():
    text = "The kiln is hot.\n\nExtraordinarily\n\nand so on it is hot. The kiln is hot."
    chunks = split(text, chunk_size=14, chunk_overlap=5, length_function=lambda t: len(t.split()))
    assert [chunk.text for chunk in chunks][1:] == ["so on it is hot. The kiln is hot."]
