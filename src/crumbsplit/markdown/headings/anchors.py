"""How to cite a section: its heading's anchor on the published site, and its range in the text."""

import re
from collections.abc import Callable
from typing import Final, NamedTuple
from unicodedata import category, normalize

from crumbsplit.markdown.blocks.block import Block
from crumbsplit.markdown.headings.outline import Section
from crumbsplit.markdown.headings.titles import rendered_title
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


# From github-slugger 2.0, VitePress 1.6, Python-Markdown's toc, docutils and @mintlify/common 1.0.
_SITES: Final = {
    "github": _Site(_github, lambda slug: (f"{slug}-", 1)),
    "vitepress": _Site(_vitepress, lambda slug: (f"{slug}-", 1)),
    "mkdocs": _Site(_mkdocs, _counted_on, numbers_blanks=True),
    "sphinx": _Site(_sphinx, lambda slug: ("id", 1), numbers_blanks=True),
    "mintlify": _Site(_mintlify, lambda slug: (f"{slug}-", 2), deepest=4),
}


def cite_sections(sections: list[Section], source: Source, site_name: str) -> None:
    """Fill in the anchors and spans of an outline that is being made."""
    text, site = source.text, _SITES[site_name]
    taken: set[str] = {""} if site.numbers_blanks else set()
    counts: dict[tuple[str, int], int] = {}
    above: Block | None = None
    for section in sections:
        section.anchor = section.parent.anchor if section.parent else None
        if heading := section.heading:
            line = text[heading.start : heading.end]
            if own := _own_id(text, line, above):
                section.anchor = own
            elif section.level <= site.deepest:
                anchor = site.slug(rendered_title(line, section.title))
                if anchor in taken:
                    stem, _ = series = site.repeat(anchor)
                    while (anchor := f"{stem}{counts.setdefault(series, series[1])}") in taken:
                        counts[series] += 1
                taken.add(anchor)
                section.anchor = anchor or None
        above = section.body[-1] if section.body else None

    ends: dict[Section | None, int] = {}
    for section in reversed(sections):  # so that a section's last subsection comes first
        if first := section.heading or (section.body[0] if section.body else None):
            own_end = section.body[-1].end if section.body else first.end
            end = ends.get(section, own_end) if section is not sections[0] else own_end
            ends.setdefault(section.parent, end)
            section.span = source.extent(first.start, end)
    for section in sections[1:]:
        if section.parent and section.parent.heading and not (section.heading or section.title):
            section.span = section.parent.span  # it goes on after a wrapper


def _own_id(text: str, line: str, above: Block | None) -> str | None:
    has_sign = "{" in line or "<" in line or ("[" in line and "#" in line.lstrip("# "))
    found = _ID_IN_HEADING.search(line) if has_sign else None
    if not found and above and text[above.end - 1] in "=>":
        last_line = max(text.rfind("\n", above.start, above.end) + 1, above.start)
        found = _ID_ABOVE.fullmatch(text, last_line, above.end)
    return found[found.lastindex or 0] if found else None
