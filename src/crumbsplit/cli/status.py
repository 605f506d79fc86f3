"""`crumbsplit status`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from crumbsplit.cli.output import printable
from crumbsplit.sync.ledger.namespace import namespaces


def status(
    ledger: Annotated[Path, typer.Argument(help="The ledger of a SyncedIndex.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Show what each namespace of a sync ledger holds."""
    found = namespaces(ledger)
    if as_json:
        typer.echo(json.dumps(found, indent=2))
    else:
        typer.echo("\n\n".join(map(_summary, found)) or "The ledger has no namespace yet.")


def _summary(namespace: dict[str, Any]) -> str:
    run = dict(namespace["last_run"] or {})
    finished = run.pop("finished", None)
    lines = (
        f"Namespace:  {namespace['namespace']}",
        f"Model:      {namespace['model']}",
        f"Store:      {namespace['store'] or '(no name)'}",
        f"Sources:    {namespace['sources']:,}",
        f"Rows:       {namespace['rows']:,}",
        f"Unfinished: {_counts(namespace['unfinished']) or 'nothing'}",
        f"Last run:   {finished}, {_counts(run) or 'no change'}"
        if finished
        else "Last run:   none recorded",
    )
    return "\n".join(map(printable, lines))


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items() if n)
