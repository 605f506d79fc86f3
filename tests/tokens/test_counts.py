"""Counts made from remembered parts equal the tokenizers' own counts of the whole."""

import json
from functools import cache
from unicodedata import normalize

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from llama_index.core import Document
from tiktoken_ext.openai_public import r50k_pat_str
from tokenizers import Tokenizer

from crumbsplit import Chunker, DedupNodeParser
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength, counter_for
from crumbsplit.tokens import counters as counter
from crumbsplit.tokens.counters import EncodingCounter
from crumbsplit.tokens.huggingface import starts_afresh_at_spaces, word_boundaries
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


def test_no_character_is_more_word_pieces_than_bytes():
    changed = [c for c in map(chr, range(0x20000)) if len(normalize("NFD", c.lower())) > 1]
    assert len(changed) > 10_000
    assert all(reference(MODEL)(c) - 2 <= len(c.encode()) for c in changed)


@cache
def with_the_pattern_of_gpt2():
    ranks = tiktoken.get_encoding("cl100k_base")._mergeable_ranks
    return tiktoken.Encoding("r50k", pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})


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


def added(content, **settings):
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    return {"added_tokens": [{"id": 30522, "content": content, **plain, **settings}]}


@pytest.mark.parametrize(
    ("change", "adds_up"),
    [
        ({}, True),
        ({"normalizer": None}, True),
        (added("c++"), True),
        (added("new york"), False),
        (added("c++", normalized=True), True),
        (added("c++", single_word=True), True),
        (added("ill", normalized=True), True),
        ({"pre_tokenizer": {"type": "WhitespaceSplit"}}, False),
        ({"normalizer": {"type": "Replace", "pattern": {"String": "w y"}, "content": ""}}, False),
    ],
)
def test_words_are_counted_apart_only_where_the_settings_allow(tmp_path, change, adds_up):
    settings = json.loads(read(model_file(MODEL, "tokenizer.json"))) | change
    (tmp_path / "tokenizer.json").write_text(json.dumps(settings))
    model, text = str(tmp_path), "In new york, c++ C++ abc++ will and 茶茶 [MASK]."
    assert bool(word_boundaries(settings)) == adds_up
    assert HuggingFaceLength(model)(text) == reference(model)(text)


@pytest.mark.parametrize(
    "change",
    [
        added("new york"),
        added("<end>", rstrip=True),
        {"pre_tokenizer": None},
        {"pre_tokenizer": {"type": "Metaspace", "split": False}},
        {"pre_tokenizer": {"type": "ByteLevel", "use_regex": False}},
        {"normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}},
    ],
)
@pytest.mark.parametrize("name", SPACED)
def test_a_tokenizer_that_may_read_across_a_space_gets_whole_texts(name, change):
    settings = json.loads(read(model_file(name, "tokenizer.json")))
    assert starts_afresh_at_spaces(settings)
    assert not starts_afresh_at_spaces(settings | change)


def split_by(digits, **changes):
    pattern = (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*"
        r"|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    step = {"type": "Split", "behavior": "Isolated", "invert": False}
    return step | {"pattern": {"Regex": pattern.replace("%s", digits)}} | changes


def in_turn(*steps):
    return {"pre_tokenizer": {"type": "Sequence", "pretokenizers": list(steps)}}


DIGITS = {"type": "Digits", "individual_digits": True}
BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False}
LAYOUTS = {
    "Qwen 2": in_turn(split_by(r"\p{N}"), BYTES),
    "Llama 3": in_turn(split_by(r"\p{N}{1,3}"), BYTES),
    "SmolLM2": in_turn(DIGITS, BYTES | {"use_regex": True}),
}


@pytest.fixture(scope="module", params=LAYOUTS)
def with_other_splitters(request, tmp_path_factory):
    settings = json.loads(read(model_file(SPACED[0], "tokenizer.json"))) | LAYOUTS[request.param]
    assert starts_afresh_at_spaces(settings)
    folder = tmp_path_factory.mktemp("model")
    (folder / "tokenizer.json").write_text(json.dumps(settings))
    return str(folder)


@given(texts)
def test_counts_are_exact_with_the_splitters_of_language_models(with_other_splitters, text):
    model = with_other_splitters
    assert HuggingFaceLength(model)(text) == reference(model)(text)


def test_those_counts_are_exact_on_the_corpora(with_other_splitters, data):
    length, count = HuggingFaceLength(with_other_splitters), reference(with_other_splitters)
    paths = sorted(data.glob("corpus/*/docs/**/*.md"))[::12]
    assert paths
    assert [path for path in paths if length(read(path)) != count(read(path))] == []


@pytest.mark.parametrize(
    "change",
    [
        in_turn(DIGITS),
        in_turn(BYTES, split_by(r"\p{N}")),
        in_turn(split_by(r"[\p{N} ]+"), BYTES),
        in_turn(split_by(r"\p{N}", behavior="Contiguous"), BYTES),
        in_turn(split_by(r"\p{N}", invert=True), BYTES),
        in_turn(split_by(r"\p{N}", pattern={"String": "\n"}), BYTES),
    ],
)
def test_splitters_that_only_look_like_those_get_whole_texts(change):
    settings = json.loads(read(model_file(SPACED[0], "tokenizer.json")))
    assert not starts_afresh_at_spaces(settings | change)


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
