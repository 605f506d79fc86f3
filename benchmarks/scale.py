"""Whole corpora: python -m benchmarks.scale [FOLDER]

Times the command on generated corpora of 0.1 and 1 GB. Given a folder of real corpora, it also
reports what dedup saves on each.
"""

import argparse
import filecmp
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import psutil

from benchmarks.corpora import corpus_folders
from crumbsplit import Chunker
from crumbsplit.corpus import split_corpus


def generate(folder, size):
    """Files of about 20 kB, in which a third of the sections also stand in another file."""
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(5000)]
    sentences = [" ".join(rng.choices(words, k=12)).capitalize() + "." for _ in range(20_000)]

    def section():
        one, two, three = (" ".join(rng.choices(sentences, k=4)) for _ in range(3))
        rows = "".join(f"| {rng.choice(words)} | {rng.random()} |\n" for _ in range(8))
        items = "".join(f"- {sentence}\n" for sentence in rng.choices(sentences, k=3))
        code = "```sh\n" + "\n".join(rng.choices(sentences, k=3)) + "\n```\n"
        block = rng.choice([f"| Key | Value |\n|---|---|\n{rows}", items, code])
        return f"## {rng.choice(words)}\n\n{one}\n\n{two}\n\n{block}\n{three}\n\n"

    number, previous = 0, []
    while size > 0:
        own = [section() for _ in range(10)]
        path = folder / str(number // 1000) / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        size -= path.write_text(f"# Page {number}\n\n" + "".join(own + previous))
        number, previous = number + 1, own[:5]


def run(folder, output, workers, scope):
    """Seconds, and the main process's peak memory in MB."""
    command = [sys.executable, "-m", "crumbsplit", "split", folder, "-q", "-o", output]
    os.sync()  # or this run would pay for writing out the files of the one before
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([*command, f"--dedup-scope={scope}", f"--workers={workers}"])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1e6


def print_scale():
    print("| Corpus | Dedup scope | 1 worker | 2 workers | Speed-up | Main process, at most |")
    print("|---|---|--:|--:|--:|--:|")
    for size, scope in product((1e8, 1e9), ("document", "corpus")):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            generate(folder / "docs", size)
            one, two = (run(folder / "docs", folder / f"{n}.jsonl", n, scope) for n in (1, 2))
            assert filecmp.cmp(folder / "1.jsonl", folder / "2.jsonl", shallow=False)
        print(
            f"| {size / 1e9} GB | {scope} | {one[0]:.1f} s | {two[0]:.1f} s "
            f"| {one[0] / two[0]:.2f}x | {max(one[1], two[1]):.0f} MB |",
            flush=True,
        )


def print_savings(folder):
    print("\n| Corpus | Characters, no dedup | Per document | Across documents | And boilerplate |")
    print("|---|--:|--:|--:|--:|")
    for name, docs in corpus_folders(folder).items():
        plain, *others = (
            sum(len(chunk.text) for chunk in corpus)
            for corpus in (
                split_corpus(docs, Chunker(dedup="off", section_dedup="off")),
                split_corpus(docs),
                split_corpus(docs, dedup_scope="corpus"),
                split_corpus(docs, dedup_scope="corpus", drop_boilerplate=True),
            )
        )
        saved = " | ".join(f"{plain - size:,} ({1 - size / plain:.1%})" for size in others)
        print(f"| {name} | {plain:,} | {saved} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    real = parser.parse_args().folder
    logging.disable()
    print_scale()
    if real:
        print_savings(real)
