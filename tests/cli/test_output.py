import shlex
import subprocess
import sys

import pytest

from crumbsplit.cli.flags import expand_paths
from tests.helpers import COMMAND, blocks, prose, read, records, run
from tests.portable import not_on_windows


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "a.md").write_text("Text.")
    (tmp_path / "log").write_text("old\n")
    (tmp_path / "link").symlink_to("log")
    (tmp_path / "loop").symlink_to("loop")

    def run(line):
        command = f"{shlex.join(COMMAND)} {line}"
        return subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("split a.md -o new --stats ./new", 2, "also the output"),
        ("dedup a.md -o log --stats link", 2, "also the output"),
        ("split a.md --stats log >> log", 2, "also the output"),
        ("split - -o log < log", 2, "also an input"),
        ("split a.md -o loop", 1, "loop: Too many levels"),
        ("dedup a.md -o loop/below", 1, "Too many levels"),
    ],
)
@not_on_windows("a POSIX shell")
def test_a_wrong_output_is_one_line_and_changes_nothing(shell, tmp_path, line, status, message):
    done = shell(line)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1) and message in done.stderr
    assert read(tmp_path / "log") == "old\n" and len(list(tmp_path.iterdir())) == 4


@pytest.mark.parametrize("output", ["/dev/stdout >> log", "/dev/fd/3 3>> log"])
@not_on_windows("a POSIX shell and /dev/stdout")
def test_a_stream_that_the_shell_opened_is_appended_to(shell, tmp_path, output):
    assert shell(f"split a.md --stats /dev/null -o {output}").returncode == 0
    old, new = read(tmp_path / "log").splitlines()
    assert (old, records(new)[0]["content_only"]) == ("old", "Text.")


def test_on_windows_paths_are_expanded_and_globs_for_flags_are_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.md", "b.md"):
        (tmp_path / name).touch()
    flags = ["--include", "*.md", "--exclude", "a*", "--exclude=b*", "--page-marker", "[ab].md"]
    assert expand_paths(["split", "*.md", "c*", *flags]) == ["split", "a.md", "b.md", "c*", *flags]


@pytest.mark.parametrize("command", ["search", "read"])
@pytest.mark.parametrize(
    "flags", [[], ["--verbose"], ["--json"], ["--budget", "9"], ["--budget=9"], ["--"]]
)
@pytest.mark.parametrize("question", ["*", "$HOME", "~"])
def test_on_windows_a_question_is_never_expanded(tmp_path, monkeypatch, command, flags, question):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").mkdir()
    rest = [*flags, question, "--path", "*"]
    assert expand_paths([command, *flags, "d*", *rest]) == [command, *flags, "docs", *rest]


BROKEN_STATUS = """
from crumbsplit.cli import main, status

def namespaces(ledger):
    raise RuntimeError("odd " + chr(27))

status.namespaces = namespaces
main()
"""


@pytest.mark.parametrize("flags", [[], ["-v"]])
def test_verbose_prints_the_traceback_of_an_unexpected_error(flags):
    command = [sys.executable, "-c", BROKEN_STATUS, "status", "a.db", *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    *traceback, message = done.stderr.splitlines()
    assert done.returncode == 1 and message.startswith("error: failed with RuntimeError: odd")
    assert any("in namespaces" in line for line in traceback) == bool(flags)
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize("flags", [[], ["-v"]])
def test_verbose_prints_the_traceback_of_one_file_that_fails(flags):
    broken = "from crumbsplit import cli, corpus; corpus.job.run_stages = None; cli.main()"
    command = [sys.executable, "-c", broken, "split", "-", *flags]
    done = subprocess.run(command, input=b"Text.", capture_output=True)
    assert b"failed with TypeError" in done.stderr and (b"Traceback" in done.stderr) == bool(flags)


@pytest.mark.parametrize("command", ["split", "status"])
def test_verbose_prints_no_traceback_for_bad_input(command):
    done = run(command, "missing", "-v")
    assert done.returncode and b"missing" in done.stderr and b"Traceback" not in done.stderr


def test_verbose_logs_each_repeat():
    text = blocks("# A", prose(300), prose(300)).encode()
    quiet, verbose = (run("split", "-", flags, input=text).stderr for flags in ("-q", "-qv"))
    assert not quiet and verbose.startswith(b"info: ")
