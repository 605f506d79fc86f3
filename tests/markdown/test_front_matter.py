import pytest

from crumbsplit import Chunker


@pytest.mark.parametrize(
    "front", ["---\ntitle: Atlas\ntags: [a]\n---", '+++\ntitle = "Atlas"\ntags = ["a"]\n+++']
)
def test_the_title_is_the_root_breadcrumb_unless_there_is_an_h1(front):
    result = Chunker().split(f"{front}\n## Stars\nText.")
    assert result.front_matter == {"title": "Atlas", "tags": ["a"]}
    assert result.chunks[0].text == "Context: Atlas > Stars\n\nText."
    assert Chunker().split(f"{front}\n# Sky\nText.").chunks[0].breadcrumbs == ("Sky",)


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
    result = Chunker().split(f"{front}\n\nText.", source="a.md")
    assert (result.front_matter, result.chunks[0].text) == ({}, f"{front}\n\nText.")
    assert "'a.md': broken front matter" in caplog.text


def test_prose_between_rules_is_no_front_matter(caplog):
    assert Chunker().split("---\n\nJust words.\n\n---\n").chunks[0].text == "Just words."
    assert not caplog.records
