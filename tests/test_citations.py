"""What `add_citations` stores, in the core, the command and both adapters."""

import json
import pickle
import re
from itertools import pairwise

import pytest
from hypothesis import given

from crumbsplit import Chunk, Chunker, OptionError
from crumbsplit.packing.citations import read_adjacency
from tests import generate
from tests.helpers import EXAMPLES, blocks, fence, prose, records, run, split, table

CITED = {"preset": "retrieval", "add_citations": True}


def citations(text, **options):
    return [chunk.citation for chunk in split(text, **CITED | options)]


def runs(text, **options):
    """The text of each run of chunks that follow one another."""
    joined, key = [], None
    for chunk in split(text, **CITED | options):
        seam = read_adjacency(chunk.text, chunk.citation)
        if seam.follows == key:
            before = joined.pop()
            joined.append(before[: len(before) - seam.trim] + seam.glue + chunk.text[seam.skip :])
        else:
            joined.append(chunk.text)
        key = seam.key
    return joined


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_lines_count_in_the_users_own_text(newline):
    text = "\ufeff---\na: 1\n---\n# A\n\n<!-- x -->\n\n[One](a\n'b')\ntwo.\n\n# B\nThree.\n"
    chunks = split(text.replace("\n", newline), preset="retrieval")
    assert [(chunk.start_line, chunk.end_line) for chunk in chunks] == [(8, 10), (13, 13)]


@pytest.mark.parametrize("block", [fence(60), table(1200)])
def test_the_pieces_of_a_block_share_out_its_lines(block):
    chunks = split(f"# A\n\n{block}", preset="retrieval", max_size=200)
    assert len(chunks) > 4
    lines = [line for chunk in chunks for line in range(chunk.start_line, chunk.end_line + 1)]
    assert lines == list(range(3, 4 + block.count("\n")))


HTML_TABLE = "<table>\n<tr><th>Cone</th></tr>\n{}</table>".format(
    "".join(f"<tr><td>{cone}</td></tr>\n" for cone in range(40))
)


@pytest.mark.parametrize("overlap", [0, 50])
@pytest.mark.parametrize(
    "body", [prose(900), fence(60), table(900), HTML_TABLE, "茶" * 100 + "x" * 150]
)
def test_joining_undoes_the_cuts(body, overlap):
    body = blocks("Before it.", body, prose(300, "pot")).rstrip()
    assert runs(f"# A\n\n{body}", max_size=200, overlap=overlap) == [f"A\n\n{body}"]


def test_a_join_keeps_each_new_context_line():
    text = blocks("# A", "One.", "## B", "Two.", "## B", "Three.", "## C", "One.")
    assert runs(text) == ["A\nAlso in: A > C\n\nOne.\n\nA > B\n\nTwo.\n\nThree."]


@pytest.mark.parametrize(
    "between",
    ["## B\n\nOne.", "## A\n\nOne.", "---\ntitle: Next\n---"],
    ids=["a repeated chunk", "a repeated section", "another file"],
)
def test_what_was_not_adjacent_follows_nothing(between):
    text = blocks("---\ntitle: First\n---", "## A", "One.", between, "## C", "Two.")
    assert [citation["follows"] for citation in citations(text)] == ["", ""]


@given(generate.markdown, generate.options)
def test_a_run_has_all_of_its_chunks_own_words_in_order(text, options):
    options = {"preset": None} | options
    joined = iter(re.sub(r"\W", "", "".join(runs(text, **options))))
    chunks = split(text, **options)
    assert [c.text for c in chunks] == [c.text for c in split(text, **CITED | options)]
    for chunk in chunks:
        if len(chunk.spans) == 1:
            assert all(letter in joined for letter in re.sub(r"\W", "", chunk.content_only))


def test_no_chunk_after_an_edit_follows_one_of_the_old_version():
    old, new = (blocks("# A", first, "# B", "Same.", "# C", "End.") for first in ("10.", "20."))
    keys = {c.citation["chunk_key"] for c in Chunker(**CITED).split(old, source="s").chunks}
    follows = {c.citation["follows"] for c in Chunker(**CITED).split(new, source="s").chunks}
    assert len(follows) == 3 and not keys & follows


@pytest.mark.parametrize("damage", [{"seam": "["}, {"seam": "[-1, 0, 0]"}, {"chunk_key": 7}])
def test_damaged_keys_or_a_changed_text_give_no_adjacency(damage):
    (chunk,) = split("Text.", **CITED)
    assert read_adjacency(chunk.text, chunk.citation)
    assert read_adjacency(chunk.text, chunk.citation | damage) is None
    assert read_adjacency("Text", chunk.citation) is None


def test_a_section_has_one_key_with_its_tabs_and_no_other_section_has_it():
    tab = blocks('<Tab title="Linux">', prose(400, "pot"), "</Tab>")
    text = blocks("## Use", prose(400), tab, "After.", "### Sub", "Two.", "## Use", "Three.")
    keys = [citation["section_key"] for citation in citations(text, max_size=200)]
    assert len(keys) > 6 and len(set(keys[:-2])) == 1 and len(set(keys)) == 3


def test_links_are_those_that_stripping_took():
    text = blocks(
        "# A",
        'See [the *guide*](a\\_b.md "T"), [ref][R], <a href="/x?a&amp;b">tag</a>, ![pic](p.png).',
        "# B",
        "- `[code](no)`, handlers[i](event), [one](<1 2>) and [one](<1 2>)",
        "[r]: https://example.org",
    )
    links = [[(*link.values(),) for link in json.loads(c["links"])] for c in citations(text)]
    assert links == [
        [("the guide", "a_b.md"), ("ref", "https://example.org"), ("tag", "/x?a&b")],
        [("one", "1 2")],
    ]
    assert {citation["links"] for citation in citations(text, preset=None)} == {"[]"}


