import asyncio
import json
import pickle
from functools import partial

import pytest
from llama_index.core import (
    Document,
    MockEmbedding,
    Settings,
    SimpleDirectoryReader,
    VectorStoreIndex,
)
from llama_index.core.ingestion import IngestionCache, IngestionPipeline
from llama_index.core.llms import MockLLM
from llama_index.core.node_parser import HierarchicalNodeParser, TextSplitter, get_leaf_nodes
from llama_index.core.query_engine import CitationQueryEngine
from llama_index.core.schema import ImageDocument, ImageNode, MetadataMode
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.utils import get_tokenizer
from llama_index.core.vector_stores import SimpleVectorStore

from crumbsplit import Chunker, DedupNodeParser, OptionError
from crumbsplit.adapters.settings import OPTIONS
from crumbsplit.sizing import HuggingFaceLength, TiktokenLength
from tests.helpers import EXAMPLES, MODEL, ROOT, blocks, prose, read, table

KILN = read(EXAMPLES / "kiln.md")
LONG = blocks("# Kiln", prose(9000), table(6000))
EXPECTED = [chunk.text for chunk in Chunker().split(KILN).chunks]


@pytest.fixture(autouse=True)
def offline_settings():
    before = dict(vars(Settings))
    Settings.llm, Settings.embed_model = MockLLM(), MockEmbedding(embed_dim=4)
    Settings.transformations = None  # or it keeps the parser that an earlier test used
    yield
    vars(Settings).update(before)


def parse(*documents, **options):
    return DedupNodeParser(**options).get_nodes_from_documents(documents)


def texts(nodes):
    return [node.text for node in nodes]


def tokens(text):
    return len(get_tokenizer()(text))


def numbered_id(prefix, index, parent):
    return f"{prefix}{index}"


def test_every_entry_point_gives_the_cores_chunks_and_keeps_no_state():
    parser, documents = DedupNodeParser.from_defaults(callback_manager=None), [Document(text=KILN)]
    assert isinstance(parser, TextSplitter) and set(OPTIONS) < set(DedupNodeParser.model_fields)
    assert parser.split_text(KILN) == EXPECTED
    assert texts(parser(documents, insert_batch_size=3, show_progress=True)) == EXPECTED
    assert texts(parser.get_nodes_from_documents(iter(documents))) == EXPECTED
    assert texts(asyncio.run(parser.acall(documents))) == EXPECTED


@pytest.mark.parametrize("context", [True, False])
def test_offsets_are_the_chunks_own(context):
    nodes = parse(Document(text="# Same.\nSame.\n# B\nSame."), dedup="off", context=context)
    assert [(node.start_char_idx, node.end_char_idx) for node in nodes] == [(8, 13), (18, 23)]


def test_our_metadata_is_neither_embedded_nor_sent_to_the_model():
    metadata = {"author": "Kay", "secret": ["x"]}
    parent = Document(text="# /users/{id}\n\nBody.", metadata=metadata, embedding=[1.0])
    parent.excluded_embed_metadata_keys = ["secret"]
    (node,) = parse(parent, add_positions=True)
    assert node.get_content(MetadataMode.EMBED) == "author: Kay\n\nContext: /users/{id}\n\nBody."
    assert "content_md5" not in node.get_content(MetadataMode.LLM)
    assert node.metadata["secret"] is not parent.metadata["secret"] and node.embedding is None
    assert parent.excluded_embed_metadata_keys == ["secret"]
    assert parse(parent, include_metadata=False)[0].metadata == {}


def test_inputs_with_one_id_keep_their_own_metadata():
    nodes = parse(*(Document(text="Text.", id_="same", metadata={"n": n}) for n in range(2)))
    assert [node.metadata["n"] for node in nodes] == [0, 1]


def test_relationships_are_linked_last_and_lead_to_the_root():
    root = Document(text=KILN, metadata={"author": "Kay"})
    children = parse(*parse(root), max_size=300)
    assert {node.ref_doc_id for node in children} == {root.id_}
    for node, following in zip(children, children[1:], strict=False):  # noqa: RUF007
        assert (node.next_node.node_id, node.next_node.hash) == (following.id_, following.hash)
        assert following.prev_node.node_id == node.id_
    assert parse(root, include_prev_next_rel=False)[0].next_node is None


