"""The preset and boilerplate removal, through both frameworks."""

import pytest
from langchain_core.documents import Document as LangChainDocument
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.stores import InMemoryStore
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document
from llama_index.core.node_parser import HierarchicalNodeParser, get_leaf_nodes
from llama_index.core.schema import MetadataMode

from crumbsplit import Chunker, DedupNodeParser, SemanticBufferSplitter
from tests.adapters.test_langchain import ParentDocumentRetriever
from tests.helpers import EXAMPLES, MODEL, blocks, prose, read

KILN = read(EXAMPLES / "kiln.md")
PRESET = {"preset": "retrieval"}


class LangChain:
    adapter = SemanticBufferSplitter

    def split(self, inputs, **options):
        documents = [LangChainDocument(text, metadata=metadata) for text, metadata in inputs]
        found = self.adapter(**options).split_documents(documents)
        return [(one.page_content, one.metadata) for one in found]

    def children(self, text, parent, child):
        retriever = ParentDocumentRetriever(
            vectorstore=InMemoryVectorStore(DeterministicFakeEmbedding(size=8)),
            docstore=InMemoryStore(),
            parent_splitter=self.adapter(**parent),
            child_splitter=self.adapter(**child),
        )
        retriever.add_documents([LangChainDocument(text)])
        return [(row["text"], row["metadata"]) for row in retriever.vectorstore.store.values()]


class LlamaIndex:
    adapter = DedupNodeParser

    def split(self, inputs, **options):
        documents = [Document(text=text, metadata=metadata) for text, metadata in inputs]
        return [(node.text, node.metadata) for node in self.adapter(**options)(documents)]

    def children(self, text, parent, child):
        levels = {"large": self.adapter(**parent), "small": self.adapter(**child)}
        parser = HierarchicalNodeParser.from_defaults(
            node_parser_ids=[*levels], node_parser_map=levels
        )
        leaves = get_leaf_nodes(parser.get_nodes_from_documents([Document(text=text)]))
        assert all(node.get_content(MetadataMode.EMBED) == node.text for node in leaves)
        return [(node.text, node.metadata) for node in leaves]


@pytest.fixture(params=[LangChain, LlamaIndex])
def framework(request):
    return request.param()


def texts(pairs):
    return [text for text, _ in pairs]


def test_the_cores_chunks_with_anchors_under_the_preset_only(framework):
    found = framework.split([("Opening.\n\n" + KILN, {})], **PRESET)
    chunks = Chunker(**PRESET).split("Opening.\n\n" + KILN).chunks
    assert [(t, m["anchor"]) for t, m in found] == [(c.text, c.anchor or "") for c in chunks]
    assert {(*m,) for _, m in found} == {("breadcrumbs", "chunk_type", "content_md5", "anchor")}
    assert "anchor" not in framework.split([(KILN, {})], markup="strip")[0][1]


@pytest.mark.parametrize(
    ("metadata", "title"),
    [
        ({"title": "Kiln log", "source": "a.md"}, "Kiln log"),
        ({"title": "", "file_path": "notes/glazes.md"}, "glazes"),
        ({"title": ["a"], "url": "https://example.org/firing.html?x=1"}, "firing"),
    ],
)
@pytest.mark.parametrize("join_pages", [False, True])
def test_a_title_comes_from_the_loader(framework, metadata, title, join_pages):
    pages = [(f"## P{n}\n\nText {n}.", metadata | {"page": n}) for n in (1, 2)]
    found = framework.split(pages, join_pages=join_pages, **PRESET)
    assert texts(found) == [f"{title} > P{n}\n\nText {n}." for n in (1, 2)]
    assert texts(framework.split(pages))[0] == f"Context: {title} > P1\n\nText 1."


def test_sizes(framework):
    options = framework.adapter(chunk_size=500, **PRESET).chunker.options
    assert (options.max_size, options.markup) == (500, "strip")
    assert DedupNodeParser(tokenizer=list, **PRESET).chunker.options.max_size == 256
    found = framework.adapter.for_model(MODEL, **PRESET).split_text(prose(5000))
    assert found == [c.text for c in Chunker.for_model(MODEL, **PRESET).split(prose(5000)).chunks]


@pytest.mark.parametrize("parent", [PRESET, {}, {"markup": "strip"}, PRESET | {"markup": "keep"}])
def test_children_get_one_context_line_and_are_stripped_once(framework, parent):
    escaped = r"Type \*args\*, &lt;b&gt; and &amp;amp;, see [this](https://example.org)."
    text = blocks("# Kiln", "## Log {#own}", escaped, prose(700), r"\<!-- a note -->")
    children = framework.children(text, parent, PRESET | {"max_size": 200})
    assert len(children) > 3
    assert all(t.startswith("Kiln > Log\n\n") and t.count("Kiln > Log") == 1 for t, _ in children)
    whole = "\n".join(texts(children))
    assert "Type *args*, <b> and &amp;, see this." in whole and "<!-- a note -->" in whole
    assert {m["anchor"] for _, m in children} == {"own" if "preset" in parent else ""}


def test_a_shortened_context_line_is_read_back(framework):
    text = blocks("# " + prose(300, "oven"), "## " + prose(300, "shelf"), "Body.")
    ((child, _),) = framework.children(text, PRESET, PRESET)
    assert child == Chunker(**PRESET).split(text).chunks[0].text


@pytest.mark.parametrize("opening", ["Kiln", "… and then it cooled.", "Also in: stock"])
def test_text_that_looks_like_a_context_line_stays(framework, opening):
    options = PRESET | {"context": False}
    children = framework.children(blocks("# Kiln", opening, "Body."), options, options)
    assert texts(children) == [f"{opening}\n\nBody."]


def test_children_name_the_headings_of_dropped_copies(framework):
    ((child, _),) = framework.children(blocks("# A", "Same.", "# B", "Same."), PRESET, PRESET)
    assert child == "A\n\nAlso in: B\n\nSame."


def test_a_copy_in_another_input_goes_only_under_the_same_headings(framework):
    inputs = [(f"# {title}\n\n## Errors\n\nSame.", {}) for title in "ABA"]
    found = framework.split(inputs, dedup_scope="corpus", **PRESET)
    assert texts(found) == ["A > Errors\n\nSame.", "B > Errors\n\nSame."]


@pytest.mark.parametrize("options", [{}, PRESET])
@pytest.mark.parametrize("source", ["{}.md", "crawl", ""])
def test_boilerplate_stays_in_the_first_input_of_each_call(framework, source, options):
    footer = "Copyright the Kiln Society. We use cookies."
    options = {**options, "format": "markdown"}
    inputs = [(blocks(prose(99, f"a{n}"), footer), {"source": source.format(n)}) for n in range(5)]
    plain = texts(framework.split(inputs, **options))
    for _ in range(2):
        found = texts(framework.split(inputs, drop_boilerplate=True, **options))
        assert found == [plain[0], *(text.removesuffix(f"\n\n{footer}") for text in plain[1:])]
    assert all(footer in text for text in plain)
    assert texts(framework.split(inputs[1:2], drop_boilerplate=True, **options)) == plain[1:2]
