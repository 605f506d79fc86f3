import re

import pytest

from tests.helpers import markdown_chunker, split


@pytest.mark.parametrize(
    ("heading", "anchor"),
    [
        ("## Set up, then *run*!", "set-up-then-run"),
        ("## `app.quit()` & [more](/x)", "appquit--more"),
        ("## snake_case-name", "snake_case-name"),
        ("## 🚀 Größe", "-größe"),
        ("## हिन्दी पाठ", "हिन्दी-पाठ"),
        ("Underlined\n---", "underlined"),
        ("## Title {#own}", "own"),
        ("## Title { #own-id }", "own-id"),
        ("## Title {: .wide #own }", "own"),
        ("## Title {/* #own */}", "own"),
        ("Title {#own}\n===", "own"),
        ('## <a id="own"></a>Title', "own"),
        ("## Title <a class='x' name='own'/>", "own"),
        ('<a name="own"></a>\n## Title', "own"),
        ("(own-label)=\n## Title", "own-label"),
        ("## Use ${#array} here", "use-array-here"),
        ('## The `<a id="x">` tag', "the-a-idx-tag"),
        ("## Title [#own]", "own"),
        ("[r]: /a\n\n[See][r] it\n---", "see-it"),
        ("## ???", None),
    ],
)
@pytest.mark.parametrize("preset", [None, "retrieval"])
def test_the_anchor_is_the_headings_own_or_else_githubs(heading, anchor, preset):
    assert split(f"Preface.\n\n{heading}\n\nText.", preset=preset)[-1].anchor == anchor


def test_repeats_are_numbered_as_on_the_page_even_where_dedup_drops_one():
    text = "Top.\n## A\nOne.\n## A\nOne.\n## A 1\nTwo.\n## A\nThree."
    assert [chunk.anchor for chunk in split(text)] == [None, "a", "a-1-1", "a-2"]


def test_a_chunk_across_headings_cites_the_one_that_covers_it():
    (chunk,) = split("## A\n\n### B\n\nOne.\n\n### C\n\nTwo.")
    assert chunk.anchor == "a"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_section_span_holds_the_heading_and_all_that_is_under_it(newline):
    inner = "### B\n\n[Two](/2).\n\n<!-- note -->".replace("\n", newline)
    first, last = f"## A{newline}One.{newline}{inner}", f"## C{newline}Three."
    text = newline.join(["\ufeff---", "a: 1", "---", "Top.", first, "", last, ""])
    chunks = split(text, preset="retrieval")
    assert [text[slice(*c.section_span)] for c in chunks] == ["Top.", first, inner, last]


def test_a_chunk_that_no_heading_covers_has_the_document_for_its_section():
    text = "Top.\n\n### A\n\nOne."
    (chunk,) = markdown_chunker().split(text, breadcrumbs=["Guide"]).chunks
    assert (chunk.anchor, chunk.section_span) == (None, (0, len(text)))


@pytest.mark.parametrize(
    ("before", "anchor"),
    [
        ('<Tabs>\n<TabItem label="Linux">\n\n## Use\n\nRun it.\n\n</TabItem>\n</Tabs>', "use-1"),
        ("!!! note\n\n    ## Use\n\n    In a note.", "use-1"),
        ("> ## Use\n> Quoted.\n\n- ## Use", "use-2"),
        ("> ```sh\n> ## Use\n> ```", "use"),
        ("> ## Use {#own}", "use"),
    ],
)
def test_a_heading_that_opens_no_section_still_takes_its_id(before, anchor):
    text = f"# A\n\n{before}\n\n## Use\n\nThe real one."
    assert split(text, preset="retrieval")[-1].anchor == anchor


@pytest.mark.parametrize("label", ["my_label", "syntax/targets", "sec:Intro"])
def test_a_myst_label_becomes_an_id_as_in_docutils(label):
    nodes = pytest.importorskip("docutils.nodes")
    (chunk,) = split(f"({label})=\n## Title\n\nText.", preset="retrieval", anchors="sphinx")
    assert chunk.anchor == nodes.make_id(label)


@pytest.mark.parametrize("order", [1, -1])
def test_mkdocs_gives_no_heading_an_id_that_the_page_sets(order):
    markdown = pytest.importorskip("markdown")
    text = "\n\n".join(["## Install {#setup}\n\nFirst.", "## Setup\n\nSecond."][::order])
    html = markdown.markdown(text, extensions=["toc", "attr_list"])
    assert [c.anchor for c in split(text, anchors="mkdocs")] == re.findall(' id="(.+?)"', html)
