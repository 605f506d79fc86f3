"""`crumbsplit view`."""

import typer

from crumbsplit.chunker import Chunker
from crumbsplit.cli import flags
from crumbsplit.cli.output import open_output, refuse_to_overwrite
from crumbsplit.cli.terminal import report_error
from crumbsplit.corpus.job import Job
from crumbsplit.corpus.reading import check_encoding
from crumbsplit.corpus.run import with_boilerplate
from crumbsplit.errors import CrumbsplitError


@flags.with_chunker_flags
def view(
    chunker: Chunker,
    paths: flags.Paths,
    output: flags.Output = None,
    drop_boilerplate: flags.DropBoilerplate = False,
    include: flags.Include = None,
    exclude: flags.Exclude = None,
    pages: flags.Pages = False,
    encoding: flags.Encoding = None,
) -> None:
    """Show the chunks on their source, as one HTML page."""
    from crumbsplit.report import render_page

    check_encoding(encoding)
    inputs = flags.inputs_of(paths, include, exclude, pages)
    refuse_to_overwrite(output, (file for item in inputs for file in (item.source, *item.pages)))
    job = Job(chunker.options, encoding)
    job = with_boilerplate(job, inputs) if drop_boilerplate else job
    results = {}
    for item in inputs:
        try:
            results[item.source] = job.split(item)
        except CrumbsplitError as error:
            report_error(f"{item.source}: {error}")
    if results:
        with open_output(output) as file:
            file.write(render_page(results).encode())
    if len(results) < len(inputs):
        raise typer.Exit(1)
