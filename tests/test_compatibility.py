"""What release 0.2 stored (`*-v2.*`) still opens, and works as if it were made today."""

import dataclasses
import json
import pickle

from llama_index.core import Document as LlamaDocument

from crumbsplit import Chunk, Chunker
from crumbsplit.llama_index import DedupNodeParser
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
    assert (result.format, result._options) == ("markdown", fresh._options)


def test_a_parser_from_json():
    fresh = DedupNodeParser(stable_ids=True, **OPTIONS)
    documents = [LlamaDocument(text=TEXT, metadata={"source": "kiln.md"})]
    stored = DedupNodeParser.from_dict(json.loads(read(STORED / "parser-v2.json")))
    assert stored.to_dict() == fresh.to_dict() and stored(documents) == fresh(documents)
