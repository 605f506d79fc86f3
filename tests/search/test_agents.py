"""The retrievers, and the tools in each framework's own agent, with a scripted model."""

import asyncio

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import ConfigurableField
from langchain_core.vectorstores import InMemoryVectorStore, VectorStoreRetriever
from llama_index.core import Document
from llama_index.core.retrievers import VectorIndexRetriever
from llama_index.core.schema import MetadataMode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

from crumbsplit import OptionError, langchain, llama_index
from crumbsplit.search import Library
from tests.sync.rigs import LangChainRig, LlamaIndexMemory, page

CALLS = [
    ("search_docs", {"question": "elm"}),
    ("read_docs", {"address": "a.md#elm"}),
    ("search_docs", {"question": " "}),
    ("read_docs", {"address": "a.md#on-elm"}),
]


def loaded(rig):
    documents = rig.documents({"a.md": page("ash", "elm")}, team="open")
    rig.index.sync(documents + rig.documents({"b.md": page("elm", "plot")}, team="x"), rig.store)
    return rig.store, Library(rig.ledger, where={"team": "open"})


def check_replies(replies):
    found, wrong, blank, part = replies
    assert "[a.md#on-" in found and "The elm was" in found and "b.md" not in str(replies)
    assert "nearest are: a.md#on-elm" in wrong and "question is blank" in blank
    assert part.endswith("# On elm\n\nThe elm was checked today.")


@pytest.mark.parametrize("is_async", [False, True])
def test_the_tools_in_langchains_agent(tmp_path, is_async):
    pytest.importorskip("langchain", minversion="1")
    from langchain.agents import create_agent

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            assert [list(tool.args) for tool in tools] == [["question", "path"], ["address"]]
            return self

    store, library = loaded(LangChainRig(tmp_path))
    calls = [{"name": name, "args": args, "id": str(at)} for at, (name, args) in enumerate(CALLS)]
    script = [*(AIMessage("", tool_calls=[call]) for call in calls), AIMessage("Done.")]
    tools = langchain.library_tools(library, store.as_retriever(search_kwargs={"k": 100}))
    agent, asked = create_agent(Model(messages=iter(script)), tools), {"messages": "Elm?"}
    result = asyncio.run(agent.ainvoke(asked)) if is_async else agent.invoke(asked)
    replies = [message for message in result["messages"] if message.type == "tool"]
    check_replies([reply.content for reply in replies])
    assert [reply.status for reply in replies] == ["success", "error", "error", "success"]
    assert replies[0].artifact[0].metadata["citation"] in replies[0].content


def test_the_tools_in_llama_indexs_agent(tmp_path):
    pytest.importorskip("llama_index.core", minversion="0.14")
    from llama_index.core.agent.workflow import FunctionAgent, ToolCallResult
    from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
    from llama_index.core.llms.mock import MockFunctionCallingLLM

    index, library = loaded(LlamaIndexMemory(tmp_path))
    tools = llama_index.library_tools(library, index.as_retriever(similarity_top_k=100))
    calls = [
        [ToolCallBlock(tool_call_id=str(at), tool_name=name, tool_kwargs=args)]
        for at, (name, args) in enumerate(CALLS)
    ]
    script = (ChatMessage(role="assistant", blocks=blocks) for blocks in [*calls, []])

    async def replies():
        model = MockFunctionCallingLLM(response_generator=lambda *_, **__: next(script))
        run = FunctionAgent(tools=tools, llm=model).run("Elm?")
        events = [event async for event in run.stream_events()]
        await run
        return [one.tool_output.content for one in events if isinstance(one, ToolCallResult)]

    check_replies(asyncio.run(replies()))
    by_name = {tool.metadata.name: tool for tool in tools}
    check_replies([by_name[name](**args).content for name, args in CALLS])


def test_langchains_retriever_adds_the_stores_hits(tmp_path):
    store, library = loaded(LangChainRig(tmp_path))
    assert langchain.LibraryRetriever(library=library).invoke("trees") == []
    hybrid = langchain.LibraryRetriever(library=library, retriever=store.as_retriever())
    found = hybrid.invoke("trees")
    assert {one.metadata["citation"] for one in found} == {"a.md#on-ash", "a.md#on-elm"}
    assert found[0].metadata["score"] > 1
    assert asyncio.run(hybrid.ainvoke("trees")) == found


