"""The other splitters, each as a function from documents to their chunks."""

import re
from dataclasses import replace
from functools import partial

import chonkie
import tokenizers
from semantic_text_splitter import MarkdownSplitter

from benchmarks.bundled import use_bundled_encodings
from crumbsplit.evaluate.splitters import (
    HEADERS,
    LANGCHAIN_PAIR,
    installed_peers,
    locate,
    peer_chunks,
)
from crumbsplit.sizing import HuggingFaceLength, model_file

__all__ = ["HEADERS", "LANGCHAIN_PAIR", "STRIPPED_PAIR", "peers"]

STRIPPED_PAIR = "LangChain's pair on stripped text"

_PARTS_WORDS = re.compile(r"</?(?:br|d[dt]|div|h\d|li|p|summary)\b", re.IGNORECASE)

use_bundled_encodings()


def peers(limit, model=None):
    """Every peer at one hard limit: in characters, or in the tokens that `model` reads."""
    length = HuggingFaceLength(model) if model else len
    splitters = installed_peers(limit, length)
    limit -= length("")
    if model:
        tokenizer = tokenizers.Tokenizer.from_file(str(model_file(model, "tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        rust = MarkdownSplitter.from_huggingface_tokenizer(tokenizer, limit)
    else:
        tokenizer, rust = "character", MarkdownSplitter(limit)
    chonker = chonkie.RecursiveChunker(tokenizer=tokenizer, chunk_size=limit)
    splitters["semantic-text-splitter"] = lambda text: [("", part) for part in rust.chunks(text)]
    splitters["chonkie recursive"] = lambda text: [("", part.text) for part in chonker.chunk(text)]
    found = {name: partial(peer_chunks, split) for name, split in splitters.items()}
    return found | {STRIPPED_PAIR: partial(on_stripped_text, splitters[LANGCHAIN_PAIR])}


def stripped(text, markup):
    """The text as a user could clean it. No character is added but a space for a tag."""
    parts, position = [], 0
    for start, end in markup:
        parts += [text[position:start], " " if _PARTS_WORDS.match(text, start) else ""]
        position = end
    return "".join(parts) + text[position:]


def on_stripped_text(split, documents):
    """Split each document without its markup, and map the chunks back to the source."""
    chunks = []
    for doc, text in documents.documents.items():
        kept = documents.without_markup(documents.ink(doc, 0, len(text)))
        origin = [index for _, start, end in kept for index in range(start, end)]
        for chunk in locate(split, doc, stripped(text, documents.structure(doc).markup)):
            place = [(doc, origin[start], origin[end - 1] + 1) for _, start, end in chunk.places[0]]
            chunks.append(replace(chunk, places=[place]))
    return chunks
