"""Every row of a split table is embedded with its real column names."""

import tracemalloc

import pytest

from crumbsplit.markdown.tables.syntaxes import cells_of
from tests import guarantees
from tests.helpers import blocks, contents, markdown_chunker, split

NAMES = ["Vessel", "Berth", "Departs"]
ROWS = [[f"Boat {chr(65 + n)}x", f"North {n}", f"{n + 6:02}:10"] for n in range(14)]


def pipes(*rows, delimiter=True):
    lines = [f"| {' | '.join(row)} |" for row in rows]
    lines[1:1] = ["|" + " --- |" * len(rows[0])] * delimiter
    return "\n".join(lines)


def tags(rows, cell="td"):
    return "".join(
        "<tr>" + "".join(f"<{cell}>{c}</{cell}>" for c in row) + "</tr>\n" for row in rows
    )


def columns(row, joint=" "):
    return joint.join(cell.ljust(12) for cell in row)


def grid(rows, under_first):
    lines = ["+" + "--------------+" * 3]
    for row in rows:
        mark = under_first if row is rows[0] else "-"
        lines += [f"| {columns(row, ' | ')} |", "+" + f"{mark * 14}+" * 3]
    return "\n".join(lines)


SOLID, GAPPED = "  " + "-" * 38, "  " + " ".join(["-" * 12] * 3)
HEADER, *LINES = (f"  {columns(row)}".rstrip() for row in [NAMES, *ROWS])
FILLERS = ["Unnamed: 1", "Unnamed: 2"]
TABLES = {
    "pipes": pipes(NAMES, *ROWS),
    "no delimiter": pipes(NAMES, *ROWS, delimiter=False),
    "no delimiter or outer pipes": "\n".join(map(" | ".join, [NAMES, *ROWS])),
    "blank header": pipes(["", "", ""], NAMES, *ROWS),
    "numbered fillers": pipes(["Col1", "Col2", "Col3"], NAMES, *ROWS),
    "title": pipes(["Sailings", "", ""], NAMES, *ROWS),
    "sheet": pipes(["Sailings", *FILLERS], ["Date:", "1 May", "NaN"], ["NaN"] * 3, NAMES, *ROWS),
    "long title": pipes(["All sailings of the week " * 8, *FILLERS], NAMES, *ROWS),
    "two levels": pipes(["Vessel", "Where", "Where"], ["", *NAMES[1:]], *ROWS),
    "html": f"<table>\n{tags([NAMES], 'th')}{tags(ROWS)}</table>",
    "html, two rows": f"<table>\n{tags([['Week 1'], NAMES], 'th')}{tags(ROWS)}</table>",
    "html, no th": (
        '<table><tr><td rowspan="2">Vessel</td><td colspan=2>Where</td></tr>'
        f"{tags([NAMES[1:], *ROWS])}</table>"
    ),
    "html, title": f"<table><tr><td colspan=3>Sailings</td></tr>{tags([NAMES, *ROWS])}</table>",
    "html, open tags": "<TABLE>" + "".join("<TR><TD>" + "<TD>".join(r) for r in [NAMES, *ROWS]),
    "grid": grid([NAMES, *ROWS], "="),
    "grid, no header": grid([NAMES, *ROWS], "-"),
    "simple": "\n".join([HEADER, GAPPED, *LINES]),
    "simple, no header": "\n".join([GAPPED, HEADER, *LINES, GAPPED]),
    "multiline": "\n".join([SOLID, HEADER, GAPPED, "\n\n".join(LINES), SOLID]),
    "multiline, no header": "\n".join([GAPPED, "\n\n".join([HEADER, *LINES]), GAPPED]),
}


def pieces(text, max_size=300):
    chunker = markdown_chunker(max_size=max_size, oversized="split")
    return [chunk.content_only for chunk in guarantees.check_all(text, chunker).chunks]


def piece_with(word, parts):
    (part,) = (part for part in parts if word in part)
    return part


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_one_chunk(name):
    chunks = split(blocks("# Port", "Before.", TABLES[name], "After."))
    assert [(chunk.type, chunk.breadcrumbs) for chunk in chunks] == [
        (kind, ("Port",)) for kind in ("text", "table", "text")
    ]
    assert chunks[1].content_only == TABLES[name]


@pytest.mark.parametrize("space", [" ", "\t", "\xa0", "\u3000"])
@pytest.mark.parametrize("name", [name for name in TABLES if GAPPED in TABLES[name]])
def test_a_line_of_any_space_is_blank_in_and_after_a_dashed_table(name, space):
    text = blocks(TABLES[name], "After.")
    spaced = text.replace("\n\n", f"\n{space}\n")
    assert [chunk.type for chunk in split(spaced)] == ["table", "text"]
    assert [part.split() for part in pieces(spaced)] == [part.split() for part in pieces(text)]


