"""The oracle is handed doctored results, to show that each of its checks can fail."""

import ast
import hashlib
from dataclasses import replace
from types import SimpleNamespace

import pytest

from crumbsplit import Chunker, Removed
from tests import guarantees, judge
from tests.generate import CONTAINERS, PROTECTED
from tests.helpers import ROOT, blocks, prose, read

OPTIONS, PRESET = Chunker().options, Chunker(preset="retrieval").options
# The judge says nothing of a component's indented body, which may be layout or code.
JUDGED = [one for one in CONTAINERS if not (one[0].startswith("<") and one[1])]
DIALECT_LINES = ["", "---\ntitle: Kiln\n---", "{{< toc >}}", "$$ x $$", "[a]: /b", "One.\fTwo."]


def chunk_of(text, start, end, /, **changes):
    content = changes.get("content_only", text[start:end])
    fields = {
        "text": content,
        "content_only": content,
        "id": hashlib.md5(content.encode()).hexdigest(),
        "uuid": (start, end),
        "spans": [(start, end)],
        "type": "text",
        "breadcrumbs": (),
        "duplicates": (),
        "oversized": False,
        "anchor": None,
        "start_line": text.count("\n", 0, start) + 1,
        "end_line": text.count("\n", 0, end - 1) + 1,
        "section_span": (0, len(text)),
    }
    return SimpleNamespace(**fields | changes)


def check(text, *chunks, removed=(), options=OPTIONS, format="markdown"):
    result = SimpleNamespace(chunks=chunks, removed=removed, format=format, front_matter={})
    guarantees.check_all(text, SimpleNamespace(options=options), result)


