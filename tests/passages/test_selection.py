import json

import pytest

from crumbsplit import Chunker, OptionError
from crumbsplit.passages import select_passages
from tests.helpers import blocks, fence, prose, table

GUIDE = blocks(
    "# Kiln",
    "## Loading",
    "Leave a [gap](gaps.md) between the pots.",
    "## Firing",
    "Raise the [heat](heat.md) slowly.",
    "## Cooling",
    "Wait a day before you open the lid.",
)


def hits_of(text, source="kiln.md", **options):
    chunker = Chunker(preset="retrieval", add_citations=True, **options)
    return [(chunk.text, chunk.citation) for chunk in chunker.split(text, source=source).chunks]


def order(question, *texts):
    return [one.best for one in select_passages(question, [(text, {}) for text in texts])]


def test_no_hits_and_one_hit():
    assert select_passages("heat", []) == []
    text, metadata = hits_of(GUIDE)[1]
    (passage,) = select_passages("heat", iter([(text, metadata)]))
    assert (passage.text, passage.metadata["citation"]) == (text, "kiln.md#firing")
    assert "citation" not in metadata


@pytest.mark.parametrize(
    "question", ["", " ?! ", "窑的温度是多少", "Wie heiß wird es in dem Ofen?"]
)
def test_a_question_that_shares_no_real_word_keeps_the_order(question):
    texts = [f"Step {n} is done in turn." for n in "abcde"] + ["Put it in, in it goes."] * 2
    assert order(question, *texts) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("LID", "Open the lid."),
        ("window title", "Call setWindowTitle."),
        ("setWindowTitle", "Set the title of a window."),
        ("http server", "Start an HTTPServer."),
        ("max size", "Give max_size."),
        ("可以带狗吗", "甲板上可以带狗。"),
        ("docker", "请使用Docker镜像"),
        ("강아지를", "강아지는 탈 수 있습니다"),
        ("किताब", "यह किताब है"),
        ("สุนัข", "นำสุนัขขึ้นเรือได้"),
        ("ឆ្កែ", "អាចយកឆ្កែបាន"),
        ("firing API", "The \ufb01ring ＡＰＩ."),
        ("temperature", "Set the tem\u00adpera\u200bture."),
        ("caf\u00e9", "Go to the cafe\u0301."),
    ],
)
def test_shared_words_lift_a_hit(question, text):
    assert order(question, "One.", "Two.", "कि ता ब", text, "Five.").index(3) <= 1


def test_a_neighbour_of_a_good_hit_beats_a_stranger_of_better_rank():
    loading, firing, _ = hits_of(GUIDE)
    hits = [firing, *((f"Other {n}. " + "x" * 44, {}) for n in range(5)), loading, ("Last.", {})]
    first, *others = select_passages("heat", hits, budget=len(firing[0]) + 4 * 54, floor=0)
    assert first.ranks == (6, 0) and 5 not in [one.best for one in others]


def test_a_passage_of_several_sections_cites_the_first_and_covers_all():
    loading, firing, cooling = hits_of(GUIDE)
    (passage,) = select_passages(
        "heat", [firing, cooling, loading], floor=0, link=lambda s: f"/{s[:-3]}"
    )
    assert passage.text == "\n\n".join(text for text, _ in (loading, firing, cooling))
    metadata = passage.metadata
    assert (passage.ranks, passage.best, metadata["citation"]) == ((2, 0, 1), 0, "/kiln#loading")
    assert (metadata["anchor"], metadata["breadcrumbs"]) == ("loading", "Kiln > Loading")
    assert (metadata["start_line"], metadata["end_line"]) == (loading[1]["start_line"], 13)
    assert [link["target"] for link in json.loads(metadata["links"])] == ["gaps.md", "heat.md"]
    assert not {"content_md5", "chunk_key", "follows", "seam"} & set(metadata)


@pytest.mark.parametrize(
    "body", [prose(900), table(900), fence(40)], ids=["prose", "table", "code"]
)
@pytest.mark.parametrize("overlap", [0, 40])
def test_the_pieces_of_a_block_join_to_the_block(body, overlap):
    hits = hits_of(f"# Kiln\n\n{body}\n", max_size=200, overlap=overlap)
    (whole,) = hits_of(f"# Kiln\n\n{body}\n", max_size=2000)
    assert len(hits) > 3
    assert [one.text for one in select_passages("", hits[::-1])] == [whole[0]]


