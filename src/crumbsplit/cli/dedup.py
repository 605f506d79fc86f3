"""`crumbsplit dedup`."""

import json
import re
from typing import Annotated, cast

import typer

from crumbsplit.cli import flags
from crumbsplit.cli.diff import unified_diff
from crumbsplit.cli.output import (
    open_output,
    overwrites,
    refuse_one_file_for_both,
    refuse_to_overwrite,
)
from crumbsplit.cli.terminal import printable, report
from crumbsplit.corpus.discovery import Input
from crumbsplit.corpus.reading import check_encoding, read_input
from crumbsplit.dedup.markdown import dedup_markdown
from crumbsplit.dedup.sections import MIN_CHARS
from crumbsplit.errors import CrumbsplitError, OptionError
from crumbsplit.options import DedupMode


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
    stats: flags.StatsFile = None,
    encoding: flags.Encoding = None,
    quiet: flags.Quiet = False,
) -> None:
    """Drop repeated passages: Markdown in, Markdown out."""
    check_encoding(encoding)
    refuse_one_file_for_both(output, stats)
    refuse_to_overwrite(stats, [file])
    refuse_to_overwrite(output if diff else None, [file])
    item = flags.inputs_of([file])[0] if file == "-" else Input(file)
    try:
        text, _ = read_input(item, encoding, may_guess=not overwrites(output, [file]))
        result = dedup_markdown(text, cast(DedupMode, mode), min_chars, across_headings)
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
    if not quiet:
        report(
            "Repeats dropped: {dedup_sections_removed:,} of {dedup_sections_total:,} blocks, "
            "{dedup_chars_removed:,} characters".format_map(result.metadata)
        )
