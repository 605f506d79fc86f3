"""What a user hides from the search of a folder is in no answer, and not in the cache."""

import json
import logging
import os
from contextlib import ExitStack
from unittest.mock import Mock

import pytest

from crumbsplit.cli.search import _Documents
from crumbsplit.search import folder as folders
from crumbsplit.search.folder import Folder
from tests.helpers import MODEL, run
from tests.portable import move_cache, needs_convert, needs_models, not_on_windows

SECRET = "ninetythousand"


@pytest.fixture
def docs(tmp_path, monkeypatch):
    move_cache(monkeypatch, tmp_path / "cache")
    (tmp_path / "docs/private").mkdir(parents=True)
    (tmp_path / "docs/guide.md").write_text("# Guide\n\nAsk about your salary.")
    (tmp_path / "docs/private/pay.md").write_text(f"# Pay\n\nThe salary is {SECRET}.")
    return tmp_path / "docs"


def command(docs, model=None, exclude=None):
    return _Documents(docs, 4000, model, "default", exclude, None)


def shows(documents):
    answer = str(documents.search("salary"))
    assert "Ask about" in answer
    return SECRET in answer


def is_cached(docs):
    files = (docs.parent / "cache").rglob("*")
    return any(SECRET.encode() in file.read_bytes() for file in files if file.is_file())


def test_ignore_files_hold_unless_the_user_says_otherwise(docs):
    (docs / ".gitignore").write_bytes(b"\xef\xbb\xbfprivate/\r\n\xff\r\n")
    assert SECRET.encode() in run("search", docs, "salary", "--no-ignore").stdout
    assert SECRET.encode() in run("read", docs, "private/pay.md", "--no-ignore").stdout
    assert not shows(command(docs)) and not is_cached(docs)


@not_on_windows("mkfifo")
def test_no_link_leads_to_what_would_be_skipped(docs, caplog):
    (docs.parent / "home").mkdir()
    (docs / ".ignore").write_text("ignored.md")
    targets = ["../home/diary.md", ".env", "ignored.md", "keys.json", "private/pay.md"]
    for number, target in enumerate(targets):
        (docs / target).write_text(f"The salary is {SECRET}.")
        (docs / f"{number}.md").symlink_to(target)
    for pipe in ("pipe.md", ".gitignore"):
        os.mkfifo(docs / pipe)
    for link, target in {"out": "../home", "in": "private", "log.txt": "pipe.md"}.items():
        (docs / link).symlink_to(target)
    assert not shows(command(docs, exclude=["private"])) and not is_cached(docs)
    assert {record.args[0] for record in caplog.records} == {f"{docs}/0.md", f"{docs}/out"}


@pytest.mark.parametrize("models", [(None, None), (MODEL, None), (None, MODEL)])
@pytest.mark.parametrize("change", ["exclude", "edit", "delete"])
@needs_models
def test_text_leaves_the_cache_whichever_flags_put_it_there(docs, models, change):
    assert shows(command(docs, models[0])) and is_cached(docs)
    if change == "edit":
        (docs / "private/pay.md").write_text("# Pay")
    elif change == "delete":
        (docs / "private/pay.md").unlink()
    assert not shows(command(docs, models[1], ["private"] if change == "exclude" else None))
    assert not is_cached(docs)


@pytest.mark.parametrize("mishap", ["interruption", "lost versions"])
@needs_models
def test_text_leaves_the_cache_after_a_mishap(docs, monkeypatch, mishap):
    assert shows(command(docs, MODEL))
    if mishap == "lost versions":
        next(docs.parent.rglob("versions.json")).write_text("")
    else:
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Folder, "_sync", lambda *_: 1 / 0)
            shows(command(docs, MODEL, ["private"]))
    assert not shows(command(docs, None, ["private"])) and not is_cached(docs)


@needs_models
def test_a_search_without_the_model_keeps_the_vectors_of_unchanged_files(docs, monkeypatch):
    with_model = command(docs, MODEL)
    assert shows(with_model)
    (docs / "private/pay.md").unlink()
    assert not shows(command(docs))
    monkeypatch.setattr("crumbsplit.local_model.LocalModel.embed_documents", lambda *_: 1 / 0)
    assert not shows(with_model)


