"""Where sentences begin."""

from collections.abc import Iterator

from crumbsplit.markdown.patterns import compile_pattern

_ONLY_MARKER = compile_pattern(r"(?:\A|\n)[-+*> \t]*+(?:\w{1,3}[.)])?\s*+\Z")
_SENTENCE_WINDOW = 20_000


def sentence_starts(body: str) -> Iterator[int]:
    import sentencex

    start = 0
    while start < len(body):
        # sentencex takes quadratic time over a run of backticks.
        window = body[start : start + _SENTENCE_WINDOW].replace("```", "___")
        ends = [found["end_index"] for found in sentencex.get_sentence_boundaries("en", window)]
        for end in ends[:-1]:
            if not _ONLY_MARKER.search(window[max(end - 24, 0) : end]):  # "2." is no sentence
                yield start + end
        start += len(window)
