"""`chunk_size` is the size to fill, and `chunk_overlap` gets room."""

import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit.passages import select_passages
from tests.helpers import blocks, fence, markdown_chunker, prose, split, table

PRESETS = pytest.mark.parametrize("preset", [None, "retrieval"])
SMALL = blocks("# Kiln", "## Load", "Stack it.", "## Fire", "Turn it on.")


def paths(text, **options):
    return [" > ".join(c.breadcrumbs) for c in split(text, chunk_size=1000, **options)]


@PRESETS
def test_a_sections_prose_code_and_table_share_a_chunk(preset):
    text = blocks("# Kiln", prose(300), fence(15), table(250))
    (chunk,) = split(text, chunk_size=1000, preset=preset)
    assert len(chunk.text) > 800


@PRESETS
def test_a_long_section_is_cut_into_full_pieces(preset):
    text = blocks("# Kiln", *(prose(150, f"pot{n}") for n in range(30)))
    sizes = [len(chunk.text) for chunk in split(text, chunk_size=1000, preset=preset)]
    assert 900 < min(sizes[:-1]) <= max(sizes) <= 1000


def test_a_heading_starts_a_chunk_where_both_sections_are_sizeable():
    text = blocks("# Kiln", "### Load", prose(420), "### Fire", prose(420, "pot"))
    assert paths(text) == ["Kiln > Load", "Kiln > Fire"]


@pytest.mark.parametrize(("preset", "label"), [(None, "Context: "), ("retrieval", "")])
def test_small_sections_join_with_both_headings_and_cite_the_first(preset, label):
    (chunk,) = split(SMALL, chunk_size=1000, preset=preset)
    assert chunk.text == f"{label}Kiln\n\n## Load\n\nStack it.\n\n## Fire\n\nTurn it on."
    assert (chunk.breadcrumbs, chunk.anchor, chunk.start_line) == (("Kiln",), "load", 3)


def test_markup_stays_as_the_preset_or_its_absence_has_it():
    assert split("**Hot**", chunk_size=99)[0].text == "**Hot**"
    assert split("**Hot**", chunk_size=99, preset="retrieval")[0].text == "Hot"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["# A", "One.", "# B", "Two."], ["A", "B"]),
        (["# A", "## B", "# C", "One."], ["A", "C"]),
        (["Before.", "# A", "One."], ["", "A"]),
        (["# A", "One.", "## B", "Two."], ["A"]),
        # The end of a long section would lose its heading.
        (["# A", "## B", prose(900), prose(200, "pot"), "## C", "Two."], ["A > B"] * 2 + ["A > C"]),
        # So would a subsection whose parent has a chunk of its own.
        (
            ["# A", "## B", prose(980), "### C", "One.", "## D", "Two."],
            ["A > B", "A > B > C", "A > D"],
        ),
        (["# A", "## B", "One.", "## C", prose(975)], ["A > B", "A > C"]),
    ],
)
def test_which_sections_join(parts, expected):
    assert paths(blocks(*parts)) == expected


def test_text_does_not_join_a_tab_that_has_a_label_of_its_own():
    tab = f'<Tab title="Linux">\n\n{prose(900)}\n\n{prose(200, "pot")}\n\n</Tab>'
    found = paths(blocks("# A", "## B", tab, "## C", "Two."), preset="retrieval")
    assert found == ["A > B > Linux", "A > B > Linux", "A > C"]


@pytest.mark.parametrize("options", [{"flush_level": 6}, {"flush_level": 2}, {"min_size": 0}])
def test_options_given_beside_it_win(options):
    assert paths(SMALL, **options) == ["Kiln > Load", "Kiln > Fire"]


