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

from crumbsplit.sizing import TiktokenLength
from tests.helpers import ROOT, read, samples

README, GUIDE = ROOT / "README.md", ROOT / "docs" / "guide.md"
UV = Path(sys.executable).with_name("uv")

# The guide leaves the reranker to its reader. These use a real cross-encoder, run without torch.
RERANKERS = {
    "LangChain": """
from langchain_classic.retrievers.document_compressors import CrossEncoderReranker
from langchain_classic.retrievers.document_compressors.cross_encoder import BaseCrossEncoder

class Model(BaseCrossEncoder):
    def score(self, pairs):
        return [score(*pair) for pair in pairs]

reranker = CrossEncoderReranker(model=Model(), top_n=1)
""",
    "LlamaIndex": """
from llama_index.core.postprocessor.types import BaseNodePostprocessor

class Reranker(BaseNodePostprocessor):
    def _postprocess_nodes(self, nodes, query_bundle):
        return [max(nodes, key=lambda node: score(query_bundle.query_str, node.text))]

reranker = Reranker()
""",
}
QUESTIONS = """
import json, sys

sys.path.append(sys.argv[1])
from benchmarks.models import CrossEncoder

cross_encoder = CrossEncoder()
score = lambda question, text: float(cross_encoder.score(question, text)[0])
(key,) = {row["section_key"] for row in collection.get()["metadatas"] if row["anchor"] == "log"}
results = {
    "section": section(key),
    "hybrid": search("ZX-81", budget=400),
    "reranked": search("How many visitors can a member bring?", reranker),
    "prompts": {budget: make_prompt(question, budget) for budget in (100, 300, 900)},
}
Path("results.json").write_text(json.dumps(results))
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
    (commands,) = samples(README, "sh")
    shutil.copytree(ROOT / "examples", user.folder / "examples")
    for line in commands.splitlines():
        if not line.startswith("make "):
            user(line)
    assert "Never open a kiln" in read(user.folder / "chunks.jsonl")


@pytest.mark.parametrize("framework", RERANKERS)
def test_the_guide_over_two_nights(user, framework):
    (other,) = (f"# {name}" for name in RERANKERS if name != framework)
    (installs,) = samples(GUIDE, "sh")
    for line in installs.splitlines():
        if not line.endswith(other):
            user(line)
    script = "\n".join(block for block in samples(GUIDE, "python") if not block.startswith(other))
    (user.folder / "guide.py").write_text(script, encoding="utf-8")
    user(shlex.join(["python", str(ROOT / "examples" / "library.py")]))

    output = user("python guide.py")
    (citation,) = stated_output(script)
    assert "6 given, 0 removed" in output and citation in output.splitlines()
    assert "15 euros" in output and "12 euros" not in output

    library = user.folder / "library"
    entries = [f"On day {day} the kiln was checked, swept and found in order." for day in range(40)]
    (library / "v2" / "log.md").write_text("\n\n".join(["# Log", *entries]))
    (library / "v2" / "parts.md").write_text("# Parts\n\n## The relay\n\nOrder a ZX-81.")
    (library / "v1" / "rules.docx").unlink()
    user("pip install bm25s onnx safetensors")  # for the cross-encoder
    (user.folder / "guide.py").write_text(script + RERANKERS[framework] + QUESTIONS, "utf-8")
    output = user(shlex.join(["python", "guide.py", str(ROOT)]))
    results = json.loads(read(user.folder / "results.json"))

    assert "7 given, 1 removed" in output
    assert f"Texts:      {len(results['section']) + 1} embedded" in output
    assert len(results["section"]) > 1
    assert re.findall("On day .*", "\n".join(results["section"])) == entries
    assert results["hybrid"][0][1] == "https://example.org/v2/parts/#the-relay"
    ((text, address),) = results["reranked"]
    assert "one guest" in text and address == "https://example.org/v2/rules.docx#guests"
    for budget, (prompt, citations) in results["prompts"].items():
        assert int(budget) / 2 < TiktokenLength()(prompt) <= int(budget)
        assert "15 euros" in prompt and citations["1"] == citation
    assert "default" in user("crumbsplit status index.db")
