import re

import pytest

from crumbsplit import Chunker, OptionError
from tests.helpers import read

HEADED = "# Kiln\n\nIt is hot.\n"
SCRIPT = "# Fire it.\n\ndef fire(kiln):\n    kiln.heat(900)\n    return kiln\n"


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("a.md", "It is hot.", "markdown"),
        ("A.MDX", SCRIPT, "markdown"),
        *[(name, HEADED, "text") for name in ("a.py", "x/Makefile", "a.log", "a.rst", "a.adoc")],
        *[(name, HEADED, "markdown") for name in (None, "a.txt", "a.pdf", "a.csv", "a.html")],
        ("https://a.org/plot.js", HEADED, "markdown"),
        (None, "\ufeff" + HEADED.replace("\n", "\r\n"), "markdown"),
        (None, "See [it](https://a.org/b).", "markdown"),
        (None, "It is **hot** now.", "markdown"),
        (None, "| a | b |\n|---|---|\n| 1 | 2 |", "markdown"),
        (None, "---\ntitle: Kiln\n---\nIt is hot.", "markdown"),
        (None, "!!! note\n\n    It is hot.", "markdown"),
        (None, SCRIPT, "text"),
        (None, "It is hot.\n===\n\n- one\n- two", "text"),
        (None, "The terms are these:\n\n# Copyright Ann\n# All rights kept\n\nThat is so.", "text"),
        (None, "Call table[0](x) or 2**8**2 for it.", "text"),
        (None, "---\nkind: Oven\n---\nkind: Shelf\nspec:\n  rows: 3", "text"),
    ],
)
def test_the_name_decides_and_else_the_content(source, text, expected):
    assert Chunker().split(text, source=source).format == expected


def test_a_given_format_holds_whatever_the_name():
    assert Chunker(format="text").split(HEADED, source="a.md").chunks[0].breadcrumbs == ("a",)
    assert Chunker(format="markdown").split(HEADED, source="a.py").chunks[0].breadcrumbs == (
        "Kiln",
    )
    with pytest.raises(OptionError, match="format"):
        Chunker(format="rst")


def test_real_markdown_with_a_heading_is_known_without_its_name(data):
    texts = [read(path) for path in data.glob("corpus/*/docs/**/*.md")]
    headed = [text for text in texts if re.search(r"(?m)^#{1,6} ", text)]
    missed = sum(Chunker().split(text).format != "markdown" for text in headed)
    assert len(headed) > 1000 and missed <= 0.005 * len(headed)
