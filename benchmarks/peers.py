"""The other splitters, each as a function from a document to (context, content) pairs."""

import logging

import chonkie
import tokenizers
from langchain_text_splitters import MarkdownHeaderTextSplitter, RecursiveCharacterTextSplitter
from llama_index.core import Document
from llama_index.core.node_parser import MarkdownNodeParser, SentenceSplitter
from semantic_text_splitter import MarkdownSplitter

from benchmarks.bundled import use_bundled_encodings
from crumbsplit.sizing import HuggingFaceLength, model_file

HEADERS = [("#" * level, f"h{level}") for level in range(1, 7)]

use_bundled_encodings()
logging.getLogger("crumbsplit").setLevel(logging.ERROR)
logging.getLogger("langchain_text_splitters").setLevel(logging.ERROR)


def peers(limit, model=None):
    """Every peer at one hard limit: in characters, or in the tokens that `model` reads."""
    length, tokenizer = len, None
    if model:
        tokenizer = tokenizers.Tokenizer.from_file(str(model_file(model, "tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        limit -= HuggingFaceLength(model)("")

        def length(text):
            return len(tokenizer.encode(text, add_special_tokens=False))

    recursive = RecursiveCharacterTextSplitter(
        chunk_size=limit, chunk_overlap=0, length_function=length
    )
    by_header = MarkdownHeaderTextSplitter(HEADERS)
    sentences = SentenceSplitter(
        chunk_size=limit, chunk_overlap=0, tokenizer=lambda text: range(length(text))
    )
    by_section = MarkdownNodeParser(include_metadata=False)
    if model:
        rust = MarkdownSplitter.from_huggingface_tokenizer(tokenizer, limit)
    else:
        rust = MarkdownSplitter(limit)
    chonker = chonkie.RecursiveChunker(tokenizer=tokenizer or "character", chunk_size=limit)

    def header_then_recursive(text):
        parts = recursive.split_documents(by_header.split_text(text))
        paths = [" > ".join(part.metadata.values()) for part in parts]
        return [
            (path and path + "\n\n", part.page_content)
            for path, part in zip(paths, parts, strict=True)
        ]

    def llama_index(text):
        sections = by_section.get_nodes_from_documents([Document(text=text)])
        return [part for section in sections for part in sentences.split_text(section.text)]

    def without_context(split):
        return lambda text: [("", content) for content in split(text)]

    return {
        "LangChain recursive": without_context(recursive.split_text),
        "LangChain header + recursive, with path": header_then_recursive,
        "LlamaIndex Markdown + sentence": without_context(llama_index),
        "semantic-text-splitter": without_context(rust.chunks),
        "chonkie recursive": without_context(lambda text: [c.text for c in chonker.chunk(text)]),
    }
