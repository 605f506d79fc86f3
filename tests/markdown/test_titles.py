import pytest
from hypothesis import given
from hypothesis import strategies as st

from crumbsplit.markdown.headings.inline import parsed_title
from crumbsplit.markdown.headings.titles import plain_title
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
        ("## ![Logo](a.png) and [a ref][1]", "Logo and a ref"),
        ("## Using Vec<T> <small>now</small>", "Using Vec<T> now"),
        ("Two\nlines\n===", "Two lines"),
    ],
)
def test_titles_are_plain_text(heading, title):
    assert split(blocks(heading, "Body."))[0].breadcrumbs == (title,)


@given(
    st.lists(
        st.sampled_from([*"*_`[]() .:!&<\\-~", "<a>", "</a>", "**", "a", "a", "b c", " ", "](x)"]),
        max_size=9,
    )
)
def test_the_shortcuts_agree_with_the_parser(parts):
    title = " ".join("".join(parts).split())
    assert plain_title(title) == parsed_title(title)


def test_headings_in_quotes_and_lists_are_content():
    assert split("> # Quoted\n\n- # Listed\n")[0].breadcrumbs == ()


def test_a_link_definition_above_a_rule_is_no_heading():
    (chunk,) = split("[a]: https://example.org\n---\nText.")
    assert (chunk.breadcrumbs, chunk.content_only) == ((), "[a]: https://example.org\n\nText.")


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
