import asyncio
import json
import os
import stat
import subprocess
import sys

import pytest
from huggingface_hub.constants import HF_HOME
from mcp import Client, StdioServerParameters

from crumbsplit.cli import search as command
from tests.helpers import COMMAND, MODEL, run
from tests.sync.rigs import LangChainRig, page


@pytest.fixture
def docs(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", HF_HOME)  # or it would move with the cache
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (folder := tmp_path / "docs" / "trees").mkdir(parents=True)
    (folder / "a.md").write_text(page("ash", "elm"))
    return folder.parent


def found(*arguments):
    return [
        one["citation"]
        for one in json.loads(run("search", *arguments, "--json").stdout)["passages"]
    ]


def test_a_folder_is_brought_up_to_date_before_each_answer(docs, tmp_path):
    done = run("search", docs, "elm")
    assert (done.stdout, done.stderr) == (
        b"[trees/a.md#on-elm]\na > On elm\n\nThe elm was checked today.\n",
        b"",
    )
    (docs / "trees" / "a.md").write_text(page("ash", "oak"))
    (docs / "b.md").write_bytes(page("elm").replace("\n", "\r\n").encode("utf-16"))
    assert found(docs, "elm") == ["b.md#on-elm"]
    part = json.loads(run("read", ".", "trees/a.md#on-oak", "--json", cwd=docs).stdout)
    assert (part["text"], part["next"]) == (page("oak").strip(), None)
    (private,) = {file.parent.parent for file in (tmp_path / "cache").rglob("*.db")}
    assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert len(list(private.rglob("*.db"))) == 1


def test_a_damaged_cache_is_rebuilt_and_a_file_that_turns_bad_loses_its_rows(docs, tmp_path):
    (docs / "b.md").write_text(page("elm"))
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


def test_a_model_finds_what_has_no_word_in_common(docs):
    (docs / "pets.md").write_text("# Animals\n\nDogs and cats may come aboard.")
    assert found(docs, "puppy boarding") == []
    assert found(docs, "puppy boarding", "--model", MODEL)[0] == "pets.md#animals"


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


def test_without_the_extra_documents_are_named_as_skipped(docs):
    (docs / "plan.docx").write_bytes(b"PK")
    script = "import sys; sys.modules['markitdown'] = None; from crumbsplit.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "search", docs, "elm"], capture_output=True
    )
    assert b"plan.docx" in done.stderr and b"crumbsplit[convert]" in done.stderr
    assert b"#on-elm" in done.stdout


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
def test_the_mcp_server(docs, over_a_pipe):
    async def talk(server):
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["search_docs", "read_docs"]
            asks = (client.call_tool("search_docs", {"question": "elm"}) for _ in range(4))
            for reply in await asyncio.gather(*asks):
                assert reply.content[0].text.startswith("[trees/a.md#on-elm]")
            (docs / "new.html").write_text("<h1>Yew</h1><p>New.</p>")
            wrong = await client.call_tool("read_docs", {"address": "new.html#yews"})
            assert wrong.is_error and "nearest are: new.html#yew" in wrong.content[0].text
            right = await client.call_tool("read_docs", {"address": "new.html#yew"})
            assert right.content[0].text.endswith("# Yew\n\nNew.")

    if over_a_pipe:
        arguments = [*COMMAND[1:], "mcp", str(docs)]
        server = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    else:
        server = command.mcp_server(command._Documents(docs, 4000, None, "default", None, None))
    asyncio.run(talk(server))
