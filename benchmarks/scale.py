"""Whole corpora: python -m benchmarks.scale [FOLDER] [--only PART]

Times the command on generated corpora of 0.1 and 1 GB, and beside a plain loop. Given a folder of
real corpora, it also reports what dedup saves on each.
"""

import argparse
import filecmp
import json
import logging
import os
import random
import resource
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

PLAIN_LOOP = """
import json, pathlib, sys
from crumbsplit import Chunker

chunker = Chunker()
with open(sys.argv[2], "w", encoding="utf-8") as out:
    for path in sorted(map(str, pathlib.Path(sys.argv[1]).rglob("*.md"))):
        with open(path, encoding="utf-8", newline="") as file:
            for chunk in chunker.split(file.read(), source=path).chunks:
                out.write(json.dumps(chunk.to_dict(), ensure_ascii=False) + "\\n")
"""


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


def cpu_seconds(bytecode, *arguments):
    """With bytecode kept, as in an installed package, whatever this shell says."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_overhead(real):
    """One worker beside a loop that writes the same records: the best of five, with start-up."""
    print("\n| Corpus | Plain loop | `crumbsplit split` | Ratio |")
    print("|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        generated, *outputs = (Path(name, part) for part in ("docs", "loop", "command"))
        generate(generated, 1e7)
        corpora = {"generated, 10 MB": generated} | (corpus_folders(real) if real else {})
        for corpus, docs in corpora.items():
            loop = ["-c", PLAIN_LOOP, docs, outputs[0]]
            command = ["-m", "crumbsplit", "split", docs, "--include=*.md", "-o", outputs[1]]
            rounds = [(cpu_seconds(name, *loop), cpu_seconds(name, *command)) for _ in range(5)]
            plain, ours = map(min, zip(*rounds, strict=True))
            one, other = ([*map(json.loads, path.read_bytes().splitlines())] for path in outputs)
            assert one == other
            print(f"| {corpus} | {plain:.2f} s | {ours:.2f} s | {ours / plain:.2f}x |", flush=True)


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
    parser.add_argument("--only", choices=["workers", "overhead", "savings"])
    arguments = parser.parse_args()
    if arguments.only == "savings" and not arguments.folder:
        parser.error("savings needs a folder")
    logging.disable()
    if arguments.only in (None, "workers"):
        print_scale()
    if arguments.only in (None, "overhead"):
        print_overhead(arguments.folder)
    if arguments.only in (None, "savings") and arguments.folder:
        print_savings(arguments.folder)
