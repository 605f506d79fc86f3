"""Counts made from remembered parts equal the tokenizers' own counts of the whole."""

import json
from functools import cache
from unittest.mock import patch

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from llama_index.core import Document
from tiktoken_ext.openai_public import r50k_base
from tokenizers import Tokenizer

from crumbsplit import Chunker, DedupNodeParser
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength, counter_for
from crumbsplit.tokens import counters as counter
from crumbsplit.tokens.counters import EncodingCounter
from crumbsplit.tokens.models import model_file
from tests.helpers import MODEL, read

AWKWARD = [
    *" \n\t\r\x0b\x0c\x1c\x85\xa0\u2028\u3000\u200b\0\ufffd",
    *"'sA1./_`[]<>#茶。Σİé\u0301한",
    *(
        "\n\n",
        "\n\n",
        "  ",
        "a b",
        ". <mask> ",
        "'ll",
        "kiln",
        "[MASK]",
        "[mask]",
        "<mask>",
        "</s>",
        "a" * 60,
    ),
]
texts = st.lists(st.sampled_from(AWKWARD) | st.characters(codec="utf-8"), max_size=30).map("".join)
WORDPIECE = [MODEL, "google-bert/bert-base-cased", "sentence-transformers/all-mpnet-base-v2"]
SPACED = ["FacebookAI/roberta-base", "google-t5/t5-small"]


@cache
def reference(name):
    if "/" not in name:
        return lambda text: len(tiktoken.get_encoding(name).encode_ordinary(text))
    settings = json.loads(read(model_file(name, "tokenizer.json")))
    tokenizer = Tokenizer.from_str(json.dumps(settings | {"padding": None, "truncation": None}))
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return lambda text: len(tokenizer.encode(text).ids)


def length_for(name):
    return HuggingFaceLength(name) if "/" in name else TiktokenLength(name)


@pytest.mark.parametrize("name", ["cl100k_base", "o200k_base", *WORDPIECE, *SPACED])
@given(texts)
def test_counts_are_exact_on_generated_text(name, text):
    length, count = length_for(name), reference(name)(text)
    assert length(text) == count
    assert counter_for(length).is_within(text, count)
    assert not counter_for(length).is_within(text, count - 1)


@cache
def with_the_pattern_of_gpt2():
    ranks = tiktoken.get_encoding("cl100k_base")._mergeable_ranks
    with patch("tiktoken_ext.openai_public.load_tiktoken_bpe"):  # it would download the ranks
        pattern = r50k_base()["pat_str"]
    return tiktoken.Encoding("r50k", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


@given(texts)
def test_counts_are_exact_with_the_pattern_of_the_older_encodings(text):
    encode = with_the_pattern_of_gpt2().encode_ordinary
    assert EncodingCounter(encode).count(text) == len(encode(text))


@pytest.mark.parametrize("name", ["cl100k_base", "o200k_base", MODEL, *SPACED])
def test_counts_are_exact_on_the_corpora(name, data):
    length, paths = length_for(name), sorted(data.glob("corpus/*/docs/**/*.md"))[::6]
    assert paths
    assert [p for p in paths if length(read(p)) != reference(name)(read(p))] == []


def test_a_lone_surrogate_is_counted():
    assert HuggingFaceLength(MODEL)("a \ud800 b") == 5
    assert TiktokenLength()("a \ud800 b") == reference("cl100k_base")("a \ud800 b")


def test_what_is_remembered_is_bounded():
    memo = counter.Memo(len)
    assert all(memo[f"{number:01000}"] == 1000 for number in range(10_000))
    assert 0 < sum(map(len, memo)) <= 4_000_000


@pytest.mark.parametrize("blank", [" ", "\xa0"])
def test_a_run_of_blanks_that_tiktoken_cannot_take_is_counted(blank):
    count = TiktokenLength()("a" + blank * 1_100_000 + "b")
    assert count == pytest.approx(100 * reference("cl100k_base")(blank * 11_000), rel=0.02)


def test_a_run_of_blanks_does_not_end_the_split():
    chunker = Chunker(max_size=256, length_function=TiktokenLength())
    text = "One" + " " * 1_100_000 + "two."
    assert [chunk.text for chunk in chunker.split(text).chunks] == ["One", "two."]
    nodes = DedupNodeParser(chunk_size=256)([Document(text=text)])
    assert [node.text for node in nodes] == ["One", "two."]
