import pytest

from crumbsplit import OversizedError
from tests import guarantees
from tests.helpers import blocks, contents, fence, markdown_chunker, prose, split, table

BEFORE, AFTER = prose(150), prose(150, "oven")


@pytest.mark.parametrize(
    ("block", "kind"),
    [
        (fence(2), "code"),
        ("    indented\n\n    code", "code"),
        (table(60), "table"),
        ("<table>\n<tr><td>\n\ncell\n\n</td></tr>\n</table>", "table"),
        ("<html><body><table><tr><td>1</td></tr></table></body></html>", "table"),
        ("![a](a.png) [![b](b.png)](link)", "image"),
        ('<p align="center">\n<img src="a.png">\n</p>', "image"),
        ("<figure>\n\n![a](a.png)\n\n<figcaption>A</figcaption>\n</figure>", "image"),
        ("$$\na\n\n= b\n$$", "math"),
        ("$$ a = b $$ (1)", "math"),
        ("\\[\na\n\\]", "math"),
        ("\\begin{align}\na\n\\end{align}", "math"),
    ],
)
def test_protected_blocks_stand_alone_unless_small_enough_to_stay_inline(block, kind):
    text = blocks(BEFORE, block, AFTER)
    chunks = split(text, inline_size=0)
    assert [(c.type, c.content_only) for c in chunks] == [
        ("text", BEFORE),
        (kind, block),
        ("text", AFTER),
    ]
    assert len(split(text)) == (3 if kind == "table" else 1)


@pytest.mark.parametrize(
    "lead",
    [
        "The weights are these:",
        "**Weights:**",
        "src/main.rs",
        "**Too light?**",
        "Table 2: Weights. In grams.",
        "Each loaf has the following weights. Check them daily.",
        "Edit it like so:\n\nsrc/main.rs",
    ],
)
def test_a_lead_in_goes_with_its_block(lead):
    text = blocks(BEFORE, lead, table(300))
    assert contents(text) == [BEFORE, f"{lead}\n\n{table(300)}"]
    assert contents(text, bind=False) == [f"{BEFORE}\n\n{lead}", table(300)]


@pytest.mark.parametrize(
    "caption",
    ["Table 2: Weights.", "**Table 1 Summary:** Heavy.", "Source: a survey.", "*Figure 3* A loaf"],
)
def test_a_caption_goes_with_its_block(caption):
    assert contents(blocks(table(300), caption, AFTER)) == [f"{table(300)}\n\n{caption}", AFTER]


def test_sentences_beside_a_block_are_not_bound():
    parts = ["It is heavy.", table(300), "Table 2 shows that it is."]
    assert contents(blocks(*parts)) == parts


def test_a_caption_between_two_blocks_belongs_to_one():
    one, two = table(100), table(100, "key")
    above = [f"Table 1: A\n\n{one}", f"Table 2: B\n\n{two}"]
    below = [f"{one}\n\nTable 1: A", f"{two}\n\nTable 2: B"]
    mixed = [fence(20), f"Table 1: B\n\n{two}"]
    for parts in (above, below, mixed):
        assert contents(blocks(*parts)) == parts


def test_a_wrapper_does_not_part_a_block_from_its_lead_in():
    wrapped = f'Run it:\n\n<div class="termy">\n\n{fence(20)}\n\n</div>'
    assert contents(blocks(BEFORE, wrapped, AFTER)) == [BEFORE, wrapped, AFTER]


def test_a_lead_in_stays_behind_where_it_would_not_fit():
    assert contents(blocks("The weights are:", table(2495))) == ["The weights are:", table(2495)]


def test_the_target_does_not_part_a_lead_in_from_inline_code():
    chunks = split(blocks(prose(1495), "Run this:", fence(1), prose(900)))
    assert chunks[0].content_only.endswith(f"Run this:\n\n{fence(1)}")


@pytest.mark.parametrize("inline_size", [0, 200])
@pytest.mark.parametrize(
    "description",
    [f"**Image 1:** {prose(900)}", f"**Complete Page Visual Analysis**\n\n{prose(900)}"],
)
def test_an_image_and_its_description_are_one_chunk(description, inline_size):
    described = f"![chart](chart.png)\n\n{description}"
    parts = contents(
        blocks(prose(1490, "oven"), described, prose(900, "pot")), inline_size=inline_size
    )
    assert [described in part for part in parts].count(True) == 1
    assert sum(prose(900) in part for part in parts) == 1


def test_an_oversized_block_is_kept_whole_with_one_warning(caplog):
    (chunk,) = split(table(2800))
    assert chunk.oversized and chunk.content_only == table(2800)
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert split(blocks("# Title", table(2495)))[0].oversized


def test_an_oversized_block_can_be_an_error():
    with pytest.raises(OversizedError, match=r"'a\.md': the table at offset 0 .* Raise max_size"):
        markdown_chunker(oversized="error").split(table(2800), source="a.md")


@pytest.mark.parametrize("prefix", ["  ", "> "])
def test_a_nested_block_stays_with_its_container_and_is_not_cut(prefix):
    code = "\n".join(prefix + line for line in fence(20).split("\n"))
    text = blocks(BEFORE, f"{'- ' if prefix == '  ' else prefix}Run:\n{code}", AFTER)
    assert [chunk.type for chunk in split(text)] == ["text"]
    (oversized,) = (chunk for chunk in split(text, max_size=200) if chunk.oversized)
    assert oversized.content_only.endswith(f"Run:\n{code}")


def pieces(text, max_size=200):
    result = guarantees.check_all(text, markdown_chunker(max_size=max_size, oversized="split"))
    assert len(result.chunks) > 1
    return [chunk.content_only for chunk in result.chunks]


def test_a_split_table_repeats_its_header_and_its_lead_in():
    first, *middle, last = pieces(blocks("Weights:", table(900), "Source: us"))
    header = "| Name | Value |\n|---|---|\n"
    assert first.startswith(f"Weights:\n\n{header}") and last.endswith(" |\n\nSource: us")
    assert all(part.startswith(f"Weights:\n\n{header}") and part.endswith(" |") for part in middle)


def test_split_code_repeats_its_fence():
    parts = pieces(fence(40))
    assert all(part.startswith("```sh\nrun") and part.endswith("--now\n```") for part in parts)


def test_a_split_html_table_is_cut_between_rows():
    head = "<table><thead><tr><th>Name</th></tr></thead>"
    parts = pieces(head + "".join(f"<tr><td>row {n}</td></tr>" for n in range(30)) + "</table>")
    assert all(part.replace("\n", "").startswith(f"{head}<tr>") for part in parts)
    assert all(part.replace("\n", "").endswith("</tr></table>") for part in parts)


def test_a_wide_header_loses_its_padding_before_it_is_given_up():
    rows = [f"| {cell:<70} | b |" for cell in ("name", "-" * 70, *map(str, range(40)))]
    rows[1] = rows[1].replace("b", "-")
    assert all(part.startswith("| name | b |\n| --- | - |\n| ") for part in pieces("\n".join(rows)))


def test_a_header_that_leaves_room_for_no_row_is_not_repeated():
    text = f"| {'long name ' * 19}|\n|---|\n" + "".join(f"| row {n} |\n" for n in range(40))
    assert sum("long name" in part for part in pieces(text)) == 1


def test_an_overlong_row_is_cut_as_prose_under_its_header():
    parts = pieces(f"| Note |\n|---|\n| {prose(600)} |")
    assert all(part.startswith("| Note |\n|---|\n") and part[-1] in ".|" for part in parts)
