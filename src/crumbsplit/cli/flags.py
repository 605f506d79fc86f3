"""The flags that several commands share."""

import inspect
import logging
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from functools import wraps
from glob import glob
from itertools import pairwise
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from typer import Argument, Exit, Option

from crumbsplit.chunker import Chunker
from crumbsplit.cli.output import printable, report
from crumbsplit.corpus.files import InputFile, find_inputs
from crumbsplit.errors import CrumbsplitError, OptionError
from crumbsplit.options import ChunkerOptions
from crumbsplit.sizing import TiktokenLength

Paths = Annotated[list[str], Argument(help="Files, folders, or - for standard input.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="Write here, not to standard output.")
]
Encoding = Annotated[str | None, Option(help="The files' encoding, if it should not be detected.")]
Include = Annotated[list[str] | None, Option(help="Take files that match this glob from folders.")]
Exclude = Annotated[list[str] | None, Option(help="Skip files and folders that match this glob.")]
Pages = Annotated[bool, Option("--pages", help="Read a folder's files as pages of one document.")]
DropBoilerplate = Annotated[
    bool, Option("--drop-boilerplate", help="Keep menus and footers in one document only.")
]
StatsFile = Annotated[Path | None, Option("--stats", help="Write the statistics here, as JSON.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no summary.")]
Verbose = Annotated[
    bool, Option("--verbose", "-v", help="Log each repeat, and an unexpected error's traceback.")
]

_NO_VALUE = ("--", "--json", "--no-ignore", "--verbose")  # among the flags of search and read


def _plain_type(hint: Any) -> Any:
    """`int` for `int | None`, and `str` for a choice, which `Chunker` checks."""
    if get_origin(hint) is Literal:
        return str
    return _plain_type(get_args(hint)[0]) if NoneType in get_args(hint) else hint


_HINTS: dict[str, Any] = {
    "model": Annotated[str, "Count in this embedding model's tokens, up to its window."],
    "max_tokens": Annotated[int, "With --model: a limit below the model's window."],
    "tiktoken": Annotated[str, "Count in this tiktoken encoding, such as cl100k_base."],
    **get_type_hints(ChunkerOptions, include_extras=True),
}
del _HINTS["length_function"], _HINTS["separators"], _HINTS["is_separator_regex"]
CHUNKER_FLAG_TYPES = {name: _plain_type(get_args(hint)[0]) for name, hint in _HINTS.items()}


def build_chunker(flags: dict[str, Any]) -> Chunker:
    options = {name: value for name, value in flags.items() if value is not None}
    model, max_tokens = options.pop("model", None), options.pop("max_tokens", None)
    if "tiktoken" in options:
        options["length_function"] = TiktokenLength(options.pop("tiktoken"))
    if model:
        return Chunker.for_model(model, max_tokens, **options)
    if max_tokens is not None:
        raise OptionError("--max-tokens goes with --model: without one, use --max-size.")
    return Chunker(**options)


def with_chunker_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `chunker` parameter by a flag for each option, `None` unless given."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        flags = {name: arguments.pop(name) for name in CHUNKER_FLAG_TYPES}
        command(chunker=build_chunker(flags), **arguments)

    flags: dict[str, Any] = {}
    for name, kind in CHUNKER_FLAG_TYPES.items():
        text = get_args(_HINTS[name])[1]
        flags[name] = Annotated[kind | None, Option(help=text, rich_help_panel="Chunking")]
    return _with_flags(run, flags, default=None)


def with_verbose_flag(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(verbose: bool, **arguments: Any) -> None:
        logging.getLogger("crumbsplit").setLevel(logging.INFO if verbose else logging.WARNING)
        try:
            command(**arguments)
        except Exception as error:
            if verbose and not isinstance(error, CrumbsplitError | Exit):
                report("\n".join(map(printable, traceback.format_exc().splitlines())))
            raise

    return _with_flags(run, {"verbose": Verbose}, default=False)


def _with_flags(
    run: Callable[..., None], flags: dict[str, Any], default: object
) -> Callable[..., None]:
    """Typer reads a command's flags from its signature, so they are added there."""
    own = inspect.signature(run).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != "chunker"]
    for name, hint in flags.items():
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, keyword, default=default, annotation=hint))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def expand_paths(arguments: Sequence[str]) -> list[str]:
    """Windows leaves wildcards to the program. Typer would also expand the values of our flags."""
    texts = [name.replace("_", "-") for name, kind in CHUNKER_FLAG_TYPES.items() if kind is str]
    literal = {f"--{name}" for name in ("include", "exclude", "path", *texts)} - {"--model"}
    expanded = []
    is_search, positionals = arguments[:1] in (["search"], ["read"]), 0
    for before, argument in pairwise(["", *arguments]):
        is_value = before.startswith("--") and "=" not in before and before not in _NO_VALUE
        positionals += not (is_value or argument.startswith("-"))
        is_question = is_search and not is_value and positionals > 2  # after command and folder
        if is_question or before in literal or argument.startswith("-"):
            expanded.append(argument)
        else:
            path = os.path.expandvars(os.path.expanduser(argument))  # noqa: PTH111
            expanded += sorted(glob(path, recursive=True)) or [path]  # noqa: PTH207
    return expanded


def inputs_of(
    paths: Sequence[str],
    include: list[str] | None = None,
    exclude: list[str] | None = None,
    pages: bool = False,
    skipped: set[str] | None = None,
) -> list[InputFile]:
    files = find_inputs(
        [path for path in paths if path != "-"], include or (), exclude or (), pages, skipped
    )
    return [InputFile("-", data=sys.stdin.buffer.read()), *files] if "-" in paths else files
