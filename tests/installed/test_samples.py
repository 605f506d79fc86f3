"""The README's samples and the guide, each with only what it says to install."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, read, samples
from tests.portable import not_on_windows

pytestmark = not_on_windows("a POSIX shell")

README, GUIDE = ROOT / "README.md", ROOT / "docs" / "guide.md"
UV = Path(sys.executable).with_name("uv")

FRAMEWORKS = ["LangChain", "LlamaIndex"]
SECOND_NIGHT = """
import json

found = {word: library.search(word).passages[0].metadata["citation"] for word in sys.argv[1:]}
Path("results.json").write_text(json.dumps([found, len(tools)]))
"""


@pytest.fixture
def user(tmp_path):
    """Runs a shell script in an empty folder, with an empty environment as its Python."""
    scripts, folder = tmp_path / "env" / "bin", tmp_path / "work"
    folder.mkdir()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", scripts.parent], check=True)
    environment = os.environ | {"PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)

    def run(line):
        command, cwd = ["sh", "-ec", line], folder
        if line.startswith("pip install "):
            flags = ["--python", scripts / "python", "--reinstall-package", "crumbsplit"]
            command, cwd = [UV, *shlex.split(line, comments=True), *flags], ROOT
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run.folder = folder
    return run


def stated_output(script):
    return re.findall(r"^print\(.*\)  # (.*)", script, re.MULTILINE)


@pytest.mark.parametrize("sample", samples(README, "python"), ids=lambda s: s[14:].split("\n")[0])
def test_a_readme_sample_runs_with_its_install_line(user, sample):
    assert sample.startswith("# pip install ")
    user(sample.splitlines()[0].removeprefix("# "))
    (user.folder / "sample.py").write_text(sample, encoding="utf-8")
    for _ in range(2):  # the second run meets the first one's ledger and store
        assert user("python sample.py").splitlines() == stated_output(sample)


def test_the_readmes_commands_run_with_their_install_line(user):
    (session,) = samples(README, "console")
    install, search, shown = session.split("\n", 2)
    shutil.copytree(ROOT / "examples", user.folder / "examples")
    user(install.removeprefix("$ "))
    assert user(f"XDG_CACHE_HOME=$PWD/cache {search.removeprefix('$ ')}") == shown


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_the_guide_over_two_nights(user, framework):
    (other,) = (f"# {name}" for name in FRAMEWORKS if name != framework)
    (installs,) = samples(GUIDE, "sh")
    for line in installs.splitlines():
        if not line.endswith(other):
            user(line)
    script = "\n".join(block for block in samples(GUIDE, "python") if not block.startswith(other))
    (user.folder / "guide.py").write_text(script, encoding="utf-8")
    for name in ("library.py", "minilm.py"):
        shutil.copy(ROOT / "examples" / name, user.folder)
    user("python library.py")

    output = user("python guide.py")
    (citation,) = stated_output(script)
    assert "6 given, 0 removed" in output and citation in output.splitlines()
    assert "15 euros" in output and "12 euros" not in output

    library = user.folder / "library"
    pages = {"index.md": "ash", "v2/_index.md": "elm", "v2/spare parts.md": "oak"}
    for name, word in pages.items():
        (library / name).write_text(f"# Trees\n\nOrder an {word}.")
    (library / "v1" / "rules.docx").unlink()
    (user.folder / "guide.py").write_text(f"import sys\n{script}{SECOND_NIGHT}", "utf-8")
    output = user("python guide.py ash elm oak")
    assert "8 given, 1 removed" in output and "Texts:      3 embedded" in output
    paths = {"ash": "", "elm": "v2/", "oak": "v2/spare%20parts/"}
    addresses = {word: f"https://example.org/{path}#trees" for word, path in paths.items()}
    assert json.loads(read(user.folder / "results.json")) == [addresses, 2]
    assert "default" in user("crumbsplit status index.db")
