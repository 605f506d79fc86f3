import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, records

UV = Path(sys.executable).with_name("uv")
SCRIPTS = UV.parent.name  # "bin", or "Scripts" on Windows


def call(*command, **options):
    return subprocess.run([*map(str, command)], check=True, capture_output=True, **options).stdout


def test_importing_the_package_imports_no_framework():
    modules = call(sys.executable, "-c", "import sys, crumbsplit; print(*sys.modules)").decode()
    heavy = {
        "langchain_core",
        "llama_index",
        "pydantic",
        "typer",
        "rich",
        "jinja2",
        "numpy",
        "yaml",
    }
    assert not heavy & set(modules.split())


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_runs_outside_the_checkout(tmp_path, origin):
    project, scripts = tmp_path / "project", tmp_path / "env" / SCRIPTS
    shutil.copytree(ROOT / "src", project / "src")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, project)
    if origin == "wheel":
        call(UV, "build", "--wheel", "--python", sys.executable, cwd=project)
        (requirement,) = project.glob("dist/*.whl")
    else:
        identity = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
            call("git", *arguments, cwd=project)
        requirement = f"git+{project.as_uri()}"
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    call(UV, "pip", "install", "--python", scripts.parent, requirement)
    shutil.rmtree(project)

    output = call(scripts / "crumbsplit", "split", "-", input=b"# A\n\nText.", cwd=tmp_path)
    assert records(output)[0]["text"] == "Context: A\n\nText."
    assert b"<mark>Text.</mark>" in call(scripts / "crumbsplit", "view", "-", input=b"Text.")
    assert b"Install langchain" in call(scripts / "crumbsplit", "eval", ROOT / "examples" / "docs")
    assert list(tmp_path.glob("env/**/site-packages/crumbsplit/py.typed"))
    for extra, arguments in (
        ("langchain", ["-c", "from crumbsplit import SemanticBufferSplitter"]),
        ("llama-index", ["-c", "import crumbsplit.llama_index"]),
        ("ray", ["-c", "import crumbsplit.corpus.ray"]),
        ("eval", ["-m", "crumbsplit", "eval", ROOT / "examples"]),
    ):
        with pytest.raises(subprocess.CalledProcessError) as raised:
            call(scripts / "python", *arguments, cwd=tmp_path)
        assert f"crumbsplit[{extra}]".encode() in raised.value.stderr
