"""Facts are planted among real repeats, and each must be embedded beside its own label."""

import random

import pytest

from crumbsplit.corpus import split_corpus
from tests import guarantees
from tests.helpers import blocks, fence, markdown_chunker, prose

SEEDS = range(40)
LABELS = [
    "Does {} keep?", "**{}**", "For {}:", "Q: I need {}.", "Add the {} now.", "### {}",
    "### Buyer\n\nSend {}.\n\n### Seller", '<tab title="{}">',
]  # fmt: skip
REPLIES = ["Yes", "No", "Result: POSITIVE", prose(150, "refund"), prose(300, "wash"), fence(7)]
FIELDS = ["- Price: ${}", "- {} left", "- [Data sheet](/sheets/{}.pdf)", "Invoice {}", "{}"]
VERDICTS = [
    ("Result: POSITIVE", "Result: NEGATIVE"), ("Approved", "Rejected"), ("4/5", "2/5", "5/5"),
    ("Do not use near a flame.", "Safe for indoor use."), ("1998", "2004", "2011"), ("Yes", "No"),
    ("Total 120", "Total 75", "Total 310"), ("**In stock**", "**Sold out**"),
]  # fmt: skip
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
    return markdown_chunker(max_size=100_000)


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


@pytest.mark.parametrize("seed", range(120))
def test_facts_survive_at_the_edges_of_pages_whose_furniture_goes(seed):
    rng = random.Random(seed)
    verdicts, header = rng.choice(VERDICTS), rng.choice(["", "Kiln Works annual report"])
    footer = rng.choice(["", "Page {}", "{}", "- {} -"])
    facts = [*verdicts, *rng.choices(verdicts, k=rng.randint(1, 6))]
    rng.shuffle(facts)
    if rng.random() < 0.25:
        facts = [f"Invoice {4100 + page}" for page in range(len(facts))]
    pages = [
        blocks(
            header, f"This is lot{page}z, which came in by road.",
            prose(rng.randint(60, 200), f"crate{page}"), fact, footer.format(page + 1),
        )
        for page, fact in enumerate(facts)
    ]  # fmt: skip
    result = guarantees.check_all("\f".join(pages), roomy(), roomy().split_pages(pages))
    for page, fact in enumerate(facts):
        assert_beside(f"lot{page}z", fact, result.chunks)
    embedded = blocks(*(chunk.text for chunk in result.chunks))
    assert embedded.count("annual report") == bool(header) and embedded.count("Page") <= 1