def test_links_are_bounded():
    (citation,) = citations(" ".join(f"[go](/{'é' * 99}/{at})" for at in range(200)))
    assert len(citation["links"].encode()) <= 2000 and len(json.loads(citation["links"])) > 5


def test_a_citation_needs_the_option_and_survives_storage():
    with pytest.raises(OptionError, match="add_citations=True"):
        _ = split("Text.")[0].citation
    (chunk,) = split("Text.", **CITED)
    assert Chunk.from_dict(chunk.to_dict()) == chunk == pickle.loads(pickle.dumps(chunk))
    assert {type(value) for value in chunk.citation.values()} == {str, int}


def test_the_command_takes_both_options():
    done = run("split", EXAMPLES / "kiln.md", "--add-citations", "--anchors", "sphinx")
    found = [record["metadata"] for record in records(done.stdout)]
    assert len(found) > 1 and all(b["follows"] in ("", a["chunk_key"]) for a, b in pairwise(found))
    assert b"'vitepress'" in run("split", EXAMPLES, "--anchors", "vite").stderr


def through_langchain(inputs, **options):
    from crumbsplit import SemanticBufferSplitter

    texts, metadatas = zip(*inputs, strict=True)
    documents = SemanticBufferSplitter(**options).create_documents([*texts], [*metadatas])
    return [(document.page_content, document.metadata) for document in documents]


def through_llama_index(inputs, **options):
    from llama_index.core import Document

    from crumbsplit import DedupNodeParser

    nodes = DedupNodeParser(**options)([Document(text=t, metadata=m) for t, m in inputs])
    assert not any("_key" in node.get_content(mode) for node in nodes for mode in ("embed", "llm"))
    return [(node.text, node.metadata) for node in nodes]


@pytest.fixture(params=[through_langchain, through_llama_index])
def adapter(request):
    return lambda inputs, **options: request.param(inputs, add_citations=True, **options)


def column(rows, key):
    return [metadata[key] for _, metadata in rows]


def test_the_classic_rules_get_every_key_and_are_not_taken_for_stripped(adapter):
    ((text, metadata),) = adapter(
        [("# a.b\n\n\\*One\\*.", {"source": "a.md"})], anchors="vitepress"
    )
    expected = {"anchor": "a-b", "start_line": 3, "end_line": 3, "page_number": 0, "page_end": 0}
    assert metadata.items() >= (expected | {"chunk_index": 0, "links": "[]"}).items()
    ((again, inherited),) = adapter([(text, metadata)], preset="retrieval")
    assert again == "a.b\n\n*One*." and inherited.items() >= expected.items()


@pytest.mark.parametrize("join_pages", [False, True])
def test_pages_are_cited_and_a_section_keeps_its_key_across_them(adapter, join_pages):
    texts = ["# Notes\n\n" + prose(150), prose(150, "pot"), "\n# Notes\n\nLast."]
    pages = [(t, {"source": "a.pdf", "page": n, "total_pages": 3}) for n, t in enumerate(texts)]
    rows = adapter(pages, join_pages=join_pages, max_size=220, target_size=99, flush_level=1)
    assert column(rows, "page_number") == [1, 2, 3]
    assert column(rows, "start_line") == [3, 1, 4]
    first, second, third = column(rows, "section_key")
    assert first == second != third
    assert [bool(key) for key in column(rows, "follows")] == [False, join_pages, join_pages]


@pytest.mark.parametrize("key", ["section_key", "chunk_key"])
def test_versions_and_unnamed_documents_share_no_key(adapter, key):
    inputs = [("# A\n\nOne.", {"source": "a.md", "version": version}) for version in (1, 2)]
    assert len(set(column(adapter([*inputs, ("# A\n\nOne.", {}), ("# A\n\nTwo.", {})]), key))) == 4


def test_a_description_joins_the_text_after_it():
    text = f"---\ndescription: {prose(100)}\n---\n\n{prose(100, 'pot')}"
    assert runs(text, max_size=130, overlap=25) == [f"{prose(100)}\n\n{prose(100, 'pot')}"]


@pytest.mark.parametrize("ending", ["", "\n\n## Bare"])
def test_a_join_says_an_items_name_once(ending):
    (joined,) = runs(f"# T\n\n### A\n\n1. Pets here. {prose(400)}{ending}", max_size=200)
    assert joined.count("Pets") == 1 and joined.count("day") == prose(400).count("day")


@pytest.mark.parametrize("above", ["", "<!-- c -->\n\n", "Hi\n\n\f"])
def test_a_chunk_of_only_what_stripping_put_in_has_its_place(above):
    text = f"{above}!!! note\n    Go."
    chunks = split(text, preset="retrieval", max_size=2, format="markdown")
    ((start, end),) = next(chunk.spans for chunk in chunks if chunk.content_only == "-")
    assert "!!! note" in text[start:end]


def test_a_chunk_of_joined_pages_cites_only_lines_of_its_first_page(adapter):
    texts = ["# Notes\n\nThe kiln is\n", "hot.\n\nLet it cool.\n\nThen open it."]
    pages = [(text, {"source": "a.pdf", "page": n}) for n, text in enumerate(texts)]
    ((_, metadata),) = adapter(pages, join_pages=True)
    assert (metadata["start_line"], metadata["end_line"]) == (3, 3)
