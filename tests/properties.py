"""Checks that the property tests and the fuzzer share."""

from crumbsplit import dedup_markdown
from crumbsplit.markdown.blocks.parser import parse_all
from crumbsplit.markdown.blocks.scanner import scan
from crumbsplit.markdown.reading import read_verbatim
from crumbsplit.markdown.source import read_source


def scanner_is_exact(text):
    text = read_source(text)[0].text
    assert [(b.kind, b.span) for b in scan(text)] == [(b.kind, b.span) for b in parse_all(text)]


def dedup_is_sound(text, **options):
    result = dedup_markdown(text, **options)
    assert dedup_markdown(text, **options) == result
    assert dedup_markdown(result.text, **options).text == result.text
    assert (result.text == text) == (not result.removed)
    if result.removed:
        assert _blocks(result.text, []) == _blocks(text, result.removed)
    for entry in result.removed:
        assert set(text[entry.start : entry.end].split()) <= set(text[slice(*entry.kept)].split())
        assert entry.kept[0] < entry.start
    return result


def _blocks(text, removed):
    document = read_verbatim(text)
    source = document.source
    return [
        (block.kind, source.text[block.start : block.end])
        for block in document.blocks
        if not any(entry.start <= source.extent(*block.span)[0] < entry.end for entry in removed)
    ]
