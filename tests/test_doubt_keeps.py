"""Facts are planted among real repeats, and each must be embedded beside its own label."""

import random

import pytest

from crumbsplit import Chunker
from crumbsplit.corpus import split_corpus
from tests import guarantees
from tests.helpers import blocks, fence, prose

SEEDS = range(40)
LABELS = [
    "Does {} keep?", "**{}**", "For {}:", "Q: I need {}.", "Add the {} now.", "### {}",
    "### Buyer\n\nSend {}.\n\n### Seller", '<tab title="{}">',
]  # fmt: skip
REPLIES = ["Yes", "No", "Result: POSITIVE", prose(150, "refund"), prose(300, "wash"), fence(7)]
FIELDS = ["- Price: ${}", "- {} left", "- [Data sheet](/sheets/{}.pdf)", "Invoice {}", "{}"]
MENU = "\n".join(f"- [Department {n}](/shop/{n})" for n in range(8))
TERMS = "\n".join(f"- Benefit {n} comes with every order" for n in range(8))
FOOTER = "Copyright Kiln Works. All rights reserved."


def exchanges(rng, name):
    """Unique labels, with replies from so few that they repeat. Returns blocks and their pairs."""
    form, replies = rng.choice(LABELS), rng.sample(REPLIES, 2)
    parts, pairs = [], []
    for number in range(rng.randint(2, 5)):
        label, reply = f"{name}x{number}z", rng.choice(replies)
        parts += [form.format(label), reply, *["</tab>"] * form.startswith("<")]
        pairs.append((label, reply))
    return parts, pairs


def assert_beside(label, fact, chunks):
    """In some embedded text the fact follows the label, before any other label does."""
    after = [chunk.text.partition(label)[2] for chunk in chunks if label in chunk.text]
    assert any(fact in text.partition("lot")[0] for text in after), (label, fact)


def roomy():
    """Sizes and rules that cut nowhere, so that only a removal can part a fact from its label."""
    return Chunker(max_size=100_000)


@pytest.mark.parametrize("seed", SEEDS)
def test_facts_survive_in_a_document_with_doubled_passages(seed):
    rng = random.Random(seed)
    parts, pairs = [], []
    for number in range(4):
        passage, planted = exchanges(rng, f"lot{number}")
        parts += [f"## Part {number}", prose(130, f"batch{number}"), *passage] * rng.randint(1, 2)
        pairs += planted
    chunks = guarantees.check_all(blocks(*parts), roomy()).chunks
    for label, reply in pairs:
        assert_beside(label, reply, chunks)
        assert sum(chunk.text.count(label) for chunk in chunks) == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_facts_survive_in_a_site_whose_boilerplate_goes(seed, tmp_path):
    rng = random.Random(seed)
    field, common = rng.choice(FIELDS), rng.choice(["", TERMS + "\n"])
    pairs = []
    for page in range(rng.randint(4, 8)):
        passage, planted = exchanges(rng, f"lot{page}")
        fact = field.format(1900 + page)
        text = blocks(
            MENU, f"# Item {page}", *passage, f"## About lot{page}y", "Made here.", common + fact,
            "## Legal", FOOTER,
        )  # fmt: skip
        (tmp_path / f"{page}.md").write_text(text, encoding="utf-8")
        pairs += [*planted, (f"lot{page}y", fact)]
    chunks = list(split_corpus(tmp_path, roomy(), drop_boilerplate=True))
    for label, fact in pairs:
        assert_beside(label, fact, chunks)
    for boilerplate in (MENU, FOOTER):
        assert sum(boilerplate in chunk.text for chunk in chunks) == 1
