"""The product's guarantees as one oracle. It imports nothing from the code that it checks."""

import hashlib
import html
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from functools import lru_cache
from itertools import accumulate, pairwise

from tests import judge

# The ways to write a heading. Only these may be left out of both the chunks and `removed`.
HEADINGS = [
    re.compile(r"\s*#{1,6} *\n+\[.?\]\(.*\) *\n+(?P<title>.+)"),
    re.compile(r"\s*(?P<title><[hH]([1-6])\b(?s:.*?)</[hH]\2>)"),
    re.compile(r"\s*#{1,6}(?!\S)(?P<title>.*)"),
    re.compile(r"\s*(?P<title>.+(?:\n.+)*?)\n+ {0,3}(?:=+|-+)[^\S\n]*(?!.)"),
    re.compile(r"\s*(?P<title>.+(?:\n.+)*?)\n+[ \t]+(?:=+|-+)[^\S\n]*(?!.)"),  # in a wrapper
]
INFERRED_HEADINGS = [re.compile(r"\s*(?P<title>[*_]{2}.+)")]
# These removals change the lines around them, so the judge reads the text without them.
NOT_MARKDOWN = ("front_matter", "page_marker", "page_furniture")
START_A_FILE = ("front_matter", "byte_order_mark")
# A heading that loses one of these is still one heading, with this in its place.
WITHIN_HEADINGS = {"data_uri": "", "page_marker": "\f"}
WHOLE_BLOCKS_ONLY = ("repeated_section", "boilerplate")
TAKEN_FROM_TEXT = ("duplicate_chunk", "byte_order_mark")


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


def check_all(text, chunker, result=None, source=None):
    result = result or chunker.split(text, source=source)
    nothing_vanishes(text, result, chunker.options)
    if result.format == "text":
        chunks_are_slices(text, result, source)
    else:
        if chunker.options.markup == "strip":
            only_markup_is_stripped(text, result)
        else:
            nothing_is_rewritten(text, result, chunker.options)
        protected_blocks_are_whole(text, result, chunker.options)
    sizes_hold(result, chunker.options)
    ids_hold(result, chunker.options)
    citations_hold(text, result)
    return result


def nothing_vanishes(text, result, options):
    covered = bytearray(len(text))
    spans = [span for chunk in result.chunks for span in chunk.spans]
    for start, end in spans + [(entry.start, entry.end) for entry in result.removed]:
        assert 0 <= start < end <= len(text)
        covered[start:end] = b"\1" * (end - start)
    titles = {plain(title) for holder in holders(result) for title in holder.breadcrumbs}
    syntaxes = HEADINGS + INFERRED_HEADINGS * options.infer_headings
    if result.format == "text":  # even a title's line stays
        syntaxes = []
    characters = list(text)
    for entry in result.removed:
        if entry.reason in WITHIN_HEADINGS:
            length = entry.end - entry.start
            covered[entry.start : entry.end] = bytes(length)
            characters[entry.start : entry.end] = [WITHIN_HEADINGS[entry.reason]] * length
    for gap in re.finditer(b"\0+", bytes(covered)):
        left = "".join(characters[gap.start() : gap.end()])
        left = re.sub(r"\n*\f[\n\f]*", "\n", normal(left))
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


def _has_in_order(text, parts):
    position = 0
    for part in parts:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True


def chunks_are_slices(text, result, source):
    """Plain text comes back as written. Only a sheet's header may stand in front of a slice."""
    assert not result.front_matter
    for entry in result.removed:
        assert entry.reason in TAKEN_FROM_TEXT, f"taken out: {entry!r}"
    is_sheet = (source or "").endswith((".csv", ".tsv"))
    header = re.match(r"[\ufeff\s]*([^\r\n]*)", text)[1]
    for chunk in result.chunks:
        start, end = chunk.spans[-1]
        content, own = chunk.content_only, storable(text[start:end])
        if is_sheet and content != own:
            assert content.removesuffix(own).strip() == header.strip(), f"rewritten: {chunk!r}"
        else:
            assert len(chunk.spans) == 1 and content == own, f"rewritten: {chunk!r}"


def nothing_is_rewritten(text, result, options):
    for chunk in result.chunks:
        parts = [text[start:end] for start, end in chunk.spans]
        assert solid(chunk.content_only) == solid("".join(parts)), f"rewritten: {chunk!r}"
        if not (chunk.type == "table" and options.oversized == "split"):
            for part in parts:
                assert normal(part).strip() in chunk.content_only, f"rewritten spacing: {chunk!r}"


def only_markup_is_stripped(text, result):
    """No letter is added, no visible word is lost, and code and maths stay as written."""
    seen = judge.without_markup(text)
    blocks = _protected_blocks(text, result)
    verbatim = [(start, end) for kind, start, end in blocks if kind in ("code", "math")]
    for chunk in result.chunks:
        content, spans = chunk.content_only, chunk.spans
        source = "".join(text[start:end] for start, end in spans)
        decoded = re.sub(r"&#?\w+;?", lambda found: found[0] + html.unescape(found[0]), source)
        assert Counter(filter(str.isalnum, content)) <= Counter(decoded), f"added: {chunk!r}"
        words = [word for start, end in spans for word in judge.WORD.findall(seen[start:end])]
        if "| Unnamed: " in text:  # a sheet, whose empty cells and columns pandas has named
            filler = r"(?<=\| )(?:NaN|Unnamed: \d+)(?= \|)"
            words = judge.WORD.findall(" ".join(re.sub(filler, "", seen[a:b]) for a, b in spans))
        assert _has_in_order(content, words), f"lost a word: {chunk!r}"
        parts = [text[max(a, low) : min(b, high)] for a, b in spans for low, high in verbatim]
        lines = [line.lstrip("> \t").strip() for part in parts for line in normal(part).split("\n")]
        assert _has_in_order(content, filter(None, lines)), f"rewritten code: {chunk!r}"
    for entry in result.removed:
        if entry.reason == "markup":
            assert not judge.WORD.search(seen, entry.start, entry.end), f"lost a word: {entry!r}"


