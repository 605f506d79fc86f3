"""Limits hold by the tokenizer's own count of the final text."""

import pytest
import tiktoken

from crumbsplit import OptionError
from crumbsplit.sizing import TiktokenLength
from tests import generate
from tests.helpers import blocks, fence, markdown_chunker, prose, split, table


def tokens(text):
    return len(tiktoken.get_encoding("cl100k_base").encode_ordinary(text))


@pytest.mark.parametrize("gap", [" " * 30, " " * 7, " \t " * 9, "\n" + " " * 3, " \n \n"])
@pytest.mark.parametrize("limit", [64, 256])
def test_joins_that_cost_more_than_their_parts_do_not_pass_the_limit(gap, limit):
    text = gap.join(map(str, range(110)))
    chunks = split(text, max_size=limit, length_function=TiktokenLength())
    assert max(tokens(chunk.text) for chunk in chunks) <= limit
    assert " ".join(chunk.text for chunk in chunks).split() == text.split()


@pytest.mark.parametrize("length", [len, TiktokenLength()])
def test_the_limit_leaves_room_for_a_prefix(length):
    prefix = "Represent this passage for retrieval: " * 3
    text = blocks("# " + "Kiln " * 30, prose(3000), table(2000), fence(90), "## B", prose(3000))
    options = {"max_size": 200, "oversized": "split", "overlap": 40, "length_function": length}
    assert max(length(prefix + chunk.text) for chunk in split(text, **options)) > 200
    chunks = split(text, prefix=prefix, **options)
    assert max(length(prefix + chunk.text) for chunk in chunks) <= 200
    assert not any("Represent" in chunk.text or chunk.oversized for chunk in chunks)


def test_a_prefix_that_leaves_no_room_is_refused():
    with pytest.raises(OptionError, match="prefix leaves no room"):
        markdown_chunker(max_size=9, prefix="passage: ")


def test_a_lead_in_that_leaves_no_room_for_one_character_goes_on_its_own():
    text = "## Part\n#### Deep\n|---|---|\n-     +------+-----+"
    chunker = markdown_chunker(
        preset="retrieval", length_function=generate.costly_joins, max_size=12
    )
    assert not any(chunk.oversized for chunk in chunker.split(text).chunks)
