"""From the paths that a user gave to the text of the documents in them."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from crumbsplit.chunker import join_pages
from crumbsplit.corpus.patterns import IgnoreRule, is_ignored, matcher, rules_above, with_rules_of
from crumbsplit.errors import CrumbsplitError, LimitError, OptionError
from crumbsplit.markdown.pages.markers import PageNumbers
from crumbsplit.markdown.source import MAX_CHARS

SUFFIXES = (".md", ".markdown", ".mdx", ".txt")
# Documents that a converter can turn into Markdown. Nobody misses a site's pictures or scripts.
CONVERTIBLE = re.compile(
    r"\.(?:pdf|docx?|pptx?|xlsx?|od[tps]|rtf|epub|html?|rst|adoc|ipynb)\Z", re.IGNORECASE
)

logger = logging.getLogger("crumbsplit")

_ENCODINGS = ("ascii", "utf-8", "utf-16", "utf-32", "cp1252")
_MOST_BYTES = 4 * MAX_CHARS


class InputFile(NamedTuple):
    """One document: a file, a folder of pages, or bytes from standard input."""

    source: str
    size: int = 0
    pages: tuple[str, ...] = ()
    data: bytes | None = None
    error: str | None = None


_Found = tuple[int, InputFile, str]  # how many links led to it, and its real path


def find_inputs(
    paths: Iterable[str | os.PathLike[str]],
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    pages: bool = False,
    skipped: set[str] | None = None,
    *,
    suffixes: tuple[str, ...] = (),
    others: list[str] | None = None,
    follow_links: bool = True,
    obey_ignore_files: bool = False,
) -> list[InputFile]:
    """Paths stay as given, never resolved, so that keys are the same on every machine.

    A file comes once, under the first of `paths` that leads to it, and by the fewest links.
    `skipped` gains the folders' documents in other formats, unless a glob left them out.
    Files with one of the `suffixes` are taken as well as those that `include` matches, and
    `others` gains the paths, below the folder, of the rest that are not excluded or ignored.
    """
    suffixes = suffixes or (() if include else SUFFIXES)
    found: dict[str, InputFile] = {}
    matched: set[str] = set()
    tests: dict[str, Callable[[str], bool]] = {}

    def matches(globs: Sequence[str], path: str) -> bool:
        matched.update(matching := [glob for glob in globs if tests[glob](path)])
        return bool(matching)

    def walk(
        folder: str, below: str, ancestors: tuple[str, ...], links: int, rules: list[IgnoreRule]
    ) -> Iterator[_Found]:
        real = os.path.realpath(folder)  # not the inode's number, which some file systems lack
        if real in ancestors:
            return
        ancestors += (real,)
        try:
            entries = list(os.scandir(folder))
            rules = with_rules_of(folder, above + below, rules) if obey_ignore_files else rules
        except OSError as error:  # without its ignore file, nothing in a folder is known to be free
            yield links, InputFile(error.filename, error=f"cannot be read: {error.strerror}"), real
            return
        for entry in entries:
            relative = below + entry.name
            # Office keeps a lock file, "~$name.docx", beside a document that is open.
            if matches(exclude, relative) or entry.name.startswith((".", "~$")):
                continue
            source = entry.name if folder == "." else f"{folder.rstrip('/')}/{entry.name}"
            try:
                is_folder, is_file, is_link = entry.is_dir(), entry.is_file(), entry.is_symlink()
            except OSError:  # a link to itself
                continue
            is_wanted = (
                is_folder or matches(include, relative) or relative.lower().endswith(suffixes)
            )
            is_listed = others is not None or (not include and CONVERTIBLE.search(entry.name))
            if not (is_wanted or is_listed) or is_ignored(rules, above + relative, is_folder):
                continue
            own = real.rstrip(os.sep) + os.sep + entry.name
            target = os.path.realpath(source) if is_link or is_folder else own
            is_link = target != own  # which also holds of a junction on Windows
            if not is_wanted:
                if others is not None:
                    others.append(relative)
                elif skipped is not None:
                    skipped.add(own)
            elif is_link and not os.path.exists(source):  # noqa: PTH110 - as with is_dir below
                yield links + 1, _file(source), target
            elif is_link and not follow_links:
                # A target inside the folder is read, or skipped, under its own name.
                if not Path(target).is_relative_to(ancestors[0]):
                    yield 1, InputFile(source, error="is a link out of the folder: not read"), own
            elif is_folder:
                yield from walk(source, relative + "/", ancestors, links + is_link, rules)
            elif is_file:
                yield links + is_link, _file(source), target

    for path in (Path(path).as_posix() for path in paths):
        files = [(0, _file(path), os.path.realpath(path))]
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises on a folder it may not enter
            wanted = " or ".join(include) or ", ".join(SUFFIXES)
            tests = {glob: matcher(glob, path) for glob in (*include, *exclude)}
            inherited, above = rules_above(path) if obey_ignore_files else ([], "")
            files = list(walk(path, "", (), 0, inherited))
            files = _as_page_folders(files) if pages else files
            files = files or [(0, InputFile(path, error=f"holds no {wanted} file to split"), path)]
        best = {real: item for _, item, real in sorted(files, reverse=True)}
        for item, real in sorted((item, real) for real, item in best.items()):
            found.setdefault(real, item)
    for glob in tests:
        if glob not in matched:
            logger.warning("The glob %r matches nothing that would be read.", glob)
    return list(found.values())


def numbers_in_names(files: Sequence[str]) -> list[int]:
    """The numbers in the files' names, so that a missing page shifts nothing, or else a count."""
    digits = [re.findall(r"\d{1,9}", PurePosixPath(file).stem) for file in files]
    numbers = [int(found[-1]) for found in digits if found]
    if len(numbers) < len(files) or numbers != sorted(set(numbers)):
        return list(range(1, len(files) + 1))
    return [number + (numbers[0] == 0) for number in numbers]


