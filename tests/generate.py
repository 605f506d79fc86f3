"""Awkward Markdown, made from lines that sit close to the edges of block rules."""

from hypothesis import strategies as st

PREFIXES = [""] * 14 + [
    " ", "  ", "  ", "   ", "    ", "     ", "      ", "        ", "\t", " \t", "> ", ">", "> > ",
    "- ", "- ", "* ", "+ ", "-   ", "-     ", "-\t", "1. ", "1) ", "2. ", "10. ", "  - ", "  * ",
    "    * ", "   1. ", " - ",
]  # fmt: skip
PROSE = [
    "word", "Two words", "A short sentence.", "Run it like this:", "**Bold line**", "*a* b",
    "The kiln warms slowly. It holds for an hour. Then it cools overnight, with the door shut.",
    "See [the long guide](https://example.org/a/b) and `some code. With` stops in it",
    "清晨的茶园里还挂着露水。采茶的人只摘一芽两叶。", "👩‍👩‍👧‍👦é" * 9, "x" * 90, "Table 1: Weights",
    "Source: a survey", "and so it goes on", "Page 1", "trailing  ", "\xa0", "a\0b\ud800",
]  # fmt: skip
SYNTAX = [
    "# Top", "## Part", "## Other", "### Minor", "#### Deep ##", "#", "#no", "#\xa0a\n",
    "####### seven", "# a | b",
    "===", "---", "--", "-", "***", "* * *", "___", "_ _", "1.", "12", "3.5 litres",
    "```", "```", "````", "```py", "``` a`b", "~~~", "~~~~ x", "``a``", "| a | b |", "|---|---|",
    "| 1 | 2 |", "a | b", "--|--", ":-:", "|-|", "| a \\| b |", "|", "<table>", "</table>",
    "<tr><td>1</td></tr>", "<div>", "</div>", "<figure>", "</figure>", "<!-- note -->", "<!--",
    "-->", "<span>", "<b>x</b> y", "<pre>", "</pre>", '<img src="a">', "<?x", "<http://a.b>",
    "<a href='x'>", "![alt](a.png)", "[ref]: /url", "[ref]:", '"title"', "[link](x)",
]  # fmt: skip
DIALECTS = [
    "$$", "$$ a $$", "$$ b", "c $$", "\\[", "\\]", "\\begin{align}", "\\end{align}", "!!! note",
    '=== "Tab"', "??? tip", ":::", ":::note", "::::", "///", "/// tip", "<Tabs>", "</Tabs>",
    "<details>", "</details>", "<summary>More</summary>", "{{% alert %}}", "{{% /alert %}}",
    "import A from 'a';", "\f", "a\fb", "<!-- PageBreak -->", "{1}------", "title: x", "+++",
    "![x](data:image/png;base64,AAAA)", "\ufeff", "```markdown", '<!-- PageNumber="1" -->',
    "<!-- Slide number: 2 -->", "+---+---+", "--- ---", "it lies between the\n---\ntwo.\n",
    '<Update label="v1">', "</Update>", '<Tab title="One">', "</Tab>", '{% tab title="Two" %}',
    "{% endtab %}", '{% hint style="info" %}', "{% endhint %}", "{% highlight sh %}",
    "{% endhighlight %}", "<div><pre>", "<h2>Part</h2>", "<h1>", "</h1>", "(label)=", "%%",
    "%% aside %%", "<script> is a word", "<style>a {}</style>", "## \n[\u200b](#a)\nPart",
    "---\ntitle: Next\n---", "\ufeff# File",
    "## Own {#own}", "10<sup>6</sup> &amp; &eacute;", "~~old~~ List<String> \\*", "[text][ref]",
    '::: zone pivot="go"', "::: zone-end", "# [CLI](#tab/cli)", "{% if a %}", "{% else %}",
    "{% endif %}", "- ## Day\n  - note", "<Tabs items={['Mac', 'Linux']}>", "<Tab>", "<style>",
    "</style>", "---\ntitle: Kiln\ndescription: It fires pots.\n---", "<Note>So", "it is.</Note>",
]  # fmt: skip
BLOCKS = [
    "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |",
    "```sh\n# one\n\nrun two\n```",
    "- one\n- two\n  - three",
    "| name      | value     |\n|-----------|-----------|\n" + "| key       | 1         |\n" * 9,
    "<table>\n<tr><th>h</th></tr>\n" + "<tr><td>cell</td></tr>\n" * 7 + "</table>",
    "<table><tr><th>h<th>i" + '<tr><td rowspan="3">a</td><td>1<tr><td>2<tr><td>3' * 2 + "</table>",
    "| Title | Unnamed: 1 |\n|-----|-----|\n| name | value |" + "\n| key | 1 |" * 5,
    "| key | 2 |\n|---|---|\n| key | 3 |",
    "+------+-----+\n| a    | b   |\n+======+=====+" + "\n| 1    | 2   |\n+------+-----+" * 3,
    "  ---------\n  a    b\n  ---- ----\n  1.   2\n\n       4\n  ---------",
    "  a    b\n  ---- ----\n  1    2\n  3    4",
]
PROTECTED = [
    *BLOCKS[:2],
    "$$\na + b. Then more\n- c = d\n$$",
    "\\[\nx = 1. And so\ny = 2\n\\]",
    "\\begin{align}\nx &= 1 \\\\\ny &= 2\n\\end{align}",
    "![A kiln. It is hot](a.png)\n[![Its door](b.png)](c)",
]
# What opens a container, what stands before each further line, and what closes it.
CONTAINERS = [
    ("- ", "  ", ""), ("1. ", "   ", ""), ("> ", "> ", ""), ("!!! note\n\n    ", "    ", ""),
    (":::tip\n", "", "\n:::"), ("<details>\n\n", "", "\n\n</details>"),
    ('<Update label="v1">\n\n    ', "    ", "\n</Update>"), ('=== "Tab"\n\n    ', "    ", ""),
    ('{% tab title="Two" %}\n', "", "\n{% endtab %}"),
]  # fmt: skip


