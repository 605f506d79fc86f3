"""What release 0.2 stored (`*-v2.*`) still opens, and works as if it were made today."""

import dataclasses
import json
import pickle

import pytest
from langchain_core.documents import Document
from llama_index.core import Document as LlamaDocument

from crumbsplit import Chunk, Chunker
from crumbsplit.corpus import split_corpus
from crumbsplit.langchain import DistinctRetriever, SemanticBufferSplitter
from crumbsplit.llama_index import DedupNodeParser, DistinctPostprocessor
from tests.helpers import ROOT, read, records

STORED = ROOT / "tests" / "data"
TEXT = "# Kiln\n\n## Small\n\nWear [gloves](g.md).\n\n## Large\n\nWear [gloves](g.md).\n"
OPTIONS = {"preset": "retrieval", "max_size": 300, "prefix": "passage: "}


def unpickled(name):
    return pickle.loads((STORED / f"{name}.pickle").read_bytes())


def test_records_and_a_result_are_todays_less_the_lines():
    fresh = Chunker(**OPTIONS).split(TEXT, source="kiln.md")
    chunks = [dataclasses.replace(chunk, start_line=None, end_line=None) for chunk in fresh.chunks]
    stored, result = records(read(STORED / "records-v2.jsonl")), unpickled("result-v2")
    assert [Chunk.from_dict(record) for record in stored] == result.chunks == chunks
    assert [chunk.to_dict() for chunk in chunks] == stored
    assert (result.removed, result.stats) == (fresh.removed, fresh.stats)
    assert "Wear gloves." in result._repr_html_()


def test_a_chunker():
    stored, fresh = unpickled("chunker-v2"), Chunker(**OPTIONS)
    assert stored.options == fresh.options and stored.split(TEXT) == fresh.split(TEXT)


def test_a_splitter():
    stored, fresh = unpickled("splitter-v2"), SemanticBufferSplitter(stable_ids=True, **OPTIONS)
    documents = [Document(TEXT, metadata={"source": "kiln.md"})]
    assert stored.split_documents(documents) == fresh.split_documents(documents)
    assert vars(stored).keys() == vars(fresh).keys()


def test_a_parser_from_a_pickle_and_from_json():
    fresh = DedupNodeParser(stable_ids=True, **OPTIONS)
    documents = [LlamaDocument(text=TEXT, metadata={"source": "kiln.md"})]
    serialised = json.loads(read(STORED / "parser-v2.json"))
    for stored in (unpickled("parser-v2"), DedupNodeParser.from_dict(serialised)):
        assert stored.to_dict() == fresh.to_dict() and stored(documents) == fresh(documents)


def test_a_sync_report():
    report = unpickled("report-v2")
    assert report.texts_embedded == 1 and "1 added, 0 deleted" in str(report)


@pytest.mark.parametrize("name", ["run-v1", "run-v2"])
def test_a_corpus_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "kiln.md").write_text(TEXT)
    fresh = split_corpus("kiln.md", Chunker(max_size=300), dedup_scope="corpus")
    assert list(unpickled(name)) == list(fresh) != []


@pytest.mark.parametrize(
    ("name", "kind"),
    [("retriever-v2", DistinctRetriever), ("postprocessor-v2", DistinctPostprocessor)],
)
def test_the_distinct_classes(name, kind):
    stored = unpickled(name)
    assert type(stored) is kind and stored.k == 2
