import pickle

import pytest

from crumbsplit import Chunker, OptionError
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength
from tests import guarantees
from tests.helpers import MODEL, blocks, prose, table


def test_tiktoken_counts_special_tokens_as_text_and_pickles():
    length = pickle.loads(pickle.dumps(TiktokenLength("cl100k_base")))
    assert length("hello world") == 2
    assert length("<|endoftext|>") > 1


def test_huggingface_counts_special_tokens_and_neither_pads_nor_truncates():
    length = pickle.loads(pickle.dumps(HuggingFaceLength(MODEL)))
    assert (length(""), length("hello world"), length("hello " * 600)) == (2, 4, 602)


def test_for_model_takes_the_window_of_sentence_transformers_not_of_the_tokenizer():
    chunker = Chunker.for_model(MODEL)
    assert (chunker.options.max_size, chunker.options.oversized) == (256, "split")
    result = guarantees.check_all(blocks("# Kiln", prose(6000), table(6000)), chunker)
    assert len(result.chunks) > 8


def test_for_model_knows_openai_models():
    options = Chunker.for_model("text-embedding-3-small", max_tokens=512).options
    assert (options.length_function, options.max_size) == (TiktokenLength("cl100k_base"), 512)


@pytest.mark.parametrize("size", [100, 100.0, 256])
def test_for_model_fills_a_chunk_size_in_the_models_tokens(size):
    text = blocks("# Kiln", "## Load", "Stack it.", "## Fire", "Turn it on.", prose(6000))
    by_hand = Chunker(chunk_size=size, chunk_overlap=20, length_function=HuggingFaceLength(MODEL))
    chunker = Chunker.for_model(MODEL, chunk_size=size, chunk_overlap=20)
    assert guarantees.check_all(text, chunker).chunks == by_hand.split(text).chunks


def test_a_chunk_size_may_not_pass_the_window_or_max_tokens():
    with pytest.raises(OptionError, match=r"chunk_size \(257\) is above the limit of 256 tokens"):
        Chunker.for_model(MODEL, chunk_size=257)
    with pytest.raises(OptionError, match="above the limit of 64 tokens"):
        Chunker.for_model(MODEL, max_tokens=64, chunk_size=65)
    with pytest.raises(TypeError, match="chunk_size must be int"):
        Chunker.for_model(MODEL, chunk_size="100")


def test_wrong_models_and_limits_are_explained(tmp_path):
    with pytest.raises(OptionError, match="above the 256 tokens"):
        Chunker.for_model(MODEL, max_tokens=300)
    with pytest.raises(OptionError, match="lower it with max_tokens"):
        Chunker.for_model(MODEL, max_size=100)
    with pytest.raises(OptionError, match="Cannot load tokenizer"):
        Chunker.for_model(str(tmp_path))
    with pytest.raises(OptionError, match="encoding must be one of"):
        TiktokenLength("cl100k")
