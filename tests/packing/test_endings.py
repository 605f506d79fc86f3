"""Exactly where chunks end, in the cases that the guarantees leave open."""

import pytest

from tests.helpers import blocks, contents, fence, markdown_chunker, prose, split, table

SMALL = {"min_size": 20, "target_size": 60, "max_size": 120}
IMAGE = "![The kiln, with its door open](kiln.png)"


def test_a_descriptions_label_brings_one_paragraph():
    parts = (table(200), "**Table summary:**", "It lists rows.", "Other matters follow.")
    assert contents(blocks(*parts)) == ["\n\n".join(parts[:3]), parts[3]]


def test_a_source_between_two_tables_is_the_first_ones():
    parts = (table(200), "Source: a survey", table(200, "pot"))
    assert contents(blocks(*parts)) == ["\n\n".join(parts[:2]), parts[2]]


def test_an_opening_line_never_ends_a_chunk():
    text = blocks(prose(55), ":::note", prose(40, "pot"), prose(70, "jug"))
    assert contents(text, **SMALL)[0] == f"{prose(55)}\n\n:::note\n\n{prose(40, 'pot')}"


def test_a_block_that_is_kept_whole_takes_the_lines_that_close_its_container():
    text = blocks(":::note", prose(100), fence(12), ":::", "After.")
    assert contents(text, **SMALL)[-2:] == [f"{fence(12)}\n\n:::", "After."]


def test_a_chunk_that_fills_up_across_minor_headings_is_under_their_parent():
    text = blocks(
        "## Top", "### A", prose(40), "### B", prose(40, "pot"), "### C", prose(90, "jug")
    )
    first, second = split(text, min_size=20, target_size=80, max_size=200)
    assert (first.breadcrumbs, second.breadcrumbs) == (("Top",), ("Top", "C"))
    assert first.content_only == f"### A\n\n{prose(40)}\n\n### B\n\n{prose(40, 'pot')}"


def test_a_quote_is_cut_between_paragraphs_and_then_sentences():
    quote = "\n>\n".join(f"> {prose(90, word)}" for word in ("pot", "jug", "cup"))
    found = contents(quote, min_size=20, target_size=80, max_size=120)
    assert [part.removesuffix("\n>") for part in found] == quote.split("\n>\n")


def test_a_block_inside_a_quote_keeps_its_type_wherever_it_stands():
    quote = "> " + blocks(prose(100), fence(12), prose(100, "pot")).strip().replace("\n", "\n> ")
    assert [chunk.type for chunk in split(quote, **SMALL)] == ["text", "code", "text"]


def test_a_paragraph_is_cut_rather_than_leave_its_lead_in_alone():
    first, *_ = contents(blocks("Mind all of the following points:", prose(110)), **SMALL)
    assert first.startswith("Mind all of the following points:\n\nThe kiln")


def test_html_that_fits_alone_is_not_cut_to_top_up_a_chunk():
    item = f"<p>\n{prose(48)}\n{prose(48)}\n</p>"
    assert contents(blocks("Short.", item), min_size=50, target_size=60, max_size=110)[1] == item


def test_table_pieces_end_at_the_first_row_past_the_target():
    sizes = {"min_size": 50, "target_size": 300, "max_size": 600, "oversized": "split"}
    *pieces, _ = contents(table(2000), **sizes)
    assert len(pieces) > 4 and all(300 <= len(piece) < 320 for piece in pieces)


def test_a_split_block_starts_on_the_page_of_its_lead_in():
    pages = ["Run all of this, as\n", f"the manual has it:\n\n{fence(30)}"]
    first = markdown_chunker(max_size=200, oversized="split").split_pages(pages).chunks[0]
    assert (first.type, first.page_number, first.page_end) == ("code", 1, 2)


def test_lines_keep_their_indentation_when_they_are_cut_apart():
    lines = [f"    {word} " + "and more " * 4 + "end" for word in ("a", "b", "c")]
    assert contents("\n".join(lines), max_size=50, oversized="split") == lines
    assert contents("  " + prose(150), **SMALL)[0].startswith("  The kiln")


def test_a_word_of_one_letter_at_the_start_is_kept():
    assert contents("I " + "x" * 12, max_size=12) == ["I", "x" * 12]


def test_html_is_cut_between_lines_before_sentences():
    lines = [
        "<div>",
        *(f"Day {n} was hot. It rained on day {n}. So it" for n in range(4)),
        "</div>",
    ]
    found = contents("\n".join(lines), min_size=20, target_size=40, max_size=70)
    assert len(found) > 2 and "\n".join(found).split("\n") == lines


@pytest.mark.parametrize("size", [17, 33])
def test_a_group_of_graphemes_that_is_too_long_is_cut_between_them(size):
    family = "👩‍👩‍👧‍👦" if size < 20 else "e" + "\u0301" * 19
    found = contents(
        family * 9, max_size=size, dedup="off", length_function=lambda t: len(t) * 3 // 2
    )
    assert "".join(found) == family * 9 and set(found) == {family}


def test_a_caption_counts_towards_the_limit_and_stays_behind_if_it_passes_it():
    caption = "Source: " + prose(92)
    assert contents(blocks(table(200), caption), max_size=302) == [f"{table(200)}\n\n{caption}"]
    assert contents(blocks(table(200), caption), max_size=301) == [table(200), caption]


def test_in_running_text_a_small_block_is_held_by_its_caption_and_not_by_a_sentence():
    sizes = {"min_size": 5, "target_size": 20, "max_size": 200, "inline_size": 50}
    title = "Figure 1: The kiln is hot. It glows."
    assert contents(blocks(title, IMAGE), **sizes) == [f"{title}\n\n{IMAGE}"]
    assert contents(blocks(prose(40), IMAGE), **sizes) == [prose(40), IMAGE]


def test_a_container_is_cut_around_an_inner_one_that_fits():
    inner = "\n\n".join([":::tip", prose(40, "pot"), prose(40, "jug"), ":::"])
    text = blocks("::::note", prose(50), inner, prose(50, "cup"), "::::")
    assert any(inner in part for part in contents(text, min_size=5, target_size=110, max_size=120))


def test_a_long_line_of_html_is_cut_between_sentences():
    found = contents(f"<div>\n{prose(400)}\n</div>", min_size=20, target_size=70, max_size=120)
    assert len(found) > 3 and all(part.endswith((".", "</div>")) for part in found)
