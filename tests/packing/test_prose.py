import pytest

from tests.helpers import blocks, contents, fence, prose, split, table


def test_lists_are_cut_between_top_level_items_first():
    items = [f"- Item {n}\n  - {prose(60)}\n  - {prose(61)}" for n in range(6)]
    assert contents("\n".join(items), max_size=200) == items


def test_abbreviations_decimals_and_list_numbers_end_no_sentence():
    text = "1. Dr. Kay walked 1.5 miles to town. She took the late bus home again."
    assert contents(text, max_size=50) == [text[:36], text[37:]]


@pytest.mark.parametrize(
    "inline", ["[the guide. Read it](https://a.b/c)", "`one. Two three four`", "![a b. C](d.png)"]
)
@pytest.mark.parametrize("gap", [" ", ""])
def test_links_images_and_code_spans_that_fit_are_not_cut(inline, gap):
    for count in range(1, 14):
        text = gap.join(["word"] * count + [inline] + ["word"] * 14)
        assert any(inline in content for content in contents(text, max_size=50, dedup="off"))


@pytest.mark.parametrize("grapheme", ["👩‍👩‍👧‍👦", "e\u0301", "🇳🇴"])
def test_the_last_resort_is_between_graphemes(grapheme):
    parts = contents(grapheme * 60, max_size=25, dedup="off")
    assert "".join(parts) == grapheme * 60
    assert not any(part.replace(grapheme, "") for part in parts)


def test_overlap_is_whole_sentences_and_only_in_text():
    text = blocks("## A", prose(150), prose(150, "oven"), "## B", prose(150, "pot"))
    plain, chunks = split(text, max_size=250), split(text, max_size=250, overlap=60)
    tail = prose(150).rpartition(". The")[0].rpartition(". ")[2]
    assert chunks[1].text.startswith(f"Context: A\n\n{tail}")
    assert chunks[2].text == plain[2].text
    assert [(c.id, c.spans) for c in chunks] == [(c.id, c.spans) for c in plain]


def test_overlap_falls_back_to_words_and_stays_within_the_maximum():
    text = blocks("one two three four five six seven", "x" * 38, "y" * 49)
    texts = [chunk.text for chunk in split(text, max_size=50, overlap=20)]
    assert texts[1:] == ["six seven\n\n" + "x" * 38, "y" * 49]


def test_overlap_never_repeats_part_of_a_protected_block():
    text = blocks(prose(1500), fence(2), prose(900, "oven"), table(300))
    chunks = split(text, overlap=40, target_size=1520, max_size=2500)
    assert chunks[0].content_only.endswith("```")
    assert all(chunk.text == chunk.content_only for chunk in chunks)
