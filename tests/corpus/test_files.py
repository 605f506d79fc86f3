import codecs
import os
from pathlib import Path

import pytest

from crumbsplit import Chunker
from crumbsplit.cli.output import overwrites
from crumbsplit.corpus import CorpusError, split_corpus
from crumbsplit.corpus.files import find_inputs
from tests.helpers import EXAMPLES, read

KILN = read(EXAMPLES / "kiln.md")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("bom", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
        (b"", "cp1252"),
    ],
)
def test_files_as_people_save_them_give_the_same_chunks(tmp_path, caplog, bom, encoding, newline):
    (tmp_path / "KILN.MD").write_bytes(bom + KILN.replace("\n", newline).encode(encoding))
    assert [c.content_only for c in split_corpus(tmp_path)] == [
        c.content_only for c in Chunker().split(KILN).chunks
    ]
    assert ("guessed Windows-1252" in caplog.text) == (encoding == "cp1252")


def test_an_encoding_can_be_given(tmp_path):
    (tmp_path / "a.md").write_bytes("日本のお茶".encode("utf-16-le") + b"a\0" * 9)
    assert next(iter(split_corpus(tmp_path, encoding="utf-16-le"))).content_only.startswith(
        "日本のお茶"
    )
    with pytest.raises(CorpusError, match="--encoding if it is UTF-16"):
        list(split_corpus(tmp_path))


def test_one_bad_byte_does_not_garble_a_utf8_file(tmp_path, caplog):
    (tmp_path / "a.md").write_bytes("crème brûlée ".encode() + b"\xff")
    assert [c.content_only for c in split_corpus(tmp_path)] == ["crème brûlée \ufffd"]
    assert "1 bad byte(s)" in caplog.text


@pytest.mark.parametrize(
    "text",
    ["BM25 ranks.", "ID3 tags", "Red: \x1b[31m", "<meta charset=cp1252> é", "Stray\0 " + KILN],
)
def test_utf8_that_looks_like_something_else_is_read_in_silence(tmp_path, caplog, text):
    (tmp_path / "a.md").write_bytes(text.encode())
    assert [c.content_only for c in split_corpus(tmp_path)] == [
        c.content_only for c in Chunker().split(text).chunks
    ]
    assert not caplog.text


@pytest.mark.parametrize(
    "data", [b"%PDF-1.4\n1 0 obj", b"\x89PNG\r\n\x1a\n", b"PK\3\4\x14\0\0\0\x08\0"]
)
def test_other_formats_are_refused(tmp_path, data):
    (tmp_path / "a.md").write_bytes(data)
    with pytest.raises(CorpusError, match="is a binary file"):
        list(split_corpus(tmp_path))


@pytest.fixture
def tree(tmp_path, monkeypatch):
    for name in ("a.md", "b.TXT", "c.png", "api/d.mdx", "api/old/e.markdown", ".git/f.md"):
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "docs" / name).write_text("Text.")
    (tmp_path / "docs" / "api" / "loop").symlink_to("..")
    (tmp_path / "docs" / "self.md").symlink_to("self.md")
    (tmp_path / "link").symlink_to("docs")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["a.md", "api/d.mdx", "api/old/e.markdown", "b.TXT"]),
        ({"exclude": ["old", "*.TXT"]}, ["a.md", "api/d.mdx"]),
        ({"include": ["api/*", "*.png"]}, ["api/d.mdx", "api/old/e.markdown", "c.png"]),
        ({"include": ["**/*.md"]}, ["a.md"]),
        ({"exclude": ["**/old/**/*.markdown"]}, ["a.md", "api/d.mdx", "b.TXT"]),
        ({"include": ["**/api/**/*.mdx", "ol*"]}, ["api/d.mdx"]),
    ],
)
def test_folders_are_walked_without_hidden_ones_or_loops(tree, options, names):
    inputs = find_inputs(["link", "link/"], **options)
    assert [item.source for item in inputs] == [f"link/{name}" for name in names]


def test_a_file_comes_once_under_the_first_path_given_and_its_own_name(tree):
    Path("docs/0.md").symlink_to("a.md")
    Path("docs/alias").symlink_to("api")
    Path("docs/copy.md").hardlink_to("docs/a.md")
    paths = ["link/b.TXT", "docs", Path("docs").absolute(), "docs/api/../a.md", "link"]
    names = ["a.md", "api/d.mdx", "api/old/e.markdown", "copy.md"]
    assert [i.source for i in find_inputs(paths)] == ["link/b.TXT", *(f"docs/{n}" for n in names)]
    books = find_inputs(["docs", "link"], pages=True)
    assert [(i.source, len(i.pages)) for i in books] == [
        ("docs", 4),
        ("docs/api", 1),
        ("docs/api/old", 1),
    ]


@pytest.mark.parametrize(
    ("options", "count"), [({}, 2), ({"exclude": ["api"]}, 1), ({"include": ["*.md"]}, 0)]
)
def test_a_skipped_document_counts_once_and_not_if_a_glob_left_it_out(tree, options, count):
    Path("docs/g.pdf").touch()
    Path("docs/api/g.pdf").touch()
    skipped = set()
    find_inputs(["docs", "link"], skipped=skipped, **options)
    assert len(skipped) == count


def test_a_file_system_without_inode_numbers(tree, monkeypatch):
    def stat(*arguments, real=os.stat, **options):
        mode, _, *rest = real(*arguments, **options)
        return os.stat_result((mode, 0, *rest))

    monkeypatch.setattr(os, "stat", stat)
    assert len(find_inputs(["docs"])) == 4
    assert overwrites(Path("docs/a.md"), ["link/a.md"])
    assert not overwrites(Path("docs/a.md"), ["docs/b.TXT"])


def test_a_folder_without_markdown_is_an_error(tmp_path):
    with pytest.raises(CorpusError, match=r"holds no \.md"):
        list(split_corpus(tmp_path))
