"""Split the sample documents, then sync them to both frameworks' in-memory stores."""

from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from langchain_core.documents import Document as LangChainDocument
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.vectorstores import InMemoryVectorStore
from llama_index.core import Document as LlamaIndexDocument
from llama_index.core import MockEmbedding
from llama_index.core.vector_stores import SimpleVectorStore

from crumbsplit import Chunker, DedupNodeParser, SemanticBufferSplitter, langchain, llama_index

texts = {
    path.name: path.read_text(encoding="utf-8")
    for path in sorted((Path(__file__).parent / "docs").glob("*.md"))
}

for name, text in texts.items():
    result = Chunker().split(text, source=name)
    print(f"\n=== {name} ===")
    for chunk in result.chunks:
        page = f", page {chunk.page_number}" if chunk.page_number else ""
        print(f"\n{chunk.type}, {chunk.char_count} characters{page}, flush: {chunk.flush_reason}")
        print(indent(chunk.text, "  | ", lambda line: True))
    print("\nLeft out:", ", ".join(sorted({entry.reason for entry in result.removed})))

documents = SemanticBufferSplitter().split_documents(
    LangChainDocument(text, metadata={"source": name}) for name, text in texts.items()
)
print(f"\n=== LangChain: {len(documents)} documents ===\nThe last has {documents[-1].metadata}")

nodes = DedupNodeParser().get_nodes_from_documents(
    [LlamaIndexDocument(text=text, metadata={"file_name": name}) for name, text in texts.items()]
)
print(f"\n=== LlamaIndex: {len(nodes)} nodes ===\nThe last has {nodes[-1].metadata}")

edited = texts | {"crawled-ferry.md": texts["crawled-ferry.md"].replace("Dogs", "Pets")}
renamed = {name.replace("kiln", "oven"): text for name, text in edited.items()}


def show_sync(framework, index, store, document):
    for step, files in (("a load", texts), ("an edit of one word", edited), ("a rename", renamed)):
        documents = [document(text, {"source": name}) for name, text in files.items()]
        print(f"\n=== {framework} sync: {step} ===\n{index.sync(documents, store, prune=True)}")


with TemporaryDirectory() as folder:
    index = langchain.SyncedIndex(
        f"{folder}/1.db", DeterministicFakeEmbedding(size=8), model="fake"
    )
    store = InMemoryVectorStore(index.embeddings)
    show_sync("LangChain", index, store, lambda text, m: LangChainDocument(text, metadata=m))

    index = llama_index.SyncedIndex(f"{folder}/2.db", MockEmbedding(embed_dim=8), model="fake")
    store = SimpleVectorStore()
    show_sync("LlamaIndex", index, store, lambda text, m: LlamaIndexDocument(text=text, metadata=m))
print()