def test_the_budget_counts_the_joined_text_and_passes_over_what_is_too_long():
    hits = hits_of(f"# {'Kiln ' * 8}\n\n{prose(400)}", max_size=200)
    (whole,) = select_passages("", hits)
    assert len(whole.text) < sum(len(text) for text, _ in hits)
    assert select_passages("", hits, budget=len(whole.text)) == [whole]
    words = [("a b", {}), ("c d e f", {}), ("g", {})]
    found = select_passages("", words, budget=4, length_function=lambda text: len(text.split()))
    assert [one.text for one in found] == ["a b", "g"]
    with pytest.raises(OptionError, match="budget of 2: the shortest takes 6"):
        select_passages("", words[:2], budget=2, length_function=lambda text: len(text) + 3)


def test_hits_under_half_of_the_best_score_are_left_out():
    hits = [
        ("Fire the kiln.", {}),
        *((f"Other {n}.", {}) for n in range(30)),
        ("Load the kiln.", {}),
    ]
    assert [one.best for one in select_passages("kiln", hits)] == [0, 31]
    assert len(select_passages("kiln", hits, floor=0)) == 32


def test_the_last_of_a_few_hits_stays_if_it_is_nearly_as_good():
    assert order("kiln", "Fire the kiln, the kiln.", "Load the kiln with care.") == [0, 1]


def test_a_reranker_sees_the_best_20_after_rescoring_and_lifts_its_choice():
    def reranker(question, texts):
        seen.append((question, texts))
        return [text == "Other 17." for text in texts]

    seen, hits = [], [*((f"Other {n}.", {}) for n in range(60)), ("A kiln.", {})]
    found = select_passages("kiln", hits, reranker=reranker)
    ((question, texts),) = seen
    assert (question, len(texts), texts[0]) == ("kiln", 20, "A kiln.")
    assert {one.best for one in found[:2]} == {17, 60}
    with pytest.raises(OptionError, match="1 scores for 20 texts"):
        select_passages("kiln", hits, reranker=lambda question, texts: [1])


@pytest.mark.parametrize(
    ("opening", "line", "closing"),
    [
        ("| Item | Price |\n|---|---|\n", "| item{} | 5 euro |", ""),
        ("```ini\n", "item{} = 5", "\n```"),
        ("", "The item{} costs 5 euro.", ""),
    ],
)
def test_a_hit_over_the_budget_gives_its_best_part(opening, line, closing):
    body = opening + "\n".join(map(line.format, range(400))) + closing
    hits = hits_of(f"# Prices\n\n{body}", max_size=20_000)
    (passage,) = select_passages("What does item307 cost?", hits, budget=500)
    assert passage.text.startswith(f"Prices\n\n{opening}") and passage.text.endswith(closing)
    assert line.format(307) in passage.text and len(passage.text) <= 500
    assert (passage.metadata["partial"], passage.metadata["citation"]) == (1, "kiln.md#prices")


def test_without_context_lines_no_two_sections_are_joined():
    hits = hits_of(f"{GUIDE}\n\n{prose(500)}", context=False, max_size=200)
    found = select_passages("", hits, floor=0)
    assert sorted(one.metadata["anchor"] for one in found) == ["cooling", "firing", "loading"]


def test_of_two_copies_the_one_that_adjoins_is_shown():
    old, new = hits_of(GUIDE, "1/kiln.md"), hits_of(GUIDE.replace("slowly", "fast"), "2/kiln.md")
    (passage,) = select_passages("heat fast", [new[1], old[2], new[2]])
    assert (passage.ranks, passage.metadata["also_in"]) == ((0, 2), [])
    (passage,) = select_passages("", [old[2], new[2]])
    assert passage.metadata["citation"] == "1/kiln.md#cooling"
    assert passage.metadata["also_in"] == ["2/kiln.md"]


def test_a_row_whose_text_was_changed_is_not_joined():
    loading, (text, metadata), _ = hits_of(GUIDE)
    # Another splitter's pieces of one of our chunks all inherit its metadata.
    hits = [loading, (text[:20], metadata), (text[20:], metadata)]
    assert [one.text for one in select_passages("", hits)] == [text for text, _ in hits]


