import json
import os
import subprocess
import sys

import pytest
from llama_index.core.node_parser import SentenceSplitter

from benchmarks.peers import LANGCHAIN_PAIR, STRIPPED_PAIR, peers, stripped
from crumbsplit.evaluate.documents import Documents, read_structure
from crumbsplit.evaluate.splitters import installed_peers, peer_chunks
from crumbsplit.evaluate.survey import survey
from tests.helpers import MODEL, blocks, fence, prose, run, table


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('A [b *c*](d_(e) "f"). ![g](h.png)[![i](j)](k)', "A b c. gi"),
        ("[a][r] and [r], not [s]\n\n[r]: https://example.org\n", "a and r, not [s]\n\n"),
        ("2 * 3 **is** `[a](b) **c**`, a\\.b C:\\dir", "2 * 3 is `[a](b) **c**`, a.b C:\\dir"),
        ("> a<br>b <b>c</b>\r\n> List<T> <!-- d -->_e_", "> a b c\r\n> List<T> e"),
        ("| *a*   | *b* |\n|------|---|\n| \\| | [c](d) |", "| a | b |\n|---|---|\n| \\| | c |"),
        ("```html\n<b>[a](b)</b>\n```\n\n    *c*", None),
        ("<https://example.org> 10<sup>6</sup>\n\n[^1]: Smith", None),
        ("---\ntitle: *a*\n---\n<table><tr><td>a</td></tr></table>", None),
    ],
)
def test_markup_is_found_and_code_is_left(text, shown):
    assert stripped(text, read_structure(text).markup) == (shown or text)


def surveyed(text, *parts):
    documents = Documents({"a.md": text})
    return survey(documents, peer_chunks(lambda _: parts, documents))


def test_each_measure():
    parts = ["# A\n\n```\nab", "[c](d)\n```", "| e |\n|---|", "| f |", "x" * 100, "[g](h)", "| f |"]
    text = "{}\n{}\n\n{}\n{}\n\n{}\n\n{}\n\n{}".format(*parts)
    found = surveyed(text, *(("A\n\n" if part == "[g](h)" else "", part) for part in parts))
    ink = 7 + 9 + 8 + 3 + 100 + 7 + 3
    assert (found.chunks, found.characters) == (7, sum(map(len, parts)) + 3)
    assert (found.cut_code, found.cut_tables, found.tokens) == (1, 1, None)
    assert (found.no_heading, found.tiny) == pytest.approx((500 / 7, 600 / 7))
    assert (found.markup, found.repeated) == pytest.approx((500 / ink, 300 / ink))


def test_stripped_chunks_hold_no_markup_though_their_code_looks_like_it():
    documents = Documents({"a.md": "Read `a[0]` and `**b`, [the **guide**](guide.md) first."})
    kept, without = (
        survey(documents, peers(1000)[name](documents)) for name in (LANGCHAIN_PAIR, STRIPPED_PAIR)
    )
    assert (kept.markup, without.markup) == (pytest.approx(100 * 16 / 49), 0)


def test_the_llama_index_peer_cuts_as_llama_index_does():
    text = f"{prose(700)} Dr. Who e.g. left! {prose(500)}"
    stock = SentenceSplitter(chunk_size=150, chunk_overlap=0, tokenizer=list).split_text(text)
    pair = installed_peers(150)["LlamaIndex Markdown + sentence, with path"]
    assert list(pair(text)) == [("", part) for part in stock]
    assert list(pair("# A\n\n## B\n\nc"))[1] == ("header_path: /A/\n\n", "## B\n\nc")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a.md").write_text(blocks("# A", prose(2000), fence(80), table(1500)))
    return tmp_path


def test_a_plain_folder_needs_no_retriever_and_no_model(folder):
    blocked = dict.fromkeys(["bm25s", "onnxruntime", "huggingface_hub", "tokenizers", "tiktoken"])
    code = f"import sys; sys.modules.update({blocked}); from crumbsplit.cli import main; main()"
    output = subprocess.check_output([sys.executable, "-c", code, "eval", folder, "--json"])
    rows = {row["setting"]: row for row in json.loads(output)}
    assert (rows["defaults"]["cut_code"], rows["defaults"]["cut_tables"]) == (0, 0)
    assert next(iter(rows)) == "preset=retrieval"
    for name in installed_peers(1000):
        assert (rows[name]["cut_code"], rows[name]["cut_tables"]) == (1, 1)
    assert rows["LangChain recursive"]["no_heading"] > rows[LANGCHAIN_PAIR]["no_heading"] == 0


def test_the_table_fits_80_columns_and_a_bad_file_costs_only_itself(folder):
    (folder / "b.md").write_bytes(b"%PDF-1.7\n\0\1\2\3\xff" * 20)
    done = run("eval", folder, "--model", MODEL, env=os.environ | {"COLUMNS": "80"}, text=True)
    assert done.returncode == 1 and "b.md: is a binary file" in done.stderr
    lines = done.stdout.splitlines()
    assert max(map(len, lines)) <= 80 and "…" not in done.stdout
    past_window = {line.split()[0]: line.split()[-7] for line in lines if line.endswith("%")}
    assert past_window["LangChain"] != past_window["defaults"] != "0%"


def test_flags_for_questions_need_questions(folder):
    done = run("eval", folder, "--retriever=dense")
    assert done.returncode == 2 and b"give --questions FILE" in done.stderr


def test_the_judge_sees_no_markdown_in_other_text():
    text = "# Metres\n\n    alarm = 4.2\n\n<!-- at high tide -->\n"
    documents = Documents({"a.md": text, "a.py": text})
    markdown, plain = documents.structure("a.md"), documents.structure("a.py")
    assert markdown.headings and markdown.code and markdown.markup
    assert not (plain.headings or plain.code or plain.markup)
