"""Small inputs with their right results. Each stands for a kind of fault.

A case has `markdown` or `pages`, `options` for `Chunker`, and `expect`, whose keys name the
methods of `Expectations`.
"""

import json

import pytest

from crumbsplit import Chunker
from tests import guarantees
from tests.helpers import ROOT, read

CASES = {
    f"{path.stem}/{case['name']}": case
    for path in sorted((ROOT / "tests" / "data" / "cases").glob("*.json"))
    for case in json.loads(read(path))
}


class Expectations:
    def __init__(self, chunks, options):
        self.chunks = chunks
        self.options = options

    def _holding(self, text):
        return [chunk for chunk in self.chunks if text in chunk.content_only]

    def _embedding(self, texts):
        return [chunk for chunk in self.chunks if all(text in chunk.text for text in texts)]

    def together(self, text):
        assert self._holding(text)

    def apart(self, pair):
        left, right = map(self._holding, pair)
        assert left and right and not set(left) & set(right)

    def count(self, entry):
        text, count = entry
        assert len(self._holding(text)) == count

    def breadcrumbs(self, entry):
        text, path = entry
        assert [list(chunk.breadcrumbs) for chunk in self._holding(text)[:1]] == [path]

    def page(self, entry):
        text, page = entry
        assert any(chunk.page_number <= page <= chunk.page_end for chunk in self._holding(text))

    def same_chunk(self, texts):
        assert self._embedding(texts)

    def never_same_chunk(self, texts):
        assert not self._embedding(texts)

    def absent(self, text):
        assert not self._embedding([text])

    def never_breadcrumb(self, text):
        assert not any(text in title for chunk in self.chunks for title in chunk.breadcrumbs)

    def max_len(self, holds):
        sizes = [self.options.length_function(chunk.text) for chunk in self.chunks]
        assert (max(sizes) <= self.options.max_size) == holds


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    case = CASES[name]
    chunker = Chunker(**case["options"])
    if "pages" in case:
        text, result = "\f".join(case["pages"]), chunker.split_pages(case["pages"])
    else:
        text, result = case["markdown"], chunker.split(case["markdown"], source=case.get("source"))
    guarantees.check_all(text, chunker, result, case.get("source"))
    expectations = Expectations(result.chunks, chunker.options)
    assert case["expect"]
    for key, entries in case["expect"].items():
        for entry in entries if isinstance(entries, list) else [entries]:
            getattr(expectations, key)(entry)
