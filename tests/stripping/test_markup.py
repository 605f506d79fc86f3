"""What `markup="strip"` leaves of each kind of markup, and what it must leave alone."""

import pytest

from tests.stripping.stripping import strip

TABLE = "| a | b |\n|---|---|\n"

STRIPPED = [
    # Links and images
    ('See [the guide](a/b_(c).md "Title") now.', "See the guide now."),
    ("[![Build](b.svg)](ci) ![Cover](c.svg)![Docs](d.svg)", "Build Cover Docs"),
    ("Before ![](a.png) after", "Before after"),
    ("[Home](/)[Docs](/docs)", "Home Docs"),
    ("In 2021[3](#note) it rose", "In 2021[3] it rose"),
    ("[a][One], [one][] and [ONE], not b[i][j]\n\n[one]: /x 'T'", "a, one and ONE, not b[i][j]"),
    ("- [a][x]\n\n  [x]: https://a.org\n- b", "- a\n\n- b"),
    ("[a]\n\n[a]: word", "a"),
    ('[a]({{< ref "b c" >}}) [d](/{{< param v >}}/e)', "a d"),
    ('[a]\n\n[a]: {{< relref "b" >}}', "a"),
    ("<https://a.org/_b_> or <me@a.org>", "https://a.org/_b_ or me@a.org"),
    ("> a [b\n> c](/d\n> 'e') f", "> a b\n> c f"),
    ("[a](b){.internal target=_blank} ![c](d){ width=50% }", "a c"),
    ("Text\n{: .note }", "Text"),
    # Emphasis, escapes and entities
    ("*a* **b** ***c*** _d_ __e__ **f *g* h**", "a b c d e f g h"),
    ("声明*路径*的**参数**。", "声明路径的参数。"),
    ("**`a*b`** costs **$5** or *$6*", "`a*b` costs $5 or $6"),
    (r"1\. a\_b \*c\* \(see d\) \[1\]", "1. a_b *c* (see d) [1]"),
    ("one\\\ntwo", "one\ntwo"),
    ("a &amp; b &lt;c&gt; &#233;&#x41; &amp;lt; d&nbsp;e", "a & b <c> éA &lt; d e"),
    ("&nbsp;", ""),
    ("Chapter [2](two.md), [10 tips](a) and [2024](b)", "Chapter 2, 10 tips and 2024"),
    ("It is 45%[1](a)[2](b), or 3.[4](c)", "It is 45%[1][2], or 3.[4]"),
    ('[Us](mailto:a@b.org?subject=Hi), <a href="tel:+12">ring</a>', "Us (a@b.org), ring (+12)"),
    ("[a@b.org](mailto:a@b.org) [+1 (2) 3](tel:+123)", "a@b.org +1 (2) 3"),
    ("[Write][w]\n\n[w]: mailto:a@b.org", "Write (a@b.org)"),
    ("**/etc/hosts**, **docs/**, **.env** and *_both_*", "/etc/hosts, docs/, .env and both"),
    ("1.**Be brief.** So.*Or not.*", "1.Be brief. So.Or not."),
    ("**a**/**b**, (*c*), __bold__ and **--all**", "a/b, (c), bold and --all"),
    (r"C:\\Users\\ann, amazonaws\.com and \_\_x", r"C:\Users\ann, amazonaws.com and __x"),
    (r"From $ 5 to $ 6\. Or 7 $ *or* 8 $", "From $ 5 to $ 6. Or 7 $ or 8 $"),
    # Pictures, icons and macros
    ('A ![png](o.png) <img alt="p_1.JPG" src="a"> ![My plan.png](x/My%20plan.png) b', "A b"),
    ("![Save as a.png](b.png) ![Kiln](kiln.png) ![Vue.js](v.svg)", "Save as a.png Kiln Vue.js"),
    ('Click <Icon icon="gear" /> or <i class="fa-solid fa-xmark"></i>.', "Click gear or xmark."),
    ('{% octicon "check" aria-label="Supported" %} and {{< icon "x" >}}', "Supported and x"),
    ("<svg><title>Yes</title><path d='M1'/></svg> it is", "Yes it is"),
    (TABLE + "| <CheckIcon /> | [![](/i/no.svg)](/plans) |", TABLE + "| check | no |"),
    (TABLE + '| <span class="mdi mdi-close"></span> | <br> |', TABLE + "| close | |"),
    ('<table><tr><td><img src="yes.png"></td></table>', "<table><tr><td>yes</td></table>"),
    (
        TABLE + '| <span class="a is-yes"></span> | <svg><use href="#no"/></svg> |',
        TABLE + "| is-yes | no |",
    ),
    (
        TABLE + '| <Icon icon="dot" color="red" /> | <FaIcon icon={faCheck} /> |',
        TABLE + "| red dot | Check |",
    ),
    ("A <style>.q { top: 0 }</style> b", "A b"),
    ('## <Icon icon="rocket" /> Launch', "## Launch"),
    ('A {{< glossary_tooltip term_id="pod" >}}.', "A pod."),
    ('{{domxref("Node.name", "its name")}}, {{ cssxref("top") }}', "its name, top"),
    ("{{HTMLElement('div')}} and {{Glossary(\"CSS\")}}", "<div> and CSS"),
    ("<|ref|>text<|/ref|><|det|>[[1, 2, 3, 4]]<|/det|>\nOne", "One"),
    ("Find <|ref|>the cat<|/ref|><|det|>[[1, 2, 3, 4]]<|/det|>.", "Find the cat."),
    ('<Chart href="/a" width="2" className="b" />', "Chart: href=/a width=2"),
    # Headings
    ("## Use [#use]\n\n## Fix {% #g %}\n\n## Notes {-}", "## Use\n\n## Fix\n\n## Notes"),
    ("## Bau[[Bearbeiten](/w?veaction=edit) | [Quelle](/w?action=edit&s=1)]", "## Bau"),
    ("[[edit](/w?action=edit)]\n\nOr [edit](/w?action=edit) it", "Or edit it"),
    (r"## Life\[[edit](/w?a=edit 'Edit') | [edit source](/x)\]", "## Life"),
    ("## The *big* [one](x) { #big }", "## The big one"),
    ('## Pumps[¶](#pumps "Link") ##', "## Pumps"),
    ('# <a id="x"></a> C# <small>v2</small>', "# C# v2"),
    ("Title {#t}\n==========", "Title\n==="),
    # HTML
    ("10<sup>6</sup>, 2<sup>n-1</sup>, 1<sup>st</sup>", "10^6, 2^(n-1), 1st"),
    ("10<sup><b>6</b></sup> 3<sup>2</sup>4", "10^(6) 3^2 4"),
    ("H<sub>2</sub>O, 101<sub>2</sub>, x<sub>i</sub>", "H2O, 101_2, x_i"),
    ("<del>ten</del> <s>nine</s> eight", "~~ten~~ ~~nine~~ eight"),
    ("one<br>two<br/>\nthree <!-- no --> four", "one two\nthree four"),
    ("<p>one</p><p>two</p>", "one\ntwo"),
    ('<div class="a">\n  <p>\n    one\n  </p>\n  <p>two</p>\n</div>', "one\ntwo"),
    ('<p align="center">\n  <a href="x"><img\n src="y" alt="A &amp; B"\n></a>\n</p>', "A & B"),
    ("<ol><li>one<li>two</ol><ul>\n<li>three</li>\n</ul>", "1. one\n2. two\n- three"),
    ('<abbr title="Object mapper">ORM</abbr>s', "ORM (Object mapper)s"),
    ("<kbd>Ctrl</kbd><kbd>C</kbd>", "Ctrl C"),
    ("<code>__a__ *b* &lt;T&gt;</code>", "__a__ *b* <T>"),
    ("<pre><code>  a  *b*\n\n\n    <b>c</b>  &lt;\n</code></pre>", "  a  *b*\n\n\n    c  <"),
    ("<div><pre>\n  a\n\n  *b* \\_\n</pre></div>", "  a\n\n  *b* \\_"),
    ("<div>\n<style>p { top: 0 }</style>\nText\n</div>", "Text"),
    ('<div markdown="1">\n*a*\n</div>', "a"),
    ("</div>", ""),
    ("- a\n\n  <div>\n\n  b\n\n  </div>\n\n- c", "- a\n\n  b\n\n- c"),
    ("> <div>\n>\n> a\n>\n> <hr>\n>\n> b", "> a\n>\n> b"),
    # Tables
    ("| a    |   b |\n|:-----|----:|\n| *c*  |     |", TABLE + "| c | |"),
    (TABLE + r"| a\|b `c\|d` | e&#124;f<br>g |", TABLE + r"| a\|b `c\|d` | e\|f g |"),
    (TABLE + "| ![](x)   | <ul><li>c</li><li>d</li></ul> |", TABLE + "| x | - c - d |"),
    (
        '<table class="x">\n  <tbody>\n    <tr><td rowspan=2 align="left"><p>a</p><p>b</p></td>'
        "</tr>\n\n    <tr><td><b>c</b></td></tr>\n  </tbody>\n</table>",
        '<table>\n<tr><td rowspan="2">a b</td></tr>\n\n    <tr><td>c</td></tr>\n</table>',
    ),
    (
        "<table><tr><td><pre>a\n\n*b*  \\_\n</pre></td></tr></table>",
        "<table><tr><td>a\n\n*b*  \\_</td></tr></table>",
    ),
    # Wrappers
    (":::note Mind *this*\n\nText\n\n:::", "note: Mind this\n\nText"),
    (":::tip[Title]{.wide}\nText\n:::", "tip: Title\nText"),
    ('::: {.warning title="Hot"}\nText\n:::', "warning: Hot\nText"),
    ('!!! tip "Mind" \n    a', "- tip: Mind\n    a"),
    (":::note\n10. Text\n:::", "note\n10. Text"),
    (":::{note}\nText\n:::", "note\nText"),
    ("::: pkg.Class", "pkg.Class"),
    ("//// tab | Linux\n\n/// tip\n\nText\n\n///\n\n////", "Linux\n\ntip\n\nText"),
    ('!!! tip "Mind"\n\n    *a*\n\n        *b*', "- tip: Mind\n\n    a\n\n        *b*"),
    ('=== "C"\n    ```c\n    *a*\n    ```', "- C\n    ```c\n    *a*\n    ```"),
    ('{{% alert title="Mind" color="warning" %}}\nText\n{{% /alert %}}', "warning: Mind\nText"),
    ("{{< note >}}Text{{< /note >}}", "note: Text"),
    ('{{< figure src="a.png" caption="A kiln" >}}', "A kiln"),
    ('{% tabs %}\n{% tab title="Mac" %}\nText\n{% endtab %}\n{% endtabs %}', "Mac\nText"),
    ('{% hint style="danger" %}\nText\n{% endhint %}', "danger\nText"),
    ("<details open>\n<summary><b>More</b></summary>\n\n*a*\n\n</details>", "More\n\na"),
    ('<Update label="v2">\n  ## Maps\n\n  Text\n</Update>', "v2\n\n  ## Maps\n\n  Text"),
    (
        '<Tabs groupId="os">\n  <TabItem value="mac" label="macOS" default>\n'
        "    See [a](b).\n\n    ```\n    *c*\n    ```\n  </TabItem>\n</Tabs>",
        "  - macOS\n    See a.\n\n    ```\n    *c*\n    ```",
    ),
    ("<Warning>Hot *oil*</Warning>", "Warning: Hot oil"),
    (
        '<ParamField path="id" type="string" required>\nText\n</ParamField>',
        "ParamField: path=id type=string required\nText",
    ),
    ("<DocCardList />", ""),
    (
        '{{< tabs items="a, b" >}}\n{{< tab >}}1{{< /tab >}}\n'
        "{{< tab >}}2{{< /tab >}}\n{{< /tabs >}}",
        "a: 1\nb: 2",
    ),
    ('<Tabs items={ [<A />, {label: "b"}] }>\n<Tab>1</Tab>\n<Tab>2</Tab>\n</Tabs>', "1\nb: 2"),
    ('<Tabs values={[{label: "Mac", value: "m"}]}>\n<Tab value="m">1</Tab>\n</Tabs>', "Mac: 1"),
    ("<Tabs items={systems}>\n<Tab>1</Tab>\n</Tabs>", "{systems}\n1"),
    ('<Card\n  title="Start"\n  href="/a"\n>\n\nText\n\n</Card>', "Start\n\nText"),
    ('<Tabs>\n  <Tab\n    title="A"\n  >\n    *Text*\n  </Tab>\n</Tabs>', "  A\n    Text"),
    ("Press <Tab> twice.\n\n<Tab>\nText\n</Tab>", "Press <Tab> twice.\n\nText"),
    ("<span>10</span><span>20</span>", "10 20"),
    (
        "- *a*\n\n  {{< highlight c >}}\n  *b* c\n\n  *d*\n  {{< /highlight >}}\n\n  *e*",
        "- a\n\n  highlight: c\n  *b* c\n\n  *d*\n\n  e",
    ),
    (":::{code-block} c\na = *b* c\n:::", "code-block: c\na = *b* c"),
    ("> [!NOTE]\n> Text", "> NOTE\n> Text"),
    (
        f"<Tabs>\n<Tab>\n{TABLE}</Tab>\n<Tab>\nText\n</Tab>\n</Tabs>",
        f"{TABLE}\nText",
    ),
]

