"""Which repeats within a document are copies, and which say something."""

import pytest

from crumbsplit import dedup_markdown
from tests import properties
from tests.helpers import blocks, fence, prose, table

ANSWER = prose(200, "refund")
STEPS = [prose(160, word) for word in ("wash", "rinse", "drain")]  # just long enough to go


def cleaned(*parts, **options):
    return properties.dedup_is_sound(blocks(*parts), **options).text


MEANINGFUL = {
    "answer": ("Can I return it?", ANSWER, "What if it breaks?", ANSWER, "Is it red?", "No."),
    "last answer": ("Q: I lost it.", ANSWER, "Q: It broke.", ANSWER),
    "long answer": ("Can I return it?", *STEPS, "*What if it breaks?*", *STEPS),
    "long answer, later": ("返品は？", "はい。", *STEPS, "故障は？", "いいえ。", *STEPS),
    "long answer to a name": ("Ann: It is late.", *STEPS, "Bo: It is lost.", *STEPS),
    "step": ("Add the dye.", STEPS[0], "Add the fixer.", STEPS[0], "Mount it."),
    "two long steps": ("Dye it.", prose(900), ANSWER, "Fix it.", prose(900), ANSWER, "Done."),
    "three short steps": ("Dye it.", *STEPS[:2], prose(159), "Fix it.", *STEPS[:2], prose(159)),
    "labelled steps": ("On Linux", *STEPS, ANSWER, "On macOS", *STEPS, ANSWER),
    "bold steps": ("**Cats.** Be calm.", *STEPS, "**Dogs.** Be firm.", *STEPS),
    "refrain": ("First verse.", ANSWER, "Second verse.", ANSWER, "Third verse.", ANSWER),
    "table": ("We measured it in May.", table(200), "We measured it in June.", table(200)),
    "tabs": ('<tab id=a>', fence(9), *STEPS, "</tab>", '<tab id=b>', fence(9), *STEPS, "</tab>"),
    "speaker": ("### A", "Go.", "### B", "Yes", "### A", "Stop.", "### B", "No", "### B", "Yes"),
    "one reply": ("### A", "Go.", "### B", ANSWER, "### A", "Stop.", "### B", ANSWER),
    "long reply": ("### A", "Go.", "### B", *STEPS, "### A", "Stop.", "### B", *STEPS),
    "one prompt": ("### A", "Go on.", "### B", "One.", "### A", "Go on.", "### B", "Two."),
    "many askers": ("### Al", "Is it?", "### Bot", "Yes", "### Cy", "May I?", "### Bot", "Yes"),
    "many asked": ("### Bot", "Ready?", "### Al", "Yes", "### Bot", "Ready?", "### Cy", "No"),
    "flat questions": ("## Is it?", "## Answer", "Yes", "## May I?", "## Answer", "Yes"),
    "series": ("## Lot 1", "Oak.", "## Result", "Pass", "## Lot 2", "Elm.", "## Result", "Pass"),
    "short echo": ("Knock.", "Knock.", "Who is there?"),
}  # fmt: skip


@pytest.mark.parametrize("kind", MEANINGFUL)
def test_a_repeat_that_says_something_stays(kind):
    assert cleaned(*MEANINGFUL[kind]) == blocks(*MEANINGFUL[kind])


@pytest.mark.parametrize("kind", MEANINGFUL)
def test_any_text_written_twice_in_a_row_comes_out_once(kind):
    parts = ("# Title", ANSWER.upper(), *MEANINGFUL[kind])
    assert cleaned(*parts, *parts, *parts) == blocks(*parts)


def test_a_copy_right_after_its_original_goes_from_the_floor_on():
    one, two = prose(60), prose(60, "pot")
    assert cleaned("Hi.", one, two, one, two, "End.") == blocks("Hi.", one, two, "End.")
    assert cleaned(one, two, one, two, min_chars=121) == blocks(one, two, one, two)
    assert cleaned(ANSWER, "Then.", ANSWER, ANSWER) == blocks(ANSWER, "Then.", ANSWER)


def test_a_long_run_goes_but_not_the_question_that_ends_it():
    assert cleaned(*STEPS, "New.", *STEPS, "End.") == blocks(*STEPS, "New.", "End.")
    assert cleaned("Hi.", *STEPS, "Why?", "So.", "## A", "## B", *STEPS).count(STEPS[0]) == 2
    parts = ("Intro.", *STEPS, "Dry?", "No.", "Intro.", *STEPS, "Dry?", "Yes.")
    assert "Dry?\n\nYes." in cleaned(*parts)


@pytest.mark.parametrize("titles", [("Hours", "Prices", "Dogs"), ("Part 1", "Part 2", "Part 3")])
@pytest.mark.parametrize("again", range(3))
def test_a_whole_section_goes_at_any_size_and_distance(titles, again):
    sections = [f"## {title}\n\nOn {title}." for title in titles]
    assert cleaned(*sections, sections[again], "## End") == blocks(*sections, "## End")


@pytest.mark.parametrize("kind", [kind for kind in MEANINGFUL if kind != "tabs"])
def test_every_repeated_block_goes_when_asked(kind):
    left = cleaned(*MEANINGFUL[kind], across_headings=True, min_chars=0).strip().split("\n\n")
    bodies = [block for block in left if not block.startswith("#")]
    assert len(bodies) == len(set(bodies))


def test_thousands_of_copies_leave_one():
    assert dedup_markdown(blocks(*STEPS * 3000)).text == blocks(*STEPS)


def test_a_copy_stays_where_it_keeps_an_opening_list_from_the_next():
    parts = ("# A", *STEPS, "# B", "- one", *STEPS, "- two")
    assert cleaned(*parts, across_headings=True) == blocks(*parts)
