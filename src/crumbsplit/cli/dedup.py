"""`crumbsplit dedup`."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Annotated, cast

import typer

from crumbsplit.cli import flags
from crumbsplit.cli.output import (
    open_output,
    overwrites,
    printable,
    refuse_one_file_for_both,
    refuse_to_overwrite,
    report,
)
from crumbsplit.corpus.files import InputFile, check_encoding, read_input
from crumbsplit.dedup.markdown import dedup_markdown
from crumbsplit.dedup.sections import MIN_CHARS
from crumbsplit.errors import CrumbsplitError, OptionError, check_choice
from crumbsplit.options import DedupMode, Format
from crumbsplit.plain.choice import choose_format
from crumbsplit.result import DedupResult

_CONTEXT_LINES = 3
_LINE = re.compile(r".*\n|.+")
_NO_NEWLINE = "\n\\ No newline at end of file\n"


def dedup(
    file: Annotated[str, typer.Argument(help="A Markdown file, or - for standard input.")],
    output: flags.Output = None,
    diff: Annotated[bool, typer.Option("--diff", help="Show what would go, as a diff.")] = False,
    mode: Annotated[str, typer.Option(help="exact or off.")] = "exact",
    min_chars: Annotated[
        int, typer.Option(help="The shortest run of repeats to drop.")
    ] = MIN_CHARS,
    across_headings: Annotated[
        bool, typer.Option("--across-headings", help="Also drop repeats under other headings.")
    ] = False,
    format: Annotated[
        str, typer.Option(help="markdown, text, or auto. Nothing is dropped from text.")
    ] = "auto",
    stats: flags.StatsFile = None,
    encoding: flags.Encoding = None,
    quiet: flags.Quiet = False,
) -> None:
    """Drop repeated passages: Markdown in, Markdown out."""
    check_encoding(encoding)
    check_choice("mode", mode, DedupMode)
    check_choice("format", format, Format)
    refuse_one_file_for_both(output, stats)
    refuse_to_overwrite(stats, [file])
    refuse_to_overwrite(output if diff else None, [file])
    item = flags.inputs_of([file])[0] if file == "-" else InputFile(file)
    try:
        text, _ = read_input(item, encoding, may_guess=not overwrites(output, [file]))
        is_plain = choose_format(cast(Format, format), file, text) == "text"
        used = "off" if is_plain else cast(DedupMode, mode)
        result = dedup_markdown(text, used, min_chars, across_headings)
    except OptionError:
        raise
    except CrumbsplitError as error:
        raise CrumbsplitError(f"{file}: {error}") from error
    with open_output(output) as out:
        written = unified_diff(printable(file), text, result) if diff else result.text
        if out.isatty():
            written = "\n".join(map(printable, re.split(r"\r?\n", written)))
        out.write(written.encode())
    if stats:
        with open_output(stats) as out:
            out.write(json.dumps(result.metadata, indent=2).encode() + b"\n")
    if is_plain and not quiet:
        report("This is not Markdown, so it is left as it is. If it is, give --format markdown.")
    elif not quiet:
        report(
            "Repeats dropped: {dedup_sections_removed:,} of {dedup_sections_total:,} blocks, "
            "{dedup_chars_removed:,} characters".format_map(result.metadata)
        )


def unified_diff(name: str, text: str, result: DedupResult) -> str:
    lines = list(_signed_lines(text, result))
    shown = {
        near
        for index, line in enumerate(lines)
        if line[0] != " "
        for near in range(index - _CONTEXT_LINES, index + _CONTEXT_LINES + 1)
    }
    parts, old, new = [f"--- {name}\n+++ {name}\n"], 0, 0
    for is_shown, indexes in groupby(range(len(lines)), shown.__contains__):
        run = [lines[index] for index in indexes]
        old_count, new_count = (sum(line[0] != sign for line in run) for sign in "+-")
        if is_shown:
            parts.append(f"@@ -{_range(old, old_count)} +{_range(new, new_count)} @@\n")
            parts += [line if line.endswith("\n") else line + _NO_NEWLINE for line in run]
        old, new = old + old_count, new + new_count
    return "".join(parts) if shown else ""


def _signed_lines(text: str, result: DedupResult) -> Iterator[str]:
    """Besides the lines of its removals, dedup changes only the blank lines around them."""
    removals, kept = result.removed[::-1], _LINE.findall(result.text)[::-1]
    for old in _LINE.finditer(text):
        while removals and removals[-1].end <= old.start():
            removals.pop()
        is_removed = bool(removals) and removals[-1].start < old.end()
        while kept and kept[-1].isspace() and not (is_removed or old[0].isspace()):
            yield "+" + kept.pop()
        yield " " + kept.pop() if kept[-1:] == [old[0]] and not is_removed else "-" + old[0]
    yield from ("+" + line for line in reversed(kept))


def _range(before: int, count: int) -> str:
    return f"{before + 1}" if count == 1 else f"{before + bool(count)},{count}"
