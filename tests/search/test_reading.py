"""`read` gives the source as it was written. The oracle here knows nothing of our reader."""

import re

import pytest

from crumbsplit.search.reading import SourceText
from crumbsplit.sync.contents import contents_of
from tests.helpers import blocks, fence, read, table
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


def test_read_loses_no_word_of_the_corpora(data):
    paths, lost = sorted(data.glob("corpus/*/docs/**/*.md")), {}
    for path in paths:
        source = read(path)
        text = SourceText(
            path.name, [(0, source, contents_of(path.name, source, None, {}, False))], None
        )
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
