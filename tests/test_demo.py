import re
import shlex
import subprocess
import sys

from tests.helpers import ROOT
from tests.portable import not_on_windows


def test_the_demo_syncs_an_edit_and_cites_its_answer(tmp_path):
    command = [sys.executable, "-m", "examples.demo", "--store", tmp_path]
    output = subprocess.check_output(command, cwd=ROOT, text=True)
    loaded, edited = map(int, re.findall(r"Texts: +(\d+) embedded", output))
    assert loaded > 5 and edited == 1
    first = output.partition("Ask:")[2].split("\n\n")[1]
    assert re.match(r"kiln\.md#[\w-]+, lines \d+ to \d+\n", first)
    assert "Never open a kiln above 100 °C." in first


@not_on_windows("a POSIX shell")
def test_a_users_folder_and_question_stay_text(tmp_path):
    folder = tmp_path / 'it\'s "$HOME" `id`'
    folder.mkdir()
    (folder / "a\x1b[31m.md").write_text("# Price\n\nIt costs \x1b[2J$5.\n\nThat is all.\n")
    question = '-What\'s "$(shell echo no)" $$ `id` #1 at $5?\x07'
    # make finds this in place of the demo's own environment, which is slow to install.
    python = tmp_path / ".venv-demo/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (folder / "plan.pdf").write_bytes(b"%PDF-")
    command = ["make", "-f", ROOT / "Makefile", "-o", ".venv-demo/installed", "demo"]
    command += [f"FOLDER={folder}", f"QUESTION={question}"]
    output = subprocess.check_output(command, cwd=tmp_path, text=True, stderr=subprocess.STDOUT)
    assert output.count("Texts:") == 1 and "(plan.pdf)" in output
    assert f"Ask: {question[:-1]}\\x07\n" in output
    assert "a\\x1b[31m.md#price, lines" in output and "It costs \\x1b[2J$5." in output
    assert not re.search("[\x07\x1b]", output)
