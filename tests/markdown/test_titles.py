import pytest
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit import Chunker
from tests.helpers import blocks, split


@pytest.mark.parametrize(
    ("heading", "title"),
    [
        ("## Closed ##", "Closed"),
        ("## C#", "C#"),
        ("##\xa0No\xa0break", "No break"),
        ("## `win.show()` _macOS_ **new**", "win.show() macOS new"),
        ("## snake_case and 2 * 3", "snake_case and 2 * 3"),
        ("## Install { #install }", "Install"),
        ("## /users/{id}", "/users/{id}"),
        ('## Multi\\-AZ<a name="az"></a>', "Multi-AZ"),
        ("## Fish &amp; chips", "Fish & chips"),
        ('## Usage[¶](#usage "Permanent link")', "Usage"),
        ("## ![Logo](a.png) and [a ref][Ref]\n\n[ref]: /a", "Logo and a ref"),
        ("## [Bug][UI] Menu flickers", "[Bug][UI] Menu flickers"),
        ("## Using Vec<T> <small>now</small>", "Using Vec<T> now"),
        ("## Use ${#items[@]}", "Use ${#items[@]}"),
        ("## {#if}", "{#if}"),
        ("## Loop with {#each items as item}", "Loop with {#each items as item}"),
        ("## Match *{.js,.ts}", "Match *{.js,.ts}"),
        ('## Setup {#setup .wide lang="en gb"}', "Setup"),
        ("## Winter \\{#winter}", "Winter"),
        ("## 2<sup>**10**</sup> bytes on the 1<sup>st</sup>", "2^10 bytes on the 1st"),
        ("## H<sub>2</sub>O and 101<sub>2</sub>", "H2O and 101_2"),
        ("## ~~Free~~ <del>Cheap</del> Paid", "~~Free~~ ~~Cheap~~ Paid"),
        ("## Boxes of 2*3*4 and __init__", "Boxes of 2*3*4 and __init__"),
        ("## <a>", "<a>"),
        ("## The <br> tag, <img> and </p>", "The <br> tag, <img> and </p>"),
        ('## <input type="date">', '<input type="date">'),
        ("## copy <path> <code>", "copy <path> <code>"),
        ("## One<br>two", "One two"),
        ('## <time datetime="2024">Last year</time> <q>so</q>', "Last year so"),
        ('## Search <Badge type="tip" text="beta" />', "Search beta"),
        ('## <img src="a.png" alt="Tidewatch">', "Tidewatch"),
        ("## force <NewBadge />", "force"),
        ("## The <Button /> component", "The <Button /> component"),
        ("## <Button />", "<Button />"),
        ("## ¶", "¶"),
        ("## See [§](law.html) 12", "See § 12"),
        ('## Pumps[\uf0c1](#pumps "Link to this heading")', "Pumps"),
        ('## Priming<a class="headerlink" href="#priming">¶</a>', "Priming"),
        ("Two\nlines\n===", "Two lines"),
    ],
)
def test_titles_are_plain_text(heading, title):
    assert split(blocks(heading, "Body."), format="markdown")[0].breadcrumbs == (title,)


@given(st.lists(st.sampled_from([*"*_[]() .:!&\\-~2$", "**", "a", "b c", "](x)"]), max_size=9))
def test_a_title_reads_as_the_same_words_in_a_paragraph_do(parts):
    words = " ".join(f"Say {''.join(parts)} so".split())
    (chunk,) = split(f"# {words}\n\n{words}", markup="strip")
    assert chunk.breadcrumbs == (" ".join(chunk.content_only.split()),)


def test_headings_in_quotes_and_lists_are_content():
    assert split("> # Quoted\n\n- # Listed\n")[0].breadcrumbs == ()


def test_a_link_definition_above_a_rule_is_no_heading():
    (chunk,) = split("[a]: https://example.org\n---\nText.", format="markdown")
    assert (chunk.breadcrumbs, chunk.content_only) == ((), "[a]: https://example.org\n\nText.")


