"""What `crumbsplit eval` prints, made for 80 columns."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from crumbsplit.chunker import Chunker
from crumbsplit.cli.output import printable
from crumbsplit.evaluate.survey import Survey
from crumbsplit.report.layout import TINY_CHARS

_MISSED_SHOWN = 10
_FEW_QUESTIONS = 20  # a bootstrap over fewer is too sure of itself

_out = Console(markup=False, emoji=False, highlight=False)


def print_surveys(
    surveys: Mapping[str, Survey], ours: Mapping[str, Chunker], window: int | None
) -> None:
    titles = ["Chunks", *(["Tokens", "Past\nwindow"] if window else ["Chars"])]
    titles += ["Cut\ncode", "Cut\ntables", "No\nhead", "Tiny", "Markup", "Repeat"]
    table = _table("Splitter", titles)
    for name, one in surveys.items():
        sizes = [_short(one.characters if one.tokens is None else one.tokens)]
        sizes += [] if one.past_window is None else [_share(one.past_window)]
        shares = map(_share, (one.no_heading, one.tiny, one.markup, one.repeated))
        cuts = map(_short, (one.cut_code, one.cut_tables))
        table.add_row(_label(name), _short(one.chunks), *sizes, *cuts, *shares)
    first = next(iter(ours.values())).options
    unit = "characters" if first.length_function is len else "tokens"
    notes = [
        f"Past window: tokens after a chunk's first {window:,}, never embedded." if window else "",
        "Cut: code blocks and tables that lie in more than one chunk.",
        f"No head, tiny: chunks that name no heading; that hold under {TINY_CHARS} characters.",
        "Markup, repeat: text that is link targets, tags or the like; that is a copy.",
        f"Other splitters have the first row's limit, {first.max_size:,} {unit}."
        if len(surveys) > len(ours)
        else "Install langchain-text-splitters or llama-index-core to see theirs too.",
    ]
    _out.print(table)
    _out.print("\n".join(filter(None, notes)))


def print_scores(rows: list[dict[str, Any]], budget: int, hits: int | None) -> None:
    questions, unlabelled = rows[0]["questions"], rows[0]["questions_without_evidence"]
    table = _table(
        "Setting",
        [
            "Recall",
            "Against first (95%)",
            *(["In hits"] if hits else ["R@5", "IoU@5"]),
            "Chunks",
            "Chars",
        ],
    )
    for row in rows:
        table.add_row(
            _label(row["setting"]),
            f"{row['recall']:.1f}",
            "" if row is rows[0] else _gap(row),
            *(f"{row[name]:.1f}" for name in ("recall_at_5", "iou_at_5") if not hits),
            *(
                _short(row[name])
                for name in ["characters_retrieved"] * bool(hits) + ["chunks", "characters"]
            ),
        )
    if passages := rows[0].get("passages"):
        table.add_section()
        table.add_row("The first, as passages", f"{passages['recall']:.1f}", _gap(passages))
    _print_missed(rows)
    limit = f"{hits:,} hit(s)" if hits else f"{budget:,} characters"
    _out.print(f"Evidence recall within {limit}, over {questions:,} questions", table)
    if unlabelled:
        _out.print(f"{unlabelled:,} question(s) have no evidence, and were left out.")
    _out.print(printable(_verdict(rows)), soft_wrap=True)
    if questions < _FEW_QUESTIONS:
        _out.print(
            f"With under {_FEW_QUESTIONS} questions, the intervals are too narrow: add more."
        )


def _print_missed(rows: list[dict[str, Any]]) -> None:
    """By question, starting with those that the best setting missed."""
    missed: dict[tuple[str, str], dict[str, list[str]]] = {}  # the settings, by their first hit
    for row in rows:
        for one in row["missed"]:
            hit = "{source}: {text}".format_map(one["found"][0])
            question = one["question"], "; ".join(one["evidence"])
            missed.setdefault(question, {}).setdefault(_line(hit, 68), []).append(row["setting"])
    for (text, wanted), found in islice(missed.items(), _MISSED_SHOWN):
        _out.print(f"Missed: {_line(text, 200)}\n  Wanted {_line(wanted, 68)}")
        for hit, settings in found.items():
            _out.print(f"  Found {hit}\n    by {printable('; '.join(settings))}", soft_wrap=True)
        _out.print()
    if len(missed) > _MISSED_SHOWN:
        _out.print(f"{len(missed) - _MISSED_SHOWN:,} more were missed: --json lists them all.\n")


def _line(text: str, width: int) -> str:
    line = " ".join(text.split())
    return printable(line if len(line) <= width else line[: width - 1] + "…")


def _gap(row: dict[str, Any]) -> str:
    return "{:+.1f} ({:+.1f}, {:+.1f})".format(row["against_best"], *row["against_best_interval"])


def _verdict(rows: list[dict[str, Any]]) -> str:
    first, *others = rows
    if not first["recall"]:
        return "No setting found any evidence: check the questions, or retrieve more."
    if not others:
        return "Give another --setting to compare with this one."
    if level := [row["setting"] for row in others if row["against_best_interval"][1] >= 0]:
        return f"These cannot be told apart: {'; '.join([first['setting'], *level])}"
    return f"Best: {first['setting']}"


def _table(first: str, titles: Iterable[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=0)
    table.add_column(first, overflow="fold")
    for title in titles:
        table.add_column(title, justify="right", no_wrap=True)
    return table


def _label(setting: str) -> str:
    """With a space at which a long one can wrap."""
    return printable(setting).replace(", ", ",").replace(",", ", ")


def _short(count: int) -> str:
    if count < 100_000:
        return f"{count:,}"
    return f"{count / 1e3:.0f}k" if count < 999_500 else f"{count / 1e6:.2f}M"


def _share(percent: float) -> str:
    return "<1%" if 0 < percent < 1 else f"{percent:.0f}%"
