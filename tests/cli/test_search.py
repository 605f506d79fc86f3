import asyncio
import json
import os
import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from crumbsplit import __version__
from crumbsplit.cli import search as command
from crumbsplit.cli.server import mcp_server
from tests.helpers import COMMAND, MODEL, run
from tests.portable import move_cache, needs_convert, needs_models, not_on_windows
from tests.sync.rigs import LangChainRig, page


@pytest.fixture
def docs(tmp_path, monkeypatch):
    move_cache(monkeypatch, tmp_path / "cache")
    (folder := tmp_path / "docs" / "trees").mkdir(parents=True)
    (folder / "a.md").write_text(page("ash", "elm"), newline="")
    return folder.parent


def found(*arguments):
    return [
        one["citation"]
        for one in json.loads(run("search", *arguments, "--json").stdout)["passages"]
    ]


def test_a_folder_is_brought_up_to_date_before_each_answer(docs, tmp_path):
    done = run("search", docs, "elm")
    assert (done.stdout, done.stderr) == (
        b"[trees/a.md#on-elm] (line 7)\na > On elm\n\nThe elm was checked today.\n",
        b"",
    )
    (docs / "trees" / "a.md").write_text(page("ash", "oak"), newline="")
    (docs / "b.md").write_bytes(page("elm").replace("\n", "\r\n").encode("utf-16"))
    assert found(docs, "elm") == ["b.md#on-elm"]
    part = json.loads(run("read", ".", "trees/a.md#on-oak", "--json", cwd=docs).stdout)
    assert (part["text"], part["next"]) == (page("oak").strip(), None)
    (private,) = {file.parent.parent for file in (tmp_path / "cache").rglob("*.db")}
    assert os.name == "nt" or stat.S_IMODE(private.stat().st_mode) == 0o700
    assert len(list(private.rglob("*.db"))) == 1


def test_a_damaged_cache_is_rebuilt_and_a_file_that_turns_bad_loses_its_rows(docs, tmp_path):
    (docs / "b.md").write_text(page("elm"), newline="")
    run("search", docs, "elm")
    next((tmp_path / "cache").rglob("*.db")).write_text("not a ledger " * 99)
    assert found(docs, "elm") == ["b.md#on-elm", "trees/a.md#on-elm"]
    (docs / "b.md").write_bytes(b"%PDF-\0\1\2\xff" * 99)
    assert found(docs, "elm") == ["trees/a.md#on-elm"]


def test_names_that_differ_by_an_escape_are_read_apart(docs):
    (docs / "a b.md").write_text("# Use\n\nOak.")
    (docs / "a%20b.md").write_text("# Use\n\nYew.")
    for word in ("Oak", "Yew"):
        assert word.encode() in run("read", docs, *found(docs, word)).stdout


def test_a_ledger_is_searched_as_it_is(tmp_path):
    rig = LangChainRig(tmp_path)
    rig.new_index(namespace="v2").sync(rig.documents({"a.md": page("elm")}), rig.store)
    assert found(rig.ledger, "elm", "--namespace", "v2") == ["a.md#on-elm"]


@needs_models
def test_a_model_finds_what_has_no_word_in_common(docs):
    (docs / "pets.md").write_text("# Animals\n\nDogs and cats may come aboard.")
    assert found(docs, "puppy boarding") == []
    assert found(docs, "puppy boarding", "--model", MODEL)[0] == "pets.md#animals"


@needs_convert
def test_documents_are_converted_and_those_that_fail_are_named(docs):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Tree", "Price"])
    book.active.append(["larch", 12])
    book.save(docs / "Prices.XLSX")
    (docs / "page.html").write_text("<h1>Yew</h1><p>The larch is next to it.</p>")
    for name in ("broken.pdf", "~$Prices.xlsx", "binary.md"):
        (docs / name).write_bytes(b"%PDF-\0\1\2\xff" * 99)
    (docs / "gone.md").symlink_to("nowhere")
    done = run("search", docs, "larch", "--json")
    cited = {one["citation"] for one in json.loads(done.stdout)["passages"]}
    assert (done.returncode, cited) == (0, {"Prices.XLSX#sheet", "page.html#yew"})
    assert all(name in done.stderr for name in (b"broken.pdf", b"binary.md", b"gone.md"))
    assert b"~$" not in done.stderr and b"Traceback" not in done.stderr


def test_a_page_break_is_printed_as_a_line_end(docs):
    (docs / "pages.txt").write_text("The larch.\fThe yew.")
    assert b"The larch.\nThe yew." in run("read", docs, "pages.txt").stdout


def test_without_the_extra_documents_are_named_as_skipped(docs):
    (docs / "plan.docx").write_bytes(b"PK")
    script = "import sys; sys.modules['markitdown'] = None; from crumbsplit.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "search", docs, "elm"], capture_output=True
    )
    assert b"plan.docx" in done.stderr and b"crumbsplit[convert]" in done.stderr
    assert b"#on-elm" in done.stdout


@not_on_windows("control characters in file names")
def test_text_stays_text_in_the_terminal(docs):
    (docs / "b\x1b[2J.md").write_text("# Yew\n\nThe \x1b]0;title\x07 yew [bold]\rwas\u202e here.")
    for done in (
        run("search", docs, "yew \x1b[1m"),
        run("read", docs, "b\x1b[2J.md"),
        run("read", docs, "b\x1b"),
    ):
        shown = (done.stdout + done.stderr).decode()
        assert "\\x1b" in shown and not set(shown) & set("\x1b\x07\r\u202e")


