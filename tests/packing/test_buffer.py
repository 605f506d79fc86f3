import pytest
from hypothesis import given

from tests import generate
from tests.helpers import blocks, contents, markdown_chunker, prose, split, table


def summary(chunks):
    return [(chunk.type, chunk.breadcrumbs, chunk.flush_reason) for chunk in chunks]


def test_headings_and_protected_blocks_flush():
    items = "\n".join(f"- {prose(47, str(number))}" for number in range(3))
    text = blocks(
        "# Chapter 1", prose(250), prose(300), "## Background", prose(400), prose(500),
        prose(200), items, table(800),
    )  # fmt: skip
    assert summary(split(text)) == [
        ("text", ("Chapter 1",), "heading"),
        ("text", ("Chapter 1", "Background"), "protected"),
        ("table", ("Chapter 1", "Background"), "protected"),
    ]


def test_the_buffer_flushes_once_it_reaches_the_target():
    paragraphs = [prose(size) for size in (400, 500, 650, 1000)]
    first, second = split(blocks(*paragraphs))
    assert (first.content_only, first.flush_reason) == ("\n\n".join(paragraphs[:3]), "target")
    assert (second.content_only, second.flush_reason) == (paragraphs[3], "end")


def test_a_major_heading_flushes_under_the_minimum():
    assert contents(blocks(prose(700), "## Next", "More.")) == [prose(700), "More."]


def test_text_and_a_table_are_two_chunks():
    assert contents(blocks(prose(1100), table(900))) == [prose(1100), table(900)]


def test_a_block_that_would_pass_the_maximum_starts_the_next_chunk():
    first, second = split(blocks(prose(1000), prose(2000)))
    assert (first.char_count, first.flush_reason, second.char_count) == (1000, "max", 2000)


@pytest.mark.parametrize(
    "block", [prose(2400), "\n".join(f"- {prose(97, str(number))}" for number in range(24))]
)
def test_a_short_buffer_is_topped_up_with_whole_sentences_or_items(block):
    first, second = split(blocks(prose(300, "oven"), block))
    assert 800 <= first.char_count < 910 and first.flush_reason == "max"
    assert first.content_only.endswith(".") and second.content_only.startswith(("The", "- The"))


def test_a_short_tail_joins_the_chunk_before_and_gives_it_its_reason():
    chunks = split(blocks(prose(1600), prose(200), "## Next", prose(100)))
    assert [(c.char_count, c.flush_reason) for c in chunks] == [(1802, "heading"), (100, "end")]
    assert len(split(blocks(prose(2400), prose(200)))) == 2


def test_a_chunk_across_minor_headings_keeps_their_lines():
    (chunk,) = split(blocks("## Tea", "### Green", "Steep briefly.", "### Black", "Boil."))
    assert chunk.breadcrumbs == ("Tea",)
    assert chunk.content_only == "### Green\n\nSteep briefly.\n\n### Black\n\nBoil."


def test_a_minor_heading_moves_with_its_body():
    first, second = split(blocks("## Tea", prose(1400), "### Black", prose(1400, "pot")))
    assert (first.content_only, second.breadcrumbs) == (prose(1400), ("Tea", "Black"))
    assert second.content_only == prose(1400, "pot")


def test_a_heading_with_nothing_under_it_is_content_and_trails_nothing():
    chunks = split(blocks("# Top", "Text.", "### Empty", "## Full", "Body."))
    assert [(chunk.content_only, chunk.breadcrumbs) for chunk in chunks] == [
        ("Text.", ("Top",)),
        ("### Empty", ("Top",)),
        ("Body.", ("Top", "Full")),
    ]


def test_flush_level_sets_which_headings_flush():
    text = blocks("## A", "One.", "### B", "Two.", "## C", "Three.")
    assert [len(split(text, flush_level=level)) for level in (1, 2, 3)] == [1, 2, 3]


def test_text_continues_under_given_breadcrumbs():
    chunks = (
        markdown_chunker().split("Rest.\n\n## Use\n\nRun.", breadcrumbs=("Guide", "Install")).chunks
    )
    assert [chunk.breadcrumbs for chunk in chunks] == [("Guide", "Install"), ("Guide", "Use")]


def test_a_long_context_line_is_shortened_from_the_middle():
    titles = ("Handbook", "A long middle title", "Another long middle title", "Glazes")
    text = blocks(*(f"{'#' * level} {title}" for level, title in enumerate(titles, 1)), "Stir.")
    (chunk,) = split(text, max_size=120)
    left_out = text.removeprefix("# Handbook\n\n").rstrip()
    assert chunk.text == f"Context: Handbook > … > Glazes\n\n{left_out}"
    assert chunk.breadcrumbs == titles
    assert split(text, context=False)[0].text == "Stir."


@given(generate.markdown, generate.options)
def test_the_shortcut_for_characters_agrees_with_the_buffer(text, options):
    limit = "chunk_size" if "chunk_size" in options else "max_size"
    options |= {limit: 2500, "target_size": 60, "min_size": 30, "length_function": len}
    assert split(text, **options) == split(text, **options | {"length_function": str.__len__})
