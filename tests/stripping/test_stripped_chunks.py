"""Stripping, from a document to its chunks."""

import re

import pytest

from tests.helpers import blocks, fence, markdown_chunker, prose, read, removed, split
from tests.stripping.reader import Page, references_of

SETTINGS = [{"markup": "strip"}, {"preset": "retrieval"}]
ONLY_PLUMBING = re.compile(
    r"(?:\s*(?:\[[^\]^]+\]: \S*[/#]\S*|</?(?:div|p|a|img|span|details|Tabs?)\b[^<>]*>|:::|/{3,}"
    r"|\{\{[<%] */.*\}\}|\{% end(?:tab|hint)s? %\}))+\s*"
)


@pytest.mark.parametrize("options", SETTINGS)
def test_words_and_code_reach_the_chunks_and_no_chunk_is_plumbing(data, options):
    chunker = markdown_chunker(**options, dedup="off")
    paths = [
        path
        for corpus in ("crawl-crawl4ai", "electron-api", "otel-tables", "rust-book-inlined")
        for path in sorted(data.glob(f"corpus/{corpus}/docs/**/*.md"))[1::25]
    ]
    assert paths
    for path in paths:
        text = re.sub(r"\A---\n.*?\n---\n|\[TOC\]", "", read(path), flags=re.DOTALL)
        chunks = chunker.split(text).chunks
        page, whole = Page(text, references_of(text)), "\n".join(chunk.text for chunk in chunks)
        assert page.first_lost_word(whole) is None, path
        assert [line for line in page.code_lines() if line[:200].rstrip() not in whole] == [], path
        assert not any(ONLY_PLUMBING.fullmatch(chunk.content_only) for chunk in chunks), path


@pytest.mark.parametrize("options", SETTINGS)
def test_blocks_of_markup_alone_are_recorded_and_make_no_chunk(options):
    plumbing = ['<div align="center">', "</div>", "</Tabs>", "[ref]: https://example.org"]
    text = blocks(plumbing[0], fence(3), *plumbing[1:3], "## Next", "See [this][ref].", plumbing[3])
    result = markdown_chunker(**options).split(text)
    assert [chunk.content_only for chunk in result.chunks] == [fence(3), "See this."]
    assert removed(text, result) == [("markup", block) for block in plumbing]


def indented(text, width):
    return re.sub(r"(?m)^(?=.)", " " * width, text)


@pytest.mark.parametrize(
    ("opening", "width", "closing"),
    [
        (":::note Firing", 0, ":::"),
        ('!!! note "Firing"', 4, ""),
        ('<Tabs>\n  <Tab title="Firing">', 4, "  </Tab>\n</Tabs>"),
        ('<Steps>\n    <Step title="Firing">', 8, "    </Step>\n</Steps>"),
    ],
)
def test_code_that_fits_stays_whole_when_its_stripped_wrapper_is_cut(opening, width, closing):
    words = ("load", "fire", "cool")
    code = [indented(fence(14, word), width) for word in words]
    text = blocks(opening, *(f"{indented(prose(200), width)}\n\n{part}" for part in code), closing)
    for limit in range(480, 800, 40):
        chunks = [c.text for c in split(text, preset="retrieval", max_size=limit, dedup="off")]
        assert all("Firing" in chunk for chunk in chunks)
        chunks = [re.sub(r"(?m)^ +", "", chunk) for chunk in chunks]  # the wrapper's indentation
        assert all(any(fence(14, word) in chunk for chunk in chunks) for word in words)
