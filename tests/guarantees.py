"""The product's guarantees as one oracle. It imports nothing from the code that it checks."""

import hashlib
import re
import unicodedata
from bisect import bisect_right
from itertools import accumulate, pairwise

from tests import judge

# The ways to write a heading. Only these may be left out of both the chunks and `removed`.
HEADINGS = [
    re.compile(r"\s*#{1,6} *\n+\[.?\]\(.*\) *\n+(?P<title>.+)"),
    re.compile(r"\s*(?P<title><[hH]([1-6])\b(?s:.*?)</[hH]\2>)"),
    re.compile(r"\s*#{1,6}(?!\S)(?P<title>.*)"),
    re.compile(r"\s*(?P<title>.+(?:\n.+)*?)\n+ {0,3}(?:=+|-+)[^\S\n]*(?!.)"),
]
INFERRED_HEADINGS = [re.compile(r"\s*(?P<title>[*_]{2}.+)")]
# These removals change the lines around them, so the judge reads the text without them.
NOT_MARKDOWN = ("front_matter", "page_marker", "page_furniture")
START_A_FILE = ("front_matter", "byte_order_mark")
WHOLE_BLOCKS_ONLY = ("repeated_section", "boilerplate")


def storable(text):
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def normal(text):
    return storable(text).replace("\r\n", "\n").replace("\r", "\n")


def solid(text):
    return "".join(storable(text).split())


def plain(title):
    return unicodedata.normalize("NFKD", title)  # a raised digit is still that digit


def holders(result):
    return [holder for chunk in result.chunks for holder in (chunk, *chunk.duplicates)]


def check_all(text, chunker, result=None):
    result = result or chunker.split(text)
    nothing_vanishes(text, result, chunker.options)
    nothing_is_rewritten(text, result, chunker.options)
    protected_blocks_are_whole(text, result, chunker.options)
    sizes_hold(result, chunker.options)
    ids_are_distinct(result, chunker.options)
    return result


def nothing_vanishes(text, result, options):
    covered = bytearray(len(text))
    spans = [span for chunk in result.chunks for span in chunk.spans]
    for start, end in spans + [(entry.start, entry.end) for entry in result.removed]:
        assert 0 <= start < end <= len(text)
        covered[start:end] = b"\1" * (end - start)
    titles = {plain(title) for holder in holders(result) for title in holder.breadcrumbs}
    syntaxes = HEADINGS + INFERRED_HEADINGS * options.infer_headings
    for entry in result.removed:  # a heading that lost a payload is still one heading
        if entry.reason == "data_uri":
            covered[entry.start : entry.end] = b"\2" * (entry.end - entry.start)
    for gap in re.finditer(b"[\0\2]+", bytes(covered)):
        left = "".join(text[at] for at in range(*gap.span()) if not covered[at])
        left = re.sub(r"\n*\f\n*", "\n", normal(left))
        assert _only_known_headings(left, titles, syntaxes), f"vanished: {left!r}"


def _only_known_headings(left, titles, syntaxes):
    position, end = 0, len(left.rstrip())
    while position < end:
        readings = filter(None, (syntax.match(left, position) for syntax in syntaxes))
        known = next((found for found in readings if _is_known(found["title"], titles)), None)
        if not known:
            return False
        position = known.end()
    return True


def _is_known(heading, titles):
    """Whether some title has every word that a reader sees in the heading, in order."""
    if plain(heading.strip()) in titles:
        return True
    words = [plain(word) for word in judge.visible_words(heading)]
    return not words or any(_has_in_order(title, words) for title in titles)


def _has_in_order(title, words):
    for word in words:
        _, found, title = title.partition(word)
        if not found:
            return False
    return True


def nothing_is_rewritten(text, result, options):
    for chunk in result.chunks:
        parts = [text[start:end] for start, end in chunk.spans]
        assert chunk.content_only.strip()
        assert solid(chunk.content_only) == solid("".join(parts)), f"rewritten: {chunk!r}"
        assert chunk.text.endswith(chunk.content_only), f"rewritten text: {chunk!r}"
        assert chunk.id == hashlib.md5(chunk.content_only.encode()).hexdigest(), "rewritten id"
        if not (chunk.type == "table" and options.oversized == "split"):
            for part in parts:
                assert normal(part).strip() in chunk.content_only, f"rewritten spacing: {chunk!r}"


def protected_blocks_are_whole(text, result, options):
    spans = sorted(span for holder in holders(result) for span in holder.spans)
    reach = list(accumulate((end for _, end in spans), max))
    for kind, start, end in _protected_blocks(text, result):
        index = bisect_right(spans, (start, len(text) + 1))
        if index and reach[index - 1] >= end:
            continue
        block = text[start:end]
        may_be_split = options.oversized == "split" and (
            options.length_function("\n\n" + block) > options.max_size * 2 // 3 - 2
            or re.search("<table|<figure", text)  # it may lie within a larger HTML block
            or (kind == "table" and _has_page_breaks(text, result))  # or be a part of a table
        )
        assert may_be_split or _is_whole_but_for_removals(text, start, end, result), (
            f"cut {kind}: {block!r}"
        )


def _has_page_breaks(text, result):
    reasons = {entry.reason for entry in result.removed}
    return "\f" in text or bool(reasons & {"page_marker", "continued_table_header"})


def _protected_blocks(text, result):
    """Each of several joined files is read on its own."""
    markdown = _markdown_of(text, result)
    marks = [(e.start, e.end) for e in result.removed if e.reason in START_A_FILE]
    for (_, low), (high, _) in pairwise([(0, 0), *marks, (len(text), None)]):
        for kind, start, end in judge.protected_blocks(markdown[low:high]):
            yield kind, low + start, low + end


def _markdown_of(text, result):
    """The text at its own offsets, with blank lines for what is no part of the Markdown."""
    characters = list(text)
    for entry in result.removed:
        if entry.reason in NOT_MARKDOWN:
            characters[entry.start : entry.end] = "\n" * (entry.end - entry.start)
    return "".join(characters)


def _is_whole_but_for_removals(text, start, end, result):
    left, repeated = {at for at in range(start, end) if not text[at].isspace()}, set()
    for entry in result.removed:
        taken = range(max(entry.start, start), min(entry.end, end))
        if entry.reason in WHOLE_BLOCKS_ONLY:
            repeated.update(taken)
        else:
            left.difference_update(taken)
    return left <= repeated or any(
        all(any(low <= at < high for low, high in holder.spans) for at in left)
        for holder in holders(result)
    )


def sizes_hold(result, options):
    for chunk in result.chunks:
        size = options.length_function(chunk.text)
        assert chunk.oversized == (size > options.max_size), f"wrong flag at size {size}"
        may_be_over = options.oversized != "split" and chunk.type != "text"
        assert may_be_over or not chunk.oversized, f"size {size} is over the limit"


def ids_are_distinct(result, options):
    assert len({chunk.uuid for chunk in result.chunks}) == len(result.chunks), "shared uuid"
    if options.dedup == "exact" and options.dedup_window is None:
        assert len({chunk.id for chunk in result.chunks}) == len(result.chunks), "shared id"
