"""Retrieval scores beside the peers: python -m benchmarks.retrieval FOLDER

A set is a folder in the format of `crumbsplit eval`, and a group is a folder of sets.
"""

import argparse
import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.models import EMBEDDERS, embedder
from benchmarks.passages import compare_passages
from benchmarks.peers import LANGCHAIN_PAIR, STRIPPED_PAIR, peers
from benchmarks.swap import SWAPS, compare_swap
from crumbsplit import Chunker
from crumbsplit.evaluate.dataset import Dataset
from crumbsplit.evaluate.retrievers import bm25
from crumbsplit.evaluate.scoring import mean_interval, score
from crumbsplit.evaluate.splitters import chunks_of
from crumbsplit.evaluate.survey import count_cuts
from crumbsplit.local_model import DEFAULT_MODEL

PRESET, CLASSIC = "**crumbsplit, preset**", "crumbsplit, classic rules"
# The limits for BM25. A model gets the preset's own, so the passages' table shares its vectors.
ON_DOCUMENTATION, ON_OTHER_TEXT, DENSE = ["500", "1000", "1500"], ["700", "1500"], ["1000"]
ABLATIONS = {
    "no context line": {"context": False},
    "markup kept": {"markup": "keep"},
    "no binding": {"bind": False},
    "no dedup": {"dedup": "off", "section_dedup": "off"},
}


class Row(NamedTuple):
    recalls: list  # for each set, the recall of each question
    figures: np.ndarray  # recall and IoU at 5, characters, cut code, cut tables

    @property
    def mean(self):
        return np.mean([recall.mean() for recall in self.recalls])

    def against(self, other):
        gaps = [mine - theirs for mine, theirs in zip(self.recalls, other.recalls, strict=True)]
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(*mean_interval(gaps))


def measure(split, datasets, retriever):
    scores, cuts = [], np.zeros(2)
    for dataset in datasets:
        chunks = split(dataset)
        scores.append(score(dataset, chunks, retriever))
        cuts += count_cuts(dataset, chunks)
    at_5 = np.mean([(one.recall_at_5.mean(), one.iou_at_5.mean()) for one in scores], axis=0)
    characters = sum(one.characters for one in scores)
    return Row([one.recall for one in scores], np.array([*at_5, characters, *cuts]))


def mean_row(rows):
    recalls = [np.mean(same, axis=0) for same in zip(*(row.recalls for row in rows), strict=True)]
    return Row(recalls, np.mean([row.figures for row in rows], axis=0))


def contenders(limit, datasets, is_dense, arguments):
    """The peers and our own settings at a limit, which ends in `t` if it counts tokens."""
    size, model = int(limit.removesuffix("t")), DEFAULT_MODEL if limit.endswith("t") else None
    others = peers(size, model)
    if is_dense and not arguments.all_peers:
        names = [LANGCHAIN_PAIR, STRIPPED_PAIR] if is_documentation(datasets) else [LANGCHAIN_PAIR]
        others = {name: others[name] for name in names}
    make = partial(Chunker.for_model, model, size) if model else partial(Chunker, max_size=size)
    ours = {CLASSIC: make(oversized="split"), PRESET: make(preset="retrieval")}
    if is_dense and not arguments.all_peers:
        del ours[CLASSIC]
    if arguments.ablations:
        ours |= {f"- {name}": make(preset="retrieval", **one) for name, one in ABLATIONS.items()}
        ours["crumbsplit, default options"] = Chunker()
    return others, {name: partial(chunks_of, chunker) for name, chunker in ours.items()}


def print_table(title, datasets, others, ours):
    best = max(others.values(), key=lambda row: row.mean)
    unstripped = [row for name, row in others.items() if name != STRIPPED_PAIR]
    best_unstripped = max(unstripped, key=lambda row: row.mean)
    columns = [title, *(dataset.name for dataset in datasets), "Mean", "Against the best peer"]
    columns += ["Against the best on unstripped text", "Recall at 5", "IoU at 5"]
    columns += ["Index (M chars)", "Against LangChain's pair", "Cut code", "Cut tables"]
    print("\n| " + " | ".join(columns) + " |\n|---|" + "--:|" * (len(columns) - 1))
    for name, row in (others | ours).items():
        recall_at_5, iou_at_5, characters, *cuts = row.figures
        cells = [name, *(f"{recall.mean():.1f}" for recall in (*row.recalls, row.mean))]
        cells += ["best" if row is peer else row.against(peer) for peer in (best, best_unstripped)]
        cells += [f"{recall_at_5:.1f}", f"{iou_at_5:.1f}", f"{characters / 1e6:.2f}"]
        cells.append(f"{characters / others[LANGCHAIN_PAIR].figures[2] - 1:+.1%}")
        print("| " + " | ".join(cells + [f"{count:.0f}" for count in cuts]) + " |", flush=True)
    if CLASSIC in ours:
        print(f"\nThe preset against the classic rules: {ours[PRESET].against(ours[CLASSIC])}")


