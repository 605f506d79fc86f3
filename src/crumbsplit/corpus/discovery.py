"""From the paths that a user gave to the documents in them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

SUFFIXES = (".md", ".markdown", ".mdx", ".txt")


class Input(NamedTuple):
    """One document: a file, a folder of pages, or bytes from standard input."""

    source: str
    size: int = 0
    pages: tuple[str, ...] = ()
    data: bytes | None = None
    error: str | None = None


def find_inputs(
    paths: Iterable[str | os.PathLike[str]],
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    pages: bool = False,
) -> list[Input]:
    """Paths stay as given, never resolved, so that keys are the same on every machine."""
    found: dict[str, Input] = {}
    for path in map(Path, paths):
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a folder it may not enter
            inputs = sorted(_walk(path.as_posix(), "", frozenset(), include, exclude))
            inputs = _as_page_folders(inputs) if pages else inputs
            wanted = " or ".join(include) or ", ".join(SUFFIXES)
            inputs = inputs or [Input(path.as_posix(), error=f"holds no {wanted} file to split")]
        else:
            inputs = [_file(path.as_posix())]
        for item in inputs:
            found.setdefault(item.source, item)
    return list(found.values())


def page_numbers(files: Sequence[str]) -> list[int]:
    """The numbers in the files' names, so that a missing page shifts nothing, or else a count."""
    digits = [re.findall(r"\d{1,9}", PurePosixPath(file).stem) for file in files]
    numbers = [int(found[-1]) for found in digits if found]
    if len(numbers) < len(files) or numbers != sorted(set(numbers)):
        return list(range(1, len(files) + 1))
    return [number + (numbers[0] == 0) for number in numbers]


def _file(source: str) -> Input:
    try:
        return Input(source, Path(source).stat().st_size)
    except OSError as error:
        return Input(source, error=f"cannot be read: {error.strerror}")


def _walk(
    folder: str,
    below: str,
    ancestors: frozenset[tuple[int, int]],
    include: Sequence[str],
    exclude: Sequence[str],
) -> Iterator[Input]:
    try:
        status = Path(folder).stat()
        entries = list(os.scandir(folder))
    except OSError as error:
        yield Input(folder, error=f"cannot be read: {error.strerror}")
        return
    identity = (status.st_dev, status.st_ino)
    if identity in ancestors:
        return
    for entry in entries:
        relative = below + entry.name
        if entry.name.startswith(".") or _matches(relative, exclude):
            continue
        source = entry.name if folder == "." else f"{folder.rstrip('/')}/{entry.name}"
        try:
            is_folder, is_file = entry.is_dir(), entry.is_file()
        except OSError:  # a link to itself
            continue
        if is_folder:
            yield from _walk(source, relative + "/", ancestors | {identity}, include, exclude)
        elif (is_file or entry.is_symlink()) and (
            _matches(relative, include) if include else entry.name.lower().endswith(SUFFIXES)
        ):
            yield _file(source)


def _matches(relative: str, globs: Sequence[str]) -> bool:
    name = relative.rpartition("/")[2]
    return any(
        fnmatchcase(relative, glob)
        or fnmatchcase(relative, glob.replace("**/", ""))
        or fnmatchcase(name, glob)
        for glob in (glob.rstrip("/") for glob in globs)
    )


def _as_page_folders(files: list[Input]) -> list[Input]:
    folders: dict[str, list[Input]] = {}
    for file in files:
        folders.setdefault(str(PurePosixPath(file.source).parent), []).append(file)
    return [
        Input(
            folder,
            sum(page.size for page in pages),
            tuple(sorted((page.source for page in pages), key=_natural_order)),
        )
        for folder, pages in sorted(folders.items())
    ]


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
