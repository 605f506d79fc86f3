"""Small inputs that other splitters get wrong."""

import json

import pytest

from crumbsplit import Chunker
from tests import guarantees
from tests.helpers import ROOT, read

CASES = json.loads(read(ROOT / "tests" / "data" / "cases.json"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case):
    chunker, expect = Chunker(**case["options"]), case["expect"]
    chunks = guarantees.check_all(case["markdown"], chunker).chunks

    def holding(text):
        return [chunk for chunk in chunks if text in chunk.content_only]

    for text in expect.get("together", []):
        assert holding(text)
    for left, right in expect.get("apart", []):
        assert holding(left) and holding(right)
        assert not set(holding(left)) & set(holding(right))
    for text, count in expect.get("count", []):
        assert len(holding(text)) == count
    for text, path in expect.get("breadcrumbs", []):
        assert [list(chunk.breadcrumbs) for chunk in holding(text)] == [path]
    for text in expect.get("never_breadcrumb", []):
        assert not any(text in title for chunk in chunks for title in chunk.breadcrumbs)
    if expect.get("max_len"):
        assert all(len(chunk.text) <= chunker.options.max_size for chunk in chunks)