@pytest.mark.parametrize(
    ("metadata", "citation"),
    [
        ({}, ""),
        ({"source": "a.md", "breadcrumbs": ["A"], "links": 3, "page_number": None}, "a.md"),
        ({"source": "a.md", "anchor": "", "page_number": 0}, "a.md"),
        ({"source": "a.md", "anchor": "top", "page_number": 0}, "a.md#top"),
        ({"file_path": "a.pdf", "anchor": "top", "page_number": 3}, "a.pdf#page=3"),
        (
            {"url": "https://example.org/a.pdf", "page_number": 3.0},
            "https://example.org/a.pdf#page=3",
        ),
    ],
)
def test_any_row_is_cited_as_far_as_its_metadata_goes(metadata, citation):
    (passage,) = select_passages("", [("Text.", metadata)])
    assert passage.metadata == metadata | {"citation": citation, "also_in": []}


def test_a_source_under_a_key_of_the_users():
    (passage,) = select_passages("", [("Text.", {"slug": "a", "source": "b"})], source_key="slug")
    assert passage.metadata["citation"] == "a"


@pytest.mark.parametrize(
    ("question", "hits", "options", "message"),
    [
        (None, [], {}, "question must be str"),
        ("", ["ab"], {}, r"hits\[0\] must be a pair"),
        ("", [("a", {}), ("b", None)], {}, r"hits\[1\] must be a pair"),
        ("", [], {"budget": 0}, "budget must be at least 1"),
        ("", [], {"floor": 50}, "floor must be a number from 0 to 1"),
        ("", [], {"reranker": "bge"}, "reranker must be a function"),
        ("", [], {"link": "https://example.org/"}, "link must be a function"),
        ("", [("a", {"source": "a"})], {"link": {}.get}, "link must return str"),
    ],
)
def test_bad_arguments_are_named(question, hits, options, message):
    with pytest.raises((TypeError, OptionError), match=message):
        select_passages(question, hits, **options)


def citations(text, source, **options):
    chunks = Chunker(preset="retrieval", add_citations=True).split(text, source=source).chunks
    passages = [select_passages("", [(c.text, c.citation)], **options)[0] for c in chunks]
    return [passage.metadata["citation"] for passage in passages]


@pytest.mark.parametrize(
    ("source", "address"),
    [
        ("C#/first steps.md", "C%23/first%20steps.md#use"),
        ("why?/100%.md", "why%3F/100%25.md#use"),
        ("a%20b.md", "a%2520b.md#use"),
        ("file:///a%20b.md", "file:///a%20b.md#use"),
        ("café.md", "café.md#use"),
        ("https://example.org/a%20b?v=2#top", "https://example.org/a%20b?v=2#use"),
        ("https://example.org/#/guide", "https://example.org/#/guide"),
    ],
)
def test_a_citation_is_a_working_address(source, address):
    assert citations("## Use\n\nRun it.", source) == [address]


def test_only_a_paged_file_is_cited_by_its_pages():
    text = "## One\n\nFirst.\n\n<!-- pagebreak -->\n\n## Two\n\nSecond."
    assert citations(text, "a.md") == ["a.md#one", "a.md#two"]
    assert citations(text, "a.pdf") == ["a.pdf#page=1", "a.pdf#page=2"]
    assert citations(text, "a.md", link=lambda _: "a.pdf") == ["a.pdf#page=1", "a.pdf#page=2"]


@pytest.mark.parametrize("budget", [3000, 9000, 10**6])
def test_a_long_run_of_hits_is_measured_a_linear_amount_and_keeps_to_the_budget(budget):
    text = "# T\n\n" + "".join(f"## S{n}\n\nThe words of part {n} go on.\n\n" for n in range(400))
    chunks = Chunker(preset="retrieval", add_citations=True).split(text, source="a").chunks
    measured = []

    def length(text):
        measured.append(len(text))
        return len(text)

    hits = [(chunk.text, chunk.citation) for chunk in chunks]
    found = select_passages("words", hits, budget=budget, length_function=length)
    assert min(budget, len(text)) * 0.95 < sum(len(one.text) for one in found) <= budget
    assert budget < len(text) or sum(measured) < 10 * len(text)
