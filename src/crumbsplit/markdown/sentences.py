"""Where sentences begin."""

from collections.abc import Iterator

from crumbsplit.markdown.abbreviations import is_abbreviation
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.marks import with_plain_stops

_ONLY_MARKER = compile_pattern(r"(?:\A|\n)[-+*> \t]*+(?:\w{1,3}[.)])?\s*+\Z")
_SENTENCE_WINDOW = 20_000


def sentence_starts(body: str) -> Iterator[int]:
    import sentencex

    start = 0
    while start < len(body):
        # sentencex takes quadratic time over a run of backticks.
        window = with_plain_stops(body[start : start + _SENTENCE_WINDOW]).replace("```", "___")
        ends = [found["end_index"] for found in sentencex.get_sentence_boundaries("en", window)]
        for end in ends[:-1]:
            tail = window[max(end - 24, 0) : end]
            if _ONLY_MARKER.search(tail):  # "2." is no sentence
                continue
            if "\n\n" in tail or not is_abbreviation(window, end - len(tail) + len(tail.rstrip())):
                yield start + end
        start += len(window)
