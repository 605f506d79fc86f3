import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

from crumbsplit import Chunk, Chunker
from crumbsplit.cli.flags import CHUNKER_FLAG_TYPES
from crumbsplit.options import ChunkerOptions
from tests.helpers import COMMAND, EXAMPLES, MODEL, blocks, prose, read, records, run
from tests.portable import not_on_windows

KILN = EXAMPLES / "kiln.md"


def test_records_summary_and_statistics(tmp_path):
    done = run(
        "split", "docs/", "-o", tmp_path / "out", "--stats", tmp_path / "stats", cwd=EXAMPLES.parent
    )
    results = [
        Chunker().split(read(p), source=f"docs/{p.name}") for p in sorted(EXAMPLES.iterdir())
    ]
    expected = [chunk.to_dict() for result in results for chunk in result.chunks]
    assert (done.returncode, done.stdout) == (0, b"")
    assert records((tmp_path / "out").read_bytes()) == expected
    assert json.loads(read(tmp_path / "stats")) == sum(result.stats for result in results).to_dict()
    assert f"{len(expected)} chunk(s) from 3 document(s)".encode() in done.stderr


def test_every_option_has_a_flag_that_reaches_the_chunker():
    without_flags = {"length_function", "separators", "is_separator_regex"}
    assert set(ChunkerOptions.__annotations__) - set(CHUNKER_FLAG_TYPES) == without_flags
    done = run(
        "split",
        "-",
        "-q",
        "--max-size=200",
        "--oversized=split",
        "--no-context",
        input=KILN.read_bytes(),
    )
    chunks = (
        Chunker(max_size=200, oversized="split", context=False).split(read(KILN), source="-").chunks
    )
    assert (records(done.stdout), done.stderr) == ([chunk.to_dict() for chunk in chunks], b"")


@pytest.mark.parametrize("options", [{}, {"markup": "keep", "flush_level": 2}])
def test_the_preset_fills_in_the_flags_that_are_not_given(options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    chunks = Chunker(preset="retrieval", **options).split(read(KILN), source=str(KILN)).chunks
    done = run("split", KILN, "--preset=retrieval", *flags)
    assert records(done.stdout) == [chunk.to_dict() for chunk in chunks]


def test_records_can_carry_front_matter(tmp_path):
    text = (
        "---\nsource: /a\nday: 2024-01-02\ntags: [x, 1]\nodd: {2024-01-02: .nan}\n---\n# T\nText."
    )
    for name in ("a.md", "b.md"):
        (tmp_path / name).write_text(text, "utf-8", newline="")
    (record,) = records(run("split", tmp_path, "--add-front-matter", "--dedup-scope=corpus").stdout)
    assert {k: v for k, v in record["metadata"].items() if k.startswith("front_matter_")} == {
        "front_matter_source": "/a",
        "front_matter_day": "2024-01-02",
        "front_matter_tags": ["x", 1],
        "front_matter_odd": {"2024-01-02": "nan"},
    }
    assert Chunk.from_dict(record).source == f"{tmp_path.as_posix()}/a.md"


@not_on_windows("openpty")
def test_a_terminal_shows_progress_and_file_names_as_text(tmp_path):
    (tmp_path / "[red]a.md").write_bytes(bytes(range(256)))
    (tmp_path / "b.md").write_text("Text.")
    ours, theirs = os.openpty()
    command, terminal = [*COMMAND, "split", ".", "-o", "out"], os.environ | {"TERM": "xterm"}
    subprocess.run(command, cwd=tmp_path, stderr=theirs, env=terminal)
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as screen, suppress(OSError):
        while part := screen.read(4096):
            shown += part
    assert b"Splitting" in shown and b"[red]a.md: is a binary" in shown and b"1 failed" in shown


def test_model_flag():
    done = run("split", KILN, "--model", MODEL, "--max-tokens", 60)
    chunks = Chunker.for_model(MODEL, 60).split(read(KILN)).chunks
    assert [record["text"] for record in records(done.stdout)] == [chunk.text for chunk in chunks]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-size=9", "--max-size=5"], b"lower min_size"),
        (["--encoding=klingon"], b"is unknown"),
        (["--dedup-scope=corpus", "--dedup=off"], b"change one of them"),
        (["--max-tokens=5"], b"goes with --model"),
        (["-o", KILN], b"also an input"),
    ],
)
def test_a_wrong_flag_is_one_line(flags, message):
    done = run("split", KILN, *flags)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1) and message in done.stderr


