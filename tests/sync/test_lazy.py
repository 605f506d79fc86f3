"""Sources that are loaded only when they have changed."""

import asyncio
import functools
import sqlite3
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from crumbsplit import OptionError
from crumbsplit.sync import LazySource, SyncError
from tests.sync.rigs import page

FILES = {"a.md": page("ash", "bark"), "b.md": page("clay"), "c.md": page("dust")}


def loads(rig, files, **flags):
    rig.loaded.clear()
    rig.sync(files, lazy=files, **flags)
    return rig.loaded


def test_only_a_new_version_or_new_settings_or_reload_load_a_source(rig):
    assert loads(rig, FILES) == list(FILES)
    assert loads(rig, FILES, prune=True, rewrite=True) == []
    edited = FILES | {"b.md": page("elm")}
    assert loads(rig, edited) == ["b.md"] and rig.held() == rig.fresh(edited)
    assert loads(rig, edited, reload=True) == list(FILES)
    rig.loaded.clear()
    rig.index.sync(rig.lazy(edited), rig.store, rig.splitter(context=False))
    assert rig.loaded == list(FILES)


@pytest.mark.parametrize("version", [None, "", float("nan")])
def test_a_source_without_a_version_is_always_loaded(rig, version):
    for text in FILES.values():
        rig.index.sync([LazySource("a.md", version, lambda _, text=text: text)], rig.store)
        assert rig.held() == rig.fresh({"a.md": text})


def test_unseen_settings_always_load_and_say_so(rig):
    splitter = type("Subclass", (type(rig.splitter()),), {})()
    for _ in range(2):
        with pytest.warns(UserWarning, match="loaded on each run"):
            rig.index.sync(rig.lazy(FILES), rig.store, splitter)
    assert rig.loaded == 2 * list(FILES)


def test_metadata_goes_on_every_row_and_embeds_nothing(rig):
    for team in ("red", "blue"):
        source = LazySource("a.md", 1, FILES.get, metadata={"team": team, "path": Path("a")})
        rig.index.sync([source], rig.store)
        assert [dict(metadata)["team"] for _, _, metadata, _ in rig.held()] == [team, team]
    assert len(rig.model.texts) == 2


def test_loaded_documents_belong_to_the_lazy_source_and_are_left_as_given(rig):
    one = rig.document(page("ash"), source="download.tmp")
    sources = [LazySource("a.md", 1, lambda _: one), LazySource("b.md", 1, lambda _: iter([one]))]
    rig.index.sync(sources, rig.store)
    assert rig.held() == rig.fresh(dict.fromkeys(["a.md", "b.md"], page("ash")))
    assert one.metadata == {"source": "download.tmp"}


def test_a_dry_run_loads_nothing_and_names_what_it_would(rig):
    loads(rig, FILES)
    rig.loaded.clear()
    files = FILES | {"b.md": page("elm"), "d.md": page("fern")}
    report = rig.sync(files, lazy=files, dry_run=True, prune=True)
    assert (report.to_load, report.rows_unchanged, rig.loaded) == (("b.md", "d.md"), 3, [])
    assert str(report).endswith("To load:    'b.md', 'd.md'")
    assert len(rig.sync(FILES, lazy=FILES, dry_run=True, reload=True).to_load) == 3
    assert loads(rig, FILES) == []


def test_the_prune_guard_comes_before_any_load(rig):
    loads(rig, FILES)
    with pytest.raises(SyncError, match="leave 1 sources where there were 3"):
        loads(rig, {"a.md": page("elm")}, prune=True)
    assert rig.loaded == [] and rig.held() == rig.fresh(FILES)


@pytest.mark.parametrize(
    ("load", "message"),
    [
        (lambda _: 1 / 0, "ZeroDivisionError"),
        (lambda _: " ", "no text.*force=True"),
        (lambda _: None, "must give Markdown.*gave None"),
        (lambda _: asyncio.sleep(0), "use async_sync"),
    ],
)
def test_sources_that_fail_keep_their_rows_and_the_others_are_synced(rig, load, message):
    loads(rig, FILES)
    sources = [LazySource("a.md", 2, load), LazySource("b.md", 2, load)]
    for _ in range(2):
        with pytest.raises(SyncError, match=rf"'a\.md': .*{message}.*\n'b\.md'") as caught:
            rig.index.sync([*sources, *rig.lazy({"d.md": page("elm")})], rig.store, prune=True)
        assert caught.value.report.failed == ("a.md", "b.md") and caught.value.__cause__
        assert rig.held() == rig.fresh(FILES | {"c.md": "", "d.md": page("elm")})


def test_force_lets_a_blank_load_empty_its_source(rig):
    loads(rig, FILES)
    assert rig.sync({"a.md": ""}, lazy=FILES, force=True).emptied == ("a.md",)
    assert loads(rig, FILES | {"a.md": ""}) == [] and rig.index.sources() == ["b.md", "c.md"]


