"""Lines at the edges of pages: what is furniture, and what only looks like it."""

import pytest

from tests import guarantees
from tests.helpers import markdown_chunker, removed

PLACES = ["cold store", "loading bay", "meat slicer", "staff sink", "ice machine", "bread bins"]
BODIES = [f"We looked at the {place}." for place in PLACES]
RUNNING = [f"then the {place}. From there we all went on, and" for place in PLACES]


def split(tops=(), bodies=BODIES, feet=()):
    count = len(tops or feet)
    parts = zip(tops or [""] * count, bodies, feet or [""] * count, strict=False)
    text = "\f".join("\n\n".join(filter(None, page)) for page in parts)
    return text, guarantees.check_all(text, markdown_chunker(dedup="off", section_dedup="off"))


def gone(**pages):
    return [line for _, line in removed(*split(**pages))]


@pytest.mark.parametrize("edge", ["tops", "feet"])
@pytest.mark.parametrize(
    "lines",
    [
        ["PASS", "FAIL"] * 3,
        ["Freigegeben"] * 5 + ["Gesperrt"],
        ["Refusé"] + ["Accepté"] * 5,
        ["The sample passed."] * 4 + ["The sample failed the second of its tests.", ""],
        ["**Befund:** negativ"] * 6,
        ["判定：合格"] * 4,
        ["RECALLED", "", "RECALLED", "", "RECALLED", ""],
        ["1998", "1999", "2000", "2001"],
        ["101", "102", "103"],
        ["4", "5"],
        ["3/5", "4/5", "5/5"],
        ["1/10", "2/10", "3/10"],
        ["7 of 10", "8 of 10", "9 of 10"],
        ["81/100", "82/100", "83/100", "40/100", "12/100"],
        [f"Rechnung Nr.  {n}" for n in (1, 2, 3)],
        [f"Exercise - {n}" for n in (1, 2, 3)],
        [f"Order | {n}" for n in (5001, 5002, 5003)],
        ["p. 45", "p. 12", "p. 208"],
    ],
    ids=lambda lines: lines[0],
)
def test_what_tells_one_page_from_another_stays(edge, lines):
    assert gone(**{edge: lines}) == []


@pytest.mark.parametrize("edge", ["tops", "feet"])
@pytest.mark.parametrize(
    ("lines", "bodies", "copies"),
    [
        (["Never open the housing while it runs."] * 6, BODIES, 1),
        ([f"Jahresbericht | {n}" for n in range(7, 13)], BODIES, 1),
        ([f"Seite {n} von 2" for n in (1, 2, 1, 2)], BODIES, 0),
        ([f"第 {n} 页" for n in (204, 205)], BODIES, 0),
        (["1/3", "2/3", "3/3"], BODIES, 0),
        (["41", "42", "43"], BODIES, 0),
        (["A. Miller", "Canals of the North"] * 3, RUNNING, 2),
        (["Document: HR-7"] * 6, RUNNING, 1),
        (["2021", "2022", "2023"], RUNNING, 0),
        ([f"Canal Review  {n}" for n in range(1204, 1208)], RUNNING, 1),
    ],
    ids=range(10),
)
def test_furniture_goes_but_for_one_copy_of_its_words(edge, lines, bodies, copies):
    assert len(gone(**{edge: lines}, bodies=bodies)) == len(lines) - copies


def test_a_title_on_the_first_page_is_no_other_verdict():
    assert len(gone(tops=["Prepared in March"] + ["Acme Ltd confidential"] * 5)) == 4


def test_the_copy_that_stays_is_out_of_the_way_and_is_named():
    text, result = split(["Manual"] * 3, RUNNING, [f"{n}\n\nAcme" for n in (1, 2, 3)])
    assert result.chunks[0].text == f"Manual\n\n{' '.join(RUNNING[:3])}\n\nAcme"
    for entry in result.removed:
        line = text[entry.start : entry.end]
        assert line.isdigit() or text[slice(*entry.kept)] == line


def test_a_blank_page_keeps_the_numbers_in_step():
    text = "Apples.\n\n1\fPears.\n\n2\f\fPlums.\n\n4"
    assert markdown_chunker().split(text).chunks[0].text == "Apples.\n\nPears.\n\nPlums."


def test_a_recurring_heading_stays_where_it_ends_another_section():
    titles = ["Ziele", "Ziele", "Kosten", "Ziele", "Ziele"]
    _, result = split([f"## {title}" for title in titles])
    paths = [next(c.breadcrumbs for c in result.chunks if b in c.text) for b in BODIES[:5]]
    assert paths == [(title,) for title in titles]
    assert len(result.removed) == 2

    _, result = split(["## Question"] * 3, feet=[f"## Answer\n\nIt is {n}." for n in "abc"])
    assert [chunk.breadcrumbs for chunk in result.chunks] == [("Question",), ("Answer",)] * 3


@pytest.mark.parametrize(
    ("first", "others"), [("**Sold out**", "**In stock**"), ("Needs repair", "Passed")]
)
def test_a_verdict_stays_where_only_the_first_page_has_another(first, others):
    feet = [first, *[others] * 4]
    pages = [
        f"## Lot {name}\n\nIt came by road.\n\n{foot}"
        for name, foot in zip("ABCDE", feet, strict=True)
    ]
    chunks = markdown_chunker(dedup="off").split_pages(pages).chunks
    assert [chunk.content_only.rpartition("\n")[2] for chunk in chunks] == feet
