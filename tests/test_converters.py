"""Documents of our own making, through the real converters."""

import shutil
import subprocess

import pytest

from crumbsplit import Chunker
from tests import guarantees

NAMES = ["Stop", "Distance", "Fare"]
ROWS = [[f"Halt {chr(65 + n)}x", f"{n * 1.5:.1f}", f"{n + 1}.40"] for n in range(23)]

needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not on the PATH")


@pytest.fixture(scope="module")
def markitdown():
    from markitdown import MarkItDown

    converter = MarkItDown()
    return lambda path: converter.convert(path).text_content


def pandoc(*arguments):
    return subprocess.run(["pandoc", *arguments], capture_output=True, check=True).stdout.decode()


def check_rows(text):
    """Each row is in one chunk, with the names. Returns those chunks."""
    options = {"max_size": 420, "oversized": "split"}
    plain = guarantees.check_all(text, Chunker(**options)).chunks
    for chunks in (Chunker(preset="retrieval", **options).split(text).chunks, plain):
        holders = []
        for row in ROWS:
            (chunk,) = (chunk for chunk in chunks if row[0] in chunk.text)
            assert all(cell in chunk.content_only for cell in NAMES + row), chunk.text
            holders.append(chunk)
    assert len(set(holders)) > 1
    return holders


@pytest.fixture(params=["header", "no header", "paragraphs in a cell"])
def word_file(request, tmp_path):
    rows = [[f"<td>{cell}</td>" for cell in row] for row in [NAMES, *ROWS]]
    if request.param != "no header":
        rows[0] = [f"<th>{name}</th>" for name in NAMES]
    if request.param == "paragraphs in a cell":
        rows[2][0] = f"<td><p>{ROWS[1][0]}</p><p>on request</p></td>"
    table = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    (tmp_path / "in.html").write_text(f"<h1>Tram</h1><table>{table}</table><p>Pay on board.</p>")
    pandoc(tmp_path / "in.html", "-o", tmp_path / "tram.docx")
    return tmp_path / "tram.docx"


@needs_pandoc
@pytest.mark.parametrize("writer", ["markdown", "gfm", "markitdown"])
def test_a_word_file(word_file, writer, markitdown):
    text = markitdown(word_file) if writer == "markitdown" else pandoc(word_file, "-t", writer)
    check_rows(text)
    chunks = Chunker().split(text).chunks
    assert [(chunk.type, chunk.breadcrumbs) for chunk in chunks] == [
        ("table", ("Tram",)),
        ("text", ("Tram",)),
    ]


@pytest.mark.parametrize(
    "top", [[], [["Tram fares"], []], [[], [None, "Tram fares"], ["Valid from", "May"], []]]
)
def test_a_workbook(top, tmp_path, markitdown):
    from openpyxl import Workbook

    book = Workbook()
    for row in [*top, NAMES, *([stop, f"{km} km", f"€{fare}"] for stop, km, fare in ROWS)]:
        book.active.append(row)
    book.save(tmp_path / "tram.xlsx")
    check_rows(markitdown(tmp_path / "tram.xlsx"))


def test_a_deck(tmp_path, markitdown):
    from pptx import Presentation

    deck = Presentation()
    for title in ("Lines", "Fares", "Plans"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
        slide.placeholders[1].text = f"All about our {title.lower()}"
    table = (
        deck.slides[1].shapes.add_table(len(ROWS) + 1, 3, 0, 3_000_000, 6_000_000, 900_000).table
    )
    for cell, value in zip(table.iter_cells(), sum(ROWS, start=NAMES), strict=True):
        cell.text = value
    deck.save(tmp_path / "tram.pptx")
    text = markitdown(tmp_path / "tram.pptx")
    assert {chunk.page_number for chunk in check_rows(text)} == {2}
    pages = {chunk.breadcrumbs: chunk.page_number for chunk in Chunker().split(text).chunks}
    assert pages == {("Lines",): 1, ("Fares",): 2, ("Plans",): 3}


def three_page_table(path, has_numbers):
    import pymupdf

    pdf = pymupdf.open()
    for number in range(3):
        page = pdf.new_page()
        if number == 0:
            page.insert_text((72, 80), "Tram", fontsize=22)
        for down, row in enumerate([NAMES, *ROWS][number * 8 : number * 8 + 8]):
            for across, cell in enumerate(row):
                x, y = 72 + across * 140, 120 + down * 24
                page.draw_rect((x, y, x + 140, y + 24))
                page.insert_text((x + 5, y + 16), cell, fontsize=11)
        if has_numbers:
            page.insert_text((270, 810), f"Page {number + 1} of 3", fontsize=8)
    pdf.save(path)
    return str(path)


def test_a_pdf_with_a_table_over_three_pages(tmp_path):
    import pymupdf4llm

    path = three_page_table(tmp_path / "tram.pdf", has_numbers=True)
    holders = check_rows(pymupdf4llm.to_markdown(path, page_separators=True))
    for index, chunk in enumerate(holders, start=1):
        assert chunk.page_number <= index // 8 + 1 <= chunk.page_end


def test_the_same_table_with_no_page_markers(tmp_path):
    import pymupdf4llm

    path = three_page_table(tmp_path / "tram.pdf", has_numbers=False)
    check_rows(pymupdf4llm.to_markdown(path))