def test_each_bad_input_gets_a_clear_message(docs, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.db").write_text("not a ledger " * 99)
    for arguments, message in [
        ((docs, " "), "question is blank"),
        ((docs, "word " * 5000), "limit is 20,000"),
        ((tmp_path / "missing", "elm"), "does not exist"),
        ((tmp_path / "empty", "elm"), "holds no document"),
        ((tmp_path / "bad.db", "elm"), "is damaged"),
        ((docs / "trees" / "a.md", "elm"), "give the folder"),
        ((tmp_path / "bad.db", "elm", "--model", MODEL), "for a folder"),
    ]:
        done = run("search", *arguments)
        assert done.returncode and message in done.stderr.decode() and not done.stdout


@pytest.mark.parametrize("over_a_pipe", [False, True])
@needs_convert
def test_the_mcp_server(docs, over_a_pipe):
    async def talk(server):
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["search_docs", "read_docs"]
            asks = (client.call_tool("search_docs", {"question": "elm"}) for _ in range(4))
            for reply in await asyncio.gather(*asks):
                assert reply.content[0].text.startswith("[trees/a.md#on-elm]")
            # macOS refuses a name that is not valid Unicode.
            (docs / ("café.py" if sys.platform == "darwin" else "caf\udce9.py")).touch()
            reply = await client.call_tool("search_docs", {"question": "yew"})
            assert "caf" in reply.content[0].text
            (docs / "new.html").write_text("<h1>Yew</h1><p>New.</p>")
            wrong = await client.call_tool("read_docs", {"address": "new.html#yews"})
            assert wrong.is_error and "nearest are: new.html#yew" in wrong.content[0].text
            right = await client.call_tool("read_docs", {"address": "new.html#yew"})
            assert right.content[0].text.endswith("# Yew\n\nNew.")

    if over_a_pipe:
        arguments = [*COMMAND[1:], "mcp", str(docs)]
        program = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
        server = stdio_client(program)
    else:
        documents = command._Documents(docs, 4000, None, "default", None, None)
        server = mcp_server(docs, documents.prepare, documents.search, documents.read)
    asyncio.run(talk(server))


def answer(*arguments):
    return json.loads(run("search", *arguments, "--json").stdout)


def test_other_text_is_read_and_include_adds_to_it(docs):
    for name in ("b.rst", "c.adoc", "d.txt", "e.py", "f.toml"):
        (docs / name).write_text(f"yew = {name}")
    for flags, added in [([], set()), (["--include", "*.py"], {"e.py"})]:
        sources = {one["source"] for one in answer(docs, "yew", *flags)["passages"]}
        assert sources == {"b.rst", "c.adoc", "d.txt", *added}


def test_a_path_narrows_a_search_and_a_passage_gives_its_lines(docs):
    (docs / "b.md").write_text("# Ash\n\nGrey.\n\n# Elm\n\nTall.\n")
    (one,) = answer(docs, "elm", "--path", "b.*")["passages"]
    assert (one["source"], one["end_line"]) == ("b.md", 7) and one["start_line"] >= 5


@needs_models
def test_a_model_searches_within_the_path(docs):
    for number in range(120):
        (docs / f"{number}.md").write_text(f"Dog {number} may come aboard.")
    assert found(docs, "puppy boarding", "--model", MODEL, "--path", "trees")


@needs_convert
def test_the_model_is_told_of_unread_files_but_not_of_hidden_ones(docs):
    (docs / ".ignore").write_text("ignored.*")
    for name in ("a.py", "b.odt", "trees/c.pdf", "d.png", "ignored.py", "ignored.pdf", "out.py"):
        (docs / name).write_bytes(b"\0")
    assert answer(docs, "yew", "--exclude", "out.*")["unread"] == ["trees/c.pdf", "b.odt", "a.py"]
    assert answer(docs, "yew", "--path", "trees")["unread"] == ["trees/c.pdf"]
    (docs / "long.md").write_text("The elm is tall. " * 40)
    for budget in range(300, 400, 20):
        text = str(command._Documents(docs, budget, None, "default", [], None).search("tall yew"))
        assert "trees/c.pdf" in text and len(text) <= budget


def test_the_mcp_server_indexes_at_once_and_reports_progress(docs, monkeypatch):
    monkeypatch.setattr("crumbsplit.cli.server._PROGRESS_SECONDS", 0.01)
    started, released = threading.Event(), threading.Event()
    documents = command._Documents(docs, 4000, None, "default", None, None)
    (docs / "b.md").write_text("An elm.")

    def prepare():
        started.set()
        assert released.wait(30)

    async def release(*_):
        released.set()

    async def talk():
        async with Client(mcp_server(docs, prepare, documents.search, documents.read)) as client:
            assert started.wait(30) and str(docs) in client.instructions
            assert client.server_info.version == __version__
            asked = {"question": "elm", "path": "b.md"}
            reply = await client.call_tool("search_docs", asked, progress_callback=release)
            assert released.is_set() and "trees" not in reply.content[0].text

    asyncio.run(talk())


def test_a_waiting_mcp_server_ends_with_its_input(docs, tmp_path):
    run("search", docs, "elm")
    with closing(sqlite3.connect(next((tmp_path / "cache").rglob("lock")))) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        assert subprocess.run([*COMMAND, "mcp", docs], input=b"", timeout=60).returncode == 0
