import pymupdf
import pymupdf4llm
import pytest
from pymupdf4llm.helpers import pymupdf_rag

from tests import guarantees
from tests.helpers import markdown_chunker, removed, split


def paged(*pages):
    result = markdown_chunker().split_pages(pages)
    guarantees.check_all("\f".join(pages), markdown_chunker(), result)
    return result


def page_ranges(chunks):
    return [(chunk.page_number, chunk.page_end) for chunk in chunks]


@pytest.mark.parametrize(
    "marker",
    [
        "\f",
        "\n\f",
        "\n<!-- PageBreak -->\n",
        "\n\n<!-- page 2 -->\n\n",
        "\n\n--- end of page=0 ---\n\n",
        "\n\n{1}------------------------------------------------\n\n",
        "\n@@@\n",
    ],
)
def test_markers_number_the_pages_and_breadcrumbs_carry(marker):
    chunks = split(f"# Boiler\n\nFirst.{marker}## Valves\n\nSecond.", page_marker="^@@@$")
    assert [chunk.text for chunk in chunks] == [
        "Context: Boiler\n\nFirst.",
        "Context: Boiler > Valves\n\nSecond.",
    ]
    assert page_ranges(chunks) == [(1, 1), (2, 2)]


def test_a_document_headed_by_numbered_markers_keeps_their_numbers():
    assert page_ranges(split("{4}------\n\n# A\n\nOne.\n\n{6}------\n\n# B\n\nTwo.")) == [
        (5, 5),
        (7, 7),
    ]


def test_a_marker_in_code_is_code_and_unpaged_text_has_no_pages():
    (chunk,) = split("```\n<!-- PageBreak -->\n```")
    assert "PageBreak" in chunk.content_only and chunk.page_number is None


def test_pages_joined_by_dashes_make_no_heading_of_a_sentence():
    (chunk,) = split("# Boiler\n\nEnd of one.\n---\nStart of two.")
    assert chunk.text == "Context: Boiler\n\nEnd of one.\n\nStart of two."


def test_blank_pages_count_and_spans_point_into_the_joined_pages():
    (chunk,) = paged("", "One.", " ", "Two.").chunks
    assert (page_ranges([chunk]), chunk.spans) == ([(2, 4)], ((1, 5), (8, 12)))


@pytest.mark.parametrize(
    ("first", "second", "joint"),
    [
        ("The valve is opened by\n", "\nturning it left.", " "),
        ("It lies to the north of", "Oslo, by the sea.", " "),
        ("Use a well-", "worn cloth.", ""),
        ("炒好的茶叶必须放进", "干燥的陶罐里。", ""),
        ("It ends here.", "and this is new.", "\n\n"),
        ("Summary", "The year was good.", "\n\n"),
        ("Bring these", "- a cloth", "\n\n"),
    ],
)
def test_a_sentence_cut_by_a_page_break_is_rejoined(first, second, joint):
    assert paged(first, second).chunks[0].text == first.strip() + joint + second.strip()


def test_a_table_continues_under_the_same_header_only():
    head = "| Seed | Packets |\n|---|---|\n"
    pages = [head + "| leek | 1 |", head + "| kale | 2 |", head + "| pea | 3 |"]
    joined, other = paged(*pages, "| Tool | Count |\n|---|---|\n| hoe | 4 |").chunks
    assert joined.text == head + "| leek | 1 |\n| kale | 2 |\n| pea | 3 |"
    assert page_ranges([joined, other]) == [(1, 3), (4, 4)]


def test_front_matter_may_fill_the_first_page():
    (chunk,) = paged("---\ntitle: Boiler\n---", "Text.").chunks
    assert (chunk.text, chunk.page_number) == ("Context: Boiler\n\nText.", 2)


def test_pieces_of_a_continued_table_name_the_pages_of_their_own_rows():
    head = "| Seed |\n|---|\n"
    pages = [head + "".join(f"| seed {page}.{n} |\n" for n in range(30)) for page in (1, 2)]
    chunks = markdown_chunker(max_size=150, oversized="split").split_pages(pages).chunks
    assert page_ranges([chunks[0], chunks[-1]]) == [(1, 1), (2, 2)]


