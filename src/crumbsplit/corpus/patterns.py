"""The globs that a user gives, and those in a folder's ignore files."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from crumbsplit.errors import OptionError

# As in ripgrep, a later kind overrules an earlier one, wherever the two files lie.
_IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore", ".rgignore")
# Put after both a pattern and a path. Without it, pathspec takes "!docs" to bring back all that
# is below docs. No name can hold it.
_END = "\0"


def matcher(glob: str, folder: str) -> Callable[[str], bool]:
    """Tests a path below the folder. `*` crosses folders, and `**` also works as in Git."""
    glob = glob.rstrip("/")
    whole = {glob if glob.startswith("/") else f"/{glob}", *_as_paths(glob, folder)}
    shell = whole | {one.replace("**/", "") for one in whole}
    git = None
    if "**" in glob:
        from pathspec import PathSpec

        try:
            git = PathSpec.from_lines("gitignore", [glob, *whole])
        except (ValueError, re.error) as error:
            raise OptionError(f"{error}: write a glob such as '**/api/*.md'.") from error
    return lambda path: (
        f"/{path}" in whole  # a name such as "[id]" is also itself
        or any(fnmatchcase(f"/{path}", one) for one in shell)
        or (name := path.rpartition("/")[2]) == glob
        or fnmatchcase(name, glob)
        or (git is not None and git.match_file(path))
    )


def _as_paths(glob: str, folder: str) -> Iterator[str]:
    """What it names below the folder, if read from there or from the working folder."""
    given = Path(os.path.expanduser(glob))  # noqa: PTH111 - Path raises on an unknown user
    for start in (folder, ".") if given.name != glob else ():
        path = Path(start, given)
        for parent in (os.path.abspath(path.parent), os.path.realpath(path.parent)):  # noqa: PTH100
            with suppress(ValueError):  # it lies elsewhere
                yield "/" + Path(parent, path.name).relative_to(os.path.realpath(folder)).as_posix()


class IgnoreRule(NamedTuple):
    rank: int
    start: int  # where, in a path, the part below the ignore file starts
    matches: Callable[[str], object]
    only_folders: bool
    ignores: bool


def with_rules_of(folder: str, below: str, outer: list[IgnoreRule]) -> list[IgnoreRule]:
    """The rules that hold in a folder, weakest first. `below` is its own path from the top."""
    rules = list(outer)
    for rank, name in enumerate(_IGNORE_FILES):
        if not os.path.isfile(file := f"{folder}/{name}"):  # noqa: PTH113 - Path is slow
            continue
        from pathspec import lookup_pattern

        for line in Path(file).read_text("utf-8-sig", "surrogateescape").split("\n"):
            line = line if line.endswith("\\ ") else line.rstrip()
            glob = re.sub(r"(?<=/\*\*)$", "/*", line.removesuffix("/"))
            with suppress(ValueError, re.error):  # Git too passes over a line that is no pattern
                pattern = lookup_pattern("gitignore")(glob + _END)
                if glob and pattern.include is not None:
                    kind = line.endswith("/"), pattern.include
                    rules.append(IgnoreRule(rank, len(below), pattern.match_file, *kind))
    return sorted(rules, key=lambda rule: rule.rank)


def rules_above(folder: str) -> tuple[list[IgnoreRule], str]:
    """The rules that a folder inherits within its Git repository, and its path from the top."""
    real = Path(folder).resolve()
    top = next((one for one in (real, *real.parents) if os.path.lexists(one / ".git")), real)
    rules: list[IgnoreRule] = []
    below = ""
    for name in real.relative_to(top).parts:
        rules = with_rules_of(str(top / below), below, rules)
        below += name + "/"
    return rules, below


def is_ignored(rules: list[IgnoreRule], path: str, is_folder: bool) -> bool:
    path = path.replace("\n", " ") + _END  # pathspec's wildcards stop at a line's end
    for _, start, matches, only_folders, ignores in reversed(rules):
        if (is_folder or not only_folders) and matches(path[start:]):
            return ignores
    return False