@not_on_windows("control characters in file names")
def test_bad_files_are_named_and_the_others_go_on(tmp_path):
    (tmp_path / "binary.md").write_bytes(bytes(range(256)))
    (tmp_path / "[red]\x1b[2J.md").write_text(">" * 999 + " deep")
    (tmp_path / "good.md").write_text("Fine.\u2028\x9b")
    done = run("split", ".", "missing.md", "-q", cwd=tmp_path)
    assert done.returncode == 1 and len(records(done.stdout.decode())) == 1
    assert [line.split(": ")[1] for line in done.stderr.decode().splitlines()] == [
        "[red]\\x1b[2J.md",
        "binary.md",
        "missing.md",
    ]


@pytest.mark.parametrize("command", [["split"], ["view"], ["eval", "-s", "defaults"]], ids=str)
def test_documents_in_other_formats_are_reported(tmp_path, command):
    (tmp_path / "below").mkdir()
    for name in ("a.pdf", "below/B.PDF", "c.docx", "logo.png", ".hidden.pdf"):
        (tmp_path / name).touch()
    note = b"Skipped 3 file(s) that are not Markdown: 2 .pdf, 1 .docx (a.pdf, B.PDF, c.docx)"
    done = run(*command, tmp_path)
    assert done.returncode == 1 and note in done.stderr and b"docs/guide.md" in done.stderr
    (tmp_path / "d.md").write_text("Text.")
    loud, quiet = run(*command, tmp_path), run(*command, tmp_path, "-q")
    assert loud.returncode == 0 and note in loud.stderr
    assert (quiet.stdout, quiet.stderr) == (loud.stdout, b"")


def test_an_old_output_outlives_a_run_that_gave_nothing(tmp_path):
    (tmp_path / "out").write_text("old")
    assert run("split", "missing.md", "-o", "out", cwd=tmp_path).returncode == 1
    assert [read(path) for path in tmp_path.iterdir()] == ["old"]


def test_pages_are_read_in_the_order_of_their_numbers(tmp_path):
    for number, text in ((2, "the break."), (1, "# A\n\nIt runs over"), (10, "# B\n\nLast.")):
        (tmp_path / f"page_{number}.md").write_text(text, "utf-8", newline="")
    found = records(run("split", tmp_path, "--pages").stdout)
    assert [
        (r["content_only"], r["metadata"]["page_number"], r["metadata"]["page_end"]) for r in found
    ] == [
        ("It runs over the break.", 1, 2),
        ("Last.", 10, 10),
    ]


@pytest.fixture
def many_files(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "0.md").write_text(blocks(*(prose(99, str(n)) for n in range(5000))))
    for number in range(1, 3000):
        (tmp_path / "docs" / f"{number}.md").hardlink_to(tmp_path / "docs" / "0.md")
    return tmp_path / "docs"


def test_a_closed_pipe_ends_quietly(many_files):
    with subprocess.Popen([*COMMAND, "split", many_files], stdout=-1, stderr=-1) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@not_on_windows("POSIX signals")
def test_an_interrupt_stops_the_workers_and_leaves_the_old_output(many_files, name):
    stop = signal.Signals[name]
    output = many_files.parent / "out.jsonl"
    output.write_text("old")
    with subprocess.Popen(
        [*COMMAND, "split", many_files, "--workers=2", "-o", output],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(
            p.stat().st_size for p in output.parent.glob(".*")
        ):
            time.sleep(0.05)
        workers = [
            c for c in psutil.Process(process.pid).children() if "spawn_main" in str(c.cmdline())
        ]
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read() and process.wait() == 128 + stop
    assert len(workers) == 2 and not any(worker.is_running() for worker in workers)
    assert sorted(output.parent.iterdir()) == [many_files, output] and read(output) == "old"


@not_on_windows("POSIX signals")
def test_under_nohup_a_hangup_is_ignored(many_files):
    def written():
        return sum(path.stat().st_size for path in many_files.parent.glob(".*"))

    with subprocess.Popen(
        [*COMMAND, "split", many_files, "-o", many_files.parent / "out.jsonl"],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    ) as process:
        while process.poll() is None and not written():
            time.sleep(0.05)
        process.send_signal(signal.SIGHUP)
        size = written()
        while process.poll() is None and written() <= size + (2 << 20):  # past any buffer
            time.sleep(0.05)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
