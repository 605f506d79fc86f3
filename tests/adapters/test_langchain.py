import asyncio
import pickle

import pytest
from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.indexing import InMemoryRecordManager, index
from langchain_core.stores import InMemoryStore
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import TextSplitter

from crumbsplit import Chunker, OptionError, SemanticBufferSplitter
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength
from tests.helpers import EXAMPLES, MODEL, blocks, prose, read, table

try:
    from langchain_classic.retrievers import ParentDocumentRetriever
except ImportError:
    from langchain.retrievers import ParentDocumentRetriever

KILN = read(EXAMPLES / "kiln.md")
LONG = blocks("# Kiln", "## Log", prose(3000), table(3000), "<|endoftext|>")


def document(text, **metadata):
    return Document(text, metadata=metadata)


def store():
    return InMemoryVectorStore(DeterministicFakeEmbedding(size=8))


def test_every_entry_point_gives_the_cores_chunks_and_keeps_no_state():
    class Loader(BaseLoader):
        def lazy_load(self):
            yield document(KILN, source="kiln.md")

    splitter, inputs = SemanticBufferSplitter(), Loader().load()
    documents = splitter.split_documents(iter(inputs))
    assert isinstance(splitter, TextSplitter)
    assert [one.page_content for one in documents] == [c.text for c in Chunker().split(KILN).chunks]
    assert splitter.split_text(KILN) == [one.page_content for one in documents]
    assert splitter.transform_documents(inputs) == documents
    assert asyncio.run(splitter.atransform_documents(inputs)) == documents
    assert Loader().load_and_split(splitter) == documents
    assert pickle.loads(pickle.dumps(splitter)).split_documents(inputs) == documents


def test_output_follows_langchains_conventions():
    splitter, metadata = SemanticBufferSplitter(), {"tags": ["a"]}
    first, second, *_ = splitter.create_documents([KILN], [metadata])
    first.metadata["tags"].append("b")
    assert second.metadata["tags"] == metadata["tags"] == ["a"] and first.id is None
    assert len(splitter.create_documents(["a", " ", "b"], [])) == 2
    with pytest.raises(IndexError):
        splitter.create_documents(["a", "b"], [{}])


def test_default_metadata_is_flat_and_alike_on_every_chunk():
    for one in SemanticBufferSplitter().create_documents([KILN, "No heading.\ud800"]):
        assert {key: type(value) for key, value in one.metadata.items()} == {
            "breadcrumbs": str,
            "chunk_type": str,
            "content_md5": str,
        }


def test_opt_in_metadata():
    flags = {"add_positions": True, "add_front_matter": True, "add_dedup_metrics": True}
    text = "---\ntags: [a]\nday: 2024-01-02\nnone:\n---\n# A\n\nSame.\n\n# A\n\nSame.\n"
    (one,) = SemanticBufferSplitter(**flags).create_documents([text])
    assert text[one.metadata["start_index"] : one.metadata["end_index"]] == "Same."
    assert one.metadata["dedup_sections_removed"] == 2 and one.metadata["chunk_index"] == 0
    assert [one.metadata[f"front_matter_{key}"] for key in ("tags", "day", "none")] == [
        '["a"]',
        "2024-01-02",
        "",
    ]


def test_start_index_locates_each_copy_of_the_content():
    splitter = SemanticBufferSplitter(add_start_index=True, dedup="off")
    documents = splitter.create_documents(["# A\nSame.\n# B\nSame."])
    assert [one.metadata["start_index"] for one in documents] == [4, 14]


def test_chunk_size_is_a_hard_limit_in_characters():
    splitter = SemanticBufferSplitter(chunk_size=1000, chunk_overlap=100)
    texts = splitter.split_text(LONG)
    assert 950 < max(map(len, texts)) <= 1000
    assert texts[1].split("\n\n")[1][:50] in texts[0][-100:]
    assert max(map(len, SemanticBufferSplitter(150).split_text(LONG))) <= 150
    assert max(map(len, SemanticBufferSplitter(max_size=1000).split_text(LONG))) > 3000


def test_sizes_are_none_unless_given_and_twins_clear_each_other():
    splitter = SemanticBufferSplitter(chunk_size=500)
    assert (splitter.max_size, splitter.target_size) == (None, None)
    splitter.max_size = 1000
    assert (splitter.chunk_size, splitter.chunker.options.target_size) == (None, 600)
    with pytest.raises(OptionError, match="chunk_size must be at least 1"):
        splitter.chunk_size = 0
    assert splitter.max_size == 1000


