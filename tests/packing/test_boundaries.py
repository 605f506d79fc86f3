"""Exactly where chunks end, in the cases that the guarantees leave open."""

import textwrap

import pytest

from tests import guarantees
from tests.helpers import blocks, fence, markdown_chunker, prose, split


@pytest.mark.parametrize("indent", ["", "  "])
def test_an_image_is_protected_however_its_paragraph_is_indented(indent):
    (chunk,) = split(f"{indent}![A tall kiln](kiln.png)", max_size=12)
    assert chunk.type == "image"


def test_markup_before_a_cut_block_is_in_its_first_span():
    text = f"<figure>\n\n        {'abcdefghij' * 9}\n</figure>"
    result = guarantees.check_all(
        text, markdown_chunker(preset="retrieval", max_size=40, dedup="off")
    )
    assert result.chunks[0].spans[0][0] == 0


@pytest.mark.parametrize("indent", ["", "    "])
@pytest.mark.parametrize("limit", range(240, 340, 20))
def test_code_is_cut_at_its_least_indented_line(indent, limit):
    body = "    if hot:\n        wait()\n\n        vent()\n    log()\n"
    code = textwrap.indent("".join(f"def fire{n}():\n{body}" for n in range(20)), indent)
    chunks = split(f"```py\n{code}```", max_size=limit, oversized="split")
    assert len(chunks) > 3
    assert all(chunk.content_only.startswith(f"```py\n{indent}def ") for chunk in chunks)


def test_a_length_function_counts_each_chunk_about_once():
    measured = []

    def words(text):
        measured.append(text)
        return len(text.split())

    text = blocks(*(prose(300, f"pot{n}") for n in range(200)))
    chunks = split(text, chunk_size=200, chunk_overlap=0, length_function=words)
    assert len(chunks) > 50
    assert len(measured) < 1.5 * len(chunks) and sum(map(len, measured)) < 1.5 * len(text)


@pytest.mark.parametrize("limit", range(8, 30))
def test_a_cut_just_before_a_long_footer_goes_on(limit):
    rows = "<tr><td>cell</td></tr>\n" * 7
    text = f"<table>\n<tr><th>h</th></tr>\n{rows}</table>\n| {'a | ' * 20}\n</table>"
    chunker = markdown_chunker(
        chunk_size=limit, chunk_overlap=0, length_function=lambda t: len(t.split())
    )
    guarantees.check_all(text, chunker)


@pytest.mark.parametrize("text", ["```\na\n{}b c\n```", "- a\n{}b c", "<p>\na\n{}b c"])
def test_an_indent_may_be_longer_than_many_chunks(text):
    guarantees.check_all(text.format(" " * 200), markdown_chunker(max_size=20, oversized="split"))


def test_a_header_that_fits_no_chunk_is_not_measured_for_each_row():
    measured = []
    text = f"| {'a ' * 500}|\n|---|\n" + "".join(f"| {n} |\n" for n in range(500))
    split(text, chunk_size=200, length_function=lambda t: measured.append(t) or len(t))
    assert sum(map(len, measured)) < 20 * len(text)


@pytest.mark.parametrize(
    ("sizes", "reason"),
    [([1499], "end"), ([1500], "target"), ([1499, 90], "target"), ([1550, 30], "end")],
)
def test_a_last_block_that_reaches_the_target_is_flushed_for_that(sizes, reason):
    (chunk,) = split(blocks(*map(prose, sizes)))
    assert chunk.flush_reason == reason


@pytest.mark.parametrize("limit", range(100, 130))
def test_a_closing_fence_is_no_piece_of_its_own(limit):
    pieces = split(fence(20), max_size=limit, oversized="split")
    assert all("run" in piece.text and len(piece.text) <= limit for piece in pieces)
