import asyncio
import copy
import pickle
import re
import zlib

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.language_models import ParrotFakeChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_text_splitters import RecursiveCharacterTextSplitter
from llama_index.core import VectorStoreIndex
from llama_index.core.llms import MockLLM
from llama_index.core.schema import ImageNode, MetadataMode, NodeWithScore
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

from crumbsplit.langchain import PassageRetriever
from crumbsplit.llama_index import PassagePostprocessor
from tests.helpers import prose
from tests.sync.rigs import DIMENSIONS, RIGS, page

BODY = prose(700).replace("day 9.", "day 9, with a pyrometer.")
KILN, PASSAGE = f"# Kiln\n\n{BODY}\n", f"Kiln\n\n{BODY}"
OPEN = {"kiln.md": KILN, "copy.md": KILN, "other.md": page("ash")}
SECRET = {"secret.md": KILN, "plans.md": page("pyrometer")}
QUESTION = "Which day had a pyrometer?"


def load(rig, **options):
    documents = rig.documents(OPEN, team="open") + rig.documents(SECRET, team="secret")
    rig.index.sync(documents, rig.store, rig.splitter(max_size=200, add_citations=True, **options))
    return rig


def check(found):
    """`found` is each passage's text and metadata, from a search that leaves out the secrets."""
    (text, metadata), (other, _) = sorted(found, key=lambda pair: pair[0])
    assert (text, other) == (PASSAGE, "On ash\n\nThe ash was checked today.")
    assert {metadata["source"], *metadata["also_in"]} == {"kiln.md", "copy.md"}
    assert metadata["citation"] == f"/{metadata['source']}#kiln"
    assert not re.search("secret|plans", str(found))


def langchain_filter(name):
    if "qdrant" in name:
        from qdrant_client.models import FieldCondition, Filter, MatchValue

        return Filter(must=[FieldCondition(key="metadata.team", match=MatchValue(value="open"))])
    return (lambda row: row.metadata["team"] == "open") if "memory" in name else {"team": "open"}


def retrieved(rig, name):
    only = {"filter": langchain_filter(name)}
    retriever = PassageRetriever(
        vectorstore=rig.store, search_kwargs=only, floor=0, link="/{}".format
    )
    return [(one.page_content, one.metadata) for one in retriever.invoke(QUESTION)]


def postprocessed(rig, **search):
    index = rig.store
    if not isinstance(index, VectorStoreIndex):
        index = VectorStoreIndex.from_vector_store(
            rig.store, rig.embedder(), transformations=[rig.splitter()]
        )
    only = MetadataFilters(filters=[MetadataFilter(key="team", value="open")])
    hits = index.as_retriever(similarity_top_k=100, filters=only, **search).retrieve(QUESTION)
    found = PassagePostprocessor(floor=0, link="/{}".format).postprocess_nodes(
        hits, query_str=QUESTION
    )
    return [(one.text, one.metadata) for one in found]


@pytest.mark.parametrize("name", RIGS)
def test_each_store_with_a_filter(open_rig, name):
    rig = load(open_rig(name))
    check(retrieved(rig, name) if name.startswith("langchain") else postprocessed(rig))


def sparse(text):
    indices = sorted({zlib.crc32(word.encode()) for word in re.findall(r"\w+", text.lower())})
    return indices, [1.0] * len(indices)


def test_qdrants_hybrid_search_in_langchain(open_rig):
    rig = open_rig("langchain-qdrant")
    from langchain_qdrant import QdrantVectorStore, RetrievalMode, SparseEmbeddings, SparseVector
    from qdrant_client.models import SparseVectorParams, VectorParams

    class Words(SparseEmbeddings):
        def embed_documents(self, texts):
            return list(map(self.embed_query, texts))

        def embed_query(self, text):
            indices, values = sparse(text)
            return SparseVector(indices=indices, values=values)

    dense = VectorParams(size=DIMENSIONS, distance="Cosine")
    rig.client.create_collection("hybrid", dense, {"langchain-sparse": SparseVectorParams()})
    hybrid = {"retrieval_mode": RetrievalMode.HYBRID, "sparse_embedding": Words()}
    rig.store = QdrantVectorStore(rig.client, "hybrid", rig.index.embeddings, **hybrid)
    check(retrieved(load(rig), "qdrant"))


