import json
import re

import numpy as np
import pytest

from benchmarks.peers import LANGCHAIN_PAIR, STRIPPED_PAIR, peers
from crumbsplit import Chunker
from crumbsplit.evaluate.dataset import Dataset
from crumbsplit.evaluate.retrievers import bm25
from crumbsplit.evaluate.scoring import Returned, mean_interval, returned_recall, score
from crumbsplit.evaluate.splitters import chunks_of, peer_chunks
from tests.helpers import blocks, prose, run
from tests.portable import move_cache

TEXT = "# Fruit\n\napples pears\n\n# Tools\n\nrakes\n\n# Spare\n\nrakes\n"


def make(folder, *evidence, text=TEXT, question="apples"):
    (folder / "docs").mkdir()
    (folder / "docs" / "a.md").write_text(text, "utf-8", newline="")
    lines = [
        json.dumps({"question": question, "evidence": [{"doc": "a.md", **e}]}) for e in evidence
    ]
    (folder / "questions.jsonl").write_text("\n".join(lines))
    return folder


def scores(folder, budget):
    dataset = Dataset(folder)
    return score(dataset, chunks_of(Chunker(), dataset), bm25, budget)


@pytest.mark.parametrize(("budget", "recall"), [(20, 0), (26, 100 * 6 / 11), (32, 100)])
def test_the_budget_counts_the_context_line_and_cuts_the_last_chunk(tmp_path, budget, recall):
    make(tmp_path, {"start": 9, "end": 21}, {"quote": "apples\n pears"})
    assert scores(tmp_path, budget).recall == pytest.approx([recall] * 2)


def test_a_chunk_covers_its_dropped_copies(tmp_path):
    result = scores(make(tmp_path, {"start": 48, "end": 53}, question="rakes"), 48)
    assert (result.recall[0], result.recall_at_5[0], result.chunks) == (100, 100, 2)
    retrieved = "Context:a>Fruitapplespears" + "Context:a>ToolsAlsoin:a>Sparerakes"
    assert result.iou_at_5[0] == pytest.approx(100 * 5 / len(retrieved))


def test_intervals_weigh_sets_alike_and_match_the_normal_approximation():
    assert mean_interval([np.zeros(90), np.ones(10)]) == (0.5, 0.5, 0.5)
    assert mean_interval([np.tile([0.0, 100.0], 200)]) == pytest.approx((50, 45.1, 54.9), abs=0.5)


@pytest.mark.parametrize(
    ("evidence", "message"),
    [
        ({"quote": "plums"}, "is no file, heading or quotation"),
        ({"start": 5, "end": 999}, "is no text in"),
        ({"start": 5}, "'end' is missing"),
        ({"doc": "b.md", "quote": "a"}, "no document 'b.md'"),
    ],
)
def test_bad_questions_are_named_by_line(tmp_path, evidence, message):
    (problem,) = Dataset(make(tmp_path, {"quote": "apples"}, evidence)).problems
    assert re.search(f"line 2: .*{message}", problem)


def test_the_command_names_the_best_setting(tmp_path):
    make(tmp_path, {"quote": "Ripe apples."}, text=blocks(prose(1000), "Ripe apples."))
    flags = ["eval", tmp_path, "--budget=200", "-s", "defaults", "-s", "max_size=100,bind=false"]
    assert b"Best: max_size=100,bind=false" in run(*flags).stdout
    rows = json.loads(run(*flags, "--json").stdout)
    assert [(row["recall"], row["against_best"]) for row in rows[:2]] == [(100, 0), (0, -100)]
    assert b"no option 'size'" in run("eval", tmp_path, "-s", "size=1").stderr


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        (["-s", "defaults", "-s", "bind=false"], b"cannot be told apart: "),
        (["--budget=5"], b"No setting found any evidence"),
    ],
)
def test_no_setting_is_called_best_without_cause(tmp_path, flags, verdict):
    output = run("eval", make(tmp_path, {"quote": "apples"}), *flags).stdout
    assert verdict in output and b"Best" not in output


LINKED = "# Fruit\n\n[ripe](https://example.org/ripe/apples/pears) **apples** and [pears](p.md)\n"
WORDS = len("ripeapplesandpears")


