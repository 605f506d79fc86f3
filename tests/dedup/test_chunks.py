import logging

from crumbsplit import Duplicate
from tests.helpers import blocks, contents, markdown_chunker, prose, split, table


def sections(*bodies):
    return blocks(*(f"## S{number}\n\n{body}" for number, body in enumerate(bodies)))


def test_the_first_copy_stays_and_records_the_others(caplog):
    caplog.set_level(logging.INFO)
    text = blocks("# A", "## B", "Same.", "# C", "## D", "Same.", "# E", "Same.")
    result = markdown_chunker().split(text, source="x.md")
    (chunk,) = result.chunks
    assert chunk.text == "Context: x > A > B\nAlso in: x > C > D; x > E\n\nSame."
    assert chunk.duplicates == (
        Duplicate("x.md", ("x", "C", "D"), ((29, 34),)),
        Duplicate("x.md", ("x", "E"), ((41, 46),)),
    )
    assert [(entry.reason, entry.kept) for entry in result.removed] == [
        ("duplicate_chunk", (11, 16))
    ] * 2
    assert caplog.text.count("dropped a repeated text chunk") == 2
    assert not logging.getLogger("crumbsplit").handlers


def test_a_copy_stays_once_also_in_has_no_room_to_name_it():
    assert [chunk.text for chunk in split(sections(*[prose(70)] * 9), max_size=100)] == [
        f"Context: S{n}\nAlso in: S{n + 1}; S{n + 2}\n\n{prose(70)}" for n in (0, 3, 6)
    ]


def test_the_match_is_exact():
    assert len(split(sections("a b", "A b", "a  b"))) == 3


def test_a_window_looks_back_over_kept_chunks_only():
    text = sections("a", "b", "b", "a", "c", "a")
    assert contents(text) == ["a", "b", "c"]
    assert contents(text, dedup_window=2) == ["a", "b", "c", "a"]
    assert len(contents(text, dedup="off")) == 6


def test_statistics_add_up_across_documents():
    first = markdown_chunker().split(sections("a", table(60), "a", "b", "c", table(60))).stats
    total = sum([first, markdown_chunker().split(sections("a", "b")).stats])
    assert total.to_dict() == {
        "dedup_mode": "exact",
        "dedup_sections_total": 16,
        "dedup_sections_removed": 0,
        "dedup_chars_removed": 0,
        "dedup_applied": False,
        "chunks_processed": 8,
        "total_chunks_added": 6,
        "duplicates_prevented": 2,
        "duplicate_chars": 61,
        "dedup_rate": 0.25,
        "mean_duplicate_distance": 3,
        "max_duplicate_distance": 4,
        "duplicates_by_kind": {"protected_block": 1, "page_boundary": 0, "repeated_section": 1},
        "chunks_by_type": {"table": 1, "text": 5},
        "chunks_by_flush_reason": {"end": 1, "heading": 4, "protected": 1},
    }