def lines_for(dialects):
    return [""] * 45 + PROSE * 2 + SYNTAX + BLOCKS * 2 + (DIALECTS if dialects else [])


def random_markdown(rng):
    """For fuzzing: `rng` needs only `choice` and `randint`."""
    lines = lines_for(rng.randint(0, 1))
    if rng.randint(0, 1):  # a small vocabulary makes repeats and pairs likely
        lines = ["", ""] + [rng.choice(lines) for _ in range(rng.randint(2, 9))]
    prefixes = [""] * rng.randint(1, 6) + [rng.choice(PREFIXES) for _ in range(4)]
    joint = rng.choice(["\n", "\n", "\n", "\n\n"])
    text = joint.join(rng.choice(prefixes) + rng.choice(lines) for _ in range(rng.randint(1, 30)))
    return text + rng.choice(["", "\n"])


def random_nesting(rng, depth=3):
    """Well-formed containers with protected blocks among their prose."""
    parts = []
    for _ in range(rng.randint(1, 3)):
        if depth and rng.randint(0, 2):
            opening, margin, closing = rng.choice(CONTAINERS)
            body = random_nesting(rng, depth - 1).replace("\n", "\n" + margin)
            parts.append(opening + body + closing)
        else:
            parts.append(rng.choice(PROSE[:8] + PROTECTED * 2))
    return "\n\n".join(parts)


def random_options(rng):
    options = {
        "max_size": rng.choice([12, 40, 120, 300, 2500]),
        "oversized": rng.choice(["keep", "split"]),
        "overlap": rng.choice([0, 0, 12]),
        "flush_level": rng.choice([0, 2, 2, 6]),
        "inline_size": rng.choice([None, 0, 60]),
        "bind": rng.choice([True, True, False]),
        "context": rng.choice([True, True, False]),
        "dedup": rng.choice(["exact", "exact", "off"]),
        "dedup_window": rng.choice([None, None, 2]),
        "infer_headings": rng.choice([False, False, True]),
        "keep_comments": rng.choice([False, False, True]),
        "length_function": rng.choice([len, len, len, costly_joins]),
        "markup": rng.choice(["keep", "keep", "strip"]),
    }
    if not rng.randint(0, 3):
        filled = {"chunk_size": options.pop("max_size"), "chunk_overlap": options.pop("overlap")}
        beside = {name: value for name, value in options.items() if not rng.randint(0, 3)}
        return filled | beside | {"preset": rng.choice([None, "retrieval"])}
    if rng.randint(0, 2):
        return options
    beside = {name: value for name, value in options.items() if rng.randint(0, 1)}
    if "length_function" in beside:
        beside["max_size"] = options["max_size"]
    return {"preset": "retrieval", **beside}


def costly_joins(text):
    """A length that is far from adding up over parts."""
    return len(text) // 3 + text.count("\n\n") ** 2 + 1


randoms = st.randoms(use_true_random=False)
markdown = randoms.map(random_markdown)
nesting = randoms.map(random_nesting)
options = randoms.map(lambda rng: random_options(rng) | {"format": "markdown"})
