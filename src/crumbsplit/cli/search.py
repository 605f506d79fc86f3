"""`crumbsplit search`, `read` and `mcp`."""

import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from crumbsplit.cli import flags
from crumbsplit.cli.output import open_output, printable, report_skipped
from crumbsplit.errors import CrumbsplitError, OptionError, check_int, missing_extra
from crumbsplit.passages.selection import DEFAULT_BUDGET
from crumbsplit.search import Found, Library, Part
from crumbsplit.search.folder import DOCUMENTS, Folder
from crumbsplit.search.library import NOT_SHOWN, check_question, path_matcher

FolderOrLedger = Annotated[
    Path, typer.Argument(help="A folder of documents, or the ledger of a sync.")
]
Budget = Annotated[int, typer.Option(help="The most characters in an answer.")]
ModelName = Annotated[
    str | None, typer.Option("--model", help="For a folder: search by this local model too.")
]
Namespace = Annotated[str, typer.Option(help="For a ledger: the namespace that its sync used.")]
NoIgnore = Annotated[
    bool, typer.Option("--no-ignore", help="For a folder: also read what its ignore files list.")
]
Include = Annotated[
    list[str] | None, typer.Option(help="For a folder: also read files that match this glob.")
]
Within = Annotated[str | None, typer.Option(help="Search only this subfolder, file or glob.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]


class _Documents:
    """A ledger as it is, or a folder whose ledger is brought up to date before each answer."""

    def __init__(
        self,
        path: Path,
        budget: int,
        model: str | None,
        namespace: str,
        exclude: list[str] | None,
        encoding: str | None,
        no_ignore: bool = False,
        include: list[str] | None = None,
    ) -> None:
        check_int("--budget", budget, least=1)
        if not path.exists():
            raise CrumbsplitError(f"{path} does not exist: give a folder, or the ledger of a sync.")
        if path.suffix.lower() in DOCUMENTS and path.is_file():
            raise CrumbsplitError(f"{path} is a document: give the folder that holds it.")
        if (
            (model or include or exclude or encoding or no_ignore)
            if path.is_file()
            else namespace != "default"
        ):
            raise OptionError(
                "--namespace is for a ledger, and --model, --include, --exclude, --no-ignore and "
                "--encoding for a folder."
            )
        self._place = (
            Folder(path, model, exclude or [], encoding, no_ignore, include or [])
            if path.is_dir()
            else Library(path, namespace=namespace)
        )
        self._budget = budget

    @contextmanager
    def _library(self) -> Iterator[tuple[Library, list[str]]]:
        if isinstance(self._place, Library):
            yield self._place, []
            return
        with self._place.up_to_date(sys.stderr.isatty()) as (library, unread, skipped):
            report_skipped(skipped, _TO_CONVERT)
            self._place.require_documents()
            yield library, unread

    def prepare(self) -> None:
        with self._library():
            pass

    def search(self, question: str, path: str | None = None) -> Found:
        check_question(question)
        with self._library() as (library, unread):
            hits = self._place.hits(question, path) if isinstance(self._place, Folder) else []
            search = partial(library.search, question, path=path, hits=hits, only_hits=False)
            unread = list(filter(path_matcher(path), unread)) if path else unread
            found = replace(search(budget=self._budget), unread=unread)
            if len(str(found)) > self._budget:  # the names of unread files need room too
                room = len(str(found)) - len(str(replace(found, unread=[])))
                found = replace(search(budget=max(self._budget - room, 1)), unread=unread)
            return found

    def read(self, address: str) -> Part:
        with self._library() as (library, _):
            return library.read(address, budget=self._budget)


_SHOWN_KEYS = ("citation", "address", "source", "start_line", "end_line", "also_in", NOT_SHOWN)
_TO_CONVERT = "Word, PDF, slides, sheets and HTML are read with the extra crumbsplit[convert]."


def search(
    place: FolderOrLedger,
    question: Annotated[str, typer.Argument(help="A question, or keywords.")],
    path: Within = None,
    budget: Budget = DEFAULT_BUDGET,
    model: ModelName = None,
    namespace: Namespace = "default",
    include: Include = None,
    exclude: flags.Exclude = None,
    no_ignore: NoIgnore = False,
    encoding: flags.Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Find the passages that answer a question."""
    documents = _Documents(place, budget, model, namespace, exclude, encoding, no_ignore, include)
    found = documents.search(question, path)
    passages = [
        {
            "text": one.text,
            **{key: one.metadata.get(key) for key in _SHOWN_KEYS},
            "score": one.score,
        }
        for one in found.passages
    ]
    _print(found, as_json, passages=passages)


def read(
    place: FolderOrLedger,
    address: Annotated[str, typer.Argument(help="A citation as search shows it, or a file.")],
    budget: Budget = DEFAULT_BUDGET,
    model: ModelName = None,
    namespace: Namespace = "default",
    include: Include = None,
    exclude: flags.Exclude = None,
    no_ignore: NoIgnore = False,
    encoding: flags.Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Print a section with its subsections."""
    documents = _Documents(place, budget, model, namespace, exclude, encoding, no_ignore, include)
    _print(documents.read(address), as_json)


def _print(answer: Found | Part, as_json: bool, **values: Any) -> None:
    record = {key: value for key, value in asdict(answer).items() if key[0] != "_"} | values
    lines = str(answer).replace("\r\n", "\n").replace("\f", "\n").split("\n")
    text = json.dumps(record, indent=2) if as_json else "\n".join(map(printable, lines))
    with open_output(None) as output:
        output.write(f"{text}\n".encode())


def mcp(
    place: FolderOrLedger,
    budget: Budget = DEFAULT_BUDGET,
    model: ModelName = None,
    namespace: Namespace = "default",
    include: Include = None,
    exclude: flags.Exclude = None,
    no_ignore: NoIgnore = False,
    encoding: flags.Encoding = None,
) -> None:
    """Serve search and read to an agent, by MCP on standard input and output."""
    documents = _Documents(place, budget, model, namespace, exclude, encoding, no_ignore, include)
    try:
        from crumbsplit.cli.server import mcp_server
    except ImportError as error:
        raise missing_extra("crumbsplit mcp", "mcp") from error
    # Python's own exit would wait for a thread that indexes. The index survives a sudden end.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    mcp_server(place, documents.prepare, documents.search, documents.read).run()
    os._exit(0)
