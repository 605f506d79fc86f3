"""`crumbsplit view`."""

from collections.abc import Mapping
from typing import Annotated, cast

import typer

from crumbsplit.chunker import Chunker
from crumbsplit.cli import flags
from crumbsplit.cli.output import open_output, refuse_to_overwrite
from crumbsplit.cli.terminal import progress_bar, report_error, report_skipped
from crumbsplit.corpus.job import Job
from crumbsplit.corpus.reading import check_encoding
from crumbsplit.corpus.run import with_boilerplate
from crumbsplit.dedup.copies import Copies, copy_key
from crumbsplit.errors import CrumbsplitError
from crumbsplit.options import DedupScope, Options, check_scope
from crumbsplit.result import SplitResult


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
    with progress_bar(len(inputs), not quiet) as advance:
        for item in inputs:
            try:
                results[item.source] = job.split(item)
            except CrumbsplitError as error:
                report_error(f"{item.source}: {error}")
            advance()
    if results:
        survivors = _survivors(results, job.options) if dedup_scope == "corpus" else {}
        kept_at = job.boilerplate.kept_at if job.boilerplate else None
        with open_output(output) as file:
            file.write(render_page(results, survivors=survivors, kept_at=kept_at).encode())
    report_skipped(skipped)
    if len(results) < len(inputs):
        raise typer.Exit(1)


def _survivors(
    results: Mapping[str, SplitResult], options: Options
) -> dict[tuple[str, int], tuple[str, int]]:
    """For each chunk that `split` would drop, by source and number, the copy that stays."""
    copies, firsts, survivors = Copies(), {}, {}
    for source in sorted(results):
        for number, chunk in enumerate(results[source].chunks, start=1):
            key = copy_key(chunk, options)
            if copies.survives(key):
                firsts[key] = source, number
            else:
                survivors[source, number] = firsts[key]
    return survivors
