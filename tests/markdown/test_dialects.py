from textwrap import indent

import pytest

from tests import guarantees
from tests.helpers import blocks, contents, fence, markdown_chunker, prose, removed, split

CONTAINERS = [
    ('!!! note "Heat"', "    ", ""),
    ("??? tip", "    ", ""),
    ('=== "Linux"', "    ", ""),
    ("/// note | Heat", "", "///"),
    (":::tip[Heat]", "", ":::"),
    (":::{note}", "", ":::"),
    ('{{% alert title="Heat" %}}', "", "{{% /alert %}}"),
    ("<details>\n<summary>Heat</summary>", "", "</details>"),
    ('<Tabs>\n  <TabItem value="a">', "    ", "  </TabItem>\n</Tabs>"),
]


@pytest.fixture(params=CONTAINERS, ids=lambda container: container[0][:12])
def wrap(request):
    label, pad, closer = request.param
    return lambda *body: f"{label}\n\n{indent(blocks(*body), pad)}\n{closer}".rstrip()


def test_a_container_that_fits_is_one_piece_of_text(wrap):
    container = wrap(prose(500, "oven"), "## Inside", fence(20), prose(500, "pot"))
    chunks = split(blocks(prose(1400), container))
    assert [(chunk.type, chunk.breadcrumbs) for chunk in chunks] == [("text", ())] * 2
    assert chunks[1].content_only == container


def test_a_large_container_is_cut_as_prose_but_not_in_its_fence_or_after_its_label(wrap):
    text = blocks(prose(190), wrap(prose(900, "oven"), fence(8), prose(900, "pot")))
    chunks = guarantees.check_all(text, markdown_chunker(max_size=300)).chunks
    assert not any(chunk.oversized for chunk in chunks)
    assert sum("run step" in chunk.content_only for chunk in chunks) == 1
    label = wrap("x").split("\n")[0]
    assert "The oven" in next(c.content_only for c in chunks if label in c.content_only)


def test_a_layout_wrapper_does_not_hide_headings():
    text = blocks("<Layout>", "## One", "A.", "## Two", "B.", "</Layout>")
    assert [chunk.breadcrumbs for chunk in split(text)] == [(), ("One",), ("Two",)]


def test_an_unclosed_marker_swallows_nothing():
    text = blocks("::: package.Module", "## Next", ":::note\nText.\n:::")
    assert contents(text) == ["::: package.Module", ":::note\nText.\n:::"]


def test_a_highlight_shortcode_is_code():
    (chunk,) = split("{{< highlight sh >}}\n# no heading\n\nls\n{{< /highlight >}}")
    assert (chunk.type, chunk.breadcrumbs) == ("code", ())


def test_blocks_that_say_nothing_are_removed():
    noise = [
        ("directive", "import Tabs from '@theme/Tabs';\nimport {A} from \"b\""),
        ("directive", "[TOC]"),
        ("comment", "<!-- image -->"),
        ("rule", "* * *"),
    ]
    text = blocks("One.", *(block for _, block in noise), "import duties are high.")
    result = markdown_chunker().split(text)
    assert [chunk.content_only for chunk in result.chunks] == ["One.\n\nimport duties are high."]
    assert removed(text, result) == noise
    assert contents("<!-- image -->", keep_comments=True) == ["<!-- image -->"]


@pytest.mark.parametrize(
    ("before", "line", "after", "goes"),
    [
        ("# Trade", 'import steel from "China"', "It is cheap.", False),
        ("# Go", 'import "github.com/a/b"', "Then build.", False),
        ("Start with this line:", "import App from './App';", "Then build.", False),
        ("React is a library.", "import React from 'react';", "Then build.", False),
        ("# Charts", "import React from 'react';", "Text.", True),
        ("Text.", "import './wide.css';", "Text too.", True),
        ("See for yourself:", "import {Pie as P} from 'charts'", "<P size={2} />", True),
    ],
)
def test_an_import_goes_only_if_it_serves_the_page(before, line, after, goes):
    assert (line in "".join(contents(blocks(before, line, after)))) != goes


def test_a_short_uri_in_a_code_span_is_an_example():
    text = 'Write `<img src="data:image/png;base64,AAAA">` there.'
    assert contents(text) == [text]


def test_payloads_leave_the_text_but_not_code():
    uri = "data:image/png;base64," + "QUJD" * 50
    text = blocks(f'See ![Plan]({uri}) and <img alt="Map" src="{uri}">.', f"```\n{uri}\n```")
    result = guarantees.check_all(text, markdown_chunker())
    assert [chunk.content_only for chunk in result.chunks] == [
        'See ![Plan]() and <img alt="Map" src="">.',
        f"```\n{uri}\n```",
    ]
    assert removed(text, result) == [("data_uri", uri)] * 2
