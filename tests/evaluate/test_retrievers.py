import hashlib
import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from crumbsplit import OptionError
from crumbsplit.evaluate.retrievers import Embedder, bm25
from crumbsplit.sizing import model_file
from tests.helpers import MODEL
from tests.portable import move_cache

TEXT = "Dogs are welcome."


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    move_cache(monkeypatch, tmp_path)


@pytest.fixture
def variant(tmp_path_factory):
    """MiniLM's weights under other settings. All variants share one folder of caches."""

    def variant(prompts=None, **pooling):
        folder = tmp_path_factory.mktemp("model")
        for name in ("onnx", "1_Pooling"):
            (folder / name).mkdir()
        (folder / "onnx/model.onnx").symlink_to(
            model_file("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
        )
        (folder / "tokenizer.json").symlink_to(model_file(MODEL, "tokenizer.json"))
        (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
        (folder / "config_sentence_transformers.json").write_text(json.dumps({"prompts": prompts}))
        return Embedder(str(folder))

    return variant


def states(embedder, text):
    ids = np.array([embedder._model._encode(text)])
    feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    return embedder._model._session.run(None, feed)[0][0]


def unit(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-5)


@pytest.mark.parametrize(
    ("passages", "question"),
    [
        (["渡轮每天中午出发。", "甲板上可以带狗。"], "我可以带狗吗？"),
        (["渡轮每天中午出发。", "甲板上可以带狗。"], "狗"),
        (
            ["フェリーは正午に出ます。", "デッキにはペットを連れて行けます。"],
            "ペットは大丈夫ですか",
        ),
        (["배는 정오에 출발합니다", "강아지는 갑판에 탈 수 있습니다"], "강아지를 데려가도 되나요"),
        (["请使用Python脚本", "请使用Docker镜像"], "docker"),
    ],
)
def test_bm25_finds_words_in_text_without_spaces(passages, question):
    (scores,) = bm25(passages, [question])
    assert scores[1] > scores[0]


def test_the_dense_retriever_matches_meaning_and_caches_its_vectors(tmp_path):
    arguments = (["Boats leave at noon.", "Dogs are welcome. " * 200], ["May I bring a puppy?"])
    (first,) = Embedder()(*arguments)
    assert first.argmax() == 1
    cached = Embedder()
    cached._session = None
    assert (next(cached(*arguments)) == first).all()
    # Users' caches have this name and these keys.
    with closing(
        sqlite3.connect(tmp_path / "crumbsplit/vectors-18b809636e8af75d-256.sqlite")
    ) as db:
        assert (hashlib.sha1(b"Boats leave at noon.").digest(),) in db.execute(
            "SELECT key FROM vectors"
        )


def test_each_pooling_gives_its_own_vectors(variant):
    tokens = states(variant(), TEXT)
    for pooling, expected in (
        ({"pooling_mode": "mean"}, tokens.mean(axis=0)),
        ({"pooling_mode": "cls"}, tokens[0]),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, tokens[-1]),
        ({"pooling_mode": ["cls", "max"]}, np.concatenate([tokens[0], tokens.max(axis=0)])),
    ):
        assert variant(**pooling).embed([TEXT])[0] == unit(expected)
    with pytest.raises(OptionError, match="pools by 'attention'"):
        variant(pooling_mode="attention")


def test_prompts_go_before_queries_and_documents(variant):
    plain, prompts = variant(), {"query": "query: ", "passage": "passage: "}
    assert next(plain([TEXT], [TEXT])) == pytest.approx([1])
    for include_prompt, skipped in ((True, 0), (False, 3)):
        passage, query = (
            states(plain, prompt + TEXT)[skipped:].mean(axis=0) for prompt in prompts.values()
        )
        cosine = passage @ query / np.linalg.norm(passage) / np.linalg.norm(query)
        (scores,) = variant(prompts, include_prompt=include_prompt)([TEXT], [TEXT])
        assert scores == pytest.approx([cosine], abs=1e-5)
