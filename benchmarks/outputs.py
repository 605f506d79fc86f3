"""All that the importable crumbsplit makes of some corpora: python -m benchmarks.outputs

It uses public names only, so that it runs on any commit and on either build.
"""

import json
import logging
import sys
from collections import defaultdict
from functools import partial
from itertools import groupby
from pathlib import Path

import crumbsplit
from benchmarks.bundled import use_bundled_encodings
from crumbsplit import Chunker
from crumbsplit.corpus import split_corpus
from crumbsplit.sizing import TiktokenLength

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
PAGES_PER_DOCUMENT = 10


def read(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes().decode()
        for path in sorted(folder.rglob("*.md"))
    }


def columns(rows):
    """By key, so that a key which only one commit has is no difference."""
    found = defaultdict(list)
    for row in rows:
        for key, value in (row | row.get("metadata", {})).items():
            if key != "metadata":
                found[key].append(value)
    return {"text": []} | found


def whole(result):
    return columns(chunk.to_dict() for chunk in result.chunks) | {
        "removed": [(e.start, e.end, e.reason, e.kept) for e in result.removed],
        "stats": result.stats.to_dict(),
        "front_matter": repr(result.front_matter),
    }


def each_file(folder, make=Chunker, **options):
    chunker = make(**options)
    return {name: whole(chunker.split(text, source=name)) for name, text in read(folder).items()}


def as_pages(folder):
    names, texts = zip(*read(folder).items(), strict=True)
    chunker = Chunker(infer_headings=True)
    return {
        names[at]: whole(chunker.split_pages(texts[at : at + PAGES_PER_DOCUMENT]))
        for at in range(0, len(names), PAGES_PER_DOCUMENT)
    }


def across_files(folder):
    run = split_corpus(folder, dedup_scope="corpus", drop_boilerplate=True)
    found = {
        Path(source).relative_to(folder).as_posix(): columns(c.to_dict() for c in chunks)
        for source, chunks in groupby(run, lambda chunk: chunk.source)
    }
    return found | {"": {"stats": run.stats.to_dict()}}


def through_langchain(folder):
    texts = read(folder)
    splitter = crumbsplit.SemanticBufferSplitter(
        1000, dedup_scope="corpus", add_positions=True, add_front_matter=True, stable_ids=True
    )
    documents = splitter.create_documents([*texts.values()], [{"source": name} for name in texts])
    return {
        name: columns({"text": d.page_content, "id": d.id, **d.metadata} for d in group)
        for name, group in groupby(documents, lambda document: document.metadata["source"])
    }


def through_llama_index(folder):
    from llama_index.core import Document

    parser = crumbsplit.DedupNodeParser(chunk_size=512, chunk_overlap=20, add_dedup_metrics=True)
    return {
        name: columns(
            {"text": node.text, "range": (node.start_char_idx, node.end_char_idx), **node.metadata}
            for node in parser([Document(text=text)])
        )
        for name, text in read(folder).items()
    }


SETTINGS = {
    "defaults": each_file,
    "limit": lambda folder: each_file(folder, max_size=500, oversized="split", overlap=60),
    "tokens": lambda folder: each_file(
        folder, max_size=256, oversized="split", length_function=TiktokenLength()
    ),
    "model": lambda folder: each_file(folder, partial(Chunker.for_model, MODEL)),
    "preset": lambda folder: each_file(folder, preset="retrieval"),
    "citations": lambda folder: each_file(folder, preset="retrieval", add_citations=True),
    "pages": as_pages,
    "corpus": across_files,
    "langchain": through_langchain,
    "llama-index": through_llama_index,
}


def main():
    setting, *folders = sys.argv[1:]
    logging.disable()
    if setting == "tokens":
        use_bundled_encodings()
    print(json.dumps([SETTINGS[setting](Path(folder)) for folder in folders]))


if __name__ == "__main__":
    main()
