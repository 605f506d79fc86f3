"""A wrapper's label belongs to all that is inside it, and to nothing else."""

from textwrap import indent

import pytest

from tests import guarantees
from tests.helpers import blocks, contents, fence, markdown_chunker, prose, split

ENTRIES = [
    ('<Update label="{}" description="beta" tags={{["API"]}}>', "  ", "</Update>"),
    ('<Update\n  label="{}"\n>', "    ", "</Update>"),
    ('{{% update date="{}" %}}', "", "{% endupdate %}"),
]
WRAPPERS = [
    *ENTRIES,
    ('{{% tab title="{}" %}}', "", "{% endtab %}"),
    ('{{% callout type="warning" title="{}" %}}', "", "{% /callout %}"),
    ('<Tabs>\n  <Tab title="{}">', "    ", "  </Tab>\n</Tabs>"),
    ("<Steps>\n<Step title='{}'>", "\t", "</Step>\n</Steps>"),
    ('<TabItem value="x" label="{}">\n', "", "\n</TabItem>"),
    ('{{{{< tab "{}" >}}}}', "", "{{< /tab >}}"),
    ('=== "{}"\n', "    ", ""),
    ("//// tab | {}\n", "", "\n////"),
    (":::{{tab-item}} {}", "", ":::"),
    ("<details>\n<summary><b>{}</b></summary>\n", "", "\n</details>"),
]


def wrap(wrapper, label, *body):
    opening, pad, closing = wrapper
    return f"{opening.format(label)}\n{indent(blocks(*body), pad)}{closing}".rstrip()


def labels_by_word(text, **options):
    """For each of three words, the labels in each chunk that holds it."""
    chunker = markdown_chunker(**options)
    result = chunker.split(text) if chunker.options.preset else guarantees.check_all(text, chunker)
    return {
        word: {
            tuple(label for label in ("Alder", "Birch") if label in chunk.text)
            for chunk in result.chunks
            if word in chunk.text
        }
        for word in ("oven", "pot", "yard")
    }


OWN_LABELS = {"oven": {("Alder",)}, "pot": {("Birch",)}, "yard": {()}}


@pytest.mark.parametrize("preset", [None, "retrieval"])
@pytest.mark.parametrize("heading", ["", "## Part"])
@pytest.mark.parametrize("wrapper", WRAPPERS, ids=lambda wrapper: wrapper[0][:12])
def test_every_piece_of_a_large_wrapper_has_its_label_and_no_other(wrapper, heading, preset):
    first = wrap(wrapper, "Alder", heading, prose(700, "oven"), fence(9, "oven"), "- oven")
    second = wrap(wrapper, "Birch", "- pot", heading, prose(700, "pot"), "<div>pot</div>")
    text = blocks("# Notes", "The yard.", first, second, "The yard again.", "### End", "A yard.")
    assert labels_by_word(text, max_size=400, preset=preset) == OWN_LABELS


@pytest.mark.parametrize("preset", [None, "retrieval"])
@pytest.mark.parametrize("entry", ENTRIES, ids=range(3))
def test_short_entries_of_a_changelog_share_no_chunk(entry, preset):
    text = blocks(wrap(entry, "Alder", "### An oven"), wrap(entry, "Birch", "- pot"), "A yard.")
    assert labels_by_word(text, preset=preset) == OWN_LABELS


def test_the_outline_goes_on_after_a_wrapper():
    inner = wrap(WRAPPERS[3], "Linux", "# Big", "B.")
    text = blocks("## Notes", wrap(ENTRIES[0], "v2", "## New", "A.", inner, "C."), "D.")
    chunks = split(blocks(text, "### Next", "E."), flush_level=6)
    assert [(" > ".join(c.breadcrumbs), c.anchor, c.content_only.strip()) for c in chunks] == [
        ("Notes > v2 (beta, API) > New", "new", "A."),
        ("Notes > v2 (beta, API) > New > Linux > Big", "big", "B."),
        ("Notes > v2 (beta, API) > New", "new", "C."),
        ("Notes", "notes", "D."),
        ("Notes > Next", "next", "E."),
    ]
    assert chunks[3].section_span == (0, chunks[4].spans[0][1])


def test_a_large_hint_is_named_by_its_style():
    text = blocks('{% hint style="danger" %}', prose(900), "{% endhint %}")
    assert {chunk.breadcrumbs for chunk in split(text, max_size=300)} == {("danger",)}


def test_an_opening_line_that_says_more_than_its_label_stays():
    line = '<ParamField path="id" default="7">'
    assert line in contents(blocks(line, "## Use", "Text.", "</ParamField>"))


@pytest.mark.parametrize(
    "text",
    [
        '```mdx\n<Update label="v1">\n## New\n</Update>\n```',
        '<Update label="v1">\n\nNever closed.',
        '<Tab title="Small">\nIt fits.\n</Tab>',
        '- item\n\n  <Update label="v1">\n  Text.\n  </Update>',
    ],
)
def test_what_is_shown_unclosed_or_small_stays_as_it_is(text):
    assert [(c.breadcrumbs, c.content_only) for c in split(text)] == [((), text)]


@pytest.mark.parametrize("margin", ["", "    "])
def test_entries_open_on_a_page_whose_headings_a_crawler_wrote_on_three_lines(margin):
    heading = "## \n[\u200b](#{0})\n{0}\n\n"
    entries = "".join(f'<Update label="v{n}">\n{margin}Fix {n}.\n</Update>\n\n' for n in (1, 2))
    chunks = split(heading.format("News") + entries + heading.format("Help") + "Write to us.")
    assert [(chunk.breadcrumbs, chunk.text.rpartition("\n")[2]) for chunk in chunks] == [
        (("News", "v1"), "Fix 1."),
        (("News", "v2"), "Fix 2."),
        (("Help",), "Write to us."),
    ]


@pytest.mark.parametrize("mark", [":", "/"])
def test_a_bare_fence_closes_only_a_fence_of_its_own_length(mark):
    body = blocks(prose(300, "oven"), mark * 3, prose(300, "pot"))
    chunks = split(f"{mark * 4} tab | Alder\n\n{body}\n{mark * 4}\n\nThe yard.", max_size=400)
    assert [(c.breadcrumbs, "pot" in c.text) for c in chunks[-2:]] == [
        (("Alder",), True),
        ((), False),
    ]


@pytest.mark.parametrize(
    "wrapper",
    [
        (":::warning {}", "", ":::"),
        ('!!! warning "{}"', "    ", ""),
        ('{{% callout type="warning" title="{}" %}}', "", "{% /callout %}"),
    ],
)
def test_every_piece_of_a_large_warning_says_that_it_is_one(wrapper):
    chunks = split(wrap(wrapper, "Heat", prose(900)), max_size=300)
    assert {chunk.breadcrumbs for chunk in chunks} == {("warning: Heat",)}
