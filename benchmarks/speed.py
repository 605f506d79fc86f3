"""Speed beside the peers, in CPU time on one core: python -m benchmarks.speed FOLDER

It measures whichever build of crumbsplit, and whichever release of tokenizers, is imported.
"""

import argparse
import gc
import logging
import os
import time
from pathlib import Path
from statistics import geometric_mean

import tokenizers

from benchmarks import contenders
from benchmarks.corpora import read_corpora
from crumbsplit.markdown.blocks import scanner
from crumbsplit.markdown.blocks.parser import parse_some
from crumbsplit.markdown.front_matter import read_front_matter

IS_COMPILED = not scanner.__file__.endswith(".py")


def best_times(makers, texts, rounds):
    """The contenders take turns, so that a busy moment on the machine favours none."""
    times = dict.fromkeys(makers, float("inf"))
    for make in makers.values():
        make()(texts[0])  # imports and compiles what it needs
    for _ in range(rounds):
        for name, make in makers.items():
            split = make()
            gc.collect()
            start = time.process_time()
            for text in texts:
                split(text)
            times[name] = min(times[name], time.process_time() - start)
    return times


def characters(texts, rounds):
    times = best_times(contenders.IN_CHARACTERS, texts, rounds or 5)
    return {
        "Preset with citations vs LangChain's pair": times["pair at 1000"] / times["cited"],
        "Its MB/s": size_of(texts) / 1e6 / times["cited"],
        "The swap vs LangChain's pair": times["pair with overlap"] / times["swap"],
        "The swap vs LangChain recursive": times["recursive at 1000"] / times["swap"],
        "Classic rules vs LangChain's pair": times["pair"] / times["classic"],
        "vs semantic-text-splitter": times["rust"] / times["classic"],
        "Fell back, %": 100 * fallback_share(texts),
    }


def llama_index(texts, rounds):
    times = best_times(contenders.IN_LLAMA_INDEX, texts, rounds or 2)
    return {"LlamaIndex swap vs SentenceSplitter": times["theirs"] / times["ours"]}


def cl100k(texts, rounds):
    times = best_times(contenders.IN_CL100K, texts, rounds or 5)
    return {"cl100k_base vs chonkie": times["chonkie"] / times["ours"]}


def minilm(texts, rounds):
    times = best_times(contenders.in_tokens_of(contenders.MINILM), texts, rounds or 2)
    return {"MiniLM vs chonkie": times["chonkie"] / times["ours"]}


def unigram(texts, rounds):
    times = best_times(contenders.in_tokens_of(contenders.UNIGRAM), texts, rounds or 1)
    return {"XLM-RoBERTa vs chonkie": times["chonkie"] / times["ours"]}


def token_peers(texts, rounds):
    times = best_times(contenders.OTHERS_IN_CL100K, texts, rounds or 1)
    ours = times.pop("ours")
    return {f"cl100k_base vs {name}": seconds / ours for name, seconds in times.items()}


USUAL = [characters, llama_index, cl100k, minilm]
PARTS = {part.__name__: part for part in [*USUAL, unigram, token_peers]}


def size_of(texts):
    return sum(len(text.encode()) for text in texts)


def fallback_share(texts):
    parsed = []

    def counted(text, start):
        blocks = parse_some(text, start)
        parsed.append(text[start : blocks[-1].end])
        return blocks

    for text in texts:
        scanner.scan(text, read_front_matter(text, None)[1], counted)
    return size_of(parsed) / size_of(texts)


def print_row(*cells):
    shown = (f"{cell:.2f}" if isinstance(cell, float) else cell for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder with one corpus in each subfolder")
    parser.add_argument(
        "-p", "--part", action="append", choices=PARTS, help="default: the first four"
    )
    parser.add_argument("--rounds", type=int, help="each contender keeps its best round")
    arguments = parser.parse_args()
    parts = [PARTS[name] for name in arguments.part] if arguments.part else USUAL
    corpora = read_corpora(arguments.folder)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    gc.freeze()  # so that no contender pays for walking the frameworks' own objects
    print(f"{'Compiled' if IS_COMPILED else 'Pure Python'}, tokenizers {tokenizers.__version__}\n")
    rows = []
    for name, texts in corpora.items():
        row = {key: value for part in parts for key, value in part(texts, arguments.rounds).items()}
        if not rows:
            print_row("Corpus", *row)
            print(f"|---|{'--:|' * len(row)}")
        rows.append(row)
        print_row(name, *row.values())
    means = (
        "" if key.endswith("%") else f"**{geometric_mean(row[key] for row in rows):.2f}**"
        for key in rows[0]
    )
    print_row("**Geometric mean**", *means)


if __name__ == "__main__":
    logging.disable()
    main()
