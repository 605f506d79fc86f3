import json
import pickle
import shutil

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit import Chunker, OptionError
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength, model_file
from tests import guarantees
from tests.generate import markdown
from tests.helpers import MODEL, blocks, prose, table


def test_tiktoken_counts_special_tokens_as_text_and_pickles():
    length = pickle.loads(pickle.dumps(TiktokenLength("cl100k_base")))
    assert length("hello world") == 2
    assert length("<|endoftext|>") > 1


@pytest.mark.parametrize("name", ["cl100k_base", "o200k_base"])
@given(st.text(st.sampled_from(" \n\t\xa0\x1c'sA1./茶") | st.characters(codec="utf-8")) | markdown)
def test_counting_word_by_word_is_exact(name, text):
    assert TiktokenLength(name)(text) == len(tiktoken.get_encoding(name).encode_ordinary(text))


def test_huggingface_counts_special_tokens_and_neither_pads_nor_truncates():
    length = pickle.loads(pickle.dumps(HuggingFaceLength(MODEL)))
    assert (length(""), length("hello world"), length("hello " * 600)) == (2, 4, 602)


def test_for_model_takes_the_window_of_sentence_transformers_not_of_the_tokenizer():
    chunker = Chunker.for_model(MODEL)
    assert (chunker.options.max_size, chunker.options.oversized) == (256, "split")
    result = guarantees.check_all(blocks("# Kiln", prose(6000), table(6000)), chunker)
    assert len(result.chunks) > 8


def test_for_model_reads_a_folder(tmp_path):
    shutil.copy(model_file(MODEL, "tokenizer.json"), tmp_path)
    with pytest.raises(OptionError, match="give max_tokens"):
        Chunker.for_model(str(tmp_path))
    assert Chunker.for_model(str(tmp_path), max_tokens=64).options.max_size == 64
    (tmp_path / "other").mkdir()
    shutil.copy(tmp_path / "tokenizer.json", tmp_path / "other")
    (tmp_path / "other" / "tokenizer_config.json").write_text(
        json.dumps({"model_max_length": 1e30})
    )
    (tmp_path / "other" / "config.json").write_text(json.dumps({"max_position_embeddings": 512}))
    assert Chunker.for_model(str(tmp_path / "other")).options.max_size == 512


def test_for_model_knows_openai_models():
    options = Chunker.for_model("text-embedding-3-small", max_tokens=512).options
    assert (options.length_function, options.max_size) == (TiktokenLength("cl100k_base"), 512)


def test_wrong_models_and_limits_are_explained(tmp_path):
    with pytest.raises(OptionError, match="above the 256 tokens"):
        Chunker.for_model(MODEL, max_tokens=300)
    with pytest.raises(OptionError, match="lower it with max_tokens"):
        Chunker.for_model(MODEL, max_size=100)
    with pytest.raises(OptionError, match="Cannot load tokenizer"):
        Chunker.for_model(str(tmp_path))
    with pytest.raises(OptionError, match="encoding must be one of"):
        TiktokenLength("cl100k")
