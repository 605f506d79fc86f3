"""The manual's samples and the notebooks all run."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.helpers import ROOT, read, run, samples
from tests.portable import move_cache, not_on_windows

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BESIDE_THE_MANUAL = [ROOT / "CHANGELOG.md", ROOT / "CONTRIBUTING.md"]
SCRIPTS = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    move_cache(monkeypatch, tmp_path / "cache")


def commands(page):
    lines = "".join(samples(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("crumbsplit ")]


def python_samples(page):
    """Ray's sample runs with its tests, which have a local instance."""
    return [sample for sample in samples(page, "python") if "import ray" not in sample]


# The README and the guide run in environments of their own, in test_samples.py.
REFERENCE = [page for page in PAGES if page.name not in ("README.md", "guide.md")]


@pytest.mark.parametrize(
    "page", [p for p in REFERENCE if python_samples(p) or commands(p)], ids=lambda p: p.name
)
@not_on_windows("a POSIX shell")
def test_samples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "sample.py").write_text("\n".join(python_samples(page)))
    script = "\n".join(["python sample.py", *commands(page)])
    environment = os.environ | {"PATH": SCRIPTS}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", [*PAGES, *BESIDE_THE_MANUAL], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", read(page), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            outside_code = re.sub(r"^```.*?^```$", "", read(target), flags=re.MULTILINE | re.DOTALL)
            titles = re.findall(r"^#+ (.*)", outside_code, re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\((docs/[\w-]+\.md)", read(PAGES[0])))
    assert linked == {f"docs/{page.name}" for page in PAGES[1:]}


def test_the_picture_shows_what_the_splitters_give():
    draw = runpy.run_path(str(ROOT / "docs/tools/picture.py"))["draw"]
    assert draw() == read(ROOT / "docs/cuts.svg"), "Run python docs/tools/picture.py."


@pytest.mark.parametrize(
    "module", ["sizing", "corpus", "passages", "search", "sync", "langchain", "llama_index"]
)
def test_the_reference_has_every_public_name(module):
    listed = re.findall(rf"^::: crumbsplit\.{module}\.(\w+)$", read(ROOT / "docs/api.md"), re.M)
    assert sorted(listed) == sorted(import_module(f"crumbsplit.{module}").__all__)


@pytest.mark.parametrize("page", [p for p in PAGES if samples(p, "console")], ids=lambda p: p.name)
def test_commands_print_what_is_shown(page):
    for sample in samples(page, "console"):
        line, _, shown = sample.partition("$ crumbsplit ")[2].partition("\n")
        assert run(*shlex.split(line), cwd=ROOT).stdout.decode() == shown


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.name)
def test_notebooks_run_and_print_what_is_saved_in_them(path, monkeypatch):
    def printed(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return "".join(output.text for output in outputs if output.get("name") == "stdout")

    monkeypatch.setenv("PATH", SCRIPTS)
    notebook = nbformat.read(path, as_version=4)
    saved = printed(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    assert "stderr" not in read(path)  # warnings name local paths
    assert saved and printed(notebook) == saved