def test_llama_indexs_retriever_adds_the_stores_hits_and_shows_the_citation(tmp_path):
    index, library = loaded(LlamaIndexMemory(tmp_path))
    assert llama_index.LibraryRetriever(library=library).retrieve("trees") == []
    hybrid = llama_index.LibraryRetriever(library, index.as_retriever(similarity_top_k=9))
    found = hybrid.retrieve("trees")
    ash = min(found, key=lambda one: one.text)
    assert ash.get_content(MetadataMode.LLM).startswith("citation: a.md#on-ash\n\na > On ash")
    assert asyncio.run(hybrid.aretrieve("trees"))[0].score == found[0].score


def test_langchains_tools_need_where_unless_the_retriever_is_plain(tmp_path):
    class Retriever(VectorStoreRetriever): ...

    class Store(InMemoryVectorStore): ...

    store, filtered = loaded(LangChainRig(tmp_path))
    library, only = Library(filtered.ledger), {"filter": lambda row: row.metadata["team"] == "open"}
    plain = store.as_retriever(search_kwargs={"k": 1})
    for retriever in (
        store.as_retriever(search_kwargs=only),
        store.as_retriever(search_kwargs={"tenant": "open"}),
        plain | (lambda hits: hits),
        plain.configurable_fields(search_kwargs=ConfigurableField("search")),
        Retriever(vectorstore=store),
        Store(store.embeddings).as_retriever(),
    ):
        with pytest.raises(OptionError, match=r"Library.*where"):
            langchain.library_tools(library, retriever)
        assert len(langchain.library_tools(filtered, retriever)) == 2
    with pytest.raises(OptionError, match=r"Library.*where"):
        langchain.LibraryRetriever(library=library, retriever=plain).invoke("elm", **only)

    search, read = langchain.library_tools(library, plain)
    reply = search.invoke("ash plot zebra", {"configurable": {"thread_id": "1"}})
    assert "The ash" in reply and "The plot" in reply and "no document: zebra" in reply
    plain.search_kwargs |= only
    assert "plot" not in search.invoke("plot")
    with pytest.raises(OptionError, match=r"Library.*where"):
        read.invoke("b.md")


def test_llama_indexs_tools_need_where_unless_the_retriever_is_plain(tmp_path):
    index, filtered = loaded(LlamaIndexMemory(tmp_path))
    library, ids = Library(filtered.ledger), list(index.docstore.docs)
    filters = MetadataFilters(filters=[MetadataFilter(key="team", value="open")])
    for retriever in (
        index.as_retriever(filters=filters),
        index.as_retriever(doc_ids=["a.md"]),
        index.as_retriever(vector_store_kwargs={"tenant": "open"}),
        VectorIndexRetriever(index, node_ids=[]),
        VectorIndexRetriever(index, node_ids=ids),  # the user's own list must hide later rows
        llama_index.LibraryRetriever(filtered),
    ):
        with pytest.raises(OptionError, match=r"Library.*where"):
            llama_index.library_tools(library, retriever)
        assert len(llama_index.library_tools(filtered, retriever)) == 2

    plain = index.as_retriever(similarity_top_k=1)
    search, read = llama_index.library_tools(library, plain)
    reply = search("ash plot zebra").content
    assert "The ash" in reply and "The plot" in reply and "no document: zebra" in reply
    plain._filters = filters
    assert "plot" not in search("plot").content
    with pytest.raises(OptionError, match=r"Library.*where"):
        read("b.md")


@pytest.mark.parametrize("before", [{}, {"a.md": page("ash")}])
def test_llama_indexs_index_may_grow_under_the_tools(tmp_path, before):
    rig = LlamaIndexMemory(tmp_path)
    rig.sync(before)
    vectors = rig.store.as_retriever(similarity_top_k=9)
    search, read = llama_index.library_tools(Library(rig.ledger), vectors)
    rig.sync({"b.md": page("elm")})
    reply = search("trees").content  # only the store can find it
    assert "b.md#on-elm" in reply and "no document: trees" in reply
    assert "The elm" in read("b.md").content


def test_a_hits_id_tells_apart_copies_with_the_same_metadata(tmp_path):
    rig = LlamaIndexMemory(tmp_path)
    index = rig.new_index(source_key=lambda document: document.id_)
    index.sync([Document(text="Lunch.", id_=name) for name in "ab"], rig.store)
    for id, node in rig.store.docstore.docs.items():
        one = VectorIndexRetriever(rig.store, node_ids=[id])
        (found,) = llama_index.LibraryRetriever(Library(rig.ledger), one).retrieve("lunch")
        assert (found.metadata["citation"], found.metadata["also_in"]) == (node.ref_doc_id, [])
    unnamed = Library(rig.ledger).search("lunch", hits=[(node.text, node.metadata)])
    assert unnamed.passages == []
