"""No row brings text from a page that `where` hides, and a public page stays findable."""

import random
import re
import sqlite3
from contextlib import closing

import pytest
from langchain_text_splitters import RecursiveCharacterTextSplitter

from crumbsplit import CrumbsplitError
from crumbsplit.langchain import SemanticBufferSplitter
from crumbsplit.search import Library
from tests.sync.rigs import LangChainRig
from tests.sync.test_ledger import open_saved

PUBLIC = {"acl": "all"}


class Subclass(SemanticBufferSplitter):
    pass


def pages(rig, *texts, key="page"):
    return [
        rig.document(text, source="a.pdf", acl=acl, **{key: number})
        for number, (acl, text) in enumerate(texts)
    ]


def forget_texts(ledger):
    """Leave it as a migration from format 1 or 2 does."""
    with closing(sqlite3.connect(ledger)) as database:
        database.executescript("DELETE FROM texts; DELETE FROM places; DELETE FROM sources")


def all_said(library, words, hits=()):
    said = []
    for word in words:
        found = library.search(word, hits=hits, only_hits=False, floor=0)
        said += [repr((found.passages, found.more)), "" if found.missing_words else word]
    for address in ("a.pdf", "a.pdf#x"):
        try:
            said.append(repr(library.read(address, budget=50_000)))
        except CrumbsplitError as error:
            said.append(str(error))
    return " ".join(said)


def random_page(rng, n):
    """All that is its own bears its number."""

    def sentences():
        return " ".join(
            f"The word{n}x is item {rng.randrange(99)}." for _ in range(rng.randint(1, 9))
        )

    def rows():
        return "\n".join(f"| cell{n}x | {at} |" for at in range(rng.randint(1, 12)))

    kinds = [
        sentences,
        sentences,
        lambda: f"{'#' * rng.randint(1, 3)} Head{n}x",
        lambda: f"## The [link{n}x](to{n}x.md) {{#id{n}x}}",
        lambda: f"Lead{n}x has these:",
        lambda: "\n".join(f"- entry{n}x {at}" for at in range(rng.randint(1, 15))),
        lambda: f"| Column{n}x | B |\n|---|---|\n{rows()}",
        rows,
        lambda: f"### Copy{n}x\n\n" + "Every page may repeat this sentence. " * 4,
    ]
    front = f"---\ntitle: Title{n}x\n---\n\n" if rng.random() < 0.2 else ""
    return front + "\n\n".join(rng.choice(kinds)() for _ in range(rng.randint(1, 4)))


@pytest.mark.parametrize("seed", range(120))
def test_nothing_shows_of_a_hidden_page(tmp_path, seed):
    rng, rig = random.Random(seed), LangChainRig(tmp_path)
    rights = rng.sample(["all", "all", "all", "hr", "hr"], 5)
    texts = [(acl, random_page(rng, n)) for n, acl in enumerate(rights)]
    options = rng.choice(
        [
            {"chunk_size": 200, "chunk_overlap": 80},
            {"preset": "retrieval", "max_size": 200},
            {"preset": "retrieval", "max_size": 200, "add_citations": True},
        ]
    ) | {"join_pages": rng.random() < 0.6, "add_front_matter": True}
    is_grouped = seed % 4 == 1
    options |= {"group_by": lambda metadata: metadata["source"]} if is_grouped else {}
    splitter = rng.choice([SemanticBufferSplitter, SemanticBufferSplitter, Subclass])(**options)
    rig.index.sync(pages(rig, *texts, key="part" if is_grouped else "page"), rig.store, splitter)
    if seed % 4 == 0:
        forget_texts(rig.ledger)
    words = sorted(set(re.findall(r"[A-Za-z]+\dx", str(texts).replace("\\n", " "))))
    hits = rng.choice([[], [(one["text"], one["metadata"]) for one in rig.store.store.values()]])
    said = all_said(Library(rig.ledger, where=PUBLIC), words, hits)
    shown = {int(n) for n in re.findall(r"[a-z](\d)x", said)}
    assert shown <= {n for n, acl in enumerate(rights) if acl == "all"}
    if seed % 4 and type(splitter) is not Subclass:  # a filter that hides no page hides no row
        everyone = Library(rig.ledger, where={"acl": rights})
        assert all_said(everyone, words[:3]) == all_said(Library(rig.ledger), words[:3])


