import pytest
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit import OptionError, dedup_markdown
from tests import generate, properties
from tests.helpers import EXAMPLES, blocks, fence, markdown_chunker, prose, read

LONG, OTHER = prose(130), prose(130, "oven")


def cleaned(*parts, **options):
    return properties.dedup_is_sound(blocks(*parts), **options).text


@given(generate.markdown, st.sampled_from([0, 20, 120]), st.booleans(), st.integers(1, 2))
def test_dedup_is_idempotent_deterministic_and_keeps_the_other_blocks(text, floor, across, copies):
    properties.dedup_is_sound(blocks(*[text] * copies), min_chars=floor, across_headings=across)


@given(st.lists(st.text("abc *-", min_size=1), max_size=9), st.sampled_from(["\n", "\r\n"]))
def test_text_without_repeats_comes_back_unchanged(lines, newline):
    text = "\ufeff" + "".join(f"{line} {n}  {newline * 3}" for n, line in enumerate(lines))
    assert dedup_markdown(text, min_chars=0, across_headings=True).text == text


def test_a_table_stays_where_its_indented_rest_would_become_code():
    part = "  ---------\n  a    b\n  ---- ----\n  1.   2\n\n       4\n  ---------\n:::"
    assert cleaned(part, part, min_chars=0).count("  1.   2\n\n       4") == 2


def test_a_crawled_page_comes_out_with_each_section_once():
    text = read(EXAMPLES / "crawled-ferry.md")
    result = properties.dedup_is_sound(text)
    for part in ("## Timetable", "Boats leave", "| Weekdays", "## Tickets", "Bicycles", "## Dogs"):
        assert result.text.count(part) == 1
    assert result.metadata == {
        "dedup_mode": "exact",
        "dedup_sections_total": 16,
        "dedup_sections_removed": 6,
        "dedup_chars_removed": len(text) - len(result.text),
        "dedup_applied": True,
    }
    stats = markdown_chunker().split(text).stats
    assert stats.section_metrics() == result.metadata


def test_mode_off_changes_nothing():
    text = blocks(LONG, LONG)
    assert dedup_markdown(text, "off").text == text
    assert markdown_chunker(section_dedup="off").split(text).chunks[0].text.count(LONG) == 2
    with pytest.raises(OptionError, match="mode must be one of"):
        dedup_markdown(text, "fuzzy")


def test_only_line_ends_and_trailing_spaces_are_ignored():
    assert dedup_markdown(f"a\n{LONG}\n\na  \r\n{LONG} \r\n").metadata["dedup_applied"]
    for variant in (LONG.upper(), LONG.replace(" ", "  ", 1)):
        assert not dedup_markdown(blocks(LONG, variant)).metadata["dedup_applied"]


def test_a_blank_line_in_a_fence_is_no_boundary():
    parts = (f"```\n{LONG}\n\none\n```", f"```\n{LONG}\n\ntwo\n```")
    assert cleaned(*parts) == blocks(*parts)


def test_a_section_is_compared_with_what_was_kept():
    assert cleaned("# A", LONG, LONG, "B.", "# C", "D.", "# A", LONG, "B.") == blocks(
        "# A", LONG, "B.", "# C", "D."
    )


def test_a_heading_stays_while_anything_under_it_stays():
    assert cleaned("# A", "Hi.", "# A", "Hi.", "## New", "Text.") == blocks(
        "# A", "Hi.", "# A", "## New", "Text."
    )


def test_text_under_another_heading_stays_unless_asked():
    parts = ("# A", LONG, "Short.", "# B", LONG, "New.", "Short.")
    assert cleaned(*parts) == blocks(*parts)
    assert cleaned(*parts, across_headings=True) == blocks(*parts[:4], "New.", "Short.")
    assert cleaned(*parts, across_headings=True, min_chars=0) == blocks(*parts[:4], "New.")


@pytest.mark.parametrize(
    "parts",
    [
        (LONG, OTHER, LONG * 2, "- one.", LONG, OTHER, LONG * 2, "- two"),
        (LONG, OTHER, LONG * 2, "- one.", LONG, OTHER, LONG * 2, "    code"),
        ("On Linux:", fence(9), "On macOS:", fence(9)),
        (f"{LONG} Run:", fence(1), f"{LONG} Run:", fence(2)),
        (f":::note\n{LONG}\n:::", f":::tip\n\n{LONG}\n\n:::"),
        (f"<div title='{LONG}'>", "A.", "</div>", "B.", f"<div title='{LONG}'>", "C.", "</div>"),
        (f"::: one.Class\n    {LONG}", f"::: two.Class\n    {LONG}"),
        ("**[1] request:** Its body.", LONG, "**[2] response:** Its body.", LONG),
    ],
    ids=range(8),
)
def test_a_repeat_stays_where_its_removal_would_change_the_meaning(parts):
    assert cleaned(*parts) == blocks(*parts)


def test_in_the_chunker_spans_and_removals_point_into_the_callers_text():
    text = blocks(OTHER, LONG, LONG, "End.").replace("\n", "\r\n")
    result = markdown_chunker().split(text)
    (entry,) = result.removed
    assert (entry.reason, text[entry.start : entry.end], entry.kept) == (
        "repeated_section",
        LONG,
        (134, 264),
    )
    assert [text[start:end] for start, end in result.chunks[0].spans] == [
        f"{OTHER}\r\n\r\n{LONG}",
        "End.",
    ]


@pytest.mark.parametrize("clean", [dedup_markdown, markdown_chunker().split])
def test_removing_over_half_of_a_sizeable_document_warns(clean, caplog):
    clean(blocks(*[LONG] * 5))
    assert not caplog.records
    clean(blocks(*[LONG] * 50))
    assert "broken extraction" in caplog.text
