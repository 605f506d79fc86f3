import json

from crumbsplit import dedup_markdown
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


def test_a_missing_file_is_one_line():
    done = run("dedup", "missing.md")
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert done.stderr.startswith(b"error: missing.md: cannot be read")
