"""`crumbsplit split`."""

import json
import logging
from contextlib import ExitStack, closing
from typing import Annotated, cast

import typer

from crumbsplit.chunker import Chunker
from crumbsplit.cli import flags
from crumbsplit.cli.output import open_output, refuse_one_file_for_both, refuse_to_overwrite
from crumbsplit.cli.terminal import progress_bar, report, report_error, report_skipped
from crumbsplit.corpus.job import Job, Outcome
from crumbsplit.corpus.run import CorpusRun
from crumbsplit.options import DedupScope
from crumbsplit.stats import Stats


@flags.with_chunker_flags
def split(
    chunker: Chunker,
    paths: flags.Paths,
    output: flags.Output = None,
    stats: flags.StatsFile = None,
    workers: Annotated[int, typer.Option(help="How many processes split files.")] = 1,
    dedup_scope: Annotated[
        str, typer.Option(help="document, or corpus to drop repeats across files (full rebuilds).")
    ] = "document",
    drop_boilerplate: flags.DropBoilerplate = False,
    add_front_matter: Annotated[
        bool, typer.Option("--add-front-matter", help="Put a file's front matter in its records.")
    ] = False,
    include: flags.Include = None,
    exclude: flags.Exclude = None,
    pages: flags.Pages = False,
    encoding: flags.Encoding = None,
    quiet: flags.Quiet = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log each repeat.")] = False,
) -> None:
    """Split Markdown into chunks, written as JSON Lines."""
    logging.getLogger("crumbsplit").setLevel(logging.INFO if verbose else logging.WARNING)
    skipped: set[str] = set()
    inputs = flags.inputs_of(paths, include, exclude, pages, None if quiet else skipped)
    refuse_one_file_for_both(output, stats)
    for path in (output, stats):
        refuse_to_overwrite(path, (file for item in inputs for file in (item.source, *item.pages)))
    scope = cast(DedupScope, dedup_scope)
    job = Job(chunker.options, encoding, add_front_matter=add_front_matter)
    run = CorpusRun(inputs, job, workers, scope, drop_boilerplate)
    failed: list[str] = []

    def note(outcome: Outcome) -> None:
        advance()
        if outcome.error:
            failed.append(outcome.source)
            report_error(f"{outcome.source}: {outcome.error}")

    with ExitStack() as stack:
        stats_file = stats and stack.enter_context(open_output(stats))
        file = stack.enter_context(open_output(output))
        advance = stack.enter_context(progress_bar(len(inputs), not (quiet or file.isatty())))
        file.writelines(stack.enter_context(closing(run._lines(note))))
        if len(failed) == len(inputs):
            report_skipped(skipped)
            raise typer.Exit(1)  # an earlier output is worth more than an empty one
        if stats_file:
            stats_file.write(json.dumps(run.stats.to_dict(), indent=2).encode() + b"\n")
    if not quiet:
        report(_summary(run.stats, len(inputs) - len(failed), len(failed)))
    report_skipped(skipped)
    if failed:
        raise typer.Exit(1)


def _summary(stats: Stats, documents: int, failed: int) -> str:
    types = ", ".join(f"{count:,} {name}" for name, count in sorted(stats.chunks_by_type.items()))
    characters = stats.duplicate_chars + stats.dedup_chars_removed
    return (
        f"{stats.total_chunks_added:,} chunk(s) from {documents:,} document(s)"
        + (f": {types}" if types else "")
        + (f"; {failed:,} failed" if failed else "")
        + f"\nRepeats dropped: {stats.duplicates_prevented:,} chunk(s) ({stats.dedup_rate:.1%}) "
        f"and {stats.dedup_sections_removed:,} of {stats.dedup_sections_total:,} blocks, "
        f"{characters:,} characters in all"
    )
