import json
import random
import subprocess

import pytest

from crumbsplit import dedup_markdown
from crumbsplit.cli.dedup import unified_diff
from tests.helpers import EXAMPLES, read, run

FERRY = read(EXAMPLES / "crawled-ferry.md").replace("\n", "\r\n")


def test_markdown_in_markdown_out_even_in_place(tmp_path):
    (tmp_path / "a.md").write_bytes(FERRY.encode())
    done = run("dedup", "a.md", "-o", "a.md", "--stats", "stats.json", cwd=tmp_path)
    assert read(tmp_path / "a.md") == dedup_markdown(FERRY).text
    assert json.loads(read(tmp_path / "stats.json")) == dedup_markdown(FERRY).metadata
    assert b"6 of 16 blocks" in done.stderr


def test_diff_shows_what_would_go():
    lines = run("dedup", "-", "--diff", input=FERRY.encode()).stdout.decode().splitlines()[2:]
    assert "-## Timetable" in lines and not any(line.startswith("+") for line in lines)
    assert run("dedup", "-", "--diff", "--mode=off", input=FERRY.encode()).stdout == b""


def test_the_diff_applies_and_adds_no_text(tmp_path):
    rng, changed = random.Random(0), 0
    parts = ["# A", "## B", "Same.", "One\ntwo.", "- item", "```\nx\n\ny\n```", "  Indented."]
    for _ in range(60):
        text = "".join(rng.choice(["\n", "\n\n", "\n \n\n"]) + p for p in rng.choices(parts, k=20))
        text = (text + rng.choice(["", "\n"])).replace("\n", rng.choice(["\n", "\r\n"]))
        result = dedup_markdown(text, min_chars=0, across_headings=rng.random() < 0.5)
        (tmp_path / "a.md").write_bytes(text.encode())
        if diff := unified_diff("a.md", text, result):
            changed += 1
            apply = ["git", "apply", "-p0", "--whitespace=nowarn"]
            subprocess.run(apply, input=diff.encode(), cwd=tmp_path, check=True)
        assert read(tmp_path / "a.md") == result.text
        assert not any(line[1:].strip() for line in diff.splitlines()[2:] if line[:1] == "+")
    assert changed > 20


@pytest.mark.parametrize(
    "data", ["Привет, мир.".encode("cp1251"), "crème brûlée".encode() + b"\xff"]
)
def test_a_guess_never_replaces_the_input(tmp_path, data):
    (tmp_path / "a.md").write_bytes(data)
    for name in ("a.md", "-"):
        with (tmp_path / "a.md").open() as file:
            done = run("dedup", name, "-o", tmp_path / "a.md", cwd=tmp_path, stdin=file)
        assert done.returncode == 1 and b"give --encoding" in done.stderr
        assert (tmp_path / "a.md").read_bytes() == data
    run("dedup", "a.md", "-o", "a.md", "--encoding=cp1251", cwd=tmp_path)
    assert read(tmp_path / "a.md") == data.decode("cp1251")


def test_a_missing_file_is_one_line():
    done = run("dedup", "missing.md")
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert done.stderr.startswith(b"error: missing.md: cannot be read")