def test_blank_documents_give_no_node_but_images_stay():
    assert parse(Document(text=" ")) == []
    (node,) = parse(ImageDocument(image="aGk="))
    assert isinstance(node, ImageNode) and parse(node) == [node]


def test_ids_come_from_id_func_or_are_stable():
    document = Document(text="Text.", metadata={"file_name": "a.md"})
    assert parse(document, id_func=partial(numbered_id, "n"))[0].id_ == "n0"
    uuid = Chunker().split("Text.", source="a.md").chunks[0].uuid
    assert parse(document, stable_ids=True)[0].id_ == uuid


def test_pages_carry_headings_or_are_joined():
    pages = [
        Document(text=text, metadata={"file_name": "a.pdf", "page_label": label})
        for label, text in (("i", "# A\n\nIt runs over"), ("ii", "the break."))
    ]
    assert texts(parse(*pages))[1] == "Context: A\n\nthe break."
    (node,) = parse(*pages, join_pages=True)
    assert node.text == "Context: A\n\nIt runs over the break."
    assert (node.ref_doc_id, node.metadata["page_label"], node.end_char_idx) == (
        pages[0].id_,
        "i",
        17,
    )


@pytest.mark.parametrize(("first", "numbers"), [(5, (5, 6)), (0, (1, 2))])
def test_joined_pages_keep_the_readers_numbers(first, numbers):
    pages = [
        Document(text=text, metadata={"file_path": "a.pdf", "page": page, "total_pages": 9})
        for page, text in enumerate(["It runs over", "the break."], start=first)
    ]
    (node,) = parse(*pages, join_pages=True)
    assert (node.metadata["page_number"], node.metadata["page_end"]) == numbers


@pytest.mark.parametrize(
    ("options", "measure", "limit"),
    [
        ({"chunk_size": 200}, tokens, 200),
        ({"chunk_overlap": 20, "oversized": "split"}, len, 2500),
        ({"chunk_overlap": 20, "max_size": 400, "oversized": "split"}, len, 400),
        ({"tokenizer": list}, len, 1024),
        ({"chunk_size": 100, "tokenizer": str.split}, lambda text: len(text.split()), 100),
        ({"oversized": "split"}, len, 2500),
    ],
)
def test_the_unit_follows_the_arguments(options, measure, limit):
    assert limit * 0.6 <= max(map(measure, DedupNodeParser(**options).split_text(LONG))) <= limit


@pytest.mark.parametrize(
    ("stored", "limit"), [({}, 1024), ({"preset": "retrieval"}, 256), ({"max_size": 300}, 300)]
)
def test_a_parser_stored_with_only_an_overlap_still_counts_tokens(stored, limit):
    data = DedupNodeParser(chunk_overlap=20, **stored).to_dict()
    assert DedupNodeParser.from_dict(data).chunker.options.length_function is len
    options = DedupNodeParser.from_dict(data | {"algorithm_version": 3}).chunker.options
    assert (options.max_size, options.length_function(LONG)) == (limit, tokens(LONG))


def test_for_model():
    parser = DedupNodeParser.from_json(DedupNodeParser.for_model(MODEL).to_json())
    assert 150 <= max(map(HuggingFaceLength(MODEL), parser.split_text(LONG))) <= 256


def test_a_models_window_covers_the_metadata_of_a_directory_reader(tmp_path):
    folder = tmp_path / "a-rather-long" / "path-to" / "the-documentation"
    folder.mkdir(parents=True)
    (folder / "kiln.md").write_text(
        blocks(*(prose(size, str(size)) for size in range(600, 1100, 25)))
    )
    try:
        documents = SimpleDirectoryReader(folder).load_data()
    except ImportError:
        pytest.skip("the oldest LlamaIndex reads no folder without llama-index-readers-file")
    nodes = DedupNodeParser.for_model(MODEL)(documents)
    embedded = [node.get_content(MetadataMode.EMBED) for node in nodes]
    assert all(text.startswith("file_path: ") for text in embedded)
    assert 200 <= max(map(HuggingFaceLength(MODEL), embedded)) <= 256


