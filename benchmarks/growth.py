"""How time and memory grow with the input: python -m benchmarks.growth FOLDER"""

import argparse
import logging
import re
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from benchmarks.corpora import read_corpora
from benchmarks.shapes import SHAPES
from crumbsplit import Chunker

IMPORT = """
from time import perf_counter as now
start = now()
import crumbsplit
imported = now()
crumbsplit.Chunker().split("# Title\\n\\n- item")
print(imported - start, now() - imported)
"""
# Writing 5 to clear_refs resets Linux's record of the peak, which reading the file has raised.
PEAK = """
import logging, re, sys
from crumbsplit import Chunker
def status(name):
    return 1024 * int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
logging.disable()
text = open(sys.argv[1], encoding="utf-8").read()
open("/proc/self/clear_refs", "w").write("5")
result = Chunker().split(text)
print(status("VmHWM"), sys.getsizeof(text))
"""


def python(code, *arguments):
    output = subprocess.check_output([sys.executable, "-c", code, *arguments])
    return [float(value) for value in output.split()]


def cost(text, traced, **options):
    """Seconds, and peak bytes in a second, smaller run, since tracing is slow."""
    chunker = Chunker(oversized="split", **options)
    seconds = seconds_for(chunker, [text])
    tracemalloc.start()
    chunker.split(traced)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def print_growth():
    print("\n| Shape | MB | Seconds | Time for 10x | Memory for 10x |\n|---|--:|--:|--:|--:|")
    cases = [(name, shape, {}) for name, shape in SHAPES.items()]
    cases.append(("repeated chunks, window of 5", SHAPES["repeated chunks"], {"dedup_window": 5}))
    cases.append(("headings, window of 5", SHAPES["headings"], {"dedup_window": 5}))
    cases.append(("inferred headings", SHAPES["numbered bold lines"], {"infer_headings": True}))
    for name, shape, options in cases:
        Chunker(oversized="split").split(shape(2000))
        small, large = (cost(shape(n), shape(n // 5), **options) for n in (10_000, 100_000))
        print(
            f"| {name} | {len(shape(100_000)) / 1e6:.1f} | {large[0]:.2f} "
            f"| {large[0] / small[0]:.1f} | {large[1] / small[1]:.1f} |",
            flush=True,
        )


def joinable(texts):
    """An unclosed fence in one file would swallow the files after it."""
    return [text for text in texts if not text.count("```") % 2 and "\f" not in text]


def print_whole_sites(corpora):
    """The time for each corpus as one file, over the time for its pages one by one."""
    print("\n| As one file | Classic rules | Preset |\n|---|--:|--:|")
    everything = [text for texts in corpora.values() for text in texts]
    for name, texts in (corpora | {"All": everything}).items():
        pages, ratios = joinable(texts), []
        for chunker in (Chunker(), Chunker(preset="retrieval")):
            rounds = [
                [seconds_for(chunker, one) for one in (pages, ["\n\n".join(pages)])]
                for _ in range(2)
            ]
            apart, whole = map(min, zip(*rounds, strict=True))
            ratios.append(f"{whole / apart:.1f}")
        print(f"| {name} | {' | '.join(ratios)} |", flush=True)


def seconds_for(chunker, texts):
    start = time.process_time()
    for text in texts:
        chunker.split(text)
    return time.process_time() - start


def print_peak_memory(texts):
    """Copies of the corpora, each with other words so that dedup spares no memory."""
    whole = "\n\n".join(joinable(texts))
    for label, base in (
        ("ASCII", whole.encode("ascii", "ignore").decode()),
        ("emoji", whole + "🙂"),
    ):
        size = 0
        with tempfile.NamedTemporaryFile() as file:
            while size < 100e6:
                tag = f"{size % 997}"
                size += file.write(re.sub(r"(?<=[a-z]{3}) (?=[a-z]{6})", f" {tag} ", base).encode())
            file.flush()
            peak, held = python(PEAK, file.name)
        print(
            f"Peak memory on {size / 1e6:.0f} MB with {label}: {peak / size:.1f}x the file, "
            f"of which the input string is {held / size:.1f}x"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder with one corpus in each subfolder")
    corpora = read_corpora(parser.parse_args().folder)
    logging.disable()
    importing, first_call = (1000 * seconds for seconds in min(python(IMPORT) for _ in range(9)))
    print(f"\nimport crumbsplit: {importing:.0f} ms; the first split: {first_call:.0f} ms")
    print_whole_sites(corpora)
    if sys.platform == "linux":
        print_peak_memory([text for texts in corpora.values() for text in texts])
    print_growth()


if __name__ == "__main__":
    main()
