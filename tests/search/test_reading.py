"""`read` gives the source as it was written. The oracle here knows nothing of our reader."""

import json
import re
from io import StringIO

import pytest

from crumbsplit.search.reading import SourceText
from crumbsplit.sync.contents import contents_of
from tests.helpers import blocks, fence, prose, read, table
from tests.search.test_library import library_of

MAY_BE_MISSING = re.compile(
    r"\A\ufeff?(---|\+\+\+)\s*\n.*?\n\1|\ATitle:.*?Markdown Content:"  # front matter
    r"|<!--.*?-->|\{/\*.*?\*/\}|\{%-? *comment.*?endcomment *-?%\}"
    r"|^\{\d+\}-+$|^-+ end of page[^\n]*|^\W*page \d+\W*$"
    r"|data:[\w/+.-]*;base64,[\w+/=]*",  # a picture's bytes are no text
    re.DOTALL | re.MULTILINE | re.IGNORECASE,
)


def lost_words(source, shown):
    at, lost = 0, []
    for word in MAY_BE_MISSING.sub(" ", source).split():
        found = shown.find(word, at)
        at = max(at, found)
        lost += [word] * (found < 0)
    return lost


def test_the_oracle_misses_a_label_and_not_a_comment():
    assert lost_words('<!-- a -->\n=== "Linux"\n\nrm', "rm") == ["===", '"Linux"']


def source_text(name, source, loaded):
    """`loaded` gains the size of each batch that is loaded."""
    out = StringIO()
    contents = contents_of(out, name, source, None, {}, False)
    saved = out.getvalue()

    def load(batch):
        loaded.append(batch[2] - batch[1])
        return json.loads(saved[batch[1] : batch[2]])

    return SourceText(name, [(0, contents, load)], None)


def test_read_loses_no_word_of_the_corpora(data):
    paths, lost = sorted(data.glob("corpus/*/docs/**/*.md")), {}
    for path in paths:
        source = read(path)
        text = source_text(path.name, source, [])
        if words := lost_words(source, text.read(text.find("", None), None, 10**9).text):
            lost[path.relative_to(data).as_posix()] = words[:9]
    assert len(paths) > 1000 and not lost


@pytest.mark.parametrize(
    "wrapped",
    [
        '=== "Linux"\n\n' + re.sub("(?m)^", "    ", fence(20)),
        '!!! danger "Never in production"\n\n' + re.sub("(?m)^", "    ", fence(20)),
        blocks("<Tabs>\n<Tab title='Free'>", table(300), "</Tab>\n</Tabs>").strip(),
        blocks("{% if enterprise %}", fence(20), "{% endif %}").strip(),
        "<script>\nrun()\n</script>",
    ],
)
def test_a_section_is_read_to_its_end_with_its_labels(tmp_path, wrapped):
    section = blocks("## Reset", "Mind this.", wrapped)
    library = library_of(tmp_path, {"a.md": f"{section}\n## Next\n\nMore."})
    assert library.read("a.md#reset").text == section.strip()


def parts(count):
    return "".join(
        f"## Part {n % 7 and n}\n\n<!-- draft {n} -->\n\nOf topic{n}, café.\n\n"
        f"{prose(90 * (n % 9 + 1))}\n\n"
        for n in range(count)
    )


def test_a_section_of_a_long_file_loads_little_of_it():
    source, loaded = parts(3000), []
    text = source_text("a.md", source, loaded)
    assert "topic2900," in text.read(text.find("part-2900", None), None, 4000).text
    assert "more characters" in str(text.read(text.find("part-2900", None), None, 200))
    assert sum(loaded) < len(source) / 10


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("stretch", [1, 37])
def test_the_batches_change_no_answer(tmp_path, monkeypatch, stretch, newline):
    def answers(name):
        (tmp_path / name).mkdir()
        library = library_of(tmp_path / name, {"a.md": source})
        found = [library.search(f"topic{n} cafe", budget=700) for n in range(20)]
        addresses = ["a.md", "a.md#@900", *(one.passages[0].metadata["address"] for one in found)]
        return found, [library.read(one, budget=size) for one in addresses for size in (300, 10**5)]

    source = f"---\ntitle: Kiln\n---\n{parts(20)}".replace("\n", newline)
    whole = answers("whole")
    monkeypatch.setattr("crumbsplit.sync.contents._STRETCH", stretch)
    monkeypatch.setattr("crumbsplit.sync.batches._ITEMS", 3)
    assert answers("batched") == whole


def test_a_section_that_fits_is_whole_after_many_blank_lines(tmp_path):
    library = library_of(tmp_path, {"a.txt": "\n" * 390 + "Oil the gauge, and the hinge."})
    assert library.read("a.txt", budget=200).text == "Oil the gauge, and the hinge."


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_line_ends_do_not_turn_a_comment_into_a_sample_or_back(bom, newline):
    source = blocks("```\n<!-- a -->\n```", "Oil <!-- secret --> it.", "    <!-- b -->")
    text = source_text("a.md", bom + source.replace("\n", newline), [])
    assert re.findall(r"<!-- (\w+)", text.read(text.find("", None), None, 999).text) == ["a", "b"]


def test_a_span_that_runs_past_its_document_ends_with_it():
    assert source_text("a.md", "Oil it.", []).spans_of([(4, 50), (8, 50)]) == [(4, 7)]
