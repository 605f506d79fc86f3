import codecs
import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from crumbsplit import Chunker
from crumbsplit.cli.output import overwrites
from crumbsplit.corpus import CorpusError, split_corpus
from crumbsplit.corpus.files import find_inputs
from tests.helpers import EXAMPLES, read
from tests.portable import not_on_windows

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


@pytest.mark.parametrize("folder", ["docs", "link", "{top}/docs"])
@pytest.mark.parametrize(
    "glob",
    ["./old", "/old", "docs/old/", "./link/old", "{top}/docs/old", "~/docs/old", "docs/old/**"],
)
def test_a_path_excludes_that_folder_alone(tree, tmp_path, monkeypatch, caplog, folder, glob):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))  # the home folder on Windows
    Path("docs/old").mkdir()
    Path("docs/old/pay.md").touch()
    inputs = find_inputs([folder.format(top=tmp_path)], exclude=[glob.format(top=tmp_path)])
    assert [Path(item.source).stem for item in inputs] == ["a", "d", "e", "b"]
    assert not caplog.text


@pytest.mark.parametrize("glob", ["[id]", "docs/[id]/"])
def test_a_name_with_brackets_excludes_itself(tree, glob):
    Path("docs/[id]").mkdir()
    Path("docs/[id]/pay.md").touch()
    assert len(find_inputs(["docs"], exclude=[glob])) == 4


def test_a_glob_that_matches_nothing_is_reported(tree, caplog):
    find_inputs(["docs/api", "docs"], ["*.md", "*.rst"], ["privte", "/old", "*.png", ".git"])
    assert [record.args for record in caplog.records] == [("*.rst",), ("privte",)]


@not_on_windows("mkfifo")
def test_a_link_to_a_pipe_is_no_document(tree):
    os.mkfifo("pipe")
    Path("docs/log.txt").symlink_to("../pipe")
    assert len(find_inputs(["docs"])) == 4


NAMES = ["a", "b", "ab", "a b"]
PARTS = st.sampled_from([*NAMES, "*", "**", "a*", "?", "[ab]", "*.md", "a.md", "#a"])
LINES = st.builds(
    lambda start, parts, end: start + "/".join(parts) + end,
    st.sampled_from(["", "", "!", "/", "!/"]),
    st.lists(PARTS, min_size=1, max_size=3),
    st.sampled_from(["", "", "/", " ", "\r"]),
)
IGNORE_FILES = [".gitignore", "a/.gitignore", "a/b/.gitignore", ".ignore", "a/.ignore", ".rgignore"]


@pytest.mark.skipif(not shutil.which("rg"), reason="needs ripgrep")
@not_on_windows("paths with / in the output of ripgrep")
@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(IGNORE_FILES), st.lists(LINES, max_size=5), min_size=1))
@example({".gitignore": ["*", "!*/", "!a.md"]})
@example({".gitignore": ["a/**", "!a/b.md"]})
@example({".gitignore": ["*.md"], "a/.gitignore": ["!b", "/", "[z-a]"]})
@example({".ignore": ["a.md"], "a/.gitignore": ["!a.md", "/b.md"]})
@example({".git/info/exclude": ["a.md", "b.md"], ".gitignore": ["!b.md"]})
def test_ignore_files_hide_what_they_hide_from_ripgrep(ignore_files):
    with TemporaryDirectory() as top:
        documents = [f"{at}/{name}.md" for at in (".", "a", "b", "a/b", "b/a/a") for name in NAMES]
        for name, lines in (dict.fromkeys([*documents, ".git/HEAD"], ()) | ignore_files).items():
            Path(top, name).parent.mkdir(parents=True, exist_ok=True)
            Path(top, name).write_text("\n".join([*lines, ""]))
        listing = ["rg", "--files", "--no-config", "--no-ignore-global", "--no-ignore-parent"]
        theirs = subprocess.run(listing, cwd=top, capture_output=True, text=True).stdout
        ours = find_inputs([top], obey_ignore_files=True)
        assert {item.source.removeprefix(f"{top}/") for item in ours if not item.error} == {
            name for name in theirs.splitlines() if not re.search(r"(^|/)\.", name)
        }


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


@pytest.mark.parametrize(
    ("repository", "kept"), [("top", "cde"), (".", "cd"), ("top/site/docs", "abcde")]
)
def test_ignore_files_above_hold_up_to_the_top_of_the_repository(tmp_path, repository, kept):
    (docs := tmp_path / "top/site/docs").mkdir(parents=True)
    (tmp_path / repository / ".git").touch()  # as in a worktree
    (tmp_path / ".gitignore").write_text("e.md")
    (tmp_path / "top/.gitignore").write_text("/site/docs/a.md\n/c.md\nd.md")
    (tmp_path / "top/site/.gitignore").write_text("docs/b.md")
    (docs / ".gitignore").write_text("!/d.md")
    for name in "abcde":
        (docs / f"{name}.md").touch()
    found = find_inputs([docs], obey_ignore_files=True)
    assert "".join(Path(item.source).stem for item in found) == kept