def test_qdrants_hybrid_search_in_llama_index(open_rig):
    rig = open_rig("llama-index-qdrant")
    from llama_index.vector_stores.qdrant import QdrantVectorStore

    def encode(texts):
        return tuple(map(list, zip(*map(sparse, texts), strict=True)))

    hybrid = {"enable_hybrid": True, "sparse_doc_fn": encode, "sparse_query_fn": encode}
    rig.store = QdrantVectorStore("hybrid", client=rig.client, index_doc_id=False, **hybrid)
    check(postprocessed(load(rig), vector_store_query_mode="hybrid", sparse_top_k=100))


@pytest.mark.parametrize("origin", ["vectorstore", "retriever"])
def test_a_chain_sync_and_async(open_rig, origin):
    store = load(open_rig("langchain-memory")).store
    inner = store.as_retriever(search_kwargs={"k": 100})
    retriever = PassageRetriever(floor=0, **{origin: store if origin == "vectorstore" else inner})
    chain = (
        {
            "context": retriever | (lambda found: "\n".join(one.page_content for one in found)),
            "question": RunnablePassthrough(),
        }
        | ChatPromptTemplate.from_template("{context}\n{question}")
        | ParrotFakeChatModel()
        | StrOutputParser()
    )

    class Searches(BaseCallbackHandler):
        count = 0

        def on_retriever_end(self, documents, **_):
            self.count += 1

    searches = Searches()
    answer = chain.invoke(QUESTION, {"callbacks": [searches]})
    assert answer.count(PASSAGE) == 1
    assert asyncio.run(chain.ainvoke(QUESTION, {"callbacks": [searches]})) == answer
    assert searches.count == (4 if origin == "retriever" else 2)


def test_the_retrievers_options(open_rig):
    store = load(open_rig("langchain-memory")).store
    retriever = PassageRetriever(vectorstore=store, floor=0, link="/{}".format)
    found = asyncio.run(retriever.ainvoke(QUESTION, filter=langchain_filter("memory")))
    check([(one.page_content, one.metadata) for one in found])
    (top,) = store.similarity_search(QUESTION, k=1)
    (only,) = PassageRetriever(vectorstore=store, candidates=1, source_key="team").invoke(QUESTION)
    assert (only.page_content, only.id) == (top.page_content, top.id)
    assert only.metadata["citation"].startswith(top.metadata["team"])
    retriever = PassageRetriever(vectorstore=store, budget=2, length_function=lambda text: 1)
    assert len(retriever.invoke(QUESTION)) == 2
    assert retriever.invoke(QUESTION, filter=lambda row: False) == []


def test_rows_without_citations_are_ranked_but_never_joined(open_rig):
    rig = open_rig("langchain-memory")
    ours = rig.splitter(max_size=200).split_documents([Document(KILN, metadata={"source": "a"})])
    theirs = RecursiveCharacterTextSplitter(chunk_size=200, chunk_overlap=0).create_documents(
        [BODY]
    )
    rig.store.add_documents(ours + theirs)
    found = PassageRetriever(vectorstore=rig.store, floor=0).invoke("pyrometer")
    assert sorted(one.page_content for one in found) == sorted(
        r.page_content for r in ours + theirs
    )
    assert "pyrometer" in found[0].page_content + found[1].page_content
    assert {one.metadata["citation"] for one in found} == {"a#kiln", ""}


def test_options_that_cannot_work_are_errors(open_rig):
    store = open_rig("langchain-memory").store
    for options, message in (
        ({}, "either vectorstore or retriever"),
        ({"vectorstore": store, "retriever": store.as_retriever()}, "either vectorstore"),
        ({"retriever": store.as_retriever(), "search_kwargs": {"filter": {}}}, "on your retriever"),
        ({"vectorstore": store, "k": 4}, "k\n.*not permitted"),
        ({"vectorstore": store, "budget": 0}, "budget"),
    ):
        with pytest.raises(ValueError, match=message):
            PassageRetriever(**options)
    with pytest.raises(ValueError, match="top_n"):
        PassagePostprocessor(top_n=5)


