import shutil
import sys

import pytest

from benchmarks import models, passages, retrieval, swap
from crumbsplit.evaluate.documents import Documents, ink_of
from crumbsplit.evaluate.retrievers import Embedder
from tests.helpers import EXAMPLES, prose
from tests.portable import move_cache


def test_each_group_gets_its_tables(tmp_path, monkeypatch, capsys):
    for group in ("manuals", "prose"):
        shutil.copytree(EXAMPLES.parent, tmp_path / group / "one")
    for page in (tmp_path / "prose").rglob("*.md"):
        page.write_text(page.read_text().replace("```", "").replace("\n    ", "\n"))
    monkeypatch.setattr(sys, "argv", ["retrieval", str(tmp_path), "--no-dense"])
    retrieval.main()
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(" | ")[0] for line in lines if "BM25" in line] == [
        *(f"| manuals: BM25, {limit} characters" for limit in (500, 1000, 1500)),
        "| manuals: BM25, mean of 500, 1000, 1500",
        *(f"| prose: BM25, {limit} characters" for limit in (700, 1500)),
        "| prose: BM25, mean of 700, 1500",
        *["| BM25, LangChain, 4 hits"] * 2,
        *["| BM25, LlamaIndex, 2 hits"] * 2,
    ]
    assert sum(line.startswith(f"| {retrieval.PRESET} | 100.0") for line in lines) == 7


@pytest.mark.parametrize("chunks_of", [swap.their_chunks, swap.our_chunks])
def test_overlap_counts_as_found_text_on_both_sides_of_the_swap(chunks_of):
    documents = Documents({"a.md": " ".join(prose(100, f"pot{n}") for n in range(40))})
    chunks = list(chunks_of(swap.SWAPS["LangChain"], documents))
    assert sum(len(chunk.text) for chunk in chunks) > 4500
    for chunk in chunks:
        assert ink_of(documents.text_of(chunk.places[0])) == ink_of(
            chunk.text.removeprefix(chunk.path)
        )


def test_the_passages_table_with_the_models_in_8_bits(tmp_path, monkeypatch, capsys):
    move_cache(monkeypatch, tmp_path)
    monkeypatch.setattr(passages, "TIMED_QUESTIONS", 1)
    monkeypatch.setattr(sys, "argv", ["retrieval", str(EXAMPLES.parent), "--passages"])
    retrieval.main()
    output = capsys.readouterr().out
    assert output.count(" | 100.0 | 100.0 | ") == 15 and f"| {passages.OURS} |" in output

    text = "Berlin is well known for its museums."
    ours, published = (one.embed([text])[0] for one in (models.embedder("MiniLM"), Embedder()))
    assert ours @ published > 0.98
    # The model's card gives this score.
    score = passages.cross_encoder().score("How many people live in Berlin?", text)
    assert score == pytest.approx([-4.32], abs=0.3)