@pytest.mark.parametrize("markup", ["keep", "strip"])
@pytest.mark.parametrize("max_size", [240, 300])
@pytest.mark.parametrize("name", TABLES)
def test_each_row_stands_once_under_its_names(name, max_size, markup):
    pieces(TABLES[name], max_size)
    parts = contents(TABLES[name], max_size=max_size, oversized="split", markup=markup)
    assert len(parts) > 1
    for row in ROWS:
        assert all(cell in piece_with(row[0], parts) for cell in NAMES + row)


@pytest.mark.parametrize(
    "top",
    [
        [["", "", ""]],  # over data
        [["Unnamed: 0", "Berth", "Departs"]],  # an index column
        [["Vessel", "Berth", "Unnamed: 2"]],  # a column with no name
        [["", "Berth", "Departs"]],
    ],
)
def test_a_row_of_data_is_not_taken_for_names(top):
    piece_with("Boat Ax", pieces(pipes(*top, *ROWS), 150))


def test_years_are_names():
    rows = [[f"Shire {chr(65 + n)}", str(n), str(n * 7)] for n in range(20)]
    parts = pieces(pipes(["", "", ""], ["Shire", "2023", "2024"], *rows), 150)
    assert all("| Shire | 2023 | 2024 |" in part for part in parts)


def test_a_wide_header_is_left_off_only_the_rows_that_leave_it_no_room():
    header = ["The name under which the vessel is registered", "The berth at which it lies", "Time"]
    long_row = ["Boat Zx", "wherever the harbour master finds room for it on the day", "18:00"]
    parts = pieces(pipes(header, *ROWS[:3], long_row, *ROWS[3:]), 150)
    assert all(header[0] in piece_with(row[0], parts) for row in ROWS)
    assert piece_with("Boat Zx", parts) == f"| {' | '.join(long_row)} |"


def spanned(size):
    rows = [
        f"<tr><td>{name} {n}</td>{f'<td rowspan={size}>{name}s</td>' * (n == 0)}<td>on</td></tr>\n"
        for name in ("Lathe", "Drill", "Press")
        for n in range(size)
    ]
    return f"<table>\n{tags([['Job', 'Kind', 'State']], 'th')}{''.join(rows)}</table>"


@pytest.mark.parametrize("max_size", range(230, 400, 30))
def test_rows_that_share_a_cell_stay_together(max_size):
    parts = pieces(spanned(3), max_size)
    assert all(f"{name} 2" in piece_with(f"{name}s", parts) for name in ("Lathe", "Drill", "Press"))


def test_a_group_that_cannot_fit_repeats_the_cell_in_its_column():
    parts = pieces(spanned(9), 220)
    for name in ("Lathe", "Drill", "Press"):
        assert all(f"{name}s" in piece_with(f"{name} {n}", parts) for n in range(9))
    assert all("</td><td rowspan=9>" in part.split("\n")[2] for part in parts)


def test_an_inner_table_has_no_rows_of_its_own():
    inner = "<table><tr><td>in</td></tr><tr><td>side</td></tr></table>"
    text = f"<table>{tags([['Name']], 'th')}{tags([[f'{n}{inner}'] for n in range(9)])}</table>"
    assert all(part.count(inner) == part.count("<table>") - 1 for part in pieces(text))


def test_text_beside_a_table_that_commonmark_does_not_know_stays_text():
    chunks = split(f"It is short.\n{TABLES['grid']}\nSo it ends.")
    assert [chunk.content_only for chunk in chunks] == [
        "It is short.",
        TABLES["grid"],
        "So it ends.",
    ]


def test_a_pandoc_caption_goes_with_its_table():
    text = f"{TABLES['simple']}\n\n  : Sailings in May"
    assert split(blocks(text, "After."))[0].content_only == text


@pytest.mark.parametrize(
    "text",
    [
        "----------\nBanner\n----------\nSome text.\n\nMore text.\n----------",
        "Text above.\n--- --- ---\nText below.",
        "--- --- ---\nA verse\n\nAnother\n--- --- ---",
        "Home | About\nRun a | b | c\nEnd | it",
        "|x| is small and\n|y| is large",
        "Use `a | b`\nor `c | d`\nor `e | f`",
        "+---+\n| a |",
        f"```\n{TABLES['grid']}\n\n{TABLES['simple']}\n```",
        "    a    b\n    ---- ----\n    1    2",
    ],
)
def test_what_only_resembles_a_table_is_none(text):
    assert all(chunk.type != "table" for chunk in split(text))


def test_a_huge_cell_over_many_rows_is_not_copied_for_each():
    text = f"<table><tr><th>a<tr><td rowspan=9999>{'b ' * 9000}" + "<tr><td>1" * 3000
    split("| a |\n|---|\n| b |", oversized="split")  # so that imports are not measured
    tracemalloc.start()
    try:
        assert split(text, oversized="split")
        assert tracemalloc.get_traced_memory()[1] < 300 * len(text)
    finally:
        tracemalloc.stop()


def test_an_escaped_pipe_parts_no_cells():
    assert cells_of(r"| a \| b | c |") == [r"a \| b", "c"]