KEPT = [
    "snake_case_name, 2 * 3 * 4, 2*3*4, a*b + c*d and 2**8 or 2**9",
    "`__init__`, __init__.py, obj.__dict__ and `` a`*b* ``",
    "https://a.org/_b_/c and ~~struck~~",
    "a[i][j], [x], - [ ] and handlers[i](event)",
    "[ERROR]: timeout",
    "Text[^1]\n\n[^1]: https://a.org",
    "List<String>, Vec<U>, Box<Link>, <your-key>, <host:port> and <Enter>",
    "Give <path> or <source> to the <table> and <p> elements, if a <b and c> d",
    "<script> has been read\n\n    *code*",
    "<dependency>\n  <version>1</version>\n</dependency>",
    "Put it between <script> and </script> tags",
    r"$a_1 * b_2 *c* \{x\}$, $ \alpha_{1}\,b_{2} $, \(x_1 \cdot y_1\) and $$a *b* c$$",
    "$$\na *b* \\\\ c\n$$",
    "AT&T, a &b; c, ?x=1&copy=2, C:\\Users and run \\\nnext",
    "The set {a=1}, {.items} or {#1}, {{ _a_ }} and {{< param version >}}",
    "{% if a %}\nText\n{% endif %}",
    "# C#\n\n## The set {a, b}",
    "```md\n*a* [b](c)\n```\n\n    *d* &amp;",
    "- a\n\n  ```\n  *b*  <br>\n\n\n  ```\n\n      *c*\n\n> ~~~\n> [d](e)\n> ~~~",
    "{{< highlight c >}}\n*a* b\n{{< /highlight >}}",
    "```\n[a]: /b\n```\n\n[a]",
    "{% highlight c %}\n*a* b\n\n*c* \\_d\n{% endhighlight %}",
    "10**6** litres",
    "Match src/*/a, lib/*/b, log_*, tmp_*, *.tar.* and app-*, db-*.",
    'COUNT(*), SUM(*), or "*" and "*"',
    r"%APPDATA%\Code\_cache, C:\.ssh, \\server and C:\Program Files\.config",
    "Use *.js and build*.",
    r"~\.aws or %APPDATA%\.minecraft",
    "## Colour [#fff]",
    "__all__, __FILE__, __post_init__ and __proto__",
    "{{ domxref }}, {{optional_inline}}, {{ format('a') }} and <|endoftext|>",
    "## Fix the leak [#123]\n\n## How to [edit]ors\n\n## a[#b]",
    TABLE + "| <Yes /> | <Badge /> |",
    "<!-- *kept* by request -->",
    TABLE + "| *c | d* |",
]


@pytest.mark.parametrize(("text", "expected"), STRIPPED)
def test_markup_goes(text, expected):
    assert strip(text) == expected


@pytest.mark.parametrize("text", KEPT)
def test_what_only_looks_like_markup_stays(text):
    assert strip(text) == text
