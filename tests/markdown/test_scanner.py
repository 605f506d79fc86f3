import random

import pytest
from hypothesis import given

from crumbsplit.markdown.blocks.scanner import scan
from tests import generate, properties


@given(generate.markdown)
def test_the_scanner_agrees_with_the_parser(text):
    properties.scanner_is_exact(text)


def test_the_scanner_agrees_with_the_parser_on_many_seeds():
    for seed in range(6000):
        properties.scanner_is_exact(generate.random_markdown(random.Random(seed)))


@pytest.mark.parametrize(
    "text",
    [
        "# Title\nText\nwraps.\n- list\n\n***",
        "- a\n  - b\nlazy\n- c\n\n  ```\n  code\n  ```\n",
        "9. a\n10. b\n\n    more\n",
        "> quote\n> on\n\n    code\n",
        "Text\na | b\n--|--\n1 | 2\n",
        "!!! note\n    body\n\n:::tip\ntext\n:::\n\n<!-- c -->\n<div>\n\n$$\nx\n$$\n",
    ],
)
def test_common_blocks_take_the_fast_path(text):
    def fail(text, start):
        pytest.fail(f"fell back at {text[start:]!r}")

    scan(text, 0, fail)
    properties.scanner_is_exact(text)
