"""Documents, splitters, models and arguments as users really give them."""

from collections import defaultdict
from datetime import date
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core import SimpleDirectoryReader
from llama_index.core.node_parser import MarkdownNodeParser, TokenTextSplitter

from crumbsplit import OptionError
from crumbsplit.sync import SyncError
from tests.sync.rigs import page, vector_of

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay")}


def test_pages_of_a_source_belong_together_wherever_they_come(rig):
    def pages():
        texts = ["# Kiln\n\nIt is hot.", "It cools at night."]
        return [rig.document(texts[at], source=name, page=at) for name in "ab" for at in (0, 1)]

    a0, a1, b0, b1 = pages()
    rig.index.sync(iter([a0, b0, a1, b1]), rig.store)
    assert rig.held() == rig.split(pages())
    assert all("Kiln" in text for _, text, *_ in rig.held())


def test_a_document_given_twice_has_its_rows_twice(rig):
    rig.index.sync(2 * rig.documents(FILES), rig.store)
    assert (rig.held(), len(rig.model.texts)) == (sorted(2 * rig.fresh(FILES)), 3)
    assert rig.sync(FILES).rows_deleted == 3
    assert rig.held() == rig.fresh(FILES)


def test_a_loader_that_fails_halfway_changes_nothing(rig):
    def loader():
        yield rig.document(page("elm"), source="a.md")
        raise OSError("the share went away")

    rig.sync(FILES)
    with pytest.raises(OSError, match="went away"):
        rig.index.sync(loader(), rig.store, prune=True, force=True)
    assert rig.held() == rig.fresh(FILES)


def test_documents_are_left_as_given_and_a_loader_may_reuse_its_metadata(rig):
    def loader():
        shared = {}
        for name, text in FILES.items():
            shared["source"] = name
            given.append(rig.document(text))
            given[-1].metadata = shared
            yield given[-1]

    given = []
    rig.index.sync(loader(), rig.store)
    assert rig.held() == rig.fresh(FILES)
    assert not any("source" in getattr(one, "excluded_embed_metadata_keys", ()) for one in given)


@pytest.mark.parametrize(
    ("source_key", "source"),
    [(None, "https://x.test/a"), ("version", "7"), (lambda one: one.metadata["source"], "crawl")],
)
def test_the_source_is_the_key_given_else_the_url_else_the_file(rig, source_key, source):
    index = rig.new_index(source_key=source_key)
    document = rig.document(page("ash"), source="crawl", url="https://x.test/a", version=7)
    index.sync([document], rig.store)
    assert index.remove([source], rig.store).rows_deleted == 1


@pytest.mark.parametrize(
    ("metadata", "source_key", "message"),
    [
        ({"name": "c.md"}, None, r"Document 3 has no source: put one of .*\['name'\]"),
        ({"source": ""}, None, "has no source"),
        ({"source": "c.md"}, "sorce", "source_key='sorce' must give one"),
        ({"source": "\udcff.md"}, None, "not valid Unicode"),
        ({"source": "c.md", "tags": {"x"}}, None, "'c.md' cannot be saved as JSON: .* set"),
    ],
)
def test_bad_metadata_is_refused_before_any_change(rig, metadata, source_key, message):
    documents = [*rig.documents(FILES), rig.document("Text.", **metadata)]
    with pytest.raises(SyncError, match=message):
        rig.new_index(source_key=source_key).sync(documents, rig.store)
    assert not rig.held() and not rig.model.texts


def test_a_lone_surrogate_that_a_splitter_passes_on_names_its_source(rig):
    is_langchain = hasattr(rig.index, "embeddings")
    splitter = RecursiveCharacterTextSplitter() if is_langchain else MarkdownNodeParser()
    with pytest.raises(SyncError, match=r"'c\.md' is not valid Unicode: it holds '\\ud800'"):
        rig.index.sync(rig.documents(FILES | {"c.md": "Half \ud800."}), rig.store, splitter)
    assert not rig.held() and not rig.model.texts


def test_metadata_that_is_json_need_not_pickle(rig):
    rig.index.sync(rig.documents(FILES, version=defaultdict(lambda: 0, major=1)), rig.store)
    assert rig.held() == rig.fresh(FILES, version={"major": 1})


