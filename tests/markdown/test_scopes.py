"""Zones, conditions, heading tabs and outliners' bullets, and text that only looks like them."""

from textwrap import indent

import pytest

from tests import guarantees
from tests.helpers import blocks, fence, markdown_chunker, prose

PRESET = {"preset": "retrieval"}
ANY_RULES = pytest.mark.parametrize("options", [{"flush_level": 6}, PRESET])


def chunks_of(text, source=None, **options):
    chunker = markdown_chunker(**options)
    return guarantees.check_all(text, chunker, chunker.split(text, source=source)).chunks


def paths(text, words, **options):
    """For each word, the breadcrumbs of the chunks that hold it."""
    chunks = chunks_of(text, **options)
    return [
        " | ".join(sorted({" > ".join(c.breadcrumbs) for c in chunks if word in c.content_only}))
        for word in words.split()
    ]


@ANY_RULES
@pytest.mark.parametrize(
    ("opening", "closing", "label"),
    [
        ('::: zone pivot="java"', "::: zone-end", "java"),
        (':::moniker range=">= v6"', ":::moniker-end", ">= v6"),
        ("{% mac %}", "{% endmac %}", "mac"),
        ("{% ifversion ghes %}", "{% endif %}", "ifversion ghes"),
        ("{%- if n > 2 -%}", "{%- endif -%}", "if n > 2"),
    ],
)
def test_headings_outlast_a_condition_and_only_its_label_ends(opening, closing, label, options):
    text = blocks(
        "# T", "## A", opening, "alpha", "## B", "beta", closing, "gamma", "### C", "delta"
    )
    assert paths(text, "alpha beta gamma delta", **options) == [
        f"T > A > {label}",
        f"T > B > {label}",
        "T > B",
        "T > B > C",
    ]


def test_each_branch_of_a_condition_has_its_own_label():
    text = (
        "{% if a %}\n## A\nalpha\n{% elsif b %}\n## B\nbeta\n{% else %}\n## C\ngamma\n{% endif %}"
    )
    assert paths(text, "alpha beta gamma") == ["A > if a", "B > elsif b", "C > else"]


@pytest.mark.parametrize(
    "text",
    [
        "| a |\n|---|\n{% if b %}\n| 1 |\n{% endif %}\n| 2 |",
        "Pay {% if b %}now{% else %}later{% endif %} by card.",
        '```\n::: zone pivot="a"\n## B\n::: zone-end\n# [A](#tab/a)\n```',
        '::: zone pivot="a"\n\nNever closed.',
    ],
)
def test_a_condition_in_a_row_a_sentence_or_a_sample_stays_text(text):
    assert [(c.breadcrumbs, c.content_only) for c in chunks_of(text)] == [((), text)]


def test_a_small_zone_shows_its_label_in_the_text():
    text = blocks('::: zone target="docs" pivot="go"', "One.", "::: zone-end", "Two.")
    assert [chunk.text for chunk in chunks_of(text, **PRESET)] == ["docs go\n\nOne.\n\nTwo."]


@ANY_RULES
def test_heading_tabs_inside_zones_and_around_them(options):
    text = blocks(
        "# T", "## A", '::: zone pivot="go"', "### [CLI](#tab/cli)", "alpha", "## Steps", "beta",
        "### [Web](#tab/web)", "gamma", "::: zone-end", "delta",
        "# [One](#tab/1)", '::: zone pivot="c"', prose(2600, "oven"), "::: zone-end", "***",
        "theta",
    )  # fmt: skip
    assert paths(text, "alpha beta gamma delta oven theta", **options) == [
        "T > A > CLI > go",
        "T > A > CLI > Steps > go",
        "T > A > Web > go",
        "T > A",
        "T > A > One > c",
        "T > A",
    ]


