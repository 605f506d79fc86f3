"""Sync knows where each row stands in its source, even if a subclass of our splitter made it."""

import pytest
from langchain_core.documents import Document
from llama_index.core import Document as Page

from crumbsplit.langchain import SemanticBufferSplitter
from crumbsplit.langchain import index as langchain
from crumbsplit.llama_index import DedupNodeParser
from crumbsplit.llama_index import index as llama_index
from crumbsplit.sync.places import split_source

TEXT = "# Pumps\n\nThe **first** pump is red.\n\nThe **second** pump is blue."


class Splitter(SemanticBufferSplitter):
    def split_documents(self, documents):
        self.was_called = True
        return super().split_documents(documents)


class Parser(DedupNodeParser):
    def _parse_nodes(self, nodes, show_progress=False, **kwargs):
        return super()._parse_nodes(nodes, show_progress)


@pytest.mark.parametrize("kind", [SemanticBufferSplitter, Splitter, DedupNodeParser, Parser])
def test_a_row_joins_the_one_before_without_its_context_line(kind):
    splitter = kind(preset="retrieval", max_size=40)
    if isinstance(splitter, DedupNodeParser):
        adapter, document = llama_index, Page(text=TEXT)
    else:
        adapter, document = langchain, Document(TEXT)
    _, second = split_source(adapter._Splitter(splitter), "a.md", [document], []).places
    assert second.seam == (len("Pumps\n\n"), "\n\n")
    assert kind is not Splitter or splitter.was_called