def test_paths_and_dates_are_stored_as_strings(any_rig):
    rig = any_rig
    rig.index.sync([rig.document(page("ash"), source=Path("a.md"), version=date.min)], rig.store)
    assert rig.held() == rig.fresh({"a.md": page("ash")}, version="0001-01-01")
    assert rig.index.remove([Path("a.md")], rig.store).rows_deleted == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [("langchain-chroma", {}), ("llama-index-chroma", ["x"]), ("langchain-postgres", "\0")],
)
def test_metadata_that_a_store_rejects_blocks_no_other_run(open_rig, name, value):
    rig = open_rig(name)
    rig.sync(FILES)
    with pytest.raises(Exception, match=r"while writing rows of 'a\.md'"):
        rig.index.sync([rig.document(page("elm"), source="a.md", version=value)], rig.store)
    rig.sync({"c.md": page("ash")})
    assert rig.held() == rig.fresh(FILES | {"c.md": page("ash")})
    assert rig.sync({"a.md": page("elm")}).texts_embedded == 0


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda vectors: vectors[1:], "1 vectors for 2 texts"),
        (lambda vectors: [vectors[0], []], "an empty vector"),
        (lambda vectors: [vectors[0], [float("nan")] * 16], "NaN"),
        (lambda vectors: [vector[:8] for vector in vectors], "8 dimensions, and its other .* 16"),
    ],
)
def test_bad_vectors_are_not_saved(rig, spoil, message, monkeypatch):
    rig.sync({"b.md": FILES["b.md"]})
    with monkeypatch.context() as patch, pytest.raises(SyncError, match=message):
        patch.setattr(rig.model, "embed", lambda texts: spoil(list(map(vector_of, texts))))
        rig.sync(FILES)
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


def test_a_model_that_changes_its_argument_loses_no_row(open_rig):
    def embed(texts):
        vectors, texts[:] = list(map(vector_of, texts)), [text.lower() for text in texts]
        return vectors

    rig = open_rig("langchain-memory")
    rig.model.embed = embed
    rig.sync(FILES)
    assert rig.held() == rig.fresh(FILES)


def test_a_models_error_names_the_sources(rig):
    rig.model.embed = lambda texts: 1 / 0
    with pytest.raises(ZeroDivisionError, match=r"embedding texts of .* 'a\.md' to 'b\.md'"):
        rig.sync(FILES)


@pytest.mark.parametrize("vector", [[0.1, 1 / 3], np.array([0.1, 1 / 3], np.float32)])
def test_a_store_gets_exactly_the_numbers_that_the_model_gave(open_rig, vector):
    rig = open_rig("langchain-memory")
    rig.model.embed = lambda texts: np.array([vector for _ in texts])
    rig.sync({"a.md": "Text."})
    assert [one["vector"] for one in rig.store.store.values()] == [list(map(float, vector))]


def test_the_frameworks_own_splitters_work(open_rig):
    for name, splitter in (
        ("langchain-memory", RecursiveCharacterTextSplitter(chunk_size=30, chunk_overlap=0)),
        ("llama-index-memory", TokenTextSplitter(chunk_size=60, chunk_overlap=0)),
    ):
        rig = open_rig(name)
        rig.new_index(namespace=name).sync(rig.documents(FILES | {"e.md": ""}), rig.store, splitter)
        assert rig.held() == rig.split(rig.documents(FILES), splitter)


def test_files_from_llama_indexs_reader_share_vectors(open_rig, tmp_path):
    if version("llama-index-core").startswith("0.12."):
        pytest.skip("this release's reader needs llama-index-readers-file")
    rig = open_rig("llama-index-memory")
    for folder in ("v1", "v2"):
        (tmp_path / "docs" / folder).mkdir(parents=True)
        (tmp_path / "docs" / folder / "a.md").write_text(FILES["a.md"], newline="")
    reader = SimpleDirectoryReader(tmp_path / "docs", recursive=True)
    first, second = (rig.index.sync(reader.load_data(), rig.store) for _ in range(2))
    assert (first.rows_added, first.texts_embedded, second.rows_unchanged) == (4, 2, 4)
    for node in rig.store.docstore.docs.values():
        assert node.ref_doc_id == node.metadata["file_path"] and len(node.relationships) == 1


def test_metadata_that_llama_index_embeds_is_part_of_the_text(open_rig):
    rig = open_rig("llama-index-memory")
    for author in ("first", "second"):
        assert rig.index.sync(rig.documents(FILES, author=author), rig.store).texts_embedded == 3
        assert rig.held() == rig.fresh(FILES, author=author)


@pytest.mark.parametrize("option", [{"dedup_scope": "corpus"}, {"drop_boilerplate": True}])
def test_a_splitter_that_looks_across_sources_is_refused(rig, option):
    with pytest.raises(OptionError, match=f"{next(iter(option))}.*Leave it out"):
        rig.index.sync(rig.documents(FILES), rig.store, rig.splitter(**option))


def test_wrong_arguments(rig):
    documents = rig.documents(FILES)
    for error, message, call in (
        (TypeError, "no option 'cleanup'", lambda: rig.sync(FILES, cleanup="full")),
        (TypeError, "prune must be bool", lambda: rig.sync(FILES, prune="no")),
        (TypeError, "gave a str", lambda: rig.index.sync(["Text."], rig.store)),
        (TypeError, "store must be", lambda: rig.index.sync(rig.store, documents)),
        (TypeError, "put it in a list", lambda: rig.index.remove("a.md", rig.store)),
        (TypeError, "not str", lambda: rig.module.SyncedIndex(rig.ledger, "name", model="name")),
        (OptionError, "model must not be empty", lambda: rig.new_index(model="")),
        (OptionError, "path of a file", lambda: rig.new_index(":memory:")),
        (OptionError, "batch_size", lambda: rig.new_index(batch_size=0)),
    ):
        with pytest.raises(error, match=message):
            call()
