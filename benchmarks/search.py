"""Search's time and memory, as ratios in one run: python -m benchmarks.search FOLDER QUESTIONS

FOLDER holds documents, and QUESTIONS is a folder with files named questions.jsonl below it.
"""

import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from itertools import count
from pathlib import Path
from statistics import mean

from crumbsplit import Chunker
from crumbsplit.adapters.settings import resolve
from crumbsplit.corpus.files import find_inputs, read_input
from crumbsplit.passages import select_passages
from crumbsplit.search import Library
from crumbsplit.sync.index import Index
from crumbsplit.sync.sources import PlainDocument, Splitter

OPTIONS = {"preset": "retrieval", "add_citations": True}
ROWS, TENANTS, QUESTIONS = (25_000, 100_000), 20, 60


def seconds(*arguments, cache):
    start = time.perf_counter()
    command = [sys.executable, "-m", "crumbsplit", *map(str, arguments)]
    subprocess.run(
        command, env=os.environ | {"XDG_CACHE_HOME": cache}, capture_output=True, check=True
    )
    return time.perf_counter() - start


def time_the_command(folder, questions):
    with tempfile.TemporaryDirectory() as cache:
        split = seconds("split", folder, "--preset=retrieval", "--add-citations", cache=cache)
        first = seconds("search", folder, questions[0], cache=cache)
        pairs = [
            (seconds("search", folder, question, cache=cache), seconds("--help", cache=cache))
            for question in questions[:10]
        ]
    later, usage = map(mean, zip(*pairs, strict=True))
    print(f"The first search: {first:.1f} s, {first / split:.2f} times `split`")
    print(f"A later search: {later:.2f} s, {later / usage:.2f} times `--help`", flush=True)


def copies(texts, rows):
    """The documents again and again, each time with a word of its own, up to so many rows."""
    for turn in count():
        for number, (name, (text, chunks)) in enumerate(texts.items()):
            if rows <= 0:
                return
            rows -= len(chunks)
            metadata = {"source": f"{turn}/{name}", "tenant": number % TENANTS}
            yield PlainDocument(text.replace(". ", f" copy{turn}. "), metadata)


def milliseconds(function, questions):
    start = time.process_time()
    for question in questions:
        function(question)
    return 1000 * (time.process_time() - start) / len(questions)


def time_the_library(folder, questions):
    texts = {item.source: read_input(item, None)[0] for item in find_inputs([folder])}
    split = Chunker(**OPTIONS).split
    texts = {name: (text, split(text, source=name).chunks) for name, text in texts.items()}
    chunks, rng = [chunk for _, some in texts.values() for chunk in some], random.Random(0)
    hits = {q: [(one.text, one.citation) for one in rng.sample(chunks, 100)] for q in questions}
    print("\n| Rows | Filter | Search (ms) | Times choosing passages from 100 hits | Peak (MB) |")
    print("|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        index = Index(Path(scratch, "index.db"), None, "none")
        for rows in ROWS:
            index.sync(copies(texts, rows), None, Splitter(resolve(OPTIONS)))
            for where in (None, {"tenant": 3}):
                search = Library(Path(scratch, "index.db"), where=where).search
                ours = milliseconds(search, questions)
                choosing = milliseconds(lambda q: select_passages(q, hits[q]), questions)
                tracemalloc.start()
                milliseconds(search, questions[:5])
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                name = f"1 row in {TENANTS}" if where else "None"
                print(f"| {rows:,} | {name} | {ours:.0f} | {ours / choosing:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    logging.disable()
    files = sorted(Path(sys.argv[2]).rglob("questions.jsonl"))
    asked = [json.loads(line)["question"] for file in files for line in file.open()]
    asked = random.Random(0).sample(asked, QUESTIONS)
    time_the_command(sys.argv[1], asked)
    time_the_library(sys.argv[1], asked)