@pytest.mark.parametrize(
    "prose",
    [
        "Wir bleiben hier. Dann gingen alle nach Hause, und niemand sprach davon. Warum nur?",
        'She said "we stay."',
        "बैठक कल होगी।",
        "and so on " * 25 + "without end",
    ],
)
def test_prose_above_a_rule_is_no_heading(prose):
    (chunk,) = split(f"# News\n\n{prose}\n---\nNext.")
    assert (chunk.breadcrumbs, chunk.content_only) == (("News",), f"{prose}\n\nNext.")


@pytest.mark.parametrize("title", ["Lost? Start here!", "1. Install", "Ingredients:", "Mr. Smith"])
def test_a_short_underlined_line_is_a_heading(title):
    escaped = title.replace("1.", "1\\.")
    assert split(f"{escaped}\n---\nNext.", format="markdown")[0].breadcrumbs == (title,)


@pytest.mark.parametrize("before", ["", "## Tools\n\n### Saws\n\nOne."])
def test_numbered_bold_lines_are_siblings_under_their_heading(before):
    steps = ["**1. Cut**", "A.", "**1.1 Mark**", "B.", "**Tip**", "C.", "**2. Glue**", "D."]
    chunks = split(blocks(before, "## Bau", *steps), infer_headings=True, flush_level=6)
    assert [" > ".join(chunk.breadcrumbs) for chunk in chunks[-4:]] == [
        "Bau > 1. Cut",
        "Bau > 1. Cut > 1.1 Mark",
        "Bau > 1. Cut > 1.1 Mark > Tip",
        "Bau > 2. Glue",
    ]


def test_inferred_headings_come_from_bold_lines_and_numbers():
    text = blocks(
        "## 3 Roof", "Look.", "## 3.2 Gutters", "Scoop.", "**Ladders**\nHold.",
        "**Table 1: Tools**", "**Be careful.**", "## 4 Walls", "Paint.",
    )  # fmt: skip
    assert [c.breadcrumbs for c in split(text, infer_headings=True, flush_level=6)] == [
        ("3 Roof",),
        ("3 Roof", "3.2 Gutters"),
        ("3 Roof", "3.2 Gutters", "Ladders"),
        ("4 Walls",),
    ]


def test_numbers_do_not_override_levels_that_the_author_set():
    text = blocks("## Releases", "### Old", "A.", "## 1.2 Notes", "B.")
    assert split(text, infer_headings=True)[-1].breadcrumbs == ("1.2 Notes",)


def paths(text, source):
    return [chunk.breadcrumbs for chunk in Chunker().split(text, source=source).chunks]


@pytest.mark.parametrize(
    "name", ["tmpfs_mount", "tmpl_engine", "9780262033848", "2024010112000001", "cafe2024"]
)
def test_a_name_that_only_looks_random_is_a_title(name):
    assert paths("Text.", f"docs/{name}.md") == [(name,)]


@pytest.mark.parametrize(
    "source",
    [
        "uploads/tmpq8x_3kfa.pdf",
        "/tmp/tmpqzx_wkfa.pdf",
        "3F2504E0-4f89-11d3-9a0c-0305e82c3301.md",
        "d41d8cd98f00b204e9800998ecf8427e/index.md",
    ],
)
def test_a_random_name_is_no_title(source):
    assert paths("Text.", source) == [()]


@pytest.mark.parametrize(
    ("front", "source", "expected"),
    [
        ("", "kiln.md", [("kiln", "Load"), ("kiln", "Fire")]),
        ("", "load.md", [("Load",), ("Load", "Fire")]),
        ("", "tmpq8x_3kfa.md", [("Load",), ("Fire",)]),
        ("---\ntitle: Oven\n---\n", "kiln.md", [("Oven", "Load"), ("Oven", "Fire")]),
    ],
)
def test_several_h1s_stand_under_the_files_name(front, source, expected):
    assert paths(front + "# Load\n\nStack it.\n\n# Fire\n\nTurn it on.", source) == expected
