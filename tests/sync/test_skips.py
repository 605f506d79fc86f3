"""A source is split again unless all that its rows are made from is known to be the same."""

import json
import os
import subprocess
import sys
import threading

import pytest
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.node_parser import TokenTextSplitter

from crumbsplit import langchain
from crumbsplit.adapters.settings import OPTION_TYPES
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength
from crumbsplit.sync import SyncReport, run
from crumbsplit.tokens.huggingface import huggingface_counter, load_tokenizer
from tests.helpers import ROOT
from tests.sync.rigs import page

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay")}
OTHER_VALUES = {
    "preset": None,
    "format": "text",
    "separators": ["Article"],
    "headers_to_split_on": [("#", "h1")],
    "encoding_name": "cl100k_base",
    "chunk_size": 1000,
    "chunk_overlap": 0,
    "target_size": 700,
    "min_size": 10,
    "max_size": 900,
    "length_function": lambda text: len(text.split()),
    "overlap": 5,
    "flush_level": 1,
    "inline_size": 3,
    "bind": False,
    "oversized": "keep",
    "context": False,
    "dedup": "off",
    "dedup_window": 2,
    "section_dedup": "off",
    "page_marker": "^---$",
    "markup": "keep",
    "prefix": "passage: ",
    "anchors": "sphinx",
    "group_by": lambda metadata: 1,
}
REFUSED = {"dedup_scope", "drop_boilerplate"}


@pytest.fixture
def splits(rig, monkeypatch):
    """Syncs, checks the store, and gives the number of sources that were split."""
    calls, split_source = [], run.split_source
    monkeypatch.setattr(run, "split_source", lambda *a: calls.append(a) or split_source(*a))

    def splits(splitter=None, documents=lambda: rig.documents(FILES), **flags):
        calls.clear()
        splits.report = rig.index.sync(documents(), rig.store, splitter, **flags)
        count = len(calls)
        assert flags.get("dry_run") or rig.held() == rig.split(documents(), splitter)
        return count

    return splits


def test_only_changed_sources_are_split_and_the_figures_count_all(rig, splits):
    assert (splits(), splits(), splits(rig.splitter())) == (2, 0, 0)
    assert splits.report == SyncReport(2, 0, 0, 0, 3, 0, 0, 0, 0)
    assert splits(rewrite=True) == 0 and splits.report.rows_added == 3
    assert splits(documents=lambda: rig.documents(FILES | {"b.md": page("elm")})) == 1
    assert splits() == 1
    rig.index.remove(["a.md"], rig.store)
    assert splits() == 1


def test_each_option_counts(rig, splits):
    """An option that is no switch must be added to OTHER_VALUES."""
    splits(rig.splitter(max_size=1000, separators=["Part."]))
    for name in sorted(OPTION_TYPES.keys() - REFUSED):
        splitter = rig.splitter(max_size=1000, separators=["Part."])
        setattr(splitter, name, OTHER_VALUES.get(name, True))
        assert splits(splitter, dry_run=True) == 2 and splits.report.settings_changed, name
    assert splits(rig.splitter(max_size=1000, separators=["Part."]), dry_run=True) == 0


def test_the_frameworks_options_and_the_algorithm_count(rig, splits, monkeypatch):
    splits()
    own = {"add_start_index": True} if rig.module is langchain else {"include_prev_next_rel": False}
    assert (splits(rig.splitter(**own)), splits()) == (2, 2)
    monkeypatch.setattr("crumbsplit.chunker.ALGORITHM_VERSION", 0)
    assert (splits(), splits()) == (2, 0)


def test_metadata_and_each_page_and_their_order_count(rig, splits):
    def pages(*words, **metadata):
        return lambda: [rig.document(page(word), source="a.md", **metadata) for word in words]

    for documents in (
        pages("ash", "bark"),
        pages("bark", "ash"),
        pages("elm", "ash"),
        pages("ash"),
        pages("ash", version=1),
        pages("ash", version="1"),
    ):
        assert (splits(None, documents), splits(None, documents)) == (1, 0)


def test_what_llama_index_embeds_counts(open_rig):
    rig = open_rig("llama-index-memory")
    for change in ({}, {"excluded_embed_metadata_keys": []}, {"text_template": "{content}!"}):
        document = rig.document(page("ash"), source="a.md", version=1).model_copy(update=change)
        assert rig.index.sync([document], rig.store).rows_added == 1


