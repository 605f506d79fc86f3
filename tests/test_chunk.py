import dataclasses
import json
import pickle
import uuid

import pytest

from crumbsplit import Chunk, Chunker, Quality, Removed
from tests.helpers import ROOT, read, split

STORED = ROOT / "tests" / "data" / "records-v1.jsonl"
STORED_FROM = "# Guide\n\n## A\n\nSame text.\n\n## B\n\nSame text.\f## C\n\n| a |\n|---|\n| é |\n"


@pytest.mark.parametrize("text", ["", " \n\t\n", "\ufeff", "\xa0\n", "\f"])
def test_blank_text_gives_no_chunks(text):
    assert split(text) == []


def test_what_a_split_returns_is_as_frozen_as_what_the_constructors_make():
    result = Chunker().split("# A\n\nOne.\n\n<!-- aside -->\n\nTwo.")
    for value in (*result.chunks, *result.removed):
        assert {value} == {dataclasses.replace(value), pickle.loads(pickle.dumps(value))}
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, dataclasses.fields(value)[0].name, "")
    assert (type(result.chunks[0]), type(result.removed[0])) == (Chunk, Removed)


def test_uuid_is_a_version_5_uuid_over_source_text_and_occurrence():
    first, second = (
        Chunker(dedup="off").split("# A\nx\n# B\n# A\n\nx.\n\n# A\nx", source="s").chunks[:2]
    )
    namespace = uuid.UUID("6f1d3c0a8b5e4d27a94c51e0c7b2f386")
    assert first.uuid == str(uuid.uuid5(namespace, f"s\0{first.text}\0{0}"))
    assert first.uuid != second.uuid


def test_uuid_ignores_position_but_not_headings_or_source():
    def key(text, source="s"):
        return Chunker().split(text, source=source).chunks[-1].uuid

    assert key("## A\n\nBody.") == key("Preface.\n\n## A\n\nBody.")
    assert len({key("## A\n\nBody."), key("## B\n\nBody."), key("## A\n\nBody.", "t")}) == 3


def test_equal_texts_get_distinct_uuids():
    assert [c.occurrence for c in split("# A\nx\n# A\nx", dedup="off", section_dedup="off")] == [
        0,
        1,
    ]
    mimic, real = split("Context: A\n\nBody.\n\n# A\n\nBody.")
    assert mimic.text == real.text and mimic.uuid != real.uuid


def test_stored_records_still_open_and_keep_their_keys():
    stored = [json.loads(line) for line in read(STORED).splitlines()]
    assert [Chunk.from_dict(record).to_dict() for record in stored] == stored
    fresh = Chunker().split(STORED_FROM, source="g.md").chunks
    assert [Chunk.from_dict(chunk.to_dict()) for chunk in fresh] == fresh
    younger = dict.fromkeys(["anchor", "section_span", "start_line", "end_line"])
    uncited = [dataclasses.replace(chunk, **younger) for chunk in fresh]
    assert [chunk.to_dict() for chunk in uncited] == stored


def stored_pickle(name):
    return pickle.loads((STORED.parent / f"{name}-v1.pickle").read_bytes())


def test_a_stored_chunk_and_result_still_open():
    chunk, result = stored_pickle("chunk"), stored_pickle("result")
    assert chunk == result.chunks[0] == Chunk.from_dict(json.loads(read(STORED).splitlines()[0]))
    assert result.stats.duplicates_prevented == 1


def test_chunks_are_frozen_and_picklable():
    (chunk,) = split("Text.")
    assert pickle.loads(pickle.dumps(chunk)) == chunk
    with pytest.raises(dataclasses.FrozenInstanceError):
        chunk.content_only = "other"


@pytest.mark.parametrize(
    ("text", "quality"),
    [
        ("Dr. Kay walked 1.5 miles. Then she", Quality(7, 2, True, True)),
        ('He said "stop."', Quality(3, 1, False, False)),
        ("- one\n- two", Quality(2, 2, False, False)),
        ("茶很好。喝吧！", Quality(5, 2, False, False)),
    ],
)
def test_quality(text, quality):
    assert split(text)[0].quality == quality


def test_spans_count_the_callers_bom_and_line_ends():
    text = "\ufeff# A\r\n\r\none\r\ntwo\0\r\n"
    (chunk,) = split(text)
    assert chunk.content_only == "one\ntwo\ufffd"
    assert [text[start:end] for start, end in chunk.spans] == ["one\r\ntwo\0"]
