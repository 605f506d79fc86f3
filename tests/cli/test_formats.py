"""The commands leave text that is not Markdown as it is."""

from tests.helpers import blocks, prose, records, run

SETTINGS = blocks("# Gauge", prose(300), "# Gauge", prose(300))
MENU = "[Home](/) | [Boats](/boats) | [Tides](/tides) | [Contact](/contact)"


def test_dedup_drops_nothing_from_text_unless_it_is_called_markdown(tmp_path):
    (tmp_path / "a.yaml").write_bytes(SETTINGS.encode())
    done = run("dedup", "a.yaml", cwd=tmp_path)
    assert done.stdout.decode() == SETTINGS and b"--format markdown" in done.stderr
    assert run("dedup", "a.yaml", "--format=markdown", cwd=tmp_path).stdout.count(b"# Gauge") == 1


def test_text_keeps_its_boilerplate_and_has_no_say_in_that_of_markdown(tmp_path):
    names = [f"a{n}.py" for n in range(6)] + [f"b{n}.md" for n in range(12)]
    for name in names:
        (tmp_path / name).write_text(blocks(MENU, f"# {name}", prose(200, name[:-3])))
    chunks = records(run("split", *names, "--drop-boilerplate", cwd=tmp_path).stdout)
    holders = [one["metadata"]["source"] for one in chunks if MENU in one["text"]]
    assert holders == names[:7]