@pytest.mark.parametrize("join_pages", [False, True])
@pytest.mark.parametrize(
    "template", ["{metadata_str}\n\n{content}", "<{content}> {metadata_str}", "{content}{content}"]
)
def test_a_hard_limit_covers_what_is_embedded(template, join_pages):
    pages = [
        Document(
            text=prose(2000, f"kiln {page}") + "\n\n" + table(2000, f"row {page}"),
            metadata={"file_name": "a.pdf", "page": page, "note": "a b " * 10 * page, "raw": LONG},
            excluded_embed_metadata_keys=["raw"],
            text_template=template,
        )
        for page in (1, 3)
    ]
    nodes = parse(*pages, chunk_size=200, chunk_overlap=20, join_pages=join_pages)
    for found, limit in ((nodes, 200), (parse(*nodes, chunk_size=120), 120)):
        sizes = [tokens(node.get_content(MetadataMode.EMBED)) for node in found]
        assert 0.8 * limit <= max(sizes) <= limit


def test_metadata_that_leaves_no_room_is_an_error_only_under_a_hard_limit():
    metadata = {"url": "a.html", "summary": prose(3000)}
    document = Document(text=KILN, metadata=metadata)
    with pytest.raises(OptionError, match=r"'a\.html' takes .* excluded_embed_metadata_keys"):
        parse(document, chunk_size=100)
    assert texts(parse(document)) == EXPECTED
    assert parse(document, chunk_size=100, include_metadata=False)
    assert parse(Document(text="", metadata=metadata), chunk_size=100) == []


def test_wrong_arguments_are_explained():
    with pytest.raises(TypeError, match="no option 'chunksize'"):
        DedupNodeParser(chunksize=5)
    with pytest.raises(TypeError, match="max_size must be int"):
        DedupNodeParser(max_size="5")
    with pytest.raises(OptionError, match="give only one"):
        DedupNodeParser(chunk_size=500, max_size=500)


def test_as_the_global_node_parser():
    Settings.node_parser = DedupNodeParser(max_size=900)
    Settings.chunk_size, Settings.chunk_overlap = 100, 10
    assert (Settings.node_parser.max_size, Settings.chunk_size) == (None, 100)
    with pytest.raises(OptionError, match="chunk_size must be at least 1"):
        Settings.chunk_size = 0
    nodes = VectorStoreIndex.from_documents([Document(text=LONG)]).docstore.docs.values()
    assert all(node.text.startswith("Context: Kiln") and tokens(node.text) <= 100 for node in nodes)


def test_in_a_hierarchical_parser():
    levels = {"large": DedupNodeParser(), "small": DedupNodeParser(chunk_size=80)}
    parser = HierarchicalNodeParser.from_defaults(node_parser_ids=[*levels], node_parser_map=levels)
    leaves = get_leaf_nodes(parser.get_nodes_from_documents([Document(text=KILN)]))
    assert len(leaves) > len(EXPECTED)
    assert all(node.text.count("Context: Kiln") == 1 and node.parent_node for node in leaves)


def test_in_a_citation_engine():
    parser = DedupNodeParser()
    index = VectorStoreIndex.from_documents(
        [Document(text="# Kiln\n\nIt is hot.")], transformations=[parser]
    )
    (source,) = (
        CitationQueryEngine.from_args(index, text_splitter=parser).query("Hot?").source_nodes
    )
    assert source.text == "Source 1:\nContext: Kiln\n\nIt is hot.\n"


def test_pipeline_upserts_lose_nothing():
    vectors = SimpleVectorStore()
    pipeline = IngestionPipeline(
        transformations=[DedupNodeParser(), Settings.embed_model],
        docstore=SimpleDocumentStore(),
        vector_store=vectors,
    )
    pipeline.run(documents=[Document(text=KILN, id_="a")])
    assert pipeline.run(documents=[Document(text=KILN, id_="a")]) == []
    edited = Document(text=KILN + "\n## New\n\nText.", id_="a")
    assert texts(asyncio.run(pipeline.arun(documents=[edited])))[:-1] == EXPECTED
    assert len(vectors.data.embedding_dict) == len(EXPECTED) + 1


