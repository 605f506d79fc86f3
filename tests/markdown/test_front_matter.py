import pytest

from tests.helpers import markdown_chunker


@pytest.mark.parametrize(
    "front", ["---\ntitle: Atlas\ntags: [a]\n---", '+++\ntitle = "Atlas"\ntags = ["a"]\n+++']
)
def test_the_title_is_the_root_breadcrumb_unless_the_h1_says_it(front):
    result = markdown_chunker().split(f"{front}\n## Stars\nText.")
    assert result.front_matter == {"title": "Atlas", "tags": ["a"]}
    assert result.chunks[0].text == "Context: Atlas > Stars\n\nText."
    assert markdown_chunker().split(f"{front}\n# Sky\nText.").chunks[0].breadcrumbs == (
        "Atlas",
        "Sky",
    )
    assert markdown_chunker().split(f"{front}\n# Our atlas\nText.").chunks[0].breadcrumbs == (
        "Our atlas",
    )


@pytest.mark.parametrize(
    "front",
    [
        "---\n# note\ntitle: [open\n---",
        "+++\ntitle = \n+++",
        "---\ndate: 2024-13-45\n---",
        "---\nrun: !!python/name:os.system\n---",
    ],
)
def test_broken_front_matter_is_kept_as_text_with_a_warning(front, caplog):
    result = markdown_chunker().split(f"{front}\n\nText.", source="a.md")
    assert (result.front_matter, result.chunks[0].content_only) == ({}, f"{front}\n\nText.")
    assert "'a.md': broken front matter" in caplog.text


def test_prose_between_rules_is_no_front_matter(caplog):
    assert markdown_chunker().split("---\n\nJust words.\n\n---\n").chunks[0].text == "Just words."
    assert not caplog.records


@pytest.mark.parametrize(
    "notice",
    [
        "Achtung: Die Fähre fährt sonntags nicht",
        "note: the ferry does not run on Sundays.",
        "注意: 周日停航。",
        "Opening hours: 9 to 5\nPhone: 5550100",
    ],
)
def test_a_notice_that_happens_to_be_yaml_is_text(notice):
    result = markdown_chunker().split(f"---\n{notice}\n---\n\nBoats.")
    assert (result.front_matter, result.chunks[0].text) == ({}, f"{notice}\n\nBoats.")


@pytest.mark.parametrize("data", ["description: Keep it alive.", "Title: Bread", "weight: 3"])
def test_one_usual_key_or_plain_value_makes_front_matter(data):
    assert markdown_chunker().split(f"---\n{data}\n---\n\nText.").chunks[0].text in (
        "Text.",
        "Keep it alive.\n\nText.",
    )


@pytest.mark.parametrize("title", ["3.10", "12:30", "007", "No", "2024-05-01", "1_000"])
def test_a_title_stays_as_written(title):
    result = markdown_chunker().split(f"---\ntitle: {title}  # a comment\n---\nText.")
    assert (result.chunks[0].breadcrumbs, result.front_matter) == ((title,), {"title": title})
