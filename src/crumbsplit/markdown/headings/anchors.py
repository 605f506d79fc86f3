"""How to cite a section: its heading's anchor on the published site, and its range in the text."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import Final, NamedTuple
from unicodedata import category, normalize

from crumbsplit.markdown.blocks.kinds import Block
from crumbsplit.markdown.blocks.nested import NESTING_KINDS, protected_inside
from crumbsplit.markdown.headings.outline import TreeSection
from crumbsplit.markdown.headings.titles import read_heading, rendered_title
from crumbsplit.markdown.inline.reader import OTHER_ID
from crumbsplit.markdown.patterns import compile_pattern
from crumbsplit.markdown.source import Source

_TAG_ID = r"""<(?:a|span|[hH][1-6])\s[^<>]*?(?<![\w-])(?:id|name)=["']?(?P<tag>[^\s"'<>]++)"""
_ID_IN_HEADING = compile_pattern(
    r"(?<![$\w])\{(?:/\*|:)?[ ]*+(?:\.[\w-]++[ ]++)*+\#(?P<attribute>[^\s{}*\\]++)[^{}\n]*+\}"
    rf"[ #]*+(?:\n|\Z)|(?<!`){_TAG_ID}"
    r"|\[[¶#🔗\u200b\ue000-\uf8ff]?\]\([^()#\s]*+#(?P<permalink>[^\s()]++)"
    rf"|(?<=\S[ ])(?:{OTHER_ID})[ #]*+(?:\n|\Z)"
)
_ID_ABOVE = compile_pattern(rf"\((?P<label>[^\s()]++)\)=|{_TAG_ID}[^<>]*+>(?:</a>|</span>)?")
_NESTED_HEADING = compile_pattern(
    r"^(?:[ \t>]++|(?:[-+*]|\d{1,9}+[.)])[ ])*+(#{1,6}+[ ].++)", re.MULTILINE
)

_ASCII_SLUG = bytes(range(256)).lower().replace(b" ", b"-")
_NOT_IN_ASCII_SLUG = bytes(c for c in range(128) if not (chr(c).isalnum() or chr(c) in " -_"))
_IN_SLUG = ("L", "M", "Nd", "Nl", "Pc")  # Unicode categories
# Letters that docutils spells out, since Unicode does not take them apart.
_SPELLED = str.maketrans(
    {"ß": "sz", "æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ħ": "h", "ı": "i", "ł": "l", "ŧ": "t"}
)
_LONGEST_COUNT = 9  # digits


def _github(title: str) -> str:
    if title.isascii():
        return title.encode().translate(_ASCII_SLUG, _NOT_IN_ASCII_SLUG).decode()
    kept = [char for char in title.lower() if char in " -" or category(char).startswith(_IN_SLUG)]
    return "".join(kept).replace(" ", "-")


def _vitepress(title: str) -> str:
    title = re.sub(r"[\u0300-\u036f\x00-\x1f]", "", normalize("NFKD", title))
    title = re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", title).strip("-")
    return re.sub(r"^(?=[0-9])", "_", title).lower()


def _mkdocs(title: str) -> str:
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", _ascii(title)).strip().lower())


def _sphinx(title: str) -> str:
    title = re.sub(r"[^a-z0-9]+", "-", _ascii(title.lower().translate(_SPELLED)))
    return title.lstrip("-0123456789").rstrip("-")


def _mintlify(title: str) -> str:
    import regex

    title = re.sub(r"[-\s!'()*.~]+", "-", title.lower())
    title = re.sub(r"(?<=[a-z0-9]|[^\w-]|[^ -~])-([ts](?:-|\Z))", r"\1", title)  # as in "don't"
    emoji = r"\p{Extended_Pictographic}\p{Emoji_Presentation}\u200d\ufe0e\ufe0f"
    return regex.sub(rf'[?,;:"\[\]{{}}{emoji}]', "", title.strip("-"))


def _ascii(title: str) -> str:
    return normalize("NFKD", title).encode("ascii", "ignore").decode()


def _counted_on(slug: str) -> tuple[str, int]:
    """Python-Markdown counts on from a number that ends the slug: `step_2` gives `step_3`."""
    stem, mark, number = slug.rpartition("_")
    is_counted = mark and number.isdecimal() and len(number) <= _LONGEST_COUNT
    return (f"{stem}_", int(number) + 1) if is_counted else (f"{slug}_", 1)


class _Site(NamedTuple):
    slug: Callable[[str], str]
    repeat: Callable[[str], tuple[str, int]]  # for a slug that is taken: a stem, and a first number
    numbers_blanks: bool = False  # a heading whose slug is empty counts as a repeat
    deepest: int = 6  # the last level of heading that gets an id
    reserves_ids: bool = False  # no slug takes an id that the page sets itself


# From github-slugger 2.0, VitePress 1.6, Python-Markdown's toc, docutils and @mintlify/common 1.0.
_SITES: Final = {
    "github": _Site(_github, lambda slug: (f"{slug}-", 1)),
    "vitepress": _Site(_vitepress, lambda slug: (f"{slug}-", 1), reserves_ids=True),
    "mkdocs": _Site(_mkdocs, _counted_on, numbers_blanks=True, reserves_ids=True),
    "sphinx": _Site(_sphinx, lambda slug: ("id", 1), numbers_blanks=True, reserves_ids=True),
    "mintlify": _Site(_mintlify, lambda slug: (f"{slug}-", 2), deepest=4),
}


def give_spans(sections: list[TreeSection], source: Source) -> None:
    ends: dict[TreeSection | None, int] = {}
    for section in reversed(sections):  # so that a section's last subsection comes first
        if first := section.heading or (section.body[0] if section.body else None):
            own_end = section.body[-1].end if section.body else first.end
            end = ends.setdefault(section, own_end) if section is not sections[0] else own_end
            section.span = source.extent(first.start, end)
        if section in ends and not section.is_footnote:  # a group of tabs has no block of its own
            ends.setdefault(section.parent, ends[section])
    for section in sections[1:]:
        goes_on = not (section.heading or section.title or section.is_footnote)
        if goes_on and section.parent and section.parent.level > 0 and section.parent.span:
            section.span = section.parent.span  # after a wrapper


def give_anchors(sections: list[TreeSection], text: str, site_name: str) -> None:
    site = _SITES[site_name]
    own_ids, slugs = {}, {}
    above: Block | None = None
    for section in sections:
        if heading := section.heading:
            line = text[heading.start : heading.end]
            own_ids[section] = own = _own_id(text, line, above)
            if section.level <= site.deepest and not own.replaces_slug:
                slugs[section] = site.slug(rendered_title(line, section.title))
        above = section.body[-1] if section.body else None
    taken: set[str] = {""} if site.numbers_blanks else set()
    if site.reserves_ids:
        taken.update(own.id for own in own_ids.values() if own.id and own.is_known_to_site)
    counts: dict[tuple[str, int], int] = {}

    def take(slug: str) -> str:
        if slug in taken:
            stem, _ = series = site.repeat(slug)
            while (slug := f"{stem}{counts.setdefault(series, series[1])}") in taken:
                counts[series] += 1
        taken.add(slug)
        return slug

    wanted = set(slugs.values())
    for section in sections:
        section.anchor = section.parent.anchor if section.parent else None
        if section in slugs:
            section.anchor = take(slugs[section]) or None
        if section.heading and own_ids[section].id:
            section.anchor = own_ids[section].id
        for block in section.body:
            if block.kind in NESTING_KINDS and text.find("#", block.start, block.end) >= 0:
                for slug in _nested_slugs(text, block, site, wanted):
                    take(slug)


def _nested_slugs(text: str, block: Block, site: _Site, wanted: set[str]) -> list[str]:
    """A heading in a tab, list or quote opens no section, but takes its id before a later one."""
    found = []
    for line in (
        _NESTED_HEADING.finditer(text, *block.span) if "# " in text[block.start : block.end] else ()
    ):
        level, title = read_heading(line[1].rstrip(), {})
        slug = site.slug(rendered_title(line[1].rstrip(), title))
        if slug in wanted and level <= site.deepest and not _own_id(text, line[1]).replaces_slug:
            found.append((line.start(1), slug))
    edges = [at for code in protected_inside(text, block) for at in code.span] if found else []
    return [slug for at, slug in found if bisect_right(edges, at) % 2 == 0]


class _OwnId(NamedTuple):
    id: str = ""
    replaces_slug: bool = False  # a tag or a label only adds a second id
    is_known_to_site: bool = False  # raw HTML is not


_NO_ID: Final = _OwnId()


def _own_id(text: str, line: str, above: Block | None = None) -> _OwnId:
    has_sign = "{" in line or "<" in line or ("[" in line and "#" in line.lstrip("# "))
    found = _ID_IN_HEADING.search(line) if has_sign else None
    if not found and above and text[above.end - 1] in "=>":
        last_line = max(text.rfind("\n", above.start, above.end) + 1, above.start)
        found = _ID_ABOVE.fullmatch(text, last_line, above.end)
    if not found:
        return _NO_ID
    kind, written = found.lastgroup, found[found.lastindex or 0]
    # Only MyST reads a label, and docutils makes the id from it.
    own = _sphinx(written) if kind == "label" else written
    return _OwnId(own, kind not in ("tag", "label"), kind != "tag")
