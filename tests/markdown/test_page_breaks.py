"""Tables across pages, and the breaks that particular converters write."""

import pytest

from tests import guarantees
from tests.helpers import markdown_chunker, removed, split

FARES = "| Stop | Fare |\n|---|---|\n| Market | 1.40 |\n| Gasworks | 1.90 |"
ROLES = "| Name | Role |\n|---|---|\n| Ada | Clerk |\n| Ben | Porter |"
HTML = "<table><tr><th>Stop</th><th>Fare</th></tr><tr><td>Market</td><td>1.40</td></tr></table>"
HTML_ROW = "<tr><td>Pier</td><td>2.30</td></tr>"


def chunks_of(*pages, **options):
    return guarantees.check_all("\f".join(pages), markdown_chunker(**options)).chunks


def contents(*pages):
    return [chunk.content_only for chunk in chunks_of(*pages)]


@pytest.mark.parametrize(
    ("first", "rest", "rows"),
    [
        (FARES, "| Pier | 2.30 |", None),
        (FARES, "| Pier | 2.30 |\n| Mill | 2.80 |", None),
        (FARES, "| Pier | 2.30 |\n|---|---|", "| Pier | 2.30 |"),
        (FARES, "| Pier | 2.30 |\n|---|---|\n| Mill | free |", "| Pier | 2.30 |\n| Mill | free |"),
        (FARES, "| | |\n|---|---|\n| Pier | 2.30 |", "| Pier | 2.30 |"),
        (FARES, "| | |\n|---|---|\n| Stop | Fare |\n| Pier | 2.30 |", "| Pier | 2.30 |"),
        (ROLES, "| Cy | Clerk |\n|---|---|\n| Di | Cook |", "| Cy | Clerk |\n| Di | Cook |"),
        ("|**Name**|**Role**|\n|-|-|\n|Ada|Clerk|", "|Cy|Cook|\n|-|-|", "|Cy|Cook|"),
        (
            "| Stop | Fare |\n|---|---|",
            "| Pier | 2.30 |\n|-|-|\n| Mill | 2.80 |",
            "| Pier | 2.30 |\n| Mill | 2.80 |",
        ),
    ],
)
def test_a_pipe_table_goes_on_without_its_header(first, rest, rows):
    assert contents(first, rest + "\n\nDone.") == [f"{first}\n{rows or rest}", "Done."]


@pytest.mark.parametrize(
    "rest",
    [
        f"<table>{HTML_ROW}</table>",
        f"<table><tr><th>Stop</th><th>Fare</th></tr>{HTML_ROW}</table>",
        f"<table>\n<thead><tr><th>Stop</th><th>Fare</th></tr></thead>\n{HTML_ROW}</table>",
    ],
)
@pytest.mark.parametrize("first", [HTML, HTML.replace("th>", "td>")])
def test_an_html_table_goes_on(first, rest):
    assert contents(first, rest) == [first.replace("</table>", HTML_ROW + "</table>")]


def test_a_row_that_was_made_a_header_repeats_on_no_piece():
    pages = [
        f"<table><thead><tr><th>Halt {n}a</th><th>{n}.10</th></tr></thead>"
        f"<tr><td>Halt {n}b</td><td>{n}.20</td></tr></table>"
        for n in range(6)
    ]
    chunks = chunks_of(HTML, *pages, max_size=200, oversized="split")
    assert all("<th>Stop</th>" in chunk.text for chunk in chunks)
    assert sum(chunk.text.count("Halt") for chunk in chunks) == 12


@pytest.mark.parametrize(
    ("first", "other"),
    [
        (FARES, "| Pass | Price |\n|---|---|\n| Rover | 5.00 |"),
        (FARES, "| Zone | 2024 |\n|---|---|\n| North | 1.50 |"),
        (FARES, "| Pier | 2.30 | Yes |\n|---|---|---|"),
        (FARES, "| | |\n|---|---|\n| Pass | Price |\n| Rover | 5.00 |"),
        (FARES, "|**Pier**|**2.30**|\n|---|---|\n|Mill|2.80|"),
        (FARES, "At night:\n\n| Pier | 2.30 |\n|---|---|"),
        (ROLES, "| Room | Use |\n|---|---|\n| Attic | Store |"),
        (HTML, f"<table><tr><td>Pass</td><td>Price</td></tr>{HTML_ROW}</table>"),
        (HTML, f"<table><caption>At night</caption>{HTML_ROW}</table>"),
    ],
)
def test_a_new_table_stays_apart(first, other):
    assert contents(first, other) == [first, other]


def test_without_a_marker_only_a_header_of_data_joins_two_tables():
    assert contents(f"{FARES}\n\n\n| Pier | 2.30 |\n|---|---|") == [f"{FARES}\n| Pier | 2.30 |"]
    again = FARES.replace("1.", "2.")
    assert contents(f"{FARES}\n\n{again}") == [FARES, again]
    sample = f"```\n{FARES}\n\n| Pier | 2.30 |\n|---|---|\n```"
    assert contents(sample) == [sample]