def protected_blocks_are_whole(text, result, options):
    spans = sorted(span for holder in holders(result) for span in holder.spans)
    reach = list(accumulate((end for _, end in spans), max))
    for kind, start, end in _protected_blocks(text, result):
        index = bisect_right(spans, (start, len(text) + 1))
        is_prose = kind == "image" and options.markup == "strip"  # only its description is left
        if is_prose or (index and reach[index - 1] >= end):
            continue
        block = text[start:end]
        may_be_split = options.oversized == "split" and (
            options.length_function("\n\n" + normal(block)) > options.max_size * 2 // 3 - 2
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
        for kind, start, end in _judged(markdown[low:high]):
            yield kind, low + start, low + end


@lru_cache(maxsize=8)  # a text is checked under several settings, and parsing it is slow
def _judged(markdown):
    return list(judge.protected_blocks(markdown))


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


def ids_hold(result, options):
    assert len({chunk.uuid for chunk in result.chunks}) == len(result.chunks), "shared uuid"
    last_with = {}
    for chunk in result.chunks:
        assert chunk.content_only.strip()
        assert chunk.text.endswith(chunk.content_only), f"rewritten text: {chunk!r}"
        assert chunk.id == hashlib.md5(chunk.content_only.encode()).hexdigest(), "rewritten id"
        earlier, last_with[chunk.id] = last_with.get(chunk.id), chunk
        if earlier and options.dedup == "exact" and options.dedup_window is None:
            assert not _names(earlier, chunk.breadcrumbs), "shared id"
        for copy in chunk.duplicates:
            assert _names(chunk, copy.breadcrumbs), f"unnamed copy: {copy!r}"


def _names(chunk, path):
    """Whether the lines above a chunk's content stand for `path` too."""
    others = re.search("(?m)^Also in: (.*)", chunk.text.removesuffix(chunk.content_only))
    is_listed = others and f"; {' > '.join(path)}; " in f"; {others[1]}; "
    return is_listed or path in ((), chunk.breadcrumbs)


def citations_hold(text, result):
    """A section holds its chunks and no other's, and an anchor comes from the section's heading."""
    sections = {}
    line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text))]
    for chunk in result.chunks:
        first, last = chunk.spans[0][0], chunk.spans[-1][1] - 1
        lines = (bisect_right(line_starts, first), bisect_right(line_starts, last))
        assert lines[0] <= chunk.start_line <= chunk.end_line <= lines[1], f"lines: {chunk!r}"
        assert len(chunk.spans) > 1 or lines == (chunk.start_line, chunk.end_line)
        start, end = chunk.section_span
        # The headings that a shortened context line leaves out come before the section.
        is_shortened = " > ".join(chunk.breadcrumbs) not in chunk.text.removesuffix(
            chunk.content_only
        )
        # In plain text, so do the lines of titles that have no text of their own.
        titles_words = set(judge.WORD.findall(" ".join(chunk.breadcrumbs)))
        is_led = result.format == "text" and titles_words >= {
            *judge.WORD.findall(text[first:start])
        }
        floor = 0 if is_shortened or is_led else start
        assert all(floor <= a and b <= end for a, b in chunk.spans), f"outside: {chunk!r}"
        if chunk.anchor is None:
            continue
        sections[start, end] = chunk.breadcrumbs
        # A tab's label is a title with no anchor, so the heading may be any on the path.
        # The site drops tags that a title keeps as words, so a slug may have fewer letters.
        letters = re.sub(r"-\d+$|[\W_]", "", chunk.anchor)
        # Joined sections cite the heading that opens their text.
        headings = (syntax.match(normal(text[first : last + 1])) for syntax in HEADINGS)
        opening = next((found["title"] for found in headings if found), "")
        titles = (opening, *chunk.breadcrumbs)
        is_slug = any(_has_in_order(title.lower(), letters) for title in titles)
        # And it may keep the letters of a shortcode, which a title drops.
        is_slug = is_slug or ("{" in text[:end] and _has_in_order(text[:end].lower(), letters))
        own_id = rf"""[#("'=]{re.escape(chunk.anchor)}(?!\w)"""
        assert is_slug or re.search(own_id, storable(text[:end])), f"wrong anchor: {chunk!r}"
    for (start, end), path in sections.items():
        for chunk in result.chunks:
            is_footnote = "[^" in text[chunk.section_span[0] : chunk.section_span[0] + 2]
            if start <= chunk.spans[0][0] and chunk.spans[-1][1] <= end and not is_footnote:
                is_above = chunk.section_span[0] < start  # a bare heading's line is its parent's
                assert is_above or chunk.breadcrumbs[: len(path)] == path, f"foreign: {chunk!r}"
