"""From the paths that a user gave to the documents in them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crumbsplit.errors import OptionError

SUFFIXES = (".md", ".markdown", ".mdx", ".txt")
# Documents that a converter can turn into Markdown. Nobody misses a site's pictures or scripts.
_CONVERTIBLE = re.compile(
    r"\.(?:pdf|docx?|pptx?|xlsx?|od[tps]|rtf|epub|html?|rst|adoc|ipynb)\Z", re.IGNORECASE
)

_Test = Callable[[str], bool]


class Input(NamedTuple):
    """One document: a file, a folder of pages, or bytes from standard input."""

    source: str
    size: int = 0
    pages: tuple[str, ...] = ()
    data: bytes | None = None
    error: str | None = None


_Found = tuple[int, Input, str]  # how many links led to it, and its real path


def find_inputs(
    paths: Iterable[str | os.PathLike[str]],
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    pages: bool = False,
    skipped: set[str] | None = None,
) -> list[Input]:
    """Paths stay as given, never resolved, so that keys are the same on every machine.

    A file comes once, under the first of `paths` that leads to it, and by the fewest links.
    `skipped` gains the folders' documents in other formats, unless a glob left them out.
    """
    is_wanted = _matcher(include) if include else lambda name: name.lower().endswith(SUFFIXES)
    is_excluded = _matcher(exclude)
    found: dict[str, Input] = {}

    def walk(folder: str, below: str, ancestors: set[str], links: int) -> Iterator[_Found]:
        real = os.path.realpath(folder)  # not the inode's number, which some file systems lack
        if real in ancestors:
            return
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            yield links, Input(folder, error=f"cannot be read: {error.strerror}"), real
            return
        for entry in entries:
            relative = below + entry.name
            if entry.name.startswith(".") or is_excluded(relative):
                continue
            source = entry.name if folder == "." else f"{folder.rstrip('/')}/{entry.name}"
            try:
                is_folder, is_file, is_link = entry.is_dir(), entry.is_file(), entry.is_symlink()
            except OSError:  # a link to itself
                continue
            if is_folder:
                yield from walk(source, relative + "/", ancestors | {real}, links + is_link)
            elif (is_file or is_link) and is_wanted(relative):
                target = os.path.realpath(source) if is_link else real + os.sep + entry.name
                yield links + is_link, _file(source), target
            elif skipped is not None and not include and _CONVERTIBLE.search(entry.name):
                skipped.add(real + os.sep + entry.name)

    for path in (Path(path).as_posix() for path in paths):
        files = [(0, _file(path), os.path.realpath(path))]
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a folder it may not enter
            wanted = " or ".join(include) or ", ".join(SUFFIXES)
            files = list(walk(path, "", set(), 0))
            files = _as_page_folders(files) if pages else files
            files = files or [(0, Input(path, error=f"holds no {wanted} file to split"), path)]
        best = {real: item for _, item, real in sorted(files, reverse=True)}
        for item, real in sorted((item, real) for real, item in best.items()):
            found.setdefault(real, item)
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


def _matcher(globs: Sequence[str]) -> _Test:
    """A glob matches a name or a path, in which `*` crosses folders. `**` also works as in Git."""
    globs = [glob.rstrip("/") for glob in globs]
    shell = [*globs, *(glob.replace("**/", "") for glob in globs)]
    git = None
    if deep := [glob for glob in globs if "**" in glob]:
        from pathspec import PathSpec

        try:
            git = PathSpec.from_lines("gitignore", deep)
        except (ValueError, re.error) as error:
            raise OptionError(f"{error}: write a glob such as '**/api/*.md'.") from error
    return lambda path: (
        any(fnmatchcase(path, glob) for glob in shell)
        or any(fnmatchcase(path.rpartition("/")[2], glob) for glob in globs)
        or (git is not None and git.match_file(path))
    )


def _as_page_folders(files: list[_Found]) -> list[_Found]:
    folders: dict[str, list[_Found]] = {}
    for file in sorted(files):
        folders.setdefault(str(PurePosixPath(file[1].source).parent), []).append(file)
    found = []
    for folder, pages in folders.items():
        names = tuple(sorted((page.source for _, page, _ in pages), key=_natural_order))
        size = sum(page.size for _, page, _ in pages)
        found.append((pages[0][0], Input(folder, size, names), os.path.realpath(folder)))
    return found


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)
