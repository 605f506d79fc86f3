"""What crawlers and docs platforms write, and ordinary text that looks like it."""

import pytest

from tests import guarantees
from tests.helpers import blocks, contents, markdown_chunker

JINA = "Title: {}\n\nURL Source: https://a.example/b\n\nPublished Time: 2024\n\nMarkdown Content:\n"


def filed(text, **options):
    chunks = guarantees.check_all(text, markdown_chunker(flush_level=6, **options)).chunks
    return [(" > ".join(chunk.breadcrumbs), chunk.content_only) for chunk in chunks]


@pytest.mark.parametrize("preset", [None, "retrieval"])
@pytest.mark.parametrize(
    ("heading", "title", "anchor"),
    [
        ('<H2 id="go">Fish &amp; <em>chips</em></H2>', "Fish & chips", "go"),
        ('<h3 align="center">\n  <img src="a.png">\n  Two words\n</h3>', "Two words", "two-words"),
        ("## \n[\u200b](https://a.example/b#step-1)\n1. Install", "1. Install", "step-1"),
        ("###\n\n[](#keys)\n\nAPI `keys`", "API keys", "keys"),
        ('## Pumps[¶](#id3 "Permalink")', "Pumps", "id3"),
        ("(first)=\n(sec:optics)=\n## Optics", "Optics", "sec-optics"),
        ("(optics)=\nLenses\n------", "Lenses", "optics"),
    ],
)
def test_heading_forms(heading, title, anchor, preset):
    (chunk,) = markdown_chunker(preset=preset).split(f"# Top\n\n{heading}\nBody.").chunks
    assert (chunk.breadcrumbs, chunk.content_only, chunk.anchor) == (
        ("Top", title),
        "Body.",
        anchor,
    )


def test_a_heading_among_other_html_counts():
    text = '<div align="center">\n  <h1>Tide</h1>\n  <p>High water.</p>\n</div>'
    assert filed(text)[-1] == ("Tide", "  <p>High water.</p>\n</div>")


@pytest.mark.parametrize(
    "text",
    [
        "<table>\n<tr><td>\n<h2>Cell</h2>\n</td></tr>\n</table>",
        "<html>\n<body>\n<h1>Sample</h1>\n</body>",
        '<h1><img src="logo.png"></h1>',
        "<h2>Said</h2> in passing",
        "(a-b)=\n\n12",
        "Add this:\n\n<script>start()</script>",
        '<script type="math/tex">x^2</script>',
        "<script>start()</script> starts it.",
        "%%time\nrun()\n\nIt is slow.\n\n%%time\nwalk()",
        "%%\n%% An Erlang module\n%%\n\nIts text.",
        "Seen %% hidden\n\n%%\n\nSeen too.\n\n%%\n\nhidden %% seen",
        "%%\n\nStays.\n\nUse `%%` for 50%%",
        "| a |\n|---|\n%% 1 %%\n| 2 |",
        "```lex\n%%\nrule\n%%\n```",
        "```\n---\ntitle: A\n---\n\ufeff# B\n---\ntitle: C\n---\n```",
        "{% if user %}\nHello.\n{% endif %}",
    ],
)
def test_what_only_looks_like_a_dialect_stays(text):
    assert filed(text) == [("", text)]


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("{% highlight html linenos %}", "{% endhighlight %}"),
        ("{%- codeblock lang:sh -%}", "{%- endcodeblock -%}"),
        ("{{< highlight html >}}", "{{< /highlight >}}"),
        ("<pre><code>", "</code></pre>"),
        ('<div class="highlight"><pre>', "</pre></div>"),
    ],
)
def test_code_between_tags_is_code_whatever_it_holds(opening, closing):
    code = f"{opening}\n<!-- open\n\n# no heading\n```\n<div>\n{closing}"
    chunks = markdown_chunker(inline_size=0).split(f"Text.\n{code}\n## Next\nMore.").chunks
    assert [(c.type, c.breadcrumbs, c.content_only) for c in chunks] == [
        ("text", (), "Text."),
        ("code", (), code),
        ("text", ("Next",), "More."),
    ]


@pytest.mark.parametrize("tag", ["script", "style", "pre", "textarea"])
def test_a_tag_that_is_a_word_swallows_nothing(tag):
    text = f"Name the\n<{tag}> to run.\n\n## Next\n\nEnd it with `</{tag}>`."
    assert [path for path, _ in filed(text)] == ["", "Next"]


@pytest.mark.parametrize(
    "hidden",
    [
        '<script src="a.js"></script>\n<script type="module">\n\nrun()\n</script>',
        "<STYLE scoped>p {}</STYLE>",
        "%% one\n\n# two %%",
        "{% comment %}\n# Draft\n{% endcomment %}",
    ],
)
def test_what_no_reader_sees_goes(hidden):
    assert filed(f"One.\n{hidden}\n\nTwo.") == [("", "One.\n\nTwo.")]


def test_keep_comments_keeps_obsidians_too():
    assert contents("%% aside %%", keep_comments=True) == ["%% aside %%"]


@pytest.mark.parametrize("joint", ["\n", "\n\n", "\ufeff", "\n\ufeff", "\f"])
@pytest.mark.parametrize("head", ["---\ntitle: {}\n---\n", '+++\ntitle = "{}"\n+++\n', JINA])
def test_each_of_joined_files_has_its_own_title(head, joint):
    bodies = {"Hens": "## Feed\n\nCorn.", "Goats": "Hay.", "Pigs": "Mud.\n\n# Swine\n\nSwill."}
    assert filed(joint.join(head.format(name) + body for name, body in bodies.items())) == [
        ("Hens > Feed", "Corn."),
        ("Goats", "Hay."),
        ("Pigs", "Mud."),
        ("Pigs > Swine", "Swill."),
    ]


@pytest.mark.parametrize(
    "text",
    [
        blocks("# Books", "---\ntitle: Emma\nauthor: Austen\n---"),
        blocks("---\ntitle: Hugo\n---", "Start a page so:", "---\ntitle: Emma\n---"),
        blocks("---\ntitle: Log\n---", "One.", "---\nreader: Emma\n---"),
    ],
)
def test_a_record_between_rules_is_no_front_matter(text):
    assert "Emma" in filed(text)[-1][1]


def test_jinas_preamble_is_front_matter():
    assert markdown_chunker().split(JINA.format("Pans: care") + "Text.").front_matter == {
        "title": "Pans: care",
        "url_source": "https://a.example/b",
        "published_time": "2024",
    }
