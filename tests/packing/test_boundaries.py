"""Exactly where chunks end, in the cases that the guarantees leave open."""

import pytest

from crumbsplit import Chunker
from tests import guarantees
from tests.helpers import split


@pytest.mark.parametrize("indent", ["", "  "])
def test_an_image_is_protected_however_its_paragraph_is_indented(indent):
    (chunk,) = split(f"{indent}![A tall kiln](kiln.png)", max_size=12)
    assert chunk.type == "image"


def test_markup_before_a_cut_block_is_in_its_first_span():
    text = f"<figure>\n\n        {'abcdefghij' * 9}\n</figure>"
    result = guarantees.check_all(text, Chunker(preset="retrieval", max_size=40, dedup="off"))
    assert result.chunks[0].spans[0][0] == 0
