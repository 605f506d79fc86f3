"""Anchors against each site's real slugger, on the headings of the corpora."""

import json
import re
import subprocess

import pytest
from markdown_it import MarkdownIt

from tests.helpers import ROOT, markdown_chunker, read

SLUGGERS = ROOT / "tests" / "sluggers"
PARSER = MarkdownIt("commonmark")
OWN_ID = re.compile(r"\{|<a |\]\([^()]*#")  # which wins on every site, and has its own tests


def from_node(site, pages):
    if not (SLUGGERS / "node_modules").is_dir():
        pytest.skip("needs the sluggers: npm install --no-package-lock --prefix tests/sluggers")
    command = ["node", SLUGGERS / "ids.js", site]
    return json.loads(subprocess.check_output(command, input=json.dumps(pages).encode()))


def from_python_markdown(_, pages):
    markdown = pytest.importorskip("markdown").Markdown(extensions=["toc"])
    return [re.findall(r'<h\d id="([^"]*)"', markdown.reset().convert(page)) for page in pages]


def from_docutils(_, pages):
    """As MyST does it: a section is named after its title's text, and docutils gives it an id."""
    pytest.importorskip("docutils")
    from docutils import frontend, nodes, utils

    settings = frontend.get_default_settings()
    settings.auto_id_prefix, settings.report_level = "id", 5  # the prefix is Sphinx's
    for page in pages:
        document, ids = utils.new_document("page", settings), []
        for token in PARSER.parse(page)[1::6]:
            title = "".join(t.content for t in token.children if t.type in ("text", "code_inline"))
            section = nodes.section(names=[nodes.fully_normalize_name(title)])
            document.note_implicit_target(section, section)
            ids.append(section["ids"][0])
        yield ids


REAL = {
    "github": from_node,
    "vitepress": from_node,
    "mkdocs": from_python_markdown,
    "sphinx": from_docutils,
}


def page_of(titles):
    return "".join(f"## {title}\n\nText {at}.\n\n" for at, title in enumerate(titles))


def disagreements(site, pages):
    """Each title with our anchor and the site's, where they differ."""
    chunker, texts = markdown_chunker(anchors=site), [page_of(titles) for titles in pages]
    return [
        (title, chunk.anchor, real)
        for titles, text, ids in zip(pages, texts, REAL[site](site, texts), strict=True)
        for title, chunk, real in zip(titles, chunker.split(text).chunks, ids, strict=True)
        if (chunk.anchor or "") != real
    ]


@pytest.fixture(scope="module")
def real_titles(data):
    pages = []
    for path in sorted(data.glob("corpus/*/docs/**/*.md")):
        titles = re.findall(r"(?m)^#{1,6} +(\S.*?)[ #\r]*$", read(path))
        pages.append([title for title in titles if not OWN_ID.search(title)])
    return pages


@pytest.mark.parametrize("site", REAL)
def test_real_headings(site, real_titles):
    total, wrong = sum(map(len, real_titles)), disagreements(site, real_titles)
    print(f"{site}: {total - len(wrong):,} of {total:,} agree", *wrong[:12], sep="\n")
    assert total > 5000
    assert len(wrong) <= total // 100


@pytest.mark.parametrize("site", REAL)
def test_awkward_headings(site):
    titles = [
        "server.port", "force <NewBadge />", "2. Größe & Ærø", "Use", "Use", "Use 1", "Use", "a_2",
        "a_2", "`Vec<T>` or Vec<T>", "__init__ and 2*3*4", "10<sup>6</sup>", "日本語", "It's “so”",
        "![Logo](a.png) Tide", "Two  spaces", "No\xa0break", "C++ / C#", "handlers[i](event)",
    ]  # fmt: skip
    assert disagreements(site, [titles]) == []


def test_mintlify():
    """The values are those of `slugify` and `cleanHeadingId` in @mintlify/common 1.0."""
    anchors = {
        "server.port": "server-port",
        "Don't panic (yet)!": "dont-panic-yet",
        "What’s new?": "what’s-new",
        "Q&A: a/b, max_size": "q&a-a/b-max_size",
        "🚀 日本語": "-日本語",
        "Use": "use",
        "use": "use-2",
    }
    chunker = markdown_chunker(anchors="mintlify", flush_level=6)
    chunks = chunker.split(page_of(anchors) + "##### Deep\n\nMore.").chunks
    assert [chunk.anchor for chunk in chunks] == [*anchors.values(), "use-2"]