def compare(name, datasets, retriever, limit, arguments):
    sides = [
        {label: measure(split, datasets, retriever) for label, split in side.items()}
        for side in contenders(limit, datasets, retriever is not bm25, arguments)
    ]
    unit = "tokens" if limit.endswith("t") else "characters"
    print_table(f"{name}, {limit.removesuffix('t')} {unit}", datasets, *sides)
    return sides


def compare_swaps(groups, arguments):
    """All documentation shares a table. The models, which are slow, see only that."""
    docs = [one for datasets in groups.values() if is_documentation(datasets) for one in datasets]
    others = [one for datasets in groups.values() for one in datasets if one not in docs]
    for framework in SWAPS:
        for datasets in filter(None, (docs, others)):
            compare_swap(framework, "BM25", datasets, bm25)
    for framework, swap in SWAPS.items() if docs and not arguments.no_dense else ():
        compare_swap(framework, swap.model, docs, embedder(swap.model))


def limits_for(datasets, arguments):
    """Those for BM25, and those for the models."""
    if arguments.has_only:
        return arguments.bm25, arguments.dense
    return ON_DOCUMENTATION if is_documentation(datasets) else ON_OTHER_TEXT, DENSE


def is_documentation(datasets):
    with_code = sum(any(one.structure(doc).code for doc in one.documents) for one in datasets)
    return with_code > len(datasets) / 2


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    limits = {"nargs": "+", "default": [], "metavar": "LIMIT"}
    parser.add_argument("folder", type=Path, help="a set, a group, or a folder of groups")
    parser.add_argument("--bm25", **limits, help="only these tables, as in 500 1000")
    parser.add_argument("--dense", **limits, help="only these, as in 1000 256t (t is for tokens)")
    parser.add_argument("--passages", action="store_true", help="only the passages' tables")
    parser.add_argument("--swap", action="store_true", help="only the one-line swap's tables")
    parser.add_argument("--models", nargs="+", choices=EMBEDDERS, default=["MiniLM"])
    parser.add_argument("--no-dense", action="store_true", help="skip the embedding models")
    parser.add_argument(
        "--all-peers", action="store_true", help="and the classic rules, in dense tables"
    )
    parser.add_argument("--ablations", action="store_true", help="add the preset less each rule")
    arguments = parser.parse_args()
    arguments.has_only = any((arguments.bm25, arguments.dense, arguments.passages, arguments.swap))
    return arguments


def main():
    arguments, groups = parse_arguments(), {}
    for path in sorted(arguments.folder.resolve().rglob("questions.jsonl")):
        groups.setdefault(path.parent.parent, []).append(Dataset(path.parent))
    if not groups:
        raise SystemExit(f"There is no questions.jsonl below {arguments.folder}.")
    if problems := [line for group in groups.values() for one in group for line in one.problems]:
        raise SystemExit("\n".join(problems))
    for group, datasets in groups.items():
        limits = limits_for(datasets, arguments)[0]
        name = f"{group.name}: BM25"
        tables = [compare(name, datasets, bm25, limit, arguments) for limit in limits]
        if len(tables) > 1:
            means = [
                {label: mean_row([rows[label] for rows in side]) for label in side[0]}
                for side in zip(*tables, strict=True)
            ]
            print_table(f"{name}, mean of {', '.join(limits)}", datasets, *means)
    for model in [] if arguments.no_dense else arguments.models:  # last, since these are slow
        for group, datasets in groups.items():
            name = f"{group.name}: {model}"
            for limit in limits_for(datasets, arguments)[1]:
                compare(name, datasets, embedder(model), limit, arguments)
            if arguments.passages or not arguments.has_only:
                compare_passages(name, datasets, embedder(model))
    if arguments.swap or not arguments.has_only:
        compare_swaps(groups, arguments)


if __name__ == "__main__":
    logging.disable()
    main()
