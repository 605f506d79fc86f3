"""Every word of these documents is numbered, so a passage can be held to its source by words."""

import hashlib
import random
import re
from collections import Counter
from itertools import count, pairwise

import pytest
from langchain_core.documents import Document

from crumbsplit import SemanticBufferSplitter
from crumbsplit.passages import select_passages

LENGTHS = [len, lambda text: len(text.split()), lambda text: len(text) + 9 * text.count("\n\n")]


def words(text):
    return re.findall(r"\bw\d+\b", text)


def content(hit):
    """The text after its context line and overlap, known by its digest."""
    text, metadata = hit
    ends = (text[space.end() :] for space in re.finditer(r"\A|\s", text))
    return next(e for e in ends if hashlib.md5(e.encode()).hexdigest() == metadata["content_md5"])


def is_run(chunks, source):
    """Whether all is in this source, and nothing stands between one chunk and the next."""
    seams = {(before[-1], after[0]) for before, after in pairwise(chunks)}
    return seams <= set(pairwise(source)) and set().union(*chunks) <= set(source)


def random_blocks(rng, numbers, amount):
    def some(most):
        return " ".join(f"w{next(numbers)}" for _ in range(rng.randint(1, most)))

    def lines(pattern):
        return "\n".join(pattern.format(some(3), some(3)) for _ in range(rng.randint(1, 14)))

    kinds = [
        lambda: f"{'#' * rng.randint(1, 3)} {rng.choice(['Kiln', 'Clay'])}\n\n{some(9)}.",
        lambda: lines("The {} is {}.").replace("\n", " "),
        lambda: lines("- {} and {}"),
        lambda: f"| once{next(numbers)} | b |\n|---|---|\n" + lines("| {} | {} |"),
        lambda: f"```once{next(numbers)}\n" + lines("{} = {}") + "\n```",
    ]
    return [rng.choice(kinds)() for _ in range(amount)] + [some(9) + "."]


def random_inputs(rng):
    """Two pages of a file, an edit of the first with the same metadata, and a copy elsewhere."""
    numbers = count()
    first, second = random_blocks(rng, numbers, 8), random_blocks(rng, numbers, 3)
    repeat = " ".join(f"w{next(numbers)}" for _ in range(22)) + "."
    for _ in range(2):
        first.insert(
            rng.randrange(len(first)), f"## Note\n\n{repeat}\n\n## After\n\nw{next(numbers)}."
        )
    edited = list(first)
    edited[rng.randrange(len(first))] = random_blocks(rng, numbers, 0)[0]
    inputs = [(first, "a", 0), (second, "a", 1), (edited, "a", 0), (first, "b", 0)]
    return [Document("\n\n".join(b), metadata={"source": s, "page": p}) for b, s, p in inputs]


@pytest.mark.parametrize("seed", range(150))
def test_passages_are_true_runs_of_one_input_within_the_budget(seed):
    rng = random.Random(seed)
    inputs = random_inputs(rng)
    splitter = SemanticBufferSplitter(
        preset=rng.choice(["retrieval", None]),
        chunk_size=rng.choice([160, 300]),
        chunk_overlap=rng.choice([0, 40]),
        context=rng.random() < 0.8,
        add_citations=True,
    )
    rows = splitter.split_documents(inputs)
    rows = rng.sample(rows, rng.randint(len(rows) // 2, len(rows)))
    hits = [(row.page_content, row.metadata) for row in rows]
    length = rng.choice(LENGTHS)
    budget = min(length(text) for text, _ in hits) * rng.choice([1, 10, 40, 10_000])
    question = " ".join(words(rng.choice(hits)[0])[:3])

    floor = rng.choice([0, 0.5])

    passages = select_passages(question, hits, budget=budget, floor=floor, length_function=length)

    assert 0 < sum(length(one.text) for one in passages) <= budget
    assert [one.score for one in passages] == sorted((one.score for one in passages), reverse=True)
    shown = [
        (hits[rank][0], hits[rank][1]["breadcrumbs"]) for one in passages for rank in one.ranks
    ]
    assert len(shown) == len(set(shown))
    for passage in passages:
        first, *others = run = [hits[rank] for rank in passage.ranks]
        if "partial" in passage.metadata:
            assert length(first[0]) > budget and set(words(passage.text)) <= set(words(first[0]))
            continue
        assert words(passage.text) == words(" ".join([first[0], *map(content, others)]))
        for source in passage.metadata["also_in"]:
            given = {content(hit) for hit in hits if hit[1]["source"] == source}
            assert source != passage.metadata["source"] and given >= set(map(content, run))
        if others:
            place = {key: passage.metadata[key] for key in ("source", "page")}
            sources = [words(one.page_content) for one in inputs if one.metadata == place]
            assert any(is_run([words(content(hit)) for hit in run], one) for one in sources)
            openings = Counter(re.findall(r"once\d+", passage.text))
            assert set(openings.values()) <= {1}
            assert passage.text.count("```") == 2 * passage.text.count("```once")