@ANY_RULES
def test_a_group_of_heading_tabs_with_no_rule_ends_at_the_next_section(options):
    text = blocks("# T", "## A", "# [CLI](#tab/cli)", "### Sub", "alpha", "## B", "beta")
    text += blocks("", "# [CLI](#tab/cli)", "## In it", "gamma", "---")
    found = paths(text, "alpha beta gamma", **options)
    assert found == ["T > A > CLI > Sub", "T > B", "T > B > CLI > In it"]


@pytest.mark.parametrize("heading", ["[Tables](#tables)", "[A](/b#tab/c)", "See [A](#tab/a) too"])
def test_other_headings_with_links_are_headings(heading):
    assert " > " not in paths(blocks("# T", f"# {heading}", "alpha"), "alpha")[0]


@ANY_RULES
@pytest.mark.parametrize("tab", ["Tab", "Tabs.Tab"])
def test_tabs_that_their_group_names_keep_the_names_at_any_size(tab, options):
    bodies = [prose(900, "alpha"), "beta"]
    tabs = "".join(f"  <{tab}>\n    {body}\n  </{tab}>\n" for body in bodies)
    text = f"<Tabs items={{[\n  'macOS',\n  \"Linux, BSD\"\n]}}>\n{tabs}</Tabs>"
    chunks = markdown_chunker(**options, max_size=400).split(text).chunks
    assert {(c.breadcrumbs, "alpha" in c.text) for c in chunks} == {
        (("macOS",), True),
        (("Linux, BSD",), False),
    }


def test_a_wrapper_is_measured_as_it_will_be_embedded():
    text = blocks('<Tab title="Mac">', f"[Start]({'u' * 900}) it.", "</Tab>")
    assert [chunk.text for chunk in chunks_of(text, **PRESET, max_size=200)] == ["Mac\n\nStart it."]


@pytest.mark.parametrize("options", [{}, PRESET])
def test_a_wrapper_that_fits_is_not_cut_for_the_sake_of_its_lead_in(options):
    tab = blocks(":::tip Glaze", prose(140, "oven"), prose(130, "pot"), ":::")
    chunks = chunks_of(blocks(prose(90) + " Like so:", tab), **options, max_size=300)
    assert all("Glaze" in chunk.text for chunk in chunks if "pot" in chunk.text)


def test_a_page_that_ends_in_a_wrapper_passes_no_label_on():
    text = blocks("# T", '<Update label="v1">', "One.", "</Update>")
    assert markdown_chunker().split(text)._trail == ((1, "T"),)


@pytest.mark.parametrize("pad", ["  ", "    ", "\t"])
def test_an_outliners_heading_ends_with_its_bullet(pad):
    text = "- ## A\n  id:: 7\n  Its text.\n>- ## B\n>>- alpha\n>- beta\n- gamma\n- ## C\n>- delta"
    found = paths(text.replace(">", pad), "alpha beta gamma delta", **PRESET)
    assert found == ["A > B", "A", "", "C"]


@pytest.mark.parametrize(
    "text",
    [
        "- # of cones\n- ## Two\n- Three",
        "- Write it so:\n  - ## Title\n    - text",
        "1. ## Step\n   - detail",
        "- #tag\n  - note",
        "```\n- ## A\n  - b\n```",
    ],
)
def test_other_bullets_are_no_headings(text):
    assert [(c.breadcrumbs, c.content_only) for c in chunks_of(text, **PRESET)] == [((), text)]


def test_every_piece_of_an_item_names_the_items_above_it_and_no_other():
    clause = "1. Pets. " + prose(500, "dog")
    subs = "\n".join(f"     - Rule {n} is about the lawn and its upkeep." for n in range(12))
    text = f"{clause}\n2. Garden\n   - Summer\n{subs}\n   - Winter has no rules.\n3. Keys"
    chunks = chunks_of(text, **PRESET, max_size=240)
    for word, names in (("dog", "1. Pets."), ("lawn", "2. Garden\n   - Summer\n")):
        pieces = [chunk.text for chunk in chunks if word in chunk.text]
        assert len(pieces) > 2 and all(names in piece for piece in pieces)
    assert not any(chunk.text.startswith("1.") and "dog" not in chunk.text for chunk in chunks)
    assert all("Garden" in c.text for c in chunks_of(text, max_size=240) if "lawn" in c.text)


