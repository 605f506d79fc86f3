"""`crumbsplit search`, `read` and `mcp`."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from crumbsplit.cli import flags
from crumbsplit.cli.output import open_output, printable, report_skipped
from crumbsplit.corpus.files import SUFFIXES
from crumbsplit.errors import CrumbsplitError, OptionError, check_int, missing_extra
from crumbsplit.passages.selection import DEFAULT_BUDGET
from crumbsplit.search import Found, Library, Part, tools
from crumbsplit.search.folder import Folder
from crumbsplit.search.library import NOT_SHOWN, check_question

Place = Annotated[Path, typer.Argument(help="A folder of documents, or the ledger of a sync.")]
Budget = Annotated[int, typer.Option(help="The most characters in an answer.")]
ModelName = Annotated[
    str | None, typer.Option("--model", help="For a folder: search by this local model too.")
]
Namespace = Annotated[str, typer.Option(help="For a ledger: the namespace that its sync used.")]
NoIgnore = Annotated[
    bool, typer.Option("--no-ignore", help="For a folder: also read what its ignore files list.")
]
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
    ) -> None:
        check_int("--budget", budget, least=1)
        if not path.exists():
            raise CrumbsplitError(f"{path} does not exist: give a folder, or the ledger of a sync.")
        if path.suffix.lower() in (*SUFFIXES, ".pdf", ".docx", ".html") and path.is_file():
            raise CrumbsplitError(f"{path} is a document: give the folder that holds it.")
        if (
            (model or exclude or encoding or no_ignore)
            if path.is_file()
            else namespace != "default"
        ):
            raise OptionError(
                "--namespace is for a ledger, and --model, --exclude, --no-ignore and --encoding "
                "for a folder."
            )
        self._place = (
            Folder(path, model, exclude or [], encoding, no_ignore)
            if path.is_dir()
            else Library(path, namespace=namespace)
        )
        self._budget = budget

    @contextmanager
    def _library(self) -> Iterator[Library]:
        if isinstance(self._place, Library):
            yield self._place
            return
        with self._place.up_to_date(sys.stderr.isatty()) as (library, skipped):
            report_skipped(skipped, _TO_CONVERT)
            self._place.require_documents()
            yield library

    def search(self, question: str) -> Found:
        check_question(question)
        with self._library() as library:
            hits = self._place.hits(question) if isinstance(self._place, Folder) else []
            return library.search(question, hits=hits, only_hits=False, budget=self._budget)

    def read(self, address: str) -> Part:
        with self._library() as library:
            return library.read(address, budget=self._budget)


_TO_CONVERT = "Word, PDF, slides, sheets and HTML are read with the extra crumbsplit[convert]."


def search(
    place: Place,
    question: Annotated[str, typer.Argument(help="A question, or keywords.")],
    budget: Budget = DEFAULT_BUDGET,
    model: ModelName = None,
    namespace: Namespace = "default",
    exclude: flags.Exclude = None,
    no_ignore: NoIgnore = False,
    encoding: flags.Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Find the passages that answer a question."""
    documents = _Documents(place, budget, model, namespace, exclude, encoding, no_ignore)
    found = documents.search(question)
    passages = [
        {
            "text": one.text,
            **{key: one.metadata.get(key) for key in ("citation", "also_in", NOT_SHOWN)},
            "score": one.score,
        }
        for one in found.passages
    ]
    _print(found, as_json, passages=passages)


def read(
    place: Place,
    address: Annotated[str, typer.Argument(help="A citation as search shows it, or a file.")],
    budget: Budget = DEFAULT_BUDGET,
    model: ModelName = None,
    namespace: Namespace = "default",
    exclude: flags.Exclude = None,
    no_ignore: NoIgnore = False,
    encoding: flags.Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Print a section with its subsections."""
    documents = _Documents(place, budget, model, namespace, exclude, encoding, no_ignore)
    _print(documents.read(address), as_json)


def _print(answer: Found | Part, as_json: bool, **values: Any) -> None:
    record = {key: value for key, value in asdict(answer).items() if key[0] != "_"} | values
    lines = str(answer).replace("\r\n", "\n").split("\n")
    text = json.dumps(record, indent=2) if as_json else "\n".join(map(printable, lines))
    with open_output(None) as output:
        output.write(f"{text}\n".encode())


def mcp(
    place: Place,
    budget: Budget = DEFAULT_BUDGET,
    model: ModelName = None,
    namespace: Namespace = "default",
    exclude: flags.Exclude = None,
    no_ignore: NoIgnore = False,
    encoding: flags.Encoding = None,
) -> None:
    """Serve search and read to an agent, by MCP on standard input and output."""
    mcp_server(_Documents(place, budget, model, namespace, exclude, encoding, no_ignore)).run()


def mcp_server(documents: _Documents) -> Any:
    try:
        from mcp.server.mcpserver import MCPServer
        from mcp.server.mcpserver.exceptions import ToolError
        from mcp.types import ToolAnnotations
    except ImportError as error:
        raise missing_extra("crumbsplit mcp", "mcp") from error

    def answer(action: Callable[[str], object], argument: str) -> str:
        try:
            return str(action(argument))
        except CrumbsplitError as error:  # of any other error, the client gets no message
            raise ToolError(str(error)) from error

    def search_docs(question: str) -> str:
        return answer(documents.search, question)

    def read_docs(address: str) -> str:
        return answer(documents.read, address)

    server = MCPServer("crumbsplit", log_level="ERROR")
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    for tool, description in ((search_docs, tools.SEARCH), (read_docs, tools.READ)):
        server.add_tool(tool, description=description, annotations=hints, structured_output=False)
    return server