def test_a_query_engine_sync_and_async(open_rig):
    engine = load(open_rig("llama-index-memory")).store.as_query_engine(
        llm=MockLLM(), similarity_top_k=100, node_postprocessors=[PassagePostprocessor(floor=0)]
    )
    response = engine.query(QUESTION)  # this model answers with its prompt
    assert str(response).count(PASSAGE) == 1
    assert not re.search("citation|also_in|seam", str(response))
    assert all(one.metadata["citation"] for one in response.source_nodes)
    assert str(asyncio.run(engine.aquery(QUESTION))) == str(response)


def scored_nodes(rig, **metadata):
    parser = rig.splitter(max_size=400, add_citations=True)
    nodes = parser.get_nodes_from_documents([rig.document(KILN, source="kiln.md", **metadata)])
    return [NodeWithScore(node=node) for node in nodes]


def test_metadata_for_the_model_counts_towards_the_budget(open_rig):
    hits = scored_nodes(open_rig("llama-index-memory"), version="7" * 300)
    before = copy.deepcopy(hits)
    (whole,) = PassagePostprocessor().postprocess_nodes(hits)
    size = len(whole.get_content(MetadataMode.LLM))
    assert whole.text == PASSAGE and size > len(PASSAGE) + 300
    assert KILN[whole.node.start_char_idx : whole.node.end_char_idx].endswith(BODY)
    assert (whole.node.prev_node, whole.node.next_node) == (None, None)
    for budget, is_whole in ((size, True), (size - 1, False)):
        found = PassagePostprocessor(budget=budget).postprocess_nodes(hits)
        assert sum(len(one.get_content(MetadataMode.LLM)) for one in found) <= budget
        assert (found[0].text == PASSAGE) == is_whole
    assert hits == before


def test_images_pass_through():
    hits = [NodeWithScore(node=ImageNode(image_path=f"{name}.png")) for name in "ab"]
    found = PassagePostprocessor().postprocess_nodes(hits, query_str="kiln")
    assert [one.node.image_path for one in found] == ["a.png", "b.png"]


def test_copying_a_postprocessor_keeps_its_functions():
    original = PassagePostprocessor(budget=9, link=lambda source: "/")
    with pytest.raises((pickle.PicklingError, AttributeError)):
        pickle.dumps(original)
    assert original.link("a") == copy.deepcopy(original).link("a") == "/"
    assert pickle.loads(pickle.dumps(PassagePostprocessor(budget=9))).budget == 9
    assert PassagePostprocessor.from_json(PassagePostprocessor(budget=9).to_json()).budget == 9


HITS = [f"Other {n}." for n in range(30)]


@pytest.mark.parametrize("is_async", [False, True])
def test_langchains_own_reranker_may_keep_only_its_top_few(is_async):
    pytest.importorskip("langchain_classic")
    from langchain_classic.retrievers.document_compressors import CrossEncoderReranker
    from langchain_community.cross_encoders import BaseCrossEncoder

    class Model(BaseCrossEncoder):
        def score(self, text_pairs):
            return [text == "Other 7." for _, text in text_pairs]

    inner = RunnableLambda(lambda _: list(map(Document, HITS)))
    reranker = CrossEncoderReranker(model=Model(), top_n=1)
    retriever = PassageRetriever(retriever=inner, reranker=reranker)
    found = asyncio.run(retriever.ainvoke("kiln")) if is_async else retriever.invoke("kiln")
    assert [one.page_content for one in found[:2]] == ["Other 0.", "Other 7."]
    assert found[0].metadata["score"] > found[1].metadata["score"] > 2


def test_llama_indexs_own_reranker_may_keep_only_its_top_few():
    from llama_index.core.postprocessor import LLMRerank
    from llama_index.core.schema import TextNode

    reranker = LLMRerank(
        llm=MockLLM(),
        top_n=1,
        choice_batch_size=20,
        parse_choice_select_answer_fn=lambda *_: ([8], [9]),
    )
    hits = [NodeWithScore(node=TextNode(text=text)) for text in HITS]
    found = PassagePostprocessor(reranker=reranker).postprocess_nodes(hits, query_str="kiln")
    assert [one.text for one in found[:2]] == ["Other 0.", "Other 7."]
