"""`crumbsplit eval`."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from crumbsplit.cli.flags import CHUNKER_FLAG_TYPES, build_chunker
from crumbsplit.cli.terminal import console, printable
from crumbsplit.errors import OptionError, missing_extra
from crumbsplit.options import check_choice, check_int

_DEFAULT_SETTINGS = [
    "defaults",
    *(f"max_size={size},oversized=split" for size in (1500, 1000, 700)),
]


def evaluate(
    folder: Annotated[Path, typer.Argument(help="A folder with docs/ and questions.jsonl.")],
    setting: Annotated[
        list[str] | None,
        typer.Option("--setting", "-s", help="Options to compare, as max_size=700,bind=false."),
    ] = None,
    retriever: Annotated[str, typer.Option(help="bm25, or dense for an embedding model.")] = "bm25",
    model: Annotated[
        str | None, typer.Option(help="The dense retriever's model (all-MiniLM-L6-v2).")
    ] = None,
    budget: Annotated[int, typer.Option(help="Characters retrieved for each question.")] = 4000,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Compare settings by the evidence that a retriever finds in their chunks."""
    try:
        from crumbsplit.evaluate.comparison import compare
        from crumbsplit.evaluate.dataset import Dataset
        from crumbsplit.evaluate.retrievers import DEFAULT_MODEL, Embedder, bm25
    except ImportError as error:
        raise missing_extra("crumbsplit eval", "eval") from error
    check_choice("--retriever", retriever, Literal["bm25", "dense"])
    check_int("--budget", budget, least=1)
    is_dense = retriever == "dense"
    if model and not is_dense:
        raise OptionError("--model is the dense retriever's: add --retriever dense.")
    model = model or DEFAULT_MODEL
    names = setting or [*_DEFAULT_SETTINGS, *([f"model={model}"] if is_dense else [])]
    chunkers = {name: build_chunker(_parse_setting(name)) for name in names}
    dataset = Dataset(folder)
    logging.getLogger("crumbsplit").setLevel(logging.ERROR)
    with console.status("Scoring"):
        rows = compare(dataset, chunkers, Embedder(model) if is_dense else bm25, budget)
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        _print_table(rows, len(dataset.questions), budget)


def _parse_setting(setting: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in setting.split(",") if setting != "defaults" else ():
        name, _, value = (part.strip() for part in pair.partition("="))
        name = name.replace("-", "_")
        kind = CHUNKER_FLAG_TYPES.get(name)
        if kind is None:
            known = ", ".join(CHUNKER_FLAG_TYPES)
            raise OptionError(f"--setting has no option {name!r}. It takes {known}.")
        try:
            options[name] = (
                {"true": True, "false": False}[value.lower()] if kind is bool else kind(value)
            )
        except (KeyError, ValueError) as error:
            wanted = "true or false" if kind is bool else "a whole number"
            raise OptionError(f"--setting {name} must be {wanted}, not {value!r}.") from error
    return options


def _print_table(rows: list[dict[str, Any]], questions: int, budget: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("Setting", overflow="fold")
    for title in ("Recall", "Against best (95%)", "R@5", "IoU@5", "Chunks", "Characters"):
        table.add_column(title, justify="right", no_wrap=True)
    best, *others = rows
    for row in rows:
        gap = "{:+.1f} ({:+.1f}, {:+.1f})".format(
            row["against_best"], *row["against_best_interval"]
        )
        table.add_row(
            printable(row["setting"]),
            f"{row['recall']:.1f}",
            "" if row is best else gap,
            *(f"{row[name]:.1f}" for name in ("recall_at_5", "iou_at_5")),
            *(f"{row[name]:,}" for name in ("chunks", "characters")),
        )
    out = Console(markup=False, emoji=False, highlight=False)
    out.print(f"Evidence recall within {budget:,} characters, over {questions:,} questions", table)
    out.print(f"Best: {printable(best['setting'])}", soft_wrap=True)
    if level := [row["setting"] for row in others if row["against_best_interval"][1] >= 0]:
        out.print(f"Not clearly worse: {printable('; '.join(level))}", soft_wrap=True)