def test_a_large_wrapper_in_a_list_names_its_pieces():
    body = "\n\n".join(f"   {prose(100, f'oven{n}')}" for n in range(6))
    text = f'1. Fire it\n\n   <Tab title="Gas">\n\n{body}\n\n   </Tab>\n\n   {prose(200, "yard")}'
    texts = [chunk.text for chunk in markdown_chunker(**PRESET, max_size=280).split(text).chunks]
    assert all("Fire it" in text and ("Gas" in text) == ("oven" in text) for text in texts)


@pytest.mark.parametrize("pad", [4, 6, 7])
def test_code_deep_in_a_stripped_admonition_stays_whole(pad):
    code = "\n".join(" " * pad + line for line in fence(8).split("\n"))
    text = blocks("!!! note", f"    {prose(150)}", code, f"    {prose(150, 'pot')}")
    for limit in range(260, 400, 10):
        chunks = chunks_of(text, markup="strip", max_size=limit)
        assert sum("run step" in chunk.text for chunk in chunks) == 1


@pytest.mark.parametrize(
    "field",
    [
        "description: It's hot.",
        "description: 'It''s hot.'",
        'description: "It\\x27s\n  hot."',
        "description: >-\n  It's\n  hot.",
        "description:\n  It's hot.  # for lists",
    ],
)
@pytest.mark.parametrize(
    "top", ["title: Kiln\n{}\n---\n", "{}\n---\nimport A from './a'\n\n# Kiln\n"]
)
def test_the_description_is_the_first_paragraph(top, field):
    text = f"---\n{top.format(field)}\nMind it.\n"
    (chunk,) = markdown_chunker(**PRESET).split(text).chunks
    assert chunk.text == "Kiln\n\nIt's hot.\n\nMind it."
    assert chunk.section_span == (chunk.spans[0][0], len(text) - 1)
    assert markdown_chunker().split(text).chunks[0].text == f"Context: {chunk.text}"


def test_each_of_joined_files_has_its_description():
    page = '+++\ntitle = "{0}"\ndescription = "About {0}."\n+++\n\nText of {0}.\n'
    texts = [chunk.text for chunk in chunks_of(page.format("A") + page.format("B"), **PRESET)]
    assert texts == ["A\n\nAbout A.\n\nText of A.", "B\n\nAbout B.\n\nText of B."]


@pytest.mark.parametrize(
    ("fields", "body", "texts"),
    [
        ("title: Plants\nopenapi: GET /plants", "", ["Plants\n\nGET /plants"]),
        ("title: Plants", "\n", ["Plants\n\nPlants"]),
        ("title: Plants\nopenapi: GET /a", "<!-- to do -->", ["Plants\n\nGET /a"]),
        ("title: A\nIntro: Supported", "Unsupported.", ["A\n\nSupported\n\nUnsupported."]),
        ("  title: A\n  description: One\n  b: 2", "Two.", ["A\n\nOne\n\nTwo."]),
        ("layout: redirect", "", []),
        ("title: A\ndescription: [a, b]", "Text.", ["A\n\nText."]),
        ("title: Kiln\ndescription: kiln", "Text.", ["Kiln\n\nText."]),
        ("title: A\ndescription: See it.", "See [it](/a). More.", ["A\n\nSee it. More."]),
        ("title: A\nseo:\n  description: Buy.", "Text.", ["A\n\nText."]),
    ],
)
def test_what_front_matter_adds(fields, body, texts):
    assert [chunk.text for chunk in chunks_of(f"---\n{fields}\n---\n{body}", **PRESET)] == texts


