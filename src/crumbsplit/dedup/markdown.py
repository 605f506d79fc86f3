"""Section dedup on its own: Markdown in, Markdown out."""

from crumbsplit.dedup.chunks import warn_if_mostly_repeats
from crumbsplit.dedup.sections import MIN_CHARS, drop_repeated_sections
from crumbsplit.errors import check_choice, check_int, check_type
from crumbsplit.markdown.document import Document
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.reading import read_verbatim
from crumbsplit.options import DedupMode
from crumbsplit.result import DedupResult, Stats

_REST_OF_LINE = compile_pattern(r"[^\S\r\n]*+(?:\r\n|\r|\n|\Z)")
_BLANK_LINES = compile_pattern(r"(?:[ \t]*+(?:\r\n|\r|\n))*+")
_NEWLINE = compile_pattern(r"\r\n|\r|\n")


def dedup_markdown(
    text: str,
    mode: DedupMode = "exact",
    min_chars: int = MIN_CHARS,
    across_headings: bool = False,
) -> DedupResult:
    """Drop repeated passages from Markdown. Text without repeats comes back unchanged.

    Args:
        mode: `"exact"`, or `"off"` to only count the blocks.
        min_chars: A copy right after its original goes once it is this long, and a run of three
            blocks elsewhere at four times this. A whole repeated section goes at any length.
        across_headings: Drop every repeat of `min_chars`, under any heading, label or question.
    """
    check_type("text", text, str)
    check_choice("mode", mode, DedupMode)
    check_int("min_chars", min_chars, least=0)
    check_type("across_headings", across_headings, bool)
    document = read_verbatim(text)
    document, repeats = drop_repeated_sections(document, None, mode, min_chars, across_headings)
    cleaned = _without_dropped(text, document) if repeats.blocks else text
    chars_removed = len(text) - len(cleaned)
    warn_if_mostly_repeats(None, chars_removed, len(text))
    stats = Stats(mode, len(document.blocks), repeats.blocks, chars_removed)
    removed = sorted(repeats.removed, key=lambda entry: entry.start)
    return DedupResult(cleaned, stats.section_metrics(), removed)


def _without_dropped(text: str, document: Document) -> str:
    """Cut whole lines out of the caller's text, leaving a blank line where they stood."""
    first_newline = _NEWLINE.search(text)
    newline = first_newline[0] if first_newline else "\n"
    parts, position = [], 0
    for before, after in document.gaps():
        assert before  # a first block repeats nothing
        end = document.source.extent(*before.span)[1]
        line = _REST_OF_LINE.match(text, end)
        end = line.end() if line else end
        if after:
            blank = _BLANK_LINES.match(text, end)
            parts.append(text[position:end] + ((blank and blank[0]) or newline))
            position = document.source.extent(*after.span)[0]
        else:
            parts.append(text[position:end])
            position = len(text)
    return "".join(parts) + text[position:]
