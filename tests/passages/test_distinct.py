import asyncio

import pytest
from langchain_core.documents import Document
from llama_index.core import VectorStoreIndex
from llama_index.core.schema import MetadataMode

from crumbsplit.langchain import DistinctRetriever
from crumbsplit.llama_index import DistinctPostprocessor
from tests.sync.rigs import RIGS, page

# Thirty copies of the best hit fill the first, narrow search.
COPIES = {f"v{number:02}.md": page("ash") for number in range(30)}
FILES = COPIES | {"other.md": page("bark", "clay", "dust")}


def load(rig):
    """Returns a query whose vector is that of the copies."""
    rig.sync(FILES)
    return rig.model.texts[0]


def check(metadatas, count):
    first, *others = metadatas
    assert sorted([first["source"], *first["also_in"]]) == sorted(COPIES)
    assert [(one["source"], one["also_in"]) for one in others] == [("other.md", [])] * (count - 1)


@pytest.mark.parametrize("name", [name for name in RIGS if name.startswith("langchain")])
def test_the_retriever_widens_its_search(open_rig, name):
    rig = open_rig(name)
    query = load(rig)
    for k, count in ((1, 1), (3, 3), (9, 4)):
        hits = DistinctRetriever(vectorstore=rig.store, k=k).invoke(query)
        check([hit.metadata for hit in hits], count)
    assert rig.held() == rig.fresh(FILES)


def test_the_retriever_passes_filters_on_and_has_an_async_form(open_rig):
    rig = open_rig("langchain-memory")
    query = load(rig)
    only = {"filter": lambda one: one.metadata["source"] in ("v07.md", "other.md"), "k": 2}
    retriever = DistinctRetriever(vectorstore=rig.store, search_kwargs=only)
    hits = retriever.invoke(query)
    assert [hit.metadata["source"] for hit in hits] == ["v07.md", "other.md"]
    assert hits[0].metadata["also_in"] == []
    retriever = DistinctRetriever(vectorstore=rig.store)
    check([hit.metadata for hit in asyncio.run(retriever.ainvoke(query, k=3))], 3)


def test_equal_words_under_other_headings_are_no_copies(open_rig):
    rig = open_rig("langchain-memory")
    rig.sync({name: f"# {name}\n\nReturns nothing." for name in ("open", "close")})
    rig.store.add_documents([Document(text) for text in ("Not ours.", "Not ours.", "Nor this.")])
    assert len(DistinctRetriever(vectorstore=rig.store, k=9).invoke("anything")) == 4


@pytest.mark.parametrize("name", [name for name in RIGS if name.startswith("llama-index")])
def test_the_postprocessor(open_rig, name):
    rig = open_rig(name)
    query, index = load(rig), rig.store
    if not isinstance(index, VectorStoreIndex):
        index = VectorStoreIndex.from_vector_store(
            rig.store, rig.embedder(), transformations=[rig.splitter()]
        )
    hits = index.as_retriever(similarity_top_k=40).retrieve(query)
    for k, count in ((None, 4), (2, 2)):
        distinct = DistinctPostprocessor(k=k).postprocess_nodes(hits)
        check([hit.metadata for hit in distinct], count)
    assert distinct[0].score == hits[0].score and "also_in" not in hits[0].metadata
    assert "also_in" not in distinct[0].get_content(MetadataMode.LLM)


def test_a_misspelt_option_is_an_error():
    with pytest.raises(ValueError, match="top_n"):
        DistinctPostprocessor(top_n=5)
