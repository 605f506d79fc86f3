"""`crumbsplit eval`."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console

from crumbsplit.chunker import Chunker
from crumbsplit.cli import flags
from crumbsplit.cli.output import report_error, report_skipped
from crumbsplit.corpus.files import InputFile, check_encoding, find_inputs, read_input
from crumbsplit.errors import CrumbsplitError, OptionError, check_choice, check_int, missing_extra

_PRESET = "preset=retrieval"
_SCORED_SETTINGS = [_PRESET, "chunk_size=1000", "defaults", f"{_PRESET},max_size=700"]
_SURVEYED_SETTINGS = [_PRESET, "max_size=1000,oversized=split", "defaults"]


def evaluate(
    folder: Annotated[
        Path, typer.Argument(help="A folder of Markdown, or one with docs/ and questions.jsonl.")
    ],
    questions: Annotated[
        Path | None, typer.Option(help="Questions and their evidence, in CSV or JSON Lines.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--setting", "-s", help="Options to compare, as max_size=700,bind=false."),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="Count this embedding model's tokens, or with questions, search by it."),
    ] = None,
    retriever: Annotated[
        str | None, typer.Option(help="With questions: bm25 (the default), or dense for a model.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(help="With questions: characters retrieved for each (4000).")
    ] = None,
    hits: Annotated[
        int | None, typer.Option(help="With questions: retrieve so many chunks, not a budget.")
    ] = None,
    encoding: flags.Encoding = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    quiet: flags.Quiet = False,
) -> None:
    """Compare splitters on your files: by what their chunks hold, or by questions."""
    check_encoding(encoding)
    has_questions = questions or (folder / "questions.jsonl").exists()
    if not has_questions and (retriever or budget is not None or hits is not None):
        raise OptionError("--retriever, --budget and --hits need questions: give --questions FILE.")
    if budget is not None and hits is not None:
        raise OptionError("--budget and --hits both limit what is retrieved: give only one.")
    skipped: set[str] = set()
    docs = folder / "docs" if has_questions and not questions else folder
    inputs = find_inputs([docs], skipped=None if quiet else skipped)
    report_skipped(skipped)  # first, since it may explain an error about a missing document
    console = Console(stderr=True, quiet=quiet)
    if has_questions:
        _score(
            folder,
            questions,
            setting,
            model,
            retriever or "bm25",
            budget,
            hits,
            encoding,
            as_json,
            console,
        )
    else:
        _survey(inputs, setting, model, encoding, as_json, console)


def _survey(
    inputs: list[InputFile],
    settings: list[str] | None,
    model: str | None,
    encoding: str | None,
    as_json: bool,
    console: Console,
) -> None:
    from crumbsplit.cli.eval_tables import print_surveys
    from crumbsplit.evaluate.survey import survey_splitters

    meter = Chunker.for_model(model).options if model else None
    chunkers = _chunkers(settings or (_for_model(model) if model else _SURVEYED_SETTINGS))
    texts, errors = {}, []
    for item in inputs:
        try:
            texts[item.source] = read_input(item, encoding)[0]
        except CrumbsplitError as error:
            errors.append(f"{item.source}: {error}")
    logging.getLogger("crumbsplit").setLevel(logging.ERROR)
    with console.status("Splitting"):
        surveys = survey_splitters(texts, chunkers, meter, errors) if texts else {}
    for message in errors:
        report_error(message)
    if surveys and as_json:
        rows = [{"setting": name, **asdict(survey)} for name, survey in surveys.items()]
        print(json.dumps(rows, indent=2))
    elif surveys:
        print_surveys(surveys, chunkers, meter.max_size if meter else None)
    if errors:
        raise typer.Exit(1)


def _score(
    folder: Path,
    questions: Path | None,
    settings: list[str] | None,
    model: str | None,
    retriever: str,
    budget: int | None,
    hits: int | None,
    encoding: str | None,
    as_json: bool,
    console: Console,
) -> None:
    try:
        from crumbsplit.cli.eval_tables import print_scores
        from crumbsplit.evaluate.dataset import Dataset
        from crumbsplit.evaluate.retrievers import Embedder, bm25
        from crumbsplit.evaluate.scoring import compare
        from crumbsplit.local_model import DEFAULT_MODEL
        from crumbsplit.passages.selection import DEFAULT_BUDGET
    except ImportError as error:
        raise missing_extra("crumbsplit eval with questions", "eval") from error
    budget = DEFAULT_BUDGET if budget is None else budget
    check_choice("--retriever", retriever, Literal["bm25", "dense"])
    check_int("--budget", budget, least=1)
    check_int("--hits", 1 if hits is None else hits, least=1)
    is_dense = retriever == "dense"
    if model and not is_dense:
        raise OptionError("--model is the dense retriever's: add --retriever dense.")
    model = model or DEFAULT_MODEL
    settings = settings or _SCORED_SETTINGS + (_for_model(model) if is_dense else [])
    chunkers = _chunkers(settings, add_citations=is_dense)
    dataset = Dataset(folder, encoding, questions)
    for problem in dataset.problems:
        report_error(problem)
    logging.getLogger("crumbsplit").setLevel(logging.ERROR)
    with console.status("Scoring"):
        search = Embedder(model) if is_dense else bm25
        rows = compare(dataset, chunkers, search, budget, hits, with_passages=is_dense and not hits)
    if as_json:
        print(json.dumps(rows, indent=2))
    else:
        print_scores(rows, budget, hits)
    if dataset.problems:
        raise typer.Exit(1)


def _for_model(model: str) -> list[str]:
    return [f"{_PRESET},model={model}", f"model={model}", "defaults"]


def _chunkers(settings: list[str], **defaults: Any) -> dict[str, Chunker]:
    return {one: flags.build_chunker(defaults | _parse_setting(one)) for one in settings}


def _parse_setting(setting: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in setting.split(",") if setting != "defaults" else ():
        name, _, value = (part.strip() for part in pair.partition("="))
        name = name.replace("-", "_")
        kind = flags.CHUNKER_FLAG_TYPES.get(name)
        if kind is None:
            known = ", ".join(flags.CHUNKER_FLAG_TYPES)
            raise OptionError(f"--setting has no option {name!r}. It takes {known}.")
        try:
            options[name] = (
                {"true": True, "false": False}[value.lower()] if kind is bool else kind(value)
            )
        except (KeyError, ValueError) as error:
            wanted = "true or false" if kind is bool else "a whole number"
            raise OptionError(f"--setting {name} must be {wanted}, not {value!r}.") from error
    return options