def test_wrong_arguments_are_explained():
    with pytest.raises(OptionError, match="give only one"):
        SemanticBufferSplitter(chunk_size=500, max_size=500)
    with pytest.raises(TypeError, match="no option 'chunksize'"):
        SemanticBufferSplitter(chunksize=500)
    with pytest.raises(OptionError, match="needs max_size or target_size"):
        SemanticBufferSplitter.from_tiktoken_encoder("cl100k_base")


def test_token_limits_hold():
    by_tiktoken = SemanticBufferSplitter.from_tiktoken_encoder(model_name="gpt-4", chunk_size=100)
    assert 60 <= max(map(TiktokenLength(), by_tiktoken.split_text(LONG))) <= 100
    by_model = SemanticBufferSplitter.for_model(MODEL)
    assert 150 <= max(map(HuggingFaceLength(MODEL), by_model.split_text(LONG))) <= 256


def test_from_huggingface_tokenizer():
    transformers = pytest.importorskip("transformers", reason="absent beside the oldest versions")
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    splitter = SemanticBufferSplitter.from_huggingface_tokenizer(tokenizer, chunk_size=100)
    assert 60 <= max(len(tokenizer.tokenize(text)) for text in splitter.split_text(LONG)) <= 100


def test_dedup_is_per_document_unless_asked():
    assert len(SemanticBufferSplitter().create_documents(["Same.", "Same."])) == 2
    splitter = SemanticBufferSplitter(dedup_scope="corpus")
    assert [len(splitter.create_documents(["Same.", "Same."])) for _ in range(2)] == [1, 1]


def test_stable_ids_cover_source_and_page():
    splitter = SemanticBufferSplitter(stable_ids=True)
    inputs = [document("Same.", source="a"), document("Same.", source="a")]
    inputs += [document("Same.", source="a", page=page) for page in (0, 1)]
    ids = [one.id for one in splitter.split_documents(inputs)]
    assert len(set(ids)) == 4 and ids[0] == Chunker().split("Same.", source="a").chunks[0].uuid
    assert ids[3] == splitter.split_documents(inputs[3:])[0].id
    for key in ("url", "source_url", "sourceURL"):
        for metadata in ({key: "a"}, {key: "b", "source": "a"}):
            assert splitter.create_documents(["Same."], [metadata])[0].id == ids[0]
    with pytest.raises(OptionError, match="stable_ids needs a source"):
        splitter.create_documents(["Text."])


@pytest.mark.parametrize(
    ("metadata", "carries"),
    [
        (lambda page: {"source": "a.pdf", "page": page}, True),
        (lambda page: {"file_name": "a.pdf", "page_label": "i" * (page + 1)}, True),
        (lambda page: {"file_path": "a.pdf", "source": str(page + 1)}, True),
        (lambda page: {"file_path": "a.pdf", "page_number": page + 1}, True),
        (lambda page: {"source": "a.pdf", "page": 5 - page}, False),
        (lambda page: {"source": f"{page}.pdf", "page": page}, False),
        (lambda page: {"source": "crawl"}, False),
        (lambda page: {"page": page}, False),
    ],
)
def test_headings_carry_between_pages_of_one_file(metadata, carries):
    pages = ["## Top\n\n#### Deep\n\nOne.", "", "### Next\n\nTwo."]
    documents = SemanticBufferSplitter().create_documents(pages, [*map(metadata, range(3))])
    *above, last = documents[1].metadata["breadcrumbs"].split(" > ")
    assert (last, "Top" in above, "Deep" in above) == ("Next", carries, False)


def test_group_by_names_the_file():
    splitter = SemanticBufferSplitter(group_by=lambda metadata: metadata["book"])
    documents = splitter.create_documents(
        ["# A\nOne.", "Two.", "Three."], [{"book": b} for b in "xxy"]
    )
    assert [one.metadata["breadcrumbs"] for one in documents] == ["A", "A", ""]