def test_no_load_is_repeated_after_a_failure_and_none_outlasts_its_source(rig, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        rig.index.sync([*rig.lazy(FILES), LazySource("d.md", 1, interrupt)], rig.store)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(rig.model, "embed", lambda _: 1 / 0)
        rig.sync(FILES, lazy=FILES)
    assert rig.loaded == list(FILES)
    kept = {"a.md": FILES["a.md"], "b.md": page("elm")}
    assert loads(rig, kept, prune=True) == ["b.md"] and rig.held() == rig.fresh(kept)
    with closing(sqlite3.connect(rig.ledger)) as ledger:
        assert not ledger.execute("SELECT * FROM loads").fetchall()
    assert b"dust" not in rig.ledger.read_bytes()


def test_a_files_version_is_its_bytes_at_the_time_of_the_sync(rig):
    def convert(path):
        rig.loaded.append(path)
        return path.read_text()

    file = rig.folder / "a.md"
    sources = [LazySource.file(file, convert)]
    for word in ("ash", "ash", "elm"):
        file.write_text(page(word), newline="")
        rig.index.sync(sources, rig.store)
    file.unlink()
    with pytest.raises(SyncError, match="FileNotFoundError"):
        rig.index.sync(sources, rig.store, prune=True)
    assert rig.loaded == [file, file] and rig.held() == rig.fresh({str(file): page("elm")})


def test_a_file_that_changes_while_it_is_loaded_is_loaded_again(rig):
    (file := rig.folder / "a.md").write_text(page("ash"), newline="")
    edit_then_read = LazySource.file(
        file, lambda f: f.write_text(page("elm"), newline="") and f.read_text()
    )
    rig.index.sync([edit_then_read], rig.store)
    file.write_text(page("ash"), newline="")
    rig.index.sync([LazySource.file(file, Path.read_text)], rig.store)
    assert rig.held() == rig.fresh({str(file): page("ash")})


def test_async_loads(rig):
    async def fetch(source):
        return FILES[source]

    async def stream(source):
        yield rig.document(FILES[source])

    functions = zip(FILES, (fetch, stream, FILES.get), strict=True)
    asyncio.run(rig.index.async_sync([LazySource(name, 1, f) for name, f in functions], rig.store))
    assert rig.held() == rig.fresh(FILES)


def test_wrong_arguments(rig):
    lazy, documents = rig.lazy(FILES), rig.documents(FILES)
    for error, message, call in (
        (TypeError, "load must be a function", lambda: LazySource("a", 1, "Text.")),
        (TypeError, "convert must be a function", lambda: LazySource.file("a", None)),
        (TypeError, "version must be", lambda: LazySource("a", object(), str)),
        (TypeError, "metadata must be", lambda: LazySource("a", 1, str, metadata="x")),
        (OptionError, "must not be empty", lambda: LazySource("", 1, str)),
        (SyncError, "given twice", lambda: rig.index.sync(lazy + documents, rig.store)),
        (SyncError, "given twice", lambda: rig.index.sync(documents + lazy, rig.store)),
    ):
        with pytest.raises(error, match=message):
            call()


def test_a_folder_through_real_converters(rig):
    reason = "needs the converters of the dev group"
    names = ("markitdown", "pymupdf4llm", "pymupdf", "openpyxl")
    markitdown, pymupdf4llm, pymupdf, openpyxl = (
        pytest.importorskip(n, reason=reason) for n in names
    )
    (folder := rig.folder / "files").mkdir()
    for name, lines in {"fares": ["Adults pay nine.", "Dogs ride free."], "scan": [""]}.items():
        with pymupdf.open() as pdf:
            for line in lines:
                sheet = pdf.new_page()
                sheet.insert_text((72, 300), line)
                if not line:
                    sheet.insert_image(sheet.rect, pixmap=pdf[0].get_pixmap(dpi=10))
            pdf.save(folder / f"{name}.pdf")
    (folder / "corrupt.pdf").write_bytes(b"This was a PDF once.")
    book = openpyxl.Workbook()
    book.active.append(["Stop", "Minutes"]), book.active.append(["Harbour", 12])
    book.save(folder / "times.xlsx")
    write_docx(folder / "rules.docx", "Bicycles go last.")
    (folder / "news.html").write_text("<h1>News</h1><p>The pier is open.</p>")
    (folder / "notes.md").write_text("# Notes\n\nBring a coat.")
    converter = markitdown.MarkItDown()

    def convert(path):
        rig.loaded.append(path.name)
        if path.suffix != ".pdf":
            return converter.convert(path).text_content
        pages = pymupdf4llm.to_markdown(path, page_chunks=True, use_ocr=False)
        return [rig.document(one["text"], page_number=n) for n, one in enumerate(pages, start=1)]

    def sync():
        rig.loaded.clear()
        sources = [LazySource.file(path, convert) for path in sorted(folder.iterdir())]
        return rig.index.sync(sources, rig.store, rig.splitter(add_citations=True), prune=True)

    def citation(word):
        (found,) = (dict(metadata) for _, text, metadata, _ in rig.held() if word in text)
        return Path(found["source"]).name, found["page_number"]

    with pytest.raises(SyncError, match=r"corrupt\.pdf") as caught:
        sync()
    assert (len(caught.value.report.failed), len(caught.value.report.added)) == (1, 5)
    assert [citation(word) for word in ("Adults", "Dogs")] == [("fares.pdf", 1), ("fares.pdf", 2)]
    found = [citation(word)[0] for word in ("Harbour", "Bicycles", "pier", "coat")]
    assert found == ["times.xlsx", "rules.docx", "news.html", "notes.md"]
    (folder / "corrupt.pdf").unlink()
    assert (sync().rows_added, rig.loaded) == (0, [])
    write_docx(folder / "rules.docx", "Bicycles go first.")
    assert (sync().texts_embedded, rig.loaded) == (1, ["rules.docx"])


def write_docx(path, text):
    """The least that is a Word file."""
    schema = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f"<w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body>"
    with ZipFile(path, "w") as file:
        file.writestr("word/document.xml", f'<w:document xmlns:w="{schema}">{body}</w:document>')


@pytest.mark.parametrize("loaded", ["", None, b""], ids=repr)
def test_new_sources_that_give_no_rows_do_not_get_a_prune_past_its_guard(rig, loaded):
    rig.sync(FILES, lazy=FILES)
    moved = [LazySource(f"new/{name}", 1, lambda _: loaded) for name in FILES]
    with pytest.raises(SyncError, match="would leave 0 sources"):
        rig.index.sync(moved, rig.store, prune=True)
    rig.sync(FILES, lazy=FILES, prune=True)
    assert rig.held() == rig.fresh(FILES)


def test_a_new_source_without_text_is_named(rig, caplog):
    rig.index.sync([LazySource("scan.pdf", 1, lambda _: "")], rig.store)
    assert "'scan.pdf' gave no text" in caplog.text


def test_a_page_that_its_loader_keeps_under_source_is_still_cited(rig):
    pages = [rig.document(page(word), source=str(n)) for n, word in ((4, "ash"), (5, "elm"))]
    for one in pages:
        one.metadata["file_path"] = "download.pdf"
    splitter = rig.splitter(add_citations=True)
    rig.index.sync([LazySource("a.pdf", 1, lambda _: pages)], rig.store, splitter)
    assert sorted(dict(metadata)["page_number"] for _, _, metadata, _ in rig.held()) == [4, 5]


def test_an_edited_converter_or_helper_loads_again_and_a_moved_one_does_not(rig):
    def sync(helper, padding=""):
        scope = {"__name__": "__main__", "loaded": rig.loaded}
        load = "def load(name):\n    loaded.append(name)\n    return helper()"
        exec(f"{padding}def helper(): return {helper!r}\n{load}", scope)
        rig.index.sync([LazySource("a.md", 1, scope["load"])], rig.store)

    sync(page("ash"))
    sync(page("ash"), padding="# A comment.\n\n")
    assert len(rig.loaded) == 1
    sync(page("elm"))
    assert rig.held() == rig.fresh({"a.md": page("elm")})


@pytest.mark.parametrize("keys", [["source"], ["file_path", "source"], ["file_path", "file_name"]])
def test_a_loaders_temporary_file_is_in_no_row(rig, keys):
    for copy in ("downloads/tmpk3j2.pdf", "downloads/tmp9x7q.pdf"):
        loaded = rig.document("The fee is ten euros.", **dict.fromkeys(keys, copy))
        source = LazySource("https://example.org/fees.pdf", copy, lambda _, one=loaded: one)
        rig.index.sync([source], rig.store)
    assert "tmp" not in str(rig.held()) and len(rig.model.texts) == 1


@pytest.mark.parametrize(
    "program",
    [
        "@functools.cache\ndef load(name): return '{}'",
        "class C:\n def run(self): return '{}'\nc = C()\nload = lambda name: c.run()",
        "class C:\n @staticmethod\n def run(): return '{}'\nload = lambda name: C.run()",
        "def load(name, word='{}'): return word",
        "load = functools.partial(lambda name, word: word, word='{}')",
        "by_suffix = dict(md=lambda: '{}')\nload = lambda name: by_suffix['md']()",
    ],
)
def test_an_edit_anywhere_in_the_users_converter_loads_again(open_rig, program):
    rig = open_rig("langchain-memory")
    for word, changes in (("Old", 1), ("Old", 0), ("New", 1)):
        names = {"__name__": "script", "functools": functools}
        exec(program.format(word), names)
        report = rig.index.sync([LazySource("a.md", "1", names["load"])], rig.store)
        assert report.rows_added == changes and rig.held()[0][1].endswith(word)