def test_azure_comments_part_no_table():
    foot = '<!-- PageFooter="A \\"B\\"" -->\n<!-- PageNumber="iv" -->'
    head = '<!-- PageHeader="Fares\nof May" -->'
    text = f"{FARES}\n\n{foot}\n<!-- PageBreak -->\n\n{head}\n\n| Pier | 2.30 |"
    result = guarantees.check_all(text, markdown_chunker())
    assert [chunk.text for chunk in result.chunks] == [f"{FARES}\n| Pier | 2.30 |"]
    assert [found for reason, found in removed(text, result) if reason == "page_furniture"] == [
        foot,
        head,
    ]


def test_slides_keep_their_numbers_and_all_their_lines():
    slides = [f"Our plan\n\nwhat we do in year {n} of the" for n in range(4)]
    text = "".join(f"<!-- Slide number: {n + 3} -->\n{slide}\n\n" for n, slide in enumerate(slides))
    found = [(c.content_only, c.page_number, c.page_end) for c in chunks_of(text)]
    assert found == [(slide, n, n) for n, slide in enumerate(slides, start=3)]


@pytest.mark.parametrize("dashes", ["\n---\n", "\n\n---\n\n"])
@pytest.mark.parametrize(
    ("first", "joint", "second"),
    [
        ("Wrap the milled apples in cloth and then stack", " ", "them up."),
        ("It is hot. We then", " ", "open it."),
        ("The old press and all of its cloths were bought in", " ", "Kent."),
        ("It was sold to the", " ", "Duke of Kent."),
        ("Wrap the apples in\ncloth and stack", " ", "them up."),
        ("Wrap them in a well-", "", "worn cloth."),
        ("茶叶炒好以后，必须放进", "", "干燥的陶罐里。"),
    ],
)
def test_dashes_in_mid_sentence_are_a_page_break(first, joint, second, dashes):
    (chunk,) = chunks_of(f"# Cider\n\n{first}{dashes}{second}")
    assert chunk.text == f"Context: Cider\n\n{first}{joint}{second}"
    assert chunk.page_number is None


@pytest.mark.parametrize(
    ("above", "title", "body"),
    [
        ("", "Usage", "npm runs it."),
        ("", "What the old tool is for", "npm runs it."),
        ("", "How to set up the server for use behind a proxy", "Start it first."),
        ("Guide\n===\n\n", "How to set up the server for use behind a proxy", "nginx needs it."),
        ("", "安装和配置", "先下载文件。"),
    ],
)
def test_an_underlined_title_stays_one(above, title, body):
    (chunk,) = chunks_of(f"{above}{title}\n---\n{body}")
    assert (chunk.breadcrumbs[-1], chunk.content_only) == (title, body)


def test_dashes_in_code_stay():
    code = "```yaml\n# all that the first of these files has to say of the\n---\nsecond\n```"
    assert contents(code) == [code]


@pytest.mark.parametrize("joint", ["\f", "\n\n", "\n\n---\n\n", "\n<!-- PageBreak -->\n"])
def test_wrapped_pages_are_read_as_markdown(joint):
    pages = ["# Pump\n\nRun:\n\n```sh\n# start\npump\n```", "## Care\n\nDrain it."]
    text = joint.join(f"```markdown\n{page}\n```" for page in pages)
    assert [chunk.text for chunk in chunks_of(text)] == [
        "Context: Pump\n\nRun:\n\n```sh\n# start\npump\n```",
        "Context: Pump > Care\n\nDrain it.",
    ]


def test_a_wrapped_document_keeps_its_pages():
    chunks = chunks_of("```md\n# A\n\nOne.\n\n<!-- PageBreak -->\n\n# B\n\nTwo.\n```\n")
    assert [(chunk.breadcrumbs, chunk.page_number) for chunk in chunks] == [
        (("A",), 1),
        (("B",), 2),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Write this.\n\n{}",
        "{}\n\nThat is a heading.",
        "{}\n\nIt gives\n\n```\nTitle\n```",
        "Write this:\f{}",
        "---\ntitle: Sample\n---\n{}",
    ],
)
def test_a_sample_of_markdown_stays_code(text):
    sample = "```markdown\n# Title\n\nText.\n```"
    assert any(sample in chunk.content_only for chunk in split(text.format(sample)))


UNFINISHED = "The trams are run twice an hour by the members of the harbour society"


@pytest.mark.parametrize(
    "opening",
    [
        "Fares\n=====",
        "Fares\n-----",
        "Fares and\npasses\n======",
        "Stop | Fare\n--- | ---\nPier | 2.30",
        "Stop    Fare\n------- ----\nPier    2.30",
        f"{UNFINISHED}\n=====",
    ],
)
def test_a_heading_or_table_that_opens_a_page_neither_ends_nor_repeats_a_sentence(opening):
    pages = [UNFINISHED, f"{opening}\n\nPay on board."]
    paged, whole = chunks_of(*pages), split("\n\n".join(pages))
    assert [chunk.text for chunk in paged] == [chunk.text for chunk in whole]


@pytest.mark.parametrize(
    "below", ["---\nPay on board.", "- Pay on board.", "Pay on board.", "# Fares", FARES]
)
def test_a_sentence_is_rejoined_whatever_lies_below_its_end(below):
    text = contents(UNFINISHED, f"and their friends.\n{below}")[0]
    assert text.startswith(f"{UNFINISHED} and their friends.")


def test_the_dashes_that_end_a_short_page_do_not_underline_it():
    text = "\n---\n".join([UNFINISHED, "and are paid for by the", "town."])
    assert contents(text) == [f"{UNFINISHED} and are paid for by the town."]
