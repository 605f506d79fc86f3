"""Progress bars on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

Advance = Callable[[int], None]
NewBar = Callable[[str, int | None], Advance]  # from a label and a total


@contextmanager
def progress(show: bool, *, transient: bool = False) -> Iterator[NewBar]:
    """Rich is slow to import, so only a run that shows bars pays for it."""
    if not show:
        yield lambda label, total: lambda steps: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    console = Console(stderr=True, soft_wrap=True)
    with Progress(*columns, console=console, transient=transient, redirect_stdout=False) as bars:
        yield lambda label, total: partial(bars.advance, bars.add_task(label, total=total))
