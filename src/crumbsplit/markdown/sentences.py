"""Where sentences begin, and whether a full stop only ends an abbreviation, in any language."""

from collections.abc import Iterator
from functools import lru_cache

from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import is_terminal

_REACH = 24
_ENGLISH = compile_pattern(r"\b(?:[Tt]he|and|that|with|you)\b")
_ENGLISH_REACH = 200
_LAST_WORD = compile_pattern(
    r"(?:\A|[\s(\[*_\"'„“«/])"
    r"((?:[^\W\d_]{1,3}\.)*[^\W\d_]{1,12}+|(?:[AaIi]m|zum|vom|de[mnrs])[ ]\d\d?)\.\Z"
)
# No sentence ends in these, and none is a word of another language.
_LEAD_ON = frozenset(
    word
    for words in (
        "approx appr incl excl esp resp cf viz vs e.g i.e govt avg attn misc equiv eqn assoc",
        "bzw ggf inkl exkl evtl vgl zzgl abzgl bzgl sog bspw insb allg abb z.b d.h u.a z.t",
        "einschl ehem insg anm kap öff techn",
        "p.ex mme mlle aprox pág núm sra srta avda p.ej dña dott sig.ra avv réf",
        "bijv bijz blz evt o.a t.o.v m.b.t t.ex bl.a f.eks dvs esim",
        "np tzw tzn m.in godz např tzv örn bkz напр т.е т.к т.н ул проф доп англ π.χ",
    )
    for word in words.split()
)
_MAY_LEAD_ON = frozenset({"max", "tel", "vol", "qty", "figs", "gem", "geb", "pag", "им", "ок"})
# sentencex lists abbreviations by language. These lists hold few words of other languages,
# and English text is spared even those.
_LANGUAGES = ("de", "fr", "es", "pt", "pl", "cs", "fi", "ru", "uk", "bg", "el")
_SHAPE = compile_pattern(
    r"[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]*+|[бвгджзклмнпрстфхцчшщ]++"  # no vowel
    r"|\w+(?:[bcgkptz][lr]|hrl)"  # no word ends so: "inkl", "Hauptstr"
    r"|(?:\w{1,3}\.)++\w{1,3}"
    r"|\w++[ ]\d++"  # a German ordinal: "am 3"
)
_SHORT_WORD = 4
_GOES_ON = compile_pattern(r"[^\S\n]*+(?:(?P<figure>[$€£§]|\d++(?![.)]\s))|(?P<letter>\w))")
# Any sign beyond ASCII may be a sentence's mark. The group is where the sentence would end.
SENTENCE_MARK = compile_pattern(
    r"""[.!?\u0589-\U0010ffff](?<![\w\s])["'”’»)\]）」』*_]*+(?:(?<![ -~])|(?![ -~])|(?=[ ]))()"""
)
_ONLY_MARKER = compile_pattern(r"(?m)^[-+*> \t]*+\w{1,3}+\.\Z")  # "2." is no sentence
_NEXT_SIGN = compile_pattern(r"\s*+(.?)")
# PDF converters put a blank line after each printed line.
BLANK_LINE_IN_SENTENCE = compile_pattern(r"\n\n(?<=[\w,-]\n\n)(?=[a-zß-ÿа-я]++[ ,.;])")


def _is_abbreviation(word: str, text: str, end: int) -> bool:
    """Whether the sentence surely goes on after the word whose full stop stands before `end`."""
    return word.lower() in _LEAD_ON or (_goes_on(text, end) and _looks_cut(word, text, end))


def may_be_abbreviation(text: str, end: int) -> bool:
    """Whether the word before `end`, or what follows it, makes that a poor place for a cut."""
    word = _word_before(text, end)
    if word.lower() in _LEAD_ON or (0 < len(word) <= _SHORT_WORD and _goes_on(text, end)):
        return True
    return bool(word) and _looks_cut(word, text, end)


def _word_before(text: str, end: int) -> str:
    found = text[end - 1 : end] == "." and _LAST_WORD.search(text, max(end - _REACH, 0), end)
    return found[1] if found else ""


def _goes_on(text: str, end: int) -> bool:
    found = _GOES_ON.match(text, end, end + _REACH)
    return found is not None and bool(found["figure"] or found["letter"].islower())


def _looks_cut(word: str, text: str, end: int) -> bool:
    if word.isupper() or word == "etc":  # these end sentences as often as not
        return False
    if word.lower() in _MAY_LEAD_ON or _SHAPE.fullmatch(word):
        return True
    return not _ENGLISH.search(text, max(end - _ENGLISH_REACH, 0), end) and _is_listed(word)


@lru_cache(maxsize=4096)
def _is_listed(word: str, following: str = "Two", languages: tuple[str, ...] = _LANGUAGES) -> bool:
    import sentencex

    return any(len(sentencex.segment(name, f"One {word}. {following}")) == 1 for name in languages)


def ends_sentence(text: str, mark: int, end: int) -> bool:
    """Whether a match of `SENTENCE_MARK` that runs from `mark` to `end` does."""
    following = _NEXT_SIGN.match(text, end)
    assert following
    if not is_terminal(text[mark]) or is_terminal(following[1]):
        return False
    if text[mark] != ".":
        return not (text[mark].isascii() and following[1].islower() and end > mark + 1)
    if following[1].islower() or _ONLY_MARKER.search(text, max(mark - _REACH, 0), mark + 1):
        return False
    word = _word_before(text, mark + 1)
    if not word or "\n\n" in following[0]:
        return True
    is_initial = len(word) == 1 and word.isupper()
    if is_initial or _is_listed(word, "Smith", ("en",)):  # it ends one only before "The" and such
        return not _is_listed(word, text[following.start(1) : end + _REACH], ("en",))
    return not _is_abbreviation(word, text, mark + 1)


def sentence_starts(text: str, low: int, high: int) -> Iterator[int]:
    for found in SENTENCE_MARK.finditer(text, low, high):
        following = _NEXT_SIGN.match(text, found.end(), high)
        if following and following[1] and ends_sentence(text, *found.span()):
            yield following.start(1)
