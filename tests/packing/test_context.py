"""The lines above a chunk's content."""

from tests.helpers import blocks, prose, split


def context(*titles, max_size):
    headings = [f"{'#' * level} {title}" for level, title in enumerate(titles, start=1)]
    chunk = split(blocks(*headings, "Body."), max_size=max_size)[-1]
    return chunk.text.removesuffix(chunk.content_only).rstrip()


def test_titles_leave_the_middle_one_by_one_and_then_letters_do():
    titles = ("Manual", "Kilns and ovens", "Maintenance", "Doors")
    assert [context(*titles, max_size=3 * room) for room in (55, 54, 40, 26, 15, 9)] == [
        "Context: Manual > Kilns and ovens > Maintenance > Doors",
        "Context: Manual > … > Maintenance > Doors",
        "Context: Manual > … > Doors",
        "Context: Manual >…> Doors",
        "Context: Man…rs",
        "",
    ]


def test_a_long_title_keeps_both_ends():
    assert context("abcdefghijklmnopqrstuvwxyz", max_size=60) == "Context: abcde…vwxyz"


def test_overlap_may_be_all_of_the_chunk_before():
    text = blocks("A kiln is hot.", f"<p>{prose(60)}</p>", "## Next", "End.")
    second = split(text, min_size=5, target_size=14, max_size=200, overlap=14)[1]
    assert second.text == f"A kiln is hot.\n\n{second.content_only}"
