"""Stripped text against the page that markdown-it-py renders."""

import json
import os
import random
import re

import pytest

from tests.generate import PREFIXES
from tests.helpers import read
from tests.stripping.reader import Page, references_of
from tests.stripping.stripping import stripped_blocks

EVERY = 1 if os.environ.get("CRUMBSPLIT_ALL_FILES") else 12

# markdown-it-py knows none of this syntax, so it is taken out of what the page is made from.
WRAPPER_LINE = re.compile(
    r"""^[ \t]*(?::::.*|///.*|(?:!!!|\?\?\?\+?) *[A-Za-z"].*|=== ".*|</?details.*>)$"""
    r"|\{\{[<%] */?(?:alert|figure).*?[>%]\}\}|\{% (?:end)?raw %\}",
    re.MULTILINE,
)
ATTRIBUTE_LIST = re.compile(r"(?<=\))\{ *[.#][^{}]*\}|\{ *#[^{}]*\} *$|\[¶\]\(.*?\)", re.MULTILINE)
FILE_AS_ALT = re.compile(r"!\[\S*\.png(?=\])")
TEMPLATE = re.compile(r"\{\{<.*?>\}\}")
# Here we keep marks or add some, and test_markup.py has the exact results.
ON_PURPOSE = re.compile(
    r"\$|\\[(\[]|<(?!a |/a>|br|img )\S|[\w)]\*+[\w(]|__\w+__"
    r"|://\S*[*_]|[A-Za-z0-9]\[|\]:|\{[{%]|\\\n|\*/|/\*"
)


def faults(text):
    references = references_of(TEMPLATE.sub("/x", text))
    for kind, source, stripped in stripped_blocks(text):
        if kind == "code" and source.startswith("<"):
            kind = "html"  # a <pre> loses its tags
        if kind in ("code", "math", "comment", "rule"):
            if stripped != source:
                yield "changed", source, stripped
            continue
        plain = source = FILE_AS_ALT.sub("![", source)
        if kind != "html":
            plain = ATTRIBUTE_LIST.sub("", WRAPPER_LINE.sub("", source))
            plain = re.sub(r"(?<=\]: ).*|(?<=\]\().*", lambda to: TEMPLATE.sub("/x", to[0]), plain)
        has_wrapper = plain != source and WRAPPER_LINE.search(source)
        if (has_wrapper and kind == "container") or (kind == "table" and "<table" in source):
            plain = re.sub(r"(?m)^[ \t]+", "", plain)
        page = Page(plain, references)
        if word := page.first_lost_word(stripped):
            yield f"lost {word}", source, stripped
        elif not has_wrapper and any(line not in stripped for line in page.code_lines()):
            yield "code block", source, stripped
        elif any(span not in one_line(stripped) for span in code_spans(page)):
            yield "code span", source, stripped
        elif not (has_wrapper or ON_PURPOSE.search(plain)) and has_surplus(page, stripped):
            yield "surplus", source, stripped


def one_line(text):
    return " ".join(re.sub(r"\n[> \t]*", " ", text).split())


def code_spans(page):
    spans = (token.content for token in page.all_tokens() if token.type == "code_inline")
    return [one_line(span) for span in spans if "|" not in span and ">" not in span]


def has_surplus(page, stripped):
    """Whether a target's letters, an emphasis mark or a bracket is left that the page lacks."""
    infos = "".join(token.info for token in page.tokens if token.type == "fence")
    stripped = re.sub(r"(?m)^[-+*>0-9.) \t]*(?:\*(?=\s|$)|[*_ ]{3,}$)", "", stripped)
    if any(token.type == "table_open" for token in page.tokens):  # cells past the header's stay
        width = sum(token.type == "th_open" for token in page.tokens)
        if any(row.strip("| ").count("|") >= width for row in stripped.split("\n")):
            return False
    if re.search(r"\*\)|\*[^*(]*\)[^*]*\([^*)]*\*", stripped):  # stars that may be pointers stay
        return False
    marks = re.compile(r"[^\W\d]|[*\[\]]")
    return len(marks.findall(stripped)) > len(marks.findall(page.text + infos))


def test_corpora(data):
    paths = sorted(data.glob("corpus/*/docs/**/*.md"))[::EVERY]
    assert paths
    assert [(path.name, *fault) for path in paths for fault in faults(read(path))] == []


@pytest.mark.parametrize("name", ["commonmark", "gfm-tables", "gfm-tables-extra"])
def test_spec_examples(data, name):
    examples = json.loads(read(data / "spec" / f"{name}.json"))
    found = [(case["example"], *fault) for case in examples for fault in faults(case["markdown"])]
    assert found == []


WORDS = [
    "one", "two ", " three", " ", " ", "é", "语", ".", "(", ")", '"', "*", "*", "**", "***", "_",
    "__", "`", "``", "`c*d`", "[", "]", "![", "](/to)", '](/to "tip")', "][ref]", "[ref]", "\\*",
    "\\", "&amp;", "&#42;", "<br>", "<https://a.org>", "<!-- c -->", "~~", " | ", "\n", "**bold**",
    "*soft*", "[text](/to)", "![alt](/a.png)",
]  # fmt: skip
LINES = ["", "", "", "```", "---", "|---|---|", "[ref]: /to"]


def random_text(rng):
    words = rng.sample(WORDS, rng.randint(4, len(WORDS)))
    prefixes = ["", "", "", "## ", *rng.sample(PREFIXES, 3)]
    lines = [
        rng.choice(prefixes)
        + (rng.choice(LINES) if rng.random() < 0.3 else "".join(rng.choices(words, k=8)))
        for _ in range(rng.randint(1, 6))
    ]
    return "\n".join(lines) + "\n\n[ref]: /to\n"


def test_generated_markdown():
    assert [
        fault for seed in range(1000) for fault in faults(random_text(random.Random(seed)))
    ] == []