def test_pipeline_workers_keep_the_length_function():
    parser = DedupNodeParser(chunk_size=60, length_function=TiktokenLength())
    documents = [Document(text=KILN), Document(text=LONG)]
    nodes = IngestionPipeline(transformations=[parser]).run(documents=documents, num_workers=2)
    assert texts(nodes) == texts(parser(documents))


def test_the_pipeline_cache_tells_parsers_apart():
    class Scaled:
        def __init__(self, factor):
            self.factor = factor

        def __call__(self, text):
            return len(text) * self.factor

    def scaled(factor):
        return lambda text: len(text) * factor

    cache, document = IngestionCache(), Document(text=LONG)

    def run(**options):
        parser = DedupNodeParser(chunk_size=2000, **options)
        nodes = IngestionPipeline(transformations=[parser], cache=cache).run(documents=[document])
        assert texts(nodes) == parser.split_text(LONG)
        return [node.id_ for node in nodes]

    assert run() == run() != run(context=False)
    for function in (Scaled(1), Scaled(2), scaled(3), scaled(4), len):
        run(length_function=function)


@pytest.mark.parametrize(
    "code",
    [
        "def size(text, *, factor=FACTOR): return len(text) * factor",
        "def size(text): return len(text) * FACTOR",
        "def size(text): return sum(FACTOR for _ in text)",
        "def inner(): return FACTOR\nsize = lambda text: len(text) * inner()",
        "import functools\nsize = functools.cache(lambda text: len(text) * FACTOR)",
        "class C:\n f = FACTOR\n def __call__(self, text): return len(text) * self.f\nsize = C()",
        "import threading\no = threading.local()\no.f = FACTOR\nsize = lambda t: len(t) * o.f",
        "import os\nos.environ['F'] = 'x' * FACTOR\nsize = lambda t: len(t * len(os.environ['F']))",
    ],
)
def test_the_pipeline_cache_sees_a_functions_state_or_is_not_used(code, monkeypatch):
    monkeypatch.setenv("F", "")
    cache, document = IngestionCache(), Document(text=LONG)

    def run(factor):
        names = {"__name__": "settings", "FACTOR": factor}
        exec(code, names)
        parser = DedupNodeParser(chunk_size=2000, length_function=names["size"])
        nodes = IngestionPipeline(transformations=[parser], cache=cache).run(documents=[document])
        assert texts(nodes) == parser.split_text(LONG)
        return [node.id_ for node in nodes]

    first, _, again = run(1), run(2), run(1)
    assert (first == again) == ("threading" not in code and "environ" not in code)


def test_the_pipeline_cache_covers_the_global_tokenizer(monkeypatch):
    pipeline = IngestionPipeline(transformations=[DedupNodeParser(chunk_size=500)])
    documents = [Document(text=LONG)]
    before = pipeline.run(documents=documents)
    monkeypatch.setattr("llama_index.core.global_tokenizer", list)
    assert len(pipeline.run(documents=documents)) > 2 * len(before)


def test_serialised_parsers_round_trip():
    parser = DedupNodeParser(
        chunk_size=300, length_function=TiktokenLength(), bind=False, stable_ids=True
    )
    stored = json.loads(read(ROOT / "tests" / "data" / "parser-v1.json"))
    for copy in (
        DedupNodeParser.from_dict(parser.to_dict()),
        DedupNodeParser.from_dict(stored),
        pickle.loads(pickle.dumps(parser)),
    ):
        assert copy.to_dict() == parser.to_dict()
        assert copy.split_text(LONG) == parser.split_text(LONG)


def test_a_custom_function_must_be_given_again():
    id_func = partial(numbered_id, "n")
    data = json.loads(DedupNodeParser(id_func=id_func).to_json())
    with pytest.raises(OptionError, match=r"from_dict\(data, id_func="):
        DedupNodeParser.from_dict(data)
    assert DedupNodeParser.from_dict(data, id_func=id_func).id_func is id_func


def test_pickling_a_lambda_fails_loudly_and_harms_nothing():
    parser = DedupNodeParser(max_size=9, length_function=lambda text: 1)
    with pytest.raises((pickle.PicklingError, AttributeError)):
        pickle.dumps(parser)
    assert parser.length_function("text") == 1
