"""What no chunk ends on."""

import pytest
import regex

from tests import guarantees
from tests.helpers import blocks, contents, fence, markdown_chunker, prose, split, table


def checked(text, **options):
    return [
        chunk.content_only
        for chunk in guarantees.check_all(text, markdown_chunker(**options)).chunks
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "Bringen Sie bitte den Ausweis bzw. Reisepass zum Termin mit.",
        "Der Preis gilt für alle Teile zzgl. Versand und Verpackung.",
        "Das Amt ist an der Hauptstr. Nummer zwölf im ersten Stock.",
        "Die Sitzung findet wieder am 3. Mai im großen Saale statt.",
        "The battery is full after approx. 90 minutes at the wall.",
        "Ask for the form at the Dept. Office on the second floor.",
        "The shelf will bear a load of max. 40 kilos when mounted.",
        "Le trajet à pied dure env. 20 minutes depuis la gare.",
        "La carta la firmó ayer la Sra. García en su despacho.",
        "Lo ha confermato ieri il dott. Rossi nel suo studio.",
        "Neem iets warms mee, bijv. Noorse sokken of een trui.",
        "Zabierz coś ciepłego, np. Kurtkę albo gruby sweter.",
        "Мы давно живём на ул. Ленина в самом центре города.",
        "Ta med något varmt, t.ex. Islandströjan eller en filt.",
        "A csomag súlya mindössze kb. 20 kiló lesz a végén.",
    ],
)
def test_a_sentence_that_fits_is_not_cut_at_an_abbreviation(sentence):
    text = f"It opens here. {sentence} It closes here."
    for max_size in range(len(sentence), len(text), 3):
        assert any(sentence in part for part in checked(text, max_size=max_size))


def test_a_sentence_that_cannot_fit_is_not_cut_at_an_abbreviation_either():
    text = " ".join(f"Teil {n} bzw. Stück" for n in range(20))
    for max_size in range(30, 60):
        assert not any(part.endswith("bzw.") for part in checked(text, max_size=max_size))


@pytest.mark.parametrize("word", ["npm", "HTML", "etc", "ms", "node"])
def test_a_sentence_may_end_in_a_word_that_looks_cut(word):
    first, second = f"All of it was done with {word}.", "Nothing else was needed for it."
    assert contents(f"{first} {second}", max_size=45) == [first, second]


def test_every_sentence_terminal_ends_a_sentence():
    marks = regex.findall(r"\p{Sentence_Terminal}", "".join(map(chr, range(0x20000))))
    assert "។" in marks
    for mark in marks:
        first, second = f"One two three four{mark}", f"Five six seven eight{mark}"
        chunks = split(f"{first} {second}", max_size=30)
        assert [chunk.content_only for chunk in chunks] == [first, second]
        assert not chunks[0].quality.ends_mid_sentence


@pytest.mark.parametrize("joint", [" ", "\n", "\n\n"])
@pytest.mark.parametrize("form", ["Is gate {} open?", "هل البوابة {} مفتوحة؟", "{}号门开着吗？"])
def test_a_question_stays_with_its_answer(form, joint):
    pairs = [f"{form.format(n)}{joint}Yes, it opens at {n} daily." for n in range(9)]
    for max_size in range(60, 140, 7):
        parts = checked(joint.join(pairs), max_size=max_size)
        assert all(any(pair in part for part in parts) for pair in pairs)


def test_a_labelled_answer_needs_no_question_mark():
    pairs = [f"**Q:** Gate {n} is shut.\n\n**A:** Ring the bell." for n in range(3)]
    assert checked(blocks(*pairs), target_size=20, min_size=10, max_size=100) == pairs


@pytest.mark.parametrize("mark", "?؟")
def test_questions_without_answers_are_cut_as_any_text(mark):
    questions = [f"What did you see on day {n}{mark}" for n in range(3)]
    assert checked(blocks(*questions), target_size=20, min_size=10, max_size=100) == questions


def test_a_table_answers_a_question():
    answered = f"What do they weigh?\n\n{table(300)}"
    assert checked(blocks(prose(150), answered)) == [prose(150), answered]


@pytest.mark.parametrize(
    ("earlier", "step"),
    [
        ("1. Plug it in.\n", "2. Copy the files:"),
        ("1. Plug it in.\n\n", "2. Copy the files.\n   - All of them."),
        ("- Plug it in.\n", "- Run the following."),
        ("Plug it in.\n\n", "**Step 2.** Copy the files."),
        ("Plug it in.\n\n", "2\\. Copy the files."),
    ],
)
def test_a_step_goes_with_its_code(earlier, step):
    text = f"{earlier}{step}\n\n{fence(20)}"
    assert checked(text) == [earlier.strip(), f"{step}\n\n{fence(20)}"]
    assert checked(text, bind=False) == [earlier + step, fence(20)]


@pytest.mark.parametrize("indent", ["", "   "])
def test_a_step_goes_with_code_in_the_running_text(indent):
    steps = "\n".join(f"{n}. Check valve {n} for leaks." for n in range(1, 8))
    code = indent + fence(2).replace("\n", "\n" + indent)
    for max_size in range(100, 260, 5):
        parts = checked(f"{steps}\n\n{code}", max_size=max_size, inline_size=90)
        assert parts[-1].endswith(f"7. Check valve 7 for leaks.\n\n{code}")


@pytest.mark.parametrize(
    "parts",
    [
        ["- `path` string\n- `mode` number", fence(20)],
        ["1. Plug it in.\n2. Wait.", table(300)],
        ["1. Run:\n\n   ```\n   one\n   ```", fence(20)],
    ],
)
def test_other_lists_keep_their_last_item(parts):
    assert checked(blocks(*parts)) == parts
