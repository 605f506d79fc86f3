"""The flags that several commands share."""

import inspect
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from crumbsplit.chunker import Chunker
from crumbsplit.corpus.discovery import Input, find_inputs
from crumbsplit.errors import OptionError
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

_CHUNKER_FLAGS: dict[str, tuple[type, Any, str]] = {
    "model": (str, None, "Count in this embedding model's tokens, up to its window."),
    "max_tokens": (int, None, "With --model: a limit below the model's window."),
    "tiktoken": (str, None, "Count in this tiktoken encoding, such as cl100k_base."),
    "target_size": (int, None, "A chunk ends once it is this large (1500)."),
    "min_size": (int, None, "Smaller text is topped up or joined (800)."),
    "max_size": (int, None, "The limit on a chunk's whole text (2500)."),
    "overlap": (int, 0, "How much of the previous chunk to repeat."),
    "flush_level": (int, 2, "Headings of this level or higher start a chunk."),
    "inline_size": (int, None, "Smaller code, images and maths stay in the text (8% of max)."),
    "bind": (bool, True, "Keep lead-ins and captions with their block."),
    "oversized": (str, None, "For a block over the maximum: keep, split or error (keep)."),
    "context": (bool, True, "Start each chunk with its headings."),
    "dedup": (str, "exact", "Drop repeated chunks: exact or off."),
    "dedup_window": (int, None, "Compare with only this many of the last chunks."),
    "section_dedup": (str, "exact", "Drop repeated passages: exact or off."),
    "keep_comments": (bool, False, "Treat blocks of HTML comments as text."),
    "infer_headings": (bool, False, "Find headings in bold lines and section numbers."),
    "page_marker": (str, None, "A regular expression for page breaks."),
}
CHUNKER_FLAG_TYPES = {name: kind for name, (kind, _, _) in _CHUNKER_FLAGS.items()}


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
    """Replace a command's `chunker` parameter by a flag for each option."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        flags = {name: arguments.pop(name) for name in _CHUNKER_FLAGS}
        command(chunker=build_chunker(flags), **arguments)

    own = inspect.signature(command).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != "chunker"]
    for name, (kind, default, text) in _CHUNKER_FLAGS.items():
        hint: Any = Annotated[kind | None, Option(help=text, rich_help_panel="Chunking")]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, keyword, default=default, annotation=hint))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def inputs_of(
    paths: Sequence[str],
    include: list[str] | None = None,
    exclude: list[str] | None = None,
    pages: bool = False,
) -> list[Input]:
    files = find_inputs(
        [path for path in paths if path != "-"], include or (), exclude or (), pages
    )
    return [Input("-", data=sys.stdin.buffer.read()), *files] if "-" in paths else files
