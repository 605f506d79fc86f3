"""What a user keeps from the model does not reach it."""

import pytest
from langchain_core.documents import Document
from llama_index.core import Document as Page
from llama_index.core import MockEmbedding, VectorStoreIndex

from crumbsplit import DedupNodeParser, SemanticBufferSplitter
from crumbsplit.llama_index import SyncedIndex

CARD = "# Card 4111\n\nThe card is 4111."


def redacting(base):
    class Redacting(base):
        def split_text(self, text):
            return [piece.replace("4111", "****") for piece in super().split_text(text)]

    return Redacting(chunk_size=1000)


def test_a_subclass_redacts_langchains_documents():
    documents = [Document(CARD, metadata={"source": "a.md"})]
    (chunk,) = redacting(SemanticBufferSplitter).split_documents(documents)
    assert chunk.page_content == "Context: Card ****\n\nThe card is ****."
    assert chunk.metadata == {"source": "a.md"}


def test_a_method_that_is_replaced_on_the_splitter_is_called_too():
    splitter = SemanticBufferSplitter()
    splitter.split_text = lambda text: ["****"]
    assert [chunk.page_content for chunk in splitter.create_documents([CARD])] == ["****"]


def test_a_subclass_redacts_llama_indexs_nodes():
    page = Page(text=CARD, metadata={"source": "a.md"})
    (node,) = redacting(DedupNodeParser).get_nodes_from_documents([page])
    assert node.text == "Context: Card ****\n\nThe card is ****."
    assert node.metadata == {"source": "a.md"}


@pytest.mark.parametrize("options", [{}, {"drop_boilerplate": True}, {"join_pages": True}])
@pytest.mark.parametrize("place", ["excluded_embed_metadata_keys", "excluded_llm_metadata_keys"])
@pytest.mark.parametrize("key", ["file_name", "url", "title"])
def test_an_excluded_name_is_no_title(key, place, options):
    def contexts(excluded):
        pages = [
            Page(text=f"Page {n}.", metadata={key: "dismissal", "page": n}, **{place: excluded})
            for n in (1, 2)
        ]
        nodes = DedupNodeParser(**options).get_nodes_from_documents(pages)
        return {node.metadata["breadcrumbs"] for node in nodes}

    assert contexts([]) == {"dismissal"}
    assert contexts([key]) == {""}


@pytest.mark.parametrize(("excluded", "title"), [([], "dismissal"), (["file_name"], "")])
def test_sync_keeps_a_name_from_the_context_line_only_if_the_user_does(tmp_path, excluded, title):
    model = MockEmbedding(embed_dim=4)
    store, metadata = VectorStoreIndex([], embed_model=model), {"file_name": "dismissal.txt"}
    page = Page(text="Friday.", metadata=metadata, excluded_embed_metadata_keys=excluded)
    SyncedIndex(tmp_path / "index.db", model, model="mock").sync([page], store)
    assert [node.metadata["breadcrumbs"] for node in store.docstore.docs.values()] == [title]