@pytest.mark.parametrize(
    ("top", "source", "found"),
    [
        ("---\ntitle: Guide\n---\n", None, ["Guide > One", "Guide > Two"]),
        ("---\ntitle: ONE\n---\n", None, ["One", "One > Two"]),
        ("", f"One {'a' * 32}.md", ["One", "One > Two"]),
        ("", "llms-full.txt", ["llms-full > One", "llms-full > Two"]),
    ],
)
def test_a_title_stands_over_several_h1s(top, source, found):
    text = top + blocks("# One", "alpha", "# Two", "beta")
    assert paths(text, "alpha beta", source=source, **PRESET) == found
    assert paths(text, "alpha beta", source=source) == found


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("a/heating/README.md", "heating"),
        ("C:\\heating\\_index.md", "heating"),
        ("https://example.org/heating/index.html", "heating"),
        ("./index.md", "index"),
        ("a/indexing.md", "indexing"),
        (f"commits/{'a' * 32}.md", ""),
        (f"Build {'a' * 40}.md", f"Build {'a' * 40}"),
    ],
)
def test_an_untitled_file_is_named(source, name):
    assert paths("alpha", "alpha", source=source, **PRESET) == [name]


@pytest.mark.parametrize(
    ("before", "tag", "goes"),
    [
        ("Text.", "<style>", True),
        ("Text.", "<script>", True),
        ("Add this:", "<style>", False),
        ("Text.", '<script type="math/tex">', False),
        ("```html", "<style>", False),
    ],
)
def test_an_element_that_nobody_sees_goes_from_inside_other_html(before, tag, goes):
    element = f"{tag}\nleft\n\nright\n</{tag[1:-1].split()[0]}>"
    texts = "".join(
        c.text for c in markdown_chunker().split(f"{before}\n\n<div>{element}\nSeen.</div>").chunks
    )
    assert "Seen." in texts and ("left" not in texts) == ("right" not in texts) == goes


STEPS = blocks(*(prose(70, f"oven{n}") for n in range(6))).rstrip()
ROWS = "".join(f"<tr><td>{prose(50, f'oven{n}')}</td></tr>\n" for n in range(6))
HTML_TABLE = f"<table>\n<tr><th>a</th></tr>\n{ROWS}</table>"


@pytest.mark.parametrize(
    "text",
    [
        indent(f"[!WARNING] Alder\n{STEPS}", "> ", lambda _: True),
        "1. Do it\n\n" + indent(blocks("# [Alder](#tab/a)", STEPS, "# [B](#tab/b)", "yard"), "   "),
        "1. Do it\n\n" + indent(blocks('::: zone pivot="Alder"', STEPS, "::: zone-end"), "   "),
        f'::: zone pivot="Alder"\n\n{HTML_TABLE}\n::: zone-end',
        f'<Field body="Alder" type="int">\n\n{STEPS}\n\n</Field>',
        f"<details>\n<summary>Alder</summary>\n\n{STEPS}\n\n</details>",
        f":::tip Alder\n{STEPS}\n::::",
        f"- Those who work in\n  Alder:\n{indent(STEPS, '  ')}",
    ],
)
def test_every_piece_has_the_label_and_no_mark(text):
    texts = [chunk.text for chunk in chunks_of(text + "\n\nThe yard.", **PRESET, max_size=220)]
    assert sum("oven" in text for text in texts) > 1
    assert all(("Alder" in text) == ("oven" in text) for text in texts), texts
    assert not any(mark in text for text in texts for mark in (":::", "<F", "<d", "[!"))


def test_text_right_under_an_html_table_is_on_no_other_piece():
    chunks = chunks_of(f"{HTML_TABLE}\nPrices exclude tax.", **PRESET, max_size=200)
    assert len(chunks) > 1 and [chunk for chunk in chunks if "tax" in chunk.text] == chunks[-1:]
