"""`crumbsplit split` and `crumbsplit view`."""

import json
import sys
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Annotated, cast

import typer

from crumbsplit.chunker import Chunker
from crumbsplit.cli import flags
from crumbsplit.cli.output import (
    open_output,
    refuse_one_file_for_both,
    refuse_to_overwrite,
    report,
    report_error,
    report_skipped,
)
from crumbsplit.corpus.files import check_encoding
from crumbsplit.corpus.job import Job, Outcome
from crumbsplit.corpus.run import CorpusRun, with_boilerplate
from crumbsplit.dedup.chunks import Copies, copy_key
from crumbsplit.errors import CrumbsplitError
from crumbsplit.options import DedupScope, check_scope
from crumbsplit.progress import progress
from crumbsplit.result import SplitResult, Stats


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
) -> None:
    """Split Markdown into chunks, written as JSON Lines."""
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
        advance(1)
        if outcome.error:
            failed.append(outcome.source)
            report_error(f"{outcome.source}: {outcome.error}")

    with ExitStack() as stack:
        stats_file = stats and stack.enter_context(open_output(stats))
        file = stack.enter_context(open_output(output))
        bars = progress(sys.stderr.isatty() and not (quiet or file.isatty()), transient=True)
        advance = stack.enter_context(bars)("Splitting", len(inputs))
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


@flags.with_chunker_flags
def view(
    chunker: Chunker,
    paths: flags.Paths,
    output: flags.Output = None,
    dedup_scope: Annotated[
        str, typer.Option(help="document, or corpus to show repeats across files as dropped.")
    ] = "document",
    drop_boilerplate: flags.DropBoilerplate = False,
    include: flags.Include = None,
    exclude: flags.Exclude = None,
    pages: flags.Pages = False,
    encoding: flags.Encoding = None,
    quiet: flags.Quiet = False,
) -> None:
    """Show the chunks on their source, as one HTML page."""
    from crumbsplit.report import render_page

    check_encoding(encoding)
    check_scope(cast(DedupScope, dedup_scope), chunker.options.dedup)
    skipped: set[str] = set()
    inputs = flags.inputs_of(paths, include, exclude, pages, None if quiet else skipped)
    refuse_to_overwrite(output, (file for item in inputs for file in (item.source, *item.pages)))
    job = Job(chunker.options, encoding)
    job = with_boilerplate(job, inputs) if drop_boilerplate else job
    results = {}
    with progress(sys.stderr.isatty() and not quiet, transient=True) as new_bar:
        advance = new_bar("Splitting", len(inputs))
        for item in inputs:
            try:
                results[item.source] = job.split(item)
            except CrumbsplitError as error:
                report_error(f"{item.source}: {error}")
            advance(1)
    if results:
        survivors = _survivors(results) if dedup_scope == "corpus" else {}
        kept_at = job.boilerplate.kept_at if job.boilerplate else None
        with open_output(output) as file:
            file.write(render_page(results, survivors=survivors, kept_at=kept_at).encode())
    report_skipped(skipped)
    if len(results) < len(inputs):
        raise typer.Exit(1)


def _survivors(results: Mapping[str, SplitResult]) -> dict[tuple[str, int], tuple[str, int]]:
    """For each chunk that `split` would drop, by source and number, the copy that stays."""
    copies, firsts, survivors = Copies(), {}, {}
    for source in sorted(results):
        for number, chunk in enumerate(results[source].chunks, start=1):
            key = copy_key(chunk)
            if copies.survives(key):
                firsts[key] = source, number
            else:
                survivors[source, number] = firsts[key]
    return survivors
