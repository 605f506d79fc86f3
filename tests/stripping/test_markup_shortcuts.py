"""The fast path gives the same text as the general one."""

import random

from crumbsplit.markdown import stripping as stage
from tests.generate import random_markdown
from tests.helpers import read
from tests.stripping.stripping import strip

PLAIN = ["one", "two", " ", " ", " ", "语", ". ", "\n", "1", "a_b"]
MARKUP = [
    "**b**", "*i*", "_e_", "**`c`**", "*a\nb*", "*", "**", "_", " * ", "`c`", "`", "`*\nx`", "``",
    "[t](/u)", '[t](u "v")', "[ t ](/u)", "![a](/u)", "![](u)", "[t](/u){.c}", "[1]", "[]", "[r]",
    "[r][]", "[t][r]", "[t][n]", "[", "]", "(", ")", "!", ":", '<a href="u">t</a>', "<br>", "<",
    ">", "&", "&amp;", "\\.", "\\_", "\\(", "\\)", "\\|", "\\", "\\n", "$", "$x_1$", "{", "}",
    "{.c}", " {#id}", '<a name="n"></a>', "|", " | ", "  ", "\t", "\xa0", "#", "-", "://", "/",
    '"', "。",
]  # fmt: skip
LINES = [
    "", "", "```", "```py", "---", "[r]: /u", "[!NOTE]", "</div>", '<img src="u">', "!!! tip",
    ":::",
]  # fmt: skip
FRAMES = [
    ("", [""], ""),
    ("", ["## "], ""),
    ("- one\n", ["- ", "  ", "  ", "1. ", "  - ", "    ", "      ", "        - ", ""], ""),
    ("1.  one\n", ["    ", "    ", "        "], ""),
    ("", ["> ", "> ", ">", "> - ", ">     ", ""], ""),
    ("> [!TIP]\n", ["> "], ""),
    ("| a  | b |\n|:--|--|\n", ["| ", "|  ", "|", ""], ""),
    ('!!! tip "Mind"\n', ["    ", "    ", "    - ", "      ", "        "], ""),
    ('=== "Tab"\n\n    !!! tip\n        one\n', ["    ", "        ", "            "], ""),
    ("/// tip | Mind\n", ["", "", "- ", "  ", "    "], "\n///"),
    (":::note\n\n", ["", "", "    "], "\n\n:::"),
]


def near_the_fast_path(rng):
    head, prefixes, foot = rng.choice(FRAMES)
    words = PLAIN + rng.choices(MARKUP, k=rng.randint(1, 5)) * 2
    others = ["", rng.choice(LINES)]
    lines = [
        rng.choice(prefixes)
        + (rng.choice(others) if rng.random() < 0.3 else "".join(rng.choices(words, k=5)))
        for _ in range(rng.randint(1, 5))
    ]
    return "\n" + head + "\n".join(lines) + foot + rng.choice(["", "\n\n[r]: /u"])


def differing(texts, monkeypatch):
    fast = [strip(text) for text in texts]
    monkeypatch.setattr(stage, "shortcut", lambda *block: None)
    return [(text, new) for text, new in zip(texts, fast, strict=True) if strip(text) != new]


def test_on_generated_markdown(monkeypatch):
    texts = [near_the_fast_path(random.Random(seed)) for seed in range(6000)]
    texts += [random_markdown(random.Random(seed)) for seed in range(300)]
    assert differing(texts, monkeypatch) == []


def test_on_the_corpora(data, monkeypatch):
    texts = [read(path) for path in sorted(data.glob("corpus/*/docs/**/*.md"))[::10]]
    assert texts
    assert differing(texts, monkeypatch) == []