def test_joined_pages_inherit_their_first_pages_metadata():
    pages = ["# A\n\nIt runs over", "the break.\n\n# B\n\nNew."]
    inputs = [document(text, source="a.pdf", page=page) for page, text in enumerate(pages)]
    assert len(SemanticBufferSplitter().split_documents(inputs)) == 3
    documents = SemanticBufferSplitter(join_pages=True, add_start_index=True).split_documents(
        inputs
    )
    assert documents[0].page_content == "Context: A\n\nIt runs over the break."
    keys = ("page", "page_number", "page_end", "start_index")
    assert [[one.metadata[key] for key in keys] for one in documents] == [
        [0, 1, 2, 5],
        [1, 2, 2, 17],
    ]


@pytest.mark.parametrize(
    ("key", "values", "others", "numbers"),
    [
        ("page", [4, 5, 7], {}, [5, 6, 8]),
        ("page", [1, 2, 3], {"total_pages": 9}, [2, 3, 4]),
        ("page", [1, 2, 3], {}, [1, 2, 3]),
        ("page_number", [5, 7, 8], {}, [5, 7, 8]),
        ("page_number", [0, 1, 2], {}, [0, 1, 2]),
        ("page_label", ["5", "6", "8"], {}, [5, 6, 8]),
        ("page_label", ["i", "ii", "1"], {}, [1, 2, 3]),
        ("page_label", ["9", "1", "2"], {}, [1, 2, 3]),
    ],
)
def test_joined_pages_keep_the_loaders_numbers(key, values, others, numbers):
    pages = ["# A\n\nIt runs over", "the break.", "# B\n\nNew."]
    metadatas = [{"source": "a.pdf", key: value, **others} for value in values]
    one, two = SemanticBufferSplitter(join_pages=True).create_documents(pages, metadatas)
    assert [
        one.metadata["page_number"],
        one.metadata["page_end"],
        two.metadata["page_end"],
    ] == numbers
    assert (one.metadata[key], two.metadata[key]) == (values[0], values[2])


def test_children_of_our_own_chunks_keep_their_breadcrumbs():
    retriever = ParentDocumentRetriever(
        vectorstore=store(),
        docstore=InMemoryStore(),
        parent_splitter=SemanticBufferSplitter(),
        child_splitter=SemanticBufferSplitter(chunk_size=300),
        child_metadata_fields=["breadcrumbs", "chunk_type"],
    )
    retriever.add_documents([document(KILN)])
    children = [record["text"] for record in retriever.vectorstore.store.values()]
    assert all(text.startswith("Context: Kiln handbook") for text in children)
    assert all(text.count("Context:") == 1 for text in children)
    fumes = next(text for text in children if "fumes between" in text)
    assert "Never open a kiln" in retriever.invoke(fumes)[0].page_content


def test_one_inserted_paragraph_re_embeds_one_chunk():
    sections = [f"## Part {number}\n\n{prose(300, f'kiln {number}')}" for number in range(50)]
    manager, vectors = InMemoryRecordManager("test"), store()

    def load():
        chunks = SemanticBufferSplitter().split_documents([document(blocks(*sections), source="a")])
        return index(chunks, manager, vectors, cleanup="incremental", source_id_key="source")

    assert load()["num_added"] == 50
    sections[2] += "\n\nA new paragraph."
    assert load() == {"num_added": 1, "num_updated": 0, "num_skipped": 49, "num_deleted": 1}


@pytest.mark.parametrize(
    ("key", "pages", "numbers"),
    [
        ("url", [0, 1, 2, 3], [1, 2, 3, 4]),
        ("url", [1, 2, 3], [1, 2, 3]),
        ("source", [0, 0, 1, 1, 2], [1, 1, 2, 2, 3]),
        ("source", [3, 2, 1], [3, 2, 1]),
    ],
)
def test_all_pages_of_one_file_are_counted_alike(key, pages, numbers):
    documents = [Document("Text.", metadata={key: "a.pdf", "page": page}) for page in pages]
    chunks = SemanticBufferSplitter(add_citations=True).split_documents(documents)
    assert [chunk.metadata["page_number"] for chunk in chunks] == numbers


def test_a_boolean_in_front_matter_becomes_a_string_since_redis_takes_none():
    splitter = SemanticBufferSplitter(add_front_matter=True)
    (chunk,) = splitter.create_documents(["---\ndraft: true\nweight: 1\n---\nText."])
    assert [chunk.metadata[f"front_matter_{key}"] for key in ("draft", "weight")] == ["true", 1]
