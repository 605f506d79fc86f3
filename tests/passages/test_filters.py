"""A filter holds or the call is refused, and a store's own small defaults hide no row."""

import asyncio
import pickle

import pytest
from langchain_core.documents import Document
from langchain_core.runnables import ConfigurableField

from crumbsplit import OptionError
from crumbsplit.langchain import DistinctRetriever, PassageRetriever, SemanticBufferSplitter
from crumbsplit.llama_index import DistinctPostprocessor, PassagePostprocessor
from crumbsplit.passages import select_passages
from tests.sync.rigs import page

RETRIEVERS = [DistinctRetriever, PassageRetriever]


@pytest.fixture(params=["sync", "async"])
def ask(request):
    def ask(retriever, *config, **arguments):
        if request.param == "sync":
            return retriever.invoke("kiln", *config, **arguments)
        return asyncio.run(retriever.ainvoke("kiln", *config, **arguments))

    return ask


def with_tenants(rig, rows=2):
    """One row in a hundred, or else one of the two, is ours."""
    documents = [
        rig.document(page(f"kiln {n}"), source=f"{n}.md", tenant="other" if n % 100 else "ours")
        for n in range(rows)
    ]
    rig.index.sync(documents, rig.store)
    return rig.store


def is_ours(row):
    return row.metadata["tenant"] == "ours"


def test_a_calls_filter_is_refused_over_a_retriever_that_might_drop_it(open_rig, ask):
    inner = with_tenants(open_rig("langchain-memory")).as_retriever()
    with pytest.raises(OptionError, match=r"filter=.*set it on that retriever"):
        ask(PassageRetriever(retriever=inner), filter=is_ours)


def test_a_filter_in_the_calls_config_reaches_the_inner_retriever(open_rig, ask):
    inner = with_tenants(open_rig("langchain-memory")).as_retriever()
    inner = inner.configurable_fields(search_kwargs=ConfigurableField(id="search"))
    retriever = PassageRetriever(retriever=inner)
    config = {"configurable": {"search": {"filter": is_ours}}}
    assert len(ask(retriever)) == 2
    for runnable in (retriever, retriever | list):
        assert [hit.metadata["tenant"] for hit in ask(runnable, config)] == ["ours"]


@pytest.mark.parametrize("kind", RETRIEVERS)
@pytest.mark.parametrize("call", [{"filter": bool}, {"filter": None}, {"pre_filter": {}}])
def test_a_call_cannot_replace_the_retrievers_own_filter(open_rig, ask, kind, call):
    store = with_tenants(open_rig("langchain-memory"))
    retriever = kind(vectorstore=store, search_kwargs={"filter": is_ours})
    with pytest.raises(OptionError, match="both conditions into one filter"):
        ask(retriever, **call)
    assert [hit.metadata["tenant"] for hit in ask(retriever, k=9)] == ["ours"]


@pytest.mark.parametrize("kind", RETRIEVERS)
def test_faiss_finds_the_few_rows_that_pass_a_filter(open_rig, ask, kind):
    store = with_tenants(open_rig("langchain-faiss"), 300)
    hits = ask(kind(vectorstore=store), filter={"tenant": "ours"})
    assert sorted(hit.metadata["source"] for hit in hits) == ["0.md", "100.md", "200.md"]


def test_pgvectors_hnsw_index_gives_more_than_its_default_of_40(open_rig):
    rig = open_rig("langchain-postgres-v2")
    store = with_tenants(rig, 300)
    rig.client.execute(f"CREATE INDEX ON {rig.name} USING hnsw (embedding vector_cosine_ops)")
    rig.client.execute("ALTER ROLE test SET enable_seqscan = off")  # as in a large table
    try:
        store._engine._run_as_sync(store._engine._pool.dispose())
        assert len(PassageRetriever(vectorstore=store, budget=10**6, floor=0).invoke("kiln")) == 100
        assert len(asyncio.run(DistinctRetriever(vectorstore=store, k=60).ainvoke("kiln"))) == 60
        assert len(store.similarity_search("kiln", k=100)) <= 40
    finally:
        rig.client.execute("ALTER ROLE test RESET enable_seqscan")


@pytest.mark.parametrize("shape", [list, set, lambda names: {"groups": names}])
def test_documents_that_differ_only_in_a_collection_are_never_joined(shape):
    documents = [
        Document(page("ash", word), metadata={"source": "notes", "readers": shape([group])})
        for word, group in (("bark", "all"), ("layoffs", "board"))
    ]
    splitter = SemanticBufferSplitter(preset="retrieval", add_citations=True)
    first, _, _, secret = splitter.split_documents(documents)
    hits = [(chunk.page_content, chunk.metadata) for chunk in (first, secret)]
    readers = {"layoffs" in p.text: p.metadata["readers"] for p in select_passages("", hits)}
    assert readers == {False: shape(["all"]), True: shape(["board"])}


@pytest.mark.parametrize("kind", [DistinctPostprocessor, PassagePostprocessor])
def test_pickling_takes_no_function_off_a_postprocessor(kind):
    original = kind(source_key=lambda node: "a")
    with pytest.raises((pickle.PicklingError, AttributeError)):
        pickle.dumps(original)
    assert original.source_key(None) == "a"
