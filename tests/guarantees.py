"""The product's guarantees as one oracle, written apart from the code that it checks."""

import hashlib
import re
from bisect import bisect_right
from itertools import accumulate

from markdown_it import MarkdownIt

from crumbsplit.markdown.titles import plain_title, read_heading

COMMONMARK = MarkdownIt("commonmark", {"maxNesting": 250}).enable("table")
# Dialect lines change what is a block, so stock markdown-it is no judge of such a text.
DIALECT = re.compile(
    r"(?m)^[-+*>\d.) \t]*(?:!!!|\?\?\?|===[+!]* |:::|///|\{\{|\$\$|\\\[|\\begin|</?(?:[A-Z]|details"
    r"|summary)|\[.*\]:)|\f|\}---|Page ?Break|\A\ufeff*(?:---|\+\+\+)"
)


def storable(text):
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def normal(text):
    return storable(text).replace("\r\n", "\n").replace("\r", "\n")


def solid(text):
    return "".join(storable(text).split())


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
    holders = [holder for chunk in result.chunks for holder in (chunk, *chunk.duplicates)]
    titles = {title for holder in holders for title in holder.breadcrumbs}
    for entry in result.removed:  # a heading that lost a payload is still one heading
        if entry.reason == "data_uri":
            covered[entry.start : entry.end] = b"\2" * (entry.end - entry.start)
    for gap in re.finditer(b"[\0\2]+", bytes(covered)):
        left = "".join(text[at] for at in range(*gap.span()) if not covered[at])
        left = normal(left).replace("\f", "\n")
        assert _only_known_headings(left, titles, options), f"vanished: {left!r}"


def _only_known_headings(left, titles, options):
    lines = []
    for line in left.split("\n"):
        if not line.strip(" \t") or (not lines and not line.strip()):
            continue
        is_atx = re.match(r" {0,3}#{1,6}(\s|$)", line)
        is_underline = re.fullmatch(r" {0,3}(=+|-+)\s*", line)
        if is_atx or (lines and is_underline):
            if is_atx and not all(_is_known_bold(bold, titles, options) for bold in lines):
                return False
            while not is_atx and len(lines) > 1 and _is_known_bold(lines[0], titles, options):
                if read_heading("\n".join([*lines, line.rstrip()]))[1] in titles:
                    break
                del lines[0]
            heading = line.rstrip() if is_atx else "\n".join([*lines, line.rstrip()])
            if read_heading(heading)[1] not in titles:
                return False
            lines = []
        else:
            lines.append(line)
    return all(_is_known_bold(line, titles, options) for line in lines)


def _is_known_bold(line, titles, options):
    return not line.strip() or (options.infer_headings and plain_title(line) in titles)


def nothing_is_rewritten(text, result, options):
    for chunk in result.chunks:
        parts = [text[start:end] for start, end in chunk.spans]
        assert chunk.content_only.strip()
        assert solid(chunk.content_only) == solid("".join(parts))
        assert chunk.text.endswith(chunk.content_only)
        assert chunk.id == hashlib.md5(chunk.content_only.encode()).hexdigest()
        if not (chunk.type == "table" and options.oversized == "split"):
            assert all(normal(part).strip() in chunk.content_only for part in parts)


def protected_blocks_are_whole(text, result, options):
    if DIALECT.search(normal(text)):
        return
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    starts = list(accumulate(map(len, lines), initial=0))
    holders = [holder for chunk in result.chunks for holder in (chunk, *chunk.duplicates)]
    spans = sorted(span for holder in holders for span in holder.spans)
    reach = list(accumulate((end for _, end in spans), max))
    for token in COMMONMARK.parse(text.lstrip("\ufeff")):
        if token.type not in ("fence", "code_block", "table_open"):
            continue
        start, end = starts[token.map[0]], starts[token.map[1]]
        block = text[start:end]
        start, end = end - len(block.lstrip("\ufeff").lstrip()), start + len(block.rstrip())
        is_removed = any(entry.start < end and start < entry.end for entry in result.removed)
        may_be_split = options.oversized == "split" and (
            options.length_function("\n\n" + block) > options.max_size * 2 // 3 - 2
            or re.search("<table|<figure", text)  # it may lie within a larger HTML block
        )
        if start < end and not is_removed and not may_be_split:
            index = bisect_right(spans, (start, len(text) + 1))
            assert index and reach[index - 1] >= end, f"cut: {block!r}"


def sizes_hold(result, options):
    for chunk in result.chunks:
        assert chunk.oversized == (options.length_function(chunk.text) > options.max_size)
        assert not (chunk.oversized and (options.oversized == "split" or chunk.type == "text"))


def ids_are_distinct(result, options):
    assert len({chunk.uuid for chunk in result.chunks}) == len(result.chunks)
    if options.dedup == "exact" and options.dedup_window is None:
        assert len({chunk.id for chunk in result.chunks}) == len(result.chunks)
