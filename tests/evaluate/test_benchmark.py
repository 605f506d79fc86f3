import shutil
import sys

from benchmarks import retrieval
from tests.helpers import EXAMPLES


def test_each_group_gets_its_tables(tmp_path, monkeypatch, capsys):
    for group in ("manuals", "prose"):
        shutil.copytree(EXAMPLES.parent, tmp_path / group / "one")
    for page in (tmp_path / "prose").rglob("*.md"):
        page.write_text(page.read_text().replace("```", "").replace("\n    ", "\n"))
    monkeypatch.setattr(sys, "argv", ["retrieval", str(tmp_path), "--no-dense"])
    retrieval.main()
    lines = capsys.readouterr().out.splitlines()
    assert [line.split(" | ")[0] for line in lines if "BM25" in line] == [
        *(f"| manuals: BM25, {limit} characters" for limit in (500, 1000, 1500)),
        "| manuals: BM25, mean of 500, 1000, 1500",
        *(f"| prose: BM25, {limit} characters" for limit in (700, 1500)),
        "| prose: BM25, mean of 700, 1500",
    ]
    assert sum(line.startswith(f"| {retrieval.PRESET} | 100.0") for line in lines) == 7