def _file(source: str) -> InputFile:
    try:
        return InputFile(source, Path(source).stat().st_size)
    except OSError as error:
        return InputFile(source, error=f"cannot be read: {error.strerror}")


def _as_page_folders(files: list[_Found]) -> list[_Found]:
    folders: dict[str, list[_Found]] = {}
    for file in sorted(files):
        folders.setdefault(str(PurePosixPath(file[1].source).parent), []).append(file)
    found = []
    for folder, pages in folders.items():
        names = tuple(sorted((page.source for _, page, _ in pages), key=_natural_order))
        size = sum(page.size for _, page, _ in pages)
        found.append((pages[0][0], InputFile(folder, size, names), os.path.realpath(folder)))
    return found


def _natural_order(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


class UnreadableError(CrumbsplitError):
    """A file is missing, or is not text."""


def check_encoding(encoding: str | None) -> None:
    try:
        b"    ".decode(encoding or "utf-8", "ignore")
    except LookupError as error:
        raise OptionError(
            f"encoding {encoding!r} is unknown: give a name such as utf-8, cp1252 or shift_jis."
        ) from error


def read_input(
    item: InputFile, encoding: str | None, may_guess: bool = True
) -> tuple[str, PageNumbers | None]:
    if item.error:
        raise UnreadableError(item.error)
    if item.data is not None:
        return decode(item.data, item.source, encoding, may_guess), None
    if not item.pages:
        return read_text(item.source, encoding, may_guess), None
    pages = []
    for page in item.pages:
        try:
            pages.append(read_text(page, encoding).lstrip("\ufeff"))
        except CrumbsplitError as error:
            raise UnreadableError(f"{page} {error}") from error
    text, numbers = join_pages(pages)
    return text, PageNumbers(numbers.starts, numbers_in_names(item.pages))


def check_size(size: int) -> None:
    if size > _MOST_BYTES:
        raise LimitError(f"is past the limit of {MAX_CHARS:,} characters: divide it.")


def read_text(path: str, encoding: str | None = None, may_guess: bool = True) -> str:
    """A file's text with its line ends as they are, so that spans count what is in the file."""
    try:
        file = Path(path)
        check_size(file.stat().st_size)
        return decode(file.read_bytes(), path, encoding, may_guess)
    except OSError as error:
        raise UnreadableError(f"cannot be read: {error.strerror}") from error


def decode(data: bytes, name: str, encoding: str | None, may_guess: bool = True) -> str:
    codec = encoding or _encoding_of(data)
    try:
        text = data.decode(codec)
        guess = "not UTF-8, so guessed Windows-1252" if codec == "cp1252" else None
    except UnicodeError as error:
        if encoding or codec != "utf-8":
            raise UnreadableError(f"is not valid {codec}: give another --encoding.") from error
        text = data.decode(codec, "replace")
        guess = f"read as UTF-8 with {text.count(chr(0xFFFD))} bad byte(s) replaced"
    if guess and not encoding:
        if not may_guess:
            raise UnreadableError(
                "is not UTF-8, and a wrong guess would destroy it: "
                "give --encoding, or write to another file."
            )
        logger.warning("%r: %s; if that is wrong, give --encoding", name, guess)
    return text


def _encoding_of(data: bytes) -> str:
    # chardet would refuse UTF-8 that starts with "BM25", as an image, and garble it for a bad byte.
    valid = data.decode("utf-8", "ignore")
    sound, damaged = (
        len(valid) - len(valid.encode("ascii", "ignore")),
        len(data) - len(valid.encode()),
    )
    if sound >= damaged and valid.count("\0") < 3 and not valid.startswith("%PDF-"):
        return "utf-8"
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data), include_encodings=_ENCODINGS, compat_names=False
    )
    if found["encoding"] is None:
        raise UnreadableError(
            "is a binary file: convert it to Markdown, or give --encoding if it is UTF-16 text."
        )
    return found["encoding"]