@given(
    st.lists(st.tuples(st.integers(1, 4), st.sampled_from([0, 20, 90, 250, 700])), max_size=12),
    st.sampled_from([None, "retrieval"]),
)
def test_a_chunk_names_the_heading_of_all_its_text_and_cites_the_first(outline, preset):
    parts = [
        f"{'#' * level} Title{n}x\n\n" + f"Word{n}x is here. " * (size // 16)
        for n, (level, size) in enumerate(outline)
    ]
    for chunk in split(blocks(*parts), chunk_size=400, preset=preset, section_dedup="off"):
        owners = re.findall(r"Word(\d+)x", chunk.content_only)
        assert all(f"Title{n}x" in chunk.text for n in owners)
        assert chunk.anchor == "title{}x".format(re.search(r"\d+", chunk.content_only)[0])


def overlaps(chunks):
    above = [chunk.text.removesuffix(chunk.content_only) for chunk in chunks[1:]]
    return [lines.partition("\n\n")[2].rstrip() for lines in above]


@pytest.mark.parametrize("limit", ["chunk_size", "max_size"])
@pytest.mark.parametrize("size", [120, 330, 950, 6000])
def test_full_pieces_of_one_section_overlap(limit, size):
    body = [prose(size, f"pot{n}") for n in range(6000 // size)]
    options = {limit: 1000, "target_size": 1000, "chunk_overlap": 200}
    chunks = split(blocks("# Kiln", *body), **options)
    assert len(chunks) > 5 and max(len(chunk.text) for chunk in chunks) <= 1000
    for before, overlap in zip(chunks, overlaps(chunks), strict=False):
        assert 150 < len(overlap) <= 200 and before.content_only.endswith(overlap)


def test_overlap_cuts_no_block_and_parts_none_from_its_lead_in():
    code = fence(45)
    chunks = split(blocks("# Kiln", prose(600), "Run:", code), chunk_size=1000, chunk_overlap=200)
    assert [chunk.content_only for chunk in chunks] == [prose(600), f"Run:\n\n{code}"]


def test_a_long_chinese_sentence_overlaps_by_characters():
    text = "# 窑\n\n" + "".join(chr(0x4E00 + n) + "。" * (n % 250 == 249) for n in range(2000))
    assert {len(one) for one in overlaps(split(text, chunk_size=1000, chunk_overlap=200))} == {200}


def test_joining_measures_the_text_a_few_times_at_any_size():
    measured = []
    text = blocks("# Kiln", *(f"## Part {n}\n\nWord {n} here." for n in range(2000)))
    chunks = split(
        text, chunk_size=9000, length_function=lambda t: measured.append(t) or len(t) // 4
    )
    assert len(chunks) == 2 and sum(map(len, measured)) < 20 * len(text)


def test_overlap_crosses_no_heading():
    text = blocks("# Kiln", "## Load", prose(600), "## Fire", prose(600, "pot"))
    assert overlaps(split(text, chunk_size=1000, chunk_overlap=200)) == [""]


def test_a_join_leaves_the_overlap_whole():
    text = blocks("# Kiln", prose(900), prose(300, "pot"), "## Fire", prose(600, "cup"))
    chunks = split(text, chunk_size=1000, chunk_overlap=200)
    assert [len(overlap) > 150 for overlap in overlaps(chunks)] == [True, False]


def test_passages_show_the_overlap_once():
    body = "\n\n".join(prose(150, f"pot{n}") for n in range(15))
    chunker = markdown_chunker(
        chunk_size=500, chunk_overlap=100, add_citations=True, preset="retrieval"
    )
    chunks = chunker.split(f"# Kiln\n\n{body}", source="a.md").chunks
    assert all(b.text.split("\n\n")[1] in a.content_only for a, b in pairwise(chunks))
    (passage,) = select_passages("pot", [(c.text, c.citation) for c in chunks], budget=9000)
    assert passage.text == f"Kiln\n\n{body}"


def test_a_bare_heading_does_not_lead_into_another_sections_code():
    code = "```\nrun a\nrun b\nrun c\nstop all of it\n```"
    chunks = split(blocks("### Fees", "## Care", code), chunk_size=50)
    assert chunks[0].text == "### Fees" and len(chunks) == 3


def test_a_piece_with_an_opener_keeps_it_beside_a_small_section():
    items = "\n".join(f"- damage of kind {n}" for n in range(10))
    chunks = split(blocks("We do not pay for:", items, "## Fee", "None."), chunk_size=200)
    pieces = [chunk.text for chunk in chunks if "damage" in chunk.text]
    assert len(pieces) == 2 and all(piece.startswith("We do not pay for:") for piece in pieces)


def test_a_long_rest_that_ends_in_a_short_tail_takes_it_along():
    text = blocks(prose(250), prose(120).replace("kiln", "oven"), "Done.")
    options = {"min_size": 150, "target_size": 200, "max_size": 500}
    assert len(split(text, **options)) == 1
