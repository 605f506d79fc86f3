import pytest
from markdown_it import rules_block

from benchmarks.shapes import SHAPES
from crumbsplit import LimitError
from crumbsplit.markdown import source
from tests import guarantees
from tests.helpers import markdown_chunker, split

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{level}: &a{level} [{f'*a{level - 1}, ' * 9}]\n" for level in range(1, 10)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">" * 5000 + " deep", "200 quotes deep"),
        ("- " * 5000 + "deep", "100 lists"),
        (f"---\n{ALIAS_BOMB}---\n", "aliases that expand"),
        ("---\na: &a [*a]\n---\n", "aliases that expand"),
        ("---\na: " + "[" * 50_000 + "\n---\n", "nests more than 100"),
        ("+++\na = " + "[" * 50_000 + "\n+++\n", "nests more than 100"),
        ("+++\n" + "a." * 10_000 + "b = 1\n+++\n", "nests more than 100"),
        ("+++\n[" + "'a' . " * 10_000 + "b]\n+++\n", "nests more than 100"),
        ("---\na: " + "b" * 1_000_001 + "\n---\n", "longer than 1,000,000"),
    ],
    ids=range(9),
)
def test_input_past_a_limit_is_refused(text, message):
    with pytest.raises(LimitError, match=message):
        split(text)


def test_text_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(source, "MAX_CHARS", 10)
    with pytest.raises(LimitError, match="Divide it"):
        split("x" * 11)


@pytest.mark.parametrize("marker", ["> ", "- "])
def test_deep_nesting_within_the_limit_loses_nothing(marker):
    chunks = split(marker * 99 + "deep\n\n# After\n\nText.")
    assert chunks[0].content_only.endswith("deep") and chunks[1].breadcrumbs == ("After",)


@pytest.mark.parametrize("shape", SHAPES)
def test_guarantees_hold_on_extreme_shapes(shape):
    guarantees.check_all(SHAPES[shape](1500), markdown_chunker(oversized="split"))


def test_a_huge_heading_is_text_and_so_is_not_repeated_in_every_record():
    title = " ".join(f"word{number}" for number in range(1000))
    chunks = markdown_chunker().split(f"# {title}\n\n## A\n\nOne.\n\n## B\n\nTwo.").chunks
    assert [chunk.breadcrumbs for chunk in chunks[-2:]] == [("A",), ("B",)]
    assert " ".join(chunk.text for chunk in chunks[:-2]) == f"# {title}"


@pytest.mark.parametrize("unit", ["> # h\nb\n", "> ```\nb\n", "> > # h\n> b\n"])
def test_quotes_that_end_early_are_not_read_again_and_again(unit, monkeypatch):
    stock, lines_offered = rules_block.blockquote, []

    def counted(state, line, end, silent):
        lines_offered.append(0 if silent else end - line)
        return stock(state, line, end, silent)

    monkeypatch.setattr(rules_block, "blockquote", counted)
    markdown_chunker().split(unit * 500 + "lazy")
    assert 1000 <= sum(lines_offered) < 50 * 1000


@pytest.mark.parametrize(("inner", "kind"), [(100, "math"), (101, "text")])
def test_a_formula_holds_a_limited_number_of_others(inner, kind):
    formula = "\\begin{align}\n" + "\\begin{cases} x \\end{cases} y\n" * inner + "\\end{align}"
    assert [chunk.type for chunk in markdown_chunker(max_size=9000).split(formula).chunks] == [kind]
