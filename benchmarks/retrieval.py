"""Retrieval scores beside the peers: python -m benchmarks.retrieval FOLDER [--no-dense]"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from markdown_it import MarkdownIt

from benchmarks.peers import peers
from crumbsplit import Chunker
from crumbsplit.evaluate.dataset import Dataset
from crumbsplit.evaluate.retrievers import DEFAULT_MODEL, Embedder, bm25
from crumbsplit.evaluate.scoring import Passage, mean_interval, passages_of, score
from crumbsplit.markdown.blocks.parser import line_starts

ABLATIONS = {
    "no context line": {"context": False},
    "no binding": {"bind": False},
    "inline_size=0": {"inline_size": 0},
    "no dedup": {"dedup": "off", "section_dedup": "off"},
}


def peer_passages(split, dataset):
    """Peers give no offsets and some rewrite white space, so find each chunk's ink in order."""
    passages = []
    for doc, text in dataset.documents.items():
        ink, position = "".join(text.split()), 0
        for context, content in split(text):
            place = []
            whole = "".join(content.split())
            lines = [whole] if ink.find(whole, position) >= 0 else content.split("\n")
            for line in lines:  # a peer may drop a heading or a control character in between
                line = "".join(line.split())
                if line and (start := ink.find(line, position)) >= 0:
                    position = start + len(line)
                    place.append((doc, start, position))
            passages.append(Passage(context + content, len(context), [place]))
    return passages


def tables_and_code(dataset):
    """The ink of every table and code block, by stock markdown-it-py."""
    parser, blocks = MarkdownIt("commonmark").enable("table").disable("inline"), []
    for doc, text in dataset.documents.items():
        starts = line_starts(text, 0)
        for token in parser.parse(text):
            if token.type in ("table_open", "fence", "code_block"):
                start, end = (min(starts[line], len(text)) for line in token.map)
                blocks.append((token.type == "table_open", dataset.ink(doc, start, end)))
    return blocks


def count_cuts(blocks, passages):
    """How many tables and how many code blocks begin in one chunk and end in another."""
    places = defaultdict(list)
    for passage in passages:
        for place in filter(None, passage.places):
            places[place[0][0]].append(place)
    cuts = np.zeros(2, int)
    for is_table, (doc, start, end) in blocks:
        shares = [
            sum(max(min(end, high) - max(start, low), 0) for _, low, high in place)
            for place in places[doc]
        ]
        # A split table may lose dashes that padded its header, so count holders, not coverage.
        cuts[0 if is_table else 1] += sum(share > 0 for share in shares) > 1
    return cuts


def compare(title, datasets, retriever, ours, others):
    passages = {name: [peer_passages(split, d) for d in datasets] for name, split in others.items()}
    passages |= {name: [passages_of(c, d) for d in datasets] for name, c in ours.items()}
    scores = {
        name: [
            score(dataset, found, retriever) for dataset, found in zip(datasets, sets, strict=True)
        ]
        for name, sets in passages.items()
    }
    best = max(others, key=lambda name: np.mean([s.recall.mean() for s in scores[name]]))
    blocks = [tables_and_code(dataset) for dataset in datasets]
    columns = [title, *(dataset.name for dataset in datasets), "Mean", "Against the best peer"]
    columns += ["Recall at 5", "IoU at 5", "Index (M chars)", "Cut tables", "Cut code"]
    print("\n| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1))
    for name, sets in scores.items():
        pairs = zip(sets, scores[best], strict=True)
        gain, low, high = mean_interval([mine.recall - peer.recall for mine, peer in pairs])
        recalls = [one.recall.mean() for one in sets]
        cells = [name, *(f"{recall:.1f}" for recall in (*recalls, np.mean(recalls)))]
        cells += [
            "best peer" if name == best else f"{gain:+.1f} ({low:+.1f} to {high:+.1f})",
            f"{np.mean([one.recall_at_5.mean() for one in sets]):.1f}",
            f"{np.mean([one.iou_at_5.mean() for one in sets]):.1f}",
            f"{sum(one.characters for one in sets) / 1e6:.2f}",
            *map(str, sum(map(count_cuts, blocks, passages[name]))),
        ]
        print("| " + " | ".join(cells) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one set, or a folder that holds sets")
    parser.add_argument("--no-dense", action="store_true", help="skip the embedding model")
    arguments = parser.parse_args()
    datasets = [Dataset(path.parent) for path in sorted(arguments.folder.rglob("questions.jsonl"))]
    if not datasets:
        parser.error(f"no questions.jsonl below {arguments.folder}")
    defaults = {"crumbsplit, default sizes": Chunker()}
    for limit in (1500, 700):
        limited = {"max_size": limit, "oversized": "split"}
        ours = {"**crumbsplit**": Chunker(**limited)}
        ours |= {f"- {name}": Chunker(**limited, **change) for name, change in ABLATIONS.items()}
        ours |= defaults if limit == 1500 else {}
        compare(f"BM25, {limit} characters", datasets, bm25, ours, peers(limit))
    if not arguments.no_dense:
        ours = {"**crumbsplit**, `for_model`": Chunker.for_model(DEFAULT_MODEL), **defaults}
        compare("MiniLM, 256 tokens", datasets, Embedder(), ours, peers(256, DEFAULT_MODEL))


if __name__ == "__main__":
    main()