@pytest.mark.parametrize("join_pages", [False, True])
def test_a_public_page_is_found_unless_its_heading_is_hidden(rig, join_pages):
    documents = pages(
        rig,
        ("all", "# Food\n\nThe canteen is open."),
        ("hr", "# Layoffs\n\nNames."),
        ("all", "There are no layoffs of gardeners."),
        ("all", "# Parking\n\nSee [the garage](map.md) for that."),
        ("all", "## Bicycles\n\nThey go in the shed."),
    )
    rig.index.sync(documents, rig.store, rig.splitter(join_pages=join_pages, max_size=70))
    library = Library(rig.ledger, where=PUBLIC)
    assert library.search("canteen garage shed gardeners").missing_words == ["gardeners"]
    assert library.read("a.pdf#page=3").text == "There are no layoffs of gardeners."


def test_a_page_whose_rows_are_all_hidden_can_be_read(rig):
    rig.index.sync(pages(rig, ("hr", "# Layoffs"), ("all", "The canteen.")), rig.store)
    assert Library(rig.ledger, where=PUBLIC).read("a.pdf").text == "The canteen."


@pytest.mark.parametrize(
    ("hidden", "public", "word"),
    [("工资是九万元", "食堂", "食堂"), ("Yes, fire Bob", ". Bob saw a fire.", "saw")],
    ids=["part of a word", "the page's own words"],
)
def test_any_overlap_from_a_hidden_page_is_noticed(tmp_path, hidden, public, word):
    class Overlapping(RecursiveCharacterTextSplitter):
        def split_documents(self, documents):
            documents[1].page_content = hidden[-len(hidden) * 3 // 5 :] + public
            return documents

    rig = LangChainRig(tmp_path)
    rig.index.sync(pages(rig, ("hr", hidden), ("all", public)), rig.store, Overlapping())
    assert not Library(rig.ledger, where=PUBLIC).search(word).passages


def test_another_splitters_public_page_is_found(tmp_path):
    rig, text = LangChainRig(tmp_path), "# Food\n\nThe canteen."
    documents = pages(rig, ("hr", text), ("all", text))
    rig.index.sync(documents, rig.store, RecursiveCharacterTextSplitter())
    library = Library(rig.ledger, where=PUBLIC)
    assert library.search("canteen").passages and library.read("a.pdf").text == text


@pytest.mark.parametrize(
    ("first", "is_found"),
    [(("all", "# A\n\nText."), True), (("hr", "# A\n\nText."), False), (("hr", "# A"), False)],
)
def test_without_the_text_every_page_must_be_known_to_pass(tmp_path, first, is_found):
    rig = LangChainRig(tmp_path)
    rig.index.sync(pages(rig, first, ("all", "The canteen.")), rig.store)
    forget_texts(rig.ledger)
    assert bool(Library(rig.ledger, where=PUBLIC).search("canteen").passages) == is_found


def test_a_ledger_of_release_0_4_hides_pages_before_its_next_sync(tmp_path):
    open_saved(rig := LangChainRig(tmp_path), "hidden", "0.4")
    library = Library(rig.ledger, where=PUBLIC)
    found = library.search("canteen parking 90000 layoffs")
    assert found.missing_words == ["canteen", "90000", "layoffs"]
    assert Library(rig.ledger, where={"acl": ["all", "hr"]}).search("canteen").passages
    assert "90000" not in library.read("overlap.pdf").text

    # Versions of one source are told from pages by the next sync.
    text = "# Kiln\n\n## Use\n\nFire it {0}.\n\n## Use\n\nCool it {0}."
    versions = [rig.document(text.format(v), source="kiln.md", acl=v) for v in ("all", "hr")]
    rig.index.sync(versions, rig.store)
    assert library.search("cool").passages


def test_a_heading_is_from_the_page_before_although_a_later_one_has_it_too(rig):
    texts = ["# Layoffs\n\nNames.", "The canteen opens at noon.", "# Layoffs\n\nA public note."]
    pages = [
        rig.document(text, source="a.pdf", page=page, acl="all" if page else "hr")
        for page, text in enumerate(texts)
    ]
    rig.index.sync(pages, rig.store, rig.splitter())
    assert "canteen" in Library(rig.ledger).search("canteen").passages[0].text
    assert not Library(rig.ledger, where={"acl": "all"}).search("canteen").passages
