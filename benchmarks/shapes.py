"""Documents of extreme shapes, each made of `n` units."""


def _numbered(template):
    return lambda n: "".join(template.format(number) for number in range(n))


SHAPES = {
    "one line of words": _numbered("word{} " + "and on " * 13),
    "one word": lambda n: "abcdefghij" * 10 * n,
    "one word of emoji": lambda n: "🇳🇴é" * n,
    "table rows": lambda n: "| a | b |\n|---|---|\n" + _numbered("| {} | cell |\n")(n),
    "a huge header": lambda n: f"| {'a ' * n}|\n|---|\n" + _numbered("| {} |\n")(n),
    "a huge, tall cell": lambda n: (
        f"<table><tr><th>a<tr><td rowspan=99999>{'b ' * n}" + _numbered("<tr><td>{}")(n)
    ),
    "broken tags in a table": lambda n: "<table><tr><td>a<tr><td>" + "<td a='<!--" * n,
    "turns of a transcript": lambda n: _numbered("Ann: Point {}.\nBob: No.\n")(n),
    "one long turn": lambda n: "Ann: Hi.\nBob: Hi.\nAnn: " + _numbered("Point {}. ")(n),
    "footnotes": lambda n: _numbered("## A\n\nSee[^{}].\n\n")(n) + _numbered("[^{}]: So.\n")(n),
    "slides": _numbered("<!-- Slide number: {} -->\n# Title\n\nText.\n\n"),
    "merged cells": lambda n: "| a | b |\n|---|---|\n| key | 0 |" + _numbered("\n| | {} |")(n),
    "grid rows": lambda n: "+---+---+" + _numbered("\n| {} | a |\n+---+---+")(n),
    "open dashed tables": _numbered("  --- ---\n  a   {}\n\n  ---\n  b\n\n"),
    "a table over pages": _numbered("| a | {0} |\n|---|---|\n| b | {0} |\f"),
    "wrapped pages": _numbered("```markdown\nText {} of the\n---\nsheet.\n```\f"),
    "list items": _numbered("- item {}\n"),
    "headings": _numbered("## Title {0}\n\nText {0}.\n\n"),
    "empty headings": _numbered("### Title {}\n"),
    "repeated chunks": _numbered("## Title {}\n\nThe same text.\n\n"),
    "repeated sections": lambda n: "## Title\n\nThe same text.\n\n" * n,
    "lead-ins": _numbered("Step {}:\n\n"),
    "pages": _numbered("Header\n\nText of sheet {0} that goes on\n\nPage {0}\f"),
    "numbered bold lines": lambda n: "## A\n\n### B\n\n" + _numbered("**1. Do {}**\n\nSo.\n\n")(n),
    "dotted keys": lambda n: "+++\n" + _numbered("k{}" + ".a" * 99 + "=1\n")(n // 25) + "+++\n",
    "changelog entries": _numbered('<Update label="v{0}">\n    Fix {0}.\n</Update>\n'),
    "nested tabs": lambda n: '<Tab title="a">\n# b\n' * n + "</Tab>\n" * n,
    "open components": lambda n: "</Tab>\n" + '<Tab title="a\n' * n,
    "tabs on one line": lambda n: "<Tabs>" + "<Tab>a</Tab>" * n + "</Tabs>",
    "zones": _numbered('::: zone pivot="p{0}"\n## T{0}\nText.\n::: zone-end\n'),
    "heading tabs": _numbered("# [T{0}](#tab/{0})\nText {0}.\n"),
    "branches": lambda n: "{% if a %}\n" + _numbered("## T{0}\nText.\n{{% else %}}\n")(n),
    "nested conditions": lambda n: "{% if a %}\n" * n + "{% endif %}\n" * n,
    "open styles": lambda n: "<div><style>\n\n" * n + "</script>",
    "unclosed scripts": lambda n: "<script> is a word\n\n" * n,
    "unclosed highlights": lambda n: "{% highlight sh %}\n\n" * n,
    "html headings": _numbered("<h2>Title {}</h2>\n<p>Text</p>\n"),
    "joined files": _numbered("---\ntitle: File {0}\n---\nText {0}.\n"),
    "percent comments": _numbered("%% aside %%\nText {}.\n"),
    "alerts in one quote": _numbered("> [!NOTE]\n> Text {}.\n"),
    "quote lines": lambda n: ">>>>>>>> text\n" * n,
    "quotes that end early": lambda n: "> # h\nb\n" * (n // 10),
    "distinct environments": lambda n: "".join(
        f"\\begin{{{''.join(chr(97 + int(digit)) for digit in str(at))}}}\n***\n"
        for at in range(n // 10)
    ),
    "a long title": lambda n: "# " + "a" * n + "\n\n" + _numbered("## {0}\n\nText {0}.\n\n")(n),
    "brackets": lambda n: "[" * 20 * n,
    "open links": lambda n: "[a](" * 5 * n,
    "backticks": lambda n: "a" + "`" * 20 * n,
    "code span openers": _numbered("a `` {} ` "),
    "maths openers": lambda n: "$$ a\n\n" * n,
    "dollars": lambda n: "$$\n" * n,
    "environments": lambda n: "\\begin{a}\n" * n,
    "colon openers": lambda n: ":::note\n" * n,
    "colon closers": lambda n: ":::\n" * n,
    "nested colons": lambda n: ":::note\n" * n + ":::\n" * n,
    "unclosed tables": lambda n: "<table>\n\n" * n,
    "unclosed comments": lambda n: "a <!-- b\n\n" * n,
    "angle brackets": lambda n: "<a " * 5 * n,
    "underlined definitions": lambda n: _numbered("[{}]: /url\n")(n) + "===\n",
    "lines of no-break spaces": lambda n: "a" + "\xa0 \n" * n + "b",
    "spaces": lambda n: "a" + " " * 20 * n + "b \nc\n\n- d" + "\n" * n + "  e",
}
