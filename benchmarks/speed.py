"""Speed beside the peers, on one core: python -m benchmarks.speed FOLDER"""

import argparse
import gc
import os
import time
from pathlib import Path
from statistics import geometric_mean

import chonkie
import semchunk
import tiktoken
from langchain_core.documents import Document as LangChainDocument
from langchain_text_splitters import MarkdownHeaderTextSplitter, RecursiveCharacterTextSplitter
from llama_index.core import Document as LlamaIndexDocument
from llama_index.core.node_parser import MarkdownNodeParser, SentenceSplitter
from semantic_text_splitter import MarkdownSplitter

from benchmarks.corpora import read_corpora
from benchmarks.peers import HEADERS
from crumbsplit import Chunker, DedupNodeParser, SemanticBufferSplitter, sizing
from crumbsplit.markdown.blocks.parser import parse_some
from crumbsplit.markdown.blocks.scanner import scan
from crumbsplit.markdown.front_matter import read_front_matter

SIZE, TOKENS = 1500, 512
ENCODING = tiktoken.get_encoding("cl100k_base")
BY_TOKENS = Chunker(max_size=TOKENS, oversized="split", length_function=sizing.TiktokenLength())


def count_tokens(text):
    return len(ENCODING.encode_ordinary(text))


def contenders(texts):
    """Three groups of functions, each of which splits all of `texts`."""
    chunker, splitter, parser = Chunker(), SemanticBufferSplitter(), DedupNodeParser()
    by_header = MarkdownHeaderTextSplitter(HEADERS)
    recursive = RecursiveCharacterTextSplitter(chunk_size=SIZE, chunk_overlap=0)
    rust = MarkdownSplitter(SIZE)
    documents = [LangChainDocument(text, metadata={"source": "a.md"}) for text in texts]
    by_section = MarkdownNodeParser()
    sentences = SentenceSplitter(chunk_size=SIZE // 4, chunk_overlap=0)
    inputs = [LlamaIndexDocument(text=text) for text in texts]
    token_recursive = RecursiveCharacterTextSplitter(
        chunk_size=TOKENS, chunk_overlap=0, length_function=count_tokens
    )
    token_rust = MarkdownSplitter.from_tiktoken_model("gpt-4", TOKENS)

    def each(split):
        return lambda: [split(text) for text in texts]

    return (
        {
            "core": each(lambda text: [chunk.text for chunk in chunker.split(text).chunks]),
            "header": each(lambda text: recursive.split_documents(by_header.split_text(text))),
            "recursive": each(recursive.split_text),
            "rust": each(rust.chunks),
            "splitter": lambda: splitter.split_documents(documents),
        },
        {"parser": lambda: parser(inputs), "llama": lambda: sentences(by_section(inputs))},
        {
            "tokens": each(lambda text: [chunk.text for chunk in BY_TOKENS.split(text).chunks]),
            # These two cache counts, so each round gets a new one.
            "chonkie": lambda: each(chonkie.RecursiveChunker(ENCODING, TOKENS).chunk)(),
            "semchunk": lambda: each(semchunk.chunkerify(lambda t: count_tokens(t), TOKENS))(),
            "token recursive": each(token_recursive.split_text),
            "token rust": each(token_rust.chunks),
        },
    )


def best_times(functions, rounds):
    """The functions take turns, so that a busy moment on the machine favours none.

    Every cache of token counts is emptied before each turn.
    """
    times = dict.fromkeys(functions, float("inf"))
    for _ in range(rounds):
        for name, function in functions.items():
            chonkie.RecursiveChunker._estimate_token_count.cache_clear()
            sizing._word_counts("cl100k_base").clear()
            gc.collect()
            start = time.perf_counter()
            function()
            times[name] = min(times[name], time.perf_counter() - start)
    return times


def fallback_share(texts):
    parsed = 0

    def counted(text, start):
        nonlocal parsed
        blocks = parse_some(text, start)
        parsed += len(text[start : blocks[-1].end].encode())
        return blocks

    for text in texts:
        scan(text, read_front_matter(text, None)[1], counted)
    return parsed / sum(len(text.encode()) for text in texts)


def token_passes(texts):
    """How many times over the text reaches the tokenizer."""
    counts, tokenized = sizing._word_counts("cl100k_base"), 0

    def counted(text):
        nonlocal tokenized
        tokenized += len(text)
        return ENCODING.encode_ordinary(text)

    counts.clear()
    counts.encode = counted
    for text in texts:
        BY_TOKENS.split(text)
    counts.encode = ENCODING.encode_ordinary
    return tokenized / sum(map(len, texts))


def measure(texts):
    times = {}
    for functions, rounds in zip(contenders(texts), (9, 3, 3), strict=True):
        times |= best_times(functions, rounds)
    token_peers = ("chonkie", "semchunk", "token recursive", "token rust")
    return {
        "MB/s": sum(len(text.encode()) for text in texts) / 1e6 / times["core"],
        "vs LangChain header + recursive": times["header"] / times["core"],
        "vs LangChain recursive": times["recursive"] / times["core"],
        "vs semantic-text-splitter": times["rust"] / times["core"],
        "LangChain adapter": times["header"] / times["splitter"],
        "LlamaIndex adapter": times["llama"] / times["parser"],
        "512 tokens vs fastest peer": min(times[name] for name in token_peers) / times["tokens"],
        "Token passes": token_passes(texts),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder with one corpus in each subfolder")
    corpora = read_corpora(parser.parse_args().folder)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    gc.freeze()  # so that no contender pays for walking the frameworks' own objects
    rows = []
    for name, texts in corpora.items():
        rows.append(row := measure(texts))
        if len(rows) == 1:
            print(f"| Corpus | {' | '.join(row)} | Fell back |\n|---|{'--:|' * (len(row) + 1)}")
        cells = " | ".join(f"{value:.2f}" for value in row.values())
        print(f"| {name} | {cells} | {fallback_share(texts):.1%} |", flush=True)
    means = " | ".join(f"**{geometric_mean(row[key] for row in rows):.2f}**" for key in rows[0])
    print(f"| **Geometric mean** | {means} | |")


if __name__ == "__main__":
    main()
