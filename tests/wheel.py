"""The compiled wheel in dist/, installed outside the checkout. `make test-wheel` runs this."""

import json
import os
import sys

import pytest

from benchmarks.changes import changed_files, outputs_of
from benchmarks.corpora import corpus_folders
from benchmarks.outputs import SETTINGS
from tests.helpers import DATA, EXAMPLES, ROOT, records
from tests.installed.test_packaging import SCRIPTS, UV, call

(WHEEL,) = ROOT.glob("dist/*.whl")


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    call(UV, "pip", "install", "--python", sys.executable, "--target", folder, "--no-deps", WHEEL)
    return folder


def printed_by(build, code):
    environment = os.environ | {"PYTHONPATH": str(build)}
    return call(sys.executable, "-c", code, env=environment).decode()


def test_it_runs_with_only_its_own_dependencies(tmp_path):
    scripts = tmp_path / SCRIPTS
    call(sys.executable, "-m", "venv", "--without-pip", tmp_path)
    call(UV, "pip", "install", "--python", scripts / "python", WHEEL)
    output = call(scripts / "crumbsplit", "split", "-", input=b"# A\n\nText.", cwd=tmp_path, env={})
    assert records(output)[0]["text"] == "Context: A\n\nText."


def test_the_stages_are_compiled_and_nothing_public_is(compiled):
    code = """
import sys, crumbsplit, crumbsplit.corpus, crumbsplit.langchain, crumbsplit.llama_index
for module in (crumbsplit, crumbsplit.sizing, crumbsplit.corpus, crumbsplit.langchain,
               crumbsplit.llama_index):
    for name in module.__all__:
        print(sys.modules[getattr(module, name).__module__].__file__)
print(crumbsplit.packing.cutter.__file__)
"""
    *public, stage = printed_by(compiled, code).splitlines()
    assert stage.startswith(str(compiled)) and not stage.endswith(".py")
    assert len(public) > 15 and all(file.endswith(".py") for file in public)


def test_it_takes_what_plain_python_takes(compiled):
    """Compiled code checks types when it runs, and cannot be pickled."""
    code = r"""
import pickle, numpy, crumbsplit
class Text(str): pass
class Own(crumbsplit.Chunker): pass
text = Text("\ufeff# A\ud800\r\n\r\n" + "Some *words* to\0 cut. " * 60)
for length in (len, lambda text: numpy.int64(len(text)), lambda text: len(text) / 2):
    for preset in (None, Text("retrieval")):
        chunker = Own(max_size=200, length_function=length, preset=preset, prefix=Text("p: "))
        print(ascii(chunker.split(text, source=Text("a.md"), breadcrumbs=[Text("B")]).chunks))
for result in (Own().split(text), Own().split_pages([text, text]), crumbsplit.dedup_markdown(text)):
    print(ascii(pickle.loads(pickle.dumps(result)).removed))
"""
    assert printed_by(compiled, code) == printed_by(ROOT / "src", code)


@pytest.mark.parametrize("setting", SETTINGS)
def test_both_builds_give_the_same_output(compiled, setting):
    corpora = corpus_folders(DATA / "corpus" if DATA.is_dir() else EXAMPLES)
    folders = [str(folder) for folder in corpora.values()]
    plain, fast = (json.loads(outputs_of(b, setting, folders)) for b in (ROOT / "src", compiled))
    assert all(plain)
    for old, new in zip(plain, fast, strict=True):
        assert [(name, keys) for name, keys, _, _ in changed_files(old, new)] == []
        assert old == new