def test_a_length_functions_state_counts(rig, splits):
    def scaled(factor):
        return rig.splitter(max_size=500, length_function=lambda text: factor * len(text))

    assert [splits(scaled(factor)) for factor in (1, 1, 2)] == [2, 0, 2]


def test_llama_indexs_global_tokenizer_counts(open_rig, monkeypatch):
    rig = open_rig("llama-index-memory")

    def sync():
        return rig.index.sync(rig.lazy(FILES), rig.store, rig.splitter(chunk_size=500))

    sync(), sync()
    assert len(rig.loaded) == 2
    monkeypatch.setattr("llama_index.core.global_tokenizer", list)
    assert sync().settings_changed and len(rig.loaded) == 4


@pytest.mark.parametrize("wrap", [lambda length: length, lambda length: lambda text: length(text)])
def test_a_tokenizers_file_counts(rig, splits, wrap):
    def splitter(pre_tokenizer):
        model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
        settings = {"version": "1.0", "model": model, "pre_tokenizer": {"type": pre_tokenizer}}
        (file := rig.folder / "tokenizer.json").write_text(json.dumps(settings))
        load_tokenizer.cache_clear(), huggingface_counter.cache_clear()  # as in a new process
        return rig.splitter(max_size=100, length_function=wrap(HuggingFaceLength(str(file))))

    kinds = ("Whitespace", "Whitespace", "WhitespaceSplit")
    assert [splits(splitter(kind)) for kind in kinds] == [2, 0, 2]


def test_an_installed_functions_file_counts(tmp_path):
    (folder := tmp_path / "site-packages").mkdir()
    code = "import app, crumbsplit.adapters.digests as f; print(f.describe(app.size))"

    def described(factor):
        (folder / "app.py").write_text(f"def size(text): return {factor} * len(text)")
        environment = os.environ | {"PYTHONPATH": str(folder)}
        return subprocess.check_output([sys.executable, "-Bc", code], env=environment, cwd=ROOT)

    assert described(1) == described(1) != described(2)


def test_settings_that_cannot_be_seen_are_never_trusted(rig, splits):
    lock, patched = threading.Lock(), rig.splitter()
    vars(patched)["split_text"] = patched.split_text
    for splitter in (
        type("Subclass", (type(patched),), {})(preset="retrieval"),
        patched,
        rig.splitter(max_size=500, length_function=lambda text: lock and len(text)),
    ):
        assert (splits(splitter), splits(splitter), splits.report.settings_changed) == (2, 2, False)
    assert splits() == 2


def test_a_subclass_of_a_named_length_function_counts(rig, splits):
    class Doubled(TiktokenLength):
        def __call__(self, text):
            return 2 * len(text)

    lengths = (TiktokenLength(), TiktokenLength(), Doubled())
    assert [splits(rig.splitter(max_size=500, length_function=f)) for f in lengths] == [2, 0, 2]


def test_the_report_says_when_another_splitter_was_changed_or_left_out(rig):
    kind = RecursiveCharacterTextSplitter if rig.module is langchain else TokenTextSplitter

    def sync(size, **flags):
        return rig.index.sync(rig.documents(FILES), rig.store, kind(chunk_size=size), **flags)

    assert [sync(size).settings_changed for size in (500, 500, 600)] == [False, False, True]
    assert not rig.sync({}, rewrite=True).settings_changed and not sync(600).settings_changed
    assert "settings differ from the last run's" in str(rig.sync(FILES, dry_run=True))
    assert rig.sync(FILES).settings_changed and not rig.sync(FILES).settings_changed


def test_the_report_and_the_index_name_the_sources(rig):
    assert rig.index.sources() == [] and not rig.ledger.exists()
    rig.sync({f"{name}.md": page(name) for name in "abcd"})
    files = {"e.md": page("e"), "a.md": page("a"), "b.md": page("elm"), "c.md": "", "f.md": ""}
    report = rig.sync(files, prune=True)
    names = report.added, report.changed, report.emptied, report.removed
    assert names == (("e.md",), ("b.md",), ("c.md",), ("d.md",))
    assert str(report).endswith("Emptied:    'c.md'")
    assert rig.index.sources() == ["a.md", "b.md", "e.md"]
    assert rig.new_index(namespace="other").sources() == []


def test_transformations_and_pipelines_are_refused(rig):
    parser = TokenTextSplitter()
    for wrong in ([parser], IngestionPipeline(transformations=[parser])):
        with pytest.raises(TypeError, match=r"must be (a TextSplitter|one node parser.*parser\))"):
            rig.index.sync(rig.documents(FILES), rig.store, wrong)
