import json

import numpy as np
import pytest

from crumbsplit import Chunker, CrumbsplitError
from crumbsplit.evaluate.dataset import Dataset
from crumbsplit.evaluate.retrievers import Embedder, bm25
from crumbsplit.evaluate.scoring import mean_interval, passages_of, score
from tests.helpers import blocks, prose, run

TEXT = "# Fruit\n\napples pears\n\n# Tools\n\nrakes\n\n# Spare\n\nrakes\n"


def make(folder, *evidence, text=TEXT, question="apples"):
    (folder / "docs").mkdir()
    (folder / "docs" / "a.md").write_text(text)
    lines = [
        json.dumps({"question": question, "evidence": [{"doc": "a.md", **e}]}) for e in evidence
    ]
    (folder / "questions.jsonl").write_text("\n".join(lines))
    return folder


def scores(folder, budget):
    dataset = Dataset(folder)
    return score(dataset, passages_of(Chunker(), dataset), bm25, budget)


@pytest.mark.parametrize(("budget", "recall"), [(16, 0), (22, 100 * 6 / 11), (28, 100)])
def test_the_budget_counts_the_context_line_and_cuts_the_last_chunk(tmp_path, budget, recall):
    make(tmp_path, {"start": 9, "end": 21}, {"quote": "apples\n pears"})
    assert scores(tmp_path, budget).recall == pytest.approx([recall] * 2)


def test_a_chunk_covers_its_dropped_copies(tmp_path):
    result = scores(make(tmp_path, {"start": 48, "end": 53}, question="rakes"), 40)
    assert (result.recall[0], result.recall_at_5[0], result.chunks) == (100, 100, 2)
    retrieved = "Context:Fruitapplespears" + "Context:ToolsAlsoin:Sparerakes"
    assert result.iou_at_5[0] == pytest.approx(100 * 5 / len(retrieved))


def test_intervals_weigh_sets_alike_and_match_the_normal_approximation():
    assert mean_interval([np.zeros(90), np.ones(10)]) == (0.5, 0.5, 0.5)
    assert mean_interval([np.tile([0.0, 100.0], 200)]) == pytest.approx((50, 45.1, 54.9), abs=0.5)


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"quote": "rakes"}, "occurs 2 times in its document: quote more"),
        ({"quote": "plums"}, "occurs 0 times"),
        ({"start": 5, "end": 999}, "is no text in"),
        ({"start": 5}, "'end' is missing"),
        ({"doc": "b.md", "quote": "a"}, "no document 'b.md'"),
    ],
)
def test_bad_questions_are_named_by_line(tmp_path, evidence, message):
    with pytest.raises(CrumbsplitError, match=f"line 2: .*{message}"):
        Dataset(make(tmp_path, {"quote": "apples"}, evidence))


def test_the_command_names_the_best_setting(tmp_path):
    make(tmp_path, {"quote": "Ripe apples."}, text=blocks(prose(1000), "Ripe apples."))
    flags = ["eval", tmp_path, "--budget=200", "-s", "defaults", "-s", "max_size=100,bind=false"]
    assert b"Best: max_size=100,bind=false" in run(*flags).stdout
    rows = json.loads(run(*flags, "--json").stdout)
    assert [(row["recall"], row["against_best"]) for row in rows] == [(100, 0), (0, -100)]
    assert b"no option 'size'" in run("eval", tmp_path, "-s", "size=1").stderr


def test_the_dense_retriever_matches_meaning_and_caches_its_vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    arguments = (["Boats leave at noon.", "Dogs are welcome. " * 200], ["May I bring a puppy?"])
    (first,) = Embedder()(*arguments)
    assert first.argmax() == 1
    cached = Embedder()
    cached._session = None
    assert (next(cached(*arguments)) == first).all()
