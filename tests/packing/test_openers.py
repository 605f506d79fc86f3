"""A chunk reads alone: openers, cut points and owners, and inputs on which they must not act."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit.passages import select_passages
from tests import generate, guarantees
from tests.helpers import blocks, markdown_chunker, prose

SETTINGS = [{"preset": "retrieval", "max_size": 240}, {"max_size": 240, "oversized": "split"}]
RULES = [f"rule {n} of those that the committee agreed on" for n in range(12)]
FACTS = [f"Here is {rule}." for rule in RULES]
ITEMS = "\n".join(f"- {rule}" for rule in RULES)
ROWS = "| Rule | Fee |\n| --- | --- |\n" + "\n".join(f"| {rule} | 5 |" for rule in RULES)
TALK = blocks("Ann: Hello.", "Bob: Hello.", "Ann: Go on.")
SPEECH = " ".join(f"Then came {rule}." for rule in RULES)
LAW = "".join(f"\n\n本条第{n}款 {rule}。" for n, rule in enumerate(RULES))

OPENED = {
    "a turn after one without a stop": (
        "Jan de Vries:",
        "Ann: sounds good\nJan de Vries: " + SPEECH,
    ),
    "a speaker with a title": ("Dr. Smith:", TALK + "\nDr. Smith: " + SPEECH),
    "a speaker who is interrupted at the end": ("Cy:", f"{TALK}\nCy: {SPEECH} Bob: No."),
    "a speaker who tells the time": ("Cy:", f"{TALK}\nCy: At 12:30. {SPEECH}"),
    "a speaker in a list": ("Cy: Yes.", f"- Ann: Hi.\n- Cy: Yes. {SPEECH}"),
    "a bold speaker": ("Bob", "**Ann:** Hello.\n\n**Bob:** " + SPEECH),
    "a timed speaker": ("[01:20] Bob:", "[01:15] Ann: Hello.\n[01:20] Bob: " + SPEECH),
    "a list up to a line that is no item": ("Barred:", f"Barred:\n{ITEMS}\nThat is all."),
    "an article": ("第二条", "第一条 总则。\n\n第二条 费用如下。" + LAW),
    "a paragraph of a code": ("§ 2", blocks("§ 1 Aims.", "§ 2 Fees.", *FACTS)),
    "a list": ("Never allow these:", blocks(prose(150) + " Never allow these:", ITEMS)),
    "a nested list": ("Barred:", blocks("Barred:", "- Indoors\n" + re.sub("(?m)^", "  ", ITEMS))),
    "clauses": (
        "Barred:",
        blocks("Barred:", *(f"({'abcdefghijkl'[n]}) {r};" for n, r in enumerate(RULES))),
    ),
    "a table's lead-in": ("In 2031:", blocks("In 2031:", ROWS)),
    "a table in an item": ("Winter", "- Winter\n\n" + re.sub("(?m)^", "  ", ROWS)),
    "a row": ("| Warden |", f"| Post | Duty |\n| --- | --- |\n| Warden | {SPEECH} |"),
    "an HTML row": (
        "Warden",
        f"<table><tr><th>A</th></tr><tr><td>Warden</td><td>{SPEECH}</td></tr></table>",
    ),
    "a merged cell": (
        "| North |",
        "| Site | Rule |\n| --- | --- |\n| North | none |\n"
        + "\n".join(f"| | {r} |" for r in RULES),
    ),
}


@pytest.mark.parametrize("options", SETTINGS)
@pytest.mark.parametrize("kind", OPENED)
def test_each_piece_has_its_opener_and_a_passage_has_it_once(kind, options):
    opener, text = OPENED[kind]
    chunks = guarantees.check_all(text, markdown_chunker(add_citations=True, **options)).chunks
    pieces = [chunk for chunk in chunks if "rule " in chunk.text]
    assert len(pieces) > 2 and all(opener in piece.text for piece in pieces)
    (passage,) = select_passages("rule", [(c.text, c.citation) for c in chunks], budget=9000)
    assert passage.text.count(opener) == text.count(opener)
    assert re.findall(r"rule \d+", passage.text) == re.findall(r"rule \d+", text)


UNOPENED = {
    "the speaker before an unusual name": ("Ann:", TALK * 2 + "\nThe 2nd officer (?): " + SPEECH),
    **{
        f"the speaker before {turn!r} on one line": ("Cy:", f"{TALK}\nCy: {turn} {SPEECH}")
        for turn in ("Not me. Dr. Smith:", "I was— *Bob:*", "不是我。鲍勃：", "No. [laughs] @bob :")
    },
    "the speaker before another in one item": ("Cy:", f"- Ann: Hi.\n- Cy: Yes. Bob: {SPEECH}"),
    "the speaker of an earlier paragraph": ("Ann:", TALK * 2 + "\n" + blocks(*FACTS)),
    "a log line's level": ("ERROR:", "INFO: Started.\nERROR: No cache.\n" + "\n".join(FACTS)),
    "a label that stands alone": ("Keywords:", "Keywords: " + SPEECH),
    "a label of another form": ("Keywords:", "[01:15] Ann: Hello.\n\nKeywords: " + SPEECH),
    "the end of a broken word": ("butions:", "url: none\n\nOur contri-\nbutions: " + SPEECH),
    "the end of a wrapped sentence": ("Hull:", TALK + "\nThey all went to\nHull: " + SPEECH),
    "a lead-in that a bold one follows": ("Barred:", f"Barred:\n- fires\n**Allowed:**\n{ITEMS}"),
    "a lead-in that a plain line follows": ("Barred:", f"Barred:\n- fires\nWe allow\n{ITEMS}"),
    "an article before one in Roman numerals": (
        "Article 2",
        blocks("Article 1 Aims.", "Article 2 Fees.", "Article III", *FACTS),
    ),
    "an article before an annex": (
        "Article 2",
        blocks("Article 1 Aims.", "Article 2 Fees.", "ANNEX", *FACTS),
    ),
    "the only article": ("Article 2", blocks("Article 2 Fees.", *FACTS)),
    "articles in code": ("Article 2", blocks("```\nArticle 1 Aims.\nArticle 2 Fees.\n```", *FACTS)),
    "the speaker before the turn that starts a piece": (
        "Cy:",
        f"{TALK}\n\nCy: {'Oh ' * 72}well. Bob: {SPEECH}",
    ),
    "articles that are only cited": (
        "Article 2",
        blocks("See\nArticle 1 TEU and also\nArticle 2 TEU.", *FACTS),
    ),
    "an indented lead-in that another follows": (
        "Barred:",
        re.sub("(?m)^", " ", f"Barred:\n- fires\nAllowed:\n{ITEMS}"),
    ),
    "a lead-in that another follows among rows": (
        "Barred:",
        blocks("Barred:", ROWS.replace("| rule 0", "| fires | 1 |\nAllowed:\n| rule 0")),
    ),
    "the start of a long lead-in": (
        "These",
        blocks(f"These, {'whether old or new, ' * 6}are not allowed:", ITEMS),
    ),
    "the start of a long item": (
        "Fires",
        f"- Fires, {'whether large or small, ' * 5}but not\n" + re.sub("(?m)^", "  ", ITEMS),
    ),
    **{
        f"an article before {line!r}": (
            "Article 2",
            blocks("Article 1 Aims.", "Article 2 Fees.", line, *FACTS),
        )
        for line in (" Article 3 Rights.", "Appendix A", "FINAL PROVISIONS", "Article 2 A Rights.")
    },
    "an article of another law": (
        "Article 6",
        blocks("Article 1 Aims.", "Article 2 Fees.\nArticle 6 GDPR still holds.", *FACTS),
    ),
    "a lead-in that another follows": ("Barred:", f"Barred:\n- fires\nAllowed:\n{ITEMS}"),
    "a clause with its own list": (
        "except:",
        blocks("Barred:", "(a) Fires, except:", "(i) Stoves;", *(f"(b) {fact}" for fact in FACTS)),
    ),
    "the caption of the table before": ("Old", blocks("| a |\n|---|\n| 1 |", "Table 1: Old", ROWS)),
    "a figure's caption": ("Old", blocks("Figure 1: Old", ITEMS)),
    "a tick": (
        "| yes |",
        "| Paid | Rule |\n|---|---|\n| yes | a |\n" + "\n".join(f"| | {r} |" for r in RULES),
    ),
    "notes that recur": (
        "Note:",
        blocks("Note: One.", "Tip: Two.", "Note: Three.", "Tip: Four.", "Note: Five.", *FACTS),
    ),
    "the fields of a form": (
        "Date:",
        blocks("Name: Ann", "Place: Hull", "Time: Noon", "Date: Today", *FACTS),
    ),
    "the speaker before a heading": ("Ann:", TALK * 2 + blocks("\n## Minutes", *FACTS)),
    "a paragraph that leads nowhere": ("It rained.", blocks("It rained.", ITEMS)),
    "the lead-in of an earlier list": (
        "Barred:",
        blocks("Barred:", "1. fires", "That is all.", ITEMS),
    ),
    "the key of an earlier row": ("| North |", ROWS.replace("| rule 0", "| North | 1 |\n| rule 0")),
}


@pytest.mark.parametrize("options", SETTINGS)
@pytest.mark.parametrize("kind", UNOPENED)
def test_what_governs_nothing_is_not_repeated(kind, options):
    words, text = UNOPENED[kind]
    chunks = markdown_chunker(**options).split(text).chunks
    assert len(chunks) > 2 and "".join(c.text for c in chunks).count(words) == text.count(words)


def test_an_opener_gives_way_to_a_sentence_that_fits_without_it():
    sentence = "It " + "goes on and " * 7 + "ends here."
    chunks = (
        markdown_chunker(max_size=100).split(f"Bo: Hi.\nAnnabel Lee: {prose(60)} {sentence}").chunks
    )
    assert chunks[-1].text == sentence


def test_the_outermost_opener_gives_way_first():
    text = blocks("These are barred on all of the grounds:", "- Indoors, in any of the halls")
    chunks = markdown_chunker(max_size=180).split(text + re.sub("(?m)^", "  ", ITEMS)).chunks
    assert len(chunks) > 2
    assert all(chunk.text.startswith("- Indoors, in any of the halls\n") for chunk in chunks[1:])


def paths(text, **options):
    chunks = guarantees.check_all(text, markdown_chunker(**options)).chunks
    return [(" > ".join(chunk.breadcrumbs), chunk.content_only) for chunk in chunks]


def test_each_footnote_stands_under_its_first_reference():
    text = blocks(
        "## A", "One[^a].", "## B", "Two[^b][^a].", "## Notes", "[^a]: Ay.\n[^b]: Bee.", "    More."
    )
    assert paths(text, preset="retrieval")[-3:] == [
        ("", "## B\n\nTwo[^b][^a].\n\n## Notes"),
        ("A", "[^a]: Ay."),
        ("B", "[^b]: Bee.\n\n    More."),
    ]


def test_each_of_joined_files_has_its_own_footnotes():
    text = blocks("# A", "a[^1]", "[^1]: Apple", "# B", "b[^1]", "[^1]: Banana")
    assert paths(text) == [("A", "a[^1]\n\n[^1]: Apple"), ("B", "b[^1]\n\n[^1]: Banana")]


def test_an_address_after_an_empty_section_keeps_the_next_title():
    text = blocks("# A", "## Empty", "---", "Source: https://a.org/b", "# B", "Two.")
    assert paths(text, preset="retrieval")[-1] == ("B", "Source: https://a.org/b\n\nTwo.")


@pytest.mark.parametrize("first", ["No mark.", "Match `[^a]` here.", "```\n[^a]\n```"])
def test_a_footnote_that_nothing_refers_to_stays(first):
    assert paths(blocks("## A", first, "## B", "Two.", "[^a]: Ay."))[-1] == (
        "B",
        "Two.\n\n[^a]: Ay.",
    )


@pytest.mark.parametrize(
    "middle",
    ["Source: https://a.org/x", "---\n\nSource: the archive", "---\n\nSee https://a.org/x"],
)
def test_only_an_address_between_a_rule_and_an_h1_moves(middle):
    assert paths(blocks("# A", "One.", middle, "# B", "Two."))[-1] == ("B", "Two.")


def test_a_heading_with_no_text_does_not_cost_a_long_section_its_own():
    text = blocks("# Top", "## Long", prose(900), prose(300, "oven"), "## Empty")
    assert {path for path, content in paths(text, preset="retrieval") if "oven" in content} == {
        "Top > Long"
    }


@pytest.mark.parametrize(
    ("text", "stripped"),
    [
        ("Scope . . . . . . . . 12", "Scope 12"),
        (
            "| Scope.......... | 12 |\n|---|---|",
            "| Scope.......... | 12 |\n|---|---|".replace("." * 10, ""),
        ),
        ("Wait...... what?", None),
        ("Card 4.......9 was used.", None),
        ("Run `ok ........ 12`\nagain.", None),
        ("| x | y | x+y |\n|---|---|---|\n| NaN | NaN | NaN |", None),
        ("NaN is Unnamed: 1 here.", None),
        (
            "| Unnamed: 0 | Note |\n|---|---|\n| 1 | NaN found |",
            "|  | Note |\n|---|---|\n| 1 | NaN found |",
        ),
        ("**「설정」**을 누르세요.", "「설정」을 누르세요."),
        ("关键字参数写作**kwargs，可选。", None),
        ("Cast (char *) and (int *), then 2*3*4.", None),
        ("Call f(int *a) and g(void*).", None),
        ("**1)** Stir, *a) first* and *(slowly)*.", "1) Stir, a) first and (slowly)."),
        ('<Tab key="a" title="Linux">\nRun it.\n</Tab>', "Linux\nRun it."),
    ],
)
def test_filler_and_stars(text, stripped):
    (chunk,) = markdown_chunker(preset="retrieval").split(text).chunks
    assert chunk.text.split() == (stripped or text).split()


SECTIONS = st.lists(
    st.tuples(
        st.integers(1, 6), st.integers(1, 40), st.sampled_from(["", "Same.", prose(400), ROWS])
    ),
    max_size=8,
)


@given(st.sampled_from(["", "---\ndescription: About.\n---\n"]), SECTIONS, generate.options)
def test_each_word_of_a_heading_is_in_some_chunks_text(front_matter, sections, options):
    text = front_matter + blocks(
        *(
            f"{'#' * level} {' '.join(f'h{at}w{n}x' for n in range(words))}\n\n{body}"
            for at, (level, words, body) in enumerate(sections)
        )
    )
    chunks = markdown_chunker(**options | {"context": True}).split(text).chunks
    embedded = "".join(chunk.text for chunk in chunks) + "".join(c.content_only for c in chunks)
    assert [word for word in re.findall(r"h\d+w\d+x", text) if word not in embedded] == []
