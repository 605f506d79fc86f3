import json
import os
import re
import subprocess
import sys
from pathlib import Path

from crumbsplit import Chunker

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples" / "docs"
DATA = Path(os.environ.get("CRUMBSPLIT_DATA") or ROOT.parent / "shared" / "data")
MODEL = "sentence-transformers/all-MiniLM-L6-v2"
COMMAND = [sys.executable, "-m", "crumbsplit"]


def prose(size, word="kiln"):
    """Sentences of exactly `size` characters in all."""
    sentences = " ".join(f"The {word} was checked on day {day}." for day in range(size // 20 + 1))
    return sentences[: size - 2] + "x."


def table(size, word="row"):
    """A table of exactly `size` characters."""
    text = "| Name | Value |\n|---|---|"
    while len(text) < size - 40:
        text += f"\n| {word} {len(text)} | some |"
    return text + "\n| end | " + "v" * (size - len(text) - 11) + " |"


def fence(lines, word="step"):
    return "```sh\n" + "".join(f"run {word} {number} --now\n" for number in range(lines)) + "```"


def blocks(*parts):
    return "\n\n".join(parts) + "\n"


def markdown_chunker(**options):
    """For tests of Markdown's rules, whose small inputs may have no mark of it."""
    return Chunker(**{"format": "markdown", **options})


def split(text, **options):
    return markdown_chunker(**options).split(text).chunks


def contents(text, **options):
    return [chunk.content_only for chunk in split(text, **options)]


def removed(text, result):
    return [(entry.reason, text[entry.start : entry.end]) for entry in result.removed]


def read(path):
    return path.read_bytes().decode()


def samples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", read(page), re.MULTILINE | re.DOTALL)


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **options)


def records(output):
    return [json.loads(line) for line in output.splitlines()]