@pytest.mark.parametrize(
    ("peer", "shown", "found"),
    [
        (STRIPPED_PAIR, "ripe apples", "ripeapples"),
        (STRIPPED_PAIR, "ripe apples and pe", "ripeapplesandpe"),
        (STRIPPED_PAIR, "ripe apples and pears", "ripeapplesandpears"),
        (LANGCHAIN_PAIR, "[ripe](https://example.org/ripe/apples/pears)", "ripe"),
        (LANGCHAIN_PAIR, LINKED[9:].removesuffix("](p.md)\n"), "ripeapplesandpears"),
    ],
)
def test_markup_is_no_evidence_whether_stripped_or_kept(tmp_path, peer, shown, found):
    dataset = Dataset(make(tmp_path, {"start": 9, "end": len(LINKED)}, text=LINKED))
    (chunk,) = peers(1000)[peer](dataset)
    assert chunk.content.startswith(shown)
    recall = score(dataset, [chunk], bm25, len("Fruit\n\n" + shown)).recall
    assert recall == pytest.approx([100 * len(found) / WORDS])


@pytest.mark.parametrize("budget", [11, 18, 25, 100])
def test_the_preset_scores_as_a_peer_with_the_same_text(tmp_path, budget):
    dataset = Dataset(make(tmp_path, {"start": 9, "end": len(LINKED)}, text=LINKED))
    ours = chunks_of(Chunker(preset="retrieval"), dataset)
    theirs = peers(1000)[STRIPPED_PAIR](dataset)
    assert ours[0].text == theirs[0].text
    assert score(dataset, ours, bm25, budget).recall == score(dataset, theirs, bm25, budget).recall


HEADED = "# [Ripe](a.md) fruit {#top}\n\n## Kinds\n\napples\n\n# Veg\n\n## Kinds\n\nleeks\n"


@pytest.mark.parametrize(
    "split",
    [lambda dataset: chunks_of(Chunker(), dataset), peers(1000)[LANGCHAIN_PAIR]],
    ids=["ours", "peer"],
)
def test_a_context_line_earns_the_headings_above_its_chunk_and_no_namesake(tmp_path, split):
    places = [(0, 27), (HEADED.index("Kinds"), HEADED.index("apples") + 6)]
    places.append((HEADED.rindex("Kinds"), HEADED.rindex("Kinds") + 5))
    dataset = Dataset(make(tmp_path, *({"start": a, "end": b} for a, b in places), text=HEADED))
    assert list(score(dataset, split(dataset)[:1], bm25).recall) == [100, 100, 0]


def test_a_heading_that_no_text_names_is_not_found(tmp_path):
    dataset = Dataset(make(tmp_path, {"quote": "Fruit"}))
    chunks = peer_chunks(lambda text: [("", "apples pears"), ("Tools\n\n", "rakes")], dataset)
    assert score(dataset, chunks, bm25).recall == [0]
    assert scores(tmp_path, len("Context: ")).recall == [0]
    assert scores(tmp_path, len("Context: a > Fruit")).recall == [100]


def test_only_the_text_that_is_returned_counts(tmp_path):
    dataset = Dataset(make(tmp_path, {"start": 2, "end": 21}))
    (question,), (chunk, _) = dataset.questions, chunks_of(Chunker(), dataset)
    for text, found in (
        (chunk.text, "Fruitapplespears"),
        ("apples pears", "applespears"),
        ("", ""),
    ):
        recall = returned_recall(question, [Returned(text, [chunk])])
        assert recall == pytest.approx(100 * len(found) / len("Fruitapplespears"))


def test_the_dense_retriever_adds_a_row_for_passages(tmp_path, monkeypatch):
    move_cache(monkeypatch, tmp_path)
    make(tmp_path, {"quote": "apples pears"})
    flags = ["eval", tmp_path, "-s", "defaults", "-s", "bind=false", "--retriever=dense"]
    assert re.search(rb"as passages +100.0 +\+0.0", run(*flags).stdout)
    # The settings' last chunk is cut to fit, but a passage is whole or absent.
    first, second, *_ = json.loads(run(*flags, "--budget=10", "--json").stdout)
    assert first["passages"]["against_best"] == -first["recall"] < 0 and "passages" not in second
