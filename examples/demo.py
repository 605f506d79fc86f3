"""Split the sample documents through the core and both adapters."""

from pathlib import Path
from textwrap import indent

from langchain_core.documents import Document as LangChainDocument
from llama_index.core import Document as LlamaIndexDocument

from crumbsplit import Chunker, DedupNodeParser, SemanticBufferSplitter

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
print(f"\n=== LlamaIndex: {len(nodes)} nodes ===\nThe last has {nodes[-1].metadata}\n")