@pytest.mark.parametrize("ending", ["Hold a cloth under the valve.", "Hold a cloth under"])
def test_a_sentence_repeated_across_the_break_is_kept_once(ending):
    pages = [f"Start upstairs. {ending}", "Hold a cloth under the valve. Turn the key."]
    result = paged(*pages)
    assert result.chunks[0].text == "Start upstairs. Hold a cloth under the valve. Turn the key."
    assert removed("\f".join(pages), result) == [("page_boundary_duplicate", ending)]
    assert result.stats.to_dict()["duplicates_by_kind"]["page_boundary"] == 1


@pytest.mark.parametrize(
    ("first", "second", "whole"),
    [
        ("Die Miete beträgt nun 1", "Die Miete beträgt nun 1.250 Euro.", None),
        ("The ferry leaves at 12", "The ferry leaves at 12:30 sharp.", None),
        ("Le prix dépend de la qualit", "Le prix dépend de la qualité du bois.", None),
        ("The whole order costs 5.", "The whole order costs 5.50 now.", "{}\n\n{}"),
        ("The usual daily dose is 5", "The usual daily dose is 50 mg.", "{}\n\n{}"),
    ],
)
def test_a_repeat_at_the_break_changes_no_number_or_word(first, second, whole):
    assert paged(first, second).chunks[0].text == (whole or "{1}").format(first, second)


@pytest.mark.parametrize("footer", ["Page {} of 4", "{}", "- {} -", "Boiler Ltd | {}"])
def test_running_headers_footers_and_page_numbers_are_left_out(footer):
    bodies = [f"Step {n}\n\nThe text of page {n}." for n in range(1, 5)]
    pages = [f"Manual\n\n{body}\n\n{footer.format(n)}" for n, body in enumerate(bodies, 1)]
    kept = ["Boiler Ltd | 4"] * ("Ltd" in footer)
    assert paged(*pages).chunks[0].text == "\n\n".join(["Manual", *bodies, *kept])


def test_figures_at_page_edges_that_are_no_page_numbers_stay():
    pages = ["Apples.\n\n17", "Pears.\n\n42", "Plums.\n\n5"]
    assert paged(*pages).chunks[0].text == "\n\n".join(pages)


def test_a_real_pdf(tmp_path):
    pdf = pymupdf.open()
    bodies = [
        "The harbour opens at dawn. Boats that arrive before then must wait outside the",
        "breakwater until the green light shows. Mooring is free for the first hour.",
        "Fuel is sold at the east quay. The pump takes cards only.",
        "Waste oil goes in the red tank. Never pour it into the water.",
    ]
    for number, body in enumerate(bodies, start=1):
        page = pdf.new_page()
        page.insert_text((72, 40), "Harbour office handbook", fontsize=8)
        if number % 2:
            page.insert_text((72, 110), "Arriving" if number == 1 else "Services", fontsize=22)
        page.insert_text((72, 150), body, fontsize=11)
        page.insert_text((270, 810), f"Page {number} of 4", fontsize=8)
    pdf.save(tmp_path / "handbook.pdf")

    path = str(tmp_path / "handbook.pdf")
    pages = [page["text"] for page in pymupdf4llm.to_markdown(path, page_chunks=True)]
    for chunks in (
        paged(*pages).chunks,
        split(pymupdf4llm.to_markdown(path, page_separators=True)),
    ):
        assert [(chunk.breadcrumbs, chunk.content_only) for chunk in chunks] == [
            ((), "Harbour office handbook"),
            (("Arriving",), " ".join(bodies[:2])),
            (("Services",), "\n\n".join(bodies[2:])),
        ]
        assert page_ranges(chunks) == [(1, 1), (1, 2), (3, 4)]

    # The layout engine counts its markers from 1, and the plain one from 0.
    for convert in (pymupdf4llm.to_markdown, pymupdf_rag.to_markdown):
        chunks = split(convert(path, pages=[1, 3], page_separators=True))
        assert (chunks[0].page_number, chunks[-1].page_end) == (2, 4)