def test_the_indexes_of_release_0_4_are_deleted(docs):
    (old := docs.parent / "cache/crumbsplit/search").mkdir(parents=True)
    for suffix in ("", "-wal"):
        (old / f"{'0' * 24}.db{suffix}").write_text(SECRET)
    assert not shows(command(docs, exclude=["private"])) and not is_cached(docs)


def test_a_server_never_shows_what_another_command_indexed(docs):
    server = command(docs, exclude=["private"])
    assert [shows(one) for one in (server, command(docs), server)] == [False, True, False]


def test_a_command_waits_until_another_has_its_answer(docs, monkeypatch):
    monkeypatch.setattr(folders, "_WAIT_SECONDS", 0.01)
    answers = []
    with ExitStack() as first:
        library, _ = first.enter_context(command(docs, exclude=["private"])._library())

        def answer_while_the_second_waits(*_):
            answers.append(SECRET in str(library.search("salary")))
            if len(answers) == 3:
                first.close()

        monkeypatch.setattr(
            logging.getLogger("crumbsplit"), "warning", answer_while_the_second_waits
        )
        assert shows(command(docs))
    assert answers == [False] * 3


def test_another_file_of_the_same_size_and_times_is_read(docs, monkeypatch):
    def stat(*arguments, real=os.stat, **options):
        return os.stat_result(real(*arguments, **options), {"st_mtime_ns": 0, "st_ctime_ns": 0})

    monkeypatch.setattr(os, "stat", stat)
    assert shows(command(docs))
    (docs / "new").write_text(f"# Pay\n\nThe salary is {'x' * len(SECRET)}.")
    (docs / "new").replace(docs / "private/pay.md")
    assert not shows(command(docs))


@needs_convert
def test_a_pdf_keeps_its_pages_and_its_scans_are_reported_each_time(docs, caplog):
    from crumbsplit.search.converters import read_pdf

    pymupdf = pytest.importorskip("pymupdf")
    file = pymupdf.open()
    for text in ("Part   Price\nBolt   12", "", "", "A hyphen-\nated ferret"):
        file.new_page().insert_text((72, 72), text)
    file[2].insert_image(file[2].rect, pixmap=file[0].get_pixmap(dpi=20))
    file.save(docs / "a.pdf")
    text, _ = read_pdf(docs / "a.pdf")
    assert text.split("\f")[1:] == ["\n", "\n", "A hyphen-\nated ferret\n"]
    for _ in range(2):
        caplog.clear()
        found = command(docs).search("ferret")
        assert "ferret" in found.passages[0].text and found.unread == ["a.pdf"]
        assert "1 page(s) with no text, from page 3" in caplog.text


@needs_convert
def test_a_notebook_is_utf_8_whatever_it_starts_with(docs):
    cells = [{"outputs": "A" * 90_000}, {"cell_type": "markdown", "source": ["A tapir é."]}]
    (docs / "a.ipynb").write_text(json.dumps({"cells": cells}, ensure_ascii=False), "utf-8")
    assert "A tapir é." in str(command(docs).search("tapir"))


@pytest.mark.parametrize(("error", "tries"), [(ValueError, 1), (ImportError, 2)])
@needs_convert
def test_a_file_s_own_failure_is_remembered_until_it_changes(docs, monkeypatch, error, tries):
    convert = Mock(side_effect=error(SECRET))
    monkeypatch.setattr("crumbsplit.search.converters.to_markdown", convert)
    (docs / "private/pay.md").rename(docs / "a.html")
    assert [command(docs).search("yew").unread for _ in range(2)] == [["a.html"]] * 2
    assert convert.call_count == tries
    convert.side_effect = lambda file: file.read_text()
    (docs / "a.html").write_text("A yew.")
    assert command(docs).search("yew").passages and not is_cached(docs)


@needs_convert
def test_a_file_over_the_limit_is_not_converted(docs, monkeypatch, caplog):
    monkeypatch.setattr("crumbsplit.corpus.files._MOST_BYTES", 99)
    (docs / "a.html").write_text("A yew. " * 99)
    assert command(docs).search("yew").unread == ["a.html"] and "past the limit" in caplog.text