@pytest.mark.parametrize("module", ["guarantees", "judge"])
def test_the_oracle_imports_nothing_of_the_product(module):
    tree = ast.parse(read(ROOT / "tests" / f"{module}.py"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    ours = [line for line in map(ast.unparse, imports) if "crumbsplit" in line or "tests" in line]
    assert imports and set(ours) <= {"from tests import judge"}


@pytest.mark.parametrize("lost", ["Kept.", "x", "**Kept**", "- Kept", "#Kept", "Kept\n\n# Kept"])
def test_lost_text_is_noticed(lost):
    text = f"Stays.\n\n{lost}"
    check(text, chunk_of(text, 0, 6), removed=[Removed(8, len(text), "comment")])
    with pytest.raises(AssertionError, match="vanished"):
        check(text, chunk_of(text, 0, 6, breadcrumbs=("Kept",)))


@pytest.mark.parametrize(
    ("heading", "right", "wrong"),
    [
        ("# Hot *kiln* {#hot}", "Hot kiln", "Hot"),
        ("Hot\nkiln\n===", "Hot kiln", "kiln Hot"),
        ("## [Hot](https://a.b) `kiln` ##", "Hot kiln", "kiln"),
        ("# Seed 10<sup>6</sup> cells", "Seed 10^6 cells", "Seed 10 cells"),
        ("# Seed 10<sup>6</sup> cells", "Seed 10⁶ cells", "Seed 10 cells"),
        ("# Length is ${#array}", "Length is ${#array}", "Length is $"),
        ('# <dfn title="x">Caf&eacute;</dfn>', "Café", "Cafe"),
    ],
)
def test_a_word_lost_from_a_title_is_noticed(heading, right, wrong):
    text = f"{heading}\n\nBody."
    check(text, chunk_of(text, len(text) - 5, len(text), breadcrumbs=(right,)))
    with pytest.raises(AssertionError, match="vanished"):
        check(text, chunk_of(text, len(text) - 5, len(text), breadcrumbs=(wrong,)))


@pytest.mark.parametrize(
    "changes",
    [
        {"content_only": "Hold at 900 C."},
        {"content_only": "Hold at 90 0 °C."},
        {"text": "Context: Kiln"},
        {"id": "0" * 32},
    ],
)
def test_rewritten_text_is_noticed(changes):
    text = "Hold at 900 °C."
    check(text, chunk_of(text, 0, len(text)))
    with pytest.raises(AssertionError, match="rewritten"):
        check(text, chunk_of(text, 0, len(text), **changes))


@pytest.mark.parametrize("block", [*PROTECTED, "<table>\n<tr><td>1</td></tr>\n</table>"])
@pytest.mark.parametrize("container", [("", "", ""), *JUDGED], ids=repr)
def test_a_cut_block_is_noticed_at_any_depth_and_among_dialect_lines(block, container):
    opening, margin, closing = container
    inner = opening + f"Before.\n\n{block}\n\nAfter.".replace("\n", "\n" + margin) + closing
    for line in DIALECT_LINES:
        text = blocks(line, inner).strip()
        at = text.index("\n", text.index(block.partition("\n")[0], len(line)))
        check(text, chunk_of(text, 0, len(text)))
        with pytest.raises(AssertionError, match="cut"):
            check(text, chunk_of(text, 0, at), chunk_of(text, at, len(text)))


def test_a_block_that_fits_may_not_be_split_and_no_repeat_takes_half_a_block():
    text = PROTECTED[0]
    at = text.rindex("\n")
    head, tail = chunk_of(text, 0, at), chunk_of(text, at, len(text))
    with pytest.raises(AssertionError, match="cut table"):
        check(text, head, tail, options=replace(OPTIONS, oversized="split"))
    with pytest.raises(AssertionError, match="cut table"):
        check(text, head, removed=[Removed(at, len(text), "repeated_section")])


def test_the_judge_takes_no_dialect_for_code_and_no_code_for_dialect():
    text = "!!! note\n\n    Prose.\n\n```\n$$\n:::\n```\n\n$$\nx\n$$"
    found = [(kind, text[start:end]) for kind, start, end in judge.protected_blocks(text)]
    assert found == [("code", "```\n$$\n:::\n```"), ("math", "$$\nx\n$$")]


@pytest.mark.parametrize(
    ("size", "changes", "policy"),
    [
        (2501, {"type": "code"}, "keep"),
        (2500, {"type": "code", "oversized": True}, "keep"),
        (2501, {"oversized": True}, "keep"),
        (2501, {"type": "code", "oversized": True}, "split"),
    ],
)
def test_a_wrong_size_or_flag_is_noticed(size, changes, policy):
    text = prose(size)
    with pytest.raises(AssertionError, match="size"):
        check(text, chunk_of(text, 0, size, **changes), options=replace(OPTIONS, oversized=policy))


def test_a_shared_id_or_uuid_is_noticed():
    text, no_dedup = "Yes.\n\nYes.", replace(OPTIONS, dedup="off")
    check(text, chunk_of(text, 0, 4), chunk_of(text, 6, 10), options=no_dedup)
    with pytest.raises(AssertionError, match="shared id"):
        check(text, chunk_of(text, 0, 4), chunk_of(text, 6, 10))
    with pytest.raises(AssertionError, match="shared uuid"):
        check(text, chunk_of(text, 0, 4), chunk_of(text, 6, 10, uuid=(0, 4)), options=no_dedup)


@pytest.mark.parametrize(
    ("text", "right", "wrong", "complaint"),
    [
        ("See [the **guide**](/a).", "See the guide.", "See the.", "lost a word"),
        ("Heat <b>then</b> cool", "Heat then cool", "cool then Heat", "lost a word"),
        ("Caf&eacute; 10<sup>6</sup>", "Café 10^6", "Café 10^66", "added"),
        ("```\na *b* c\n```", "```\na *b* c\n```", "```\na b c\n```", "rewritten code"),
        ("- $$\n  a_1 *b*\n  $$", "- $$\n  a_1 *b*\n  $$", "- $$\n  a_1 b\n  $$", "rewritten code"),
    ],
)
def test_stripping_more_than_markup_is_noticed(text, right, wrong, complaint):
    check(text, chunk_of(text, 0, len(text), content_only=right), options=PRESET)
    with pytest.raises(AssertionError, match=complaint):
        check(text, chunk_of(text, 0, len(text), content_only=wrong), options=PRESET)


def test_words_removed_as_markup_are_noticed():
    check("<br id=x>", removed=[Removed(0, 9, "markup")], options=PRESET)
    with pytest.raises(AssertionError, match="lost a word"):
        check("<b>No</b>", removed=[Removed(0, 9, "markup")], options=PRESET)


def test_under_the_preset_a_copy_goes_if_and_only_if_it_is_named():
    text = "Yes.\n\nYes."
    second, gone = chunk_of(text, 6, 10, breadcrumbs=("B",)), [Removed(6, 10, "duplicate_chunk")]
    naming = "A\nAlso in: B\n\nYes."
    check(text, chunk_of(text, 0, 4), second, options=PRESET)
    check(
        text, chunk_of(text, 0, 4, text=naming, duplicates=[second]), removed=gone, options=PRESET
    )
    with pytest.raises(AssertionError, match="shared id"):
        check(text, chunk_of(text, 0, 4, text=naming), second, options=PRESET)
    with pytest.raises(AssertionError, match="unnamed copy"):
        check(text, chunk_of(text, 0, 4, duplicates=[second]), removed=gone, options=PRESET)


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"anchor": "oven"}, "wrong anchor"),
        ({"start_line": 1}, "lines"),
        ({"section_span": (0, 12)}, "outside"),
        ({"section_span": (0, 33)}, "foreign"),
    ],
)
def test_a_wrong_citation_is_noticed(changes, complaint):
    text = "# Kiln\n\nFire.\n\n# Oven {#o}\n\nWarm.\n"
    first = {"breadcrumbs": ("Kiln",), "anchor": "kiln", "section_span": (0, 13)}
    second = chunk_of(text, 28, 33, breadcrumbs=("Oven",), anchor="o", section_span=(15, 33))
    check(text, chunk_of(text, 8, 13, **first), second)
    with pytest.raises(AssertionError, match=complaint):
        check(text, chunk_of(text, 8, 13, **first | changes), second)


def test_any_change_to_plain_text_is_noticed():
    text = "# Kiln\r\nIt is hot."
    check(text, chunk_of(text, 0, 18), format="text")
    with pytest.raises(AssertionError, match="rewritten"):
        check(text, chunk_of(text, 0, 18, content_only=text.replace("\r", "")), format="text")
    body = chunk_of(text, 8, 18, breadcrumbs=("Kiln",))
    with pytest.raises(AssertionError, match="vanished"):
        check(text, body, format="text")
    with pytest.raises(AssertionError, match="taken out"):
        check(text, body, removed=[Removed(0, 6, "comment")], format="text")
