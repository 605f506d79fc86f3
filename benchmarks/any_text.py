"""Files that are not Markdown, beside LangChain's splitter: python -m benchmarks.any_text

It takes a sample of this machine's own: the standard library, the installed packages' data files,
licences and manual pages.
"""

import ast
import gc
import gzip
import logging
import random
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

from langchain_core.documents import Document
from langchain_text_splitters import Language, RecursiveCharacterTextSplitter

from benchmarks.speed import print_row
from crumbsplit import SemanticBufferSplitter

SIZES = {"chunk_size": 1000, "chunk_overlap": 200}
MOST_FILES, LARGEST = 150, 200_000
FITS = 900  # characters of a function, which leave room for a context line
LIBRARY, PACKAGES = (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))
GROUPS = {
    "Python": (LIBRARY, ["*.py", "[!s]*/*.py"]),
    "C and JavaScript": (PACKAGES, ["**/*.h", "**/*.js", "**/*.ts"]),
    "Settings and data": (PACKAGES, ["**/*.yaml", "**/*.json", "**/*.toml", "**/*.cfg"]),
    "reStructuredText": (PACKAGES, ["**/*.rst"]),
    "Licences": (Path("/usr/share"), ["common-licenses/*", "doc/*/copyright"]),
    "Manual pages": (Path("/usr/share/man"), ["man1/*.1.gz"]),
}


def sample(folder, patterns):
    paths = sorted({path for pattern in patterns for path in folder.glob(pattern)})
    random.Random(0).shuffle(paths)
    texts = {}
    for path in paths:
        with suppress(OSError, UnicodeError):
            data = path.read_bytes()
            text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
            if text.strip() and len(text) < LARGEST and len(texts) < MOST_FILES:
                texts[str(path).removesuffix(".gz")] = text
    return texts


def split(splitter, name, text):
    return splitter.split_documents([Document(text, metadata={"source": name} if name else {})])


def is_as_written(text, chunks):
    """Each chunk ends in the slice that it claims, and the slices leave out only white space."""
    reached = 0
    for chunk in chunks:
        start, end = chunk.metadata["start_index"], chunk.metadata["end_index"]
        if text[reached:start].strip("\ufeff").strip() or not chunk.page_content.endswith(
            text[start:end]
        ):
            return False
        reached = end
    return not text[reached:].strip()


def functions_cut(splitter, texts):
    cut = total = 0
    for name, text in texts.items():
        chunks, lines = [one.page_content for one in split(splitter, name, text)], text.split("\n")
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.FunctionDef):
                    code = "\n".join(lines[node.lineno - 1 : node.end_lineno]).strip()
                    total += len(code) <= FITS
                    cut += len(code) <= FITS and not any(code in chunk for chunk in chunks)
    return 100 * cut / total


def chunks_and_seconds(splitters, texts):
    counts, times = {}, {}
    for _ in range(5):
        for splitter in splitters:
            gc.collect()
            start = time.process_time()
            counts[splitter] = sum(len(split(splitter, *item)) for item in texts.items())
            times[splitter] = min(times.get(splitter, float("inf")), time.process_time() - start)
    return counts, times


def main():
    ours, theirs = SemanticBufferSplitter(**SIZES), RecursiveCharacterTextSplitter(**SIZES)
    placed = SemanticBufferSplitter(**SIZES, add_positions=True, dedup="off")
    groups = {name: texts for name, group in GROUPS.items() if (texts := sample(*group))}
    groups["All"] = {name: text for texts in groups.values() for name, text in texts.items()}
    gc.freeze()
    print_row("Files", "Number", "As written, %", "With no name, %", "Chunks", "Speed")
    print(f"|---|{'--:|' * 5}")
    for group, texts in groups.items():
        named, nameless = (
            sum(
                is_as_written(text, split(placed, use and name, text))
                for name, text in texts.items()
            )
            for use in (True, False)
        )
        counts, times = chunks_and_seconds([ours, theirs], texts)
        shares = 100 * named / len(texts), 100 * nameless / len(texts)
        ratios = counts[ours] / counts[theirs], times[theirs] / times[ours]
        print_row(group, str(len(texts)), *shares, *ratios)
    for_python = RecursiveCharacterTextSplitter.from_language(Language.PYTHON, **SIZES)
    cut = (functions_cut(splitter, groups["Python"]) for splitter in (ours, for_python))
    print(
        "\nPython functions that fit and were cut: {:.2f}%, and {:.2f}% by LangChain's".format(*cut)
    )


if __name__ == "__main__":
    logging.disable()
    main()
