"""Messages on standard error. File names and document text are never markup or escapes."""

import logging
import re

from rich.console import Console
from rich.text import Text

console = Console(stderr=True, soft_wrap=True, markup=False, emoji=False, highlight=False)

_CONTROL = re.compile(
    "[\0-\x08\n-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def report_error(message: str) -> None:
    console.print(Text.assemble(("error: ", "bold red"), printable(message)))


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = (f"{record.levelname.lower()}: ", "yellow")
        console.print(Text.assemble(label, printable(record.getMessage())))


def show_warnings() -> None:
    logging.getLogger("crumbsplit").addHandler(_Handler())
